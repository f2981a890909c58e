package store

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// Badger writes through memory maps, where a full disk is a SIGBUS, so the store stops early.
const (
	// indexReserve, plus room to compact, must be free for Badger to be written at all.
	indexReserve = 32 << 20
	// maxCompaction bounds what one of Badger's compactions writes before it frees anything.
	maxCompaction = 128 << 20
	// headroom is kept above that, so that finished work is committed and gc can run on a full disk.
	headroom = 16 << 20
	// lookEvery is how many bytes are written between two looks at the disk.
	lookEvery = 1 << 20
)

// A disk guards the free space under a store.
type disk struct {
	dir       string
	free      func(dir string) (int64, error)
	indexSize atomic.Int64
	allowance atomic.Int64
}

// need fails unless Badger's reserve would be left after n more bytes.
func (d *disk) need(n int64) error {
	free, err := d.free(d.dir)
	if err != nil {
		return nil //nolint:nilerr // some file systems do not say; their writes still fail when full
	}
	if want := n + indexReserve + min(d.indexSize.Load(), maxCompaction); free < want {
		return fmt.Errorf("%w: %d MiB are free under %s, and writing safely takes %d MiB; free some space or run flow gc, then run again",
			ErrDiskFull, free>>20, d.dir, want>>20+1)
	}
	return nil
}

// lacks reports whether fewer than n bytes are known to be free, with no reserve.
func (d *disk) lacks(n int64) bool {
	free, err := d.free(d.dir)
	return err == nil && free < n
}

// spend is need for results: it keeps the headroom, and seldom asks the system.
func (d *disk) spend(n int) error {
	if d.allowance.Add(-int64(n)) >= 0 {
		return nil
	}
	if err := d.need(int64(n) + headroom); err != nil {
		return err
	}
	d.allowance.Store(lookEvery)
	return nil
}

// nameFullDisk turns the system's own words for a full disk into ErrDiskFull.
func nameFullDisk(err error) error {
	if isFull(err) && !errors.Is(err, ErrDiskFull) {
		return fmt.Errorf("%w: %w", ErrDiskFull, err)
	}
	return err
}
