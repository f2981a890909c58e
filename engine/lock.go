package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/atomicfile"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/models"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/sched"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/provider"
	"github.com/flow/flow/store"
)

// ErrNoRun means that the pipeline has no complete run yet.
var ErrNoRun = errors.New("the pipeline has no complete run yet; `flow run` makes one")

// LockResult is what Lock did.
type LockResult struct {
	File string `json:"file"`
	Run  int    `json:"run"`
	// Changed is false if the lock file was already up to date.
	Changed bool `json:"changed"`
	Stages  int  `json:"stages"`
	Items   int  `json:"items"`
	// Replies counts the replies in CallsFiles.
	Replies    int      `json:"replies"`
	CallsFiles []string `json:"calls_files,omitempty"`
	// Warnings say why an audit of the project as it stands would fail.
	Warnings []string `json:"warnings,omitempty"`
}

// Lock writes the lock file and the calls file for the last complete run. It replaces what they held, even a merge
// conflict.
func (p Paths) Lock(ctx context.Context, config lang.Config) (_ *LockResult, err error) {
	if _, err := os.Stat(p.StoreDir); err != nil {
		return nil, ErrNoRun
	}
	st, err := store.Open(ctx, p.StoreDir, p.StoreOptions)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	hist, err := history.Open(st, p.Name())
	if err != nil {
		return nil, err
	}
	run, err := hist.Run(hist.LastComplete)
	if run == nil {
		if last, _ := hist.Run(hist.Last); last != nil && last.Status == history.Failed {
			return nil, fmt.Errorf("run %d failed, and a lock needs a run with no failure, even one that allow_missing lets pass; fix or leave out what failed", last.Number)
		}
		return nil, errors.Join(err, ErrNoRun)
	}
	project, err := p.loadAsIn(run, config)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(run.Checks, func(c *history.Check) bool { return c.Condition == "" }) {
		// An earlier flow made the run, and kept no conditions.
		if run.Checks, err = newResults(run, st).checks(project.Pipeline, nil); err != nil {
			return nil, err
		}
	}
	lock, err := project.LockOf(run, st, hist.FileCache)
	if err != nil {
		return nil, err
	}
	locked := &LockResult{File: p.LockFile(), Run: run.Number, Stages: len(lock.Stages)}
	if locked.CallsFiles, locked.Replies, err = project.lockCalls(ctx, st, run, p.CallsFile()); err != nil {
		return nil, err
	}
	locked.Warnings = project.lockWarnings(ctx, st, hist, run)
	keptRun := 0
	for _, s := range run.Stages {
		for _, result := range s.Results {
			if locked.Items += result.Items; result.Items >= chunk.Large {
				keptRun = run.Number
			}
		}
	}
	locked.Changed, err = writeLock(p.LockFile(), lock)
	if err == nil && hist.Locked != keptRun {
		hist.Locked = keptRun
		err = hist.SaveHead(st)
	}
	return locked, err
}

// LockOf returns the lock of a complete run, with all that a lock file holds. fileCache may be zero.
func (p *Project) LockOf(run *history.Run, st store.ReadWriter, fileCache store.Digest) (*audit.Lock, error) {
	lock, err := audit.FromRun(run, st)
	if err == nil {
		err = lock.Detail(run, p.outputFileLookup(newResults(run, st), snapshot.Open(st, fileCache)))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; `flow run` will recompute it", err)
	}
	return lock, nil
}

// outputFileLookup returns a function that finds an output's file as a run wrote it. It reads the file from the disk
// if it is unchanged, and otherwise renders it again, unless the output's block has changed since.
func (p *Project) outputFileLookup(r *results, disk *snapshot.Cache) func(*history.Output, history.File) (stage.Value, bool) {
	var last *history.Output
	var rendered map[string]stage.Value
	return func(record *history.Output, file history.File) (stage.Value, bool) {
		name := sched.ResolvePath(p.Dir(), path.Join(record.Path, file.Name))
		if ref, err := disk.Digest(name); err == nil && ref.Digest == file.Digest {
			return stage.FromFile(name), true
		}
		i := slices.IndexFunc(p.Pipeline.Outputs, func(o *lang.Output) bool { return outputName(o) == record.Name })
		if i < 0 {
			return stage.Value{}, false
		}
		now := p.outputRecord(r, p.Pipeline.Outputs[i])
		if now == nil {
			return stage.Value{}, false
		}
		if last != record {
			last, rendered = record, p.renderedFiles(r)(record)
		}
		value, found := rendered[file.Name]
		if found && now.Key != record.Key {
			digest, err := item.DigestOf(value)
			found = err == nil && digest == file.Digest
		}
		return value, found
	}
}

