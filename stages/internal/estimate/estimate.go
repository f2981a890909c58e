// Package estimate is the stage kind that draws conclusions from a model's labels, corrected by people's.
package estimate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
)

const (
	probabilityLabel = stage.SamplingProbabilityLabel
	segmentColumn    = "segment"

	logistic = "logistic"
	// ppi is the method PPI++, prediction-powered inference.
	ppi = "ppi"
)

// Kind is the "estimate" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "estimate",
		Version: 4,
		Summary: "Estimate means, shares and regressions from a model's labels, corrected by people's.",
		Doc: "A model's mistakes bias whatever is counted from its labels. People's labels for a random part of the " +
			"items remove that bias. With no `gold`, the result is an ordinary table, marked as uncorrected. " +
			"See [Estimates from a model's labels](estimate.md).\n\n" +
			"```hcl\nstage \"estimate\" \"hostility\" {\n  input      = prompt.hostile\n  gold       = corpus.gold\n" +
			"  outcome    = \"hostile\"\n  predictors = [\"party\", \"followers\"]\n  family     = \"logistic\"\n}\n```",
		New: func() stage.Stage { return defaults() },
	}
}

func defaults() *Estimate { return &Estimate{Family: "linear", Method: ppi, Confidence: 0.95} }

// Estimate holds the stage's parameters.
type Estimate struct {
	Input stage.Input `flow:"input,required" doc:"All of the items, with the model's labels. A variable may be a column or a label."`
	Gold  stage.Input `flow:"gold" doc:"People's labels for a random part of the items, by id. The outcome and any predictor that it has are corrected."`

	Outcome     string            `flow:"outcome,required" doc:"The variable to explain. Without predictors or by, the result is its mean, or the share of each class."`
	Class       string            `flow:"class" doc:"The value of the outcome that counts as 1. All others count as 0."`
	Predictors  []string          `flow:"predictors" doc:"The variables of a regression. One that holds text gets a term for each class but the first."`
	Family      string            `flow:"family" enum:"linear,logistic" doc:"The kind of regression. Means and shares do not depend on it."`
	By          string            `flow:"by" doc:"In place of predictors: a variable whose groups each get a mean or share, and a difference from the first group."`
	Reference   map[string]string `flow:"reference" doc:"For a predictor or by: the class that its others are compared with."`
	Categorical []string          `flow:"categorical" doc:"Variables whose numbers are codes for classes, or in which NA is a class."`

	GoldColumns map[string]string `flow:"gold_columns" doc:"The name that a variable has in gold, where that differs. A variable named here is always corrected."`
	On          []string          `flow:"on" doc:"The columns that, with the id, match gold to an item's rows. By default it is the column segment, if both have one."`

	Sample       stage.Input `flow:"sample" doc:"The items that were drawn for labelling, if they carry the sampling probabilities and gold does not."`
	Probability  string      `flow:"probability" doc:"The variable with each item's chance of being drawn, in sample, gold or input. By default it is sampling_probability, if sample or gold has that. Otherwise all items had the same chance."`
	EqualChances bool        `flow:"equal_chances" doc:"Says that a gold with no sampling probabilities was drawn with equal chances. It is needed only if the pipeline also draws a sample by uncertainty."`
	Strata       []string    `flow:"strata" doc:"Variables of the input. The gold was drawn separately within each combination of their values."`
	Cluster      string      `flow:"cluster" doc:"The variable that says which rows belong together, such as author. By default, the parts of one text belong together. With \"id\", items are independent."`

	Method     string   `flow:"method" enum:"ppi,dsl" doc:"The correction: ppi is prediction-powered inference (PPI++), which relies on the model's labels only as far as they help, and dsl is design-based supervised learning."`
	Confidence float64  `flow:"confidence" min:"0.5" max:"0.9999" doc:"The level of the intervals."`
	Margin     *float64 `flow:"margin" doc:"Half the width of the interval that you want. Each row then says how many more gold labels that takes."`

	// unequalDraw names a stage of the pipeline that draws items with unequal chances, if the gold may come from it.
	unequalDraw string
}

