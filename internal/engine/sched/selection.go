package sched

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/table"
)

// A Selection narrows each per-item stage to a few items, for --only, --limit and --sample. Other items are taken
// from the cache if possible, and otherwise skipped. Corpora are always read whole.
type Selection struct {
	// Globs, if any, keep the items whose id, or a parent's, matches one.
	Globs []string
	// Limit, if above 0, keeps that many items: the first by id or, with Sample, a random sample that Seed fixes.
	Limit  int
	Sample bool
	Seed   int
	// Group, if set, names an id's group, and a sample then consists of whole groups.
	Group func(id string) string
	// Gathers says which gathering stages may run, if none of their items was left out.
	Gathers func(*lang.Node) bool

	matched atomic.Bool
	example atomic.Pointer[string]
}

// Example returns one id that could have been chosen, for the message when nothing matched. It is empty if there was
// none.
func (s *Selection) Example() string {
	if id := s.example.Load(); id != nil {
		return *id
	}
	return ""
}

// Matched reports whether any item was chosen.
func (s *Selection) Matched() bool { return s.matched.Load() }

func (s *Selection) gathers(node *lang.Node) bool { return s == nil || s.Gathers(node) }

// choose returns the set of ids that may run. It reorders and overwrites the slice ids.
func (s *Selection) choose(ids []string) map[string]bool {
	// An item that was gathered from all others has no id, and is always chosen.
	chosen := map[string]bool{"": true}
	if len(ids) > 0 && ids[0] != "" {
		s.example.CompareAndSwap(nil, new(ids[0]))
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || !s.matches(id) })
	group := s.Group
	if group == nil {
		group = func(id string) string { return id }
	}
	if s.Sample {
		draws := make(map[string]float64, len(ids))
		for _, id := range ids {
			draws[id] = stage.Draw(s.Seed, group(id))
		}
		slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(draws[a], draws[b]) })
	} else {
		slices.SortFunc(ids, table.Natural)
	}
	if s.Limit > 0 {
		n := min(s.Limit, len(ids))
		for n < len(ids) && group(ids[n]) == group(ids[n-1]) {
			n++
		}
		ids = ids[:n]
	}
	for _, id := range ids {
		chosen[id] = true
		s.matched.Store(true)
	}
	return chosen
}

// matches reports whether a glob selects an id. It compares as many path parts as both have, so "emma/3" selects the
// novel "emma" that must first be split, and "emma" selects its chapters.
func (s *Selection) matches(id string) bool {
	idParts := strings.Split(id, "/")
	return len(s.Globs) == 0 || slices.ContainsFunc(s.Globs, func(glob string) bool {
		globParts := strings.Split(glob, "/")
		n := min(len(idParts), len(globParts))
		return glob == id || doublestar.MatchUnvalidated(glob, id) ||
			doublestar.MatchUnvalidated(strings.Join(globParts[:n], "/"), strings.Join(idParts[:n], "/")) &&
				!strings.Contains(glob, "**")
	})
}
