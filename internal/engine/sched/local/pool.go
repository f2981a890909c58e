// Package local runs tasks on this machine, a fixed number at a time.
package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/task"
)

// A Pool is an executor with a number of slots. Later stages go first, so that
// items reach the end of the pipeline, and show its mistakes, early.
type Pool struct {
	machine Machine

	mu     sync.Mutex
	free   Machine
	queues []*queue
	// resuming are tasks that waited on a server, and want their slots back.
	resuming []*slot
}

// A queue holds one stage's tasks that have not started.
type queue struct {
	stage   *task.StageContext
	need    need
	waiting []job
	// started counts the tasks that hold a slot or wait for a server.
	started, maxStarted int
}

type job struct {
	ctx  context.Context
	work *task.Task
	done func(task.Outcome, error)
}

// New returns a pool that keeps its tasks within a machine.
func New(machine Machine) *Pool {
	p := &Pool{machine: machine.withDefaults()}
	p.free = p.machine
	p.free.GPUs = slices.Clone(p.machine.GPUs)
	return p
}

// Submit implements sched.Executor.
func (p *Pool) Submit(ctx context.Context, work *task.Task, done func(task.Outcome, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.queueOf(work.Stage)
	q.waiting = append(q.waiting, job{ctx, work, done})
	p.dispatch()
}

func (p *Pool) queueOf(s *task.StageContext) *queue {
	if i := slices.IndexFunc(p.queues, func(q *queue) bool { return q.stage == s }); i >= 0 {
		return p.queues[i]
	}
	q := &queue{stage: s, need: p.machine.needOf(s.Node), maxStarted: p.machine.Slots + s.MaxWaiting()}
	if slices.ContainsFunc(s.Node.Models, lang.ModelUse.IsLocal) {
		q.maxStarted += p.machine.Slots * maxSharingLocalModel
	}
	p.queues = append(p.queues, q)
	slices.SortStableFunc(p.queues, func(a, b *queue) int { return b.stage.Depth - a.stage.Depth })
	return q
}

// maxSharingLocalModel is how many tasks with short texts may wait, for each slot, to go through a local model together.
const maxSharingLocalModel = 64

// next returns the queue whose task should start next, or nil. It does not check for free slots.
func (p *Pool) next() *queue {
	for _, q := range p.queues {
		if len(q.waiting) > 0 && q.started < q.maxStarted && q.need.memory <= p.free.Memory &&
			q.need.gpus <= len(p.free.GPUs) {
			return q
		}
	}
	return nil
}

// dispatch hands out free slots, first to resuming tasks. No task may overtake one that needs several slots, or that
// one might never start. p.mu must be held.
func (p *Pool) dispatch() {
	for len(p.resuming) > 0 {
		s := p.resuming[0]
		if !p.take(s.size) {
			return
		}
		p.resuming = p.resuming[1:]
		s.granted <- struct{}{}
	}
	for q := p.next(); q != nil; q = p.next() {
		if !p.take(q.need.slots) {
			return
		}
		gpus := p.free.GPUs[:q.need.gpus:q.need.gpus]
		p.free.Memory, p.free.GPUs = p.free.Memory-q.need.memory, p.free.GPUs[q.need.gpus:]
		j := q.waiting[0]
		q.waiting[0], q.waiting = job{}, q.waiting[1:]
		q.started++
		go p.run(q, j, gpus)
	}
}

func (p *Pool) take(size int) bool {
	if size > p.free.Slots {
		return false
	}
	p.free.Slots -= size
	return true
}

func (p *Pool) run(q *queue, j job, gpus []string) {
	j.done(j.do(&slot{pool: p, size: q.need.slots}, gpus))
	p.mu.Lock()
	defer p.mu.Unlock()
	q.started--
	p.free = Machine{p.free.Slots + q.need.slots, p.free.Memory + q.need.memory, append(p.free.GPUs, gpus...)}
	if q.started == 0 && len(q.waiting) == 0 {
		p.queues = slices.DeleteFunc(p.queues, func(other *queue) bool { return other == q })
	}
	p.dispatch()
}

func (j job) do(s *slot, gpus []string) (task.Outcome, error) {
	ctx := j.ctx
	if len(gpus) > 0 {
		ctx = stage.WithGPUs(ctx, strings.Join(gpus, ","))
	}
	limit := j.work.Stage.Node.Resources.Time
	if limit == 0 {
		return task.Run(ctx, j.work, s)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than the %s of its resources", limit))
	defer cancel()
	outcome, err := task.Run(ctx, j.work, s)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return outcome, err
}

func (p *Pool) release(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free.Slots += size
	p.dispatch()
}

// wanted reports whether some task is waiting for a slot.
func (p *Pool) wanted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.resuming) > 0 || p.next() != nil
}
