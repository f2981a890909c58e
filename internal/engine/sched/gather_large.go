package sched

import (
	"slices"
	"sort"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// This file keeps down the memory of a stage that gathers a large collection in one task. Each column of a table is a
// label, and a map of them all takes several times as much memory as the row. So the task's items have only the labels
// that it can see. The items that it emits inherit the others from the input's chunks, one chunk at a time.

// gathered holds the chunks of a stage that has one task.
type gathered struct {
	// inputs holds the inputs whose items were loaded without their hidden labels, and results the results that are
	// stored already. Both are keyed by position.
	inputs  map[int]history.Items
	results map[int][]item.ChunkRef
	loaded  map[store.Digest]*chunk.Chunk
}

func (r *runner) hasOneTask() bool { return r.node.Spec.Gather && r.node.GroupBy == "" }

// loadInput returns all items of an input. Use allLabels for the labels that the stage's tasks cannot see.
func (r *runner) loadInput(i int) ([]item.Item, error) {
	items, err := r.inputs[i].items()
	if err != nil {
		return nil, err
	}
	if items.Chunks == nil || !r.hasOneTask() {
		return items.Load(r.Store)
	}
	if r.gathered.inputs == nil {
		r.gathered.inputs, r.gathered.loaded = map[int]history.Items{}, map[store.Digest]*chunk.Chunk{}
	}
	r.gathered.inputs[i] = items
	return items.LoadVisible(r.Store, r.node.Spec.Labels)
}

// allLabels returns the labels of an item of a task's input, including those that the task could not see.
func (r *runner) allLabels(t *pendingTask, input int, id string) (labels map[string]string, found bool) {
	items, inChunks := r.gathered.inputs[input]
	if !inChunks {
		it, found := item.Find(t.work.Inputs[input].Items, id)
		return it.Labels, found
	}
	for _, ref := range items.ChunksIn(history.Only(id)) {
		c := r.gathered.loaded[ref.Digest]
		if c == nil {
			var err error
			if c, err = ref.Load(r.Store); err != nil {
				r.storeFailed(err)
				return nil, false
			}
			r.gathered.loaded[ref.Digest] = c
		}
		if i, found := sort.Find(c.Len(), func(i int) int { return table.Natural(id, c.ID(i)) }); found {
			return c.LabelsOf(i), true
		}
	}
	return nil, false
}

// storeLargeResults stores each result to which the stage's only task gave too many items for one chunk. It returns
// what the task emitted to the other results.
func (r *runner) storeLargeResults(t *pendingTask, emits []task.Emit) (rest []task.Emit) {
	if !r.hasOneTask() || len(emits) <= chunk.MaxItems {
		return emits
	}
	byResult := make([][]*task.Emit, len(r.results))
	for e := range emits {
		if i := r.resultIndex(emits[e].Result); i >= 0 {
			byResult[i] = append(byResult[i], &emits[e])
		}
	}
	r.gathered.results = map[int][]item.ChunkRef{}
	for i, own := range byResult {
		if len(own) <= chunk.MaxItems {
			for _, emit := range own {
				rest = append(rest, *emit)
			}
			continue
		}
		var err error
		if r.gathered.results[i], err = r.putEmits(t, own); err != nil {
			r.storeFailed(err)
		}
	}
	return rest
}

// putEmits stores one result in the chunks that item.PutChunks would make of all its items.
func (r *runner) putEmits(t *pendingTask, emits []*task.Emit) (chunks []item.ChunkRef, _ error) {
	emits = inOrder(emits, func(emit **task.Emit) string { return (*emit).ID })
	var items []item.Item
	for _, span := range chunk.Cut(len(emits), func(i int) string { return emits[i].ID }) {
		items = slices.Grow(items[:0], span.End-span.Start)
		for _, emit := range emits[span.Start:span.End] {
			items = append(items, r.itemFrom(t, *emit))
		}
		refs, err := item.PutChunks(r.Store, items)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, refs...)
	}
	return chunks, nil
}
