package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// An Explainer traces the differences between two runs back to the edits that caused them. If the store has lost some
// data, the answers are shorter and there is no error.
type Explainer struct {
	store         store.Reader
	before, after *history.Run
	changes       map[[2]store.Digest][]change
	finders       map[store.Digest]*taskFinder
}

// A change is an item that was added (was is nil), removed (now is nil), relabelled or given another value.
type change struct{ was, now *item.Item }

func (c change) either() *item.Item { return cmp.Or(c.now, c.was) }

func (c change) valueChanged() bool {
	return c.was == nil || c.now == nil || !c.was.Ref.Same(c.now.Ref) ||
		c.was.State != item.Ready || c.now.State != item.Ready
}

// NewExplainer compares after with before, which may be nil.
func NewExplainer(st store.Reader, before, after *history.Run) *Explainer {
	return &Explainer{st, before, after, map[[2]store.Digest][]change{}, map[store.Digest]*taskFinder{}}
}

// Reasons says what changed for the tasks of a stage that have these ids, or for all of them if ids is nil. Changes to
// the stage's own key parts come first.
func (e *Explainer) Reasons(name string, ids []string) []string {
	if e.before.Stage(name) == nil {
		return []string{"it is new"}
	}
	t := tasksByStage{name: tasksOf(ids)}
	reasons := e.collectReasons(t, name)
	if len(reasons) == 0 {
		reasons = []string{e.sameKeyReason(e.before.Stage(name), t)}
	}
	return reasons
}

// Edits lists everything that was edited between the runs.
func (e *Explainer) Edits() []string {
	all := tasksByStage{}
	for _, s := range e.after.Stages {
		all[s.Name] = tasksOf(nil)
	}
	return e.collectReasons(all, "")
}

// collectReasons walks from the last stage to the first, and collects the reasons for the tasks in t. Reasons that
// belong to a stage other than subject start with that stage's name.
func (e *Explainer) collectReasons(t tasksByStage, subject string) []string {
	var reasons []string
	seen := map[string]bool{}
	for _, s := range slices.Backward(e.after.Stages) {
		if t[s.Name] == nil {
			continue
		}
		own, general := e.stage(s, t, s.Name == subject)
		for i, reason := range append(own, general...) {
			if i < len(own) && s.Name != subject {
				reason = s.Name + ": " + reason
			}
			if !seen[reason] {
				reasons = append(reasons, reason)
				seen[reason] = true
			}
		}
	}
	return reasons
}

// stage returns what changed for one stage's tasks, and adds the upstream tasks whose items changed to t. The reasons
// in own make sense only with the stage's name, and those in general stand alone.
func (e *Explainer) stage(s *history.StageRun, t tasksByStage, subject bool) (own, general []string) {
	old := e.before.Stage(s.Name)
	if old == nil {
		return nil, []string{s.Name + " is new"}
	}
	for _, c := range key.Diff(old.Fingerprint, s.Fingerprint) {
		if c.Class == key.File {
			general = append(general, c.Text)
		} else {
			own = append(own, c.Text)
		}
	}
	own = append(own, s.InstalledChanges(old)...)
	if s.Kind == history.Corpus {
		return own, e.sources(old, s, t[s.Name], subject, len(own) > 0)
	}
	if old.GroupBy != s.GroupBy {
		own = append(own, fmt.Sprintf("group_by %s → %s", cmp.Or(old.GroupBy, "unset"), cmp.Or(s.GroupBy, "unset")))
	}
	for _, input := range old.Inputs {
		if inputOf(s, input.Param) == nil {
			own = append(own, input.Param+" removed")
		}
	}
	for _, input := range s.Inputs {
		oldInput := inputOf(old, input.Param)
		if oldInput == nil {
			own = append(own, input.Param+" added")
			continue
		}
		from := e.after.Stage(input.Stage)
		changes := e.diff(e.before.Stage(oldInput.Stage).Result(oldInput.Result), from.Result(input.Result))
		if len(changes) > 0 && oldInput.String() != input.String() {
			own = append(own, fmt.Sprintf("%s %s → %s", input.Param, oldInput, input))
			continue
		}
		for _, c := range changes {
			if !t[s.Name].reads(s, input, c.either()) && (c.was == nil || !t[s.Name].reads(s, input, c.was)) {
				continue
			}
			if c.valueChanged() {
				t.add(from, c.either().ID)
			}
			if c.was != nil && c.now != nil {
				general = append(general, labelChanges(c, append([]string{s.GroupBy}, s.Labels...))...)
			}
		}
	}
	return own, general
}

func inputOf(s *history.StageRun, param string) *history.Input {
	if i := slices.IndexFunc(s.Inputs, func(input history.Input) bool { return input.Param == param }); i >= 0 {
		return &s.Inputs[i]
	}
	return nil
}

