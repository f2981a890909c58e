package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/budget"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/gc"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/live"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/store"
)

// RunOptions say what to run, and how.
type RunOptions struct {
	Scope
	ExecOptions
	// Locked leaves the outputs alone, and fails, if a result, an output or a check is not the lock's.
	Locked bool
	// Confirm, if set, is asked before more than budget.ManyCalls live calls, and its error stops the run.
	// It gets the plan, or nil if the calls could not be foreseen and that many have been made.
	Confirm func(*Plan) error
}

// A Report describes a finished run.
type Report struct {
	*history.Run
	// Written lists the outputs whose files changed.
	Written []string
	Calls   calls.Counts
	// BudgetLeft is what was not spent of the budget.
	BudgetLeft budget.Budget
	// Stopped is why the run ended early.
	Stopped error
	// With RunOptions.Locked, Audit compares the results with the lock, and OtherVars lists the variables that differ
	// from the lock's.
	Audit     *audit.Report
	OtherVars []string
}

// OK reports whether the run finished, all checks passed and, if requested, the results match the lock.
func (r *Report) OK() bool {
	return (r.Status == history.Complete || r.Status == history.Partial) && (r.Audit == nil || r.Audit.First() == nil) &&
		!slices.ContainsFunc(r.Checks, func(c *history.Check) bool { return c.Outcome == history.CheckFailed })
}

