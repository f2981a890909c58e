package eipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/kmeans"
	"github.com/flow/flow/internal/stats"
)

// The strategies of a planner.
const (
	zeroShot = "zero_shot"
	cluster  = "cluster"
	retrieve = "retrieve"
	finetune = "finetune"
)

const defaultDemonstrations = 20

// LearnKind is the "learn" stage.
func LearnKind() stage.Kind {
	return stage.Kind{
		Name:    "learn",
		Version: 3,
		Summary: "Make a planner from plans.",
		Doc:     "A planner is a prompt, with what it has learnt from the plans. `infer` uses it. See [EIPE-text](eipe.md#learn).",
		New: func() stage.Stage {
			return &Learn{Prompting: defaultPrompting(), Tuning: defaultTuning(), Strategy: cluster,
				Demonstrations: defaultDemonstrations}
		},
	}
}

// Learn holds the stage's parameters.
type Learn struct {
	Plans    stage.Input `flow:"plans" doc:"Outlines, each under its topic: extract's, or a corpus of files with clean = false. zero_shot needs none."`
	Test     stage.Input `flow:"test" doc:"The topics that will be planned. A plan with the id or the topic of one of them is left out."`
	Strategy string      `flow:"strategy" enum:"zero_shot,cluster,retrieve,finetune" doc:"No demonstrations; the plan at the centre of each cluster; the plans nearest each topic; or a LoRA adapter."`

	Demonstrations int         `flow:"demonstrations" min:"1" max:"1000" doc:"For cluster and retrieve: how many plans are shown."`
	Model          stage.Model `flow:"model" doc:"For cluster: the model that lists each plan's traits. For finetune: the block that serves base."`
	Embedder       stage.Model `flow:"embedder" doc:"For cluster and retrieve: the model that embeds. By default, texts are compared by the words that they share."`
	Seed           int         `flow:"seed" doc:"Draws the starts of k-means, and all that is random in training."`
	Tuning
	Prompting
}

// Spec implements stage.Stage.
func (l *Learn) Spec() stage.Spec {
	return stage.Spec{Gather: true, Light: l.Strategy == zeroShot, Whole: givenInputs(l.Test), Results: append([]stage.Result{
		{Name: "planner", Role: "planner", Doc: "The planner, as a JSON document."},
		{Name: "members", Role: "planner-members",
			Doc: "A row for each plan that was learnt from: its topic and, for cluster, its traits, its cluster and whether it is shown."},
	}, tuningResults()...)}
}

// givenInputs returns the inputs that the user has set.
func givenInputs(inputs ...stage.Input) []stage.Input {
	return slices.DeleteFunc(inputs, func(input stage.Input) bool { return input == "" })
}

// Validate implements stage.Validator. It clears what the strategy does not use, so that a sweep can set it all.
func (l *Learn) Validate() error {
	errs := []error{l.checkPrompts("traits", "plan")}
	if l.Strategy != zeroShot && l.Plans == "" {
		errs = append(errs, stage.Invalid("strategy", "%q needs plans", l.Strategy))
	}
	if l.Strategy == cluster && l.Model == "" {
		errs = append(errs, stage.Invalid("strategy", `"cluster" needs model, to list each plan's traits`))
	}
	if l.Strategy != finetune {
		l.Tuning = defaultTuning()
	} else {
		errs = append(errs, l.validate())
	}
	if l.Strategy == finetune && l.Model == "" {
		errs = append(errs, stage.Invalid("strategy", `"finetune" needs model, the block that serves the base model`))
	}
	switch l.Strategy {
	case finetune:
		l.Embedder, l.Demonstrations = "", defaultDemonstrations
	case zeroShot:
		l.Plans, l.Test, l.Model, l.Embedder, l.Seed, l.Demonstrations = "", "", "", "", 0, defaultDemonstrations
	case retrieve:
		l.Model, l.Seed = "", 0
	}
	return errors.Join(errs...)
}

// Probe implements stage.Prober.
func (l *Learn) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	return l.probe(files)
}

// Run implements stage.Stage.
func (l *Learn) Run(ctx context.Context, t stage.Task) error {
	source, err := l.source(t, "plan")
	if err == nil {
		source, err = expr.Text(source)
	}
	if err != nil {
		return err
	}
	p := &planner{Format: plannerFormat, Strategy: l.Strategy, Prompt: string(source), Narrative: l.Narrative}
	examples, err := l.readExamples(t)
	if err != nil {
		return err
	}
	if l.Strategy == cluster || l.Strategy == retrieve {
		p.Shown = l.Demonstrations
		if len(examples) < p.Shown {
			return fmt.Errorf("%d demonstrations need as many plans, and there are %d: lower demonstrations", p.Shown,
				len(examples))
		}
	}
	switch l.Strategy {
	case cluster:
		p.Examples, err = l.cluster(newRequester(t, &l.Prompting), examples)
	case retrieve:
		p.Examples, err = examples, l.embedExamples(t, examples)
	case finetune:
		err = l.tune(ctx, t, p, examples)
	}
	if err != nil {
		return err
	}
	members := stage.NewTable("id", "topic", "cluster", "shown", "traits")
	for _, e := range examples {
		if l.Strategy == cluster {
			members.Append(e.ID, e.Topic, e.Cluster, e.central, e.traits)
		} else {
			members.Append(e.ID, e.Topic, nil, nil, nil)
		}
	}
	return errors.Join(t.Emit("planner", stage.Item{Value: stage.FromJSON(p)}), stage.EmitTable(t, "members", members))
}

