package explorer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

const (
	maxStoryBytes = 8 << 20
	// With more segments than this, their values would hide the curve, and are not drawn.
	maxDots = 120
)

// A storyData is the JSON that assets/story.js needs to link a text to its curves.
type storyData struct {
	Words   int       `json:"words"`
	Schemes []*scheme `json:"schemes"`
	Series  []*series `json:"series"`
	// Characters holds the characters that are named most often.
	Characters []*presence `json:"characters"`
}

// A scheme is one way of splitting the text into segments.
type scheme struct {
	Name string `json:"name"`
	// Each segment is the words from one of Starts up to one of Ends.
	Starts []int `json:"starts"`
	Ends   []int `json:"ends"`
}

// A series is one measure under one scheme.
type series struct {
	Measure string `json:"measure"`
	Scheme  string `json:"scheme"`
	// Values has a number for each segment. Curves holds them in bins, smoothed with σ = 0, 1 and 2 bins. Dots says
	// whether Values are drawn too.
	Values roundedFloats    `json:"values"`
	Curves [3]roundedFloats `json:"curves"`
	Dots   bool             `json:"dots"`
	Range  scale            `json:"range"`
	Ticks  []tick           `json:"ticks"`
	// Remarks holds the columns that explain each rating, and Source is the URL of the numbers.
	Remarks []explanation `json:"remarks"`
	Source  string        `json:"source"`
	// Level is true for suspense on the scale from 1 to 7. All such series of a story share one axis.
	Level bool `json:"level"`

	digest store.Digest
}

// An explanation is a column that explains ratings, with one text for each segment.
type explanation struct {
	Term  string   `json:"term"`
	Texts []string `json:"texts"`
}

// A roundedFloats marshals numbers with four significant digits, and missing ones as null.
type roundedFloats []float64

func (b roundedFloats) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, value := range b {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, value, 'g', 4, 64)
		}
	}
	return append(out, ']'), nil
}

// StoryPage shows the story whose slug is rest, or the list of stories if rest is empty.
func (v *View) StoryPage(rest string) {
	if rest == "" {
		v.StoryListPage("")
		return
	}
	s := v.storyIndex().bySlug[rest]
	if s == nil {
		v.Fail(view.ErrNotFound)
	} else if v.InReport() {
		v.addStory(s)
	} else {
		v.Document = view.Cached(v.View, fmt.Sprintf("story %s %s %q", v.RunDigest, rest, v.Query.Get("run")),
			func() (_ view.Document, size int64) {
				v.addStory(s)
				for _, part := range v.Blocks {
					size += int64(len(part))
				}
				return v.Document, size
			})
	}
}

func (v *View) addStory(s *story) {
	up := view.Phrase{Text: "Generated"}
	v.MenuEntry = "generated"
	if !s.generated() {
		up.Text, v.MenuEntry = "Stories", "stories"
	}
	up.URL, v.PageTitle = v.PageURL(v.MenuEntry), s.title()
	heading := map[string]any{"Title": s.title(), "Up": up, "Generated": s.generated(), "Byline": v.byline(s)}
	if it, _ := item.Find(v.Items(s.text), s.id); it.Ref.Size > maxStoryBytes {
		v.add("story-heading", heading)
		v.AddNote("This text is too long to show here. An output block writes it to a file.")
		return
	}
	body := v.storyText(s)
	words := text.Words(body)
	r := v.storyData(s, len(words))
	if len(r.Series) == 0 {
		v.add("story-heading", heading)
		v.add("presences", r.Characters)
		v.AddProse(body)
	} else {
		v.addTextAndCurves(s, heading, body, words, r)
	}
	v.addCharacters(s)
	v.addStoryDetails(s, len(words))
}

// storyText returns a story's text. If the story came as the rows of a table, it joins their segments.
func (v *View) storyText(s *story) string {
	if it, _ := item.Find(v.Items(s.text), s.id); it.Ref.Type == stage.BytesType || len(s.segmenters) == 0 {
		return v.ItemText(s.text, s.id)
	}
	rows := v.ItemTable(view.FindRole(s.segmenters[0], "segments"), s.id)
	parts := make([]string, len(rows.Rows))
	for r := range parts {
		parts[r] = view.TextAt(rows, r, "text")
	}
	return strings.Join(parts, "\n\n")
}

