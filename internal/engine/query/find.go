// Package query answers questions about past runs: what a result is (Find), why it was computed (Explainer), and what
// it came from (Lineage). It only reads the store, so it also works during a run.
package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// ErrUnknown is wrapped by errors about a name or an id that is not there.
var ErrUnknown = errors.New("there is no")

// unquoted removes quotes, because a shell turns rate.x["plain"] into rate.x[plain].
func unquoted(name string) string { return strings.ReplaceAll(name, `"`, "") }

// Match returns the name that the user typed. If that names a sweep or a module, it returns all the names in it.
func Match(names []string, typed string) ([]string, error) {
	bare := unquoted(typed)
	if i := slices.IndexFunc(names, func(name string) bool { return unquoted(name) == bare }); i >= 0 {
		return names[i : i+1], nil
	}
	matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		rest, ok := strings.CutPrefix(unquoted(name), bare)
		return !ok || !strings.Contains(bare, ".") || rest[0] != '[' && rest[0] != '.'
	})
	if len(matches) == 0 {
		return nil, unknown("stage", typed, names)
	}
	return matches, nil
}

// unknown returns an ErrUnknown that suggests the closest name, or lists the names if none is close.
func unknown(what, typed string, names []string) error {
	best, least := "", max(2, len(typed)/3)+1
	for _, name := range names {
		distance := levenshtein.Distance(typed, name, nil)
		if strings.HasSuffix(name, "."+typed) || strings.HasPrefix(name, typed+".") || strings.HasPrefix(typed, name+".") {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = name, distance
		}
	}
	const listed = 8
	switch {
	case best != "":
		return fmt.Errorf("%w %s %q; did you mean %s?", ErrUnknown, what, typed, best)
	case len(names) > listed:
		return fmt.Errorf("%w %s %q; there are %s and %d more", ErrUnknown, what, typed,
			strings.Join(names[:listed], ", "), len(names)-listed)
	case len(names) > 0:
		return fmt.Errorf("%w %s %q; there are %s", ErrUnknown, what, typed, strings.Join(names, ", "))
	}
	return fmt.Errorf("%w %s %q", ErrUnknown, what, typed)
}

// A StoredResult is a collection in a run.
type StoredResult struct {
	Run    *history.Run
	Stage  *history.StageRun
	Result *history.Result
}

// Latest returns the runs from the last one back to the last complete one. Several are needed because a partial run
// lacks some stages.
func Latest(past *history.History) ([]*history.Run, error) {
	var runs []*history.Run
	err := past.Backwards(func(run *history.Run) bool {
		runs = append(runs, run)
		return run.Status != history.Complete
	})
	return runs, err
}

// Find looks for a stage, or one of its results, in the first of the runs that has it.
func Find(runs []*history.Run, typed string) (StoredResult, error) {
	var names []string
	found := map[string]StoredResult{}
	add := func(name string, f StoredResult) {
		if _, known := found[name]; !known {
			names = append(names, name)
			found[name] = f
		}
	}
	for i, run := range runs {
		// A stage that a partial run skipped is taken from an earlier run.
		reached := slices.DeleteFunc(slices.Clone(run.Stages), func(s *history.StageRun) bool {
			return run.Status == history.Partial && s.Skipped > 0 && s.Skipped == s.Total() &&
				slices.ContainsFunc(runs[i+1:], func(r *history.Run) bool { return r.Stage(s.Name) != nil })
		})
		for _, s := range reached {
			add(s.Name, StoredResult{run, s, &s.Results[0]})
		}
		for _, s := range reached {
			for i, result := range s.Results {
				if result.Name != "" {
					add(s.Name+"."+result.Name, StoredResult{run, s, &s.Results[i]})
				}
			}
		}
	}
	matches, err := Match(names, typed)
	if err != nil {
		return StoredResult{}, err
	}
	first := found[matches[0]]
	if !slices.ContainsFunc(matches, func(name string) bool { return found[name].Stage != first.Stage }) {
		return first, nil
	}
	return StoredResult{}, fmt.Errorf("%w single stage %q; there are %s", ErrUnknown, typed, strings.Join(matches, ", "))
}

// Items returns all of a result's items or, with an id, what Narrow returns of them.
func Items(st store.Reader, result *history.Result, id string) ([]item.Item, error) {
	all, err := result.Open(st)
	if err != nil {
		return nil, err
	}
	if id != "" {
		if it, found, err := all.Find(st, id); found || err != nil {
			return []item.Item{it}, err
		}
	}
	items, err := all.Load(st)
	if err != nil || id == "" {
		return items, err
	}
	return Narrow(items, id)
}

// Narrow returns the item with that id, or else those that were split from it.
func Narrow(items []item.Item, id string) ([]item.Item, error) {
	if it, found := item.Find(items, id); found {
		return []item.Item{it}, nil
	}
	parts := slices.DeleteFunc(slices.Clone(items), func(it item.Item) bool { return !item.Within(it.ID, id) })
	if len(parts) > 0 {
		return parts, nil
	}
	var ids []string
	for _, it := range items {
		if it.ID != "" {
			ids = append(ids, it.ID)
		}
	}
	return nil, unknown("item", id, ids)
}
