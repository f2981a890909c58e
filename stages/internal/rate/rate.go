// Package rate is the stage kind that gives each segment a suspense rating. Start with Rate.Run. Each rater has
// its own file, with its parameters, and an entry in Rate.raters.
package rate

import (
	"context"
	"fmt"
	"reflect"

	"github.com/flow/flow/engine/stage"
	trained "github.com/flow/flow/internal/rater"
	"github.com/flow/flow/internal/text"
)

// Kind is the "rate" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "rate",
		Version: 3,
		Summary: "Rate the suspense of each segment.",
		Doc: "Gives each story a table with a row for each segment. Every rater gives `segment`, `start`, `end`, `position` " +
			"and `suspense`. The rater `builtin` has a second result, `words`, with the words that moved each rating. " +
			"A parameter of a rater that is not the chosen one is ignored. " +
			"[Measuring suspense](suspense.md) describes the raters.\n\n" +
			"```hcl\nstage \"rate\" \"main\" {\n  input    = segment.bins\n  features = feature.hand\n  rater    = \"lexicon\"\n}\n\n" +
			"stage \"rate\" \"readers\" {\n  input = segment.bins\n  rater = \"table\"\n  file  = \"ratings.csv\"\n}\n```",
		New: func() stage.Stage { return defaults() },
	}
}

// Rate holds the stage's parameters.
type Rate struct {
	Input stage.Input `flow:"input,required" doc:"The segments."`
	Rater string      `flow:"rater,required" enum:"lexicon,builtin,model,table" doc:"What gives the ratings: word counts, a small trained model that imitates a language model's ratings, a language model, or a file."`
	LexiconRater
	BuiltinRater
	ModelRater
	TableRater
}

func defaults() *Rate {
	return &Rate{
		BuiltinRater: BuiltinRater{MemoryWords: int(trained.DefaultMemory), TopWords: 8},
		ModelRater:   defaultModelRater(),
		TableRater:   TableRater{Column: "suspense", IDColumn: "id", Match: "auto"},
	}
}

// A rater is one way of rating, chosen by the parameter rater. It holds the parameters that only it reads.
type rater interface {
	// spec says what the rater needs of the engine. Spec adds the ratings as the first result.
	spec() stage.Spec
	validate() error
	// rate returns a text.SegmentTable that has the column suspense.
	rate(ctx context.Context, t stage.Task, story story) (*stage.Table, error)
}

// A story is a task's item. Its id and labels are empty unless the rater's spec asks for them.
type story struct {
	id       string
	labels   map[string]string
	segments []text.Segment
}

func (r *Rate) raters() map[string]rater {
	return map[string]rater{
		"lexicon": &r.LexiconRater,
		"builtin": &r.BuiltinRater,
		"model":   &r.ModelRater,
		"table":   &r.TableRater,
	}
}

// Spec implements stage.Stage.
func (r *Rate) Spec() stage.Spec {
	var spec stage.Spec
	if chosen, ok := r.raters()[r.Rater]; ok {
		spec = chosen.spec()
	}
	spec.Results = append([]stage.Result{{Name: "ratings", Role: "ratings", Doc: "A row for each segment."}},
		spec.Results...)
	return spec
}

// Validate implements stage.Validator. It resets the parameters of the other raters, so that one block can sweep
// over several raters, and each rater's key depends only on its own parameters.
func (r *Rate) Validate() error {
	chosen, ok := r.raters()[r.Rater]
	if !ok {
		return stage.Invalid("rater", "there is no rater %q", r.Rater)
	}
	unset := defaults().raters()
	for name, other := range r.raters() {
		if name != r.Rater {
			reflect.ValueOf(other).Elem().Set(reflect.ValueOf(unset[name]).Elem())
		}
	}
	return chosen.validate()
}

// Probe implements stage.Prober. It adds the shipped weights to the fingerprint if they are used, and reports an
// error in a template before any task runs.
func (r *Rate) Probe(_ context.Context, files stage.Files) (facts stage.Facts, err error) {
	if r.Rater == "builtin" && r.usesShipped() {
		facts.Keyed = map[string]string{"built-in weights": shippedDigest()}
	}
	if r.Template != "" {
		_, err = r.template(files)
	}
	return facts, err
}

// ProbabilitiesFrom implements stage.ProbabilityReader.
func (r *Rate) ProbabilitiesFrom() []stage.Model {
	if r.Rater == "model" && r.Probabilities {
		return []stage.Model{r.Model}
	}
	return nil
}

// Run implements stage.Stage.
func (r *Rate) Run(ctx context.Context, t stage.Task) error {
	item, err := stage.One(t, r.Input)
	if err != nil {
		return err
	}
	rows, err := item.Value.Table()
	if err != nil {
		return fmt.Errorf("%s: %w: input must be a segment stage", r.Input, err)
	}
	segments, err := text.ReadSegments(rows)
	if err != nil {
		return fmt.Errorf("%s: %w: input must be a segment stage", r.Input, err)
	}
	ratings, err := r.raters()[r.Rater].rate(ctx, t, story{item.ID, item.Labels, segments})
	if err != nil {
		return err
	}
	return stage.EmitTable(t, stage.Main, ratings)
}
