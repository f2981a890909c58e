package plot

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
	"github.com/flow/flow/internal/chart"
	"github.com/flow/flow/internal/content"
)

var (
	update  = flag.Bool("update", false, "rewrite testdata/gallery.sum")
	picture = flag.String("gallery", "", "write the gallery's figures to this folder, at full size")
)

// The checksums are the same on every processor. When one changes, look at the figure, and raise the kind's Version.
func TestGallery(t *testing.T) {
	inputs, figures := samples(), gallery()
	var sums strings.Builder
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		if *picture == "" {
			figures[name].DPI = 72
		}
		task := stagetest.Run(t, figures[name], inputs)
		for _, format := range []string{"svg", "png", "pdf"} {
			data, err := task.Results[format][0].Value.Bytes()
			if *picture != "" {
				err = os.WriteFile(filepath.Join(*picture, name+"."+format), data, 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
			sum, packed := content.Digest(data)
			if packed != (format != "svg") {
				t.Fatalf("%s.%s: an audit would compare it by content: %v", name, format, packed)
			} else if !packed {
				sum = sha256.Sum256(data)
			}
			fmt.Fprintf(&sums, "%.8x %s.%s\n", sum, name, format)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/gallery.sum", []byte(sums.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/gallery.sum")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(sums.String()) {
		if *picture == "" && !bytes.Contains(want, []byte(line)) {
			t.Errorf("changed: %s", line)
		}
	}
}

func rowsOf(columns string, cells ...any) stagetest.Inputs {
	rows := stage.NewTable(strings.Fields(columns)...)
	for row := range slices.Chunk(cells, len(rows.Columns)) {
		rows.Append(row...)
	}
	return stagetest.Inputs{"in": one(rows)}
}

func xy(kind string, change func(*Plot)) *Plot {
	return plotOf("in", kind, func(p *Plot) {
		p.X, p.DPI = "x", 36
		if kind != "histogram" {
			p.Y = "y"
		}
		if change != nil {
			change(p)
		}
	})
}

func composed(t *testing.T, p *Plot, inputs stagetest.Inputs) chart.Figure {
	t.Helper()
	d := &drawing{Plot: *p, warn: t.Logf}
	if err := errors.Join(d.load(&stagetest.Task{Inputs: inputs}), d.compose()); err != nil {
		t.Fatal(err)
	}
	return d.figure
}

func markOf(f chart.Figure, shape chart.Shape) chart.Mark {
	marks := f.Panels[0].Marks
	return marks[slices.IndexFunc(marks, func(m chart.Mark) bool { return m.Shape == shape })]
}

// The expected interval ends come from SciPy: t.interval, sem, quantile, and quantile_test's interval.
func TestIntervals(t *testing.T) {
	var cells []any
	for _, y := range []any{2, 4, 4, 5, 7, 9, 12, 13, 20, 31, nil} {
		cells = append(cells, "a", y)
	}
	for _, c := range []struct {
		summary, interval, label string
		centre, low, high        float64
	}{
		{"", "ci", "y (mean, 95% CI)", 10.7, 4.3012090061, 17.0987909939},
		{"", "se", "y (mean ± SE)", 10.7, 7.87137646352, 13.5286235365},
		{"median", "quartiles", "y (median, quartiles)", 8, 4.25, 12.75},
		{"median", "ci", "y (median, 95% CI)", 8, 4, 20},
	} {
		f := composed(t, xy("bar", func(p *Plot) { p.Summary, p.Interval = c.summary, c.interval }),
			rowsOf("x y", cells...))
		bar, whisker := markOf(f, chart.Bars), markOf(f, chart.Whiskers)
		if !(math.Abs(bar.Y2[0]-c.centre)+math.Abs(whisker.Y[0]-c.low)+math.Abs(whisker.Y2[0]-c.high) < 1e-9) ||
			f.Y.Label != c.label {
			t.Errorf("%+v: got %v from %v to %v, labelled %q", c, bar.Y2, whisker.Y, whisker.Y2, f.Y.Label)
		}
	}
}

func TestHistogramCounts(t *testing.T) {
	for _, c := range []struct {
		values []any
		bins   *int
		want   []float64
	}{
		{[]any{1, 2, 2, 4, 7}, nil, []float64{1, 2, 0, 1, 0, 0, 1}},
		{[]any{0, 0.1, 0.2, 0.3, 0.3, 0.4}, new(4), []float64{1, 1, 1, 3}},
		{[]any{5, 5}, nil, []float64{2}},
	} {
		f := composed(t, xy("histogram", func(p *Plot) { p.Bins = c.bins }), rowsOf("x", c.values...))
		if got := markOf(f, chart.Bars).Y2; !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.values, got, c.want)
		}
	}
}

