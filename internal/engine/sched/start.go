package sched

import (
	"context"
	"errors"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/task"
)

// A pendingTask is a task whose part is not sealed yet, with the id and labels that its items will inherit.
type pendingTask struct {
	id, origin string
	labels     map[string]string
	// many means that this entry stands for several tasks whose ids are not known yet.
	many bool
	work *task.Task
	key  key.Key
	// execution is the key under which the task shares its execution with others.
	execution key.Key
	// fetch, if set, puts the task's input in the store.
	fetch func() error
	// part is nil while a task that started early waits for its part.
	part *part

	// The rest is set when the task has ended.
	ended   bool
	record  history.Task
	emitted []emitted
	uses    []calls.Use
}

// A taskResult is the outcome or the error of a task.
type taskResult struct {
	*pendingTask
	outcome task.Outcome
	err     error
	// executed is false if the outcome came from the store, or from another task with the same key.
	executed bool
	// read is true for a new or changed corpus item that needs no task, such as a row of a table.
	read bool
}

// start takes a task's result from the cache, or else hands the task to the executor. A task that is not selected may
// be a cache hit, and is otherwise skipped.
func (r *runner) start(ctx context.Context, t *pendingTask, selected bool) {
	if err := ctx.Err(); err != nil {
		r.recordResult(ctx, taskResult{pendingTask: t, err: err})
		return
	}
	t.key = t.work.Key()
	if !selected {
		outcome, found := r.lookUp(t.key)
		res := taskResult{pendingTask: t, outcome: outcome}
		if !found {
			res.err = errSkipped
		}
		r.recordResult(ctx, res)
		return
	}
	// The key is claimed before the lookup. Otherwise an identical task could finish between a miss and the claim,
	// and the work would be done twice.
	t.execution = r.stage.ExecutionKey(t.key)
	if !r.inFlight.claim(t.execution, r, t) {
		r.open++
		r.limitOpenTasks(ctx)
		return
	}
	forced := r.Force != nil && r.Force(r.node.Name, t.id) && r.inFlight.first(t.execution)
	if !forced {
		if outcome, found := r.lookUp(t.key); found {
			r.inFlight.release(t.execution, outcome, nil)
			r.recordResult(ctx, taskResult{pendingTask: t, outcome: outcome})
			return
		}
	}
	r.open++
	r.execute(ctx, t, forced)
	r.limitOpenTasks(ctx)
}

// maxOpen is how many of a stage's tasks may be with the executor at once, beyond twice what keeps its model servers
// busy. Each holds about a kilobyte while it waits.
const maxOpen = 4096

// isBatched reports whether the executor sends the stage's tasks away in bulk.
func (r *runner) isBatched() bool {
	batcher, ok := r.Executor.(Batcher)
	return ok && batcher.Batches(r.node)
}

// limitOpenTasks waits while too many tasks are with the executor.
func (r *runner) limitOpenTasks(ctx context.Context) {
	limit := maxOpen + 2*r.stage.MaxWaiting()
	if r.open < limit || r.isBatched() {
		return
	}
	for r.collect(ctx); r.open > limit/2; r.collect(ctx) {
		<-r.wake
	}
	r.wakeUp() // the loop may have consumed a signal from an input
}

// execute hands a task to the executor, and stores its outcome when it ends.
func (r *runner) execute(ctx context.Context, t *pendingTask, forced bool) {
	unstored := t.work.Unstored
	done := func(outcome task.Outcome, err error) {
		executed := true
		switch {
		case err == nil && unstored:
		case err == nil:
			if err = history.Set(r.Store, history.Tasks, t.key[:], outcome); err != nil {
				r.stop(err)
			}
		case r.Plan && (errors.Is(err, errPending) || errors.Is(err, calls.ErrNotRecorded)):
			// Of several identical tasks, a plan counts only the first as one that will run.
			err, executed = errPending, forced || r.inFlight.first(t.execution)
		}
		r.inFlight.release(t.execution, outcome, err)
		r.deliver(taskResult{pendingTask: t, outcome: outcome, err: err, executed: executed})
	}
	if t.fetch != nil {
		if err := t.fetch(); err != nil {
			done(task.Outcome{}, err)
			return
		}
	}
	if r.Plan && !RunsInPlan(r.node) {
		done(task.Outcome{}, errPending)
		return
	}
	if err := r.install(ctx); err != nil {
		done(task.Outcome{}, err)
		return
	}
	r.Executor.Submit(ctx, t.work, done)
}

// deliver queues a result for the runner to collect. Any goroutine may call it.
func (r *runner) deliver(res taskResult) {
	r.mu.Lock()
	r.finished = append(r.finished, res)
	r.mu.Unlock()
	r.wakeUp()
}
