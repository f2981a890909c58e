package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
)

// A Change says how a stage, an item or a file differs.
type Change string

// These are the kinds of Change.
const (
	Added      Change = "added"
	Removed    Change = "removed"
	Changed    Change = "changed"
	Relabelled Change = "relabelled"
)

// A StageDiff is how a stage or an output differs between two runs or locks.
type StageDiff struct {
	Name   string `json:"name"`
	Change Change `json:"change"`
	// KeyChanges lists the parameters, files and inputs that changed.
	KeyChanges []string   `json:"recipe,omitempty"`
	Items      []ItemDiff `json:"items,omitempty"`
	// Same counts the items that are equal. Unknown counts the items that one side did not compute.
	Same    int `json:"same"`
	Unknown int `json:"unknown,omitempty"`
	// Unnamed counts the items of groups that differ, beyond the one that each such group's entry in Items stands for.
	Unnamed int `json:"unnamed,omitempty"`

	was, now *Lock
}

// An ItemDiff says how one item differs. After StageDiff.KeepLargest, CellCount counts the cells that differ and Cells
// holds the largest changes.
type ItemDiff struct {
	Result    string `json:"result,omitempty"`
	ID        string `json:"id"`
	Change    Change `json:"change"`
	Cells     []Cell `json:"cells,omitempty"`
	CellCount int    `json:"cell_count,omitempty"`
	// Among is set if the items that differ cannot be named. It is the size of their group, which ID then describes.
	Among int `json:"among,omitempty"`

	// was or now is nil if that side lacks the item, or pins only its group.
	was, now *LockedItem
	// With Among, group is the group's index and example is one of its ids, if any is known.
	group   int
	example string
}

// Compared counts the items that both sides know of.
func (d *StageDiff) Compared() int { return d.Same + len(d.Items) + d.Unnamed }