func (v *View) byline(s *story) (all []view.Phrase) {
	if s.generated() {
		return []view.Phrase{view.Textf("Written by %s", cmp.Or(view.ModelName(s.writer.Stage), "a language model")),
			v.StageLink(s.writer.Stage.Name)}
	}
	for _, name := range []string{"author", "year", "genre"} {
		if value := s.labels[name]; value != "" {
			all = append(all, view.Phrase{Text: value, URL: v.groupURL(name, value)})
		}
	}
	if _, err := strconv.Atoi(s.labels["ebook"]); err == nil {
		all = append(all, view.Phrase{Text: "Project Gutenberg ebook " + s.labels["ebook"],
			URL: "https://www.gutenberg.org/ebooks/" + s.labels["ebook"]})
	} else if source := s.labels["url"]; strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		all = append(all, view.Phrase{Text: "Source", URL: source})
	}
	return all
}

func (v *View) storyData(s *story, words int) (r storyData) {
	r.Words, r.Characters = words, v.presences(s, words)
	for _, segmenter := range s.segmenters {
		name, segments := describeScheme(segmenter), v.ItemTable(view.FindRole(segmenter, "segments"), s.id)
		for _, m := range v.measuresOf(segmenter) {
			v.addSeries(&r, s.id, m, name, segments)
		}
		if len(r.Series) > 0 && r.Series[len(r.Series)-1].Scheme == name &&
			!slices.ContainsFunc(r.Schemes, func(c *scheme) bool { return c.Name == name }) {
			c := &scheme{Name: name}
			for i := range segments.Rows {
				c.Starts = append(c.Starts, int(math.Round(view.NumberAt(segments, i, "start")*float64(words))))
				c.Ends = append(c.Ends, int(math.Round(view.NumberAt(segments, i, "end")*float64(words))))
			}
			r.Schemes = append(r.Schemes, c)
		}
	}
	if s.generated() && len(r.Series) > 0 {
		v.addRequested(&r, s)
	}
	shareLevelAxis(r.Series)
	return r
}

// shareLevelAxis puts the series that are on the same scale on one axis, so that equal heights mean equal values.
func shareLevelAxis(all []*series) {
	levels := slices.DeleteFunc(slices.Clone(all), func(s *series) bool { return !s.Level })
	shared := scale{math.Inf(1), math.Inf(-1)}
	for _, s := range levels {
		shared = scale{min(shared[0], s.Range[0]), max(shared[1], s.Range[1])}
	}
	for _, s := range levels {
		s.Range, s.Ticks = shared, shared.reversed().ticks()
	}
}

func (v *View) addSeries(r *storyData, id string, m measure, schemeName string, segments *table.Table) {
	it, rated := item.Find(v.Items(m.StageResult), id)
	if !rated {
		return
	}
	one := &series{Measure: m.String(), Scheme: schemeName, Level: m.isLevel(), digest: it.Ref.Digest}
	for _, other := range r.Series {
		if other.Measure == one.Measure && other.Scheme == schemeName {
			if other.digest == one.digest {
				return
			}
			one.Measure += " (" + view.ShortName(m.Stage.Name) + ")"
		}
	}
	rows := v.ItemTable(m.StageResult, id)
	raw := curveOf(rows, m.column, m.bins, 0).Raw
	if stats.Count(raw) == 0 {
		return
	}
	one.Values = view.Numbers(rows, m.column)
	if len(rows.Rows) != len(segments.Rows) {
		one.Values = valuesAt(raw, segments)
	} else {
		one.Remarks = explanationsOf(rows)
	}
	one.Source = cmp.Or(v.ItemURL(m.StageResult, id), v.StageLink(m.Stage.Name).URL)
	r.Series = append(r.Series, one.withCurves(raw))
}

// addRequested adds the curve that a generated story was asked to have.
func (v *View) addRequested(r *storyData, s *story) {
	raw := view.Numbers(v.ItemTable(view.FindRole(s.writer.Stage, "target"), s.writerID), "level")
	if stats.Count(raw) > 0 {
		one := &series{
			Measure: "requested", Scheme: r.Series[0].Scheme, Level: true, Source: v.StageLink(s.writer.Stage.Name).URL,
		}
		first := r.Schemes[0]
		for i, start := range first.Starts {
			one.Values = append(one.Values, raw[min(len(raw)-1, (start+first.Ends[i])*len(raw)/(2*r.Words))])
		}
		r.Series = append(r.Series, one.withCurves(raw))
	}
}

// valuesAt returns the value of a binned measure at the middle of each segment.
func valuesAt(raw []float64, segments *table.Table) []float64 {
	values := view.Numbers(segments, "position")
	for i, at := range values {
		values[i] = raw[max(0, min(len(raw)-1, int(at*float64(len(raw)))))]
	}
	return values
}

