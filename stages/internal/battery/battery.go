// Package battery is the stage kind that tests the reliability of a model's ratings. It compares the main ratings
// with those made under other conditions, such as another prompt or temperature. Start with Battery.Run.
package battery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
)

const mainName = "main"

// Kind is the "battery" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "battery",
		Version: 3,
		Summary: "Compare a model's main ratings with its ratings under other conditions.",
		Doc: "Each condition is a `rate` stage with `rater = \"model\"`, over some or all of the main condition's stories, cut in the same way. " +
			"[The reliability battery](battery.md) defines the figures.\n\n" +
			"```hcl\nstage \"battery\" \"checks\" {\n  main       = rate.main\n  conditions = rate.condition\n  pairs      = { warm_2 = \"warm_1\" }\n}\n```",
		New: func() stage.Stage { return &Battery{Cues: 20, Title: "Reliability of the model's ratings"} },
	}
}

// Battery holds the stage's parameters.
type Battery struct {
	Main       stage.Input       `flow:"main,required" doc:"The ratings under the main condition."`
	Conditions stage.Sweep       `flow:"conditions,required" doc:"The other conditions: a map, or a stage with for_each."`
	Pairs      map[string]string `flow:"pairs" doc:"Further comparisons, each of a condition with another, such as two samples."`
	Cues       int               `flow:"cues" min:"0" max:"10000" doc:"How many of the commonest cue words to list."`
	Title      string            `flow:"title" doc:"The report's heading."`
}

// Spec implements stage.Stage.
func (b *Battery) Spec() stage.Spec {
	// The inputs are read whole, without a join, because a condition may cover fewer stories than the main one.
	whole := []stage.Input{b.Main}
	for _, c := range b.Conditions {
		whole = append(whole, c.Input)
	}
	return stage.Spec{Gather: true, Whole: whole, Results: []stage.Result{
		{Name: "conditions", Role: "battery",
			Doc: "For each `condition` and the one that it is compared `against`: `n`, `rho`, `exact`, `shift`, `slope` and `displacement_r`. " +
				"They are empty if the ratings of either never vary, and `note` then says so. " +
				"`shift_margin` and `slope_margin` are half the widths of 95% intervals."},
		{Name: "coverage", Role: "battery-coverage",
			Doc: "For each `condition`: `stories`, `segments`, `rated`, `coverage`, `parse_failures`, `declined`, " +
				"`mean`, `sd`, `confidence`, `constant` and `outside_scale`."},
		{Name: "histogram", Role: "battery-histogram",
			Doc: "For each `condition` and `rating` from 1 to 7: `n` and `share`."},
		{Name: "cues", Role: "battery-cues", Doc: "Each common `word` of the cues of the first condition that has any, and the number of cues (`n`) that contain it."},
		{Name: "report", Role: "report", Doc: "All of those, as Markdown."},
	}}
}

// Validate implements stage.Validator.
func (b *Battery) Validate() error {
	names := []string{mainName}
	var errs []error
	for _, c := range b.Conditions {
		if c.Key == mainName {
			errs = append(errs, stage.Invalid("conditions", "%q is the name of the main condition", mainName))
		}
		names = append(names, c.Key)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Pairs)) {
		if !slices.Contains(names, name) || !slices.Contains(names, b.Pairs[name]) {
			errs = append(errs, stage.Invalid("pairs", "%s and %s must both be among the conditions, %q", name,
				b.Pairs[name], names))
		}
	}
	return errors.Join(errs...)
}

// Run implements stage.Stage.
func (b *Battery) Run(_ context.Context, t stage.Task) error {
	var all []*condition
	byName := map[string]*condition{}
	for _, input := range append(stage.Sweep{{Key: mainName, Input: b.Main}}, b.Conditions...) {
		c, err := readCondition(input.Key, t.Items(input.Input))
		if err != nil {
			return fmt.Errorf("condition %s: %w", input.Key, err)
		}
		all = append(all, c)
		byName[c.name] = c
	}
	var pairs [][2]*condition
	for _, c := range all[1:] {
		pairs = append(pairs, [2]*condition{c, all[0]})
	}
	for _, name := range slices.Sorted(maps.Keys(b.Pairs)) {
		pairs = append(pairs, [2]*condition{byName[name], byName[b.Pairs[name]]})
	}
	comparisons, err := compare(pairs)
	if err != nil {
		return err
	}
	r := results{comparisons, coverage(all), histogram(all), cues(all, b.Cues)}
	report, err := r.markdown(b.Title, all[0])
	if err != nil {
		return err
	}
	return errors.Join(
		stage.EmitTable(t, "conditions", r.conditions), stage.EmitTable(t, "coverage", r.coverage),
		stage.EmitTable(t, "histogram", r.histogram), stage.EmitTable(t, "cues", r.cues),
		t.Emit("report", stage.Item{Value: stage.FromText(report)}),
	)
}
