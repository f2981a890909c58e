// Package item defines the items of a collection as the engine holds them: an id, labels and a reference to a stored
// value. Stages see stage.Item instead. Start at Item.
package item

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// A Ref names a value. Read it with Value, since a small value may be inline and not in the store as a blob.
type Ref struct {
	_      struct{} `cbor:",toarray"`
	Digest store.Digest
	Size   int64
	Type   stage.Type
	// Inline holds the bytes of a small value, if they are at hand. Compare references with Same, which ignores it.
	Inline string `cbor:"-"`
}

// Same reports whether two references name the same value.
func (r Ref) Same(other Ref) bool { return r.Digest == other.Digest && r.Type == other.Type }

func (r Ref) isInline() bool { return int64(len(r.Inline)) == r.Size }

// A State says whether an item has a value. The numbers are stored, so they must not change. An item that is made from
// several others takes the highest of their states.
type State uint8

// The states of an item.
const (
	Ready   State = iota
	Pending       // A plan did not run its task.
	Skipped       // The run left it out, or was stopped first.
	Failed        // Its task failed, or a task that it needs did.
)

// An Item is a member of a collection. Unless its State is Ready, it is a placeholder and has no value.
type Item struct {
	_      struct{} `cbor:",toarray"`
	ID     string
	Labels map[string]string
	Ref    Ref
	State  State
	// Many marks a placeholder that stands for several items whose ids are not known.
	Many bool
}

// Sort puts items in natural id order.
func Sort(items []Item) { slices.SortFunc(items, byID) }

func byID(a, b Item) int { return table.Natural(a.ID, b.ID) }

// Label returns one of the item's labels. The id counts as a label named "id".
func (it *Item) Label(name string) (string, bool) {
	if value, ok := it.Labels[name]; ok || name != stage.IDLabel {
		return value, ok
	}
	return it.ID, true
}

// Within reports whether id equals ancestor or lies below it, as "emma/3" lies below "emma".
func Within(id, ancestor string) bool {
	rest, ok := strings.CutPrefix(id, ancestor)
	return ok && (rest == "" || rest[0] == '/')
}

// Find looks an id up in sorted items.
func Find(items []Item, id string) (Item, bool) {
	i, ok := slices.BinarySearchFunc(items, id, func(it Item, id string) int { return table.Natural(it.ID, id) })
	if !ok {
		return Item{}, false
	}
	return items[i], true
}

// Worst returns the highest state among the items.
func Worst(items []Item) State {
	worst := Ready
	for i := range items {
		worst = max(worst, items[i].State)
	}
	return worst
}

// MaxID is the longest id, in bytes.
const MaxID = 1024

// CheckID refuses an id that cannot be shown on one line, or that would leave its folder if used as a path.
func CheckID(id string) error {
	switch {
	case id == "":
		return fmt.Errorf("an id is empty")
	case len(id) > MaxID:
		return fmt.Errorf("the id %.40q… is longer than %d bytes", id, MaxID)
	case isPlain(id):
		return nil
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("the id %q holds a control character or bytes that are not UTF-8", id)
	case id[0] == '/' || id[0] == '\\':
		return fmt.Errorf("the id %q would leave the output folder", id)
	}
	for part := range strings.FieldsFuncSeq(id, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part == ".." {
			return fmt.Errorf("the id %q would leave the output folder", id)
		}
	}
	return nil
}

// isPlain recognises most valid ids quickly: those of printable ASCII with no dot or slash.
func isPlain(id string) bool {
	for i := range len(id) {
		if c := id[i]; c < ' ' || c > '~' || c == '.' || c == '/' || c == '\\' {
			return false
		}
	}
	return true
}
