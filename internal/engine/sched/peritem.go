package sched

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/table"
)

// This file runs a stage that has a task for each id.

// startEarly starts a task for each id whose items arrive while the stages before it are still running. It returns when
// they have all ended. The parts that runPerItem makes take these tasks over.
func (r *runner) startEarly(ctx context.Context) {
	joined := r.newJoiner()
	consumed := make([]int, len(r.joined))
	for ; !r.inputsReady(false); <-r.wake {
		if !r.inputsReady(true) {
			continue
		}
		_, _, r.expected = r.inputs[r.joined[0]].state()
		whole, err := r.wholeInputs() // runPerItem reports the error
		// A light stage is quicker if it waits for the chunks.
		if err != nil || r.node.Spec.Light && r.expected >= chunk.Large && len(r.started) == 0 {
			continue
		}
		r.announceSizes()
		for column, input := range r.joined {
			items := r.inputs[input].earlySince(consumed[column], r.Store)
			consumed[column] += len(items)
			joined.add(column, items, func(row row) {
				if id := row.lead().ID; r.started[id] == nil {
					r.started[id] = newTask(row)
					r.startRow(ctx, r.started[id], row, whole, true)
				}
			})
		}
		r.collect(ctx)
	}
}

// partInputs are what the joined inputs have in the range of ids of one part.
type partInputs struct {
	ids history.IDRange
	// inputs holds the chunks, or the whole list, of each joined input. Those of later inputs may have other ids too.
	inputs []history.Items
}

// load returns the items of each joined input.
func (s partInputs) load(from item.Opener) (columns [][]item.Item, err error) {
	columns = make([][]item.Item, len(s.inputs))
	columns[0], err = s.inputs[0].Load(from)
	for i := 1; i < len(columns) && err == nil; i++ {
		columns[i], err = s.inputs[i].In(from, s.ids)
	}
	return columns, err
}

// makeParts gives the stage a part for each chunk of its first input, or else one part, and returns their inputs.
func (r *runner) makeParts() ([]partInputs, error) {
	joined := r.joined
	all := make([]history.Items, len(joined))
	for i, input := range joined {
		var err error
		if all[i], err = r.inputs[input].items(); err != nil {
			return nil, err
		}
	}
	lead := all[0].Chunks
	// A placeholder for unknown ids may match items in any chunk of another input.
	if r.chunked = lead != nil && (len(all) == 1 || !slices.ContainsFunc(all, history.Items.HasUnknownIDs)); !r.chunked {
		r.newPart()
		return []partInputs{{inputs: all}}, nil
	}
	inputs := make([]partInputs, len(lead))
	for i := range inputs {
		s := &inputs[i]
		if i > 0 {
			s.ids.From = lead[i].First
		}
		if i+1 < len(lead) {
			s.ids.To = lead[i+1].First
		}
		s.inputs = []history.Items{{Chunks: lead[i : i+1]}}
		b := key.New("part").Digest(lead[i].Digest)
		for column := 1; column < len(all); column++ {
			other := history.Items{List: all[column].List, Chunks: all[column].ChunksIn(s.ids)}
			b.Text(s.ids.From, s.ids.To).Number(len(other.Chunks))
			for _, ref := range other.Chunks {
				b.Digest(ref.Digest)
			}
			if other.List != nil {
				b.Digest(r.inputs[joined[column]].result.Digest)
			}
			s.inputs = append(s.inputs, other)
		}
		r.newPart().Key = b.Key()
	}
	return inputs, nil
}

// runPerItem reuses or runs each part of the stage. Every input's feed must be closed.
func (r *runner) runPerItem(ctx context.Context) error {
	whole, err := r.wholeInputs()
	if err != nil {
		return err
	}
	inputs, err := r.makeParts()
	if err != nil {
		return err
	}
	_, _, r.expected = r.inputs[r.joined[0]].state()
	r.announceSizes()
	selected, err := r.selectIDs(ctx, inputs)
	if err == nil && r.chunked {
		err = r.reuseOrRunChunks(ctx, inputs, whole)
	}
	joined := r.newJoiner()
	for i, p := range r.parts {
		if err == nil && r.chunked {
			err = ctx.Err()
		}
		if err == nil && !p.sealed {
			err = r.startPart(ctx, p, joined, inputs[i], whole, selected)
		}
	}
	if err != nil && r.chunked {
		// finish adds one placeholder for all the items that were not reached. It counts as a task, hence the -1.
		r.record.Skipped += max(0, r.expected-r.record.Total()-r.open-1)
	}
	if err != nil {
		return err
	}
	return joined.mismatch()
}

