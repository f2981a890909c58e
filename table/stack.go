package table

// A Stack builds one table from rows whose columns differ. Columns stand in the
// order first seen, and a row that lacks one has a missing cell there.
type Stack struct {
	table Table
	index map[string]int
}

// Positions returns where the named columns stand, adding those that are new.
func (s *Stack) Positions(columns []string) []int {
	if s.index == nil {
		s.index = map[string]int{}
	}
	positions := make([]int, len(columns))
	for i, name := range columns {
		at, ok := s.index[name]
		if !ok {
			at = len(s.table.Columns)
			s.index[name] = at
			s.table.Columns = append(s.table.Columns, name)
		}
		positions[i] = at
	}
	return positions
}

// Row adds a row of missing cells, as wide as the columns so far, for the caller to fill.
func (s *Stack) Row() []any {
	row := make([]any, len(s.table.Columns))
	s.table.Rows = append(s.table.Rows, row)
	return row
}

// Table returns the rows so far, all of one width.
func (s *Stack) Table() *Table {
	for r, row := range s.table.Rows {
		s.table.Rows[r] = append(row, make([]any, len(s.table.Columns)-len(row))...)
	}
	return &s.table
}
