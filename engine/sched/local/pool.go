// Package local runs tasks on this machine, a fixed number at a time.
package local

import (
	"context"
	"slices"
	"sync"

	"github.com/flow/flow/engine/task"
)

// A Pool is an executor with a number of slots. Later stages go first, so that
// items reach the end of the pipeline, and show its mistakes, early.
type Pool struct {
	slots int

	mu     sync.Mutex
	busy   int
	queues []*queue
	// resuming are tasks that waited on a server, and want their slots back.
	resuming []*slot
}

type queue struct {
	stage   *task.Stage
	waiting []job
	// started counts tasks that hold a slot or wait on a server; room bounds it.
	started, room int
}

type job struct {
	ctx  context.Context
	work *task.Work
	done func(task.Outcome, error)
}

// New returns a pool of that many slots.
func New(slots int) *Pool { return &Pool{slots: max(1, slots)} }

// Submit implements sched.Executor.
func (p *Pool) Submit(ctx context.Context, work *task.Work, done func(task.Outcome, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := p.queueOf(work.Stage)
	q.waiting = append(q.waiting, job{ctx, work, done})
	p.dispatch()
}

func (p *Pool) queueOf(s *task.Stage) *queue {
	if i := slices.IndexFunc(p.queues, func(q *queue) bool { return q.stage == s }); i >= 0 {
		return p.queues[i]
	}
	q := &queue{stage: s, room: p.slots + waitingRoom(s)}
	p.queues = append(p.queues, q)
	slices.SortStableFunc(p.queues, func(a, b *queue) int { return b.stage.Depth - a.stage.Depth })
	return q
}

// maxBatched is how many tasks may wait on a provider's batch at once.
const maxBatched = 10_000

// waitingRoom is enough tasks to keep a stage's servers busy. More would only hold memory.
func waitingRoom(s *task.Stage) int {
	room := 0
	for _, use := range s.Node.Models {
		if use.Model.Config.Batch {
			return maxBatched
		}
		room += 2 * use.Model.Config.Concurrency
	}
	return room
}

func (p *Pool) next() *queue {
	for _, q := range p.queues {
		if len(q.waiting) > 0 && q.started < q.room {
			return q
		}
	}
	return nil
}

// dispatch hands out free slots. A task that needs several is not overtaken, or it might never start.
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
		size := min(max(1, q.stage.Node.Spec.CPUs), p.slots)
		if !p.take(size) {
			return
		}
		j := q.waiting[0]
		q.waiting[0], q.waiting = job{}, q.waiting[1:]
		q.started++
		go p.run(q, j, &slot{pool: p, size: size})
	}
}

func (p *Pool) take(size int) bool {
	if p.busy+size > p.slots {
		return false
	}
	p.busy += size
	return true
}

func (p *Pool) run(q *queue, j job, s *slot) {
	j.done(task.Run(j.ctx, j.work, s))
	p.mu.Lock()
	defer p.mu.Unlock()
	q.started--
	p.busy -= s.size
	if q.started == 0 && len(q.waiting) == 0 {
		p.queues = slices.DeleteFunc(p.queues, func(other *queue) bool { return other == q })
	}
	p.dispatch()
}

func (p *Pool) release(size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy -= size
	p.dispatch()
}

func (p *Pool) wanted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.resuming) > 0 || p.next() != nil
}
