package tables

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/table"
)

// positions returns the indexes of the named columns. A table with no rows may not know its columns, so missing
// ones are added to it and are not an error.
func positions(t *table.Table, names []string) ([]int, error) {
	found := make([]int, len(names))
	for i, name := range names {
		if t.Index(name) < 0 && len(t.Rows) > 0 {
			return nil, expr.Unknown(name, t.Columns, "no column or label %q", name)
		}
		found[i] = ensureColumn(t, name)
	}
	return found, nil
}

// ensureColumn returns a column's position, adding it with missing cells if it is new.
func ensureColumn(t *table.Table, name string) int {
	if c := t.Index(name); c >= 0 {
		return c
	}
	t.Columns = append(slices.Clip(t.Columns), name)
	for r, row := range t.Rows {
		t.Rows[r] = append(row, nil)
	}
	return len(t.Columns) - 1
}

// otherColumns returns the positions of all columns but those given.
func otherColumns(t *table.Table, given []int) []int {
	var rest []int
	for c := range t.Columns {
		if !slices.Contains(given, c) {
			rest = append(rest, c)
		}
	}
	return rest
}

// pick returns some of a row's cells, or of a table's column names, with spare capacity for room more.
func pick[T any](from []T, columns []int, room int) []T {
	picked := make([]T, len(columns), len(columns)+room)
	for i, c := range columns {
		picked[i] = from[c]
	}
	return picked
}

// project keeps only the given columns of a table, in that order.
func project(t *table.Table, columns []int) *table.Table {
	t.Columns = pick(t.Columns, columns, 0)
	var picked []any
	for r, row := range t.Rows {
		picked = picked[:0]
		for _, c := range columns {
			picked = append(picked, row[c])
		}
		t.Rows[r] = append(row[:0], picked...)
	}
	return t
}

func keepColumns(t *table.Table, names []string) (*table.Table, error) {
	columns, err := positions(t, names)
	if err != nil {
		return nil, err
	}
	return project(t, columns), nil
}

func dropColumns(t *table.Table, names []string) (*table.Table, error) {
	columns, err := positions(t, names)
	if err != nil {
		return nil, err
	}
	return project(t, otherColumns(t, columns)), nil
}

func renameColumns(t *table.Table, names map[string]string) (*table.Table, error) {
	old := slices.Sorted(maps.Keys(names))
	columns, err := positions(t, old)
	if err != nil {
		return nil, err
	}
	t.Columns = slices.Clone(t.Columns)
	for i, c := range columns {
		t.Columns[c] = names[old[i]]
	}
	return t, checkNames(t)
}

func checkNames(t *table.Table) error {
	seen := make(map[string]bool, len(t.Columns))
	for _, name := range t.Columns {
		if seen[name] {
			return fmt.Errorf("two columns would be named %q", name)
		}
		seen[name] = true
	}
	return nil
}
