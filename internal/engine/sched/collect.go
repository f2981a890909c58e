package sched

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/internal/sandbox"
	"github.com/flow/flow/store"
)

// collect records the tasks that have finished, and publishes their items to later stages.
func (r *runner) collect(ctx context.Context) {
	r.mu.Lock()
	finished := r.finished
	r.finished = nil
	r.mu.Unlock()
	for _, res := range finished {
		r.open--
		r.recordResult(ctx, res)
	}
	r.publish()
}

// publish passes the early items on to later stages, and reports progress to the observer.
func (r *runner) publish() {
	expected := r.expected
	if r.node.Spec.Splits {
		// A task may give any number of items, so their total is unknown.
		expected = 0
	}
	for i, items := range r.early {
		r.results[i].extend(items, expected)
	}
	r.announceReturns()
	counts := r.record.Counts
	r.Observer.Counted(r.node.Name, counts, max(r.expected, counts.Total()+r.open))
}

// An emitted is an item, and the position of the result that it belongs to.
type emitted struct {
	result int
	item   item.Item
}

// end gives a task its record, once it has its items.
func (r *runner) end(t *pendingTask, state item.State, ran bool) {
	t.record = history.Task{ID: t.id, Key: t.key, State: state, Ran: ran, Origin: t.origin}
	t.ended, t.work, t.fetch, t.labels = true, nil, nil, nil
	for _, e := range t.emitted {
		if state == item.Ready && len(r.early[e.result]) < maxEarly {
			r.early[e.result] = append(r.early[e.result], e.item)
		}
	}
	if timeDependsOnSize(r.node) {
		r.unannounced = append(r.unannounced, t.record)
	}
	if t.part != nil {
		r.release(t.part)
	}
}

// recordResult counts a task, and turns its outcome into items, or its error into placeholders.
func (r *runner) recordResult(ctx context.Context, res taskResult) {
	if res.executed {
		for _, warning := range res.outcome.Warnings {
			r.Observer.Warn(r.node.Name, res.id, warning)
		}
	}
	if res.err != nil {
		r.addPlaceholders(res.pendingTask, r.recordError(ctx, res), res.executed)
		return
	}
	switch counts := &r.record.Counts; {
	case res.read:
		counts.Read++
	case !res.executed:
		counts.Cached++
	case r.Plan:
		counts.ToRun++
	default:
		counts.Ran++
		if res.work != nil && res.work.Missing > 0 {
			r.warnOfMissing(res.id, res.work.Missing)
		}
	}
	t := res.pendingTask
	emits := r.storeLargeResults(t, res.outcome.Emits)
	t.uses, t.emitted = res.outcome.Uses, make([]emitted, 0, len(emits))
	for _, emit := range emits {
		if i := r.resultIndex(emit.Result); i >= 0 {
			t.emitted = append(t.emitted, emitted{i, r.itemFrom(t, emit)})
		}
	}
	r.end(t, item.Ready, res.executed)
}

func (r *runner) warnOfMissing(id string, missing int) {
	r.Observer.Warn(r.node.Name, id, fmt.Sprintf("allow_missing left out %d of its input items, which failed", missing))
}

// maxFailures is how many of a stage's failures its record keeps.
const maxFailures = 100

// recordError counts a task that has no outcome, and returns the state of its placeholders.
func (r *runner) recordError(ctx context.Context, res taskResult) item.State {
	counts, err := &r.record.Counts, res.err
	switch {
	case errors.Is(err, errPending):
		counts.Uncounted = counts.Uncounted || res.many
		if res.executed || res.work == nil {
			counts.ToRun++
		} else {
			counts.Cached++ // An identical task is counted as to run, and this one will reuse its result.
		}
		return item.Pending
	case errors.Is(err, errSkipped), ctx.Err() != nil: // The task counts as skipped, below.
	case calls.IsFatal(err), errors.Is(err, store.ErrDiskFull), errors.Is(err, syscall.ENOSPC):
		r.stop(err)
	case item.Lost(err):
		r.lost.Store(&err)
	default:
		failure := history.Failure{
			Item: res.id, Message: err.Error(), Log: res.outcome.Log, Unrecorded: errors.Is(err, calls.ErrNotRecorded),
			Sandboxed: errors.Is(err, sandbox.ErrRefused),
		}
		counts.Failed++
		if len(r.record.Failures) < maxFailures {
			failure.Message += r.labelHint(res.work, err)
			r.record.Failures = append(r.record.Failures, failure)
		}
		r.Observer.Failed(r.node.Name, failure)
		return item.Failed
	}
	counts.Skipped++
	return item.Skipped
}

// recordBlocked counts a task that lacks an input.
func (r *runner) recordBlocked(t *pendingTask, state item.State) {
	if counts := &r.record.Counts; state == item.Pending {
		counts.Waiting++
		counts.Uncounted = counts.Uncounted || t.many
	} else {
		counts.Skipped++
	}
	r.addPlaceholders(t, state, false)
}

// addPlaceholders ends a task that has no outcome, and gives each result a placeholder for its items.
func (r *runner) addPlaceholders(t *pendingTask, state item.State, ran bool) {
	placeholder := item.Item{ID: t.id, Labels: t.labels, State: state, Many: t.many}
	switch spec := r.node.Spec; {
	case !spec.Splits:
	case spec.Gather:
		placeholder.ID, placeholder.Many = "", true
	default:
		placeholder.Many = true
		if !t.many && t.id != "" {
			placeholder.Labels = mergeLabels(t.labels, map[string]string{stage.ParentLabel: t.id})
		}
	}
	for i := range r.results {
		t.emitted = append(t.emitted, emitted{i, placeholder})
	}
	r.end(t, state, ran)
}

// itemFrom turns what a task emitted into an item, adding the id and the labels that the task could not see.
func (r *runner) itemFrom(t *pendingTask, emit task.Emit) item.Item {
	it := item.Item{ID: t.id, Labels: t.labels, Ref: emit.Ref}
	if emit.FromInput != "" {
		i := slices.IndexFunc(r.node.Inputs, func(input lang.Input) bool { return input.Param == emit.FromInput })
		if i >= 0 {
			if labels, found := r.allLabels(t, i, emit.FromID); found {
				it.Labels = labels
			}
		}
	}
	switch {
	case emit.ID == "":
	case r.node.Spec.Gather || t.id == "":
		it.ID = emit.ID
	default:
		it.ID = t.id + "/" + emit.ID
		it.Labels = mergeLabels(it.Labels, map[string]string{stage.ParentLabel: t.id})
	}
	it.Labels = mergeLabels(it.Labels, emit.Labels)
	return it
}

// mergeLabels returns the labels of base and of overrides, which win. It changes neither map, since items share them.
func mergeLabels(base, overrides map[string]string) map[string]string {
	if len(overrides) == 0 {
		return base
	}
	labels := make(map[string]string, len(base)+len(overrides))
	maps.Copy(labels, base)
	maps.Copy(labels, overrides)
	return labels
}
