package table

import (
	"errors"
	"slices"
)

// Concat returns the encoding of a table that has the rows of all the encoded tables, in pieces that share their
// memory. There must be at least one table, and all must have the same columns.
func Concat(encoded ...[]byte) (pieces [][]byte, _ error) {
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
	return slices.Insert(bodies, 0, appendHeader(nil, columns, rows)), nil
}

// A Batch is some rows of an encoded table, none of whose cells is a list or an object.
type Batch struct {
	columns []string
	rows    int
	data    []byte
}

// Batches divides an encoded table into batches of at most size rows. It returns nil if the table has no rows, has a
// list or an object in a cell, or cannot be decoded.
func Batches(data []byte, size int) []Batch {
	r := flatReader{rest: data}
	columns := r.columns()
	var batches []Batch
	for left := r.count(majorArray); left > 0 && !r.gaveUp; left -= size {
		start, rows := r.rest, min(left, size)
		for range rows {
			r.skipRow(len(columns))
		}
		batches = append(batches, Batch{columns, rows, start[:len(start)-len(r.rest)]})
	}
	if r.gaveUp || len(r.rest) > 0 {
		return nil
	}
	return batches
}

// Decode returns the rows as a table.
func (b Batch) Decode() *Table {
	r := flatReader{rest: b.data, shared: string(b.data)}
	return &Table{Columns: slices.Clone(b.columns), Rows: r.rows(b.rows, len(b.columns))}
}

// Walk visits the cells in order, which is much quicker than decoding them. It calls text for a cell that is a text,
// other for any other cell, and endRow after each row. text must not modify the bytes.
func (b Batch) Walk(text func([]byte), other func(cell any), endRow func()) {
	r := flatReader{rest: b.data}
	for range b.rows {
		for range r.count(majorArray) {
			if r.atText() {
				text(r.take(r.count(majorText)))
			} else {
				other(r.cell())
			}
		}
		endRow()
	}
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
