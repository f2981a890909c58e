package sched

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/table"
)

// A runner runs one stage of the pass, on a goroutine of its own.
type runner struct {
	*pass
	node    *lang.Node
	stage   *task.StageContext
	record  *history.StageRun
	inputs  []*feed
	results []*feed
	// joined holds the positions of the inputs that are joined by id, and wholeInputs reads the others.
	joined      []int
	wholeInputs func() (sharedInputs, error)

	// parts holds the stage's tasks, in id order. chunked means that there is a part for each chunk of the input.
	parts    []*part
	chunked  bool
	partList history.PartList
	// earlierParts holds the parts that the stage may reuse, by key. It is loaded only if the stage is chunked.
	earlierParts func() map[key.Key]history.Part
	gathered     gathered
	// duplicate is set if a part has two items with one id, and incomplete if some items could not be stored.
	duplicate  error
	incomplete bool
	// started holds the tasks that started early and are in no part yet, by id. early holds the items that each result
	// passes on early. Its feed shares those that were published.
	started map[string]*pendingTask
	early   [][]item.Item

	// expected estimates the number of tasks, and open counts those that have not finished.
	expected, open int
	// conditions must hold, beside an equal key, for a stored result to be reused.
	conditions []condition
	// installAttempted is set once a task has needed the stage's software. If the installation failed, installErr is
	// the error that every later task gets.
	installAttempted bool
	installErr       error
	// reuseKey is the key under which the stage may be reused whole, or zero.
	reuseKey key.Key
	// entrySizes holds the sizes of a corpus's entries, by id.
	entrySizes map[string]int64
	// sized means that Observer.Sized was called for this stage. unannounced holds the tasks that have ended since
	// Observer.Returned was last called.
	sized       bool
	unannounced []history.Task

	// wake is signalled when an input has new items or a task has finished. mu guards finished.
	wake     chan struct{}
	mu       sync.Mutex
	finished []taskResult
}

func (p *pass) newRunner(node *lang.Node) *runner {
	spec := node.Spec
	r := &runner{
		pass: p, node: node, wake: make(chan struct{}, 1),
		stage: &task.StageContext{Node: node, Host: host{p}},
		early: make([][]item.Item, len(spec.Results)), started: map[string]*pendingTask{},
		record: &history.StageRun{
			Name: node.Name, Kind: node.Kind, GroupBy: node.GroupBy, Labels: spec.Labels,
			Gather: spec.Gather, Splits: spec.Splits, External: spec.External, Inexact: spec.Inexact,
			Epoch: p.epoch,
		},
	}
	r.wholeInputs, r.earlierParts = sync.OnceValues(r.readWholeInputs), sync.OnceValue(r.findEarlierParts)
	for _, f := range node.Funcs {
		for _, step := range f.Steps {
			r.record.Steps = append(r.record.Steps, step.Node.Name)
		}
	}
	for _, result := range spec.Results {
		r.results = append(r.results, &feed{})
		r.record.Results = append(r.record.Results, history.Result{
			Name: result.Name, Role: result.Role, Unrepeatable: result.Unrepeatable,
		})
	}
	for i, input := range node.Inputs {
		if !input.Whole {
			r.joined = append(r.joined, i)
		}
		from := p.runners[input.Ref.Node]
		f := from.results[from.resultIndex(input.Ref.Result)]
		f.readers = append(f.readers, r)
		r.inputs = append(r.inputs, f)
		r.stage.Depth = max(r.stage.Depth, from.stage.Depth+1)
		r.record.Inputs = append(r.record.Inputs, history.Input{
			Param: input.Param, Stage: from.node.Name, Result: input.Ref.Result, Whole: input.Whole,
		})
	}
	return r
}

func (r *runner) resultIndex(name string) int {
	return slices.IndexFunc(r.node.Spec.Results, func(result stage.Result) bool { return result.Name == name })
}

func (r *runner) wakeUp() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// errReused ends a runner whose stage was reused whole.
var errReused = errors.New("reused whole")

func (r *runner) run(ctx context.Context) {
	var err error
	switch {
	case r.Given[r.node] != nil:
		r.useGiven(r.Given[r.node])
	case r.node.Source != nil:
		err = r.runCorpus(ctx)
	default:
		if err = r.makeFingerprint(ctx); err == nil {
			err = r.runStage(ctx)
		}
	}
	if !errors.Is(err, errReused) {
		r.finish(ctx, err)
	}
	r.Observer.Finished(r.record)
}

