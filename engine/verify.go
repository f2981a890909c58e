package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/sched"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/store"
)

// VerifyOptions say how to audit.
type VerifyOptions struct {
	ExecOptions
	// Sample, if set, recomputes only that many items of each stage.
	Sample *audit.Sample
	// Tolerance, if set, replaces the usual ones for floats.
	Tolerance *audit.Tolerance
	// NoSandbox runs every script unconfined, for pipelines whose scripts need more than they declare.
	NoSandbox bool
}

// Verify recomputes the pipeline from its sources, with an empty cache and the
// recorded replies, and compares it with the lock or else the last complete run.
func (p Paths) Verify(ctx context.Context, config lang.Config, options VerifyOptions) (_ *audit.Report, err error) {
	hist, err := p.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, hist.Store.Close()) }()
	baseline, against, err := p.baseline(hist)
	if err != nil {
		return nil, err
	}
	config.Pinned = baseline.GivenVars()
	project, err := p.Load(config)
	if err != nil {
		return nil, err
	}
	if options.NoSandbox {
		project.removeSandboxes()
	}
	layer, err := withoutCachedResults(hist.Store)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, layer.Close()) }()

	s := &scope{nodes: project.Pipeline.Nodes, listings: project.List(project.Pipeline.Nodes)}
	withheld, err := project.useWithheldResults(s, layer)
	if err != nil {
		return nil, UsageError{err}
	}
	if sample := options.Sample; sample != nil {
		s.selection = &sched.Selection{
			Limit: sample.Size, Sample: true, Seed: sample.Seed, Gathers: func(*lang.Node) bool { return true },
		}
		if baseline.Grouped() {
			s.selection.Group = audit.GroupOf
		}
	}
	options.Calls.Replay, options.Calls.Unlocked = true, against != filepath.Base(p.LockFile())
	ps, err := project.newPass(layer, s, options.ExecOptions, snapshot.Open(layer, store.Digest{}))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ps.close()) }()
	report, err := ps.audit(ctx, audit.Comparison{
		Baseline: baseline, Store: layer, Tolerance: options.Tolerance, Withheld: withheld,
	}, hist.Store)
	if err != nil {
		return nil, err
	}
	report.Against, report.Results, report.Sample = against, baseline.ResultsDigest(), options.Sample
	report.NoteLineEnds(p.LockFile())
	if options.Calls.Recheck > 0 && ps.Client != nil {
		report.Drift = ps.Client.Drift(ctx)
	}
	return report, nil
}

// baseline returns what an audit compares with, and its name: the lock file, or else the last complete run.
func (p Paths) baseline(hist *history.History) (_ *audit.Lock, name string, _ error) {
	lock, err := audit.Read(p.LockFile())
	if err == nil {
		lock.UseStore(hist, hist.Store)
		return lock, filepath.Base(p.LockFile()), nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, "", UsageError{err}
	}
	run, err := hist.Run(hist.LastComplete)
	if err != nil {
		return nil, "", err
	} else if run == nil {
		return nil, "", Usagef("there is nothing to verify against: no %s, and %w", filepath.Base(p.LockFile()), ErrNoRun)
	}
	lock, err = audit.FromRun(run, hist.Store)
	return lock, fmt.Sprintf("run %d", run.Number), err
}

func (ps *pass) audit(ctx context.Context, comparison audit.Comparison, projectStore store.Reader) (*audit.Report, error) {
	run, result := ps.stages(ctx)
	if err := errors.Join(result.Stopped, result.Lost); err != nil {
		return nil, err
	}
	calls, ended := ps.calls(), time.Now()
	r := newResults(run, ps.Store)
	var err error
	if run.Checks, err = r.checks(ps.Pipeline, nil); err != nil {
		return nil, err
	}
	for _, check := range run.Checks {
		if comparison.Withheld.Skips("check." + check.Name) {
			check.Outcome, check.Message = history.CheckSkipped, audit.WithheldReason
		}
	}
	for _, o := range ps.Pipeline.Outputs {
		record := ps.outputRecord(r, o)
		if comparison.Withheld.Skips(record.Name) {
			record.Waiting, record.Error = true, audit.WithheldReason
		}
		run.Outputs = append(run.Outputs, record)
		if !record.Waiting {
			if _, err := r.render(o, record); err != nil {
				return nil, err
			}
		}
	}
	comparison.Run, comparison.OnDisk = run, ps.diskFileLookup(projectStore)
	comparison.Rendered = ps.renderedFiles(r)
	comparison.Repeats = func(s *history.StageRun, id string) bool {
		// Wait a second, so that a result which contains the current time will differ.
		time.Sleep(time.Until(ended.Add(1100 * time.Millisecond)))
		return ps.repeats(ctx, s, id)
	}
	report, err := comparison.Compare()
	if err != nil {
		return nil, err
	}
	report.Calls = calls
	ps.noteFolderDifferences(report, run)
	noteAccess(report, ps.Pipeline.Nodes)
	for _, finding := range report.Stages {
		if finding.Reason == "" && ps.Client != nil && ps.Client.ReplayedAdapter(finding.Name) {
			finding.Reason = "its adapter was replayed, not trained again"
		}
	}
	return report, context.Cause(ctx)
}

