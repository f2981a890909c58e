// Package plot is the stage kind that draws a table as a figure. Start with Plot.Run, which loads the inputs into
// one table (data.go) and composes a chart.Figure from it (figure.go) for package chart to lay out.
package plot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/canvas"
)

// Kind is the "plot" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "plot",
		Version: 5,
		Summary: "Draw any table as lines, bars, points, a histogram or a heat map.",
		Doc: "Gathers its input into one table, in which `id` and any label can be named like a column. " +
			"An output of the stage takes the result that its extension names. [Figures](plots.md) has examples.\n\n" +
			"```hcl\nstage \"plot\" \"by_genre\" {\n  input = rate.main\n  type  = \"line\"\n  x     = \"segment\"\n" +
			"  y     = \"suspense\"\n  group = \"genre\"\n}\n```",
		New: func() stage.Stage { return &Plot{Type: "line", Interval: "ci", Sort: "none", DPI: 300} },
	}
}

// Plot holds the stage's parameters.
type Plot struct {
	Input  stage.Input `flow:"input" doc:"The tables."`
	Inputs stage.Sweep `flow:"inputs" doc:"Several collections, in place of input. Their names go in a new column called series, and a sweep's fields become columns too."`
	Type   string      `flow:"type" enum:"line,bar,point,histogram,heatmap,curves,centres,silhouettes" doc:"What to draw. curves, centres and silhouettes are ready-made figures for the results of the curve and cluster stages."`

	X         string         `flow:"x" doc:"The column on the horizontal axis."`
	Y         any            `flow:"y" doc:"The column on the vertical axis. With a list, each column is drawn, and their names go in a new column called variable. If it is unset, bars count rows."`
	Value     string         `flow:"value" doc:"For heatmap: the column that colours the cells. By default the cells count rows."`
	Group     string         `flow:"group" doc:"The column whose values get a colour each."`
	Facet     string         `flow:"facet" doc:"The column whose values get a panel each."`
	FacetRow  string         `flow:"facet_row" doc:"The column whose values get a row of panels each."`
	Each      string         `flow:"each" doc:"The column, such as id, whose values get a faint line or dot each, behind the summary."`
	Low       string         `flow:"low" doc:"The column with the lower end of a band or error bar."`
	High      string         `flow:"high" doc:"The column with the upper end of the band or error bar."`
	Reference string         `flow:"reference" doc:"A column to compare with, such as the chance level: a dashed line, or a stroke across each bar."`
	Text      string         `flow:"text" doc:"For point: the column that labels the points, where there is room."`
	Settings  []string       `flow:"settings" doc:"For bar and point: columns, such as model and prompt, whose values are marked in a grid beneath the plot, in place of x's names."`
	Where     map[string]any `flow:"where" doc:"Keeps the rows in which each of these columns has the value, or one of a list."`
	K         *int           `flow:"k" min:"1" doc:"For centres: the one number of clusters to draw. By default, each number of clusters gets a row of panels."`
	Optional  bool           `flow:"optional" doc:"With no values to draw, give a figure that says so, and do not fail."`

	Summary  string `flow:"summary" doc:"How to summarise rows that have the same position: \"mean\", \"median\", \"sum\" or \"count\". The default is the mean, except that a point plot draws every row."`
	Interval string `flow:"interval" enum:"ci,se,sd,quartiles,none" doc:"The band or error bar of a summary. ci is the 95% interval of the mean or median."`
	Bins     *int   `flow:"bins" min:"1" max:"1000" doc:"For histogram: the number of bins. By default, bins have a round width."`
	Density  bool   `flow:"density" doc:"For histogram: give each group an area of 1."`
	Stack    bool   `flow:"stack" doc:"For bar: put groups on top of each other."`
	stage.Related

	Horizontal bool      `flow:"horizontal" doc:"For bar and point: draw x on the vertical axis, which suits long names."`
	Sort       string    `flow:"sort" enum:"none,value,name" doc:"The order of x's categories: as in the table, largest first, or by name."`
	Order      []string  `flow:"order" doc:"Categories, groups and panels to put first, in this order."`
	ShowValues *bool     `flow:"show_values" doc:"Print the numbers. By default, only a heat map prints them, where they fit."`
	Digits     *int      `flow:"digits" min:"0" max:"12" doc:"The decimals of printed numbers."`
	HLines     []float64 `flow:"hlines" doc:"Values of y to mark with a dashed line."`
	VLines     []float64 `flow:"vlines" doc:"Values of x to mark with a dashed line."`
	Diagonal   bool      `flow:"diagonal" doc:"Mark where x equals y."`

	Greyscale  bool `flow:"greyscale" doc:"Draw in black and grey. Groups then differ by line style, symbol and shade."`
	Colours    any  `flow:"colours" doc:"The groups' colours: a list in their order, or by group, such as { ghost = \"#0072b2\", comic = \"darkred\" }. For heatmap: the scale's colours, from low to high."`
	LineStyles any  `flow:"line_styles" doc:"The groups' line styles, as a list or by group: \"solid\", \"dashed\", \"dotted\", \"dashdot\" or \"longdash\"."`

	Title       string            `flow:"title" doc:"A heading above the figure."`
	XLabel      *string           `flow:"x_label" doc:"The name of the x axis; \"\" for none."`
	YLabel      *string           `flow:"y_label" doc:"The name of the y axis."`
	LegendTitle *string           `flow:"legend_title" doc:"The heading of the legend, or of a heat map's scale."`
	Names       map[string]string `flow:"names" doc:"How to show columns and values, such as { rho = \"Spearman's ρ\" }."`
	XRange      []float64         `flow:"x_range" doc:"The two ends of the x axis."`
	YRange      []float64         `flow:"y_range" doc:"The two ends of the y axis."`
	ValueRange  []float64         `flow:"value_range" doc:"For heatmap: the two ends of the colours."`
	Reverse     bool              `flow:"reverse" doc:"For heatmap: reverse the colours, so that small values, such as p, are dark."`
	XLog        bool              `flow:"x_log" doc:"Make the x axis logarithmic."`
	YLog        bool              `flow:"y_log" doc:"Make the y axis logarithmic."`
	FreeX       bool              `flow:"free_x" doc:"Give each panel its own x axis."`
	FreeY       bool              `flow:"free_y" doc:"Give each panel its own y axis."`
	Columns     *int              `flow:"columns" min:"1" max:"20" doc:"How many panels stand side by side."`
	Width       *float64          `flow:"width" min:"1" max:"50" doc:"The width in inches. By default it fits the content, up to 6.5."`
	Height      *float64          `flow:"height" min:"1" max:"50" doc:"The height in inches. By default it fits the content."`
	DPI         int               `flow:"dpi" min:"36" max:"1200" doc:"The resolution of the PNG and the TIFF, in pixels per inch."`
}

