package agree

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
)

const (
	// Ratings with more than maxClasses distinct numbers are treated as continuous, and get no table of classes.
	maxClasses = 100
	// With more classes than maxFullGrid, the confusion matrix leaves out its zeros.
	maxFullGrid = 30
)

// A report gathers the result tables, a pair at a time.
type report struct {
	ratings                          *ratingSet
	names                            []string
	pairs, classes, confusion, items *stage.Table
	// sums and counts hold, for each statistic, its total and the number of pairs for which it is defined.
	sums, counts []estimate
	// tail is the share of resamples that an interval leaves out on each side.
	tail float64
	// ones gives each cluster the weight 1.
	ones []float64
}

func newReport(level string, s *ratingSet) *report {
	r := &report{ratings: s, names: figureNames(level), tail: s.texts.Tail()}
	r.ones = slices.Repeat([]float64{1}, s.clusters())
	r.pairs = stage.NewTable(r.withFigures("a", "b", "items", "n", "missing")...)
	r.classes = stage.NewTable("a", "b", "class", "support", "predicted", "precision", "recall", "f1")
	r.confusion = stage.NewTable("a", "b", "a_class", "b_class", "n", "share")
	r.items = stage.NewTable("a", "b", "item", "n", "exact")
	if level != nominal {
		r.items.Columns = append(r.items.Columns, "rho", "a_mean", "b_mean")
	}
	r.sums, r.counts = make([]estimate, len(r.names)), make([]estimate, len(r.names))
	return r
}

func (r *report) withFigures(columns ...string) []string {
	for _, name := range r.names {
		columns = append(columns, name, name+"_low", name+"_high")
	}
	return columns
}

func (r *report) add(p *pair, figures []estimate) {
	n := len(p.units.a)
	row := []any{p.a, p.b, len(p.items), n, len(r.ratings.itemOf) - n}
	for i, figure := range figures {
		row = append(row, figure.cells(r.tail)...)
		if r.sums[i] == nil {
			r.sums[i], r.counts[i] = make(estimate, len(figure)), make(estimate, len(figure))
		}
		for resample, value := range figure {
			if !math.IsNaN(value) {
				r.sums[i][resample] += value
				r.counts[i][resample]++
			}
		}
	}
	r.pairs.Append(row...)
	for _, item := range p.items {
		cells := []any{p.a, p.b, r.ratings.items[item.item], item.n, item.exact, item.rho, item.meanA, item.meanB}
		r.items.Append(cells[:len(r.items.Columns)]...)
	}
	if r.ratings.hasClasses() || len(p.units.values) <= maxClasses {
		r.addClasses(p)
	}
}

func (r *report) addClasses(p *pair) {
	t := p.units.tally(r.ones)
	class := func(i int) any { return r.ratings.class(t.values[i]) }
	hits, f1 := t.hits(), t.f1()
	cells := map[[2]int]float64{}
	for i := range t.values {
		r.classes.Append(p.a, p.b, class(i), t.ofB[i], t.ofA[i], hits[i]/t.ofA[i], hits[i]/t.ofB[i], f1[i])
		for j := 0; j < len(t.values) && len(t.values) <= maxFullGrid; j++ {
			cells[[2]int{i, j}] = 0
		}
	}
	for i, a := range t.a {
		cells[[2]int{a, t.b[i]}]++
	}
	byClass := func(x, y [2]int) int { return cmp.Or(x[0]-y[0], x[1]-y[1]) }
	for _, cell := range slices.SortedFunc(maps.Keys(cells), byClass) {
		r.confusion.Append(p.a, p.b, class(cell[0]), class(cell[1]), cells[cell], cells[cell]/t.ofB[cell[1]])
	}
}

func (r *report) emit(t stage.Task, all *panel, alpha []estimate) error {
	row := []any{len(r.ratings.raters), all.items, len(all.units), len(r.ratings.itemOf) - len(all.units)}
	for i, name := range r.names {
		mean := r.sums[i]
		for resample := range mean {
			mean[resample] /= r.counts[i][resample]
		}
		if name == "alpha" {
			mean = alpha[0]
		} else if mean == nil {
			mean = estimate{math.NaN()}
		}
		row = append(row, mean.cells(r.tail)...)
	}
	summary := stage.NewTable(r.withFigures("raters", "items", "n", "missing")...)
	summary.Append(row...)
	return errors.Join(
		stage.EmitTable(t, "summary", summary),
		stage.EmitTable(t, "pairs", r.pairs),
		stage.EmitTable(t, "classes", r.classes),
		stage.EmitTable(t, "confusion", r.confusion),
		stage.EmitTable(t, "items", r.items))
}
