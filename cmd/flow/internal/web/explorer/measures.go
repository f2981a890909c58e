package explorer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/shape"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

// A measure is a column with one number for each segment of a text.
type measure struct {
	view.StageResult
	column string
	// bins is the number of points in the measure's curve. It is the pipeline's own number if a curve stage reads the
	// measure.
	bins int
}

func (m measure) String() string { return view.DescribeColumn(m.Stage, m.column) }

// describeScheme describes how a segment stage splits texts, such as "40 bins".
func describeScheme(segmenter *history.StageRun) string {
	switch scheme := view.Param(segmenter, "scheme", "bins"); scheme {
	case "bins":
		return fmt.Sprintf("%d bins", view.Param(segmenter, "bins", 40))
	case "window":
		if stride := view.Param(segmenter, "stride", 0); stride > 0 {
			return fmt.Sprintf("%d words, every %d", view.Param(segmenter, "words", 200), stride)
		}
		return fmt.Sprintf("%d-word windows", view.Param(segmenter, "words", 200))
	case "rows":
		return "rows"
	default:
		return scheme + "s"
	}
}

// segmenterOf follows a stage's inputs back to the stage that made the segments it measures. It may return nil.
func (v *View) segmenterOf(s *history.StageRun) *history.StageRun {
	for s != nil && !view.HasRole(s, "segments") {
		if s.Gather || s.Splits || view.HasRole(s, "curve") {
			return nil
		}
		s = v.Input(s, "input").Stage
	}
	return s
}

// measuresOf lists the measures of a stage's segments: ratings, surprisal, a classifier's numbers, and any column that
// a curve stage reads.
func (v *View) measuresOf(segmenter *history.StageRun) []measure {
	return view.Cached(v.View, "measures "+v.RunDigest.String()+segmenter.Name, func() (all []measure, _ int64) {
		bins := 40
		if view.Param(segmenter, "scheme", "bins") == "bins" {
			bins = max(2, view.Param(segmenter, "bins", 40))
		}
		add := func(r view.StageResult, column string, bins int) {
			if len(v.ColumnMeasure(r, column)) == 0 {
				return
			}
			column = view.MainColumn(r.Stage, column)
			if i := slices.IndexFunc(all,
				func(m measure) bool { return m.Digest == r.Digest && m.column == column }); i >= 0 {
				all[i].bins = bins
			} else {
				all = append(all, measure{r, column, bins})
			}
		}
		for _, r := range slices.Concat(v.ResultsWithRole("ratings"), v.ResultsWithRole("features")) {
			if v.segmenterOf(r.Stage) == segmenter {
				for _, column := range v.Columns(r) {
					if r.Role == "ratings" && !slices.Contains(notMeasures, column) || column == "mod_surprisal_mean" {
						add(r, column, bins)
					}
				}
			}
		}
		for _, r := range v.ResultsWithRole("labels") {
			for _, column := range v.Columns(r) {
				prefix, _, _ := strings.Cut(column, "_")
				if (prefix == "p" || prefix == "score") && v.segmenterOf(r.Stage) == segmenter {
					add(r, column, bins)
				}
			}
		}
		for _, curve := range v.ResultsWithRole("curve") {
			if from := v.Input(curve.Stage, "input"); v.segmenterOf(from.Stage) == segmenter {
				add(from, view.Param(curve.Stage, "measure", "suspense"), view.Param(curve.Stage, "bins", 40))
			}
		}
		slices.SortStableFunc(all, func(a, b measure) int {
			return cmp.Or(v.importanceOf(b)-v.importanceOf(a), raterRank(a)-raterRank(b))
		})
		return all, 0
	})
}

// importanceOf ranks a measure by what the pipeline does with it, so that pages show the main one first. It is 2 for a
// measure that is clustered or compared, 1 for one that gets a curve or is written to a file, and otherwise 0.
func (v *View) importanceOf(m measure) (rank int) {
	if m.column == "suspense" && slices.ContainsFunc(v.Run.Outputs, func(o *history.Output) bool {
		return slices.ContainsFunc(o.Needs, func(in history.Input) bool { return in.Stage == m.Stage.Name })
	}) {
		rank = 1
	}
	for _, curve := range v.Readers(m.Stage) {
		if view.HasRole(curve, "curve") && view.MainColumn(m.Stage, view.Param(curve, "measure", "suspense")) == m.column {
			rank = max(rank, 1)
			if slices.ContainsFunc(v.Readers(curve), func(s *history.StageRun) bool {
				return view.HasRole(s, "members", "group-tests")
			}) {
				rank = 2
			}
		}
	}
	return rank
}

// raterRank puts ratings from a model or a file before the builtin and lexicon ratings that approximate them.
func raterRank(m measure) int {
	return cmp.Or(map[string]int{"model": 1, "table": 2, "builtin": 3, "lexicon": 4}[view.Param(m.Stage, "rater", "")], 5)
}

// isLevel reports whether a measure is suspense on the scale from 1 to 7, on which curves are also requested.
func (m measure) isLevel() bool {
	rater := view.Param(m.Stage, "rater", "")
	return m.column == "suspense" && (rater == "model" || rater == "builtin")
}

// explanationColumns lists the columns that explain a rating, each with its heading.
var explanationColumns = [][2]string{{"cue", "The model's cue"}, {"confidence", "Its confidence"},
	{"raised_by", "Raised by"}, {"lowered_by", "Lowered by"}, {"unfamiliar", "Unlike the training stories"},
	{"status", "Reply"}}

// notMeasures lists the columns of a rate stage that are not drawn as curves.
var notMeasures = []string{"segment", "start", "end", "position", "cue", "confidence", "status", "attempts",
	"stated_position", "raised_by", "lowered_by", "held_out", "likeliest", "outside_scale", "unfamiliar"}

// curveOf returns the curve that a curve stage would make. The curve is empty if the rows hold no number.
func curveOf(rows *table.Table, column string, bins int, sigma float64) shape.Curve {
	spans, _ := shape.Spans(rows, view.Numbers(rows, column)) // rows that cannot be placed give no curve
	return shape.New(spans, bins, sigma)
}

func positions(bins int) []float64 {
	at := make([]float64, bins)
	for i := range at {
		at[i] = shape.Position(i, bins)
	}
	return at
}

// mainMeasure returns the measure that a story's page shows first.
func (v *View) mainMeasure(s *story) (measure, bool) {
	for _, segmenter := range s.segmenters {
		for _, m := range v.measuresOf(segmenter) {
			if _, rated := item.Find(v.Items(m.StageResult), s.id); rated {
				return m, true
			}
		}
	}
	return measure{}, false
}

// sparkline returns a small chart of a story's main curve, or nil.
func (v *View) sparkline(s *story) *chart {
	return view.Cached(v.View, "spark "+v.RunDigest.String()+s.slug, func() (*chart, int64) {
		m, found := v.mainMeasure(s)
		if !found {
			return nil, 0
		}
		values := curveOf(v.ItemTable(m.StageResult, s.id), m.column, min(m.bins, 100), 1).Value
		if stats.Count(values) == 0 {
			return nil, 0
		}
		c, at := positionChart(m.String(), scaleFor(values, []float64{-1.5, 1.5})), positions(len(values))
		return c.band("", at, slices.Repeat([]float64{c.y[1]}, len(at)), values).line("", at, values), 2048
	})
}
