package sched

import (
	"context"
	"strconv"

	"github.com/flow/flow/engine/key"
	"github.com/flow/flow/engine/lang"
	"github.com/flow/flow/engine/stage"
)

// declared returns the ingredients that the pipeline's text gives.
func declared(node *lang.Node) []key.Ingredient {
	ingredients := []key.Ingredient{
		{Class: key.Kind, Value: node.Kind},
		{Class: key.Version, Value: strconv.Itoa(node.Version)},
	}
	for name, value := range node.Params {
		ingredients = append(ingredients, key.Ingredient{Class: key.Param, Name: name, Value: value, Default: node.Defaults[name]})
	}
	return ingredients
}

// makeRecipe looks at all that the stage's tasks depend on, other than items.
func (r *runner) makeRecipe(ctx context.Context) error {
	ingredients := declared(r.node)
	defer func() {
		r.record.Recipe = key.NewRecipe(ingredients)
		r.stage.Recipe = r.record.Recipe.Key()
	}()
	if r.Force != nil && r.Force(r.node.Name, "") {
		r.stage.Host = forgetful{host{r.pass}}
	}

	files, err := r.Files.Declare(r.node.Files, r.Root, r.stage.Host.Temp)
	if err != nil {
		return err
	}
	r.stage.Files = files
	ingredients = append(ingredients, files.Ingredients()...)

	for _, use := range r.node.Models {
		identity, err := r.Desk.Identify(ctx, use.Model)
		if err != nil {
			return err
		}
		for name, value := range identity {
			ingredients = append(ingredients, key.Ingredient{Class: key.Model, Name: use.Param + "." + name, Value: value})
		}
	}

	prober, ok := r.node.Stage.(stage.Prober)
	if !ok {
		return nil
	}
	facts, err := prober.Probe(ctx, files)
	for name, value := range facts.Keyed {
		ingredients = append(ingredients, key.Ingredient{Class: key.Fact, Name: name, Value: value})
	}
	r.notePrograms(facts.Programs)
	return err
}

func (r *runner) notePrograms(paths map[string]string) {
	for name, path := range paths {
		// A program may be runnable and not readable; then the lock notes nothing.
		if ref, err := r.Files.Digest(path); err == nil {
			if r.record.Programs == nil {
				r.record.Programs = map[string]string{}
			}
			r.record.Programs[name] = ref.Digest.Short()
		}
	}
}
