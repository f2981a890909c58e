package sched

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/table"
)

// A row is the items that share an id. It has a cell for each joined input. A cell holds one item, or none under a left
// join.
type row [][]item.Item

// lead returns the first input's item, which gives a task its id and labels.
func (r row) lead() *item.Item { return &r[0][0] }

// state returns the worst state among the row's items, and whether one is a placeholder for many unknown ids.
func (r row) state() (worst item.State, many bool) {
	for _, cell := range r {
		for i := range cell {
			worst, many = max(worst, cell[i].State), many || cell[i].Many
		}
	}
	return worst, many
}

// A joiner matches the items of a stage's joined inputs.
type joiner struct {
	runner *runner
	// partial holds, by id, the rows that still lack an item of some input.
	partial map[string]row
	// unknown holds the placeholders that stand for unknown ids.
	unknown []item.Item
	// unmatched holds the rows that lack an item where the stage allows none to.
	unmatched map[string]row
}

func (r *runner) newJoiner() *joiner {
	return &joiner{runner: r, partial: map[string]row{}, unmatched: map[string]row{}}
}

// add adds some items of one input, and visits the rows that they complete.
func (j *joiner) add(column int, items []item.Item, visit func(row)) {
	for i := range items {
		j.addCell(column, items[i:i+1], visit)
	}
}

// join visits the rows of one range of ids, given all that each input has in it. It reports false if mismatch has
// more to say.
func (j *joiner) join(columns [][]item.Item, visit func(row)) (matched bool) {
	for column, items := range columns {
		j.add(column, items, visit)
	}
	before := len(j.unmatched)
	j.visitUnmatched(visit)
	clear(j.partial)
	return len(j.unmatched) == before
}

// addCell adds one input's item to the row of its id, and visits the row if that completes it.
func (j *joiner) addCell(column int, cell []item.Item, visit func(row)) {
	id := cell[0].ID
	switch {
	case len(j.runner.joined) == 1:
		visit(row{cell})
		return
	case cell[0].Many:
		j.unknown = append(j.unknown, cell[0])
		return
	case j.partial[id] == nil:
		j.partial[id] = make(row, len(j.runner.joined))
	}
	r := j.partial[id]
	r[column] = cell
	if !slices.ContainsFunc(r, func(cell []item.Item) bool { return cell == nil }) {
		delete(j.partial, id)
		visit(r)
	}
}

// visitUnmatched handles the ids that some input lacks. An inner join drops them, a left join visits those of the first
// input, and with no join set they are kept for mismatch.
func (j *joiner) visitUnmatched(visit func(row)) {
	item.Sort(j.unknown)
	j.unknown = slices.CompactFunc(j.unknown, func(a, b item.Item) bool { return a.ID == b.ID && a.State == b.State })
	for i := range j.unknown {
		visit(row{j.unknown[i : i+1]})
	}
	for _, id := range slices.SortedFunc(maps.Keys(j.partial), table.Natural) {
		r := j.partial[id]
		switch join := j.runner.node.Join; {
		case j.mayBePending(id): // the placeholder that was visited above stands for it
		case join == "left" && r[0] != nil:
			visit(r)
		case join == "":
			j.unmatched[id] = r
		}
	}
}

// mayBePending reports whether a placeholder for unknown ids has this id, or the id of one of its ancestors.
func (j *joiner) mayBePending(id string) bool {
	for {
		if _, found := item.Find(j.unknown, id); found {
			return true
		}
		if id == "" {
			return false
		}
		id = id[:max(0, strings.LastIndexByte(id, '/'))]
	}
}

// mismatch returns an error if the inputs must have the same ids, and did not.
func (j *joiner) mismatch() error {
	if len(j.unmatched) == 0 {
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(j.unmatched), table.Natural)
	var lacks []string
	for column, input := range j.runner.joined {
		missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return j.unmatched[id][column] != nil })
		if len(missing) > 0 {
			in := j.runner.node.Inputs[input]
			lacks = append(lacks, fmt.Sprintf("%s (%s) lacks %s", in.Param, in.Ref.Node.Name, describeIDs(missing)))
		}
	}
	return fmt.Errorf(`its inputs have different ids: %s; join = "inner" keeps the ids in all of them, and "left" those of the first`, strings.Join(lacks, "; "))
}

func describeIDs(ids []string) string {
	const shown = 3
	var names []string
	for _, id := range ids[:min(shown, len(ids))] {
		if id == "" {
			names = append(names, "the one item of a stage that gathered everything")
		} else {
			names = append(names, fmt.Sprintf("%q", id))
		}
	}
	if len(ids) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(ids)-shown)
	}
	return strings.Join(names, ", ")
}

// sharedInputs are the inputs that every task of a stage gets whole.
type sharedInputs struct {
	inputs []task.Input
	placeholderSummary
}

// A placeholderSummary sums up the placeholders among a task's items.
type placeholderSummary struct {
	// state is the worst state among them. missing counts the failed items that allow_missing leaves out.
	state   item.State
	missing int
}

// add counts a placeholder. With allow_missing, a failed item counts as missing and does not block the task, unless
// its whole stage failed.
func (g *placeholderSummary) add(placeholder *item.Item, state item.State, allowMissing bool) {
	if state == item.Failed && allowMissing && (placeholder.ID != "" || !placeholder.Many) {
		g.missing++
	} else {
		g.state = max(g.state, state)
	}
}

// readWholeInputs reads the inputs that every task gets whole, and takes out their placeholders.
func (r *runner) readWholeInputs() (sharedInputs, error) {
	s := sharedInputs{inputs: make([]task.Input, len(r.inputs))}
	for i, input := range r.node.Inputs {
		if !input.Whole {
			continue
		}
		items, err := r.loadInput(i)
		if err != nil {
			return s, err
		}
		if item.Worst(items) != item.Ready {
			items = slices.DeleteFunc(slices.Clone(items), func(it item.Item) bool {
				s.add(&it, it.State, r.node.AllowMissing)
				return it.State != item.Ready
			})
		}
		s.inputs[i] = r.stage.WholeInput(i, items)
	}
	return s, nil
}
