package neural

import (
	"unsafe"

	"github.com/flow/flow/internal/neural/kernel"
)

// In int8, only the products with a block's weights are quantized, in the way that kernel/int8.go describes. The
// embeddings, attention, layer norms and heads stay in float32.

// packInt8 reads a block of a layer, and keeps it only in int8.
func (l *loader) packInt8(layer linear, outputs, inputs span) matrix {
	m := l.packInto(func(floats int) []float32 {
		l.unquantized = resized(l.unquantized, floats)
		clear(l.unquantized)
		return l.unquantized
	}, layer, outputs, inputs)
	if l.err != nil {
		return matrix{}
	}
	memory := l.take(ceilDiv(m.rows, panelRows) * kernel.QuantizedPanelSize(m.depth))
	words := unsafe.Slice((*uint32)(unsafe.Pointer(&memory[0])), len(memory))
	l.int8.QuantizePanels(words, m.data, m.depth)
	return matrix{rows: m.rows, depth: m.depth, bias: m.bias, quantized: words}
}

// prepare returns x as the input of a block's layers. In int8 it quantizes x into buffer.
func (p *pass) prepare(x tiles, buffer *[]uint32, s *scratch) tiles {
	if !p.int8 {
		return x
	}
	*buffer = resized(*buffer, x.count*kernel.QuantizedTileSize(x.rows))
	s.rotated = resized(s.rotated, kernel.ScratchSize(x.rows))
	x.quantized = *buffer
	for t := range x.count {
		p.k.Quantize(x.quantizedAt(t), x.at(t), s.rotated)
	}
	return x
}

func (t tiles) quantizedAt(i int) []uint32 {
	size := kernel.QuantizedTileSize(t.rows)
	return t.quantized[i*size:][:size]
}

// applyInt8 is matrix.apply for a quantized matrix, and tiles that came from prepare.
func (m matrix) applyInt8(k *kernel.Set, dst, src tiles, add bool) {
	size := kernel.QuantizedPanelSize(m.depth)
	for r := 0; r < m.rows; r += panelRows {
		panel := m.quantized[r/panelRows*size:]
		for t := range src.count {
			k.MultiplyInt8(dst.panelAt(t, r), src.quantizedAt(t), panel, m.bias[r:], add, prefetchOffset(t, size))
		}
	}
}
