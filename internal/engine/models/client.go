// Package models makes the calls that tasks need from language models. It replays recorded replies, sends the other
// requests within each model's limits and the run's budget, and records each reply before it is used. It also runs
// local models and training jobs. Start reading at Client and Session.Ask.
package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flow/flow/internal/engine/budget"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/store"
)

// Options say what a Client may do.
type Options struct {
	// File is NAME.calls.jsonl beside the pipeline. It may be absent.
	File string
	// Offline forbids live calls.
	Offline bool
	// Replay is for an audit: there are no live calls and no writes, and only the replies in File count.
	Replay bool
	// Unlocked says that an audit is of a run and not a lock, so that the store's replies count too.
	Unlocked bool
	// Forbidden, if set, is why no live call may be made.
	Forbidden string
	// MergeConflicts reads both sides of a merge conflict in File, for a Commit that replaces it.
	MergeConflicts bool
	// DryRun is for a plan: calls that have no reply are counted in Forecasts, and not made.
	DryRun bool
	// RetryFailed asks again where every recorded attempt was invalid or truncated.
	RetryFailed bool
	Budget      budget.Budget
	// Begin, if set, is called before the first live call, and Approve before call number budget.ManyCalls+1. An
	// error from either stops the run.
	Begin, Approve func() error
	// SendKey is asked before an API key goes to a server that is not its own service's, unless the user has agreed
	// to that before. If it is nil, the answer is no.
	SendKey func(KeyRoute) bool
	// Recheck is how many of the replayed calls to keep for Drift.
	Recheck int
	// Warn reports a problem, and Note what flow is doing. If Note is nil, Warn does both.
	Warn, Note func(format string, args ...any)
}

// A Client serves all the tasks of one run.
type Client struct {
	options Options
	store   store.ReadWriter
	records *calls.Log
	tracker *budget.Tracker
	stamp   string
	begin   func() error

	// background is the context of work that outlasts the task that began it, such as a batch. Close cancels it.
	background context.Context
	stop       context.CancelFunc
	workers    sync.WaitGroup

	live, replayed atomic.Int64
	// reused counts the replies behind the stored results that Current accepted.
	reused atomic.Int64
	// open counts the requests that are waiting for a server or being saved.
	open             atomic.Int64
	halted           atomic.Pointer[stopReason]
	inFlight         inFlight
	forecasts        forecasts
	sample           sample
	schemas          sync.Map // source → func() (*llm.Schema, error)
	warned           sync.Map
	served           sync.Map // servedTopic → the first model that a stage's server named
	truncations      sync.Map // topic → *truncations
	replayedAdapters sync.Map // stages whose adapters were replayed
	answeredNow      sync.Map // keys answered in this run, under RetryFailed

	mu     sync.Mutex
	models map[string]*model

	// asking is held while the user is asked about a key, and keyRoutes holds the answers.
	asking    sync.Mutex
	keyRoutes map[KeyRoute]bool
}

// Open returns a Client. It starts no server and reads no API key until a live call needs one.
func Open(st store.ReadWriter, options Options) (*Client, error) {
	cl := &Client{options: options, store: st, models: map[string]*model{}, keyRoutes: map[KeyRoute]bool{}}
	cl.tracker = budget.NewTracker(options.Budget, options.Approve, cl.stopError)
	if options.Begin != nil {
		cl.begin = sync.OnceValue(options.Begin)
	}
	var err error
	cl.records, err = calls.OpenLog(st, calls.LogOptions{
		File: options.File, MergeConflicts: options.MergeConflicts,
		FileOnly: options.Replay && !options.Unlocked, ReadOnly: options.Replay || options.DryRun, Audit: options.Replay,
	})
	if err != nil {
		return nil, err
	}
	cl.stamp = cl.records.Stamp()
	if options.RetryFailed {
		cl.stamp += time.Now().Format(time.RFC3339Nano) // every stored result must be checked again
	}
	cl.background, cl.stop = context.WithCancel(context.Background())
	return cl, nil
}

// Identify returns the parts of a model block that go into a stage's fingerprint.
func (cl *Client) Identify(ctx context.Context, block *lang.Model) (map[string]string, error) {
	m := cl.model(block)
	if err := m.identify(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", block.Name, err)
	}
	return maps.Clone(m.identity), nil
}