// Run brings the pipeline's results and outputs up to date. Failed tasks are in the report, and are no error.
func (p *Project) Run(ctx context.Context, options RunOptions) (_ *Report, err error) {
	// Listing a large corpus takes as long as opening the store and loading the files' stamps, so the two overlap.
	r := &runState{}
	var s *scope
	var checking errgroup.Group
	checking.Go(func() (err error) {
		s, r.lock, err = p.checkRequest(options)
		return err
	})
	st, err := p.openStore(ctx, checking.Wait)
	if err != nil {
		return nil, cmp.Or(checking.Wait(), err)
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	r.store = st
	if st.Suspect() || options.Remote != nil {
		if err := checking.Wait(); err != nil {
			return nil, err
		}
	}
	if st.Suspect() {
		if err := r.repair(ctx); err != nil {
			return nil, err
		}
	}
	cache, mayLackReplies, err := p.readThrough(ctx, st, options.ExecOptions)
	if err != nil {
		return nil, err
	}
	if r.hist, err = history.Open(cache, p.Name()); err != nil {
		return nil, cmp.Or(checking.Wait(), err)
	}
	tracked := r.hist.TrackUnfinished(cache)
	files := snapshot.Open(tracked, r.hist.FileCache)
	if err := checking.Wait(); err != nil {
		return nil, err
	}
	options.Remote = nil // a plan made during the run reads the remote through hist
	execOptions := p.withConfirmation(ctx, s, r.hist, options)
	if mayLackReplies && options.Confirm != nil {
		execOptions.Calls.Begin = func() error { return errRemoteIncomplete }
	}
	if r.pass, err = p.newPass(tracked, s, execOptions, files); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if r.last, r.baseline, err = r.loadEarlierRuns(r.hist); err != nil {
		return nil, err
	}
	status, before := live.Start(p.StoreDir, p.Name(), r.Observer), r.hist.Last
	defer func() { status.Close(r.hist.Last != before) }()
	r.Observer = status
	return r.run(ctx)
}

// checkRequest finds the mistakes in a request to run. It returns the scope and, with RunOptions.Locked, the lock.
func (p *Project) checkRequest(options RunOptions) (*scope, *audit.Lock, error) {
	s, err := p.resolve(options.Scope)
	if err != nil || !options.Locked {
		return s, nil, err
	}
	lock, err := audit.Read(p.LockFile())
	if err != nil {
		return nil, nil, Usagef("--locked needs a lock: %w", err)
	}
	return s, lock, nil
}

// openStore opens the store. It creates one, or waits for another process, only if check succeeds.
func (p *Project) openStore(ctx context.Context, check func() error) (*store.Store, error) {
	if st, err := store.OpenIfFree(p.StoreDir, p.StoreOptions); st != nil || err != nil {
		return st, err
	}
	if err := check(); err != nil {
		return nil, err
	}
	return store.Open(ctx, p.StoreDir, p.StoreOptions)
}

// runState holds the state of one call of Run. last is the previous run and baseline the last complete one, and either
// may be nil. lock is nil unless RunOptions.Locked is set.
type runState struct {
	*pass
	store    *store.Store
	hist     *history.History
	last     *history.Run
	baseline *history.Run
	lock     *audit.Lock
	repaired bool
}

// maxRepairs ends a run on a disk that keeps corrupting what is written.
const maxRepairs = 3

// run runs the pipeline and records the run. If it finds damage in the store, it repairs that and tries again.
func (r *runState) run(ctx context.Context) (*Report, error) {
	var report *Report
	for attempt := 0; ; attempt++ {
		next, err := r.attempt(ctx)
		next.addEarlierAttempt(report)
		report = next
		if err == nil {
			break
		}
		if !item.Lost(err) || attempt == maxRepairs {
			return nil, err
		}
		r.warn("%v; it will be recomputed", err)
		if err := r.repair(ctx); err != nil {
			return nil, err
		}
	}
	if report.Stopped == nil {
		r.failUnusableStages(report.Run)
		r.checkResults(report.Run)
	}
	report.Calls, report.Took, report.Status = r.calls(), time.Since(report.Started), r.status(report)
	if report.Stopped != nil {
		report.StopReason = report.Stopped.Error()
	}
	r.countUnlocked(report.Run)
	if r.Client != nil {
		report.BudgetLeft = r.Client.BudgetLeft()
	}
	if selection := r.scope.selection; selection != nil && !selection.Matched() && report.Status == history.Partial &&
		len(selection.Globs) > 0 {
		if example := selection.Example(); example != "" {
			return nil, Usagef("no item's id matches %q; one id is %q", selection.Globs, example)
		}
		return nil, Usagef("no item's id matches %q", selection.Globs)
	}
	if report.Status == history.Complete {
		r.warnOfLeftovers(report.Run, r.baseline)
	}
	if err := r.record(report.Run); err != nil && report.Stopped == nil {
		return nil, err
	}
	return report, nil
}

func (r *runState) repair(ctx context.Context) error {
	r.repaired = true
	return gc.Repair(ctx, r.store)
}

// attempt runs the stages, evaluates the checks and writes the outputs, once.
func (r *runState) attempt(ctx context.Context) (*Report, error) {
	run, result := r.stages(ctx)
	report := &Report{Run: run, Stopped: result.Stopped}
	if result.Stopped == nil && result.Lost == nil {
		report.Stopped = r.checkOneModel(run)
	}
	if report.Stopped != nil {
		return report, nil
	}
	if result.Lost != nil || r.scope.selection != nil {
		return report, result.Lost
	}
	results := newResults(run, r.Store)
	var err error
	if run.Checks, err = results.checks(r.Pipeline, r.last); err != nil {
		return report, err
	}
	if r.lock != nil {
		report.OtherVars = r.lock.ChangedVars(run)
		if report.Audit, err = r.compareWithLock(results); err != nil || report.Audit.First() != nil {
			return report, err
		}
	}
	report.Written, err = r.writeOutputs(results)
	return report, err
}

// addEarlierAttempt adds the work of an attempt that found damage to this report.
func (r *Report) addEarlierAttempt(earlier *Report) {
	if earlier == nil {
		return
	}
	r.Started, r.Written = earlier.Started, append(earlier.Written, r.Written...)
	for i, s := range r.Stages {
		ran := min(earlier.Stages[i].Ran, s.Cached)
		s.Ran, s.Cached = s.Ran+ran, s.Cached-ran
	}
}

func (r *runState) status(report *Report) history.Status {
	switch {
	case report.Stopped != nil:
		return history.Stopped
	case report.Counts().Failed > 0, report.Audit != nil && report.Audit.First() != nil,
		slices.ContainsFunc(report.Outputs, func(o *history.Output) bool { return o.Error != "" }):
		return history.Failed
	case r.scope.selection != nil || len(r.scope.nodes) < len(r.Pipeline.Nodes):
		return history.Partial
	}
	return history.Complete
}

// record saves the run in the history, unless it repeats the last run. A run with nothing to do writes nothing.
func (r *runState) record(run *history.Run) error {
	repeats := !r.repaired && run.SameAs(r.last)
	if repeats {
		run.Number = r.last.Number
		if !r.Files.WorthSaving() {
			return nil
		}
	} else if err := r.hist.Add(r.Store, run); err != nil {
		return err
	}
	var err error
	if r.hist.FileCache, err = r.Files.Save(run.Status == history.Complete); err != nil {
		return err
	}
	if err := errors.Join(r.hist.SaveHead(r.Store), r.Store.Flush()); err != nil {
		return fmt.Errorf("the run could not be saved: %w", err)
	}
	return nil
}

// countUnlocked counts the replies that a run used and that are not in the calls file.
func (r *runState) countUnlocked(run *history.Run) {
	switch {
	case r.Client == nil:
	case run.SameAs(r.last):
		run.Unlocked = r.last.Unlocked
	case r.Client.AllCommitted():
	default:
		// The count is only a reminder to the user, so replies that cannot be read are left out.
		uses, _ := query.Uses(r.Store, run)
		run.Unlocked, _ = r.Client.Uncommitted(uses)
	}
}
