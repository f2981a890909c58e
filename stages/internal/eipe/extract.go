package eipe

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/text"
)

// ExtractKind is the "extract" stage.
func ExtractKind() stage.Kind {
	return stage.Kind{
		Name:    "extract",
		Version: 5,
		Summary: "Take a plan from each narrative, and refine it until it answers questions about the text.",
		Doc: "Sketches a plan, writes multiple-choice questions that cover the text, and edits the plan for each question that cannot " +
			"be answered from it. The plan's topic is the item's `topic` label, or else a premise that the model writes. See [EIPE-text](eipe.md#extract).",
		New: func() stage.Stage {
			return &Extract{
				Prompting: defaultPrompting(), WordsPerNode: 100, WordsPerQuestion: 100, Batch: 8,
				Evaluate: true, Edits: "any", Apply: "exact", Pass: 1, MaxRounds: 8, Temperature: 0.3,
			}
		},
	}
}

// Extract holds the stage's parameters.
type Extract struct {
	Input  stage.Input `flow:"input,required" doc:"The narratives."`
	Model  stage.Model `flow:"model,required" doc:"The model that sketches, asks, answers and edits."`
	Filter stage.Model `flow:"filter" doc:"The model that answers from the text, so that the questions it gets wrong are dropped. By default, it is model."`

	WordsPerNode     int     `flow:"words_per_node" min:"10" doc:"The sketch has about one node for this many words, up to about 60 for each part of the text."`
	Evaluate         bool    `flow:"evaluate" doc:"Write questions and refine. Without it, the sketch is the plan."`
	WordsPerQuestion int     `flow:"words_per_question" min:"10" doc:"One question is written for each span of about this many words."`
	SingleAnswer     bool    `flow:"single_answer" doc:"Give each question one correct option, where the paper allows several. A small model seldom picks a whole set."`
	Probabilities    bool    `flow:"probabilities" doc:"Answer each question in one token, and read the model's probabilities. It implies single_answer, and the filter then sees a question's span in place of the whole text."`
	Batch            int     `flow:"batch" min:"1" max:"100" doc:"How many questions the filter answers in one call, without probabilities. From a plan they are always answered singly."`
	Holdout          float64 `flow:"holdout" min:"0" max:"0.9" doc:"The share of the questions that is kept out of refinement, and scored separately."`
	Edits            string  `flow:"edits" enum:"any,add" doc:"With any, the model chooses to add, modify or move a node, as in the paper. With add, it only states the missing fact, and flow places it. A small model needs add."`
	Apply            string  `flow:"apply" enum:"exact,model" doc:"Who applies a round's instructions: flow, as edits to the tree, or the model, which writes the plan anew."`
	Pass             float64 `flow:"pass" min:"0" max:"1" doc:"The accuracy at which refinement stops."`
	MaxRounds        int     `flow:"max_rounds" min:"0" max:"100" doc:"The most rounds of refinement. The best plan seen is kept."`
	Temperature      float64 `flow:"temperature" min:"0" max:"2" doc:"The sampling temperature for everything that the model writes. Questions are answered at temperature 0."`
	Seed             int     `flow:"seed" doc:"Draws the order of each question's options, and the questions that are held out."`
	Prompting
}

const topicLabel = "topic"

// Spec implements stage.Stage.
func (e *Extract) Spec() stage.Spec {
	return stage.Spec{Labels: []string{topicLabel}, Results: []stage.Result{
		{Name: "plans", Role: "plans", Doc: "The best plan, as an outline."},
		{Name: "topics", Role: "topics", Doc: "The topic, as a text."},
		{Name: "summary", Role: "extraction",
			Doc: "One row: why the loop stopped, the accuracies, and counts of questions, rounds, operations and nodes."},
		{Name: "questions", Role: "questions", Doc: "A row for each span: its question, the key, and what became of it."},
		{Name: "rounds", Role: "plan-rounds",
			Doc: "A row for each round, the sketch being round 0: its plan, accuracy and misses."},
		{Name: "edits", Role: "plan-edits", Doc: "A row for each instruction, and why it was skipped if it was."},
		{Name: "diffs", Role: "plan-diffs", Doc: "Each round's instructions and changes, as Markdown."},
		{Name: "accuracy", Role: "plan-accuracy",
			Doc: "A row for each round up to max_rounds. A loop that has stopped keeps its last accuracy, so that rounds can be averaged."},
	}}
}

// Validate implements stage.Validator.
func (e *Extract) Validate() error {
	e.SingleAnswer = e.SingleAnswer || e.Probabilities
	return e.checkPrompts("sketch", "premise", "question", "filter", "answer", "instruct", "fact", "refine")
}

// ProbabilitiesFrom implements stage.ProbabilityReader.
func (e *Extract) ProbabilitiesFrom() []stage.Model {
	if !e.Probabilities || !e.Evaluate {
		return nil
	}
	return []stage.Model{e.Model, cmp.Or(e.Filter, e.Model)}
}

// Probe implements stage.Prober.
func (e *Extract) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	return e.probe(files)
}

// An extraction is the state of plan extraction for one narrative (Algorithm 1 of the EIPE-text paper).
type extraction struct {
	*Extract
	*requester
	text, topic string
	// parts is the whole text, or the pieces of it that fit the model. Each has its own plan until they are merged.
	parts []text.Span
	// sections holds, for each part, the spans that the top nodes of its sketch stand for.
	sections  [][]text.Span
	questions []*question
	rounds    []*round
	// noPlanScore is the score of the answers that were given with no plan.
	noPlanScore score
	// status says why refinement stopped.
	status string
}

// Run implements stage.Stage.
func (e *Extract) Run(_ context.Context, t stage.Task) error {
	item, err := stage.One(t, e.Input)
	if err != nil {
		return err
	}
	x := &extraction{Extract: e, requester: newRequester(t, &e.Prompting),
		topic: outline.Tidy(item.Labels[topicLabel]), status: statusSketched}
	if x.text, err = item.Value.Text(); err != nil {
		return err
	}
	if countWords(x.text) == 0 {
		return errors.New("the narrative is empty")
	}
	x.divide()
	plans, err := x.sketch()
	if err != nil {
		return err
	}
	if x.topic == "" {
		if x.topic, err = x.premise(merge(plans)); err != nil {
			return err
		}
	}
	for _, plan := range plans {
		plan.Topic = x.topic
	}
	x.rounds = []*round{{plans: plans}}
	if e.Evaluate {
		if err := x.writeQuestions(); err != nil {
			return err
		}
		if err := x.refine(); err != nil {
			return err
		}
	}
	return x.emit()
}

func (x *extraction) filterModel() stage.Model { return cmp.Or(x.Filter, x.Model) }

func joinLines(lines []string) string { return strings.Join(lines, "\n") }