func (cl *Client) model(block *lang.Model) *model {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	if cl.models[block.Name] == nil {
		cl.models[block.Name] = newModel(cl, block)
	}
	return cl.models[block.Name]
}

func (cl *Client) allModels() []*model {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	return slices.Collect(maps.Values(cl.models))
}

// Current reports whether a task that used these recorded replies would get the same ones now.
func (cl *Client) Current(uses []calls.Use) bool {
	for _, use := range uses {
		found, err := cl.records.Find(use.Request)
		if err != nil || found.ID() != use.Reply || (found == nil && cl.options.RetryFailed) {
			return false
		}
		if found != nil {
			cl.noteServedModel(found)
		}
	}
	cl.reused.Add(int64(len(uses)))
	return true
}

// Stamp returns a string that changes whenever Current may have become false for some task.
func (cl *Client) Stamp() string { return cl.stamp }

// Counts returns the calls so far.
func (cl *Client) Counts() calls.Counts {
	counts := cl.tracker.Paid()
	counts.Live, counts.Replayed = int(cl.live.Load()), int(cl.replayed.Load())
	return counts
}

// Close stops the servers that the Client started. Call it before closing the store. A later run picks up any batch
// that is still running.
func (cl *Client) Close() error {
	cl.stop()
	cl.workers.Wait()
	errs := []error{cl.records.Close()}
	for _, m := range cl.allModels() {
		errs = append(errs, m.close())
	}
	return errors.Join(errs...)
}

// halt forbids further live calls, and returns the first reason for that.
func (cl *Client) halt(err error) error {
	cl.halted.CompareAndSwap(nil, &stopReason{&calls.FatalError{Err: err}, time.Now()})
	return cl.stopError()
}

// A stopReason is why and when the client stopped making live calls.
type stopReason struct {
	err error
	at  time.Time
}

// stopError returns the error that halted the client, or nil.
func (cl *Client) stopError() error {
	if reason := cl.halted.Load(); reason != nil {
		return reason.err
	}
	return nil
}

// waitForOpenRequests gives the requests in flight time to finish before the run stops, since they are already paid
// for.
func (cl *Client) waitForOpenRequests(ctx context.Context) {
	halted := cl.halted.Load()
	for halted != nil && cl.open.Load() > 0 && time.Since(halted.at) < gracePeriod {
		if sleep(ctx, 10*time.Millisecond) != nil {
			return
		}
	}
}

// warnOnce gives one warning for each topic.
func (cl *Client) warnOnce(topic any, format string, args ...any) {
	if _, warned := cl.warned.LoadOrStore(topic, true); !warned && cl.options.Warn != nil {
		cl.options.Warn(format, args...)
	}
}

// noteOnce gives one note for each topic.
func (cl *Client) noteOnce(topic any, format string, args ...any) {
	if cl.options.Note == nil {
		cl.warnOnce(topic, format, args...)
	} else if _, noted := cl.warned.LoadOrStore(topic, true); !noted {
		cl.options.Note(format, args...)
	}
}

// A topic identifies a warning: the stage or model that it is about, and the kind of problem.
type topic struct{ subject, problem string }

func sleep(ctx context.Context, pause time.Duration) error {
	if pause <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Commit rewrites the calls file to hold the replies that were used, and pins the weights of the models that the
// client has identified. See calls.Log.Commit.
func (cl *Client) Commit(uses []calls.Use) (paths []string, replies int, err error) {
	weights := map[string]map[string]string{}
	for _, m := range cl.allModels() {
		if m.weights != nil && !m.can.InProcess {
			weights[m.pinName()] = m.weights
		}
	}
	return cl.records.Commit(uses, weights)
}

// Uncommitted counts the replies among uses that the calls file lacks.
func (cl *Client) Uncommitted(uses []calls.Use) (int, error) { return cl.records.Uncommitted(uses) }

// AllCommitted reports whether the calls file is sure to hold every reply that the run depends on.
func (cl *Client) AllCommitted() bool { return cl.records.AllCommitted() }

// BudgetLeft returns what the run has not spent of its budget.
func (cl *Client) BudgetLeft() budget.Budget { return cl.tracker.Left() }
