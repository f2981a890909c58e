// Package chart lays out figures: panels of marks, with axes, titles and a legend outside them. It knows nothing
// about tables. Start with Figure and Figure.Draw.
//
// Products are wrapped in float64() to prevent fused multiply-add, which rounds differently. A figure is therefore
// the same on every processor.
package chart

import "github.com/flow/flow/internal/canvas"

// A Figure is a grid of panels.
type Figure struct {
	Title string
	// Width and Height are in points. Either is chosen to suit the panels if it is 0.
	Width, Height float64
	X, Y          Axis
	// Flip draws X on the vertical axis and Y on the horizontal one.
	Flip bool
	// Panels are laid out in rows of Columns panels. A panel with no marks leaves a gap.
	Panels  []Panel
	Columns int

	LegendTitle string
	Legend      []Key
	// Ramp is the colour scale of a heat map, which is shown beside it. It is nil for other figures.
	Ramp *Ramp
}

// An Axis holds numbers, or categories that lie at 0, 1, 2 and so on.
type Axis struct {
	Label      string
	Categories []string
	// MarksPerCategory is how many marks stand side by side in a category.
	MarksPerCategory int
	// Range is the two ends, or nil to fit the marks.
	Range []float64
	Log   bool
	// Free gives each panel its own range on this axis.
	Free bool
	// Whole puts ticks only at whole numbers.
	Whole bool
	// Dates says that the values come from Day.
	Dates bool
	// Settings, if any, are drawn beneath a horizontal axis of categories, in place of the categories' names.
	Settings []Setting
}

// A Setting is one choice, such as the model, in which an axis's categories differ.
type Setting struct {
	Name   string
	Values []string
	// Chosen holds each category's position in Values.
	Chosen []int
}

// A Panel is one pair of axes. Its marks are drawn in order.
type Panel struct {
	Title string
	Marks []Mark
	// Categories, if set, replaces the X axis's categories for this panel. The axis must be Free.
	Categories []string
}

// A Shape is a kind of mark.
type Shape int

// The shapes. NaN breaks a Line or Band, and leaves out an element of the others.
const (
	Line     Shape = iota // through X, Y
	Band                  // along X, between Y and Y2
	Dots                  // at X, Y, each with its Text if there is room
	Bars                  // from X, Y to X2, Y2; Y is the base
	Cells                 // centred on X, Y, coloured by the Ramp for Y2, with Text inside
	Whiskers              // at X, from Y to Y2
	Ticks                 // at Y, from X to X2
	Values                // Text just beyond X, Y, on the side away from Y2
	RulesAtX              // across the panel at each X
	RulesAtY              // across the panel at each Y
	Diagonal              // where the two axes are equal
)

// A Mark is several elements of one shape and style, in the axes' units.
type Mark struct {
	Shape        Shape
	X, Y, X2, Y2 []float64
	Text         []string
	Style        Style
}

// A Style is how a mark looks.
type Style struct {
	Color canvas.Color
	// Size is a line's width or a dot's radius.
	Size   float64
	Dash   []float64
	Symbol Symbol
}

// A Key is an entry of the legend.
type Key struct {
	Label  string
	Shapes []Shape
	Style  Style
}

func (s Style) pen() canvas.Pen { return canvas.Pen{Color: s.Color, Width: s.Size, Dash: s.Dash} }

// Sized returns the style at another size.
func (s Style) Sized(size float64) Style {
	s.Size = size
	return s
}

// Faded returns the style with an opacity from 0 to 1.
func (s Style) Faded(opacity float64) Style {
	s.Color.A = uint8(opacity * 0xff)
	return s
}

// Paler returns the style mixed with a share of white.
func (s Style) Paler(share float64) Style {
	s.Color = mix(s.Color, rgb(0xffffff), share)
	return s
}

// Solid returns the style without dashes.
func (s Style) Solid() Style {
	s.Dash = nil
	return s
}
