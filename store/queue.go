package store

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// commitAfter is the most finished work that a kill can lose.
	commitAfter = 250 * time.Millisecond
	// commitAt bounds the memory that waiting writes take.
	commitAt = 4 << 20
	// pairOverhead is about what a waiting write takes beyond its bytes.
	pairOverhead = 128
)

// A queue stands before the index and commits writes in groups, in order.
// Reads through it see the writes that wait.
type queue struct {
	index *index
	packs *packs

	committing sync.Mutex // held for a whole commit; taken before mu
	commitErr  error

	mu      sync.RWMutex
	waiting []pair
	size    int
	latest  map[string][]byte // of waiting
	leaving map[string][]byte // of the commit in progress, or of one that failed
	timer   *time.Timer
	failure error
}

// fail makes err, unless it is nil, the answer to every later write.
func (q *queue) fail(err error) error {
	if err == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure == nil {
		q.failure = nameFullDisk(err)
	}
	return q.failure
}

func (q *queue) failed() error {
	q.mu.RLock()
	defer q.mu.RUnlock()
	return q.failure
}

// set takes ownership of key and value. No value means a deletion.
func (q *queue) set(key, value []byte) error {
	q.mu.Lock()
	if err := q.failure; err != nil {
		q.mu.Unlock()
		return err
	}
	q.add(key, value)
	full := q.size >= commitAt
	q.mu.Unlock()
	if full {
		return q.commit()
	}
	return nil
}

func (q *queue) add(key, value []byte) {
	if q.latest == nil {
		q.latest = map[string][]byte{}
		if q.index.durable {
			delay := commitAfter
			if q.timer == nil { // Badger then reopens for writing while the caller works, and not while it waits to end
				delay = 0
			}
			q.timer = time.AfterFunc(delay, func() { _ = q.commit() }) // the next write or Flush reports it
		}
	}
	q.waiting = append(q.waiting, pair{key, value})
	q.latest[string(key)] = value
	q.size += 2*len(key) + len(value) + pairOverhead
}

// commit makes the waiting writes durable, packs first. It goes on after other
// writes have failed, so that what was finished before a full disk is kept.
func (q *queue) commit() error {
	q.committing.Lock()
	defer q.committing.Unlock()
	if q.commitErr != nil {
		return q.commitErr
	}
	q.mu.Lock()
	batch := q.waiting
	q.leaving, q.latest, q.waiting, q.size = q.latest, nil, nil, 0
	if q.timer != nil {
		q.timer.Stop()
	}
	q.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	err := q.packs.sync()
	if err == nil {
		err = q.index.write(batch)
	}
	if q.commitErr = q.fail(err); err != nil {
		return q.commitErr
	}
	q.mu.Lock()
	q.leaving = nil
	q.mu.Unlock()
	return nil
}

func (q *queue) uncommitted(key []byte) (value []byte, ok bool) {
	if value, ok = q.latest[string(key)]; !ok {
		value, ok = q.leaving[string(key)]
	}
	return bytes.Clone(value), ok
}

func (q *queue) get(key []byte) ([]byte, error) {
	q.mu.RLock()
	value, ok := q.uncommitted(key)
	q.mu.RUnlock()
	if !ok {
		value = q.index.get(key)
	}
	return value, nil
}

func (q *queue) page(prefix, from []byte) ([]pair, []byte, error) {
	newer := map[string][]byte{}
	start, first := string(prefix), string(from)
	q.mu.RLock()
	for _, writes := range [...]map[string][]byte{q.leaving, q.latest} {
		for key, value := range writes {
			if strings.HasPrefix(key, start) && key >= first {
				newer[key] = value
			}
		}
	}
	q.mu.RUnlock()
	pairs, next := q.index.page(prefix, from)
	if len(newer) == 0 {
		return pairs, next, nil
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool {
		_, replaced := newer[string(p.Key)]
		return replaced
	})
	for key, value := range newer {
		if value != nil && (next == nil || key < string(next)) {
			pairs = append(pairs, pair{[]byte(key), bytes.Clone(value)})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return bytes.Compare(a.Key, b.Key) })
	return pairs, next, nil
}

// deleteIf deletes a key that still has the given value, and says whether it did.
func (q *queue) deleteIf(key, value []byte) bool {
	q.committing.Lock()
	defer q.committing.Unlock()
	now := q.index.get(key)
	q.mu.Lock()
	defer q.mu.Unlock()
	if newer, ok := q.uncommitted(key); ok {
		now = newer
	}
	if now == nil || !bytes.Equal(now, value) {
		return false
	}
	q.add(bytes.Clone(key), nil)
	return true
}
