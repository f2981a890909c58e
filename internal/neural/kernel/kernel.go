// Package kernel holds the vector routines of a transformer, in AVX-512, AVX2, NEON and plain Go.
//
// They work on tiles. A tile holds Lanes tokens side by side, one row for each
// feature, so a sum over features runs down a lane and never across lanes. A
// token's result therefore depends neither on its neighbours nor on the width
// of the processor's vectors, and the three vector sets give the same bits.
package kernel

//go:generate go run ./gen

import (
	"fmt"
	"os"
	"strings"
)

const (
	// Lanes is the number of tokens in a tile.
	Lanes = 32
	// PanelRows is the number of a weight matrix's rows that are packed together, column by column.
	PanelRows = 12
)

// A Row holds one number for each token of a tile.
type Row = [Lanes]float32

// A Set is the routines for one kind of processor.
type Set struct {
	Name string

	multiply  func(dst, src, panel, bias *float32, depth, add, ahead int)
	normalize func(dst, src, gain, bias *float32, rows int, terms *[2]float32)
	exponent  func(tile *float32, rows int, peak, sum *Row)
	divide    func(dst, src *float32, rows int, by *Row)
	geluTanh  func(tile *float32, rows int)
	geluErf   func(tile *float32, rows int)

	rotate       func(dst, src *float32, blocks int, peak *Row)
	round        func(dst *uint32, src *float32, words int, factor *Row, flip *uint32)
	multiplyInt8 func(dst *float32, src, panel *uint32, bias *float32, words, add, ahead int)
	// unsignedInputs means that multiplyInt8 needs 128 added to each of a tile's numbers.
	unsignedInputs bool
}

// Available returns the sets that this processor runs, fastest first. The last is the portable one.
func Available() []*Set { return append(vectorSets(), portable()) }

// Choose returns the set that FLOW_KERNELS names, or else the fastest.
func Choose() (*Set, error) {
	want := os.Getenv("FLOW_KERNELS")
	var names []string
	for _, set := range Available() {
		if want == "" || strings.EqualFold(want, set.Name) {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, fmt.Errorf("FLOW_KERNELS is %q, and this processor runs %s", want, strings.Join(names, ", "))
}

// Multiply sets PanelRows rows of dst to panel × src + bias, or with add adds that to them.
// It prefetches a third of a panel, from ahead floats past this one's start.
func (s *Set) Multiply(dst, src, panel, bias []float32, add bool, ahead int) {
	depth, flag := len(src)/Lanes, 0
	if add {
		flag = 1
	}
	_, _, _ = dst[PanelRows*Lanes-1], panel[depth*PanelRows-1], bias[PanelRows-1]
	s.multiply(&dst[0], &src[0], &panel[0], &bias[0], depth, flag, 4*ahead)
}

// Normalize is layer normalisation over len(gain) rows. dst may be src.
func (s *Set) Normalize(dst, src, gain, bias []float32, epsilon float32) {
	rows := len(gain)
	_, _, _ = dst[rows*Lanes-1], src[rows*Lanes-1], bias[rows-1]
	s.normalize(&dst[0], &src[0], &gain[0], &bias[0], rows, &[2]float32{float32(rows), epsilon})
}

// Exponent replaces each x by exp(x - peak), where peak is the greatest in its lane, and sums each lane.
// Nothing comes out below exp(-60), which keeps slow subnormal numbers out of what follows.
func (s *Set) Exponent(tile []float32, peak, sum *Row) {
	_ = tile[Lanes-1]
	s.exponent(&tile[0], len(tile)/Lanes, peak, sum)
}

// Divide sets each row of dst to that of src over by. dst may be src.
func (s *Set) Divide(dst, src []float32, by *Row) {
	_, _ = src[Lanes-1], dst[len(src)-1]
	s.divide(&dst[0], &src[0], len(src)/Lanes, by)
}

// GeluTanh applies GPT-2's approximation of GELU.
func (s *Set) GeluTanh(tile []float32) {
	_ = tile[Lanes-1]
	s.geluTanh(&tile[0], len(tile)/Lanes)
}

// GeluErf applies GELU.
func (s *Set) GeluErf(tile []float32) {
	_ = tile[Lanes-1]
	s.geluErf(&tile[0], len(tile)/Lanes)
}
