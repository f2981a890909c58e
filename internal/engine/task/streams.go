package task

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// watchedBlobs records damage to the values that a task reads, even if the stage ignores the error.
type watchedBlobs struct {
	from item.Opener
	lost atomic.Pointer[error]
}

func (w *watchedBlobs) recordIfLost(err error) error {
	if err != nil && item.Lost(err) {
		w.lost.Store(&err)
	}
	return err
}

func (w *watchedBlobs) OpenBlob(digest store.Digest) (io.ReadCloser, error) {
	stream, err := w.from.OpenBlob(digest)
	if err != nil {
		return nil, w.recordIfLost(err)
	}
	if _, checked := stream.(*store.LoadedBlob); checked {
		return stream, nil
	}
	return &watchedStream{stream: stream, blobs: w}, nil
}

type watchedStream struct {
	stream io.ReadCloser
	blobs  *watchedBlobs
	ended  atomic.Bool
}

func (s *watchedStream) Read(p []byte) (int, error) {
	n, err := s.stream.Read(p)
	if err != nil {
		s.ended.Store(true)
	}
	return n, s.blobs.recordIfLost(err)
}

// Close reads what is left, since the store checks a stream's digest only at its end.
func (s *watchedStream) Close() error {
	var err error
	if !s.ended.Swap(true) {
		_, err = io.Copy(io.Discard, s)
	}
	return errors.Join(err, s.stream.Close())
}

// MaxLog is how much of the end of a task's log is kept.
const MaxLog = 1 << 20

// A tail is a writer that keeps the last MaxLog bytes.
type tail struct {
	mu   sync.Mutex
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*MaxLog {
		t.kept, t.cut = append(t.kept[:0], t.kept[len(t.kept)-MaxLog:]...), true
	}
	return len(p), nil
}

func (t *tail) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.cut && len(t.kept) <= MaxLog {
		return t.kept
	}
	return append([]byte("[the start of this log was dropped]\n"), t.kept[len(t.kept)-MaxLog:]...)
}
