package task

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/item"
)

// A Slot is the share of the machine that a running task holds.
type Slot interface {
	// Idle gives the slot up until resume is called.
	Idle() (resume func())
	// Borrow runs help on a free slot, and reports whether there was one. wanted turns true when another task needs a
	// slot, and help should then return soon.
	Borrow(help func(wanted func() bool)) bool
}

// Run runs one task. If the task fails, the Outcome still holds its log and warnings.
func Run(ctx context.Context, work *Task, slot Slot) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	node := work.Stage.Node
	t := newView(ctx, work, slot)
	if len(node.Models) > 0 {
		t.session = t.host.NewSession(ctx, Caller{Node: node, ID: work.ID, Task: t, Idle: slot.Idle})
		t.Models = t.session
	}
	err := recoverPanic(func() error { return node.Stage.Run(ctx, t) })
	if err == nil {
		err = t.check()
	}
	// If a stored input was missing or corrupt, report that, whatever the stage returned.
	if readErr := t.blobs.lost.Load(); readErr != nil {
		err = *readErr
	}
	return t.finish(err)
}

// recoverPanic turns a panic in a kind's code into an error, so that it fails one task and not the run.
func recoverPanic(f func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in the stage's code: %v\n%s", fault, debug.Stack())
		}
	}()
	return f()
}

// check returns an error if a task that reported success must not be cached.
func (t *view) check() error {
	if t.emitErr != nil {
		return t.emitErr
	}
	// An interrupted program may exit quietly with half of its output.
	if err := t.ctx.Err(); err != nil && t.work.Stage.Node.Spec.External {
		return err
	}
	return t.CheckUnchanged()
}

func (t *view) finish(err error) (Outcome, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	outcome := t.outcome
	outcome.InstalledSummary = t.work.Stage.InstalledSummary
	if t.session != nil {
		outcome.Uses = calls.SortUses(append(outcome.Uses, t.session.Uses()...))
		outcome.Asked = t.session.Asked()
	}
	if log := t.log.bytes(); len(log) > 0 {
		digest, putErr := t.host.Put(log)
		outcome.Log = &item.Ref{Digest: digest, Size: int64(len(log))}
		err = errors.Join(err, putErr)
	}
	if err != nil {
		outcome.Emits = nil
	}
	return outcome, err
}
