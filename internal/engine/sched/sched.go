// Package sched makes one pass over a pipeline's graph: it turns items into tasks, looks each task up in the store,
// and hands the cache misses to an executor. Runs, plans and audits all make this pass, on different stores. Start
// reading at Run, then runner.go, peritem.go, part.go, start.go and reuse.go.
package sched

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// An Executor runs tasks. Submit does not block, and done is called once, from any goroutine.
type Executor interface {
	Submit(ctx context.Context, work *task.Task, done func(task.Outcome, error))
}

// A Batcher is an Executor that sends some nodes' tasks in bulk, and so wants all of them at once.
type Batcher interface {
	Batches(*lang.Node) bool
}

// Models is what the scheduler needs of language models. models.Client implements it.
type Models interface {
	task.Models
	// Identify returns the parts of a model block that go into a stage's fingerprint.
	Identify(ctx context.Context, model *lang.Model) (map[string]string, error)
	// Current reports whether a task that used these recorded replies would get the same ones now.
	Current(uses []calls.Use) bool
	// Stamp changes whenever Current may have become false for some task.
	Stamp() string
}

// An Observer follows a pass. It is called from many goroutines.
type Observer interface {
	// Counted reports the counts of a stage's tasks so far, and an estimate of their total.
	Counted(stage string, counts history.Counts, expected int)
	// Progress passes on a task's own report of how far it has come.
	Progress(stage, id string, done, total int, note string)
	// Sized is called once for a stage whose run time grows with the length of its texts, with the bytes that each
	// task will read. Returned is then called as each of those tasks ends.
	Sized(stage string, sizes map[string]int64)
	Returned(stage, id string, ran bool)
	Failed(stage string, failure history.Failure)
	Finished(*history.StageRun)
	// Warn reports a warning. stage is empty if the warning is about the whole run.
	Warn(stage, id, message string)
}

// Options are what a pass works with.
type Options struct {
	Store    store.ReadWriter
	Executor Executor
	Observer Observer
	Files    *snapshot.Cache
	Listings Listings
	// Models may be nil if no node has a model.
	Models Models
	// Jobs is how many chunks are worked on at once. 0 means one for each processor.
	Jobs int
	// Root is the pipeline's folder, and Name is the name under which the store keeps its history.
	Root, Name string
	// Earlier holds runs whose stages, or their parts, may be reused whole.
	Earlier []*history.Run
	// Force says which tasks run even if they are cached. It may be nil.
	Force func(stage, id string) bool
	// Selection narrows the tasks that may run. It may be nil.
	Selection *Selection
	// Offline forbids downloads, except those of an environment's packages if InstallOnline is set.
	Offline, InstallOnline bool
	// Given and Downloaded may be nil. They hold what an archive supplies in place of running stages and of
	// downloading. Downloaded returns nil for a name that it lacks.
	Given      Given
	Downloaded func(name string) ([]byte, error)
	// Plan runs only the tasks that RunsInPlan allows, and counts the others as still to run.
	Plan bool
}

// A Result is what a pass made of the nodes.
type Result struct {
	Stages []*history.StageRun
	// Lost is set if a stored value was damaged or gone. The tasks that needed it count as skipped.
	Lost error
	// Stopped is why the pass ended early: an interrupt, a full disk, a spent budget.
	Stopped error
}

// A pass is the state that all runners share during one call of Run.
type pass struct {
	Options
	stop context.CancelCauseFunc
	// epoch is the store's epoch; see history.Epoch.
	epoch   int
	runners map[*lang.Node]*runner
	// earlier holds the stages of earlier runs that may be reused whole, by stage key.
	earlier  map[key.Key]*history.StageRun
	inFlight inFlight
	// processors holds a token for each chunk that is being worked on.
	processors      chan struct{}
	recomputedMemos sync.Map // the memos that forced stages have made
	lost            atomic.Pointer[error]

	tempOnce sync.Once
	temp     string
}

// Run makes a pass over nodes. Each node must come after its inputs in the list.
func Run(ctx context.Context, nodes []*lang.Node, options Options) Result {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &pass{Options: options, stop: stop, runners: map[*lang.Node]*runner{}, earlier: map[key.Key]*history.StageRun{}}
	p.processors = make(chan struct{}, cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)))
	var err error
	if p.epoch, err = history.Epoch(p.Store); err != nil {
		return Result{Stopped: err}
	}
	for _, run := range options.Earlier {
		for _, s := range run.Stages {
			if s.Key != (key.Key{}) {
				p.earlier[s.Key] = s
			}
		}
	}
	var result Result
	for _, node := range nodes {
		p.runners[node] = p.newRunner(node)
		result.Stages = append(result.Stages, p.runners[node].record)
	}
	var running sync.WaitGroup
	for _, node := range nodes {
		running.Go(func() { p.runners[node].run(ctx) })
	}
	running.Wait()
	if p.temp != "" {
		_ = os.RemoveAll(p.temp) // what stays is removed by the next run
	}
	if lost := p.lost.Load(); lost != nil {
		result.Lost = *lost
	}
	result.Stopped = context.Cause(ctx)
	return result
}

// errPending marks a task that a plan does not run.
var errPending = errors.New("not run in a plan")

// errSkipped ends a task that is not run, because the selection leaves it out or its software could not be installed.
var errSkipped = errors.New("left out")

// NopObserver is an Observer that does nothing.
type NopObserver struct{}

func (NopObserver) Counted(string, history.Counts, int)       {}
func (NopObserver) Progress(string, string, int, int, string) {}
func (NopObserver) Failed(string, history.Failure)            {}
func (NopObserver) Sized(string, map[string]int64)            {}
func (NopObserver) Returned(string, string, bool)             {}
func (NopObserver) Finished(*history.StageRun)                {}
func (NopObserver) Warn(string, string, string)               {}
