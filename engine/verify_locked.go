package engine

import (
	"maps"
	"slices"

	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
)

// compareWithLock compares a run's results and checks, and the files that it would write, with the lock. It writes
// nothing.
func (r *runState) compareWithLock(results *results) (*audit.Report, error) {
	run := *results.run
	for _, o := range r.Pipeline.Outputs {
		record := r.outputRecord(results, o)
		if record == nil {
			continue
		}
		run.Outputs = append(run.Outputs, record)
		before, err := r.lastWritten(r.Store, o.Path)
		switch {
		case err != nil || record.Waiting:
		case r.current(o, record, before):
			record.Files = before.Files
		default:
			_, err = results.render(o, record)
		}
		if err != nil {
			return nil, err
		}
	}
	r.lock.UseStore(r.hist, r.Store)
	return audit.Comparison{
		Baseline: r.lockInScope(&run), Run: &run, Store: r.Store,
		OnDisk: r.diskFileLookup(r.Store), IgnoreEdits: true, Rendered: r.renderedFiles(results),
	}.Compare()
}

// lockInScope returns the lock without the stages, outputs and checks that a run of some stages left out.
func (r *runState) lockInScope(run *history.Run) *audit.Lock {
	if len(r.scope.nodes) == len(r.Pipeline.Nodes) {
		return r.lock
	}
	lock := *r.lock
	lock.Stages = slices.DeleteFunc(slices.Clone(lock.Stages), func(s *audit.LockedStage) bool {
		return run.Stage(s.Name) == nil
	})
	lock.Outputs = slices.DeleteFunc(slices.Clone(lock.Outputs), func(locked *audit.LockedOutput) bool {
		return !slices.ContainsFunc(run.Outputs, func(o *history.Output) bool {
			return o.Name == locked.Name || o.Path == locked.Path
		})
	})
	lock.Checks = maps.Clone(lock.Checks)
	maps.DeleteFunc(lock.Checks, func(name string, _ audit.LockedCheck) bool {
		return !slices.ContainsFunc(run.Checks, func(c *history.Check) bool { return c.Name == name })
	})
	return &lock
}
