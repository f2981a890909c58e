// Package archive writes a run as one zip file that holds everything an audit needs, and unpacks such files. Start at
// Export and Import. boundary.go decides what to leave out when texts are withheld.
package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/engine"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/unpacked"
	"github.com/flow/flow/store"
)

// Options say what to export.
type Options struct {
	Out string
	// Include names further files and folders, such as a licence.
	Include []string
	Redaction
	Metadata
}

// ExportResult describes the archive that Export wrote.
type ExportResult struct {
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Run    int    `json:"run"`
	// Files is the number of files in the archive, and Replies is the number of replies in its calls file.
	Files    int             `json:"files"`
	Replies  int             `json:"replies"`
	Withheld *WithheldReport `json:"withheld,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// An exporter holds the state of one export.
type exporter struct {
	*engine.UpToDateProject
	Options
	config lang.Config
	// scratch is in the temporary store, which is removed when the export ends or, after a kill, by a later command.
	scratch  string
	sources  map[*lang.Node]*corpusSources
	contents contents
	// boundary is nil unless something is withheld.
	boundary *redactionBoundary
	index    unpacked.Index
	report   ExportResult
}

// Export writes the pipeline's last complete run. The same run and options give the same bytes.
func Export(ctx context.Context, paths engine.Paths, config lang.Config, options Options) (*ExportResult, error) {
	e := &exporter{Options: options, config: config, contents: contents{}}
	var err error
	if e.Out, err = filepath.Abs(e.Out); err != nil {
		return nil, err
	}
	return &e.report, paths.WithUpToDate(ctx, config, func(s *engine.UpToDateProject) error {
		e.UpToDateProject, e.report.File, e.report.Run = s, e.Out, s.Run.Number
		e.scratch = s.Store.WorkDir()
		return e.export(ctx)
	})
}

func (e *exporter) export(ctx context.Context) error {
	if err := e.fillDefaults(e.UpToDateProject); err != nil {
		return err
	}
	steps := []func(context.Context) error{
		e.findSources, e.withhold, e.addInputs, e.withholdSecrets, e.addOutputs, e.addCalls, e.addLock,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	root, err := e.root()
	if err != nil {
		return err
	}
	members, err := e.members(root)
	if err != nil {
		return err
	}
	if err := e.boundary.refuseQuotes(ctx, members); err != nil {
		return err
	}
	return e.write(ctx, members)
}

func (e *exporter) warn(format string, args ...any) {
	e.report.Warnings = append(e.report.Warnings, fmt.Sprintf(format, args...))
}

// addOutputs renders each output again, so that an output edited on disk does not end up in the archive.
func (e *exporter) addOutputs(context.Context) error {
	if len(e.Pipeline.Outputs) == 0 {
		e.warn("the pipeline has no output block, so a reader sees only the small results that the lock spells out")
	}
	changed := fmt.Errorf("the pipeline's outputs have changed since run %d: `flow run` first", e.Run.Number)
	if len(e.Pipeline.Outputs) != len(e.Run.Outputs) {
		return changed
	}
	for i, o := range e.Pipeline.Outputs {
		rendered, err := e.Render(e.Run, o)
		if err != nil {
			return err
		}
		if was := e.Run.Outputs[i]; rendered.Name != was.Name || rendered.Path != was.Path ||
			!slices.Equal(rendered.Files, was.Files) {
			return changed
		}
		if e.boundary.skips(rendered.Name) {
			continue
		}
		for _, file := range rendered.Contents {
			e.contents.add(filepath.Join(o.Path, file.Name), outputRole, file.Value)
		}
	}
	return nil
}

// addCalls adds the calls file. It starts from a copy of the project's calls file, because that may hold the only
// record of a reply.
func (e *exporter) addCalls(ctx context.Context) error {
	stem := strings.TrimSuffix(filepath.Base(e.CallsFile()), "jsonl")
	entries, err := os.ReadDir(e.Dir())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, stem) && strings.HasSuffix(name, ".jsonl") {
			data, err := os.ReadFile(filepath.Join(e.Dir(), name))
			if err = errors.Join(err, os.WriteFile(filepath.Join(e.scratch, name), data, 0o600)); err != nil {
				return err
			}
		}
	}
	run := *e.Run
	run.Stages = slices.DeleteFunc(
		slices.Clone(run.Stages),
		func(s *history.StageRun) bool { return e.boundary.omitsReplies(s.Name) },
	)
	parts, replies, err := e.WriteCalls(ctx, &run, filepath.Join(e.scratch, filepath.Base(e.CallsFile())))
	for _, part := range parts {
		e.contents.add(filepath.Join(e.Dir(), filepath.Base(part)), callsRole, stage.FromFile(part))
	}
	e.report.Replies = replies
	return err
}

func (e *exporter) addLock(context.Context) error {
	run := *e.Run
	run.Checks = nil // The checks are evaluated again, because they may have been edited since the run.
	for _, claim := range e.Pipeline.Checks {
		check, err := e.Check(e.Run, claim)
		if err != nil {
			return err
		}
		run.Checks = append(run.Checks, check)
		if check.Outcome == history.CheckFailed {
			e.warn("the check %s fails, and will fail an audit", check.Name)
		}
	}
	lock, err := e.LockOf(&run, e.Store, store.Digest{})
	if err != nil {
		return err
	}
	if own, err := audit.Read(e.LockFile()); err == nil {
		own.Flow, own.Commit = lock.Flow, lock.Commit
		if own.Format < audit.Format {
			e.warn("%s is of an earlier version than the archive's lock; `flow lock` brings it up to date",
				filepath.Base(e.LockFile()))
		} else if !bytes.Equal(own.Text(), lock.Text()) {
			e.warn(
				"%s pins another run than the archive does; `flow lock` brings it up to date",
				filepath.Base(e.LockFile()),
			)
		}
	}
	e.boundary.redact(lock)
	e.contents.add(e.LockFile(), lockRole, stage.FromBytes(lock.Text()))
	return nil
}

// members gives every file its name in the archive, and adds the downloads and the results that an audit starts from.
func (e *exporter) members(root string) ([]member, error) {
	e.index.Format, e.index.Pipeline = unpacked.Format, snapshot.Relative(root, e.File)
	members, err := e.contents.members(root)
	if err != nil {
		return nil, err
	}
	downloads, err := e.downloads()
	if err != nil {
		return nil, err
	}
	startingResults, err := e.describeWithheld(root)
	return slices.Concat(members, downloads, startingResults), err
}
