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

// maxWarnings keeps a lost pack from filling the terminal.
const maxWarnings = 10

var errClosed = errors.New("the store is closed")

// Options say who opens a store. Each may be left out.
type Options struct {
	// Command names this process to those that wait for it.
	Command string
	// Waiting is called once if another process has to be waited for.
	Waiting func(Holder)
	// Warn is told of damage, from any goroutine.
	Warn func(format string, args ...any)
}

// A Store is a store that this process holds.
type Store struct {
	view
	dir     string
	options Options
	disk    *disk
	index   *index
	queue   *queue
	lock    *flock.Flock
	server  *server

	suspected atomic.Bool
	warnings  atomic.Int32
	close     func() error
}

var _ ReadWriter = (*Store)(nil)

// Open takes the store in dir, making it if need be, and waits while another process holds it.
func Open(ctx context.Context, dir string, options Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	current, err := checkFormat(dir)
	if err == nil && !current {
		err = claimFolder(dir)
	}
	if err != nil {
		return nil, nameFullDisk(err)
	}
	lock, err := waitForLock(ctx, dir, options.Waiting)
	if err != nil {
		return nil, nameFullDisk(err)
	}
	return openLocked(dir, lock, options)
}

// assemble makes a Store without touching the disk. One that is not durable never syncs.
func assemble(dir string, lock *flock.Flock, options Options, durable bool) *Store {
	s := &Store{dir: dir, lock: lock, options: options, disk: &disk{dir: dir, free: freeSpace}}
	s.index = &index{dir: filepath.Join(dir, indexDir), disk: s.disk, durable: durable, damaged: func(err error) {
		s.suspect("%v; what was lost will be recomputed", err)
	}}
	s.view = view{
		catalogue: s,
		packs:     &packs{dir: filepath.Join(dir, packsDir), durable: durable, readers: map[int64]*os.File{}},
		records:   &recordLog{path: filepath.Join(dir, recordsFile), durable: durable},
	}
	s.queue = &queue{index: s.index, packs: s.packs}
	s.close = sync.OnceValue(s.release)
	return s
}

func openLocked(dir string, lock *flock.Flock, options Options) (*Store, error) {
	// A newer flow may have had the store while this process waited.
	if err := layOut(dir); err != nil {
		return nil, errors.Join(nameFullDisk(err), lock.Unlock())
	}
	withdrawAnnouncement(dir)
	s := assemble(dir, lock, options, true)
	s.suspected.Store(exists(filepath.Join(dir, suspectFile)))
	err := s.openIndex()
	if err == nil {
		err = s.checkRecordsEnd()
	}
	if err != nil {
		return nil, errors.Join(nameFullDisk(err), s.index.close(), lock.Unlock())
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
	_ = s.queue.fail(errClosed)
	s.queue.committing.Lock()
	defer s.queue.committing.Unlock()
	s.queue.commitErr = errClosed
	return errors.Join(err, nameFullDisk(s.index.exclusively(s.index.close)), s.packs.close(), s.records.close(), s.lock.Unlock())
}

// WorkDir implements ReadWriter.
func (s *Store) WorkDir() string { return filepath.Join(s.dir, workDir) }

// Suspect says whether this or an earlier process met damage, since ClearSuspect.
// Entries may then name blobs that are gone.
func (s *Store) Suspect() bool { return s.suspected.Load() }

// ClearSuspect is for a caller that has made up for the damage.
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

func (s *Store) suspect(format string, args ...any) {
	if !s.suspected.Swap(true) {
		_ = os.WriteFile(filepath.Join(s.dir, suspectFile), nil, 0o666) // else the next process meets the damage itself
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

func (s *Store) page(prefix, from []byte) ([]pair, []byte, error) { return s.queue.page(prefix, from) }

func (s *Store) drop(key, value []byte) (bool, error) {
	dropped := s.queue.deleteIf(key, value)
	if dropped {
		s.suspect("%v, and will be recomputed", damagedKey(key))
	}
	return dropped, nil
}

// Usage is the bytes that a store takes.
type Usage struct {
	Results int64 // packs and the index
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
