package kernel

import (
	"math"
	"unsafe"
)

// In int8, each token's features and each row of weights are rounded to whole numbers from -127 to 127, with a scale
// of their own. Transformers have a few features that are far larger than the rest, and would leave the rest only a
// few of those steps. So both sides first go through a Walsh-Hadamard transform, which spreads each feature over a
// block of them. It is a rotation, and leaves every dot product as it was.
//
// A word holds four consecutive numbers, the first in its lowest byte. A quantized tile is rows of words, and then a
// row of scales. A quantized panel is a column that the sums start from, columns of words, and a column of scales.
// Every set gives the same bits from the same floats, but a set can read only what it has quantized itself.

const (
	// blockRows is how many features are rotated together. Larger blocks were hardly more accurate.
	blockRows = 64
	maxInt8   = 127
	// signBits turns the bytes of a word from signed numbers into those numbers plus 128, and back.
	signBits = 0x80808080
	// leastPeak gives a lane of zeros a scale, and is large enough to keep subnormal numbers out of the products.
	leastPeak = 1e-10
)

// wordsFor returns the number of words that hold depth features, which are padded with zeros to whole blocks.
func wordsFor(depth int) int { return (depth + blockRows - 1) / blockRows * blockRows / 4 }

// QuantizedTileSize returns the length of a quantized tile of depth features.
func QuantizedTileSize(depth int) int { return (wordsFor(depth) + 1) * Lanes }

// QuantizedPanelSize returns the length of a quantized panel of depth columns.
func QuantizedPanelSize(depth int) int { return (wordsFor(depth) + 2) * PanelRows }

// ScratchSize returns the floats that Quantize needs for a tile of depth features.
func ScratchSize(depth int) int { return 4 * wordsFor(depth) * Lanes }

// Quantize writes the tile src to dst in int8. scratch may be src.
func (s *Set) Quantize(dst []uint32, src, scratch []float32) {
	s.quantize(dst, src, scratch, s.unsignedInputs)
}

func (s *Set) quantize(dst []uint32, src, scratch []float32, unsigned bool) {
	words := wordsFor(len(src) / Lanes)
	scales, rotated := dst[words*Lanes:][:Lanes], scratch[:4*words*Lanes]
	if len(src) < len(rotated) {
		clear(rotated[copy(rotated, src):])
		src = rotated
	}
	// The arguments of an indirect call escape to the heap, so the lanes' peaks and factors are kept in dst.
	row := (*Row)(unsafe.Pointer(&scales[0]))
	for l := range row {
		row[l] = leastPeak
	}
	s.rotate(&rotated[0], &src[0], 4*words/blockRows, row)
	peaks := *row
	for l, peak := range peaks {
		row[l] = maxInt8 / peak
	}
	flip := &flipToSigned
	if unsigned {
		flip = &flipNothing
	}
	s.round(&dst[0], &rotated[0], words, row, flip)
	for l, peak := range peaks {
		row[l] = peak / (maxInt8 * 8) // the transform makes a block's length 8 times as great
	}
}

// round makes unsigned bytes, and then flips these bits of each word.
var flipToSigned, flipNothing uint32 = signBits, 0

// QuantizePanels writes the panels in src, of depth columns each, to dst in int8. Their rows are quantized as the
// lanes of a tile, two panels at a time.
func (s *Set) QuantizePanels(dst []uint32, src []float32, depth int) {
	type column = [PanelRows]uint32
	const together = Lanes / PanelRows
	words, count := wordsFor(depth), len(src)/(depth*PanelRows)
	tile, quantized := make([]float32, ScratchSize(depth)), make([]uint32, QuantizedTileSize(depth))
	for first := 0; first < count; first += together {
		panels := min(together, count-first)
		for i := range panels {
			panel := src[(first+i)*depth*PanelRows:]
			for k := range depth {
				*(*[PanelRows]float32)(tile[k*Lanes+i*PanelRows:]) = [PanelRows]float32(panel[k*PanelRows:])
			}
		}
		s.quantize(quantized, tile[:depth*Lanes], tile, false)
		for i := range panels {
			panel := dst[(first+i)*QuantizedPanelSize(depth):][:QuantizedPanelSize(depth)]
			for k := range words + 1 {
				*(*column)(panel[(k+1)*PanelRows:]) = column(quantized[k*Lanes+i*PanelRows:])
			}
			*(*column)(panel) = s.starts(panel[PanelRows:][:words*PanelRows])
		}
	}
}