// A Difference is all that differs between two runs or locks.
type Difference struct {
	Vars   []string    `json:"vars"`
	Stages []StageDiff `json:"stages"`
	// Outputs says which files differ, as "out/means.csv changed".
	Outputs []string `json:"outputs"`
	Checks  []string `json:"checks"`
	// Incomplete means that one side did not run its whole pipeline. Stages that it never reached are not listed.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Empty reports whether nothing was found to differ.
func (d Difference) Empty() bool { return len(d.Vars)+len(d.Stages)+len(d.Outputs)+len(d.Checks) == 0 }

// Diff compares two locks by their digests. StageDiff.Cells looks into the items that differ.
func Diff(was, now *Lock) Difference {
	d := Difference{
		Vars:       changedEntries(was.Vars, now.Vars),
		Stages:     []StageDiff{},
		Outputs:    changedOutputs(was, now),
		Checks:     changedChecks(was, now),
		Incomplete: was.Incomplete || now.Incomplete,
	}
	for _, s := range now.Stages {
		old := was.stage(s.Name)
		if old == nil {
			if !was.Incomplete {
				d.Stages = append(d.Stages, StageDiff{Name: s.Name, Change: Added})
			}
			continue
		}
		diff := StageDiff{Name: s.Name, Change: Changed, KeyChanges: key.Texts(keyChanges(old, s)), was: was, now: now}
		for _, result := range s.Results {
			diff.addResult(cmp.Or(old.result(result.Name), &LockedResult{}), result)
			diff.Items = slices.DeleteFunc(diff.Items, diff.countSameContent)
		}
		if len(diff.KeyChanges)+len(diff.Items) > 0 {
			d.Stages = append(d.Stages, diff)
		}
	}
	for _, s := range was.Stages {
		if now.stage(s.Name) == nil && !now.Incomplete {
			d.Stages = append(d.Stages, StageDiff{Name: s.Name, Change: Removed})
		}
	}
	return d
}

// countSameContent reports whether two locks say that a file holds the same in other bytes, and then counts it as the
// same.
func (d *StageDiff) countSameContent(it ItemDiff) bool {
	same := it.Change == Changed && it.was != nil && it.now != nil && it.was.Content != nil && it.now.Content != nil &&
		*it.was.Content == *it.now.Content
	if same {
		d.Same++
	}
	return same
}

func changedChecks(was, now *Lock) []string {
	changes := changedEntries(was.outcomesKnownTo(now), now.outcomesKnownTo(was))
	for _, name := range slices.Sorted(maps.Keys(now.Checks)) {
		if change := conditionChange(was.Checks[name].Condition, now.Checks[name].Condition); change != "" {
			changes = append(changes, name+": "+change)
		}
	}
	return changes
}

// conditionChange says how a check's condition changed. It returns "" if it did not, or if one side does not say.
func conditionChange(was, now string) string {
	if was == now || was == "" || now == "" {
		return ""
	}
	was, now = shortenPair(was, now, 50, 100)
	return fmt.Sprintf("its condition was `%s`, and is now `%s`", was, now)
}

// outcomesKnownTo returns the outcomes of the lock's checks, without those that the other side may never have reached.
func (l *Lock) outcomesKnownTo(other *Lock) map[string]history.CheckOutcome {
	outcomes := map[string]history.CheckOutcome{}
	for name, check := range l.Checks {
		if !other.Incomplete || other.Checks[name].Outcome != "" {
			outcomes[name] = check.Outcome
		}
	}
	return outcomes
}

// changedOutputs matches outputs by path, because renaming an output block does not change its files.
func changedOutputs(was, now *Lock) []string {
	changes := []string{}
	for _, o := range now.Outputs {
		switch old := was.outputAt(o.Path); {
		case old == nil && !was.Incomplete:
			changes = append(changes, o.Path+" "+string(Added))
		case old != nil && !old.Unwritten && !o.Unwritten:
			var files StageDiff
			files.add("", old.Files, o.Files)
			if len(slices.DeleteFunc(files.Items, files.countSameContent)) > 0 {
				changes = append(changes, o.Path+" "+string(Changed))
			}
		}
	}
	for _, o := range was.Outputs {
		if now.outputAt(o.Path) == nil && !now.Incomplete {
			changes = append(changes, o.Path+" "+string(Removed))
		}
	}
	return changes
}

// ChangedVars says how a run's variables differ from the lock's.
func (l *Lock) ChangedVars(run *history.Run) []string { return changedEntries(l.Vars, run.Vars) }

func changedEntries[T ~string](was, now map[string]T) []string {
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	changes := []string{}
	for _, name := range slices.Compact(names) {
		if was[name] != now[name] {
			changes = append(
				changes,
				fmt.Sprintf("%s %s → %s", name, cmp.Or(was[name], "unset"), cmp.Or(now[name], "unset")),
			)
		}
	}
	return changes
}

// keyChanges lists the key parts that differ between two stages. A change of input or of group_by is reported as a
// change of parameter.
func keyChanges(was, now *LockedStage) []key.Change {
	changes := key.Diff(was.Fingerprint, now.Fingerprint)
	wiring := changedEntries(was.Inputs, now.Inputs)
	wiring = append(
		wiring,
		changedEntries(map[string]string{"group_by": was.GroupBy}, map[string]string{"group_by": now.GroupBy})...)
	for _, text := range wiring {
		changes = append(changes, key.Change{Class: key.Param, Text: text})
	}
	return changes
}

// add matches two lists of items by id, and records their differences. An item counts as unknown if the other side has
// a placeholder that may stand for it.
func (d *StageDiff) add(result string, was, now []LockedItem) {
	old, oldPlaceholders := indexItems(was)
	fresh, freshPlaceholders := indexItems(now)
	for i := range was {
		a := &was[i]
		switch b := fresh[a.ID]; {
		case a.State != item.Ready:
		case b == nil && covered(freshPlaceholders, a.ID):
			d.Unknown++
		case b == nil:
			d.Items = append(d.Items, ItemDiff{Result: result, ID: a.ID, Change: Removed, was: a})
		case a.Digest != b.Digest || a.Edited:
			d.Items = append(d.Items, ItemDiff{Result: result, ID: a.ID, Change: Changed, was: a, now: b})
		case a.Labels != b.Labels:
			d.Items = append(d.Items, ItemDiff{Result: result, ID: a.ID, Change: Relabelled, was: a, now: b})
		default:
			d.Same++
		}
	}
	for i := range now {
		switch b := &now[i]; {
		case b.State != item.Ready || old[b.ID] != nil:
		case covered(oldPlaceholders, b.ID):
			d.Unknown++
		default:
			d.Items = append(d.Items, ItemDiff{Result: result, ID: b.ID, Change: Added, now: b})
		}
	}
}

func indexItems(items []LockedItem) (ready, placeholders map[string]*LockedItem) {
	ready, placeholders = make(map[string]*LockedItem, len(items)), map[string]*LockedItem{}
	for i := range items {
		if it := &items[i]; it.State == item.Ready {
			ready[it.ID] = it
		} else if placeholders[it.ID] == nil || it.Many {
			placeholders[it.ID] = it
		}
	}
	return ready, placeholders
}

// covered reports whether a placeholder stands for the id, either directly or as the item that it would be split from.
func covered(placeholders map[string]*LockedItem, id string) bool {
	if placeholders[id] != nil {
		return true
	}
	for id != "" {
		id = id[:max(0, strings.LastIndexByte(id, '/'))]
		if placeholder := placeholders[id]; placeholder != nil && placeholder.Many {
			return true
		}
	}
	return false
}

func compareItems(
	was *Lock,
	wasResult *LockedResult,
	now *Lock,
	nowResult *LockedResult,
	it *ItemDiff,
	tolerance Tolerance,
	keep int,
) (*cellDiff, bool) {
	if it.Change != Changed {
		return nil, false
	}
	a, found := was.value(wasResult, it.was)
	if !found {
		return nil, false
	}
	b, found := now.value(nowResult, it.now)
	if !found {
		return nil, false
	}
	return compareValues(a, b, tolerance, keep)
}
