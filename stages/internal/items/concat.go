package items

import (
	"context"
	"fmt"
	"maps"

	"github.com/flow/flow/engine/stage"
)

// ConcatKind is the "concat" stage.
func ConcatKind() stage.Kind {
	return stage.Kind{
		Name:    "concat",
		Version: 1,
		Summary: "Bring several collections, or a sweep's instances, together as one.",
		Doc: "Each item keeps its value and labels, and gains labels: `instance`, its collection's key; `item`, the id that it had; " +
			"and the plain attributes of the `for_each` value that made it. See [Items and tables](tables.md).\n\n" +
			"```hcl\nstage \"concat\" \"schemes\" {\n  inputs = rate.by_scheme\n  label  = \"scheme\"\n}\n```",
		New: func() stage.Stage { return &Concat{Label: "instance", Prefix: true} },
	}
}

// Concat holds the stage's parameters.
type Concat struct {
	Inputs stage.Sweep `flow:"inputs,required" doc:"The collections: a stage with for_each, a module with for_each and one output, a map, or a list. A list's keys count from 1."`
	Label  string      `flow:"label" doc:"The name of the label that holds each collection's key."`
	Prefix bool        `flow:"prefix" doc:"Make each id KEY/ID. If false, ids stay as they are, and must differ."`
}

// Spec implements stage.Stage.
func (c *Concat) Spec() stage.Spec {
	spec := stage.Spec{Gather: true, Splits: true, Light: true}
	for _, instance := range c.Inputs {
		spec.Whole = append(spec.Whole, instance.Input)
	}
	return spec
}

// Validate implements stage.Validator.
func (c *Concat) Validate() error {
	if c.Label == "" || c.Label == stage.IDLabel {
		return stage.Invalid("label", "%q cannot name a label", c.Label)
	}
	return nil
}

// Run implements stage.Stage.
func (c *Concat) Run(_ context.Context, t stage.Task) error {
	keyOf := map[string]string{}
	for _, instance := range c.Inputs {
		for _, item := range t.Items(instance.Input) {
			item.Labels = c.labels(instance, item.ID)
			switch {
			case item.ID == "":
				item.ID = instance.Key
			case c.Prefix:
				item.ID = instance.Key + "/" + item.ID
			}
			if earlier, taken := keyOf[item.ID]; taken {
				return fmt.Errorf("inputs %s and %s both give the id %q; with prefix = true, each id starts with its key",
					earlier, instance.Key, item.ID)
			}
			keyOf[item.ID] = instance.Key
			if err := t.Emit(stage.Main, item); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Concat) labels(instance stage.Instance, id string) map[string]string {
	labels := make(map[string]string, len(instance.Fields)+2)
	maps.Copy(labels, instance.Fields)
	delete(labels, stage.IDLabel)
	if id != "" {
		labels[stage.FormerIDLabel] = id
	}
	labels[c.Label] = instance.Key
	return labels
}
