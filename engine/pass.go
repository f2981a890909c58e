package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/models"
	"github.com/flow/flow/internal/engine/remote"
	"github.com/flow/flow/internal/engine/sched"
	"github.com/flow/flow/internal/engine/sched/local"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/unpacked"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/store"
)

// ExecOptions say how tasks are executed. None of them can change a result.
type ExecOptions struct {
	// Jobs is how many tasks run at once; 0 means one for each processor.
	Jobs int
	// Memory is the total number of bytes for the running tasks that declare how much they need. 0 means all of the
	// machine's memory.
	Memory int64
	// Offline forbids downloads and live calls.
	Offline bool
	// InstallOnline lets environments be built in spite of Offline.
	InstallOnline bool
	// Calls holds the budget and the other options for model calls. The engine sets its file and mode.
	Calls models.Options
	// Consent is asked before the commands of a pipeline that came in an archive, and before an audit's unconfined
	// commands. If it is nil or fails, none runs.
	Consent func([]unpacked.Command) error
	// Remote, Executor and Observer may be nil.
	Remote   remote.Bucket
	Executor sched.Executor
	Observer sched.Observer
}

// Local returns an executor for this machine.
func (o ExecOptions) Local() sched.Executor {
	return local.New(local.Machine{Slots: o.Jobs, Memory: o.Memory})
}

// A pass is one traversal of the pipeline's graph. A run, a plan and an audit each make one.
type pass struct {
	*Project
	sched.Options
	scope *scope
	// Client is nil if the pipeline has no model.
	Client *models.Client
}

// newPass prepares a pass on st. The caller closes it.
func (p *Project) newPass(st store.ReadWriter, s *scope, execOptions ExecOptions, files *snapshot.Cache) (*pass, error) {
	if err := p.askConsent(s, execOptions); err != nil {
		return nil, err
	}
	ps := &pass{Project: p, scope: s, Options: sched.Options{
		Store: st, Executor: execOptions.Executor, Observer: execOptions.Observer, Files: files,
		Listings: s.listings, Root: p.Dir(), Name: p.Name(), Force: s.force, Selection: s.selection,
		Offline: execOptions.Offline, InstallOnline: execOptions.InstallOnline, Jobs: execOptions.Jobs,
	}}
	ps.Given = s.given
	if p.archive != nil {
		ps.Downloaded = p.archive.Download
	}
	if ps.Executor == nil {
		ps.Executor = execOptions.Local()
	}
	if ps.Observer == nil {
		ps.Observer = sched.NopObserver{}
	}
	// A forced stage may give another result under the same key, so earlier runs can no longer be reused whole.
	if len(s.forced) > 0 {
		if err := history.NextEpoch(st); err != nil {
			return nil, err
		}
	}
	if len(p.Pipeline.Models) == 0 {
		return ps, nil
	}
	options := execOptions.Calls
	options.File, options.Offline, options.Warn = p.CallsFile(), execOptions.Offline, ps.warn
	client, err := models.Open(st, options)
	if err != nil {
		return nil, err
	}
	ps.Client, ps.Models = client, client
	return ps, nil
}

func (ps *pass) close() error {
	if ps.Client == nil {
		return nil
	}
	return ps.Client.Close()
}

func (ps *pass) warn(format string, args ...any) {
	ps.Observer.Warn("", "", fmt.Sprintf(format, args...))
}

func (ps *pass) calls() calls.Counts {
	if ps.Client == nil {
		return calls.Counts{}
	}
	return ps.Client.Counts()
}

// loadEarlierRuns lets the pass reuse stages of the last run and of the last complete run (the baseline), and returns
// both runs.
func (ps *pass) loadEarlierRuns(hist *history.History) (last, baseline *history.Run, err error) {
	if last, err = hist.Run(hist.Last); err != nil {
		return nil, nil, err
	}
	baseline = last
	if hist.LastComplete != hist.Last {
		baseline, err = hist.Run(hist.LastComplete)
	}
	for _, run := range []*history.Run{baseline, last} {
		if run != nil {
			ps.Earlier = append(ps.Earlier, run)
		}
	}
	return last, baseline, err
}

// stages runs the stages that are in scope, and returns the record of the run.
func (ps *pass) stages(ctx context.Context) (*history.Run, sched.Result) {
	run := &history.Run{
		Started: time.Now(), Flow: version.Number, Commit: version.Commit(), Vars: ps.Pipeline.Vars,
		Given: ps.Pipeline.Given,
	}
	addServerSettings(run, ps.Pipeline)
	result := sched.Run(ctx, ps.scope.nodes, ps.Options)
	run.Stages = result.Stages
	return run, result
}
