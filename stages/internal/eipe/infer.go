package eipe

import (
	"context"
	"errors"

	"github.com/flow/flow/engine/stage"
)

// InferKind is the "infer" stage.
func InferKind() stage.Kind {
	return stage.Kind{
		Name:    "infer",
		Version: 5,
		Summary: "Plan a narrative on each topic, and write it.",
		Doc: "The plan comes from `overrides`, `plans` or `planner`, the first that has one; with none, the writer has only the topic. " +
			"One stage with `writer = \"none\"` and another that takes its `plans` keep the two steps apart. " +
			"A plan or passage that talks about the task, copies or goes in circles is asked for again, and then fails its item. See [EIPE-text](eipe.md#infer). " +
			"With a `steer` block it writes to a suspense curve, and has the further results `target` and `drafts`: see [Steering](steering.md).",
		New: func() stage.Stage {
			return &Infer{
				Prompting: defaultPrompting(), MaxNodes: 40, Writer: "recurrent", Words: 4500, PassageWords: 250,
				Memory: true, Recall: 2, MaxRepetition: 0.3, Temperature: 0.8, Sample: 1,
			}
		},
	}
}

// Infer holds the stage's parameters.
type Infer struct {
	Topics    stage.Input `flow:"topics" doc:"Texts, each a premise. By default, the topics are those of plans."`
	Plans     stage.Input `flow:"plans" doc:"Outlines to write from: another infer's, extract's, or a corpus of files with clean = false."`
	Overrides stage.Input `flow:"overrides" doc:"Outlines for some of the topics, which take the place of their plans. Set join = \"left\"."`
	Planner   stage.Input `flow:"planner" doc:"A learn stage."`
	Examples  stage.Input `flow:"examples" doc:"For direct: the narratives that the planner's plans came from. Those that it chooses are shown whole, and no plan is made."`

	Model        stage.Model `flow:"model,required" doc:"The model that writes."`
	PlannerModel stage.Model `flow:"planner_model" doc:"The model that plans. By default, it is model."`
	Embedder     stage.Model `flow:"embedder" doc:"The model that embeds, for a retrieving planner and the writer's memory. By default, texts are compared by the words that they share."`

	MaxNodes      int     `flow:"max_nodes" min:"3" max:"1000" doc:"The most nodes in a plan that the planner makes."`
	Writer        string  `flow:"writer" enum:"recurrent,direct,none" doc:"Write passage by passage with a memory, write all in one call, or only plan."`
	Words         int     `flow:"words" min:"20" max:"1000000" doc:"The length to aim at."`
	PassageWords  int     `flow:"passage_words" min:"20" max:"10000" doc:"For recurrent: the length of a passage."`
	Opening       string  `flow:"opening" doc:"For recurrent with a plan: the start of every passage. A quotation mark makes a small model write a scene, where it would copy the plan."`
	Memory        bool    `flow:"memory" doc:"For recurrent: write a summary after each passage. Without memory, a step is one call and sees only the last 1,000 words or so, which is enough for a short story."`
	Recall        int     `flow:"recall" min:"0" max:"100" doc:"For recurrent: how many earlier summaries are retrieved for each passage."`
	Replan        bool    `flow:"replan" doc:"For recurrent: after each passage, let the writer reword the nodes still to come."`
	MaxRepetition float64 `flow:"max_repetition" min:"0" max:"1" doc:"A passage is asked for again if more than this share of its runs of four words have been written before."`
	Temperature   float64 `flow:"temperature" min:"0" max:"2" doc:"The sampling temperature for plans and prose."`
	Sample        int     `flow:"sample" min:"1" doc:"Which independent try this is. Another number plans and writes anew."`

	Steer *Steer `flow:"steer,block" doc:"Write to a suspense curve."`
	Prompting
}

func storyResults() []stage.Result {
	return []stage.Result{
		{Name: "stories", Role: "stories", Doc: "The narrative, as plain text."},
		{Name: "pages", Role: "story-pages", Doc: "The narrative under its topic, as Markdown."},
		{Name: "summary", Role: "story-summary",
			Doc: "One row: words, passages, drafts, repetition, and whether the model ended the story itself."},
	}
}

// Spec implements stage.Stage.
func (n *Infer) Spec() stage.Spec {
	spec := stage.Spec{Whole: givenInputs(n.Planner, n.Examples), Results: append(storyResults(), []stage.Result{
		{Name: "passages", Role: "passages", Doc: "A row for each passage: its nodes, instruction, text and the summary after it."},
		{Name: "plans", Role: "plans", Doc: "The plan as an outline, or an empty text if there is none. It is the first result when writer is none."},
		{Name: "demonstrations", Role: "demonstrations", Doc: "A row for each demonstration that was shown."},
	}...)}
	if n.Writer == "none" {
		spec.Results = spec.Results[4:] // Only plans and demonstrations are left.
	}
	if n.Planner != "" {
		spec.Labels = []string{stage.IDLabel}
	}
	if n.Steer != nil {
		n.Steer.extend(&spec, n.Writer != "none")
	}
	return spec
}

// Validate implements stage.Validator.
func (n *Infer) Validate() error {
	errs := []error{n.checkPrompts("writer", "passage", "scene", "memory", "direct", "level", "beats")}
	refuse := func(invalid bool, param, message string) {
		if invalid {
			errs = append(errs, stage.Invalid(param, "%s", message))
		}
	}
	refuse(n.Topics == "" && n.Plans == "", "topics", "give topics, plans or both")
	refuse(n.Plans != "" && n.Planner != "", "planner", "takes the place of plans: give one of the two")
	refuse(n.Examples != "" && (n.Writer != "direct" || n.Planner == ""), "examples",
		`needs writer = "direct", and a planner to choose among them`)
	refuse(n.Writer == "none" && n.Planner == "" && n.Plans == "" && n.Steer == nil, "writer",
		`"none" needs a planner, plans or steer`)
	refuse(n.Replan && (n.Writer != "recurrent" || n.Planner == "" && n.Plans == ""), "replan",
		"needs the recurrent writer, and a planner or plans")
	refuse(n.Replan && !n.Memory, "replan", "needs memory")
	if n.Steer != nil {
		refuse(n.Writer == "direct", "steer",
			"needs the recurrent writer; to ask for a shape in one call, use the stage generate")
		refuse(n.passageCount() < 2, "steer", "needs two passages or more: lower passage_words")
		errs = append(errs, n.Steer.validate(n.Writer != "none"))
	}
	return errors.Join(errs...)
}

// Probe implements stage.Prober.
func (n *Infer) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	facts, err := n.probe(files)
	if n.Steer != nil && n.Writer != "none" {
		facts.Keyed = frighteningWordsKey()
	}
	return facts, err
}

// Run implements stage.Stage.
func (n *Infer) Run(_ context.Context, t stage.Task) error {
	s := &story{Infer: n, requester: newRequester(t, &n.Prompting)}
	if err := s.setUpSteering(); err != nil {
		return err
	}
	if err := s.chooseTopicAndPlan(); err != nil {
		return err
	}
	if err := s.emitPlan(); err != nil || n.Writer == "none" {
		return err
	}
	write := s.writeDirectly
	if n.Steer != nil {
		write = s.steering.write
	} else if n.Writer == "recurrent" {
		write = func() error { return s.writeRecurrently(s.firstUsableDraft) }
	}
	if err := write(); err != nil {
		return err
	}
	return s.emitStory()
}
