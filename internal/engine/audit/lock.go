// Package audit records a run's results in a lock, and says whether another run agrees with it. Start at Lock, and
// then read Comparison.Compare in compare.go, which gives the verdicts of `flow verify`.
package audit

import (
	"encoding/hex"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A Lock holds the digests of a run's results, in the form that is published and compared.
type Lock struct {
	// Format is the version of the file that the lock was read from, or 0.
	Format       int
	Flow, Commit string
	// Vars holds every variable's value as HCL. Given names the variables that the user set.
	Vars    map[string]string
	Given   []string
	Stages  []*LockedStage
	Outputs []*LockedOutput
	Checks  map[string]LockedCheck
	// Incomplete means that the lock was made from a run that failed, was stopped or left something out.
	Incomplete bool
	// Values, if set, is a store that may hold the values behind the lock's digests.
	Values store.Reader
}

// A LockedStage is one corpus or stage block.
type LockedStage struct {
	Name        string
	Fingerprint key.Fingerprint
	// Inputs maps each input parameter to the name of its collection.
	Inputs  map[string]string
	GroupBy string
	// Installed lists the versions of programs and packages. An audit does not fail if they differ.
	history.Installed
	Results []*LockedResult
}

// A LockedResult is a collection.
type LockedResult struct {
	Name string
	Type stage.Type
	// Labels is a digest of all its items' labels, if they have any.
	Labels string
	// A result has either Items or, if it is large, groupCount Groups.
	Items  []LockedItem
	Groups []Group

	// stored is the run's list of the items. It is nil for a lock that was read from a file, until search, if that is
	// set, has found the list in a store.
	stored *storedList
	search func(except store.Digest) *storedList
	// searchValue, if set, looks for an inline value in a store's latest runs.
	searchValue func(*LockedItem) (stage.Value, bool)
	// shared counts the items that FromRuns left out.
	shared int
	// failed means that an item's task failed.
	failed bool
}

// A LockedCheck is a check's outcome and the canonical source of its condition, which a version 1 lock lacks.
type LockedCheck struct {
	Outcome   history.CheckOutcome
	Condition string
}

// A LockedItem is an item's id and digest, and sometimes its value or a summary of its floats.
type LockedItem struct {
	ID     string
	Digest Pin
	// Labels is a digest of a corpus item's labels.
	Labels string
	Floats *FloatSummary
	// Content is the digest of what a compressed file holds.
	Content *Pin
	// Value is set for small final results. Edited means that Value does not match Digest.
	Value  *stage.Value
	Edited bool
	// State and Many are copied from a run's item. Many marks a placeholder for any number of items. A lock file
	// holds only items that are ready.
	State item.State
	Many  bool
}

// A LockedOutput lists the files of an output block.
type LockedOutput struct {
	Name, Path string
	Files      []LockedItem
	// Unwritten means that the run could not make the files. A lock file never holds such an output.
	Unwritten bool
}

// A Pin is the first half of a digest, which is all that a lock holds.
type Pin [16]byte

// PinOf shortens a digest to a Pin.
func PinOf(digest store.Digest) Pin { return Pin(digest[:16]) }

func (p Pin) String() string { return hex.EncodeToString(p[:]) }

// FromRun returns the digests of a run, whose collections and values are in st.
func FromRun(run *history.Run, st store.Reader) (*Lock, error) { return fromRun(run, nil, st) }

// FromRuns returns two runs as locks that serve only for Diff. It leaves out the chunks that both have, so that an edit
// to a million rows is found at once.
func FromRuns(before, after *history.Run, st store.Reader) (was, now *Lock, err error) {
	if was, err = fromRun(before, after, st); err == nil {
		now, err = fromRun(after, before, st)
	}
	return was, now, err
}

// fromRun leaves out the chunks that other has too. other may be nil.
func fromRun(run, other *history.Run, st store.Reader) (*Lock, error) {
	lock := &Lock{
		Flow:   run.Flow,
		Commit: run.Commit,
		Vars:   run.PublicVars(),
		Given:  run.Given,
		Values: st,
		Checks: map[string]LockedCheck{},
	}
	lock.Incomplete = run.Status != history.Complete
	for _, s := range run.Stages {
		pinned, err := pinStage(s, other.Stage(s.Name), st)
		if err != nil {
			return nil, err
		}
		lock.Stages = append(lock.Stages, pinned)
	}
	for _, o := range run.Outputs {
		pinned := &LockedOutput{Name: o.Name, Path: o.Path, Unwritten: o.Error != ""}
		for _, file := range o.Files {
			pinned.Files = append(pinned.Files, LockedItem{ID: file.Name, Digest: PinOf(file.Digest)})
		}
		lock.Outputs = append(lock.Outputs, pinned)
	}
	for _, check := range run.Checks {
		lock.Checks[check.Name] = LockedCheck{check.Outcome, run.Withhold(check.Condition)}
	}
	return lock, nil
}

// ResultsDigest returns a digest that is equal for any two locks with the same results, output files and
// outcomes of checks.
func (l *Lock) ResultsDigest() string {
	var parts []string
	for _, s := range l.Stages {
		for _, result := range s.Results {
			b := key.New("results").Text(s.Name, result.Name, result.Labels)
			if result.Len() > maxListed {
				for _, group := range result.grouped() {
					b.Text(string(group.Values.Digest[:]))
				}
			} else {
				for _, it := range result.Items {
					b.Text(it.ID, string(it.Digest[:]))
				}
			}
			if result.Len() > 0 {
				parts = append(parts, b.Key().String())
			}
		}
	}
	for _, o := range l.Outputs {
		parts = append(parts, key.New("output").Text(o.Path).Key().String())
		for _, file := range o.Files {
			parts = append(parts, key.New("file").Text(o.Path, file.ID, string(file.Digest[:])).Key().String())
		}
	}
	for name, check := range l.Checks {
		parts = append(parts, key.New("check").Text(name, string(check.Outcome)).Key().String())
	}
	slices.Sort(parts)
	return key.New("results").Text(parts...).Key().String()[:32]
}

func pinStage(s, other *history.StageRun, st store.Reader) (*LockedStage, error) {
	pinned := &LockedStage{Name: s.Name, GroupBy: s.GroupBy, Inputs: map[string]string{}}
	pinned.Programs, pinned.Packages = s.Programs, s.Packages
	for _, part := range s.Fingerprint {
		part.Value = pinValue(part)
		pinned.Fingerprint = append(pinned.Fingerprint, part)
	}
	for _, input := range s.Inputs {
		pinned.Inputs[input.Param] = input.String()
	}
	for _, result := range s.Results {
		list := &storedList{result: result, store: st}
		if err := list.narrow(other.Result(result.Name)); err != nil {
			return nil, err
		}
		locked, err := pinResult(list, s.Kind == history.Corpus)
		if err != nil {
			return nil, err
		}
		locked.shared = result.Items - list.result.Items
		pinned.Results = append(pinned.Results, locked)
	}
	return pinned, nil
}

// GivenVars returns the variables that the user set in the locked run.
func (l *Lock) GivenVars() map[string]string {
	return (&history.Run{Vars: l.Vars, Given: l.Given}).GivenVars()
}

// Pins returns the pin of every item that the lock lists.
func (l *Lock) Pins() map[Pin]bool {
	pins := map[Pin]bool{}
	for _, s := range l.Stages {
		for _, result := range s.Results {
			for _, it := range result.Items {
				pins[it.Digest] = true
			}
		}
	}
	return pins
}

func (l *Lock) stage(name string) *LockedStage {
	return named(l.Stages, name, func(s *LockedStage) string { return s.Name })
}

func (l *Lock) output(name string) *LockedOutput {
	return named(l.Outputs, name, func(o *LockedOutput) string { return o.Name })
}

func (l *Lock) outputAt(path string) *LockedOutput {
	return named(l.Outputs, path, func(o *LockedOutput) string { return o.Path })
}

func (s *LockedStage) result(name string) *LockedResult {
	return named(s.Results, name, func(r *LockedResult) string { return r.Name })
}

func named[T any](all []*T, name string, nameOf func(*T) string) *T {
	if i := slices.IndexFunc(all, func(t *T) bool { return nameOf(t) == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// maxCompared is the size of the largest value that is compared cell by cell, or given a FloatSummary.
const maxCompared = 64 << 20

// value returns an item's value, if the lock or its store has it. The item is nil if only its group is known.
func (l *Lock) value(result *LockedResult, it *LockedItem) (stage.Value, bool) {
	if it == nil {
		return stage.Value{}, false
	}
	if it.Value != nil && !it.Edited {
		return *it.Value, true
	}
	if l.Values == nil {
		return stage.Value{}, false
	}
	digest, found := l.Values.Find(it.Digest[:])
	switch {
	case found:
	case result.stored != nil:
		return inlineValue(l.Values, &result.stored.result, it)
	case result.searchValue != nil:
		return result.searchValue(it)
	default:
		return stage.Value{}, false
	}
	data, err := readUpTo(l.Values, digest, maxCompared)
	return inMemory(result.Type, data), err == nil
}
