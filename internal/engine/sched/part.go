package sched

import (
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/parallel"
	"github.com/flow/flow/table"
)

// A part is the tasks of a range of ids. A stage that works item by item on a large input has a part for each chunk of
// that input. It stores each part when its tasks have ended, so its memory does not grow with the input, and a later
// run reuses the part whole. Any other stage has one part, which stays in memory.
type part struct {
	history.Part
	// pending holds the tasks until the part is sealed. open counts those that have not ended, and one more until the
	// last has been added.
	pending []*pendingTask
	open    int
	sealed  bool
	// tasks and items hold the sealed part of a stage that has only one, in id order. items has a list for each result.
	tasks []history.Task
	items [][]item.Item
}

// newPart adds a part after the others. The caller fills it, and then calls release.
func (r *runner) newPart() *part {
	p := &part{open: 1}
	r.parts = append(r.parts, p)
	return p
}

// add gives the part a task, which may have started early and may even have ended.
func (p *part) add(t *pendingTask) {
	t.part, p.pending = p, append(p.pending, t)
	if !t.ended {
		p.open++
	}
}

// release notes that one of a part's tasks has ended, or that the last has been added. It seals a part that is done.
func (r *runner) release(p *part) {
	if p.open--; p.open == 0 {
		r.seal(p)
	}
}

// seal puts a part's tasks and items in order, and stores them if the stage is divided into chunks.
func (r *runner) seal(p *part) {
	var uses []calls.Use
	p.tasks, p.items = make([]history.Task, 0, len(p.pending)), make([][]item.Item, len(r.results))
	for _, t := range inOrder(p.pending, func(t **pendingTask) string { return (*t).id }) {
		p.tasks, uses = append(p.tasks, t.record), append(uses, t.uses...)
		for _, e := range t.emitted {
			p.items[e.result] = append(p.items[e.result], e.item)
		}
		if t.record.State != item.Ready {
			p.Key = key.Key{}
		}
	}
	p.pending, p.sealed, p.Count = nil, true, len(p.tasks)
	for i := range p.items {
		p.items[i] = inOrder(p.items[i], func(it *item.Item) string { return it.ID })
		if err := checkUnique(p.items[i]); err != nil {
			p.Key, r.duplicate = key.Key{}, err
		}
	}
	if r.chunked && p.Count > 0 {
		if err := r.storePart(p, uses); err != nil {
			p.Key, p.Count = key.Key{}, 0
			r.storeFailed(err)
		}
		p.tasks, p.items = nil, nil
	}
}

func (r *runner) storePart(p *part, uses []calls.Use) error {
	p.First, p.Last = p.tasks[0].ID, p.tasks[p.Count-1].ID
	for _, items := range p.items {
		chunks, err := item.PutChunks(r.Store, items)
		if err != nil {
			return err
		}
		p.Results = append(p.Results, chunks)
	}
	if len(r.node.Models) > 0 {
		digest, err := history.Put(r.Store, calls.SortUses(uses))
		if p.Uses = &digest; err != nil {
			return err
		}
	}
	digest, err := history.Put(r.Store, history.TaskList(p.tasks))
	p.Tasks = &digest
	return err
}

// storeFailed reports that some of the stage's results could not be stored. Their values may have been lost, and the
// engine then repairs the store and tries again.
func (r *runner) storeFailed(err error) {
	r.incomplete = true
	if item.Lost(err) {
		r.lost.Store(&err)
	} else {
		r.stop(err)
	}
}

// reusePart takes the part of an earlier run that had the same key, if there is one.
func (r *runner) reusePart(p *part) bool {
	earlier, found := r.earlierParts()[p.Key]
	if !found {
		return false
	}
	earlier.Origins, earlier.Reused = p.Origins, true
	p.Part, p.sealed = earlier, true
	if r.record.Cached == 0 && p.Uses != nil {
		// The models learn from one old reply which model gave it. They can then stop at the first from another.
		uses, _ := history.Load[[]calls.Use](r.Store, *p.Uses)
		r.Models.Current(uses[:min(1, len(uses))])
	}
	r.record.Cached += p.Count
	return true
}

// collection returns all the items that the stage's parts gave to result i, and an error if two share an id.
func (r *runner) collection(i int) (all history.Items, duplicate error) {
	if chunks := r.gathered.results[i]; chunks != nil {
		return history.Items{Chunks: chunks}, nil
	}
	for _, p := range r.parts {
		switch {
		case r.chunked && p.Count > 0:
			all.Chunks = append(all.Chunks, p.Results[i]...)
		case r.chunked || !p.sealed:
		case all.List == nil:
			all.List = p.items[i]
		default:
			all.List = slices.Concat(all.List, p.items[i])
		}
	}
	if all.Chunks != nil && areInOrder(all.Chunks) {
		return all, nil
	}
	// The items that "a" was split into come after the item "a-1", which may belong to the next part.
	list, err := all.Load(r.Store)
	if err != nil {
		r.storeFailed(err)
	}
	list = inOrder(list, func(it *item.Item) string { return it.ID })
	return history.Items{List: list}, checkUnique(list)
}

func areInOrder(chunks []item.ChunkRef) bool {
	for i := 1; i < len(chunks); i++ {
		if table.Natural(chunks[i-1].Last, chunks[i].First) >= 0 {
			return false
		}
	}
	return true
}

func checkUnique(sorted []item.Item) error {
	for i := 1; i < len(sorted); i++ {
		if a, b := &sorted[i-1], &sorted[i]; a.ID == b.ID && !a.Many && !b.Many {
			return fmt.Errorf("two items have the id %q", a.ID)
		}
	}
	return nil
}

// storeTasks stores the stage's task list, or its list of parts.
func (r *runner) storeTasks() (err error) {
	var tasks history.TaskList
	for _, p := range r.parts {
		if tasks = append(tasks, p.tasks...); p.Count > 0 {
			r.partList.Parts = append(r.partList.Parts, p.Part)
		}
	}
	if r.chunked {
		r.record.Settings = new(r.settingsKey())
		r.record.TaskList, err = r.partList.Put(r.Store)
	} else {
		r.record.TaskList, err = history.Put(r.Store, tasks)
	}
	return err
}

// eachPart calls f for each index below n, on as many processors as the pass may use. It stops at the first error.
// Calls with the same worker, which is below cap(p.processors), come one after another.
func (p *pass) eachPart(ctx context.Context, n int, f func(worker, i int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.For(n, cap(p.processors), func(worker, i int) {
		if ctx.Err() != nil {
			return
		}
		p.processors <- struct{}{}
		if err := f(worker, i); err != nil {
			stop(err)
		}
		<-p.processors
	})
	return context.Cause(ctx)
}
