package neural

import "github.com/flow/flow/internal/neural/kernel"

const (
	lanes     = kernel.Lanes
	panelRows = kernel.PanelRows
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// padded rounds a number of rows up to whole panels.
func padded(rows int) int { return ceilDiv(rows, panelRows) * panelRows }

// tiles holds the features of some tokens in the layout of package kernel. A tile holds lanes tokens side by side,
// with a row for each feature, and is padded to a whole number of panels.
type tiles struct {
	data        []float32
	count, rows int
	// quantized holds the same features in int8, if pass.prepare has made them.
	quantized []uint32
}

// resize reuses the existing memory if it is large enough, and does not clear it.
func (t *tiles) resize(count, rows int) {
	t.count, t.rows, t.data = count, rows, resized(t.data, count*padded(rows)*lanes)
}

func resized[T any](data []T, n int) []T {
	if cap(data) < n {
		return make([]T, n)
	}
	return data[:n]
}

// at returns a tile's rows. Its padding lies within the slice's capacity.
func (t tiles) at(i int) []float32 {
	return t.data[i*padded(t.rows)*lanes:][:t.rows*lanes]
}

func (t tiles) slice(from, to int) tiles {
	return tiles{data: t.data[from*padded(t.rows)*lanes : to*padded(t.rows)*lanes], count: to - from, rows: t.rows}
}

// panelAt returns the rows of a tile that the panel which starts at row writes.
func (t tiles) panelAt(i, row int) []float32 { return t.at(i)[row*lanes : (row+panelRows)*lanes] }

// column returns a token's features as a strided slice: feature f is at index f*lanes.
func (t tiles) column(token int) []float32 { return t.at(token / lanes)[token%lanes:] }

// A matrix is packed in panels: each holds panelRows rows, column by column.
type matrix struct {
	rows, depth int
	data, bias  []float32
	// quantized replaces data in int8.
	quantized []uint32
}

// row returns a row as a strided slice: column c is at index c*panelRows.
func (m matrix) row(r int) []float32 {
	return m.data[r/panelRows*panelRows*m.depth:][r%panelRows : panelRows*m.depth]
}

// apply sets dst to m × src + bias, or adds that to dst. The tiles stay in the L2 cache, and each panel is
// prefetched while the one before it is in use.
func (m matrix) apply(k *kernel.Set, dst, src tiles, add bool) {
	if m.quantized != nil {
		m.applyInt8(k, dst, src, add)
		return
	}
	size := panelRows * m.depth
	for r := 0; r < m.rows; r += panelRows {
		for t := range src.count {
			k.Multiply(dst.panelAt(t, r), src.at(t), m.data[r*m.depth:], m.bias[r:], add, prefetchOffset(t, size))
		}
	}
}

// prefetchOffset has the first three tiles fetch the next panel between them, since a product prefetches a third.
func prefetchOffset(tile, panelSize int) int {
	if tile >= 3 {
		return 0
	}
	return panelSize + tile*panelSize/3
}

// A norm is a layer normalisation.
type norm struct {
	gain, bias []float32
	epsilon    float32
}

func (n norm) apply(k *kernel.Set, dst, src tiles) {
	for t := range src.count {
		k.Normalize(dst.at(t), src.at(t), n.gain, n.bias, n.epsilon)
	}
}
