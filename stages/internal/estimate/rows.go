package estimate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/label"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

// A source is an input's rows as text, by column. An empty cell is "", and a column with no values is absent.
type source struct {
	ids     []string
	columns map[string][]string
	// firstColumns lists all columns of the first item, for messages about a name that was not found.
	firstColumns []string
}

func (e *Estimate) source(t stage.Task, param string, input stage.Input) (*source, error) {
	items := t.Items(input)
	rows, err := stage.NarrowRows(items, append(e.names(), stage.IDLabel), e.names()...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", param, err)
	}
	s := &source{ids: make([]string, len(rows.Rows)), columns: map[string][]string{}}
	for c, name := range rows.Columns {
		for r, row := range rows.Rows {
			if cell := strings.TrimSpace(table.Format(row[c])); cell != "" {
				if s.columns[name] == nil {
					s.columns[name] = make([]string, len(rows.Rows))
				}
				s.columns[name][r] = cell
			}
		}
	}
	copy(s.ids, s.columns[stage.IDLabel])
	for _, name := range slices.Concat(e.variables(), slices.Collect(maps.Values(e.GoldColumns))) {
		clearMissing(s.columns[name])
	}
	if len(items) > 0 && items[0].Value.Type() != stage.BytesType {
		if first, err := items[0].Value.AsTable(); err == nil {
			s.firstColumns = first.Columns
		}
	}
	return s, nil
}

func (s *source) require(param, name string) ([]string, error) {
	if s.columns[name] == nil {
		return nil, fmt.Errorf("%s: no item has a value in a column or label %q%s", param, name, s.hint())
	}
	return s.columns[name], nil
}

func (s *source) hint() string {
	if len(s.firstColumns) == 0 {
		return ""
	}
	return fmt.Sprintf(" (the columns are %s)", listSome(s.firstColumns))
}

// wholeTexts names the independent unit of each of these rows, such as the book of a chapter.
func (s *source) wholeTexts(rows []int) []string {
	var related stage.Related
	names := slices.DeleteFunc(related.RelatedLabels(), func(name string) bool { return s.columns[name] == nil })
	if len(names) == 0 {
		return stats.Pick(s.ids, rows)
	}
	items := make([]stage.Item, len(rows))
	for i, r := range rows {
		items[i] = stage.Item{ID: s.ids[r], Labels: map[string]string{}}
		for _, name := range names {
			items[i].Labels[name] = s.columns[name][r]
		}
	}
	return related.Units(items)
}

// describeRow names a row in a message.
func (s *source) describeRow(row int) string {
	if s.ids[row] == "" {
		return fmt.Sprintf("row %d", row+1)
	}
	return "item " + s.ids[row]
}

// keys names each row by its id and its cells in the columns that match rows.
func (s *source) keys(withIDs bool, on []string) ([]string, error) {
	keys := make([]string, len(s.ids))
	if withIDs {
		copy(keys, s.ids)
	}
	for _, name := range on {
		cells, err := s.require("on", name)
		if err != nil {
			return nil, err
		}
		for r, cell := range cells {
			keys[r] += fmt.Sprintf(" (%s %s)", name, label.Fold(cell))
		}
	}
	return keys, nil
}

// matchGold returns the gold's row for each row of the input, or -1. A gold row with an empty cell in a labelled
// variable has not been labelled yet.
func (e *Estimate) matchGold(t stage.Task, input, gold *source, labelled []string) ([]int, error) {
	on := e.On
	if len(on) == 0 && input.columns[segmentColumn] != nil && gold.columns[segmentColumn] != nil {
		on = []string{segmentColumn}
	}
	withIDs := input.columns[stage.IDLabel] != nil && gold.columns[stage.IDLabel] != nil
	if len(on) == 0 && !withIDs {
		return nil, errors.New("gold is matched to the input by id, and one of them has none; " +
			"set on to the columns that match them")
	}
	inputKeys, err := input.keys(withIDs, on)
	if err != nil {
		return nil, err
	}
	goldKeys, err := gold.keys(withIDs, on)
	if err != nil {
		return nil, fmt.Errorf("gold: %w", err)
	}
	byKey := map[string]int{}
	for r, key := range goldKeys {
		if slices.ContainsFunc(labelled, func(name string) bool { return e.goldCells(gold, name)[r] == "" }) {
			continue
		}
		if earlier, twice := byKey[key]; twice {
			for _, name := range labelled {
				if cells := e.goldCells(gold, name); !same(cells[earlier], cells[r]) {
					return nil, fmt.Errorf("gold: item %s has %s %q and %q; give it one label, or set on if these are different rows",
						key, name, cells[earlier], cells[r])
				}
			}
		}
		byKey[key] = r
	}
	matches, used := slices.Repeat([]int{-1}, len(inputKeys)), map[string]bool{}
	for r, key := range inputKeys {
		if at, ok := byKey[key]; ok {
			if used[key] {
				return nil, fmt.Errorf("item %s has several rows and one gold label; set on to the columns that match them, "+
					"or combine repeated samples into one row first", key)
			}
			matches[r], used[key] = at, true
		}
	}
	unmatched := slices.IndexFunc(goldKeys, func(key string) bool { _, ok := byKey[key]; return ok && !used[key] })
	if unmatched >= 0 {
		t.Warn("%d of %d gold labels match no item and are left out, such as %q",
			len(byKey)-len(used), len(byKey), goldKeys[unmatched])
	}
	return matches, nil
}

