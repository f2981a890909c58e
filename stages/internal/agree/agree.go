// Package agree is the stage kind that measures inter-rater agreement: Cohen's kappa, Krippendorff's alpha,
// correlations and F1, with bootstrap confidence intervals. A unit is one thing that is rated, such as a segment.
// Start with Agree.Run.
package agree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
)

// The levels of measurement.
const (
	nominal  = "nominal"
	ordinal  = "ordinal"
	interval = "interval"
)

// Kind is the "agree" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "agree",
		Version: 5,
		Summary: "Measure how far two or more raters, or measures, agree.",
		Doc: "A unit is a row that several raters rated: an item's only row, or one of its segments. A missing rating is left out " +
			"and counted. [Agreement](agreement.md) defines each figure and shows the layouts that ratings may have.\n\n" +
			"```hcl\nstage \"agree\" \"gold\" {\n  a      = prompt.topic\n  b      = corpus.gold\n  column = \"topic\"\n  level  = \"nominal\"\n  join   = \"inner\"\n}\n```",
		New: func() stage.Stage { return defaults() },
	}
}

func defaults() *Agree {
	return &Agree{Column: "suspense", Level: ordinal, Resamples: defaultResamples, Seed: 1}
}

// Agree holds the stage's parameters.
type Agree struct {
	A           stage.Input       `flow:"a" doc:"One rater's ratings."`
	B           stage.Input       `flow:"b" doc:"The other rater's ratings. Precision, recall and shift take this one as the truth."`
	Raters      stage.Sweep       `flow:"raters" doc:"In place of a and b: a map or list of up to 1,000 raters, or a stage with for_each."`
	RaterColumn string            `flow:"rater_column" doc:"A column that says who gave each row's rating. An input that has it holds several raters."`
	Reference   string            `flow:"reference" doc:"The name of a rater to compare each of the others with. By default, every pair of raters is compared."`
	Column      string            `flow:"column" doc:"The column, or else the label, that holds the ratings."`
	Columns     map[string]string `flow:"columns" doc:"Another column for some inputs, by name: { b = \"gold_topic\" }."`
	Level       string            `flow:"level" enum:"nominal,ordinal,interval" doc:"Whether ratings are unordered classes, ranks, or amounts."`
	Order       []string          `flow:"order" doc:"The classes, from lowest to highest. Needed for ordinal ratings that are words. Any other rating is then an error."`
	MatchCase   bool              `flow:"match_case" doc:"Tell apart classes, and names in rater_column, that differ only in letter case."`
	On          []string          `flow:"on" doc:"The columns by which an item's rows are matched. By default, rows are matched by the column segment if there is one, and otherwise by their order."`
	Bins        int               `flow:"bins" min:"0" max:"10000" doc:"Average each rater's values into this many equal parts of the text first, for raters that cut it differently."`
	Optional    bool              `flow:"optional" doc:"Report a rater whose column is missing as absent, with n = 0."`
	Differences bool              `flow:"differences" doc:"Test whether one rater agrees with the reference better than another does. Adds the result differences."`
	Calibration bool              `flow:"calibration" doc:"Check the probabilities that a rater gives in COLUMN_p. Adds the results calibration and calibration_curve."`
	Resamples   int               `flow:"resamples" min:"0" max:"100000" doc:"How many bootstrap resamples give the 95% intervals; 0 for none."`
	Seed        int               `flow:"seed" doc:"The random seed of the bootstrap resamples."`
	stage.Related
}

// Spec implements stage.Stage.
func (a *Agree) Spec() stage.Spec {
	labels := append(a.ratingColumns(), a.RelatedLabels()...)
	labels = append(labels, stage.SamplingProbabilityLabel)
	spec := stage.Spec{Gather: true, Labels: slices.Compact(slices.Sorted(slices.Values(labels))), Results: []stage.Result{
		{Name: "summary", Role: "agreement", Doc: "One row: `raters`, `items`, `n`, `missing`, then `exact`, `kappa`, `alpha` and the level's " +
			"other figures, each with `_low` and `_high`. `alpha` is of all raters at once, and the rest are means over the pairs."},
		{Name: "pairs", Role: "agreement-pairs", Doc: "The same figures for each two raters, `a` and `b`."},
		{Name: "classes", Role: "agreement-classes",
			Doc: "For each pair and `class`: `support` (how often b gave it), `predicted` (a), `precision`, `recall` and `f1`."},
		{Name: "confusion", Role: "confusion",
			Doc: "For each pair, `a_class` and `b_class`: the count `n`, and its `share` of b's class."},
		{Name: "items", Role: "agreement-items",
			Doc: "For each pair and `item`: `n`, `exact`, and above the nominal level `rho`, `a_mean` and `b_mean`."},
	}}
	if a.Differences {
		spec.Results = append(spec.Results, stage.Result{Name: "differences", Role: "agreement-differences"})
	}
	if a.Calibration {
		spec.Results = append(spec.Results, stage.Result{Name: "calibration", Role: "calibration"},
			stage.Result{Name: "calibration_curve", Role: "calibration-curve"})
	}
	return spec
}

