package view

import (
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/table"
)

// This file reads parts of a result, so that a page about a million items reads only those that it shows.

// open returns a result's list of items, or the index of its chunks.
func (v *View) open(r StageResult) history.Items {
	if r.Result == nil || r.Items == 0 {
		return history.Items{}
	}
	return Cached(v, "collection "+r.Digest.String(), func() (items history.Items, _ int64) {
		v.ReadHistory(func(hist *history.History) (err error) {
			items, err = r.Open(hist.Store)
			return err
		})
		items.List = slices.DeleteFunc(items.List, isPlaceholder)
		return items, 200 * int64(len(items.List)+len(items.Chunks))
	})
}

// isPlaceholder reports whether an item has no value, because its task is pending, was skipped or failed.
func isPlaceholder(it item.Item) bool { return it.State != item.Ready }

// load returns the items of some chunks, without placeholders.
func (v *View) load(key string, chunks ...item.ChunkRef) []item.Item {
	return Cached(v, "items "+key, func() ([]item.Item, int64) {
		items, err := item.LoadChunks(v, chunks...)
		v.Fail(err)
		size := 400 * int64(len(items))
		for _, ref := range chunks {
			size += ref.Size
		}
		return slices.DeleteFunc(items, isPlaceholder), size
	})
}

// Items returns a collection's items, without placeholders.
func (v *View) Items(r StageResult) []item.Item {
	if all := v.open(r); all.Chunks != nil {
		return v.load(r.Digest.String(), all.Chunks...)
	}
	return v.open(r).List
}

// Item returns the item with an id, and whether there is one.
func (v *View) Item(r StageResult, id string) (item.Item, bool) {
	all := v.open(r)
	for _, ref := range all.ChunksIn(history.Only(id)) {
		if it, found := item.Find(v.load(ref.Digest.String(), ref), id); found {
			return it, true
		}
	}
	return item.Find(all.List, id)
}

// ItemsOnPage returns one page of a collection's items, without placeholders. Pages are counted from 1.
func (v *View) ItemsOnPage(r StageResult, number, size int) []item.Item {
	all := v.open(r)
	items, skip := slices.Clone(Paginate(all.List, number, size)), (number-1)*size
	for _, ref := range all.Chunks {
		if skip < ref.Items && len(items) < size {
			own := v.load(ref.Digest.String(), ref)
			items = append(items, Paginate(own[min(skip, len(own)):], 1, size-len(items))...)
		}
		skip = max(0, skip-ref.Items)
	}
	return items
}

// ResultSize returns the total size of a collection's values, in bytes.
func (v *View) ResultSize(r StageResult) int64 {
	all := v.open(r)
	size := StoredSize(all.List)
	for _, ref := range all.Chunks {
		size += ref.ValueBytes
	}
	return size
}

// longTable is the size in bytes from which a table is decoded a page at a time.
const longTable = 1 << 20

// TablePages returns the rows of each page of a result that is one long table, without decoding them. It
// returns nil for any other result.
func (v *View) TablePages(r StageResult) []table.Batch {
	items := v.open(r).List
	if len(items) != 1 || !isBareTable(r, items[0]) || items[0].Ref.Size < longTable || items[0].Ref.Size > MaxTableBytes {
		return nil
	}
	ref := items[0].Ref
	return Cached(v, "pages "+ref.Digest.String(), func() ([]table.Batch, int64) {
		return table.Batches(v.Bytes(ref), RowsPerPage), ref.Size
	})
}

// isBareTable reports whether a result's only item is shown with no extra columns. A table without an id or labels
// needs none, and a corpus's table is shown as it was read.
func isBareTable(r StageResult, it item.Item) bool {
	return it.Ref.Type == stage.TableType && (it.ID == "" && len(it.Labels) == 0 || r.Stage.Kind == history.Corpus)
}
