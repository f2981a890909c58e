package chart

import "github.com/flow/flow/internal/canvas"

// This file draws the grid beneath a specification curve. Each setting has a row for its name and one for each value.

const (
	settingPitch      = 11.0
	settingLabelWidth = 140.0
)

var settingFont = canvas.Font{Size: tickFont.Size, Bold: true}

// settingsSize returns how far the grid extends to the left of its panel, and below it.
func settingsSize(settings []Setting) (left, below float64) {
	rows := 0
	for _, setting := range settings {
		rows += 1 + len(setting.Values)
		left = max(left, settingFont.Width(setting.Name))
		for _, value := range setting.Values {
			left = max(left, tickFont.Width(value))
		}
	}
	return min(left, settingLabelWidth) + tickGap, tickGap + times(rows, settingPitch)
}

func (f *frame) drawSettings(c *canvas.Canvas) {
	y := f.bottom + tickGap - settingPitch/2
	startRow := func(font canvas.Font, label string) {
		y += settingPitch
		write(c, font, canvas.End, f.left-tickGap, y+halfHeight(font), shorten(font, label, settingLabelWidth))
	}
	for _, setting := range f.horizontal.Settings {
		startRow(settingFont, setting.Name)
		radius := clamp(f.width()/float64(len(setting.Chosen))/2, 0.8, 2.2)
		for at, value := range setting.Values {
			startRow(tickFont, value)
			c.Line(gridPen(), point{X: f.left, Y: y}, point{X: f.right, Y: y})
			for category, chosen := range setting.Chosen {
				if chosen == at {
					c.Disc(Ink().Color, point{X: f.pageX(float64(category)), Y: y}, radius)
				}
			}
		}
	}
}
