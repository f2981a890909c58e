package chart

import (
	"math"

	"github.com/flow/flow/internal/canvas"
)

const (
	tickLength = 3.0
	// tickGap is the space between an axis and its labels.
	tickGap = 5.0
	// slant is the sine and cosine of 45°, the angle of slanted labels.
	slant = math.Sqrt2 / 2
)

// tickLabels holds an axis's ticks, with labels that have been fitted to the available space.
type tickLabels struct {
	ticks []tick
	// lines holds the lines of each tick's label. It is nil for a tick whose label was left out for lack of space.
	lines   [][]string
	slanted bool
	// depth is how far the labels extend away from the axis. overhang is how far slanted labels extend before its
	// start.
	depth, overhang float64
	// spill is how far horizontal labels extend past either end of the axis.
	spill float64
}

// leftTickLabels lays out the labels of a panel's vertical axis, which may be up to room points wide.
func leftTickLabels(s scale, height, room float64) tickLabels {
	r := tickLabels{ticks: s.ticks(int(clamp(height/19, 3, 9)))}
	r.lines = make([][]string, len(r.ticks))
	pitch := height / float64(max(len(r.ticks), 1))
	stride, most := int(math.Ceil(tickFont.Size/pitch)), int(clamp(pitch/leading(tickFont), 1, 2))
	for i := 0; i < len(r.ticks); i += stride {
		r.lines[i], _ = wrap(tickFont, r.ticks[i].label, room, most)
		for _, line := range r.lines[i] {
			r.depth = max(r.depth, tickGap+tickFont.Width(line))
		}
	}
	return r
}

// bottomTickLabels lays out the labels of a panel's horizontal axis. Categories are wrapped if that makes them
// fit, and otherwise slanted.
func bottomTickLabels(s scale, width float64) tickLabels {
	if s.Categories == nil {
		return numberTickLabels(s, width)
	}
	r := tickLabels{ticks: s.ticks(0)}
	r.lines = make([][]string, len(r.ticks))
	if s.Settings != nil {
		r.overhang, r.depth = settingsSize(s.Settings)
		return r
	}
	pitch, widest := width/float64(len(r.ticks)), widestLabel(r.ticks)
	if widest <= 20 { // short labels, such as numbers, stay horizontal, and some are left out
		for i := 0; i < len(r.ticks); i += int(math.Ceil((widest + 3) / pitch)) {
			r.lines[i] = []string{r.ticks[i].label}
		}
		r.depth = tickGap + leading(tickFont)
		return r
	}
	for i, t := range r.ticks {
		var whole bool
		r.lines[i], whole = wrap(tickFont, t.label, pitch-4, 3)
		r.slanted = r.slanted || !whole
		r.depth = max(r.depth, tickGap+times(len(r.lines[i]), leading(tickFont)))
	}
	if !r.slanted {
		return r
	}
	clear(r.lines)
	for i := 0; i < len(r.ticks); i += int(math.Ceil(tickFont.Size / slant / pitch)) {
		text := shorten(tickFont, r.ticks[i].label, 140)
		reach := times(slant, tickFont.Width(text))
		r.lines[i] = []string{text}
		r.depth = max(r.depth, tickGap+reach+tickFont.Size)
		r.overhang = max(r.overhang, reach+2-times(float64(i)+0.5, pitch))
	}
	return r
}

func numberTickLabels(s scale, width float64) tickLabels {
	r := tickLabels{depth: tickGap + leading(tickFont)}
	for most := int(clamp(width/30, 3, 8)); most >= 2; most-- {
		r.ticks = s.ticks(most)
		if times(len(r.ticks), widestLabel(r.ticks)+8) <= width {
			break
		}
	}
	r.lines = make([][]string, len(r.ticks))
	end := math.Inf(-1)
	for i, t := range r.ticks {
		if centre, half := times(s.fraction(t.value), width), tickFont.Width(t.label)/2; centre-half >= end+4 {
			r.lines[i], end = []string{t.label}, centre+half
			r.spill = max(r.spill, half-centre, end-width)
		}
	}
	return r
}

func widestLabel(ticks []tick) float64 {
	widest := 0.0
	for _, t := range ticks {
		widest = max(widest, tickFont.Width(t.label))
	}
	return widest
}

func axisPen() canvas.Pen { return canvas.Pen{Color: rgb(0x4d4d4d), Width: 0.6} }

func gridPen() canvas.Pen { return canvas.Pen{Color: rgb(0xe8e8e8), Width: 0.5} }

// drawGrid draws faint grid lines at the ticks of the value axis.
func (f *frame) drawGrid(c *canvas.Canvas) {
	pen := gridPen()
	switch {
	case f.figure.Flip && f.horizontal.Categories == nil:
		for _, t := range f.bottomTicks.ticks {
			c.Line(pen, point{X: f.pageX(t.value), Y: f.top}, point{X: f.pageX(t.value), Y: f.bottom})
		}
	case !f.figure.Flip && f.vertical.Categories == nil:
		for _, t := range f.leftTicks.ticks {
			c.Line(pen, point{X: f.left, Y: f.pageY(t.value)}, point{X: f.right, Y: f.pageY(t.value)})
		}
	}
}

func (f *frame) drawAxes(c *canvas.Canvas) {
	if f.figure.Ramp == nil {
		c.Line(axisPen(), point{X: f.left, Y: f.top}, point{X: f.left, Y: f.bottom}, point{X: f.right, Y: f.bottom})
	}
	if f.labelsBottom {
		f.drawSettings(c)
	}
	for i, t := range f.bottomTicks.ticks {
		if x := f.pageX(t.value); f.bottomTicks.lines[i] != nil {
			c.Line(axisPen(), point{X: x, Y: f.bottom}, point{X: x, Y: f.bottom + tickLength})
		}
	}
	for i, t := range f.leftTicks.ticks {
		if y := f.pageY(t.value); f.leftTicks.lines[i] != nil {
			c.Line(axisPen(), point{X: f.left - tickLength, Y: y}, point{X: f.left, Y: y})
		}
	}
	for i, lines := range f.bottomTicks.lines {
		switch x := f.pageX(f.bottomTicks.ticks[i].value); {
		case !f.labelsBottom || lines == nil:
		case f.bottomTicks.slanted:
			at := point{X: x + 2, Y: f.bottom + tickGap + 4}
			c.Text(canvas.Text{At: at, String: lines[0], Font: tickFont, Color: Ink().Color, Anchor: canvas.End,
				Rotation: canvas.Slanted})
		default:
			writeLines(c, tickFont, canvas.Middle, x, f.bottom+tickGap, lines)
		}
	}
	for i, lines := range f.leftTicks.lines {
		if f.labelsLeft {
			top := f.pageY(f.leftTicks.ticks[i].value) - tickFont.Size/2 - times(len(lines)-1, leading(tickFont))/2
			writeLines(c, tickFont, canvas.End, f.left-tickGap, top, lines)
		}
	}
}
