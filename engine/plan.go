package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/models"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/store"
)

// A Plan is what a run would do.
type Plan struct {
	Stages []*PlannedStage `json:"stages"`
	// Outputs lists the outputs that would be rendered, and written if they differ from the files on disk.
	Outputs []string `json:"outputs"`
	// Calls is nil if no stage calls a model. ToCount names stages that call no model, and whose results would let a
	// plan count more calls.
	Calls   *models.Forecast `json:"calls,omitempty"`
	ToCount []string         `json:"to_count,omitempty"`
	run     *history.Run
}

// A PlannedStage counts a stage's tasks.
type PlannedStage struct {
	Name string `json:"name"`
	// Run counts the tasks that will run. UpTo counts those that may run once their inputs exist. Uncounted means
	// that their number is not yet known.
	Run       int  `json:"run"`
	UpTo      int  `json:"up_to"`
	Uncounted bool `json:"uncounted,omitempty"`
	Cached    int  `json:"cached"`
	Skipped   int  `json:"skipped"`
	Failed    int  `json:"failed"`
	// New says that the stage has never run.
	New      bool              `json:"new,omitempty"`
	Reasons  []string          `json:"reasons"`
	Failures []history.Failure `json:"failures,omitempty"`
	// Calls are the live calls that it needs. With CallsUnknown, tasks that lack their inputs may need more.
	Calls        *models.Forecast `json:"calls,omitempty"`
	CallsUnknown bool             `json:"calls_unknown,omitempty"`
	// Tasks are the ids of those that will or may run.
	Tasks []string `json:"-"`
}

// Total is the number of the stage's tasks.
func (s *PlannedStage) Total() int { return s.Run + s.UpTo + s.Cached + s.Skipped + s.Failed }

// PlanOptions say what to plan.
type PlanOptions struct {
	Scope
	ExecOptions
	// Item, if set, narrows the reasons to the task that makes it.
	Item string
	// visit, if set, is called with the planned run while its store is still open.
	visit func(store.Reader, *history.Run) error
}

// Plan reports what Run would do. It makes the same pass, on a temporary layer over the store.
func (p *Project) Plan(ctx context.Context, hist *history.History, options PlanOptions) (_ *Plan, err error) {
	s, err := p.resolve(options.Scope)
	if err != nil {
		return nil, err
	}
	layer, err := store.Overlay(hist.Store)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, layer.Close()) }()
	options.Calls.DryRun, options.Executor = true, nil
	cache, _, err := p.readThrough(ctx, layer, options.ExecOptions)
	if err != nil {
		return nil, err
	}
	ps, err := p.newPass(cache, s, options.ExecOptions, snapshot.Open(cache, hist.FileCache))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ps.close()) }()
	ps.Options.Plan = true
	last, baseline, err := ps.loadEarlierRuns(hist)
	if err != nil {
		return nil, err
	}
	run, result := ps.stages(ctx)
	if result.Lost != nil {
		return nil, fmt.Errorf("%w; `flow run` will recompute it", result.Lost)
	} else if result.Stopped != nil {
		return nil, result.Stopped
	}

	if options.visit != nil {
		if err := options.visit(cache, run); err != nil {
			return nil, err
		}
	}

	plan := &Plan{Stages: []*PlannedStage{}, run: run}
	before := cmp.Or(baseline, last)
	explainer := query.NewExplainer(layer, before, run)
	for _, stage := range run.Stages {
		planned, err := ps.planStage(stage, explainer, options.Item)
		if err != nil {
			return nil, err
		}
		planned.New = before.Stage(stage.Name) == nil
		plan.Stages = append(plan.Stages, planned)
	}
	if err := ps.addCallForecasts(plan); err != nil {
		return nil, err
	}
	plan.Outputs, err = ps.staleOutputs(run)
	return plan, err
}

func (ps *pass) planStage(s *history.StageRun, explainer *query.Explainer, id string) (*PlannedStage, error) {
	planned := &PlannedStage{
		Name: s.Name, Run: s.ToRun, UpTo: s.Waiting, Uncounted: s.Uncounted, Cached: s.Cached,
		Skipped: s.Skipped, Failed: s.Failed, Failures: s.Failures, Reasons: []string{},
	}
	if s.ToRun+s.Waiting == 0 {
		return planned, nil
	}
	tasks, err := s.TasksOfParts(ps.Store, func(p *history.Part) bool { return !p.Reused })
	if err != nil {
		return nil, err
	}
	for _, t := range tasks {
		if (t.Ran || t.State == item.Pending) && (id == "" || t.ID == "" || item.Within(id, t.ID)) {
			planned.Tasks = append(planned.Tasks, t.ID)
		}
	}
	if ps.scope.forced[s.Name] {
		planned.Reasons = []string{"it is forced"}
	} else if len(planned.Tasks) > 0 {
		planned.Reasons = explainer.Reasons(s.Name, planned.Tasks)
	}
	return planned, nil
}

func (ps *pass) staleOutputs(run *history.Run) ([]string, error) {
	stale := []string{}
	r := newResults(run, ps.Store)
	for _, o := range ps.Pipeline.Outputs {
		record := ps.outputRecord(r, o)
		if record == nil || ps.scope.selection != nil {
			continue
		}
		before, err := ps.lastWritten(ps.Store, o.Path)
		if err != nil {
			return nil, err
		}
		if record.Waiting || !ps.current(o, record, before) {
			stale = append(stale, record.Path)
		}
	}
	return stale, nil
}

// Stage returns the stage of that name, or nil.
func (p *Plan) Stage(name string) *PlannedStage {
	for _, s := range p.Stages {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// unchanged reports whether a run would now find the results of an earlier one.
func (p *Project) unchanged(ctx context.Context, hist *history.History, run *history.Run) (bool, error) {
	plan, err := p.Plan(ctx, hist, PlanOptions{})
	if err != nil {
		return false, err
	}
	return slices.EqualFunc(plan.run.Stages, run.Stages, func(a, b *history.StageRun) bool {
		return a.Name == b.Name && slices.Equal(a.Results, b.Results)
	}), nil
}
