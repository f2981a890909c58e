package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/internal/parallel"
	"github.com/flow/flow/store"
)

// A Session makes the calls of one task. It implements stage.Models.
type Session struct {
	// Item is noted in the records that the task makes.
	Item string
	// Task shows progress, and gives a local model its CPU slots and memos.
	Task LocalTask

	ctx    context.Context
	client *Client
	stage  string
	models []lang.ModelUse
	idle   func() (resume func())

	mu    sync.Mutex
	uses  []calls.Use
	asked []store.Digest
}

// ForTask returns a task's view of its stage's models. idle, which may be nil,
// gives up the calling goroutine's CPU slot before a wait on a server.
func (cl *Client) ForTask(
	ctx context.Context, stageName string, models []lang.ModelUse, idle func() (resume func()),
) *Session {
	if idle == nil {
		idle = func() func() { return func() {} }
	}
	s := &Session{client: cl, stage: stageName, models: models, idle: idle}
	s.ctx = context.WithValue(ctx, sessionKey{}, s)
	return s
}

// Uses returns the records that the task has depended on, sorted.
func (s *Session) Uses() []calls.Use {
	s.mu.Lock()
	defer s.mu.Unlock()
	return calls.SortUses(s.uses)
}

// Asked implements task.ModelSession.
func (s *Session) Asked() []store.Digest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked
}

// Model implements stage.Models.
func (s *Session) Model(handle stage.Model) *stage.ModelConfig {
	if block := s.block(handle); block != nil {
		return block.Config
	}
	return nil
}

func (s *Session) block(handle stage.Model) *lang.Model {
	for _, use := range s.models {
		if use.Param == string(handle) {
			return use.Model
		}
	}
	return nil
}

func (s *Session) model(handle stage.Model) (*model, error) {
	block := s.block(handle)
	if block == nil {
		return nil, errors.New("the stage was given no model")
	}
	m := s.client.model(block)
	if err := m.identify(s.ctx); err != nil {
		return nil, m.halt(err)
	}
	return m, nil
}

// use records that the task's result depends on a recorded reply or, if record is nil, on there being none. Its
// error stops the run.
func (s *Session) use(c *call, record *calls.Record, live bool) error {
	s.mu.Lock()
	s.uses = append(s.uses, calls.Use{Request: c.key, Reply: record.ID()})
	s.mu.Unlock()
	if record == nil {
		return nil
	}
	cl, m := s.client, c.model
	if !live {
		cl.replayed.Add(1)
		cl.records.CopyToStore(c.key, record, c.record)
		cl.sample.offer(c, record, cl.options.Recheck)
		if record.Server != m.server() && !cl.options.Replay {
			cl.warnOnce(topic{m.name, "server"},
				"%s: replaying replies that came from %s, not %s; if that was another model, set revision, or see flow calls retire",
				m.name, record.Server, m.server())
		}
	}
	cl.warnOfLaterModel(s.stage, record)
	if m.config.AllowMixedModels {
		return nil
	}
	return cl.requireOneModel(s.stage, m.canonical, record)
}

// checkLiveCallsAllowed returns an error that gives the reason if no live call may be made.
func (s *Session) checkLiveCallsAllowed(m *model, missing int) error {
	options := s.client.options
	if !options.Offline && !options.DryRun && !options.Replay && options.Forbidden == "" {
		return nil
	}
	err := fmt.Errorf("%w for %d of its calls to %s", calls.ErrNotRecorded, missing, m.name)
	if !options.Replay {
		err = fmt.Errorf("%w, and %s", err, cmp.Or(options.Forbidden, "flow is offline"))
	}
	return err
}

// runConcurrently runs n jobs of one call each, and shows their progress.
func (s *Session) runConcurrently(m *model, n int, job func(i int) error) error {
	countCall := s.progressCounter(m, n)
	return s.runJobs(m, n, func(i int) error {
		defer countCall()
		return job(i)
	})
}

// progressCounter returns a function that reports one more of the task's calls as done.
func (s *Session) progressCounter(m *model, total int) func() {
	var done atomic.Int64
	return func() {
		if s.Task != nil {
			s.Task.Progress(int(done.Add(1)), total, "calls to "+m.name)
		}
	}
}

// runJobs gives up the task's CPU slot and runs n jobs, with enough workers to keep the model busy. If one job fails
// the others still finish, since their replies are recorded.
func (s *Session) runJobs(m *model, n int, job func(i int) error) error {
	defer s.idle()()
	workers := 2 * m.config.Concurrency
	if m.config.Batch {
		workers = n
	}
	errs := make([]error, n)
	parallel.For(n, workers, func(_, i int) { errs[i] = job(i) })
	if i := slices.IndexFunc(errs, calls.IsFatal); i >= 0 {
		s.client.waitForOpenRequests(s.ctx)
		return errs[i]
	}
	return cmp.Or(errs...)
}

// NewSession implements task.Models.
func (cl *Client) NewSession(ctx context.Context, caller task.Caller) task.ModelSession {
	session := cl.ForTask(ctx, caller.Node.Name, caller.Node.Models, caller.Idle)
	session.Item, session.Task = caller.ID, caller.Task
	return session
}
