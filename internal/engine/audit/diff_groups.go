package audit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// This file finds the items in which two results differ, when one or both are pinned in groups.

// A groupSet says which groups are wanted.
type groupSet [groupCount]bool

// members holds a result's items in some of its groups. manyPlaceholders holds each placeholder that stands for several
// items, since those may belong to any group.
type members struct {
	byGroup          [groupCount][]LockedItem
	manyPlaceholders []LockedItem
}

// members returns the items of the wanted groups, or nil if only the groups' checksums are known.
func (r *LockedResult) members(wanted *groupSet) *members {
	var m members
	add := func(it *LockedItem) {
		if group, _ := hashID(it.ID); it.Many {
			m.manyPlaceholders = append(m.manyPlaceholders, *it)
		} else if wanted[group] {
			m.byGroup[group] = append(m.byGroup[group], *it)
		}
	}
	switch {
	case r.Groups == nil:
		for i := range r.Items {
			add(&r.Items[i])
		}
	case r.stored == nil || r.stored.each(func(it *storedItem) error { add(&it.LockedItem); return nil }) != nil:
		return nil
	}
	return &m
}

// maxRunsSearched bounds the stored lists that are read in search of the one that a lock pins.
const maxRunsSearched = 5

// UseStore lets a lock that was read from a file find its values in a store, and the items of its large results in the
// store's runs.
func (l *Lock) UseStore(hist *history.History, st store.Reader) {
	l.Values = st
	for _, s := range l.Stages {
		for _, result := range s.Results {
			if result.Groups != nil {
				result.search = func(except store.Digest) *storedList {
					return findStored(hist, st, s.Name, result, except)
				}
			} else if len(result.Items) >= chunk.Large {
				result.searchValue = func(it *LockedItem) (stage.Value, bool) { return findValue(hist, st, s.Name, result, it) }
			}
		}
	}
}

// findValue looks for the inline value of a locked item in the latest runs.
func findValue(
	hist *history.History, st store.Reader, stageName string, locked *LockedResult, it *LockedItem,
) (value stage.Value, found bool) {
	_ = hist.Backwards(func(run *history.Run) bool { // Without the value, the difference is only shown in less detail.
		value, found = inlineValue(st, run.Stage(stageName).Result(locked.Name), it)
		return !found && run.Number > hist.Last-maxRunsSearched
	})
	return value, found
}

// findStored returns the list of a run that has a locked result, or nil. It skips the list with the digest except.
func findStored(
	hist *history.History, st store.Reader, stageName string, locked *LockedResult, except store.Digest,
) (found *storedList) {
	searched := []store.Digest{except}
	// Without the run the differences are named less exactly, so a damaged history is no error.
	_ = hist.Backwards(func(run *history.Run) bool {
		result := run.Stage(stageName).Result(locked.Name)
		if result == nil || result.Items != locked.Len() || slices.Contains(searched, result.Digest) {
			return true
		}
		searched = append(searched, result.Digest)
		pinned, err := pinResult(&storedList{result: *result, store: st}, false)
		if err == nil && slices.EqualFunc(pinned.Groups, locked.Groups, func(a, b Group) bool {
			return a.Values == b.Values && a.Labels == b.Labels
		}) {
			found = pinned.stored
		}
		return found == nil && len(searched) <= maxRunsSearched
	})
	return found
}

// addResult compares two versions of a result, and records their differences.
func (d *StageDiff) addResult(was, now *LockedResult) {
	d.Same += now.shared
	if was.Groups == nil && now.Groups == nil {
		d.add(now.Name, was.Items, now.Items)
		return
	}
	p := &groupPair{result: now.Name, was: was.grouped(), now: now.grouped()}
	// Only a corpus's items differ by their labels. Any other result has one digest for them.
	p.compareLabels = was.Labels == "" && now.Labels == ""
	var differing groupSet
	for g := range differing {
		differing[g] = p.was[g].Values != p.now[g].Values || p.was[g].Count != p.now[g].Count ||
			p.compareLabels && p.was[g].Labels != p.now[g].Labels
		if !differing[g] {
			d.Same += p.now[g].Count
		}
	}
	if differing == (groupSet{}) {
		return
	}
	// The store is searched only if the other side's list is complete, since a sample differs in nearly every group.
	for _, sides := range [][2]*LockedResult{{was, now}, {now, was}} {
		side, otherList := sides[0], sides[1].stored
		if side.search != nil && (otherList == nil || otherList.result.Placeholders == 0) {
			side.stored, side.search = side.search(otherList.digest()), nil
		}
	}
	from := len(d.Items)
	p.wasItems, p.nowItems = was.members(&differing), now.members(&differing)
	if p.wasItems != nil && p.nowItems != nil {
		d.add(now.Name, p.wasItems.listed(p.compareLabels), p.nowItems.listed(p.compareLabels))
	} else {
		for g := range differing {
			if differing[g] {
				p.addGroup(d, g)
			}
		}
	}
	// Items that are known by name come first, since a report shows the first.
	slices.SortStableFunc(d.Items[from:], func(a, b ItemDiff) int {
		if a.Among > 0 || b.Among > 0 {
			return min(a.Among, 1) - min(b.Among, 1)
		}
		return table.Natural(a.ID, b.ID)
	})
}

