package query

import (
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A LastChange is the run in which a stage's tasks last changed, and why they did.
type LastChange struct {
	Run     int       `json:"run"`
	Started time.Time `json:"started"`
	// Changed counts the tasks that had new keys. Ran counts those among them that were computed, and the rest were
	// cache hits.
	Changed int      `json:"changed"`
	Ran     int      `json:"ran"`
	Total   int      `json:"total"`
	Reasons []string `json:"reasons"`

	corpus bool
}

// Summary returns the start of a sentence that says what happened in the run, and how many tasks it happened to.
func (c *LastChange) Summary() (what string, tasks int) {
	switch {
	case c.corpus && c.Ran < c.Changed:
		return "It last changed", c.Changed
	case c.Ran == 0:
		return "It last changed, to a result that was cached,", c.Changed
	}
	return "It last ran", c.Ran
}

// producers returns the tasks of a stage that may have made an item, or all of its tasks if id is empty.
func producers(s *history.StageRun, id string) *taskSet {
	if id == "" {
		return tasksOf(nil)
	}
	set := tasksOf([]string{})
	set.addProducers(s, id)
	return set
}

// FindLastChange walks back from a run to the run in which the stage's tasks last ran or changed. With an id, it looks
// only at the tasks that made that item. load is History.Run, or a cache of it.
func FindLastChange(
	st store.Reader, load func(number int) (*history.Run, error), from StoredResult, id string,
) (*LastChange, error) {
	name, tasks := from.Stage.Name, producers(from.Stage, id)
	newer := from.Run
	var older *history.Run
	for number := from.Run.Number - 1; number > 0 && older == nil; number-- {
		run, err := load(number)
		switch {
		case err != nil:
			return nil, err
		case run == nil || !reachedTasks(st, run, name, tasks):
		case tasks.all && allKeysAreNew(run.Stage(name), newer.Stage(name)),
			len(changedTasks(st, run.Stage(name), newer.Stage(name), tasks)) > 0:
			older = run
		default:
			newer = run
		}
	}
	s := newer.Stage(name)
	last := &LastChange{Run: newer.Number, Started: newer.Started, Total: s.Total(), corpus: s.Kind == history.Corpus}
	if tasks.all && allKeysAreNew(older.Stage(name), s) {
		last.Changed, last.Ran, last.Reasons = s.Total(), s.Ran+s.Failed, NewExplainer(st, older, newer).Reasons(name, nil)
		return last, nil
	}
	ids, forced := []string{}, older.Stage(name) != nil
	for _, t := range changedTasks(st, older.Stage(name), s, tasks) {
		ids = append(ids, t.ID)
		forced = forced && t.sameKey
		last.Changed++
		if t.Ran {
			last.Ran++
		}
	}
	explainer := NewExplainer(st, older, newer)
	last.Reasons = explainer.Reasons(name, ids)
	if forced && older.Stage(name).Failed == 0 && len(s.InstalledChanges(older.Stage(name))) == 0 {
		last.Reasons = []string{"nothing in its key changed: it was forced, or its result had been lost"}
	}
	return last, nil
}

// reachedTasks reports whether a run got as far as these tasks. Only such a run can be compared with another.
func reachedTasks(st store.Reader, run *history.Run, name string, tasks *taskSet) bool {
	s := run.Stage(name)
	if s == nil || s.Skipped == 0 {
		return s != nil || run.Status == history.Complete
	}
	taskList, _ := s.TasksOfParts(st, func(p *history.Part) bool { return p.Key == key.Key{} && tasks.mayBeIn(p) })
	return !slices.ContainsFunc(
		taskList,
		func(t history.Task) bool { return (tasks.has(t.ID) || t.ID == "") && t.State > item.Ready && !t.Ran },
	)
}

type changedTask struct {
	history.Task
	sameKey bool
}

// changedTasks returns the tasks that ran in now, or whose keys or source items differ from those in was. was may be
// nil.
func changedTasks(st store.Reader, was, now *history.StageRun, tasks *taskSet) []changedTask {
	// A stage that was reused whole has the task list of an earlier run, whose Ran flags do not apply.
	ran, edited := now.Ran+now.Failed > 0, editedItems(st, was, now, tasks)
	if was != nil && was.TaskList == now.TaskList && !ran && len(edited) == 0 {
		return nil
	}
	old, fresh := differingTasks(st, was, now, tasks)
	var found []changedTask
	for _, t := range fresh {
		before, existed := history.FindTask(old, t.ID)
		same := existed && before.Key == t.Key && !edited[t.ID]
		t.Ran = t.Ran && ran && (!t.InChunk || !same)
		if tasks.has(t.ID) && (t.Ran || !same && (t.Key != key.Key{} || t.State == item.Ready)) {
			found = append(found, changedTask{t, same})
		}
	}
	return found
}

// editedItems returns the ids of a corpus's items that have another value or other labels than before. Keys do not
// show this, because a table's rows have none and no key covers labels.
func editedItems(st store.Reader, was, now *history.StageRun, tasks *taskSet) map[string]bool {
	if was == nil || now.Kind != history.Corpus || was.Results[0].Digest == now.Results[0].Digest {
		return nil
	}
	old, items, _ := differingItems(st, &was.Results[0], &now.Results[0], tasks)
	edited := map[string]bool{}
	for _, it := range items {
		if before, found := item.Find(old, it.ID); found && (!before.Ref.Same(it.Ref) || !maps.Equal(before.Labels, it.Labels)) {
			edited[it.ID] = true
		}
	}
	return edited
}

// Explanatory returns the numbers of the runs that FindLastChange needs to explain any task of the latest runs. runs
// must be sorted newest first.
func Explanatory(st store.Reader, runs []*history.Run) map[int]bool {
	needed, seen := map[int]bool{}, map[string]bool{}
	for i, latest := range runs {
		for _, s := range latest.Stages {
			if !seen[s.Name] {
				seen[s.Name] = true
				markChanges(st, runs[i:], s, needed)
			}
		}
		if latest.Status == history.Complete {
			break
		}
	}
	return needed
}

// markChanges adds to needed the runs on both sides of the last change to each of the stage's tasks.
func markChanges(st store.Reader, runs []*history.Run, s *history.StageRun, needed map[int]bool) {
	unexplained := tasksOf([]string{})
	taskList, _ := s.Tasks(st)
	for _, t := range taskList {
		unexplained.ids[t.ID] = true
	}
	newer := runs[0]
	for _, run := range runs[1:] {
		if len(unexplained.ids) == 0 {
			return
		}
		if !reachedTasks(st, run, s.Name, unexplained) {
			needed[run.Number] = needed[run.Number] || run.Stage(s.Name) != nil && run.Stage(s.Name).Ran > 0
			continue
		}
		for _, t := range changedTasks(st, run.Stage(s.Name), newer.Stage(s.Name), unexplained) {
			needed[run.Number], needed[newer.Number] = true, true
			delete(unexplained.ids, t.ID)
		}
		if run.Stage(s.Name) == nil {
			return
		}
		newer = run
	}
	needed[newer.Number] = needed[newer.Number] || len(unexplained.ids) > 0
}
