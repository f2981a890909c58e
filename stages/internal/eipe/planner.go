package eipe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
)

// plannerFormat is the format that learn writes. The adapters of format 1 were trained to write plans in JSON.
const plannerFormat = 2

// A planner is the result of a learn stage, which an infer stage reads.
type planner struct {
	Format    int    `json:"flow_planner"`
	Strategy  string `json:"strategy"`
	Prompt    string `json:"prompt"`
	Narrative string `json:"narrative"`
	// Shown is how many of the Examples go into a request.
	Shown    int        `json:"shown,omitempty"`
	Examples []*example `json:"examples,omitempty"`
	// Adapter was trained on the Examples, which then have no nodes.
	Adapter []byte `json:"adapter,omitempty"`
}

// An example is a plan that a planner has learnt from.
type example struct {
	ID    string         `json:"id"`
	Topic string         `json:"topic"`
	Nodes []outline.Line `json:"nodes,omitempty"`
	// The examples of a cluster are contiguous, with the most central first. Clusters count from 1.
	Cluster int       `json:"cluster,omitempty"`
	Vector  []float64 `json:"vector,omitempty"`

	// traits is the model's description of the plan. central is true of the plan nearest its cluster's centre.
	traits  string
	central bool
}

func (e *example) plan() *outline.Plan { return outline.FromLines(e.Topic, e.Nodes) }

// A topic is what a story is written on.
type topic struct{ id, text string }

// matches reports whether an example is the plan for this very topic.
func (t topic) matches(e *example) bool {
	return e.ID == t.id || normalise(e.Topic) == normalise(t.text)
}

func readPlanner(t stage.Task, input stage.Input) (*planner, error) {
	item, err := stage.One(t, input)
	if err != nil {
		return nil, err
	}
	p := &planner{}
	if err := item.Value.JSON(p); err != nil || p.Format == 0 {
		return nil, errors.New("planner must be the first result of a learn stage")
	} else if p.Format > plannerFormat {
		return nil, fmt.Errorf("the planner was made by a newer flow (format %d)", p.Format)
	}
	return p, nil
}

// demonstrations chooses the few-shot examples for a topic. It never chooses the topic's own plan.
func (p *planner) demonstrations(t stage.Task, embedder stage.Model, on topic) ([]*example, error) {
	others := slices.DeleteFunc(slices.Clone(p.Examples), on.matches)
	var chosen []*example
	switch p.Strategy {
	case finetune:
		if len(others) < len(p.Examples) {
			return nil, errors.New("the planner was trained on this topic's own plan: give the topics to learn as test")
		}
	case cluster:
		chosen = slices.CompactFunc(others, func(a, b *example) bool { return a.Cluster == b.Cluster })
	case retrieve:
		// One stored plan is embedded again, to check that learn used the same embedder.
		embedded, err := vectorsOf(t, embedder, on.text, p.Examples[0].plan().String())
		if err != nil {
			return nil, err
		}
		if known := p.Examples[0].Vector; !slices.Equal(embedded[1], known) && similarity(embedded[1], known) < 0.98 {
			return nil, errors.New("the planner's plans were embedded by another model: give learn and infer the same embedder")
		}
		vectors := make([][]float64, len(others))
		for i, e := range others {
			vectors[i] = e.Vector
		}
		for _, i := range nearest(embedded[0], vectors)[:min(p.Shown, len(others))] {
			chosen = append(chosen, others[i])
		}
		slices.Reverse(chosen) // The most similar example comes last, next to the topic.
	}
	if len(chosen) < p.Shown {
		t.Warn("the topic's own plan is not shown, which leaves %d of %d demonstrations", len(chosen), p.Shown)
	}
	return chosen, nil
}

// request builds the request for a plan of up to maxNodes nodes. Its prompt is the same in training, in a
// demonstration and in use.
func (p *planner) request(a *requester, topic string, maxNodes int) (stage.Request, error) {
	if a.templates["plan"] == nil {
		var err error
		if a.templates["plan"], err = compilePrompt("plan", "the planner's prompt", []byte(p.Prompt)); err != nil {
			return stage.Request{}, err
		}
	}
	f := outlineFormat(maxNodes)
	if p.Format == 1 && p.Adapter != nil {
		f = planFormat(maxNodes)
	}
	request, err := a.request("plan", expr.Vars{"topic": topic, "narrative": p.Narrative}, f)
	request.Adapter = p.Adapter
	return request, err
}

// addDemonstration adds a worked example to a request's history.
func addDemonstration(request *stage.Request, prompt, answer string) {
	request.History = append(request.History, stage.Message{Role: "user", Content: prompt},
		stage.Message{Role: "assistant", Content: answer})
}