// starts returns what each row's sum must start from, to take away the 128 that may have been added to the inputs.
func (s *Set) starts(words []uint32) (starts [PanelRows]uint32) {
	for ; s.unsignedInputs && len(words) > 0; words = words[PanelRows:] {
		for r, word := range (*[PanelRows]uint32)(words) {
			starts[r] -= uint32(128 * (byteOf(word, 0) + byteOf(word, 1) + byteOf(word, 2) + byteOf(word, 3)))
		}
	}
	return starts
}

func byteOf(word uint32, i int) int32 { return int32(int8(word >> (8 * i))) }

// MultiplyInt8 is Multiply for a quantized tile and panel. The integer sums are exact up to a depth of 133,000.
func (s *Set) MultiplyInt8(dst []float32, src, panel []uint32, bias []float32, add bool, ahead int) {
	words, flag := len(src)/Lanes-1, 0
	if add {
		flag = 1
	}
	_, _, _ = dst[PanelRows*Lanes-1], panel[(words+2)*PanelRows-1], bias[PanelRows-1]
	s.multiplyInt8(&dst[0], &src[0], &panel[0], &bias[0], words, flag, 4*ahead)
}

// rotateGo transforms each block of rows, and raises each lane's peak to the greatest size among its results.
func rotateGo(dst, src *float32, blocks int, peak *Row) {
	rows := rowsAt(dst, blocks*blockRows)
	copy(rows, rowsAt(src, len(rows)))
	for distance := 1; distance < blockRows; distance *= 2 {
		for r := range rows {
			if r&distance == 0 {
				a, b := &rows[r], &rows[r+distance]
				for l := range Lanes {
					a[l], b[l] = a[l]+b[l], a[l]-b[l]
				}
			}
		}
	}
	for r := range rows {
		for l, x := range &rows[r] {
			peak[l] = max(peak[l], x, -x)
		}
	}
}

func roundGo(dst *uint32, src *float32, words int, factor *Row, flip *uint32) {
	out, in := unsafe.Slice(dst, words*Lanes), rowsAt(src, 4*words)
	for i := range out {
		out[i] = *flip
		for b := range 4 {
			exact := float64(in[i/Lanes*4+b][i%Lanes]) * float64(factor[i%Lanes])
			out[i] ^= uint32(int32(math.RoundToEven(exact))+128) << (8 * b)
		}
	}
}

// multiplyInt8Go works on two rows at a time, whose sums share one 64-bit number.
func multiplyInt8Go(dst *float32, src, panel *uint32, bias *float32, words, add, _ int) {
	out, biases := rowsAt(dst, PanelRows), unsafe.Slice(bias, PanelRows)
	in := unsafe.Slice((*[Lanes]uint32)(unsafe.Pointer(src)), words+1)
	columns := unsafe.Slice((*[PanelRows]uint32)(unsafe.Pointer(panel)), words+2)[1:]
	for r := 0; r < PanelRows; r += 2 {
		var sums [Lanes]int64
		for k := range words {
			pair := func(i int) int64 { return int64(byteOf(columns[k][r], i)) + int64(byteOf(columns[k][r+1], i))<<32 }
			w0, w1, w2, w3 := pair(0), pair(1), pair(2), pair(3)
			for l, x := range &in[k] {
				sums[l] += w0*int64(int8(x)) + w1*int64(int8(x>>8)) + w2*int64(int8(x>>16)) + w3*int64(int8(x>>24))
			}
		}
		for l, both := range sums {
			for i, sum := range [2]int32{int32(both), int32((both + 1<<31) >> 32)} {
				tokenScale, rowScale := math.Float32frombits(in[words][l]), math.Float32frombits(columns[words][r+i])
				result := float32(float32(sum)*tokenScale*rowScale) + biases[r+i]
				if add != 0 {
					result += out[r+i][l]
				}
				out[r+i][l] = result
			}
		}
	}
}
