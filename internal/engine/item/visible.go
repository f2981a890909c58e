package item

import (
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/key"
)

// A Visibility says what a task can see of one input's items, beside their values.
type Visibility struct {
	IDs bool
	// Labels is the stage's Spec.Labels.
	Labels []string
}

// VisibilityOf returns the visibility of an input. many means that a task gets many of its items, and so their ids.
func VisibilityOf(labels []string, many bool) Visibility {
	return Visibility{IDs: many || slices.Contains(labels, stage.IDLabel), Labels: labels}
}

// Shows reports whether a label is visible.
func (v Visibility) Shows(name string) bool {
	return slices.Contains(v.Labels, name) || slices.Contains(v.Labels, stage.AllLabels)
}

// Of returns those of an item's labels that are visible.
func (v Visibility) Of(labels map[string]string) map[string]string {
	if slices.Contains(v.Labels, stage.AllLabels) {
		return labels
	}
	var visible map[string]string
	for _, name := range v.Labels {
		if value, ok := labels[name]; ok {
			if visible == nil {
				visible = map[string]string{}
			}
			visible[name] = value
		}
	}
	return visible
}

// Key hashes all that is visible of some items.
func (v Visibility) Key(items []Item) key.Key {
	b := key.New("items").Grow(48 * len(items))
	for _, it := range items {
		if v.IDs {
			b.Text(it.ID)
		} else {
			b.Text("")
		}
		b.Labels(v.Of(it.Labels)).Number(int(it.Ref.Type)).Digest(it.Ref.Digest)
	}
	return b.Key()
}

// TaskKey returns the key of a task. input returns the name of each input, and its Visibility's Key.
func TaskKey(fingerprint key.Key, missing, inputs int, input func(i int) (string, key.Key)) key.Key {
	b := key.New("task").Digest(fingerprint).Number(missing)
	for i := range inputs {
		param, visible := input(i)
		b.Text(param).Digest(visible)
	}
	return b.Key()
}