// readExamples reads the plans, and leaves out those of the test topics.
func (l *Learn) readExamples(t stage.Task) ([]*example, error) {
	testIDs, testTopics := map[string]bool{}, map[string]bool{}
	for _, item := range t.Items(l.Test) {
		topic, err := item.Value.Text()
		if err != nil {
			return nil, fmt.Errorf("test topic %s: %w", item.ID, err)
		}
		testIDs[item.ID], testTopics[normalise(topic)] = true, true
	}
	var examples []*example
	for _, item := range t.Items(l.Plans) {
		plan, err := planOf(item)
		if err != nil {
			return nil, fmt.Errorf("plan %s: %w", item.ID, err)
		}
		if plan.Topic == "" {
			return nil, fmt.Errorf("plan %s has no topic: begin it with a line such as \"# A keeper's lamp fails\"",
				item.ID)
		}
		if !testIDs[item.ID] && !testTopics[normalise(plan.Topic)] {
			examples = append(examples, &example{ID: item.ID, Topic: plan.Topic, Nodes: plan.Lines()})
		}
	}
	if excluded := len(t.Items(l.Plans)) - len(examples); excluded > 0 {
		t.Warn("%d plans belong to test topics, and are left out", excluded)
	}
	return examples, nil
}

// embedExamples stores an embedding of each example's plan in the example.
func (l *Learn) embedExamples(t stage.Task, examples []*example) error {
	texts := make([]string, len(examples))
	for i, e := range examples {
		texts[i] = e.plan().String()
	}
	vectors, err := vectorsOf(t, l.Embedder, texts...)
	for i, vector := range vectors {
		examples[i].Vector = vector
	}
	return err
}

const traitTokens = 80

// cluster groups the plans by k-means on embeddings of their traits. It returns the plan nearest each centre, and
// the second nearest, which is shown instead when the nearest is the topic's own plan.
func (l *Learn) cluster(a *requester, examples []*example) ([]*example, error) {
	const restarts, keptPerCluster = 10, 2
	f := replyFormat{prefill: "Structure:", maxTokens: traitTokens,
		description: "Reply with one line for each trait, of at most eight words."}
	requests := make([]stage.Request, len(examples))
	for i, e := range examples {
		var err error
		if requests[i], err = a.request("traits", expr.Vars{"plan": e.plan().String()}, f); err != nil {
			return nil, err
		}
		if err := a.checkSize(l.Model, requests[i]); err != nil {
			return nil, fmt.Errorf("listing the traits of %s: %w", e.ID, err)
		}
	}
	replies, err := a.ask("listing traits", l.Model, requests...)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(examples))
	for i, e := range examples {
		e.traits = readText(requests[i], replies[i]).text
		if !replies[i].Usable() && replies[i].Status != stage.StatusTruncated || len(terms(e.traits)) < 2 {
			a.Warn("listing traits: the model gave none for %s, which is placed by its plan", e.ID)
			e.traits = ""
		}
		texts[i] = cmp.Or(e.traits, e.plan().String())
	}
	vectors, err := vectorsOf(a, l.Embedder, texts...)
	if err != nil {
		return nil, err
	}
	clusters, _ := kmeans.NewSpace(vectors).Partition(l.Demonstrations, restarts, stats.NewRand(l.Seed))
	if clusters == nil {
		return nil, fmt.Errorf("clustering: the model gave fewer than %d different lists of traits: lower demonstrations", l.Demonstrations)
	}

	// Clusters are numbered in the order of their first examples.
	var chosen []*example
	for i, number := 0, 0; i < len(examples); i++ {
		if examples[i].Cluster > 0 {
			continue
		}
		number++
		var members []int
		var points [][]float64
		for j := range examples {
			if clusters[j] == clusters[i] {
				members, points = append(members, j), append(points, vectors[j])
				examples[j].Cluster = number
			}
		}
		// The vectors have unit length, so the most similar one is also the nearest.
		for rank, m := range nearest(stats.ColumnMeans(points), points)[:min(keptPerCluster, len(members))] {
			examples[members[m]].central = rank == 0
			chosen = append(chosen, examples[members[m]])
		}
	}
	return chosen, nil
}
