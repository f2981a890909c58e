// Package calls keeps the records of calls to language models: each request and its replies, in the store and in the
// calls file that flow lock writes. It never talks to a provider; package models does that. Start reading at Request
// and Log.
package calls

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/store"
)

// A Log finds replies in the store and in the calls file, and adds new ones to the store.
type Log struct {
	store    store.ReadWriter
	file     *fileIndex
	stamp    string
	seen     *seenReplies
	fileOnly bool
	readOnly bool
	// copies runs the goroutines that copy the file's replies into the store.
	copies errgroup.Group
	// recordRetry is called before a retry's reply is added, because a stored result depends on there being no such
	// reply.
	recordRetry func() error
}

// LogOptions say which replies a Log reads, and whether it may write.
type LogOptions struct {
	// File is the path of the calls file, which need not exist.
	File string
	// MergeConflicts reads both sides of a git merge conflict in File, so that Commit can replace it.
	MergeConflicts bool
	// FileOnly ignores the replies in the store, as an audit of a lock must.
	FileOnly bool
	// ReadOnly keeps the replies in File from being copied into the store.
	ReadOnly bool
	// Audit reads all of File, whatever the store remembers of it.
	Audit bool
}

// OpenLog opens the replies in a store and a calls file.
func OpenLog(st store.ReadWriter, options LogOptions) (*Log, error) {
	var cache indexCache
	if !options.Audit {
		cache = indexCache{store: st, readOnly: options.ReadOnly}
	}
	file, err := openIndex(options.File, options.MergeConflicts, cache)
	if err != nil {
		return nil, err
	}
	l := &Log{store: st, file: file, fileOnly: options.FileOnly, readOnly: options.ReadOnly}
	if l.stamp, err = l.computeStamp(); err != nil {
		file.close()
		return nil, err
	}
	l.seen = &seenReplies{store: st, stamp: l.stamp, readOnly: options.ReadOnly}
	l.copies.SetLimit(ConcurrentAppends)
	l.recordRetry = sync.OnceValue(func() error { return invalidateResults(st) })
	return l, nil
}

// ConcurrentAppends is how many records are appended at once, so that they share one sync to disk.
const ConcurrentAppends = 512

// Find returns the current reply to a request, or nil.
func (l *Log) Find(key store.Digest) (*Record, error) {
	committed, err := l.file.find(key)
	if err != nil {
		return nil, &FatalError{Err: err}
	}
	if l.fileOnly {
		return committed, nil
	}
	h, err := readHistory(l.store, key)
	if err != nil {
		return nil, &FatalError{Err: err}
	}
	record := h.current(committed)
	if record == nil {
		return nil, h.damage // report damage, and let the user choose to pay again
	}
	isCommitted := committed.ID() == record.reply
	for _, other := range h.replies {
		if other.Answer.Served != record.Answer.Served && !h.isRetired(other) && !isCommitted {
			record.laterModel = other.Answer.Served
		}
	}
	if err := l.seen.add(record, isCommitted); err != nil {
		return nil, &FatalError{Err: err}
	}
	return record, nil
}

// Add records a reply, and returns once it is on disk.
func (l *Log) Add(key store.Digest, record *Record) error {
	if record.Request != nil && record.Request.Retry {
		if err := l.recordRetry(); err != nil {
			return err
		}
	}
	record.reply = record.Answer.id()
	if err := appendRecord(l.store, key, record); err != nil {
		return err
	}
	return l.seen.add(record, false)
}

// CopyToStore copies a reply that only the calls file holds into the store, in the background. The file omits
// requests, so newRecord supplies the request.
func (l *Log) CopyToStore(key store.Digest, committed *Record, newRecord func(*Answer) *Record) {
	if l.readOnly || !committed.onlyInFile() || committed.kept.Swap(true) {
		return
	}
	record := newRecord(committed.Answer)
	record.Model, record.Server, record.Cost, record.Time = committed.Model, committed.Server, committed.Cost, time.Time{}
	// It is encoded here, since a new goroutine would first have to grow its stack.
	data, err := encodeRecord(record)
	l.copies.Go(func() error {
		if err == nil && record.Request.Retry {
			err = l.recordRetry()
		}
		if err != nil {
			return err
		}
		return l.store.Append(key, data)
	})
}

// changesKey is the key under which each event that can change the current reply is recorded.
func changesKey() store.Digest { return store.Sum([]byte("flow calls: changes")) }

// invalidateResults changes the Stamp, so that the next run checks the replies behind each cached result again.
func invalidateResults(st store.ReadWriter) error {
	return st.Append(changesKey(), fmt.Appendf(nil, `{"flow_calls_changed":%q}`, time.Now().UTC().Format(time.RFC3339Nano)))
}

// Stamp returns a string that changes whenever Find may return another reply to a request that it has answered.
func (l *Log) Stamp() string { return l.stamp }

func (l *Log) computeStamp() (string, error) {
	changes, err := l.store.Records(changesKey())
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return "", err
	}
	hash := blake3.New()
	_, _ = hash.Write(l.file.digest[:]) // writing to a hash cannot fail
	for _, change := range changes {
		_, _ = hash.Write(change)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil)), nil
}

// PinnedWeights returns the identity that the calls file holds for the named weights, or nil.
func (l *Log) PinnedWeights(name string) (map[string]string, error) {
	pins, err := l.file.pins()
	return pins[name], err
}

// Close waits for the copies that CopyToStore began.
func (l *Log) Close() error {
	l.file.close()
	return l.copies.Wait()
}
