package sched

import (
	"slices"

	"github.com/flow/flow/engine/history"
	"github.com/flow/flow/engine/item"
	"github.com/flow/flow/engine/task"
	"github.com/flow/flow/table"
)

// A precedent is what an earlier run made of this stage, task by task. After an edit it
// answers for the unchanged items from two lists, where the store would need a look-up each.
type precedent struct {
	tasks []history.Task
	// results has, for each result, an item in the place of each task.
	results [][]item.Item
	// next is where the next id is likely to be, since items mostly come in order.
	next int
}

// findPrecedent returns an empty one if no earlier stage is sure to agree with the store's entries.
func (r *runner) findPrecedent() *precedent {
	if len(r.node.Models) > 0 { // each outcome's records must be checked
		return &precedent{}
	}
	for _, run := range slices.Backward(r.Earlier) {
		s := run.Stage(r.node.Name)
		if s == nil || !s.Plain || s.Epoch != r.epoch || s.Recipe.Key() != r.record.Recipe.Key() ||
			!slices.EqualFunc(s.Results, r.record.Results, func(a, b history.Result) bool { return a.Name == b.Name }) {
			continue
		}
		// What cannot be read is looked up instead; the store has noted any damage.
		tasks, err := s.Tasks(r.Store)
		p := &precedent{tasks: tasks}
		for _, result := range s.Results {
			if items, err := result.Load(r.Store); err == nil && len(items) == len(tasks) {
				p.results = append(p.results, items)
			}
		}
		if err == nil && len(p.results) == len(s.Results) {
			return p
		}
	}
	return &precedent{}
}

// place finds the task with this id, if it had an outcome.
func (p *precedent) place(id string) (int, bool) {
	i := p.next
	found := i < len(p.tasks) && p.tasks[i].ID == id
	if !found {
		i, found = slices.BinarySearchFunc(p.tasks, id, func(t history.Task, id string) int { return table.Natural(t.ID, id) })
	}
	if !found {
		return 0, false
	}
	p.next = i + 1
	return i, p.tasks[i].State == item.Ready
}

// gave reports whether this value was the task's first result, and so is in the store.
func (p *precedent) gave(id string, ref item.Ref) bool {
	i, found := p.place(id)
	return found && p.results[0][i].Ref == ref
}

// follow lands a task as its precedent did, if the two have one key.
func (r *runner) follow(t *ticket) bool {
	p := r.precedent()
	i, found := p.place(t.id)
	if !found || p.tasks[i].Key != t.key {
		return false
	}
	r.record.Cached++
	r.trace = append(r.trace, history.Task{ID: t.id, Key: t.key, Origin: t.origin})
	for result, items := range p.results {
		r.items[result] = append(r.items[result], item.Item{ID: t.id, Labels: t.labels, Ref: items[i].Ref})
	}
	return true
}

// plain reports whether an outcome gives each result one value, and adds nothing to the task's own id and labels.
func (r *runner) plain(outcome task.Outcome) bool {
	return len(outcome.Emits) == len(r.results) && !slices.ContainsFunc(outcome.Emits, func(emit task.Emit) bool {
		return emit.ID != "" || len(emit.Labels) > 0 || emit.FromInput != "" || r.resultIndex(emit.Result) < 0
	})
}