func TestOrderOfCategories(t *testing.T) {
	inputs := rowsOf("x y", "b", 1, nil, 2, "c", 3, "a", 0)
	for want, change := range map[string]func(*Plot){
		"b c a (none)": nil,
		"a b c (none)": func(p *Plot) { p.Sort = "name" },
		"c (none) b a": func(p *Plot) { p.Sort = "value" },
		"A b c (none)": func(p *Plot) { p.Order, p.Names = []string{"a"}, map[string]string{"a": "A"} },
	} {
		if got := strings.Join(composed(t, xy("bar", change), inputs).X.Categories, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSettingsFollowTheOrderOfCategories(t *testing.T) {
	p := xy("point", func(p *Plot) { p.Settings, p.Sort = []string{"model"}, "value" })
	f := composed(t, p, rowsOf("x y model", 1, 2, "small", 2, 1, "large", 3, 5, "small"))
	if got := fmt.Sprint(f.X.Categories, f.X.Settings); got != "[3 1 2] [{Model [large small] [1 1 0]}]" {
		t.Errorf("got %s", got)
	}
	_, err := p.draw(&stagetest.Task{Inputs: rowsOf("x y model", "a", 2, "small", "a", 1, "large")})
	if err == nil || !strings.Contains(err.Error(), `x "a" has both model "large" and "small"`) {
		t.Errorf("got %v", err)
	}
}

func TestDatesLieToScale(t *testing.T) {
	f := composed(t, xy("line", nil), rowsOf("x y", "1970-01-11", 1, "1969-12-31", 2, nil, 3, "1970-01-02", 4))
	if got := markOf(f, chart.Line).X; !f.X.Dates || !slices.Equal(got, []float64{-1, 1, 10}) {
		t.Errorf("got %v", got)
	}
}

func TestHeatMapOfPValues(t *testing.T) {
	inputs := rowsOf("x y p", "a", "m", 0.00002, "b", "m", 0.5, "a", "absent", nil)
	f := composed(t, xy("heatmap", func(p *Plot) { p.Value, p.Digits = "p", new(3) }), inputs)
	if got := fmt.Sprint(f.Y.Categories, markOf(f, chart.Cells).Text); got != "[m] [<0.001 0.500]" {
		t.Errorf("got %s", got)
	}
}

func TestInputsBecomeSeries(t *testing.T) {
	inputs := stagetest.Inputs{"a": rowsOf("x y", 1, 1)["in"], "b": rowsOf("x y", 1, 2)["in"]}
	f := composed(t, xy("line", func(p *Plot) {
		p.Input, p.Inputs = "", stage.Sweep{{Key: "first", Input: "a"}, {Key: "second", Input: "b"}}
	}), inputs)
	if len(f.Legend) != 2 || f.Legend[1].Label != "second" {
		t.Errorf("the legend is %+v", f.Legend)
	}
}

func texts(svg []byte) ([]string, error) {
	var found []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if text, ok := token.(xml.CharData); ok {
			found = append(found, string(text))
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const title = `</text><script>alert("x")</script> & (\) 物語 😀`
	task := stagetest.Run(t, xy("bar", func(p *Plot) { p.Title, p.Width = title+"\x00\x1b", new(6.0) }),
		rowsOf("x y", "a", 1))
	svg, _ := task.Results["svg"][0].Value.Bytes()
	if found, err := texts(svg); !slices.Contains(found, title) {
		t.Errorf("the title is not among %q (%v)", found, err)
	}
	if len(task.Warnings) != 1 || !strings.Contains(task.Warnings[0], "物語") {
		t.Errorf("the warnings are %q", task.Warnings)
	}
}

func TestOptionalAllowsOnlyEmptyData(t *testing.T) {
	p := xy("line", func(p *Plot) { p.Optional = true })
	for _, inputs := range []stagetest.Inputs{rowsOf("x y"), rowsOf("x y", 1, nil)} {
		if svg, _ := stagetest.Run(t, p, inputs).Results["svg"][0].Value.Text(); !strings.Contains(svg, "Not drawn: ") {
			t.Errorf("the figure does not say why it is empty: %s", svg)
		}
	}
	if _, err := stagetest.Try(t, p, rowsOf("x z", 1, 2)); err == nil {
		t.Error("a missing column was forgiven")
	}
}

func TestErrors(t *testing.T) {
	inputs := rowsOf("x y low high model", 1, 0, 0, 1, "a", 1, 2, 1, 3, "b")
	for want, p := range map[string]*Plot{
		`no column or label "genre" (the columns are x, y,`: xy("line", func(p *Plot) { p.Group = "genre" }),
		`column "model" holds "a"`:                          xy("line", func(p *Plot) { p.Y = "model" }),
		`they differ in "model"`:                            xy("line", func(p *Plot) { p.Low, p.High = "low", "high" }),
		`no row has model = c (its values are a, b)`:        xy("line", func(p *Plot) { p.Where = map[string]any{"model": "c"} }),
		`logarithmic, and so cannot show 0`:                 xy("point", func(p *Plot) { p.YLog = true }),
		`bins: has no meaning for type "line"`:              xy("line", func(p *Plot) { p.Bins = new(3) }),
		`draws a cluster stage's centres`:                   plotOf("in", "centres", nil),
		`lower dpi`:                                         xy("line", func(p *Plot) { p.Width, p.Height, p.DPI = new(50.0), new(50.0), 1200 }),
	} {
		if _, err := stagetest.Try(t, p, inputs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Any table gives a sound figure or an error, never a panic or a hang.
func TestAnyTable(t *testing.T) {
	number := rapid.SampledFrom([]any{nil, 0.0, 1.0, 1.0, 2.0, -3.5, 1e-300, 1e-9, 1e15, 1e15 + 2, 1e99, -1e308, 1e308,
		0.1 + 0.2, 0.3})
	word := rapid.SampledFrom([]any{nil, "", "a", "b", "2", true, strings.Repeat("long ", 99), strings.Repeat("w", 500)})
	rapid.Check(t, func(t *rapid.T) {
		var cells []any
		for range rapid.IntRange(1, 6).Draw(t, "rows") {
			cells = append(cells, number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "z"), word.Draw(t, "g"))
		}
		column, flag := rapid.SampledFrom([]string{"", "", "g", "z"}), rapid.SampledFrom([]bool{false, false, false, true})
		p := xy(rapid.SampledFrom([]string{"line", "bar", "point", "histogram", "heatmap"}).Draw(t, "type"), nil)
		p.Facet = column.Draw(t, "facet")
		if p.Type == "heatmap" {
			p.Value = "z"
		} else {
			p.Group = column.Draw(t, "group")
			p.Reference = column.Draw(t, "reference")
			p.YLog = flag.Draw(t, "y_log")
			p.XLog, p.FreeX = p.Type != "bar" && flag.Draw(t, "x_log"), flag.Draw(t, "free_x")
			p.Horizontal = (p.Type == "bar" || p.Type == "point") && flag.Draw(t, "horizontal")
			if flag.Draw(t, "range") {
				p.YRange = []float64{0.5, 1.5}
			}
		}
		page, err := p.draw(&stagetest.Task{Inputs: rowsOf("x y z g", cells...)})
		if err != nil {
			return
		}
		svg := page.SVG()
		if _, err := texts(svg); err != nil || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Fatalf("%v in %s", err, svg)
		}
		if _, err := page.PNG(p.DPI); err != nil {
			t.Fatal(err)
		}
	})
}
