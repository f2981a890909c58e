package estimate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/regress"
)

// A termKind says how a term is shown. Only a coefficient or difference gets stars, and a share stays within 0 and 1.
type termKind int

const (
	coefficient termKind = iota
	mean
	share
)

// A report collects the stage's tables.
type report struct {
	*Estimate
	method string
	// These are the three results of the same names. paper is the table that is formatted for print.
	terms, paper, methods *stage.Table
	// These list the terms that get a warning.
	noStandardError, marginUnreachable []string
}

func newReport(e *Estimate) *report {
	interval := fmt.Sprintf("%.6g%% CI", 100*e.Confidence)
	r := &report{
		Estimate: e, method: e.Method,
		terms:   stage.NewTable("term", "estimate", "se", "low", "high", "p", "naive", "gold_only", "worth", "method"),
		paper:   stage.NewTable("Term", "Corrected", interval, "Naive", "Gold only"),
		methods: stage.NewTable("term", "method", "estimate", "se", "low", "high", "p", "df", "lambda"),
	}
	if e.Gold == "" {
		r.method, r.paper = "uncorrected", stage.NewTable("Term", "Uncorrected", interval)
	}
	if e.Margin != nil {
		r.terms.Columns = append(r.terms.Columns, "more_labels")
	}
	return r
}

// figures are an estimate as it is reported.
type figures struct {
	value, se, low, high, p float64
}

func (r *report) addMethod(term, method string, kind termKind, e regress.Estimate) figures {
	f := figures{value: e.Value, se: e.SE(), p: e.P()}
	f.low, f.high = e.Interval(r.Confidence)
	if kind == share {
		for _, figure := range []*float64{&f.value, &f.low, &f.high} {
			*figure = min(max(*figure, 0), 1)
		}
	}
	var lambda any
	if method == r.Method {
		lambda = e.Lambda
	}
	r.methods.Append(term, method, f.value, f.se, f.low, f.high, f.p, e.DF, lambda)
	return f
}

func (r *report) add(term string, kind termKind, c comparison) {
	best := r.addMethod(term, r.method, kind, c.best)
	if math.IsNaN(best.se) {
		r.noStandardError = append(r.noStandardError, term)
	}
	// Three decimals, or as many as show two digits of the standard error.
	decimals := 3
	if best.se > 0 {
		decimals = min(max(decimals, 1-int(math.Floor(math.Log10(best.se)))), 12)
	}
	// A standard error goes below its estimate, so that the table fits on a page.
	printed, below := []any{term, best.print(kind, decimals), nil}, []any{"", best.printSE(decimals), ""}
	if !math.IsNaN(best.low) {
		printed[2] = fmt.Sprintf("[%s, %s]", decimal(best.low, decimals), decimal(best.high, decimals))
	}
	// worth is how many gold labels the model's labels are worth, and more is how many more the margin needs.
	naive, goldOnly, worth, more := best, figures{value: math.NaN()}, math.NaN(), math.NaN()
	if r.Gold != "" {
		naive, goldOnly = r.addMethod(term, "naive", kind, c.naive), r.addMethod(term, "gold_only", kind, c.goldOnly)
		worth, printed = c.best.Worth(c.goldOnly), append(printed, naive.print(kind, decimals), goldOnly.print(kind, decimals))
		below = append(below, naive.printSE(decimals), goldOnly.printSE(decimals))
		if r.Margin != nil {
			if more = c.best.MoreLabels(*r.Margin, r.Confidence); math.IsNaN(more) && !math.IsNaN(best.se) {
				r.marginUnreachable = append(r.marginUnreachable, term)
			}
		}
	}
	row := []any{term, best.value, best.se, best.low, best.high, best.p, naive.value, goldOnly.value, worth, r.method, more}
	r.terms.Append(row[:len(r.terms.Columns)]...)
	r.paper.Append(printed...)
	r.paper.Append(below...)
}

// print formats an estimate for the paper table, as in "0.123**".
func (f figures) print(kind termKind, decimals int) any {
	if math.IsNaN(f.value) {
		return nil
	}
	text := decimal(f.value, decimals)
	for _, level := range []float64{0.05, 0.01, 0.001} {
		if kind == coefficient && f.p < level {
			text += "*"
		}
	}
	return text
}

func (f figures) printSE(decimals int) any {
	if math.IsNaN(f.value) || math.IsNaN(f.se) {
		return nil
	}
	return "(" + decimal(f.se, decimals) + ")"
}

// decimal formats a number with a true minus sign (U+2212). LaTeX outputs typeset that as a minus, and spreadsheets do
// not take it for a formula.
func decimal(value float64, decimals int) string {
	text := strconv.FormatFloat(math.Abs(value), 'f', decimals, 64)
	if value < 0 && strings.Trim(text, "0.") != "" {
		return "−" + text
	}
	return text
}

func (r *report) emit(t stage.Task, d *dataset) error {
	if len(r.noStandardError) > 0 {
		t.Warn("there is no standard error for %s, which cannot be estimated without one particular %s",
			quoted(r.noStandardError), cmp.Or(d.cluster, "row"))
	}
	if len(r.marginUnreachable) > 0 {
		t.Warn("a margin of %g for %s takes more items, even if all of these get gold labels", *r.Margin, quoted(r.marginUnreachable))
	}
	gold, unlabelled := len(d.sample.Gold), count(d.unlabelled, true)
	if unlabelled > 0 {
		t.Warn("the model gave no label for %d of %d rows: the corrected estimate covers them, and the naive one does not",
			unlabelled, d.rows)
	}
	addCounts := func(name string, corrected, naive, goldOnly any) {
		row := []any{name, corrected, nil, naive, goldOnly}
		r.paper.Append(row[:len(r.paper.Columns)]...)
	}
	addCounts("Observations", strconv.Itoa(d.rows), strconv.Itoa(d.rows-unlabelled), strconv.Itoa(gold))
	if gold > 0 {
		addCounts("Gold labels", strconv.Itoa(gold), "0", strconv.Itoa(gold))
	}
	var cluster, clusters, corrected any
	if d.cluster != "" {
		cluster, clusters = d.cluster, d.clusters
		addCounts("Clusters", strconv.Itoa(d.clusters), nil, nil)
	}
	if gold > 0 {
		corrected = strings.Join(d.labelled, ", ")
	}
	family := r.Family
	if len(r.Predictors) == 0 {
		family = "mean"
	}
	fit := stage.NewTable("outcome", "family", "method", "confidence", "corrected", "n", "gold", "missing", "unlabelled",
		"cluster", "clusters", "strata", "weighted")
	fit.Append(r.Outcome, family, r.method, r.Confidence, corrected, d.rows, gold, d.missing, unlabelled,
		cluster, clusters, d.strata, d.sample.Probabilities != nil)
	return errors.Join(stage.EmitTable(t, "terms", r.terms), stage.EmitTable(t, "paper", r.paper),
		stage.EmitTable(t, "methods", r.methods), stage.EmitTable(t, "fit", fit))
}
