package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// maxWarnings bounds the warnings of damage, because one lost pack could fill the terminal with them.
const maxWarnings = 10

var errClosed = errors.New("the store is closed")

// Options configure how a store is opened. Every field is optional.
type Options struct {
	// Command names this process to those that wait for it.
	Command string
	// Waiting is called once if another process has to be waited for.
	Waiting func(Holder)
	// Warn is called when damage is found, from any goroutine.
	Warn func(format string, args ...any)
}

// A Store is an open store whose lock this process holds.
type Store struct {
	baseReader
	dir     string
	options Options
	disk    *diskGuard
	index   *index
	queue   *queue
	lock    *flock.Flock
	server  *server

	suspected atomic.Bool
	warnings  atomic.Int32
	close     func() error
	// appended is set once a record has been appended.
	appended atomic.Bool
}

var _ ReadWriter = (*Store)(nil)

// Open locks and opens the store in dir, creating it if needed. It waits while another process holds the store.
func Open(ctx context.Context, dir string, options Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	current, err := checkFormat(dir)
	if err == nil && !current {
		err = createFolder(dir)
	}
	if err != nil {
		return nil, wrapDiskFull(err)
	}
	lock, err := waitForLock(ctx, dir, options.Waiting)
	if err != nil {
		return nil, wrapDiskFull(err)
	}
	return openLocked(dir, lock, options)
}

// OpenIfFree is like Open for a store that exists, is in the current format and is not held. Otherwise it returns nil,
// and Open says what is wrong, if anything is.
func OpenIfFree(dir string, options Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if current, _ := checkFormat(dir); current {
		if lock, _ := tryLock(dir); lock != nil {
			return openLocked(dir, lock, options)
		}
	}
	return nil, nil //nolint:nilnil // left to Open
}

// newStore makes a Store without touching the disk. A store that is not durable never syncs.
func newStore(dir string, lock *flock.Flock, options Options, durable bool) *Store {
	s := &Store{dir: dir, lock: lock, options: options, disk: &diskGuard{dir: dir, free: freeSpace}}
	s.index = &index{dir: filepath.Join(dir, indexDir), disk: s.disk, durable: durable, onDamage: func(err error) {
		s.reportDamage("%v; what was lost will be recomputed", err)
	}}
	s.baseReader = baseReader{
		indexReader: s,
		packs:       &packs{dir: filepath.Join(dir, packsDir), durable: durable, readers: map[int64]*os.File{}},
		records:     &recordLog{path: filepath.Join(dir, recordsFile), durable: durable},
	}
	s.queue = &queue{index: s.index, packs: s.packs}
	s.close = sync.OnceValue(s.release)
	return s
}

func openLocked(dir string, lock *flock.Flock, options Options) (*Store, error) {
	// The format is checked again, because a newer flow may have used the store while this process waited.
	if err := createFiles(dir); err != nil {
		return nil, errors.Join(wrapDiskFull(err), lock.Unlock())
	}
	removeHolderInfo(dir)
	s := newStore(dir, lock, options, true)
	s.suspected.Store(exists(filepath.Join(dir, suspectFile)))
	err := s.openIndex()
	if err == nil {
		err = s.syncBackup()
	}
	if err == nil {
		err = s.checkRecordsEnd()
	}
	if err != nil {
		return nil, errors.Join(wrapDiskFull(err), s.index.close(), s.records.close(), lock.Unlock())
	}
	s.server = serveSoon(dir, options.Command, s)
	return s, nil
}

// Close implements Reader.
func (s *Store) Close() error { return s.close() }

func (s *Store) release() error {
	if s.server != nil {
		s.server.stop()
	}
	err := s.Flush()
	if s.appended.Load() {
		s.refreshBackup() // a link needs nothing, but a copy is out of date
	}
	_ = s.queue.fail(errClosed)
	s.queue.committing.Lock()
	defer s.queue.committing.Unlock()
	s.queue.commitErr = errClosed
	return errors.Join(
		err,
		wrapDiskFull(s.index.exclusively(s.index.close)),
		s.packs.close(),
		s.records.close(),
		s.lock.Unlock(),
	)
}

// WorkDir implements ReadWriter.
func (s *Store) WorkDir() string { return filepath.Join(s.dir, workDir) }

// Suspect reports whether this or an earlier process has found damage since the last ClearSuspect. If so, entries may
// refer to blobs that are gone.
func (s *Store) Suspect() bool { return s.suspected.Load() }

// ClearSuspect resets Suspect. Call it after repairing the damage.
func (s *Store) ClearSuspect() error {
	if !s.Suspect() {
		return nil
	}
	if err := s.Flush(); err != nil {
		return err
	}
	s.suspected.Store(false)
	return removeIfThere(filepath.Join(s.dir, suspectFile))
}

func (s *Store) reportDamage(format string, args ...any) {
	if !s.suspected.Swap(true) {
		// If this fails, the next process finds the damage itself.
		_ = os.WriteFile(filepath.Join(s.dir, suspectFile), nil, 0o666)
	}
	if s.options.Warn == nil {
		return
	}
	switch n := s.warnings.Add(1); {
	case n <= maxWarnings:
		s.options.Warn(format, args...)
	case n == maxWarnings+1:
		s.options.Warn("more in %s is damaged, and is dropped as it is met", s.dir)
	}
}

func (s *Store) get(key []byte) ([]byte, error) { return s.queue.get(key) }

func (s *Store) page(prefix, from []byte) ([]keyValue, []byte, error) {
	return s.queue.page(prefix, from)
}

func (s *Store) drop(key, value []byte) (bool, error) {
	dropped := s.queue.deleteIf(key, value)
	if dropped {
		s.reportDamage("%v, and will be recomputed", damagedKey(key))
	}
	return dropped, nil
}

// Usage is the disk space that a store takes, in bytes.
type Usage struct {
	Results int64 // The packs and the index.
	Records int64
	Work    int64
}

// Usage measures the store.
func (s *Store) Usage() (Usage, error) {
	var u Usage
	var errs [3]error
	u.Results, errs[0] = folderSize(s.packs.dir)
	u.Results += s.disk.indexSize.Load()
	u.Records, errs[1] = s.records.size()
	u.Work, errs[2] = folderSize(s.WorkDir())
	if err := errors.Join(errs[:]...); err != nil {
		return Usage{}, fmt.Errorf("cannot measure %s: %w", s.dir, err)
	}
	return u, nil
}
