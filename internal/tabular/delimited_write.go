package tabular

import (
	"bufio"
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/table"
)

func writeDelimited(out *bufio.Writer, format Format, rows *table.Table, style Style) {
	if len(rows.Columns) == 0 {
		return
	}
	w := newDelimitedWriter(nil, format, style)
	write := func(cells []any) {
		for _, cell := range cells {
			w.addCell(cell)
		}
		w.endRow()
		_, _ = out.Write(w.data) // Flush reports it
		w.data = w.data[:0]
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
	w := newDelimitedWriter(data, format, style)
	batch.Walk(w.addText, w.addCell, w.endRow)
	return w.data
}

// A delimitedWriter appends rows of CSV or TSV to data. It quotes cells as encoding/csv does, which takes twice as
// long and needs a string for each cell.
type delimitedWriter struct {
	Style
	data      []byte
	separator byte
	// special is 1 for the bytes that need quotes around their cell.
	special [256]byte
	// cells counts the cells of the unfinished row, and lastStart is where the last of them starts.
	cells, lastStart int
}

func newDelimitedWriter(data []byte, format Format, style Style) *delimitedWriter {
	w := &delimitedWriter{Style: style, data: data, separator: ','}
	if format == TSV {
		w.separator = '\t'
	}
	for _, b := range []byte{w.separator, '"', '\r', '\n'} {
		w.special[b] = 1
	}
	return w
}

func (w *delimitedWriter) addCell(cell any) {
	if text, ok := cell.(string); ok {
		w.addText([]byte(text))
	} else if cell == nil {
		w.addText([]byte(w.Missing))
	} else {
		w.add([]byte(table.Format(cell)))
	}
}

func (w *delimitedWriter) addText(text []byte) {
	// Most texts start with a letter, which no formula does.
	if w.NoFormulas && len(text) > 0 && text[0] <= '@' && isFormula(string(text)) {
		text = append([]byte{'\''}, text...)
	}
	w.add(text)
}

func (w *delimitedWriter) add(text []byte) {
	if w.cells++; w.cells > 1 {
		w.data = append(w.data, w.separator)
	}
	w.lastStart = len(w.data)
	if !w.needsQuotes(text) {
		w.data = append(w.data, text...)
		return
	}
	w.data = append(w.data, '"')
	for part := range bytes.SplitAfterSeq(text, []byte(`"`)) {
		// This doubles each quote, and closes the cell after the last part.
		w.data = append(append(w.data, part...), '"')
	}
}

func (w *delimitedWriter) needsQuotes(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	var special byte
	rest := text
	for ; len(rest) >= 4; rest = rest[4:] {
		special |= w.special[rest[0]] | w.special[rest[1]] | w.special[rest[2]] | w.special[rest[3]]
	}
	for _, b := range rest {
		special |= w.special[b]
	}
	if special != 0 || string(text) == `\.` { // which ends the data in PostgreSQL
		return true
	}
	if ' ' < text[0] && text[0] < utf8.RuneSelf {
		return false
	}
	first, _ := utf8.DecodeRune(text)
	return unicode.IsSpace(first)
}

func (w *delimitedWriter) endRow() {
	if w.cells == 1 && w.lastStart == len(w.data) {
		w.data = append(w.data, `""`...) // readers skip an empty line
	}
	if w.cells > 0 {
		w.data, w.cells = append(w.data, '\n'), 0
	}
}