// Spec implements stage.Stage. Any column that the stage names may be a label, so it asks for all of them.
func (p *Plot) Spec() stage.Spec {
	labels := slices.Compact(slices.Sorted(slices.Values(append(p.named(), p.RelatedLabels()...))))
	return stage.Spec{Gather: true, Labels: labels, Results: []stage.Result{
		{Name: "svg", Role: "figure", Doc: "The figure, with text that can be edited."},
		{Name: "png", Role: "figure", Doc: "The figure in pixels."},
		{Name: "pdf", Role: "figure", Doc: "The figure for LaTeX, with its font embedded."},
	}}
}

// named lists the columns that the parameters name, except id.
func (p *Plot) named() []string {
	names := slices.Concat([]string{p.X, p.Value, p.Group, p.Facet, p.FacetRow, p.Each, p.Low, p.High, p.Reference,
		p.Text, p.Together}, p.ys(), p.Settings)
	names = slices.AppendSeq(names, maps.Keys(p.Where))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "" || name == stage.IDLabel || name == stage.AllLabels
	})
}

func (p *Plot) ys() []string {
	var names []string
	for _, element := range asList(p.Y) {
		name, _ := element.(string)
		names = append(names, name)
	}
	return names
}

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// Run implements stage.Stage.
func (p *Plot) Run(_ context.Context, t stage.Task) error {
	page, err := p.draw(t)
	if p.Optional && errors.As(err, &emptyError{}) {
		page, err = p.blank(err), nil
	}
	if err != nil {
		return err
	}
	if lacking := page.Undrawable(); lacking != "" {
		t.Warn("the font lacks %.20q, which the PNG and PDF show as boxes; the SVG has them", lacking)
	}
	png, err := page.PNG(p.DPI)
	if err != nil {
		return fmt.Errorf("%w: lower dpi", err)
	}
	emit := func(result string, data []byte) error {
		return t.Emit(result, stage.Item{Value: stage.FromBytes(data)})
	}
	return errors.Join(emit("svg", page.SVG()), emit("png", png), emit("pdf", page.PDF()))
}

func (p *Plot) draw(t stage.Task) (*canvas.Canvas, error) {
	d := &drawing{Plot: *p, warn: t.Warn}
	if err := d.load(t); err != nil {
		return nil, err
	}
	if err := d.compose(); err != nil {
		return nil, err
	}
	return d.figure.Draw()
}
