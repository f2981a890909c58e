// Package statstest compares results with fixtures that Python's libraries wrote.
package statstest

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/flow/flow/table"
)

// Load reads testdata/oracle.json, which is a list of cases.
func Load[Case any](tb testing.TB) []Case {
	tb.Helper()
	data, err := os.ReadFile("testdata/oracle.json")
	if err != nil {
		tb.Fatal(err)
	}
	var cases []Case
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		tb.Fatalf("testdata/oracle.json has %d cases: %v", len(cases), err)
	}
	return cases
}

// Columns are a table's cells by column, as a fixture holds them.
type Columns map[string][]any

// Table puts the columns side by side, in no set order.
func (c Columns) Table() *table.Table {
	rows := table.New()
	for name, cells := range c {
		rows.Columns = append(rows.Columns, name)
		for r, cell := range cells {
			if r == len(rows.Rows) {
				rows.Rows = append(rows.Rows, nil)
			}
			rows.Rows[r] = append(rows.Rows[r], cell)
		}
	}
	return rows
}

// Check fails unless got has these columns, with numbers no further off than tolerance.
func (c Columns) Check(tb testing.TB, got *table.Table, tolerance float64) {
	tb.Helper()
	for name, cells := range c {
		column, err := got.Require(name)
		if err != nil || len(cells) != len(got.Rows) {
			tb.Errorf("%s: got %d rows, want %d (%v)", name, len(got.Rows), len(cells), err)
			continue
		}
		for r, want := range cells {
			cell := got.Rows[r][column]
			x, isNumber := cell.(float64)
			y, wantsNumber := want.(float64)
			if cell != want && (!isNumber || !wantsNumber || math.Abs(x-y) > tolerance) {
				tb.Errorf("%s, row %d: got %v, want %v", name, r+1, cell, want)
			}
		}
	}
}