func (a *Agree) ratingColumns() []string {
	return append(slices.Collect(maps.Values(a.Columns)), a.Column)
}

// Validate implements stage.Validator.
func (a *Agree) Validate() error {
	var errs stage.Problems
	var names []string
	for _, input := range a.inputs() {
		names = append(names, input.Key)
	}
	mixed := len(a.Raters) > 0 && (a.A != "" || a.B != "")
	errs.AddIf(mixed, "raters", "takes the place of a and b: give one or the other")
	errs.AddIf(!mixed && (len(names) == 0 || len(names) == 1 && a.RaterColumn == ""), "raters",
		"two raters are needed: set a and b, or raters, or rater_column")
	for _, name := range slices.Sorted(maps.Keys(a.Columns)) {
		errs.AddIf(!slices.Contains(names, name), "columns", "there is no input %q (the inputs are %q)", name, names)
	}
	errs.AddIf(a.Reference != "" && a.RaterColumn == "" && !slices.Contains(names, a.Reference), "reference",
		"there is no rater %q (the raters are %q)", a.Reference, names)
	errs.AddIf(a.Bins > 0 && (a.Level == nominal || len(a.Order) > 0), "bins",
		"averages numbers, so it cannot be used on classes")
	errs.AddIf(a.Bins > 0 && len(a.On) > 0, "on", "does not apply with bins, which matches rows by their place in the text")
	errs.AddIf(a.Level == interval && len(a.Order) > 0, "order", `lists classes: use level = "ordinal"`)
	errs.AddIf(a.Differences && a.Reference == "", "differences", "needs reference, the rater that the others are scored against")
	seen := map[string]bool{}
	for _, class := range a.Order {
		errs.AddIf(seen[a.classKey(class)], "order", "lists %q twice", class)
		seen[a.classKey(class)] = true
	}
	return errors.Join(errs...)
}

func (a *Agree) inputs() stage.Sweep {
	both := stage.Sweep{{Key: "a", Input: a.A}, {Key: "b", Input: a.B}}
	return slices.DeleteFunc(append(both, a.Raters...), func(input stage.Instance) bool { return input.Input == "" })
}

// Run implements stage.Stage.
func (a *Agree) Run(ctx context.Context, t stage.Task) error {
	ratings, err := a.read(t)
	if err != nil {
		return err
	}
	pairs, err := a.pairs(ratings)
	if err != nil {
		return err
	}
	if a.Differences && (len(pairs) < 2 || len(pairs) > maxCompared) {
		return fmt.Errorf("differences needs 2 to %d raters beside the reference, and there are %d", maxCompared, len(pairs))
	}
	report := newReport(a.Level, ratings)
	boot := bootstrap{ctx: ctx, task: t, seed: a.Seed, resamples: a.Resamples, clusters: ratings.clusters()}
	pairBoot := boot
	if len(pairs) > maxPairsWithIntervals && a.Resamples > 0 {
		t.Warn("with %d pairs of raters, only the summary's alpha has an interval", len(pairs))
		pairBoot.resamples = 0
	}
	var byPair [][]estimate
	err = pairBoot.eachPair(pairs, func(p *pair, figures []estimate) {
		report.add(p, figures)
		if a.Differences {
			byPair = append(byPair, figures)
		}
		if a.Level == nominal && p.disjoint() {
			t.Warn("%s and %s have no class in common: check that they use the same names", p.a, p.b)
		}
	})
	if err != nil {
		return err
	}
	all := newPanel(a.Level, ratings)
	alpha, err := boot.run(func(weights []float64) []float64 { return []float64{all.alpha(weights)} })
	if err != nil {
		return err
	}
	if len(all.units) == 0 && !a.Optional {
		t.Warn("no row was rated by two raters, so every figure is empty")
	}
	if a.Differences {
		if err := emitDifferences(t, ratings, boot, pairs, byPair); err != nil {
			return err
		}
	}
	if a.Calibration {
		if err := emitCalibration(t, ratings, pairBoot, pairs); err != nil {
			return err
		}
	}
	return report.emit(t, all, alpha)
}