// withCurves fills in the smoothed curves and the axis, and returns s.
func (s *series) withCurves(raw []float64) *series {
	filled := stats.FillGaps(raw)
	s.Curves = [3]roundedFloats{raw, stats.Gaussian(1).Smooth(filled), stats.Gaussian(2).Smooth(filled)}
	s.Range, s.Dots = scaleFor(raw), len(s.Values) <= maxDots
	if s.Dots {
		s.Range = scaleFor(raw, s.Values)
	}
	s.Ticks = s.Range.reversed().ticks()
	return s
}

func explanationsOf(rows *table.Table) []explanation {
	all := []explanation{}
	for _, known := range explanationColumns {
		if rows.Index(known[0]) < 0 {
			continue
		}
		one := explanation{Term: known[1], Texts: make([]string, len(rows.Rows))}
		for r := range rows.Rows {
			if value := view.Truncate(view.TextAt(rows, r, known[0]), 200); known[0] != "status" ||
				value != string(stage.StatusOK) {
				one.Texts[r] = value
			}
		}
		all = append(all, one)
	}
	return all
}

// addTextAndCurves adds the text beside its chart. It draws the first series as story.js would, so that the page also
// works without JavaScript.
func (v *View) addTextAndCurves(s *story, heading any, body string, words []text.Span, r storyData) {
	data, err := json.Marshal(r) // it escapes <, so no text can end the element
	v.Fail(err)
	first := r.Series[0]
	var measures []string
	for _, one := range r.Series {
		if !slices.Contains(measures, one.Measure) {
			measures = append(measures, one.Measure)
		}
	}
	marks, lexicons := v.marksOf(s, body, words)
	v.Scripts = []string{"story.js"}
	v.add("reader", map[string]any{
		"Text": markUp(body, words, r.Schemes, marks, lexicons), "Lexicons": lexicons, "Data": template.JS(data),
		"Title": s.title(), "Measures": measures, "Schemes": r.Schemes, "First": first, "Language": s.labels["language"],
		"Heading": heading, "Characters": r.Characters,
		"Chart": positionChart(first.Measure, first.Range).line(measuredClass, positions(len(first.Curves[1])), first.Curves[1]),
	})
}

func (v *View) addStoryDetails(s *story, words int) {
	labels := maps.Clone(s.labels)
	delete(labels, "title")
	for _, name := range []string{"author", "year", "ebook", "url", "licence"} {
		if s.generated() && labels[name] != "" {
			labels["its source's "+name] = labels[name]
			delete(labels, name)
		}
	}
	labels["words"] = console.Number(words)
	v.AddSection("About this text")
	v.AddFacts(slices.Concat([]view.Fact{{Term: "id", Values: []view.Phrase{{Text: s.id, Class: "name"}}}},
		view.LabelFacts(labels), v.clusterFacts(s),
		[]view.Fact{{Term: "comes from", Values: []view.Phrase{v.StageLink(s.text.Stage.Name)}}})...)
	g := view.NewGrid("Shape", "curve", "peak at", "late minus early", "slope", "peaks", "mean", "SD")
	for _, r := range v.ResultsWithRole("descriptors") {
		if rows := withoutRoundingErrors(v.ItemTable(r, s.id)); v.isCurveOf(r.Stage, s) && view.CellAt(rows, 0, "mean") != nil {
			peak := view.Phrase{Class: "number"}
			if at := view.NumberAt(rows, 0, "peak_position"); !math.IsNaN(at) {
				peak.Text = fmt.Sprintf("%.0f%%", 100*at)
			}
			g.AddRow(view.Phrase{Text: v.DescribeMeasures(r.Stage, ""), URL: v.StageLink(r.Stage.Name).URL}, peak,
				view.CellAt(rows, 0, "late_minus_early"),
				view.CellAt(rows, 0, "slope"), view.CellAt(rows, 0, "peaks"), view.CellAt(rows, 0, "mean"),
				view.CellAt(rows, 0, "sd"))
		}
	}
	v.AddGrid(g)
	if s.generated() {
		v.OptionalSection("Its plan",
			func() { v.addOutline("", v.ItemText(view.FindRole(s.writer.Stage, "plans"), s.writerID)) })
		v.Wrap("details", "Every draft, and why it was kept or not", func() {
			v.addSummary("Drafts", v.ItemTable(view.FindRole(s.writer.Stage, "drafts"), s.writerID))
		})
	}
}

// isCurveOf reports whether a curve stage was computed from this story's segments.
func (v *View) isCurveOf(curve *history.StageRun, s *story) bool {
	return slices.Contains(s.segmenters, v.segmenterOf(v.Input(curve, "input").Stage))
}
