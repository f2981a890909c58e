package eipe

import (
	"cmp"
	"context"
	"errors"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/shape"
)

// GenerateKind is the "generate" stage.
func GenerateKind() stage.Kind {
	return stage.Kind{
		Name:    "generate",
		Version: 3,
		Summary: "Ask a model for a story with a given suspense trajectory, in one call.",
		Doc: "This is the suspense paper's generation experiment. Nothing checks that the story follows the trajectory. " +
			"A story that is far too short or repeats itself is asked for again. Closing remarks, such as \"The end.\" or a note on the style, " +
			"are dropped, and the summary's `dropped_words` counts their words. See [the experiment](generation.md).\n\n" +
			"```hcl\nstage \"generate\" \"early\" {\n  input      = corpus.premises\n  trajectory = \"early_peak\"\n  model      = model.writer\n}\n```",
		New: func() stage.Stage {
			return &Generate{
				Prompting: defaultPrompting(), Words: []int{1400, 1700},
				Register:      "early-twentieth-century short fiction",
				MaxRepetition: 0.5, Temperature: 0.9, Sample: 1,
			}
		},
	}
}

// Generate holds the stage's parameters.
type Generate struct {
	Input      stage.Input `flow:"input,required" doc:"Texts, each a premise."`
	Trajectory string      `flow:"trajectory,required" enum:"low,rising,early_peak,late_climax,repeated_peaks" doc:"The course of suspense to ask for."`
	Model      stage.Model `flow:"model,required" doc:"The model that writes."`

	Words         []int   `flow:"words" min:"20" max:"1000000" doc:"The least and the most words to ask for."`
	Register      string  `flow:"register" doc:"The manner of writing to ask for; \"\" for none."`
	MaxTokens     int     `flow:"max_tokens" min:"0" max:"10000000" doc:"The token limit of the reply. By default it is 2.5 times the upper value of words."`
	MaxRepetition float64 `flow:"max_repetition" min:"0" max:"1" doc:"A story is asked for again if more than this share of its four-word sequences occur earlier in it."`
	Temperature   float64 `flow:"temperature" min:"0" max:"2" doc:"The sampling temperature."`
	Sample        int     `flow:"sample" min:"1" doc:"Which independent try this is. Another number writes anew."`
	Prompting
}

// Spec implements stage.Stage.
func (g *Generate) Spec() stage.Spec {
	return stage.Spec{Results: append(storyResults(), targetResult())}
}

// Validate implements stage.Validator.
func (g *Generate) Validate() error {
	if len(g.Words) != 2 || g.Words[0] > g.Words[1] {
		return stage.Invalid("words", "give the least and then the most, such as [1400, 1700]")
	}
	return g.checkPrompts("generate")
}

// Probe implements stage.Prober.
func (g *Generate) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	return g.probe(files)
}

func (g *Generate) replyFormat() replyFormat {
	return replyFormat{maxTokens: cmp.Or(g.MaxTokens, 5*g.Words[1]/2+60)}
}

// Run implements stage.Stage.
func (g *Generate) Run(_ context.Context, t stage.Task) error {
	premise, err := stage.TextOf(t, g.Input)
	premise = outline.Tidy(premise)
	if err != nil || premise == "" {
		return cmp.Or(err, errors.New("the premise is empty"))
	}
	target, err := shape.Trajectory(g.Trajectory)
	if err != nil {
		return err
	}
	p := &passage{number: 1, words: g.Words[0]}
	s := &story{requester: newRequester(t, &g.Prompting), topic: topic{text: premise}, passages: []*passage{p},
		Infer: &Infer{
			Prompting: g.Prompting, Model: g.Model, Writer: "generate", Words: g.Words[0],
			MaxRepetition: g.MaxRepetition, Temperature: g.Temperature, Sample: g.Sample,
		}}
	p.draft, err = s.draftUntilUsable(p, func(problem string) (stage.Request, error) {
		return s.request("generate", expr.Vars{
			"topic": premise, "trajectory": g.Trajectory, "least": g.Words[0], "most": g.Words[1],
			"register": g.Register, "problem": problem,
		}, g.replyFormat())
	})
	if err != nil {
		return err
	}
	written := countWords(p.text)
	p.text = withoutClosingRemarks(p.text)
	summary := s.summary()
	summary.Columns = append(summary.Columns, "dropped_words")
	summary.Rows[0] = append(summary.Rows[0], float64(written-countWords(p.text)))
	return errors.Join(s.emitProse(summary), stage.EmitTable(t, "target", target.Table()))
}
