package history

import (
	"iter"
	"slices"
	"sort"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// Items are a result's items in natural id order: either a list, or chunks that are read when they are needed.
//
// A result of fewer than chunk.Large items is stored as a Collection, and each of its values as a blob. A larger one is
// stored as an index of its chunks. Earlier releases stored a Collection of any length.
type Items struct {
	List   []item.Item
	Chunks []item.ChunkRef
}

// Open reads a result's list, or the index of its chunks.
func (r Result) Open(st store.Reader) (Items, error) {
	list, chunks, err := loadListOrIndex[Collection, []item.ChunkRef](st, r.Digest)
	var pool item.LabelPool
	for i := range list {
		list[i].Labels = pool.Share(list[i].Labels)
	}
	return Items{list, chunks}, err
}

// Load reads all of a result's items.
func (r Result) Load(st store.Reader) ([]item.Item, error) {
	items, err := r.Open(st)
	if err != nil {
		return nil, err
	}
	return items.Load(st)
}

// All yields a result's items, as Items.All does.
func (r Result) All(st store.Reader) iter.Seq2[item.Item, error] {
	items, err := r.Open(st)
	if err != nil {
		return func(yield func(item.Item, error) bool) { yield(item.Item{}, err) }
	}
	return items.All(st)
}

// All yields the items, and holds only one chunk in memory. An error is the last thing that it yields.
func (c Items) All(from item.Opener) iter.Seq2[item.Item, error] {
	return func(yield func(item.Item, error) bool) {
		for _, it := range c.List {
			if !yield(it, nil) {
				return
			}
		}
		for _, ref := range c.Chunks {
			loaded, err := ref.Load(from)
			if err != nil {
				yield(item.Item{}, err)
				return
			}
			for i := range loaded.Len() {
				if !yield(item.At(loaded, i), nil) {
					return
				}
			}
		}
	}
}

// Load returns all of the items. The caller must not change them.
func (c Items) Load(from item.Opener) ([]item.Item, error) {
	if c.Chunks == nil {
		return c.List, nil
	}
	return item.LoadChunks(from, c.Chunks...)
}

// LoadVisible is Load for a reader that needs only some labels. The items may lack the others.
func (c Items) LoadVisible(from item.Opener, labels []string) ([]item.Item, error) {
	if c.Chunks == nil {
		return c.List, nil
	}
	return item.Visibility{Labels: labels}.LoadChunks(from, c.Chunks...)
}

// Count returns how many items are ready, and how many are placeholders.
func (c Items) Count() (ready, placeholders int) {
	for i := range c.List {
		if c.List[i].State == item.Ready {
			ready++
		}
	}
	placeholders = len(c.List) - ready
	for _, ref := range c.Chunks {
		ready, placeholders = ready+ref.Items, placeholders+ref.Placeholders
	}
	return ready, placeholders
}

// HasUnknownIDs reports whether a placeholder stands for several items.
func (c Items) HasUnknownIDs() bool {
	return slices.ContainsFunc(c.List, func(it item.Item) bool { return it.Many }) ||
		slices.ContainsFunc(c.Chunks, func(ref item.ChunkRef) bool { return ref.Many })
}

// An IDRange is the ids from From up to To, without To. If To is empty, the range has no end.
type IDRange struct{ From, To string }

// Only returns a narrow range that includes an id. It may also hold ids that differ only in leading zeros.
func Only(id string) IDRange { return IDRange{id, id + "\x01"} }

// Narrow returns those of some sorted elements whose ids, from first to last, overlap the range.
func Narrow[T any](sorted []T, ids IDRange, first, last func(*T) string) []T {
	sorted = sorted[sort.Search(len(sorted), func(i int) bool { return table.Natural(last(&sorted[i]), ids.From) >= 0 }):]
	if ids.To == "" {
		return sorted
	}
	return sorted[:sort.Search(len(sorted), func(i int) bool { return table.Natural(first(&sorted[i]), ids.To) >= 0 })]
}

// ChunksIn returns the chunks that may have ids in a range.
func (c Items) ChunksIn(ids IDRange) []item.ChunkRef {
	return Narrow(c.Chunks, ids,
		func(ref *item.ChunkRef) string { return ref.First }, func(ref *item.ChunkRef) string { return ref.Last })
}

// In returns the items whose ids are in a range. The caller must not change them.
func (c Items) In(from item.Opener, ids IDRange) (list []item.Item, err error) {
	if list = c.List; c.Chunks != nil {
		list, err = item.LoadChunks(from, c.ChunksIn(ids)...)
	}
	id := func(it *item.Item) string { return it.ID }
	return Narrow(list, ids, id, id), err
}

// Find looks an id up.
func (c Items) Find(from item.Opener, id string) (item.Item, bool, error) {
	near, err := c.In(from, Only(id))
	it, found := item.Find(near, id)
	return it, found, err
}

// Without leaves out the chunks that another collection has too, so that two large collections are quickly compared.
// It keeps the chunks with placeholders.
func (c Items) Without(other Items) Items {
	shared := make(map[store.Digest]bool, len(other.Chunks))
	for _, ref := range other.Chunks {
		shared[ref.Digest] = ref.Placeholders == 0
	}
	c.Chunks = slices.DeleteFunc(slices.Clone(c.Chunks), func(ref item.ChunkRef) bool { return shared[ref.Digest] })
	return c
}

// Put stores the items in the form that suits their number, and makes them the result's. It returns them in that form.
func (r *Result) Put(st store.ReadWriter, c Items) (_ Items, err error) {
	r.Items, r.Placeholders = c.Count()
	if r.Items+r.Placeholders >= chunk.Large {
		if c.Chunks == nil {
			if c.Chunks, err = item.PutChunks(st, c.List); err != nil {
				return c, err
			}
		}
		r.Digest, err = putIndex(st, c.Chunks)
		return Items{Chunks: c.Chunks}, err
	}
	list, err := c.Load(st)
	for i := 0; i < len(list) && err == nil; i++ {
		if list[i].State == item.Ready {
			err = list[i].Ref.Store(st)
		}
	}
	if err == nil {
		r.Digest, err = Put(st, Collection(list))
	}
	return Items{List: list}, err
}
