package audit

import (
	"cmp"
	"encoding/hex"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A storedList is a result of a run, in its store.
type storedList struct {
	result history.Result
	store  store.Reader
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
	items, err := s.result.Load(s.store)
	var pinned storedItem
	for i := 0; err == nil && i < len(items); i++ {
		it := &items[i]
		pinned = storedItem{ref: it.Ref}
		pinned.LockedItem = LockedItem{ID: it.ID, Digest: PinOf(it.Ref.Digest), State: it.State, Many: it.Many}
		if len(it.Labels) > 0 {
			pinned.labelKey = key.New("labels").Labels(it.Labels).Key()
			pinned.Labels = hex.EncodeToString(pinned.labelKey[:8])
		}
		err = visit(&pinned)
	}
	return err
}

// digest identifies the list, which may be nil.
func (s *storedList) digest() store.Digest {
	if s == nil {
		return store.Digest{}
	}
	return s.result.Digest
}

// pinResult lists a result's items or, if there are many, groups them. labelEach keeps each item's labels apart, and
// otherwise the result has one digest for all. Figures are always listed, since each needs its Content.
func pinResult(list *storedList, labelEach bool) (*LockedResult, error) {
	result := &LockedResult{Name: list.result.Name, stored: list}
	var groups *grouper
	if list.result.Items+list.result.Placeholders > maxListed && list.result.Role != figureRole {
		groups = &grouper{}
	}
	var labels key.Key
	err := list.each(func(it *storedItem) error {
		result.Type = cmp.Or(result.Type, it.ref.Type)
		result.failed = result.failed || it.State == item.Failed
		if it.Labels != "" && !labelEach {
			labels = key.New("labelled").Digest(labels).Text(it.ID).Digest(it.labelKey).Key()
		}
		if groups != nil {
			groups.add(&it.LockedItem)
			return nil
		}
		if !labelEach {
			it.Labels = ""
		}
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
