package query

import (
	"maps"
	"slices"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// This file keeps questions about a large stage quick, by reading only the chunks and parts that bear on them.

// fewIDs is the size of the largest set of tasks for which it pays to pick out chunks.
const fewIDs = 64

func (t *taskSet) isFew() bool { return !t.all && len(t.ids) <= fewIDs }

// mayBeIn reports whether a part may have one of the tasks, or the placeholder for a whole stage.
func (t *taskSet) mayBeIn(p *history.Part) bool {
	return !t.isFew() || p.First == "" || slices.ContainsFunc(slices.Collect(maps.Keys(t.ids)), p.Spans)
}

// near returns the chunks that may have an item with the id of one of the tasks.
func (t *taskSet) near(items history.Items) history.Items {
	if t.isFew() {
		items.Chunks = slices.DeleteFunc(slices.Clone(items.Chunks), func(ref item.ChunkRef) bool {
			return !t.mayBeIn(&history.Part{First: ref.First, Last: ref.Last})
		})
	}
	return items
}

// differingItems returns those items of two versions of a result that may differ, at least as far as they have the ids
// of the tasks.
func differingItems(st store.Reader, was, now *history.Result, tasks *taskSet) (old, fresh []item.Item, _ error) {
	before, err := was.Open(st)
	if err != nil {
		return nil, nil, err
	}
	after, err := now.Open(st)
	if err == nil {
		old, err = tasks.near(before.Without(after)).Load(st)
	}
	if err == nil {
		fresh, err = tasks.near(after.Without(before)).Load(st)
	}
	return old, fresh, err
}

// differingTasks returns those of a stage's tasks that may have run or have another key than before, and their
// counterparts in was, which may be nil. A list that is lost counts as empty.
func differingTasks(st store.Reader, was, now *history.StageRun, tasks *taskSet) (old, fresh []history.Task) {
	same := sameParts(st, was, now)
	wanted := func(p *history.Part) bool { return !same[p.Key] && tasks.mayBeIn(p) }
	if was != nil {
		old, _ = was.TasksOfParts(st, wanted)
	}
	fresh, _ = now.TasksOfParts(st, wanted)
	return old, fresh
}

// sameParts returns the keys of the parts whose tasks are the same in both runs, and did not run in the later one.
func sameParts(st store.Reader, was, now *history.StageRun) map[key.Key]bool {
	if was == nil || was.Settings == nil || now.Settings == nil || was.Fingerprint.Key() != now.Fingerprint.Key() {
		return nil
	}
	before, _ := was.Parts(st)
	after, _ := now.Parts(st)
	if before.Missing != after.Missing || !maps.Equal(before.Whole, after.Whole) {
		return nil
	}
	existed, same := map[key.Key]bool{}, map[key.Key]bool{}
	for _, p := range before.Parts {
		existed[p.Key] = p.Key != key.Key{}
	}
	for _, p := range after.Parts {
		same[p.Key] = existed[p.Key] && (p.Reused || p.Tasks == nil || now.Ran+now.Failed == 0)
	}
	return same
}

// allKeysAreNew reports whether a stage has parts, and is new or was edited, so that each of its tasks has a new key.
func allKeysAreNew(was, now *history.StageRun) bool {
	return now.Settings != nil && now.Skipped == 0 &&
		(was == nil || now.Kind != history.Corpus && was.Fingerprint.Key() != now.Fingerprint.Key())
}

// A taskFinder finds a stage's tasks by id. It is quick if the ids come in order.
type taskFinder struct {
	store store.Reader
	stage *history.StageRun
	list  history.PartList
	// tasks holds those of the part that was read last.
	part  *history.Part
	tasks []history.Task
}

func newTaskFinder(st store.Reader, s *history.StageRun) *taskFinder {
	list, _ := s.Parts(st) // If it is lost, no task is found.
	return &taskFinder{store: st, stage: s, list: list}
}

func (f *taskFinder) find(id string) (history.Task, bool) {
	if f.part == nil || !f.part.Spans(id) {
		i := slices.IndexFunc(f.list.Parts, func(p history.Part) bool { return p.Spans(id) })
		if i < 0 {
			return history.Task{}, false
		}
		f.part = &f.list.Parts[i]
		f.tasks, _ = f.stage.TasksOf(f.store, f.list, f.part)
	}
	return history.FindTask(f.tasks, id)
}