// runStage waits for the stage's inputs, and runs its tasks. It returns errReused if it reused the whole stage.
func (r *runner) runStage(ctx context.Context) error {
	perItem := len(r.joined) > 0 && !r.node.Spec.Gather
	// A selection ranks items, so it has to see them all.
	if perItem && r.Selection == nil {
		r.startEarly(ctx)
	}
	for !r.inputsReady(false) {
		<-r.wake
	}
	if len(r.started) == 0 && r.reuseWhole(r.stageKey()) {
		return errReused
	}
	var err error
	if perItem {
		err = r.runPerItem(ctx)
	} else {
		err = r.runGathering(ctx)
	}
	if err == nil {
		r.drain(ctx)
		r.reuseKey = r.stageKey()
	}
	return err
}

// inputsReady reports whether all inputs are closed or, if streaming, all joined ones have begun.
func (r *runner) inputsReady(streaming bool) bool {
	for i, f := range r.inputs {
		begun, closed, _ := f.state()
		if !closed && (!streaming || !begun || r.node.Inputs[i].Whole) {
			return false
		}
	}
	return true
}

// reuseWhole takes all the results of an earlier stage with this key, if there is one, without looking at any item.
func (r *runner) reuseWhole(k key.Key) bool {
	earlier := r.reusableStage(k)
	if earlier == nil {
		return false
	}
	r.record.Key, r.record.TaskList, r.record.Settings = k, earlier.TaskList, earlier.Settings
	r.record.Counts = history.Counts{Cached: earlier.Total()}
	for i, f := range r.results {
		result := &r.record.Results[i]
		result.Digest, result.Items = earlier.Results[i].Digest, earlier.Results[i].Items
		f.reuseWhole(*result, r.Store)
	}
	return true
}

// drain waits for the tasks that have not finished.
func (r *runner) drain(ctx context.Context) {
	for r.collect(ctx); r.open > 0; r.collect(ctx) {
		<-r.wake
	}
}

// finish stores the collections and closes the feeds. If err is not nil, the whole stage failed.
func (r *runner) finish(ctx context.Context, err error) {
	r.drain(ctx)
	if closeErr := r.stage.Close(); closeErr != nil {
		r.Observer.Warn(r.node.Name, "", closeErr.Error())
	}
	collections, duplicate := r.collections()
	if err = cmp.Or(err, duplicate); err != nil {
		// The placeholder for the whole stage has no id, so its part comes first.
		p, t := &part{}, &pendingTask{many: true}
		r.parts = slices.Insert(r.parts, 0, p)
		p.add(t)
		r.recordResult(ctx, taskResult{pendingTask: t, err: err})
		r.publish()
		collections, _ = r.collections()
	}
	slices.SortStableFunc(r.record.Failures, func(a, b history.Failure) int { return table.Natural(a.Item, b.Item) })
	if err := r.storeTasks(); err != nil {
		r.storeFailed(err)
	}
	r.parts, r.partList, r.started, r.gathered = nil, history.PartList{}, nil, gathered{}
	if counts := r.record.Counts; counts.Ran+counts.Read+counts.Cached == counts.Total() {
		r.record.Key = r.reuseKey
	}
	for i, items := range collections {
		r.closeResult(i, items)
	}
}

// collections returns the items of each result, and an error if two of a result's items share an id.
func (r *runner) collections() (all []history.Items, duplicate error) {
	for i := range r.results {
		items, err := r.collection(i)
		all, duplicate = append(all, items), cmp.Or(duplicate, err)
	}
	return all, cmp.Or(r.duplicate, duplicate)
}

// closeResult stores the collection of result i and closes its feed. A stage with placeholders gets a zero key, so that
// it is never reused whole.
func (r *runner) closeResult(i int, items history.Items) {
	result := &r.record.Results[i]
	items, err := result.Put(r.Store, items)
	if err != nil {
		r.storeFailed(err)
	}
	if r.incomplete {
		// Later stages must not take what is left for the whole. The error, if it comes again, has been reported.
		items, _ = result.Put(r.Store, history.Items{List: []item.Item{{State: item.Skipped, Many: true}}})
	}
	if result.Placeholders > 0 {
		r.record.Key = key.Key{}
	}
	r.results[i].close(*result, items)
}
