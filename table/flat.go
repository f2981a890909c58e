package table

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// These are the CBOR types that occur in a flat table, whose cells are numbers, texts, booleans or missing.
const (
	majorUnsigned, majorText, majorArray = 0, 3, 4

	cborFalse, cborTrue, cborNull         = 0xf4, 0xf5, 0xf6
	cborFloat16, cborFloat32, cborFloat64 = 0xf9, 0xfa, 0xfb
)

// A flatReader decodes a flat table without reflection, for speed. On any other input it gives up, and Decode uses the
// CBOR library.
type flatReader struct {
	rest   []byte
	gaveUp bool
	// shared, if set, is a copy of the bytes, of which texts are parts. That spares an allocation for each, but one
	// text then keeps all the others in memory.
	shared string
}

func (r *flatReader) take(n int) []byte {
	if n > len(r.rest) {
		r.gaveUp = true
		return make([]byte, 8)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// count reads a CBOR length of the given major type. The result is at most the number of bytes left, so it is safe to
// allocate.
func (r *flatReader) count(major byte) int {
	first := r.take(1)[0]
	// The top 3 bits give the type. The other 5 hold a length below 24, or say that 1, 2, 4 or 8 bytes of it follow.
	n := uint64(first & 31)
	if first>>5 != major || n > 27 {
		r.gaveUp = true
	} else if n >= 24 {
		size := 1 << (n - 24)
		n = 0
		for _, b := range r.take(size) {
			n = n<<8 | uint64(b)
		}
	}
	r.gaveUp = r.gaveUp || n > uint64(len(r.rest))
	if r.gaveUp {
		return 0
	}
	return int(n)
}

func (r *flatReader) atText() bool { return len(r.rest) > 0 && r.rest[0]>>5 == majorText }

func (r *flatReader) text() string {
	text := r.take(r.count(majorText))
	if r.shared == "" || r.gaveUp {
		return string(text)
	}
	end := len(r.shared) - len(r.rest)
	return r.shared[end-len(text) : end]
}

func (r *flatReader) cell() any {
	if r.atText() {
		return r.text()
	}
	switch r.take(1)[0] {
	case cborFloat16:
		return float64(float16.Frombits(binary.BigEndian.Uint16(r.take(2))).Float32())
	case cborFloat32:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(r.take(4))))
	case cborFloat64:
		return math.Float64frombits(binary.BigEndian.Uint64(r.take(8)))
	case cborFalse:
		return false
	case cborTrue:
		return true
	case cborNull:
		return nil
	}
	r.gaveUp = true
	return nil
}

func (r *flatReader) columns() []string {
	if r.count(majorArray) != 3 || r.count(majorUnsigned) != formatVersion {
		r.gaveUp = true
	}
	columns := make([]string, r.count(majorArray))
	for i := range columns {
		columns[i] = r.text()
	}
	return columns
}

// rows reads n rows of this many cells.
func (r *flatReader) rows(n, width int) [][]any {
	if r.gaveUp = r.gaveUp || width > 0 && n > len(r.rest)/width; r.gaveUp {
		return nil
	}
	rows, cells := make([][]any, n), make([]any, n*width)
	for i := range rows {
		if r.gaveUp = r.count(majorArray) != width || r.gaveUp; r.gaveUp {
			return nil
		}
		rows[i], cells = cells[:width:width], cells[width:]
		for c := range width {
			rows[i][c] = r.cell()
		}
	}
	return rows
}

func decodeFlat(data []byte) (_ *Table, ok bool) {
	r := flatReader{rest: data}
	t := &Table{Columns: r.columns()}
	t.Rows = r.rows(r.count(majorArray), len(t.Columns))
	return t, !r.gaveUp && len(r.rest) == 0
}

// DecodeColumns reads only the names of an encoded table's columns. It gives nil for other bytes.
func DecodeColumns(data []byte) []string {
	r := flatReader{rest: data}
	if columns := r.columns(); !r.gaveUp {
		return columns
	}
	return nil
}