// reuseOrRunChunks seals the parts that need no look at single tasks: those that an earlier run made, and those of a
// light stage that can run as a chunk.
func (r *runner) reuseOrRunChunks(ctx context.Context, inputs []partInputs, whole sharedInputs) error {
	started := slices.SortedFunc(maps.Keys(r.started), table.Natural)
	id := func(id *string) string { return *id }
	var missed []int
	for i, p := range r.parts {
		// The tasks that started early have been counted, so their part takes them one by one.
		if len(history.Narrow(started, inputs[i].ids, id, id)) > 0 {
			continue
		}
		if !r.reusePart(p) {
			missed = append(missed, i)
		} else if r.sized {
			r.announceCached(inputs[i])
		}
	}
	r.publish()
	work := task.Task{Stage: r.stage, Inputs: whole.inputs, Missing: whole.missing}
	r.partList.Missing, r.partList.Whole = work.Missing, work.WholeKeys()
	// It is quicker to run a chunk of cheap tasks than to look each one up. They run even in a trial on a few items, since
	// they have no entries from which the others could be taken. Only an audit of whole groups keeps them out.
	if !r.canRunUnstored() || r.Selection != nil && r.Selection.Group != nil || whole.state != item.Ready {
		return nil
	}
	var counting sync.Mutex
	runners := slices.Repeat([]task.ChunkRunner{{Task: work}}, cap(r.processors))
	return r.eachPart(ctx, len(missed), func(worker, i int) error {
		p := r.parts[missed[i]]
		err := r.runChunk(ctx, &runners[worker], p, inputs[missed[i]])
		if errors.Is(err, task.ErrNeedsSingleTasks) {
			return nil
		}
		counting.Lock()
		defer counting.Unlock()
		if work.Missing > 0 && !r.record.ByChunk && !r.Plan {
			r.warnOfMissing("", work.Missing)
		}
		if r.record.ByChunk = true; r.Plan {
			r.record.ToRun += p.Count
		} else {
			r.record.Ran += p.Count
		}
		r.publish()
		return err
	})
}

// canRunUnstored reports whether the stage's tasks are light, and depend on nothing but their keys.
func (r *runner) canRunUnstored() bool {
	node := r.node
	return node.Spec.Light && !node.Spec.External && len(r.conditions)+len(node.Funcs) == 0 && !r.isBatched()
}

// runChunk runs all of a part's tasks at once and seals it, or returns task.ErrNeedsSingleTasks.
func (r *runner) runChunk(ctx context.Context, tasks *task.ChunkRunner, p *part, s partInputs) error {
	var refs []item.ChunkRef
	var joined []*chunk.Chunk
	for _, input := range s.inputs {
		if len(input.Chunks) != 1 || input.Chunks[0].Placeholders > 0 {
			return task.ErrNeedsSingleTasks
		}
		c, err := input.Chunks[0].Load(r.Store)
		if err != nil {
			return err
		}
		if refs, joined = append(refs, input.Chunks[0]), append(joined, c); !c.SameIDs(joined[0]) {
			return task.ErrNeedsSingleTasks
		}
	}
	results, err := tasks.Run(ctx, joined)
	if err != nil {
		return err
	}
	p.Results = results
	p.Inputs, p.First, p.Last, p.Count, p.sealed = refs, refs[0].First, refs[0].Last, refs[0].Items, true
	return nil
}

// selectIDs returns a function that says whether the task of an id may run.
func (r *runner) selectIDs(ctx context.Context, inputs []partInputs) (func(id string) bool, error) {
	if r.Selection == nil {
		return func(string) bool { return true }, nil
	}
	var candidates []string
	for _, s := range inputs {
		columns, err := s.load(r.Store)
		if err != nil {
			return nil, err
		}
		r.newJoiner().join(columns, func(row row) {
			if state, _ := row.state(); state <= item.Pending {
				candidates = append(candidates, row.lead().ID)
			}
		})
		if r.chunked && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	chosen := r.Selection.choose(candidates)
	return func(id string) bool { return chosen[id] }, nil
}

// startPart starts a part's tasks one by one.
func (r *runner) startPart(
	ctx context.Context, p *part, joined *joiner, s partInputs, whole sharedInputs, selected func(id string) bool,
) error {
	columns, err := s.load(r.Store)
	if err != nil {
		return err
	}
	matched := joined.join(columns, func(row row) {
		id := row.lead().ID
		if t := r.started[id]; t != nil && !row.lead().Many {
			delete(r.started, id)
			p.add(t)
			return
		}
		t := newTask(row)
		p.add(t)
		r.startRow(ctx, t, row, whole, selected(id))
	})
	if !matched {
		p.Key = key.Key{}
	}
	r.release(p)
	r.collect(ctx)
	return nil
}

func newTask(row row) *pendingTask { return &pendingTask{id: row.lead().ID, labels: row.lead().Labels} }

// startRow starts the task for one row, or records it as blocked if an input is a placeholder.
func (r *runner) startRow(ctx context.Context, t *pendingTask, row row, whole sharedInputs, selected bool) {
	state, many := row.state()
	if state = max(state, whole.state); state != item.Ready {
		t.many = many
		r.recordBlocked(t, state)
		return
	}
	t.work = &task.Task{Stage: r.stage, ID: t.id, Inputs: slices.Clone(whole.inputs), Missing: whole.missing}
	for column, cell := range row {
		t.work.Inputs[r.joined[column]].Items = cell
	}
	r.start(ctx, t, selected)
}