// NoteUnequalDraw tells the stage that the pipeline draws a sample with unequal chances. It reports whether that
// matters, which it does if the parameters leave open how the gold was drawn.
func (e *Estimate) NoteUnequalDraw(name string) bool {
	if e.Gold != "" && e.Sample == "" && e.Probability == "" && !e.EqualChances {
		e.unequalDraw = name
	}
	return e.unequalDraw != ""
}

// explanatory returns the predictors, or the variable that makes the groups.
func (e *Estimate) explanatory() []string {
	if e.By != "" {
		return []string{e.By}
	}
	return e.Predictors
}

func (e *Estimate) variables() []string { return append([]string{e.Outcome}, e.explanatory()...) }

// names returns every label or column that the stage may read, but for the id.
func (e *Estimate) names() []string {
	names := slices.Concat(e.variables(), e.On, e.Strata, slices.Collect(maps.Values(e.GoldColumns)),
		stage.Related{}.RelatedLabels(), []string{e.Cluster, e.Probability, probabilityLabel, segmentColumn})
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == stage.IDLabel })
	slices.Sort(names)
	return slices.Compact(names)
}

// Spec implements stage.Stage.
func (e *Estimate) Spec() stage.Spec {
	spec := stage.Spec{Gather: true, Inexact: true, Labels: e.names(), Results: []stage.Result{
		{Name: "terms", Role: "estimates", Doc: "For each `term`: the corrected `estimate`, `se`, `low`, `high` and `p`; " +
			"the `naive` and `gold_only` estimates; how many gold labels the model was `worth`; the `method`, which is " +
			"`uncorrected` with no gold; and `more_labels` if `margin` is set."},
		{Name: "paper", Role: "estimate-paper", Doc: "The same as a table to print, with each standard error in parentheses below its estimate, " +
			"stars for p below 0.05, 0.01 and 0.001, and the counts beneath."},
		{Name: "methods", Role: "estimate-methods", Doc: "For each `term` and `method` (the corrected one, `naive` and " +
			"`gold_only`): `estimate`, `se`, `low`, `high`, `p`, `df`, and `lambda`, the weight on the model's labels."},
		{Name: "fit", Role: "estimate-fit", Doc: "One row: `outcome`, `family`, `method`, `confidence`, the `corrected` " +
			"variables, `n` rows, `gold` labels, rows left out as `missing`, rows that the model left `unlabelled`, the " +
			"`cluster` variable, the numbers of `clusters` and `strata`, and whether the gold was `weighted`."},
	}}
	for _, input := range []stage.Input{e.Gold, e.Sample} {
		if input != "" {
			spec.Whole = append(spec.Whole, input)
		}
	}
	return spec
}

// Validate implements stage.Validator.
func (e *Estimate) Validate() error {
	var problems stage.Problems
	variables, param := e.variables(), "predictors"
	if e.By != "" {
		param = "by"
	}
	problems.AddIf(e.By != "" && len(e.Predictors) > 0, "by",
		"cannot go with predictors; add it to them, or use group_by for a regression in each group")
	for i, name := range variables {
		problems.AddIf(slices.Contains(variables[:i], name), param, "%q is in the model twice", name)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Reference)) {
		problems.AddIf(!slices.Contains(e.explanatory(), name), "reference", "%q is neither a predictor nor by", name)
	}
	for _, name := range e.Categorical {
		problems.AddIf(!slices.Contains(variables, name), "categorical", "%q is not in the model", name)
	}
	for _, name := range slices.Sorted(maps.Keys(e.GoldColumns)) {
		problems.AddIf(!slices.Contains(variables, name), "gold_columns", "%q is not in the model", name)
	}
	problems.AddIf(e.EqualChances && (e.Sample != "" || e.Probability != ""), "equal_chances",
		"cannot go with sample or probability")
	problems.AddIf(e.Margin != nil && *e.Margin <= 0, "margin", "must be above 0")
	return errors.Join(problems...)
}

// Run implements stage.Stage.
func (e *Estimate) Run(ctx context.Context, t stage.Task) error {
	d, err := e.read(t)
	if err != nil {
		return err
	}
	a := &analysis{Estimate: e, dataset: d, task: t, report: newReport(e)}
	if len(e.Predictors) > 0 {
		err = a.regression()
	} else {
		err = a.means(ctx)
	}
	if err != nil {
		return err
	}
	return a.report.emit(t, d)
}