// listed returns all the members in one list, with or without their labels.
func (m *members) listed(labels bool) []LockedItem {
	items := slices.Concat(append(m.byGroup[:], m.manyPlaceholders)...)
	for i := 0; !labels && i < len(items); i++ {
		items[i].Labels = ""
	}
	return items
}

// A groupPair holds the groups of two versions of a result, and the items of those that differ.
type groupPair struct {
	result   string
	was, now []Group
	// wasItems or nowItems is nil if only that side's checksums are known.
	wasItems, nowItems *members
	compareLabels      bool
}

// addGroup records how a group differs, when the items of at most one side are known.
func (p *groupPair) addGroup(d *StageDiff, g int) {
	was, now := &p.was[g], &p.now[g]
	if mayBeUncomputed(was, now, p.wasItems) || mayBeUncomputed(now, was, p.nowItems) {
		d.Unknown += max(was.Count, now.Count)
		return
	}
	diff := ItemDiff{Result: p.result, Change: Changed}
	number := differingID(was.Values, now.Values)
	if was.Values == now.Values {
		diff.Change, number = Relabelled, differingID(was.Labels, now.Labels)
	}
	diff.was, diff.now = p.wasItems.find(g, number), p.nowItems.find(g, number)
	switch {
	case diff.was != nil:
		diff.ID = diff.was.ID
	case diff.now != nil:
		diff.ID = diff.now.ID
	default: // Neither side lists the item, so its id is recovered from the exclusive or of the ids.
		diff.ID = string(bytes.TrimRight(xor(slices.Clone(was.IDs), string(now.IDs)), "\x00"))
	}
	// If several items differ, the id that was found does not have the number that the checksums gave.
	_, foundNumber := hashID(diff.ID)
	// The labels of a second item may differ, beside the one that the values point to.
	onlyOne := !p.compareLabels || was.Labels == now.Labels || differingID(was.Labels, now.Labels) == number
	if foundNumber != number || !onlyOne {
		d.Items = append(d.Items, p.describeGroup(g, diff.Change))
		d.Unnamed += max(was.Count, now.Count) - 1
		return
	}
	switch {
	case now.Count > was.Count:
		diff.Change = Added
	case now.Count < was.Count:
		diff.Change = Removed
	}
	d.Items = append(d.Items, diff)
	d.Same += max(was.Count, now.Count, 1) - 1
}

// mayBeUncomputed reports whether a group may differ from the other only because a run did not compute all of its items.
func mayBeUncomputed(group, other *Group, m *members) bool {
	return group.incomplete || m != nil && len(m.manyPlaceholders) > 0 && group.Count < other.Count
}

// find returns the member of a group whose id has this number, or nil. m may be nil.
func (m *members) find(group int, number uint64) *LockedItem {
	for i := 0; m != nil && i < len(m.byGroup[group]); i++ {
		if _, n := hashID(m.byGroup[group][i].ID); n == number {
			return new(m.byGroup[group][i])
		}
	}
	return nil
}

// describeGroup describes a group in which the items that differ cannot be named.
func (p *groupPair) describeGroup(g int, change Change) ItemDiff {
	was, now := p.was[g].Count, p.now[g].Count
	diff := ItemDiff{Result: p.result, Change: change, Among: max(was, now, 1), group: g}
	facts := []string{fmt.Sprintf("%d items", now)}
	if was != now {
		facts[0] = fmt.Sprintf("%d → %d items", was, now)
	}
	for _, m := range []*members{p.nowItems, p.wasItems} {
		if m != nil && len(m.byGroup[g]) > 0 {
			diff.example = m.byGroup[g][0].ID
			facts = append(facts, fmt.Sprintf("from %s to %s", diff.example, m.byGroup[g][len(m.byGroup[g])-1].ID))
			break
		}
	}
	diff.ID = fmt.Sprintf("some of group %s (%s)", groupName(g), strings.Join(facts, ", "))
	return diff
}

// relabelledItem returns an item whose labels differ between two large results that have the same values, or "".
func relabelledItem(was, now *LockedResult) string {
	if was.Groups == nil || now.Groups == nil {
		return ""
	}
	a, b := *was, *now
	a.Labels, b.Labels = "", "" // The labels are then compared item by item, as those of a corpus are.
	var d StageDiff
	if d.addResult(&a, &b); len(d.Items) == 0 {
		return ""
	}
	return d.Items[0].ID
}

// nearGroups returns the groups of a run's result that differ from the lock's, but whose floats are close to the
// lock's summary of them.
func nearGroups(was, now *LockedResult, tolerance Tolerance) (near groupSet) {
	if now.Groups == nil || !slices.ContainsFunc(was.Groups, func(g Group) bool { return g.Floats != nil }) {
		return near
	}
	wanted := func(g int) bool { return was.Groups[g].Floats != nil && was.Groups[g].Values != now.Groups[g].Values }
	if now.summarizeGroups(wanted) != nil {
		return near // Values that cannot be read are not close.
	}
	for g := range near {
		near[g] = wanted(g) && was.Groups[g].Floats.near(now.Groups[g].Floats, tolerance)
	}
	return near
}

// groupIndex returns the group that the difference is in.
func (it *ItemDiff) groupIndex() int {
	if it.Among > 0 {
		return it.group
	}
	group, _ := hashID(it.ID)
	return group
}
