package calls

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/flow/flow/internal/llm"
)

// Waits between tries. Tests shorten them.
var (
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// noticeablePause is a wait that the user is told of.
	noticeablePause = 5 * time.Second
)

const (
	// longestRetryAfter is the most that a server's Retry-After is obeyed for.
	longestRetryAfter = 5 * time.Minute
	// timeToWrite is how long a call keeps its slot while its reply is saved. That is enough
	// for the write, which a killed process does not lose, and a slow sync leaves no server idle.
	timeToWrite = time.Millisecond
	// triesToReach is how often a server that has never answered is tried.
	triesToReach = 3
	// hopelessCalls is how many calls in a row may fail for good before the run stops.
	hopelessCalls = 10
)

// send makes one request on behalf of some calls, within the model's limits and the
// budget, and tries again while that may help. save records what the request got.
func (m *model) send(ctx context.Context, calls []*call, request func(context.Context) error, save func() (llm.Usage, error)) error {
	var likely, most llm.Usage
	for _, c := range calls {
		likely, most = likely.Plus(c.likely()), most.Plus(c.most())
	}
	if limit := m.config.TokensPerMinute; limit > 0 && likely.Total() > limit {
		return fmt.Errorf("%s: a request of about %d tokens, its cap on the reply included, can never fit tokens_per_minute = %d", m.name, likely.Total(), limit)
	}
	select {
	case m.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	leave := sync.OnceFunc(func() { <-m.slots })
	defer leave()
	return m.retrying(ctx, func() error {
		if starter, ok := m.provider.(llm.Starter); ok {
			if err := starter.Start(ctx, calls[0].request.Chat == nil); err != nil {
				return err
			}
		}
		held, err := m.reserve(ctx, len(calls), most)
		if err != nil {
			return err
		}
		if err := m.pacer.Wait(ctx, likely.Total()); err != nil {
			held.release()
			return err
		}
		m.desk.open.Add(1)
		defer m.desk.open.Add(-1)
		if halted := m.desk.halted.Load(); halted != nil {
			held.release()
			return halted
		}
		if err := m.timed(ctx, request); err != nil {
			if ctx.Err() != nil || llm.ClassOf(err) == llm.Lost {
				held.forfeit()
			} else {
				held.release()
			}
			return err
		}
		defer time.AfterFunc(timeToWrite, leave).Stop()
		usage, err := save()
		held.settle(usage)
		return err
	})
}

func (m *model) timed(ctx context.Context, request func(context.Context) error) error {
	limit := time.Duration(min(m.config.Timeout, 1e9) * float64(time.Second))
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := request(timed)
	if err != nil && ctx.Err() == nil && timed.Err() != nil {
		return &llm.Error{Class: llm.Lost, Message: fmt.Sprintf("no reply within the timeout of %v", limit)}
	}
	return err
}

// retrying calls try until it works, or until trying again is pointless.
func (m *model) retrying(ctx context.Context, try func() error) error {
	for tries := 1; ; tries++ {
		if halted := m.desk.halted.Load(); halted != nil {
			return halted
		}
		err := try()
		switch {
		case err == nil:
			m.health.succeeded()
			return nil
		case IsFatal(err):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		}
		failure, _ := errors.AsType[*llm.Error](err)
		if failure == nil || !failure.Passing() || tries > m.config.Retries ||
			(failure.Class == llm.Unreachable && tries >= triesToReach && !m.health.everSucceeded()) {
			return m.giveUp(err, tries)
		}
		if failure.RetryAfter > longestRetryAfter {
			return m.halt(fmt.Errorf("%w; it asks for a wait of %v, so run again then to resume", err, failure.RetryAfter.Round(time.Second)))
		}
		pause := min(firstPause<<min(tries-1, 20), longestPause)
		pause = pause/2 + rand.N(pause/2+1)
		if failure.RetryAfter > 0 {
			pause = max(failure.RetryAfter, pause/4)
			m.pacer.Hold(failure.RetryAfter)
		}
		if pause >= noticeablePause {
			m.desk.warnOnce(topic{m.name, time.Now().Truncate(time.Minute).String()}, "%s: %v; waiting %v", m.name, err, pause.Round(time.Second))
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// giveUp decides whether a call's failure is its item's alone, or the run's.
func (m *model) giveUp(err error, tries int) error {
	if tries > 1 {
		err = fmt.Errorf("%w (tried %d times)", err, tries)
	}
	switch llm.ClassOf(err) {
	case llm.Fatal, llm.Unreachable:
		return m.halt(err)
	case llm.TooLong:
	default:
		if m.health.failed() >= hopelessCalls {
			return m.halt(fmt.Errorf("%d calls in a row failed, the last with: %w", hopelessCalls, err))
		}
	}
	return fmt.Errorf("%s: %w", m.name, err)
}

// health follows how a model's calls end.
type health struct {
	mu      sync.Mutex
	worked  bool
	failing int
}

func (h *health) succeeded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.worked, h.failing = true, 0
}

// failed returns how many calls in a row have now failed.
func (h *health) failed() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failing++
	return h.failing
}

func (h *health) everSucceeded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.worked
}
