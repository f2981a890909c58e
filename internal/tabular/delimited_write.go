package tabular

import (
	"bufio"
	"bytes"
	"encoding/csv"

	"github.com/flow/flow/table"
)

func writeDelimited(out *bufio.Writer, format Format, rows *table.Table, style Style) {
	if len(rows.Columns) == 0 {
		return
	}
	w := newDelimitedWriter(out, format, style)
	write := func(cells []any) {
		for _, cell := range cells {
			w.addCell(cell)
		}
		w.endRow()
	}
	if header, _ := table.Cell(rows.Columns).([]any); !style.NoHeader {
		write(header)
	}
	for _, row := range rows.Rows {
		write(row)
	}
}

// AppendBatch appends a batch's rows as Write writes them in CSV or TSV, without a header and without rounding.
func AppendBatch(data []byte, format Format, batch table.Batch, style Style) []byte {
	buffer := bytes.NewBuffer(data)
	out := bufio.NewWriter(buffer)
	w := newDelimitedWriter(out, format, style)
	batch.Walk(w.addText, w.addCell, w.endRow)
	_ = out.Flush() // a bytes.Buffer does not fail
	return buffer.Bytes()
}

// A delimitedWriter writes CSV or TSV cell by cell. It collects a row's cells in one string, which saves an
// allocation for each cell. Errors are left for the Flush of out to report.
type delimitedWriter struct {
	Style
	out *bufio.Writer
	csv *csv.Writer
	// row holds the cells of the unfinished row, and ends says where each of them ends.
	row   []byte
	ends  []int
	cells []string
}

func newDelimitedWriter(out *bufio.Writer, format Format, style Style) *delimitedWriter {
	w := &delimitedWriter{Style: style, out: out, csv: csv.NewWriter(out)} // shares out's buffer
	if format == TSV {
		w.csv.Comma = '\t'
	}
	return w
}

func (w *delimitedWriter) addCell(cell any) {
	if text, ok := cell.(string); ok {
		w.addText([]byte(text))
	} else if cell == nil {
		w.addText([]byte(w.Missing))
	} else {
		w.row = append(w.row, table.Format(cell)...)
		w.ends = append(w.ends, len(w.row))
	}
}

func (w *delimitedWriter) addText(text []byte) {
	// Most texts start with a letter, which no formula does.
	if w.NoFormulas && len(text) > 0 && text[0] <= '@' && isFormula(string(text)) {
		w.row = append(w.row, '\'')
	}
	w.row = append(w.row, text...)
	w.ends = append(w.ends, len(w.row))
}

func (w *delimitedWriter) endRow() {
	row, start := string(w.row), 0
	for _, end := range w.ends {
		w.cells, start = append(w.cells, row[start:end]), end
	}
	switch {
	case len(w.cells) == 1 && row == "":
		put(w.out, "\"\"\n") // readers skip an empty line
	case len(w.cells) > 0:
		_ = w.csv.Write(w.cells)
	}
	w.row, w.ends, w.cells = w.row[:0], w.ends[:0], w.cells[:0]
}