// writeLock leaves a lock alone if only the build of flow differs, so that it does not churn in git.
func writeLock(file string, lock *audit.Lock) (changed bool, _ error) {
	if text, err := os.ReadFile(file); err == nil {
		old, err := audit.Parse(file, text)
		if errors.Is(err, audit.ErrNewer) {
			return false, err
		}
		if err == nil {
			same := *lock
			same.Flow, same.Commit = old.Flow, old.Commit
			if bytes.Equal(same.Text(), text) {
				return false, nil
			}
		}
	}
	return true, atomicfile.Write(file, bytes.NewReader(lock.Text()))
}

func (p *Project) lockWarnings(ctx context.Context, st store.ReadWriter, hist *history.History, run *history.Run) []string {
	var warnings []string
	for _, check := range run.Checks {
		if check.Outcome == history.CheckFailed {
			warnings = append(warnings,
				fmt.Sprintf("the check %s failed in that run, and will fail an audit", check.Name))
		}
	}
	return append(warnings, p.editsSince(ctx, st, hist, run)...)
}

// EditsSince says how the pipeline, its inputs and its output files now differ from a run's. If they differ, an audit
// of that run is out of date.
func (p Paths) EditsSince(ctx context.Context, config lang.Config, hist *history.History, run *history.Run) []string {
	project, err := p.loadAsIn(run, config)
	if err != nil {
		return []string{err.Error()}
	}
	layer, err := store.Overlay(hist.Store)
	if err != nil {
		return []string{err.Error()}
	}
	defer layer.Close()
	return project.editsSince(ctx, layer, hist, run)
}

// loadAsIn loads the pipeline with the variables that a run was given.
func (p Paths) loadAsIn(run *history.Run, config lang.Config) (*Project, error) {
	if err := run.CheckSecrets(); err != nil {
		return nil, err
	}
	config.Pinned = run.GivenVars()
	return p.Load(config)
}

func (p *Project) editsSince(ctx context.Context, st store.ReadWriter, hist *history.History, run *history.Run) []string {
	same, err := p.unchanged(ctx, hist, run)
	if err != nil {
		return []string{err.Error()}
	} else if !same {
		return []string{fmt.Sprintf(
			"the pipeline or its inputs have changed since run %d; to pin them as they are, `flow run` first", run.Number)}
	}
	return p.outputWarnings(newResults(run, st), snapshot.Open(st, hist.FileCache))
}

// outputWarnings evaluates the pipeline's present outputs and checks on a run's results. It warns if they differ from
// the run's, or if an output file was edited.
func (p *Project) outputWarnings(r *results, disk *snapshot.Cache) []string {
	checks, err := r.checks(p.Pipeline, r.run)
	if err != nil {
		return []string{err.Error()}
	}
	same := len(p.Pipeline.Outputs) == len(r.run.Outputs) &&
		slices.EqualFunc(checks, r.run.Checks, func(a, b *history.Check) bool {
			return a.Name == b.Name && a.Outcome == b.Outcome && (a.Condition == b.Condition || b.Condition == "")
		})
	for i := 0; same && i < len(r.run.Outputs); i++ {
		o, was := p.Pipeline.Outputs[i], r.run.Outputs[i]
		if now := p.outputRecord(r, o); now.Key != was.Key {
			if _, err := r.render(o, now); err != nil {
				return []string{err.Error()}
			}
			same = now.Path == was.Path && slices.Equal(now.Files, was.Files)
		}
	}
	if !same {
		return []string{
			fmt.Sprintf("the outputs or checks have changed since run %d; to pin them as they are, `flow run` first",
				r.run.Number),
		}
	}
	var edited []string
	for _, o := range r.run.Outputs {
		for _, file := range o.Files {
			name := path.Join(o.Path, file.Name)
			if ref, err := disk.Digest(sched.ResolvePath(p.Dir(), name)); err == nil && ref.Digest != file.Digest {
				edited = append(edited, name)
			}
		}
	}
	if len(edited) > 0 {
		return []string{
			fmt.Sprintf("these are not as run %d wrote them, and will fail an audit until `flow run` writes them again: %s", r.run.Number, audit.Brief(edited)),
		}
	}
	return nil
}

// lockCalls writes the replies that a run used to a calls file.
func (p *Project) lockCalls(
	ctx context.Context, st store.ReadWriter, run *history.Run, file string,
) (files []string, replies int, err error) {
	if !slices.ContainsFunc(p.Pipeline.Nodes, makesRecordedCalls) {
		return nil, 0, nil
	}
	uses, err := query.Uses(st, run)
	if err != nil {
		return nil, 0, err
	}
	client, err := models.Open(st, models.Options{File: file, Offline: true, MergeConflicts: true})
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	for _, model := range p.Pipeline.Models {
		if provider.Describe(model.Config.Provider).LocalServer {
			_, _ = client.Identify(ctx, model) // a model without weights made no call, and needs no pin
		}
	}
	return client.Commit(uses)
}
