package tables

import (
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/table"
)

// rowError adds a row's number and id to an error.
func rowError(t *table.Table, r int, err error) error {
	if c := t.Index(stage.IDLabel); c >= 0 {
		return fmt.Errorf("row %d (%s): %w", r+1, table.Format(t.Rows[r][c]), err)
	}
	return fmt.Errorf("row %d: %w", r+1, err)
}

func deriveColumns(t *table.Table, e *expr.Expr) (*table.Table, error) {
	vars, show := rowVars(t)
	var result table.Stack
	result.Positions(t.Columns)
	var names []string
	var columns []int
	for r, row := range t.Rows {
		show(row)
		derived, err := e.Object(vars)
		if err == nil {
			if !slices.Equal(names, derived.Names()) {
				names, columns = derived.Names(), result.Positions(derived.Names())
			}
			err = fillRow(result.Row(), row, columns, derived)
		}
		if err != nil {
			return nil, rowError(t, r, err)
		}
		t.Rows[r] = nil
	}
	return result.Table(), nil
}

// rowVars returns the variables of an expression on a table's rows, and a function that moves them to a row.
func rowVars(t *table.Table) (vars expr.Vars, show func(row []any)) {
	cells := make([]any, len(t.Columns))
	return expr.Vars{"row": expr.NewShape("column", t.Columns).Row(cells)}, func(row []any) { copy(cells, row) }
}

// addRow appends a row that begins with the cells in start, and has an object's values in the columns of their
// names.
func addRow(to *table.Stack, start []any, object *expr.Object) error {
	columns := to.Positions(object.Names())
	return fillRow(to.Row(), start, columns, object)
}

func fillRow(row, start []any, columns []int, object *expr.Object) (err error) {
	copy(row, start)
	i := 0
	for _, value := range object.All() {
		if row[columns[i]], err = expr.Cell(value); err != nil {
			return err
		}
		i++
	}
	return nil
}

func filterRows(t *table.Table, e *expr.Expr) (*table.Table, error) {
	vars, show := rowVars(t)
	kept := table.New(t.Columns...)
	for r, row := range t.Rows {
		show(row)
		holds, err := e.Test(vars)
		if err != nil {
			return nil, rowError(t, r, err)
		}
		if holds {
			kept.Rows = append(kept.Rows, row)
		}
	}
	return kept, nil
}

// summarise evaluates e on each group of rows. It returns a row for each group or, with keepRows, the table with the
// summaries added.
func summarise(t *table.Table, by []string, e *expr.Expr, keepRows bool) (*table.Table, error) {
	keys, err := positions(t, by)
	if err != nil {
		return nil, fmt.Errorf("by: %w", err)
	}
	groups := groupRows(t, keys)
	if len(keys) == 0 && len(groups) == 0 {
		// An empty table without groups still gets one row, as in SQL.
		groups = [][]int{nil}
	}
	summaries := make([]*expr.Object, len(groups))
	for g, members := range groups {
		rows := expr.Rows(&table.Table{Columns: t.Columns, Rows: pick(t.Rows, members, 0)})
		summaries[g], err = e.Object(expr.Vars{"rows": rows})
		if err != nil && len(keys) > 0 {
			return nil, fmt.Errorf("where %s: %w", describeKey(t, members[0], keys), err)
		} else if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(summaries[g].Names(), func(name string) bool {
			return slices.Contains(by, name)
		}); i >= 0 {
			return nil, fmt.Errorf("%q is in by already; give the summary another name", summaries[g].Names()[i])
		}
	}
	if keepRows {
		return addSummariesToRows(t, groups, summaries)
	}
	var result table.Stack
	result.Positions(by)
	for g, members := range groups {
		var key []any
		if len(keys) > 0 {
			key = pick(t.Rows[members[0]], keys, 0)
		}
		if err := addRow(&result, key, summaries[g]); err != nil {
			return nil, err
		}
	}
	return sortRowsBy(result.Table(), ascending(len(by))), nil
}

// addSummariesToRows adds each group's summaries to its rows.
func addSummariesToRows(t *table.Table, groups [][]int, summaries []*expr.Object) (*table.Table, error) {
	for g, members := range groups {
		for name, value := range summaries[g].All() {
			cell, err := expr.Cell(value)
			if err != nil {
				return nil, err
			}
			c := ensureColumn(t, name)
			for _, r := range members {
				t.Rows[r][c] = cell
			}
		}
	}
	return t, nil
}
