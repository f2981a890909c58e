package table

import (
	"errors"
	"slices"
)

// Concat returns the encoding of a table that has the rows of all the encoded tables, without decoding them. There
// must be at least one, and all must have the same columns.
func Concat(encoded ...[]byte) ([]byte, error) {
	var columns []string
	var bodies [][]byte
	rows := 0
	for i, data := range encoded {
		r := flatReader{rest: data}
		own := r.columns()
		rows += r.count(majorArray)
		if r.gaveUp || i > 0 && !slices.Equal(own, columns) {
			return nil, errors.New("only stored tables with the same columns can be concatenated")
		}
		columns, bodies = own, append(bodies, r.rest)
	}
	return slices.Concat(slices.Insert(bodies, 0, appendHeader(nil, columns, rows))...), nil
}

// Batches divides an encoded table into batches of at most size rows, and returns a function for each that decodes it.
// It returns nil if the table has no rows, has a list or an object in a cell, or cannot be decoded.
func Batches(data []byte, size int) []func() *Table {
	r := flatReader{rest: data}
	columns := r.columns()
	var batches []func() *Table
	for left := r.count(majorArray); left > 0 && !r.gaveUp; left -= size {
		start, rows := r.rest, min(left, size)
		for range rows {
			r.skipRow(len(columns))
		}
		batch := start[:len(start)-len(r.rest)]
		batches = append(batches, func() *Table {
			r := flatReader{rest: batch, shared: string(batch)}
			return &Table{Columns: slices.Clone(columns), Rows: r.rows(rows, len(columns))}
		})
	}
	if r.gaveUp || len(r.rest) > 0 {
		return nil
	}
	return batches
}

func (r *flatReader) skipRow(columns int) {
	r.gaveUp = r.count(majorArray) != columns || r.gaveUp
	for ; columns > 0 && !r.gaveUp; columns-- {
		if r.atText() {
			r.take(r.count(majorText))
			continue
		}
		switch first := r.take(1)[0]; first {
		case cborFloat16, cborFloat32, cborFloat64:
			r.take(2 << (first - cborFloat16))
		case cborFalse, cborTrue, cborNull:
		default:
			r.gaveUp = true
		}
	}
}
