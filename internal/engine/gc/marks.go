package gc

import (
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// marks is the set of blobs and tasks to keep, built by the mark phase of mark and sweep.
type marks struct {
	store  *store.Store
	pinned func(store.Digest) bool
	blobs  map[store.Digest]bool
	tasks  map[key.Key]bool
	size   int64
	// listed holds the tasks that appear in some run's history. It is nil unless a pipeline's last run was killed. A
	// task that is not listed may then belong to that run.
	listed map[key.Key]bool
	// opened holds the collections, chunks and task lists whose contents have been marked too. chunksMarked holds those
	// whose chunks and parts have been.
	opened, chunksMarked map[store.Digest]bool
	// undo holds a function for each mark since the last checkpoint, which removes that mark.
	undo []func()
}

func (m *marks) keeps(digest store.Digest) bool { return m.blobs[digest] || m.pinned(digest) }

// mark adds k to a set, so that it can be undone, and reports whether k is new.
func mark[K comparable](m *marks, set map[K]bool, k K) (fresh bool) {
	if set[k] {
		return false
	}
	set[k] = true
	m.undo = append(m.undo, func() { delete(set, k) })
	return true
}

func (m *marks) blob(digest store.Digest) {
	if mark(m, m.blobs, digest) {
		size, _ := m.store.BlobSize(digest)
		m.size += size
	}
}

// checkpoint returns a function that takes back the marks made after it.
func (m *marks) checkpoint() func() {
	size := m.size
	m.undo = nil
	return func() {
		for _, undo := range m.undo {
			undo()
		}
		m.size = size
	}
}

// run marks a run's history: the run itself, its task lists and its collections. With values, it also marks everything
// that the run computed.
func (m *marks) run(e storedRun, values bool) error {
	digest, _, err := e.history.Digest(e.run.Number)
	if err != nil {
		return err
	}
	m.blob(digest)
	for _, s := range e.run.Stages {
		if err := m.lists(s); err != nil {
			return err
		}
		if values {
			if err := m.values(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// lists marks a stage's task list and collections, with their parts and chunks.
func (m *marks) lists(s *history.StageRun) error {
	m.blob(s.TaskList)
	if mark(m, m.chunksMarked, s.TaskList) {
		list, err := s.Parts(m.store)
		if unlessLost(err) != nil {
			return err
		}
		for _, part := range list.Parts {
			for _, digest := range part.Blobs() {
				m.blob(digest)
			}
		}
	}
	for _, result := range s.Results {
		if m.blob(result.Digest); !mark(m, m.chunksMarked, result.Digest) {
			continue
		}
		items, err := result.Open(m.store)
		if unlessLost(err) != nil {
			return err
		}
		for _, ref := range items.Chunks {
			m.blob(ref.Digest)
		}
	}
	return nil
}

// chunkValues marks the values that a chunk names and does not hold.
func (m *marks) chunkValues(ref item.ChunkRef) error {
	if !mark(m, m.opened, ref.Digest) {
		return nil
	}
	c, err := ref.Load(m.store)
	if err != nil {
		return unlessLost(err)
	}
	for i := range c.Len() {
		if v := c.Value(i); !v.Inline {
			m.blob(item.RefOf(v).Digest)
		}
	}
	return nil
}

func (m *marks) values(s *history.StageRun) error {
	for _, failure := range s.Failures {
		if failure.Log != nil {
			m.blob(failure.Log.Digest)
		}
	}
	if mark(m, m.opened, s.TaskList) {
		tasks, err := s.StoredTasks(m.store)
		if unlessLost(err) != nil {
			return err
		}
		for _, t := range tasks {
			mark(m, m.tasks, t.Key)
		}
	}
	for _, result := range s.Results {
		if !mark(m, m.opened, result.Digest) {
			continue
		}
		items, err := result.Open(m.store)
		if unlessLost(err) != nil {
			return err
		}
		for _, it := range items.List {
			m.blob(it.Ref.Digest)
		}
		for _, ref := range items.Chunks {
			if err := m.chunkValues(ref); err != nil {
				return err
			}
		}
	}
	return nil
}
