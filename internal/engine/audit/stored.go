package audit

import (
	"cmp"
	"encoding/hex"
	"iter"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A storedList is a result of a run, in its store.
type storedList struct {
	result history.Result
	store  store.Reader
	// narrowed, if set, holds the only items that are wanted. result then counts those.
	narrowed *history.Items
}

// A storedItem is an item of a storedList. labelKey is the digest of which Labels is the start.
type storedItem struct {
	LockedItem
	ref      item.Ref
	labelKey key.Key
}

// each visits the items in natural id order, with their labels' digests. The item is valid only during the visit. This
// is the only place where the package reads a run's list of items.
func (s *storedList) each(visit func(*storedItem) error) error {
	items := s.result.All
	if s.narrowed != nil {
		items = func(st store.Reader) iter.Seq2[item.Item, error] { return s.narrowed.All(st) }
	}
	var pinned storedItem
	for it, err := range items(s.store) {
		if err != nil {
			return err
		}
		pinned = storedItem{ref: it.Ref}
		pinned.LockedItem = LockedItem{ID: it.ID, Digest: PinOf(it.Ref.Digest), State: it.State, Many: it.Many}
		if len(it.Labels) > 0 {
			pinned.labelKey = key.New("labels").Labels(it.Labels).Key()
			pinned.Labels = hex.EncodeToString(pinned.labelKey[:8])
		}
		if err := visit(&pinned); err != nil {
			return err
		}
	}
	return nil
}

// narrow leaves out the chunks that another version of the result, which may be nil, has too.
func (s *storedList) narrow(other *history.Result) error {
	if other == nil {
		return nil
	}
	own, err := s.result.Open(s.store)
	others, otherErr := other.Open(s.store)
	s.narrowed = new(own.Without(others))
	s.result.Items, s.result.Placeholders = s.narrowed.Count()
	return cmp.Or(err, otherErr)
}

// inlineValue returns an item's value if a result holds it in a chunk, where the store cannot find it by its digest.
func inlineValue(st store.Reader, result *history.Result, it *LockedItem) (stage.Value, bool) {
	if result == nil {
		return stage.Value{}, false
	}
	items, _ := result.Open(st) // If they are lost, the value is not found.
	found, _, _ := items.Find(st, it.ID)
	if items.Chunks == nil || PinOf(found.Ref.Digest) != it.Digest || found.Ref.Size > chunk.MaxInline {
		return stage.Value{}, false
	}
	data, err := found.Ref.Value(st).Bytes()
	return inMemory(found.Ref.Type, data), err == nil
}

// digest identifies the list, which may be nil.
func (s *storedList) digest() store.Digest {
	if s == nil {
		return store.Digest{}
	}
	return s.result.Digest
}

// pinResult lists a result's items or, if there are many, groups them. labelsPerItem keeps each item's labels apart, and
// otherwise the result has one digest for all. Figures are always listed, since each needs its Content.
func pinResult(list *storedList, labelsPerItem bool) (*LockedResult, error) {
	result := &LockedResult{Name: list.result.Name, stored: list}
	var groups *grouper
	if list.result.Items+list.result.Placeholders > maxListed && list.result.Role != figureRole {
		groups = &grouper{}
	}
	var labels key.Key
	err := list.each(func(it *storedItem) error {
		result.Type = cmp.Or(result.Type, it.ref.Type)
		result.failed = result.failed || it.State == item.Failed
		if it.Labels != "" && !labelsPerItem {
			labels = key.New("labelled").Digest(labels).Text(it.ID).Digest(it.labelKey).Key()
		}
		if groups != nil {
			groups.add(&it.LockedItem)
			return nil
		}
		if !labelsPerItem {
			it.Labels = ""
		}
		it.ID = strings.Clone(it.ID) // It is a part of its chunk, and would keep that in memory.
		result.Items = append(result.Items, it.LockedItem)
		return nil
	})
	if groups != nil {
		result.Groups = groups.finish()
	}
	if labels != (key.Key{}) {
		result.Labels = hex.EncodeToString(labels[:8])
	}
	return result, err
}
