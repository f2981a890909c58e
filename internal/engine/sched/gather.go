package sched

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/table"
)

// This file runs a stage that gathers items.

// A group is the rows of one gathering task.
type group struct {
	rows []row
	placeholderSummary
}

// runGathering starts one task for all items, or one for each value of group_by. Every input's feed must be closed.
func (r *runner) runGathering(ctx context.Context) error {
	whole, err := r.wholeInputs()
	if err != nil {
		return err
	}
	p := r.newPart()
	defer r.release(p)
	if r.gatherChunks(ctx, p, whole) {
		return nil
	}
	rows, err := r.allRows()
	if err != nil {
		return err
	}
	groups, ungrouped, err := r.group(rows)
	if err != nil {
		return err
	}
	r.expected = len(groups)
	selected, size := r.Selection.gathers(r.node), len(rows)
	for _, input := range whole.inputs {
		size += len(input.Items)
	}
	for _, id := range slices.SortedFunc(maps.Keys(groups), table.Natural) {
		g := groups[id]
		t := &pendingTask{id: id, labels: r.groupLabels(id, g)}
		p.add(t)
		if state := max(g.state, ungrouped.state, whole.state); state != item.Ready {
			r.recordBlocked(t, state)
			continue
		}
		t.work = &task.Task{
			Stage: r.stage, ID: id, Inputs: slices.Clone(whole.inputs),
			Missing: g.missing + ungrouped.missing + whole.missing,
			// Storing a long outcome and its values would take longer than running the task again.
			Unstored: r.canRunUnstored() && size >= chunk.Large,
		}
		r.record.ByChunk = t.work.Unstored
		for column, input := range r.joined {
			items := make([]item.Item, 0, len(g.rows))
			for _, row := range g.rows {
				items = append(items, row[column]...)
			}
			t.work.Inputs[input].Items = items
		}
		r.start(ctx, t, selected)
	}
	if ungrouped.state != item.Ready {
		t := &pendingTask{many: true}
		p.add(t)
		r.recordBlocked(t, ungrouped.state)
	}
	return nil
}

// allRows joins all items of the joined inputs, in id order.
func (r *runner) allRows() (rows []row, err error) {
	columns := make([][]item.Item, len(r.joined))
	for column, input := range r.joined {
		if columns[column], err = r.loadInput(input); err != nil {
			return nil, err
		}
	}
	joined := r.newJoiner()
	joined.join(columns, func(row row) { rows = append(rows, row) })
	return inOrder(rows, func(r *row) string { return r.lead().ID }), joined.mismatch()
}

// gatherChunks starts the one task of a chunk.Gatherer without a look at its items, if it can.
func (r *runner) gatherChunks(ctx context.Context, p *part, whole sharedInputs) bool {
	if _, ok := r.node.Stage.(chunk.Gatherer); !ok || r.node.GroupBy != "" || len(r.joined) != 1 || r.isBatched() {
		return false
	}
	input := r.inputs[r.joined[0]]
	items, _ := input.items() // allRows reports the error
	if items.Chunks == nil || input.result.Placeholders > 0 || whole.state != item.Ready {
		return false
	}
	t := &pendingTask{work: &task.Task{Stage: r.stage, Inputs: slices.Clone(whole.inputs), Missing: whole.missing}}
	t.work.Inputs[r.joined[0]] = task.ChunkedInput(items.Chunks)
	p.add(t)
	r.expected, r.record.ByChunk = 1, true
	r.start(ctx, t, r.Selection.gathers(r.node))
	return true
}

// group groups rows by the stage's group_by label. A placeholder that lacks the label may belong to any group, and is
// counted in ungrouped.
func (r *runner) group(rows []row) (_ map[string]*group, ungrouped placeholderSummary, _ error) {
	by := r.node.GroupBy
	groups := map[string]*group{}
	if by == "" {
		groups[""] = &group{}
	}
	for _, row := range rows {
		state, _ := row.state()
		value := ""
		if by != "" {
			value, _ = row.lead().Label(by)
			if value == "" && state != item.Ready {
				ungrouped.add(row.lead(), state, r.node.AllowMissing)
				continue
			}
			if err := checkGroup(row.lead(), by, value); err != nil {
				return nil, ungrouped, err
			}
		}
		if groups[value] == nil {
			groups[value] = &group{}
		}
		if g := groups[value]; state == item.Ready {
			g.rows = append(g.rows, row)
		} else {
			g.add(row.lead(), state, r.node.AllowMissing)
		}
	}
	return groups, ungrouped, nil
}

func checkGroup(it *item.Item, by, value string) error {
	if value == "" {
		return fmt.Errorf("group_by: the item %q has no value for the label %q; its labels are %q", it.ID, by,
			slices.Sorted(maps.Keys(it.Labels)))
	}
	if err := item.CheckID(value); err != nil {
		return fmt.Errorf("group_by: the %s of %q cannot name a group: %w", by, it.ID, err)
	}
	return nil
}

// groupLabels returns the labels on which all of a group's items agree.
func (r *runner) groupLabels(id string, g *group) map[string]string {
	if r.node.GroupBy == "" {
		return nil
	}
	if len(g.rows) == 0 {
		return map[string]string{r.node.GroupBy: id}
	}
	common := maps.Clone(g.rows[0].lead().Labels)
	for _, row := range g.rows[1:] {
		labels := row.lead().Labels
		maps.DeleteFunc(common, func(name, value string) bool {
			other, ok := labels[name]
			return !ok || other != value
		})
	}
	return common
}
