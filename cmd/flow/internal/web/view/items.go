package view

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// OpenBlob implements item.Opener. It reads the whole blob now, because the store may close afterwards.
func (v *View) OpenBlob(digest store.Digest) (io.ReadCloser, error) {
	data := v.Blob(digest)
	return io.NopCloser(bytes.NewReader(data)), v.Err
}

// Bytes returns the bytes of an item's value.
func (v *View) Bytes(ref item.Ref) []byte {
	if int64(len(ref.Inline)) == ref.Size {
		return []byte(ref.Inline)
	}
	return v.Blob(ref.Digest)
}

// Blob returns the stored bytes with the digest.
func (v *View) Blob(digest store.Digest) (data []byte) {
	v.ReadHistory(func(hist *history.History) (err error) {
		data, err = hist.Store.Blob(digest)
		return err
	})
	return data
}

// decodedSizeFactor is about how much larger a table is in memory than in the store.
const decodedSizeFactor = 8

// ItemTable returns one item as a table. The table has no columns if the item is absent or holds bytes.
func (v *View) ItemTable(r StageResult, id string) *table.Table {
	it, found := v.Item(r, id)
	if !found || it.Ref.Type == stage.BytesType {
		return table.New()
	}
	return Cached(v, "rows "+it.Ref.Digest.String(), func() (*table.Table, int64) {
		rows, err := it.Ref.Value(v).AsTable()
		v.Fail(err)
		if err != nil {
			rows = table.New()
		}
		return rows, decodedSizeFactor * it.Ref.Size
	})
}

// Columns returns the column names of a collection's first table, without decoding its rows.
func (v *View) Columns(r StageResult) []string {
	items := v.ItemsOnPage(r, 1, 1)
	if len(items) == 0 {
		return nil
	} else if items[0].Ref.Type != stage.TableType {
		return v.ItemTable(r, items[0].ID).Columns
	}
	return Cached(v, "columns "+items[0].Ref.Digest.String(), func() ([]string, int64) {
		columns := table.DecodeColumns(v.Bytes(items[0].Ref))
		return columns, 32 * int64(len(columns))
	})
}

// ItemText returns an item's text, or "" if the item is absent or does not hold bytes.
func (v *View) ItemText(r StageResult, id string) string {
	it, found := v.Item(r, id)
	if !found || it.Ref.Type != stage.BytesType {
		return ""
	}
	return strings.ToValidUTF8(string(v.Bytes(it.Ref)), "\uFFFD")
}

// Table returns a whole collection as one table.
func (v *View) Table(r StageResult) *table.Table {
	if r.Result == nil {
		return table.New()
	}
	if items := v.open(r).List; len(items) == 1 && isBareTable(r, items[0]) {
		return v.ItemTable(r, items[0].ID)
	}
	return Cached(v, "stacked "+r.Digest.String(), func() (*table.Table, int64) {
		items := v.Items(r)
		return v.StackItems(items), decodedSizeFactor*StoredSize(items) + 64*int64(len(items))
	})
}

// MaxTableBytes is the size of the largest stored result that can be sorted, filtered or downloaded.
const MaxTableBytes = 256 << 20

// StackItems joins items into one table: the id, then their columns, then their labels. An item that holds bytes
// contributes its size and, outside a report, its text.
func (v *View) StackItems(items []item.Item) *table.Table {
	values, withTexts := item.Values(items, v), !v.InReport() && StoredSize(items) <= MaxTableBytes
	for i, it := range items {
		if it.Ref.Type != stage.BytesType {
			continue
		}
		cells := map[string]any{"bytes": it.Ref.Size}
		if withTexts {
			if data := v.Bytes(it.Ref); isText(data) {
				cells["text"] = string(data)
			}
		}
		values[i].Value = stage.FromJSON(cells)
	}
	labels := slices.DeleteFunc(stage.LabelNames(values), func(name string) bool { return name == stage.IDLabel })
	rows, err := stage.Rows(values, labels...)
	v.Fail(err)
	if err != nil {
		return table.New()
	}
	if len(labels) > 0 {
		from := rows.Index(labels[0])
		rotate(rows.Columns[from:], len(labels))
		for _, row := range rows.Rows {
			rotate(row[from:], len(labels))
		}
	}
	return rows
}

// rotate moves the first n elements to the end.
func rotate[T any](list []T, n int) {
	slices.Reverse(list[:n])
	slices.Reverse(list[n:])
	slices.Reverse(list)
}

// StoredSize returns the total size of the items in the store, in bytes.
func StoredSize(items []item.Item) (size int64) {
	for _, it := range items {
		size += it.Ref.Size
	}
	return size
}