// labelChanges describes the changes to those of an item's labels that are listed in seen.
func labelChanges(c change, seen []string) []string {
	if c.now.State != item.Ready && c.now.Labels == nil || c.was.State != item.Ready {
		return nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(c.was.Labels)), slices.Collect(maps.Keys(c.now.Labels)))
	slices.Sort(names)
	var texts []string
	for _, name := range slices.Compact(names) {
		was, now := c.was.Labels[name], c.now.Labels[name]
		// If the item is still pending, a missing label may yet be set, so it is not reported as removed.
		if was != now && (now != "" || c.now.State == item.Ready) &&
			(slices.Contains(seen, name) || slices.Contains(seen, stage.AllLabels)) {
			texts = append(texts, fmt.Sprintf("%s of %s %.40q → %.40q", name, c.now.ID, was, now))
		}
	}
	return texts
}

// sources names the files behind a corpus's changed items. If the corpus is the subject of the question, it also names
// files whose change was removed by cleaning.
func (e *Explainer) sources(old, s *history.StageRun, tasks *taskSet, subject, edited bool) []string {
	changes := e.diff(&old.Results[0], &s.Results[0])
	var texts []string
	named := map[string]bool{}
	for _, c := range changes {
		id := c.either().ID
		if !tasks.has(id) {
			continue
		}
		named[id] = true
		switch {
		case c.was == nil:
			texts = append(texts, e.origin(s, id)+" added")
		case c.now == nil:
			texts = append(texts, e.origin(old, id)+" removed")
		case c.now.State == item.Pending:
			texts = append(texts, e.origin(s, id)+" is yet to be downloaded")
		case !c.was.Ref.Same(c.now.Ref) && c.was.State != item.Skipped && !edited:
			texts = append(texts, e.origin(s, id)+" changed")
		case (subject || tasks.all) && !edited:
			texts = append(texts, labelChanges(c, []string{stage.AllLabels})...)
		}
	}
	if (subject || tasks.all && len(texts) == 0) && !edited && old.TaskList != s.TaskList {
		before, after := differingTasks(e.store, old, s, tasks)
		for _, t := range after {
			if was, found := history.FindTask(before, t.ID); found && tasks.has(t.ID) && !named[t.ID] && was.Key != t.Key {
				texts = append(texts, e.origin(s, t.ID)+" changed, though not its clean text")
			}
		}
	}
	return texts
}

func (e *Explainer) origin(s *history.StageRun, id string) string {
	if e.finders[s.TaskList] == nil {
		e.finders[s.TaskList] = newTaskFinder(e.store, s)
	}
	t, _ := e.finders[s.TaskList].find(id)
	if t.Origin == "" || strings.Contains(t.Origin, "://") {
		return id
	}
	return t.Origin
}

// diff returns the items that differ between two versions of a result. It relies on both being sorted by id.
func (e *Explainer) diff(was, now *history.Result) []change {
	if was == nil || now == nil || was.Digest == now.Digest && now.Placeholders == 0 {
		return nil
	}
	pair := [2]store.Digest{was.Digest, now.Digest}
	if changes, known := e.changes[pair]; known {
		return changes
	}
	old, fresh, err := differingItems(e.store, was, now, tasksOf(nil))
	var changes []change
	for err == nil && len(old)+len(fresh) > 0 {
		var c change
		if len(old) > 0 && (len(fresh) == 0 || table.Natural(old[0].ID, fresh[0].ID) <= 0) {
			c.was, old = &old[0], old[1:]
		}
		if len(fresh) > 0 && (c.was == nil || c.was.ID == fresh[0].ID) {
			c.now, fresh = &fresh[0], fresh[1:]
		}
		if c.valueChanged() || !maps.Equal(c.was.Labels, c.now.Labels) {
			changes = append(changes, c)
		}
	}
	e.changes[pair] = changes
	return changes
}

// sameKeyReason explains why tasks run although none of their key parts changed.
func (e *Explainer) sameKeyReason(old *history.StageRun, reached tasksByStage) string {
	worst, tasks := item.Ready, reached[old.Name]
	first := e.after.Stages[slices.IndexFunc(e.after.Stages, func(s *history.StageRun) bool { return reached[s.Name] != nil })]
	// Only a part that cannot be reused has a task that did not succeed.
	unfinished, _ := old.TasksOfParts(e.store, func(p *history.Part) bool { return p.Key == key.Key{} })
	for _, t := range unfinished {
		if tasks.has(t.ID) || t.ID == "" {
			worst = max(worst, t.State)
		}
	}
	switch {
	case worst == item.Failed:
		return "it, or a task that it needs, failed last time"
	case worst != item.Ready:
		return "the last run did not get to it"
	case e.after.Stage(old.Name).ByChunk:
		return "nothing that it reads has changed, but it is cheap, and runs on whole chunks of a large input"
	case first.Name != old.Name:
		return first.Name + " is recomputed"
	case slices.ContainsFunc(old.Fingerprint, func(i key.Part) bool { return i.Class == key.Model }):
		return "a reply that it used was replaced or set aside, or its result is no longer in the store"
	}
	return "its result is no longer in the store"
}
