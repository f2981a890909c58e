package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"
)

// Encode returns the table as deterministic CBOR: equal tables give equal bytes.
func (t *Table) Encode() ([]byte, error) {
	seen := make(map[string]bool, len(t.Columns))
	for _, column := range t.Columns {
		if seen[column] {
			return nil, fmt.Errorf("a table has two columns named %q", column)
		}
		seen[column] = true
	}
	data := appendHeader(make([]byte, 0, 32*len(t.Columns)), t.Columns, len(t.Rows))
	for r, row := range t.Rows {
		if len(row) != len(t.Columns) {
			return nil, fmt.Errorf("row %d of a table has %d cells for %d columns", r+1, len(row), len(t.Columns))
		}
		if r > 0 && cap(data)-len(data) < 2*len(data)/r {
			// Append would grow a large slice by only a quarter at a time.
			data = slices.Grow(data, min(len(data), len(data)/r*(len(t.Rows)-r)))
		}
		data = appendHead(data, majorArray, len(row))
		for _, cell := range row {
			var err error
			if data, err = appendCell(data, cell); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

// appendHeader writes all that comes before the first row.
func appendHeader(data []byte, columns []string, rows int) []byte {
	data = appendHead(appendHead(data, majorArray, 3), majorUnsigned, formatVersion)
	data = appendHead(data, majorArray, len(columns))
	for _, name := range columns {
		data = append(appendHead(data, majorText, len(name)), name...)
	}
	return appendHead(data, majorArray, rows)
}

// appendHead writes what flatReader.count reads.
func appendHead(data []byte, major byte, n int) []byte {
	switch major <<= 5; {
	case n < 24:
		return append(data, major|byte(n))
	case n <= math.MaxUint8:
		return append(data, major|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(data, major|25), uint16(n))
	case uint64(n) <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(data, major|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(data, major|27), uint64(n))
}

// appendCell writes the cells of a flat table without reflection, for speed, and leaves the others to the CBOR
// library. It converts a cell as Cell does, since a row may have been built without Append.
func appendCell(data []byte, cell any) ([]byte, error) {
	switch v := cell.(type) {
	case nil:
		return append(data, cborNull), nil
	case string:
		return append(appendHead(data, majorText, len(v)), v...), nil
	case bool:
		if v {
			return append(data, cborTrue), nil
		}
		return append(data, cborFalse), nil
	case float64:
		if isCanonical(v) {
			return appendFloat(data, v), nil
		}
	}
	encoded, err := encoder.Marshal(Cell(cell))
	return append(data, encoded...), err
}

// appendFloat writes a number in the shortest form that holds it exactly.
func appendFloat(data []byte, v float64) []byte {
	single := float32(v)
	if float64(single) != v {
		return binary.BigEndian.AppendUint64(append(data, cborFloat64), math.Float64bits(v))
	}
	if half := float16.Fromfloat32(single); half.Float32() == single {
		return binary.BigEndian.AppendUint16(append(data, cborFloat16), half.Bits())
	}
	return binary.BigEndian.AppendUint32(append(data, cborFloat32), math.Float32bits(single))
}
