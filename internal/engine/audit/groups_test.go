package audit

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

const large = maxListed + 50

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t testing.TB) store.ReadWriter {
	st := must(store.Overlay(nil))
	t.Cleanup(func() { _ = st.Close() })
	return st
}

func rows(n int) []item.Item {
	items, labels := make([]item.Item, n), map[string]string{"site": "north"}
	for i := range items {
		id := "row-" + strconv.Itoa(i)
		items[i] = item.Item{ID: id, Labels: labels, Ref: item.Ref{Digest: store.Sum([]byte(id))}}
	}
	return items
}

// runOf makes a run of one stage, whose result has these items.
func runOf(st store.ReadWriter, kind string, items []item.Item) *history.Run {
	item.Sort(items)
	result := history.Result{Digest: must(history.Put(st, history.Collection(items)))}
	for _, it := range items {
		if it.State == item.Ready {
			result.Items++
		} else {
			result.Placeholders++
		}
	}
	s := &history.StageRun{Name: "s", Kind: kind, Inexact: kind == "embed", Results: []history.Result{result}}
	s.Ran, s.Skipped = result.Items, result.Placeholders
	return &history.Run{Status: history.Complete, Stages: []*history.StageRun{s}}
}

// published returns a run's lock as a clone has it, without the store.
func published(st store.Reader, run *history.Run) *Lock {
	lock := must(FromRun(run, st))
	if err := lock.Detail(run, nil); err != nil {
		panic(err)
	}
	return must(Parse("x.lock", lock.Text()))
}

func findingOn(st store.Reader, lock *Lock, run *history.Run) *Finding {
	return must(Comparison{Baseline: lock, Run: run, Store: st}.Compare()).Stages[0]
}

func changesIn(d Difference) map[string]Change {
	changes := map[string]Change{}
	for _, s := range d.Stages {
		for _, it := range s.Items {
			changes[it.ID] = it.Change
		}
	}
	return changes
}

// edit applies a change to the item with this id.
func edit(items []item.Item, id string, change Change) []item.Item {
	i := slices.IndexFunc(items, func(it item.Item) bool { return it.ID == id })
	switch change {
	case Added:
		return append(items, item.Item{ID: id, Labels: items[0].Labels})
	case Removed:
		return slices.Delete(items, i, i+1)
	case Changed:
		items[i].Ref.Digest[3]++
	case Relabelled:
		items[i].Labels = map[string]string{"site": "south"}
	}
	return items
}

func TestALockNamesTheOnlyEditOfEachGroup(t *testing.T) {
	st, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	lock := published(st, runOf(st, history.Corpus, rows(large)))
	if size := len(lock.Text()); size > 50_000 {
		t.Errorf("the lock has %d bytes", size)
	}
	items, want, used := rows(large), map[string]Change{}, map[string]bool{}
	for len(want) < 100 {
		id, change := items[random.IntN(len(items))].ID, []Change{Added, Removed, Changed, Relabelled}[len(want)%4]
		if change == Added {
			id += "/é"
		}
		if !used[GroupOf(id)] {
			items, want[id], used[GroupOf(id)] = edit(items, id, change), change, true
		}
	}
	run := runOf(st, history.Corpus, items)
	diff := Diff(lock, must(FromRun(run, st)))
	if got := changesIn(diff); !maps.Equal(got, want) || diff.Stages[0].Same != large-75 {
		t.Errorf("got %v and %d the same, want %v", got, diff.Stages[0].Same, want)
	}
	after := string(published(st, run).Text())
	changed := slices.DeleteFunc(strings.Split(string(lock.Text()), "\n"), func(line string) bool { return strings.Contains(after, line) })
	if len(changed) != len(want) {
		t.Errorf("%d edits changed %d lines", len(want), len(changed))
	}
}

