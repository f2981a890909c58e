package plot

import (
	"errors"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
)

// Validate implements stage.Validator.
func (p *Plot) Validate() error {
	if list := asList(p.Y); len(list) == 1 {
		p.Y = list[0]
	}
	var problems []error
	check := func(wrong bool, param, format string, args ...any) {
		if wrong {
			problems = append(problems, stage.Invalid(param, format, args...))
		}
	}
	is := func(types string) bool { return slices.Contains(strings.Split(types, ", "), p.Type) }

	check((p.Input == "") == (p.Inputs == nil), "input", "set either input or inputs")
	check(p.X == "" && is("line, bar, point, histogram, heatmap"), "x",
		"a plot of type %q needs the column to draw on the horizontal axis", p.Type)
	check(len(p.ys()) == 0 && is("line, point, heatmap") && (p.Summary != "count" || p.Type == "heatmap"), "y",
		"a plot of type %q needs the column to draw on the vertical axis", p.Type)
	check(slices.Contains(p.ys(), ""), "y", "must be a column's name, or a list of names")
	check(len(p.ys()) > 1 && p.Type == "heatmap", "y", "a heat map takes one column")
	check(len(p.ys()) > 1 && p.Low != "", "low", "belongs to one column, but y has several")
	check(p.Low == "" && p.High != "", "high", "needs low as well")
	check(p.Low != "" && p.High == "", "low", "needs high as well")
	check(p.Low != "" && p.Summary != "", "summary", "has its own interval: leave out low and high")
	check(p.Stack && (p.Low != "" || p.Each != "" || p.Reference != "" || p.YLog), "stack",
		"cannot go with low and high, each, reference or y_log")
	check(p.Text != "" && (p.Summary != "" || p.Each != ""), "text",
		"labels single rows, so it cannot go with summary or each")
	check(len(p.Settings) > 0 && (p.Horizontal || p.Facet != "" || p.FreeX), "settings",
		"cannot go with horizontal, facet or free_x; for several panels, use facet_row")
	check(slices.Contains(p.Settings, ""), "settings", "must be names of columns")
	check(p.FacetRow != "" && p.Columns != nil, "columns", "is decided by facet when facet_row is set")
	check(!slices.Contains([]string{"", "mean", "median", "sum", "count"}, p.Summary), "summary",
		"%q is not one of mean, median, sum, count", p.Summary)
	check(p.Summary == "median" && p.Interval == "se", "interval", `"se" is of a mean: use "ci" or "quartiles"`)

	err := checkChoices(p.Colours, parseColour)
	check(err != nil, "colours", "%v", err)
	check(p.Colours != nil && p.Greyscale, "colours", "cannot go with greyscale")
	check(p.Colours != nil && p.Type == "heatmap" && len(asList(p.Colours)) < 2, "colours",
		"a heat map takes a list of two or more, from low to high")
	err = checkChoices(p.LineStyles, parseLineStyle)
	check(err != nil, "line_styles", "%v", err)

	for _, r := range []struct {
		param string
		ends  []float64
		log   bool
	}{{"x_range", p.XRange, p.XLog}, {"y_range", p.YRange, p.YLog}, {"value_range", p.ValueRange, false}} {
		check(r.ends != nil && (len(r.ends) != 2 || r.ends[0] >= r.ends[1]), r.param,
			"must be two numbers, the lower first")
		check(len(r.ends) > 0 && r.log && r.ends[0] <= 0, r.param, "must lie above 0 on a logarithmic axis")
	}
	for _, use := range p.uses() {
		check(use.set && !is(use.types), use.param, "has no meaning for type %q, only for %s", p.Type, use.types)
	}
	return errors.Join(problems...)
}

// A use lists the plot types that read a parameter. Setting it for another type is an error, because ignoring it
// silently would confuse the user.
type use struct {
	param string
	set   bool
	types string
}

func (p *Plot) uses() []use {
	const series = "line, bar, point, curves, centres"
	return []use{
		{"x", p.X != "", series + ", histogram, heatmap"},
		{"y", p.Y != nil, series + ", heatmap"},
		{"value", p.Value != "", "heatmap"},
		{"value_range", p.ValueRange != nil, "heatmap"},
		{"reverse", p.Reverse, "heatmap"},
		{"group", p.Group != "", series + ", histogram"},
		{"each", p.Each != "", "line, bar, point, curves"},
		{"low", p.Low != "", series},
		{"reference", p.Reference != "", series + ", histogram"},
		{"text", p.Text != "", "point"},
		{"settings", len(p.Settings) > 0, "bar, point"},
		{"k", p.K != nil, "centres"},
		{"summary", p.Summary != "", "line, bar, point, curves, heatmap"},
		{"bins", p.Bins != nil, "histogram"},
		{"density", p.Density, "histogram"},
		{"line_styles", p.LineStyles != nil, "line, curves, centres, histogram"},
		{"stack", p.Stack, "bar"},
		{"horizontal", p.Horizontal, "bar, point"},
		{"show_values", p.ShowValues != nil, "line, bar, point, heatmap"},
		{"diagonal", p.Diagonal, "line, point"},
		{"x_log", p.XLog, "line, point, histogram"},
		{"y_log", p.YLog, series + ", histogram"},
		{"y_range", p.YRange != nil, series + ", histogram, silhouettes"},
		{"hlines", p.HLines != nil, series + ", histogram, silhouettes"},
	}
}
