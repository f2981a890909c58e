package tabular

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/table"
)

// Parse reads a table that a program printed, as CSV, TSV, JSON, JSON Lines or
// Parquet. In the first two, line 1 names the columns and every row has them
// all; NA and an empty cell are missing; and a column is numbers, or true and
// false, if all its other cells are and keepText does not name it. Text is not
// trimmed. No output at all is a table with no columns.
func Parse(format Format, data []byte, keepText ...string) (*table.Table, error) {
	s := &source{open: inMemory(data), Options: Options{Format: format, Strings: keepText}}
	switch format {
	case CSV:
		return s.parseDelimited(',')
	case TSV:
		return s.parseDelimited('\t')
	}
	rows, _, err := Read("", data, s.Options)
	return rows, err
}

func (s *source) parseDelimited(separator byte) (*table.Table, error) {
	rows := table.New()
	err := s.eachRecord(separator, func(r record) error {
		switch {
		case len(r.cells) == 1 && r.cells[0] == "" && len(rows.Columns) != 1:
			return nil
		case len(rows.Columns) == 0:
			for i, name := range r.cells {
				if name = strings.TrimSpace(name); name == "" {
					name = fmt.Sprintf("column_%d", i+1)
				}
				rows.Columns = append(rows.Columns, name)
			}
			return s.checkColumns(r.line, rows.Columns)
		case len(r.cells) != len(rows.Columns):
			return s.errorf(r.line, "%d cells for the %d columns of the first line (%s)", len(r.cells), len(rows.Columns), shorten(strings.Join(rows.Columns, ", "), 100))
		}
		row := make([]any, len(r.cells))
		for i, cell := range r.cells {
			if cell != "" && (cell != "NA" || slices.Contains(s.Strings, rows.Columns[i])) {
				row[i] = cell
			}
		}
		rows.Rows = append(rows.Rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for c, name := range rows.Columns {
		if !slices.Contains(s.Strings, name) && !convert(rows, c, printedNumber) {
			convert(rows, c, func(text string) (any, bool) { return parseBool(text) })
		}
	}
	return rows, nil
}

func printedNumber(text string) (any, bool) {
	switch strings.ToLower(text) {
	case "", "na", "nan", "inf", "-inf":
		return nil, true
	}
	return parsePlain(text)
}

// convert gives a column of text another type, if every cell has it.
func convert(rows *table.Table, column int, parse func(string) (any, bool)) bool {
	values := make([]any, len(rows.Rows))
	for r, row := range rows.Rows {
		if text, ok := row[column].(string); ok {
			if values[r], ok = parse(strings.TrimSpace(text)); !ok {
				return false
			}
		}
	}
	for r, row := range rows.Rows {
		row[column] = values[r]
	}
	return true
}