func (e *Estimate) goldCells(gold *source, variable string) []string {
	return gold.columns[cmp.Or(e.GoldColumns[variable], variable)]
}

// labelledVariables returns the variables that the gold corrects. A sheet for coders often repeats other variables,
// such as the party. Those never differ from the input's, and are left out.
func (e *Estimate) labelledVariables(t stage.Task, input, gold *source) ([]string, error) {
	var shared, differing []string
	for _, name := range e.variables() {
		column, named := e.GoldColumns[name]
		if named {
			if _, err := gold.require("gold_columns", column); err != nil {
				return nil, err
			}
		}
		if cells := e.goldCells(gold, name); cells != nil {
			shared = append(shared, name)
			if named || differs(input.ids, input.columns[name], gold.ids, cells) {
				differing = append(differing, name)
			}
		}
	}
	hasOtherColumns := slices.ContainsFunc(gold.firstColumns, func(name string) bool {
		return name != stage.IDLabel && gold.columns[name] == nil
	})
	switch {
	case len(differing) > 0:
		return differing, nil
	case len(shared) == 0:
		return nil, fmt.Errorf("too few gold labels: gold has no value of %s%s; set gold_columns if it has another name there",
			strings.Join(e.variables(), " or "), gold.hint())
	case hasOtherColumns && !slices.Equal(shared, []string{e.Outcome}):
		return nil, fmt.Errorf("gold only repeats the input's %s%s; set gold_columns to say which column holds people's labels",
			listSome(shared), gold.hint())
	}
	t.Warn("gold never differs from the input in %s; check that it holds people's labels", listSome(shared))
	return shared, nil
}

// differs reports whether any gold cell differs from a cell of the input with the same id. For items with several rows
// it may be true although the matching rows agree, which does no harm.
func differs(ids, cells, goldIDs, goldCells []string) bool {
	byID := map[string][]string{}
	for r, id := range goldIDs {
		if goldCells[r] != "" {
			byID[id] = append(byID[id], goldCells[r])
		}
	}
	for r, id := range ids {
		if slices.ContainsFunc(byID[id], func(gold string) bool { return !same(gold, cells[r]) }) {
			return true
		}
	}
	return false
}

// probabilities returns the chance that each gold row had of being drawn, or nil if none is recorded.
func (e *Estimate) probabilities(t stage.Task, input, gold *source, inputRows, goldRows []int) ([]float64, error) {
	name := cmp.Or(e.Probability, probabilityLabel)
	var cells []string
	switch {
	case e.Sample != "":
		sample, err := e.source(t, "sample", e.Sample)
		if err != nil {
			return nil, err
		}
		recorded, err := sample.require("sample", name)
		if err != nil {
			return nil, err
		}
		byID := map[string]string{}
		for r, id := range sample.ids {
			byID[id] = recorded[r]
		}
		for _, r := range inputRows {
			cells = append(cells, byID[input.ids[r]])
		}
	case gold.columns[name] != nil:
		cells = stats.Pick(gold.columns[name], goldRows)
	case e.unequalDraw != "":
		return nil, fmt.Errorf("%s draws items with unequal chances, and the gold has no %s; set sample = %[1]s if "+
			"people labelled those items, or equal_chances = true if they labelled another random sample", e.unequalDraw, name)
	case e.Probability == "":
		// The input's own label may come from another draw, so it counts only when it is named.
		return nil, nil
	default:
		recorded, err := input.require("probability", name)
		if err != nil {
			return nil, err
		}
		if r := slices.IndexFunc(recorded, func(cell string) bool { return number(cell) == 0 }); r >= 0 {
			return nil, fmt.Errorf("%s had no chance of being drawn (%s is 0), so the gold cannot speak for it",
				input.describeRow(r), name)
		}
		cells = stats.Pick(recorded, inputRows)
	}
	chances := make([]float64, len(cells))
	for k, cell := range cells {
		if chances[k] = number(cell); math.IsNaN(chances[k]) || chances[k] <= 0 || chances[k] > 1 {
			return nil, fmt.Errorf("%s has a gold label, so its %s must be above 0 and at most 1, and it is %q",
				input.describeRow(inputRows[k]), name, cell)
		}
	}
	return chances, nil
}