// renderedFiles returns a function that renders one of a run's outputs, and gives its files by name. It gives none if
// that fails, which the output's record already says.
func (p *Project) renderedFiles(r *results) func(*history.Output) map[string]stage.Value {
	return func(record *history.Output) map[string]stage.Value {
		values := map[string]stage.Value{}
		if i := slices.IndexFunc(p.Pipeline.Outputs, func(o *lang.Output) bool { return outputName(o) == record.Name }); i >= 0 {
			files, _ := r.files(p.Pipeline.Outputs[i])
			for _, file := range files {
				values[file.Name] = file.Value
			}
		}
		return values
	}
}

// A quick task is repeated several times, because a random task with few possible outcomes may give the same one by
// chance.
const (
	maxRepeats  = 5
	repeatsTime = 3 * time.Second
)

// repeats runs the task that made an item again, and reports whether the stage's results stay the same.
func (ps *pass) repeats(ctx context.Context, s *history.StageRun, id string) bool {
	targets, _ := ps.find([]string{s.Name}) // it has just run
	options := ps.Options
	options.Observer = sched.NopObserver{}
	options.Force = func(name, task string) bool {
		return name == s.Name && (s.Gather || task == "" || item.Within(id, task))
	}
	for began, n := time.Now(), 0; n < maxRepeats && time.Since(began) < repeatsTime; n++ {
		again := (&history.Run{Stages: sched.Run(ctx, ps.Pipeline.Upstream(targets...), options).Stages}).Stage(s.Name)
		if again == nil || !slices.EqualFunc(s.Results, again.Results,
			func(a, b history.Result) bool { return a.Unrepeatable || a == b }) {
			return false
		}
	}
	return true
}

// diskFileLookup returns a function that describes an output's file as it is on disk, and says whether a run wrote it.
func (ps *pass) diskFileLookup(projectStore store.Reader) func(*history.Output, string) audit.DiskFile {
	written := map[string]map[history.File]bool{}
	return func(o *history.Output, name string) audit.DiskFile {
		path := sched.ResolvePath(ps.Dir(), o.Path)
		if written[path] == nil {
			written[path] = map[history.File]bool{}
			last, _ := ps.lastWritten(projectStore, path) // the record only adds detail to a message
			for _, file := range last.Files {
				written[path][file] = true
			}
		}
		ref, err := ps.Files.Digest(filepath.Join(path, name))
		return audit.DiskFile{
			Exists: !errors.Is(err, fs.ErrNotExist), Digest: audit.PinOf(ref.Digest),
			Value:   stage.FromFile(filepath.Join(path, name)),
			FromRun: written[path][history.File{Name: name, Digest: ref.Digest}],
		}
	}
}

// noteFolderDifferences adds a note for each folder output that passed the audit but lacks files or has extra ones.
func (p *Project) noteFolderDifferences(report *audit.Report, run *history.Run) {
	for i, o := range p.Pipeline.Outputs {
		record := run.Outputs[i]
		if !o.Folder || record.Error != "" {
			continue
		}
		absent := make(map[string]bool, len(record.Files))
		for _, file := range record.Files {
			absent[filepath.Join(o.Path, file.Name)] = true
		}
		var others, notes []string
		nested := p.outputsIn(o)
		onDisk, err := snapshot.Files(o.Path)
		if err != nil {
			continue // the audit already reports a missing folder
		}
		for _, path := range onDisk {
			if !absent[path] && writerOf(path, nested) == nil {
				others = append(others, snapshot.Relative(p.Dir(), path))
			}
			delete(absent, path)
		}
		if n := len(absent); n > 0 && n < len(record.Files) {
			notes = append(notes, fmt.Sprintf("files not on disk: %d of %d", n, len(record.Files)))
		}
		if len(others) > 0 {
			notes = append(notes, "not from the pipeline, and not audited: "+audit.Brief(others))
		}
		f := report.Stages[slices.IndexFunc(report.Stages, func(f *audit.Finding) bool { return f.Name == record.Name })]
		if len(notes) > 0 && !f.Verdict.Fails() {
			f.Reason = strings.TrimPrefix(f.Reason+"; "+strings.Join(notes, "; "), "; ")
		}
	}
}
