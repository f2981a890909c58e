// Package gc frees the results that a store no longer needs (Collect), and repairs a damaged store (Repair). It never
// drops a recorded call, a download, a value that a lock pins, a run that `flow why` needs, or the work of a run that
// has yet to be completed.
package gc

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// A Policy says which runs lose their results. Each pipeline's last complete run and later runs always keep theirs.
type Policy struct {
	// KeepRuns is how many of each pipeline's latest runs are kept, whatever their age and size.
	KeepRuns int
	// If neither of these is set, all other runs are dropped. Otherwise the runs older than OlderThan are dropped, and
	// then the oldest ones until the results fit in MaxSize bytes.
	OlderThan time.Duration
	MaxSize   int64
	DryRun    bool
	// DamagedRecords drops the records that fail their checksum, so that their calls may be made again.
	DamagedRecords bool
}

// A Summary counts what was dropped, or what would be dropped in a dry run.
type Summary struct {
	DryRun  bool  `json:"dry_run"`
	Runs    int   `json:"runs"`
	Tasks   int   `json:"tasks"`
	Values  int   `json:"values"`
	Bytes   int64 `json:"bytes"`
	Records int   `json:"damaged_records,omitempty"`
	// KeptRuns counts the runs that still have their results. KeptBytes is the size of everything that is kept.
	KeptRuns  int   `json:"kept_runs"`
	KeptBytes int64 `json:"kept_bytes"`
}

type storedRun struct {
	history *history.History
	run     *history.Run
	// A protected run always keeps its results. An explanatory run is needed by `flow why`, so its history is kept
	// even if its values are not.
	protected, explanatory bool
}

// Collect drops everything that neither the policy nor pinned keeps. It drops entries before the values that they
// refer to, so that an interruption leaves no entry without its values.
func Collect(ctx context.Context, st *store.Store, policy Policy, pinned func(store.Digest) bool) (Summary, error) {
	summary := Summary{DryRun: policy.DryRun}
	m := &marks{
		store:        st,
		pinned:       pinned,
		blobs:        map[store.Digest]bool{},
		tasks:        map[key.Key]bool{},
		opened:       map[store.Digest]bool{},
		chunksMarked: map[store.Digest]bool{},
	}
	entries, err := m.runs(policy.KeepRuns)
	if err != nil {
		return summary, err
	}
	full := false // It is set once MaxSize is reached.
	for _, e := range entries {
		keep := e.protected || !full && policy.allows(e.run)
		if keep {
			undo := m.checkpoint()
			if err := m.run(e, true); err != nil {
				return summary, err
			}
			full = !e.protected && policy.MaxSize > 0 && m.size > policy.MaxSize
			if full {
				undo()
				keep = false
			}
		}
		switch {
		case keep:
			summary.KeptRuns++
			continue
		case e.explanatory:
			err = m.run(e, false)
		case !policy.DryRun:
			err = e.history.Drop(st, e.run.Number)
			fallthrough
		default:
			summary.Runs++
		}
		if err != nil {
			return summary, err
		}
	}
	if summary.Tasks, err = m.sweepEntries(!policy.DryRun); err != nil {
		return summary, err
	}
	if policy.DamagedRecords && !policy.DryRun {
		dropped, err := st.DropDamagedRecords(ctx)
		summary.Records = len(dropped)
		if err != nil {
			return summary, err
		}
	}
	collected, err := st.Collect(ctx, m.keeps, policy.DryRun)
	summary.Values, summary.Bytes, summary.KeptBytes = collected.Blobs, collected.Bytes, m.size
	return summary, err
}

func (p Policy) allows(run *history.Run) bool {
	if p.OlderThan > 0 {
		return time.Since(run.Started) < p.OlderThan
	}
	return p.MaxSize > 0
}

// runs lists the protected runs and then the others, each newest first. It also marks the blobs that belong to no run:
// file caches and downloads.
func (m *marks) runs(latest int) ([]storedRun, error) {
	histories, err := history.OpenAll(m.store)
	if err != nil {
		return nil, err
	}
	var entries []storedRun
	for _, past := range histories {
		m.blob(past.FileCache)
		var runs []*history.Run
		if err := past.Backwards(func(run *history.Run) bool { runs = append(runs, run); return true }); err != nil {
			return nil, err
		}
		explanatory := query.Explanatory(m.store, runs)
		for i, run := range runs {
			// Runs since the last complete one are protected, because the next complete run will reuse their work.
			protected := i < max(1, latest) || run.Number >= past.LastComplete || run.Number == past.Locked
			entries = append(entries, storedRun{past, run, protected, explanatory[run.Number]})
		}
	}
	if slices.ContainsFunc(histories, func(past *history.History) bool { return past.Unfinished }) {
		if m.listed, err = listedTasks(m.store, entries); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b storedRun) int {
		if a.protected != b.protected {
			return map[bool]int{true: -1, false: 1}[a.protected]
		}
		return b.run.Started.Compare(a.run.Started)
	})
	return entries, m.store.Scan(history.Downloads, nil, func(_, value []byte) error {
		ref, err := history.Decode[item.Ref](value)
		m.blob(ref.Digest)
		return unlessLost(err)
	})
}

// listedTasks returns the tasks of all runs, whether they are kept or not.
func listedTasks(st store.Reader, runs []storedRun) (map[key.Key]bool, error) {
	listed, opened := map[key.Key]bool{}, map[store.Digest]bool{}
	for _, e := range runs {
		for _, s := range e.run.Stages {
			if opened[s.TaskList] {
				continue
			}
			opened[s.TaskList] = true
			tasks, err := s.StoredTasks(st)
			if unlessLost(err) != nil {
				return nil, err
			}
			for _, t := range tasks {
				listed[t.Key] = true
			}
		}
	}
	return listed, nil
}

// unlessLost returns err, or nil if err only says that a value is missing or damaged.
func unlessLost(err error) error {
	if item.Lost(err) {
		return nil
	}
	return err
}

// sweepEntries drops task entries and their memos, and counts the tasks. It keeps the tasks of kept runs, what a killed
// run may have left, and any other task whose values are all kept.
func (m *marks) sweepEntries(drop bool) (int, error) {
	unfinished := m.listed != nil
	// memos says whether to keep each memo (a cached step within a task) that some task lists. The memos of a task
	// that was killed are in no list.
	memos := map[key.Key]bool{}
	dropped, err := sweep(m.store, history.Tasks, drop, func(k key.Key, outcome task.Outcome) bool {
		keep := m.tasks[k] || unfinished && !m.listed[k] ||
			!slices.ContainsFunc(outcome.Emits, func(emit task.Emit) bool { return !m.keeps(emit.Ref.Digest) })
		for _, memo := range outcome.Memos {
			memos[memo] = memos[memo] || keep
		}
		if keep {
			for _, ref := range outcome.Values() {
				m.blob(ref.Digest)
			}
		}
		return keep
	})
	if err != nil {
		return 0, err
	}
	_, err = sweep(m.store, history.Memos, drop, func(k key.Key, ref item.Ref) bool {
		keep, named := memos[k]
		keep = keep || unfinished && !named
		if keep {
			m.blob(ref.Digest)
		}
		return keep
	})
	return dropped, errors.Join(err, m.store.Flush())
}