func TestSeveralEditsOfAGroupNeedTheLockedRun(t *testing.T) {
	st := newStore(t)
	locked := runOf(st, history.Corpus, rows(large))
	lock := published(st, locked)
	group := slices.DeleteFunc(rows(large), func(it item.Item) bool { return GroupOf(it.ID) != "2a" })
	for _, second := range []Change{Changed, Relabelled, Removed} {
		run := runOf(st, history.Corpus, edit(edit(rows(large), group[1].ID, Changed), group[2].ID, second))
		f := findingOn(st, lock, run)
		want := fmt.Sprintf(" items, from %s to %s)", group[0].ID, group[len(group)-1].ID)
		if f.Verdict != InputChanged || !strings.HasPrefix(f.Item, "some of group 2a (") || !strings.HasSuffix(f.Item, want) ||
			!f.AtLeast || f.Checked != large {
			t.Errorf("%s: %+v", second, f)
		}
	}
	hist := must(history.Open(st, "p"))
	run := runOf(st, history.Corpus, edit(edit(rows(large), group[1].ID, Changed), group[2].ID, Relabelled))
	for _, past := range []*history.Run{locked, runOf(st, history.Corpus, edit(rows(large), "row-1", Changed)), run} {
		if err := hist.Add(st, past); err != nil {
			t.Fatal(err)
		}
	}
	lock.UseStore(hist, st)
	want := map[string]Change{group[1].ID: Changed, group[2].ID: Relabelled}
	if got := changesIn(Diff(lock, must(FromRun(run, st)))); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSwappedValuesDiffer(t *testing.T) {
	st := newStore(t)
	items := rows(large)
	other := 1 + slices.IndexFunc(items[1:], func(it item.Item) bool { return GroupOf(it.ID) == GroupOf(items[0].ID) })
	items[0].Ref, items[other].Ref = items[other].Ref, items[0].Ref
	if f := findingOn(st, published(st, runOf(st, "x", rows(large))), runOf(st, "x", items)); f.Verdict != Differs {
		t.Errorf("%+v", f)
	}
}

func TestAStageWithOneOtherLabelNamesIt(t *testing.T) {
	st := newStore(t)
	f := findingOn(st, published(st, runOf(st, "label", rows(large))), runOf(st, "label", edit(rows(large), "row-77", Relabelled)))
	if f.Verdict != Differs || f.Reason != otherLabels || f.Item != "row-77" {
		t.Errorf("%+v", f)
	}
}

// A version 1 lock lists any number of items, and a result may grow or shrink past the limit.
func TestListedAndGroupedResultsCompare(t *testing.T) {
	st := newStore(t)
	listed, grouped := runOf(st, history.Corpus, rows(maxListed)), runOf(st, history.Corpus, rows(maxListed+1))
	last := fmt.Sprint("row-", maxListed)
	for want, sides := range map[Change][2]*history.Run{Added: {listed, grouped}, Removed: {grouped, listed}} {
		for _, now := range []*Lock{must(FromRun(sides[1], st)), published(st, sides[1])} {
			if got := changesIn(Diff(published(st, sides[0]), now)); !maps.Equal(got, map[string]Change{last: want}) {
				t.Errorf("got %v, want %s", got, want)
			}
		}
	}
	old := published(st, listed)
	result := old.Stages[0].Results[0]
	result.Items = append(result.Items, LockedItem{ID: last, Digest: PinOf(store.Sum([]byte(last))), Labels: result.Items[0].Labels})
	if f := findingOn(st, old, grouped); f.Verdict != Identical || f.Checked != maxListed+1 ||
		old.ResultsDigest() != published(st, grouped).ResultsDigest() {
		t.Errorf("%+v, or the digests of the results differ", f)
	}
}

func TestOnlyWholeGroupsOfASampleAreConfirmed(t *testing.T) {
	st := newStore(t)
	lock := published(st, runOf(st, "x", rows(large)))
	sample := func(keep func(id string) bool) (items []item.Item, kept []string) {
		items = rows(large)
		for i, it := range items {
			if keep(it.ID) {
				kept = append(kept, it.ID)
			} else {
				items[i] = item.Item{ID: it.ID, State: item.Skipped}
			}
		}
		return items, kept
	}
	items, kept := sample(func(id string) bool { return GroupOf(id) == "07" })
	if f := findingOn(st, lock, runOf(st, "x", items)); f.Verdict != Identical || f.Checked != len(kept) || f.Skipped != large-len(kept) {
		t.Errorf("a whole group: %+v", f)
	}
	if f := findingOn(st, lock, runOf(st, "x", edit(items, kept[3], Changed))); f.Verdict != Differs || f.Item != kept[3] {
		t.Errorf("an edit in it: %+v", f)
	}
	items, _ = sample(func(id string) bool { return id == "row-5" })
	if f := findingOn(st, lock, runOf(st, "x", items)); f.Verdict != Skipped || !strings.Contains(f.Reason, "no whole group") {
		t.Errorf("part of a group: %+v", f)
	}
}

func TestFloatsOfALargeResult(t *testing.T) {
	st := newStore(t)
	scores := func(score func(i int, x float64) float64) *history.Run {
		items := rows(large)
		for i := range items {
			data := fmt.Appendf(nil, `{"x":%v}`, score(i, 0.5+float64(i%7)))
			items[i].Ref = item.Ref{Digest: must(st.Put(data)), Size: int64(len(data)), Type: stage.JSONType}
		}
		return runOf(st, "embed", items)
	}
	only := func(factor float64) func(int, float64) float64 {
		return func(i int, x float64) float64 {
			if i == 4242 {
				return x * factor
			}
			return x
		}
	}
	noisy := func(i int, x float64) float64 { return x * (1 + float64(i%3-1)*1e-6) }
	lock := published(st, scores(only(1)))
	for name, c := range map[string]struct {
		score   func(int, float64) float64
		verdict Verdict
		item    string
	}{
		"all close": {noisy, Close, ""},
		"one close": {only(1 + 1e-6), Close, "row-4242"},
		"one far":   {only(1.001), Differs, "row-4242"},
		"one far among close": {
			func(i int, x float64) float64 { return noisy(i, only(1.001)(i, x)) }, Differs, "some of group " + GroupOf("row-4242"),
		},
	} {
		if f := findingOn(st, lock, scores(c.score)); f.Verdict != c.verdict || !strings.HasPrefix(f.Item, c.item) {
			t.Errorf("%s: %+v", name, f)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	st := newStore(b)
	locked, edited := runOf(st, history.Corpus, rows(1e6)), runOf(st, history.Corpus, edit(rows(1e6), "row-765432", Changed))
	lock := published(st, locked)
	b.Run("lock", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(float64(len(published(st, locked).Text())), "lock-bytes")
		}
	})
	b.Run("compare", func(b *testing.B) {
		for b.Loop() {
			if f := findingOn(st, lock, edited); f.Item != "row-765432" {
				b.Fatalf("%+v", f)
			}
		}
	})
}
