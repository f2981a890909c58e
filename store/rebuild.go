package store

import (
	"errors"
	"os"
)

func (s *Store) openIndex() error {
	err := s.index.open()
	if errors.Is(err, ErrDamaged) {
		return s.rebuild(err)
	}
	return err
}

// withIndex commits what waits, then runs a job with the index to itself. If the job fails, so does the store.
func (s *Store) withIndex(job func() error) error {
	if err := s.Flush(); err != nil {
		return err
	}
	s.queue.committing.Lock()
	defer s.queue.committing.Unlock()
	s.queue.commitErr = s.queue.fail(s.index.exclusively(job))
	return s.queue.commitErr
}

// rebuild replaces a closed index that is damaged with what can be saved of it. Records do not depend on it.
func (s *Store) rebuild(cause error) error {
	s.suspect("%v; the index was rebuilt, and the results that it lost will be recomputed", cause)
	x := s.index
	x.unsound.Store(false)
	fresh := x.dir + ".new"
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	if err := x.salvage(fresh); err != nil {
		return errors.Join(err, os.RemoveAll(fresh))
	}
	if err := os.RemoveAll(x.dir); err != nil {
		return err
	}
	if err := os.Rename(fresh, x.dir); err != nil {
		return err
	}
	return x.open()
}

// compactIndex frees the space of deleted keys, which Badger does only when it merges tables.
func (s *Store) compactIndex() error {
	return s.withIndex(func() error {
		x := s.index
		if !x.writable || x.disk.need(0) != nil {
			return nil
		}
		if err := x.close(); err != nil { // turns the log into a table
			return err
		}
		if err := checkTables(x.dir, true); errors.Is(err, ErrDamaged) {
			return s.rebuild(err)
		}
		if err := x.start(true); err != nil {
			return err
		}
		return errors.Join(x.db.Flatten(1), x.close(), s.openIndex())
	})
}
