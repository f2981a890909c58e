package sched

import (
	"sync"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// A feed passes one of a stage's results to the stages that read it. They get the whole collection when the feed is
// closed. Before that they get its first finished items, so that they can start early, while the stage that gives them
// is still running.
type feed struct {
	readers []*runner

	mu sync.Mutex
	// early holds items that are ready, in the order in which they came. They never change, so readers share them.
	early []item.Item
	// expected estimates how many items there will be in the end.
	expected int
	// result is set once the feed is closed.
	result *history.Result
	// items returns a closed feed's items. Those of a stage that was reused whole are loaded only if they are read.
	items  func() (history.Items, error)
	reused bool
}

// maxEarly is how many of a result's items are passed on early. The later stages hold a task for each until the feed is
// closed.
const maxEarly = 8192

// extend publishes early items, which must start with those already published. Only the feed's runner may call it.
func (f *feed) extend(items []item.Item, expected int) {
	if len(items) == len(f.early) {
		return
	}
	f.mu.Lock()
	f.early, f.expected = items, max(expected, len(items))
	f.mu.Unlock()
	f.wakeReaders()
}

func (f *feed) close(result history.Result, items history.Items) {
	f.mu.Lock()
	f.result, f.expected = &result, result.Items+result.Placeholders
	f.items = func() (history.Items, error) { return items, nil }
	f.mu.Unlock()
	f.wakeReaders()
}

// reuseWhole closes the feed with a collection that an earlier run stored.
func (f *feed) reuseWhole(result history.Result, st store.Reader) {
	f.mu.Lock()
	f.result, f.expected, f.reused = &result, result.Items, true
	f.items = sync.OnceValues(func() (history.Items, error) { return result.Open(st) })
	f.mu.Unlock()
	f.wakeReaders()
}

func (f *feed) wakeReaders() {
	for _, reader := range f.readers {
		reader.wakeUp()
	}
}

// state reports whether there is anything to read yet, whether the feed is closed, and how many items to expect.
func (f *feed) state() (begun, closed bool, expected int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.early) > 0 || f.result != nil, f.result != nil, f.expected
}

// earlySince returns the early items after the first n. All items of a small reused collection count as early.
func (f *feed) earlySince(n int, st store.Reader) []item.Item {
	f.mu.Lock()
	early, reused := f.early, f.reused
	f.mu.Unlock()
	if !reused {
		return early[n:]
	}
	if n > 0 || f.result.Items > maxEarly {
		return nil
	}
	all, _ := f.load(st) // The error comes again when the closed feed is read.
	return all
}

// load returns all items of a closed feed.
func (f *feed) load(st store.Reader) ([]item.Item, error) {
	items, err := f.items()
	if err != nil {
		return nil, err
	}
	return items.Load(st)
}
