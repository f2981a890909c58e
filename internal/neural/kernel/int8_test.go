package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// productInt8 multiplies a tile by three panels, and returns their rows with one more that must stay as it was.
func productInt8(s *Set, src, panels []float32, add bool) []float32 {
	const count = 3
	depth := len(src) / Lanes
	tile, size := make([]uint32, QuantizedTileSize(depth)), QuantizedPanelSize(depth)
	quantized, bias := make([]uint32, count*size), noise(4, count*PanelRows, 1)
	s.Quantize(tile, src, noise(5, ScratchSize(depth), 1))
	s.QuantizePanels(quantized, panels, depth)
	dst := noise(1, (count*PanelRows+1)*Lanes, 1)
	for i := range count {
		s.MultiplyInt8(dst[i*PanelRows*Lanes:], tile, quantized[i*size:], bias[i*PanelRows:], add, 1<<28)
	}
	return dst
}

// checkProductInt8 compares with the product in float64. An error may be this share of the lengths' product.
func checkProductInt8(t *testing.T, src, panels []float32, tolerance float64) {
	t.Helper()
	depth, bias := len(src)/Lanes, noise(4, 3*PanelRows, 1)
	for _, set := range Available() {
		for i, got := range productInt8(set, src, panels, false)[:len(bias)*Lanes] {
			r, want, xx, ww := i/Lanes, float64(bias[i/Lanes]), 0.0, 0.0
			for k := range depth {
				x, w := float64(src[k*Lanes+i%Lanes]), float64(panels[(r/PanelRows*depth+k)*PanelRows+r%PanelRows])
				want, xx, ww = want+x*w, xx+x*x, ww+w*w
			}
			if !(math.Abs(float64(got)-want) <= tolerance*math.Sqrt(xx*ww)+1e-6) {
				t.Fatalf("%s, depth %d: row %d, lane %d is %g, want %g", set.Name, depth, r, i%Lanes, got, want)
			}
		}
	}
}

func TestInt8IsCloseToTheExactProduct(t *testing.T) {
	for _, depth := range []int{1, 20, 64, 65, 384, 771} {
		src := noise(2, depth*Lanes, 1)
		for k := range depth {
			src[k*Lanes] = 0
			src[k*Lanes+1] *= 1e6
		}
		checkProductInt8(t, src, noise(3, 3*depth*PanelRows, 1), 0.06/math.Sqrt(float64(depth)))
	}
}

// A feature that the weights ignore must not drown the others. Without the rotation they would all round to zero.
func TestInt8KeepsSmallFeaturesBesideALargeOne(t *testing.T) {
	const depth = 768
	src, panels := noise(2, depth*Lanes, 1), noise(3, 3*depth*PanelRows, 1)
	for l := range Lanes {
		src[l] = 300
	}
	for i := range 3 {
		clear(panels[i*depth*PanelRows:][:PanelRows])
	}
	got, want := productInt8(portable(), src, panels, false), make([]float32, PanelRows*Lanes)
	portable().Multiply(want, src, panels, noise(4, PanelRows, 1), false, 0)
	var off, size float64
	for i, x := range want {
		off, size = off+math.Pow(float64(got[i]-x), 2), size+float64(x*x)
	}
	if share := math.Sqrt(off / size); !(share < 0.4) {
		t.Errorf("the error is %.2f of the result", share)
	}
}

// One feature in each block rotates to ±127 everywhere, which would saturate sums of 16 bits.
func TestInt8DoesNotSaturate(t *testing.T) {
	const depth = 4096
	src, panels := make([]float32, depth*Lanes), make([]float32, 3*depth*PanelRows)
	for k := 0; k < depth; k += blockRows {
		for l := range Lanes {
			src[k*Lanes+l] = float32(1 - l%2*2)
		}
		for r := range 3 * PanelRows {
			panels[(r/PanelRows*depth+k)*PanelRows+r%PanelRows] = float32(1 - r%3%2*2)
		}
	}
	checkProductInt8(t, src, panels, 1e-6)
}

func TestEverySetGivesTheSameBitsInInt8(t *testing.T) {
	for _, depth := range []int{1, 20, 64, 65, 384, 771} {
		for _, add := range []bool{false, true} {
			src, panels := noise(2, depth*Lanes, 8), noise(3, 3*depth*PanelRows, 1)
			want := productInt8(portable(), src, panels, add)
			for _, set := range vectorSets() {
				if !slices.Equal(productInt8(set, src, panels, add), want) {
					t.Errorf("%s differs from the portable set at depth %d, add %t", set.Name, depth, add)
				}
			}
		}
	}
}

func BenchmarkMultiply(b *testing.B) {
	const depth = 768
	src, panel, bias := noise(2, depth*Lanes, 1), noise(3, depth*PanelRows, 1), noise(4, PanelRows, 1)
	dst, scratch := make([]float32, PanelRows*Lanes), make([]float32, ScratchSize(depth))
	tile, quantized := make([]uint32, QuantizedTileSize(depth)), make([]uint32, QuantizedPanelSize(depth))
	for _, s := range Available() {
		s.Quantize(tile, src, scratch)
		s.QuantizePanels(quantized, panel, depth)
		run := func(name string, f func()) {
			b.Run(fmt.Sprint(s.Name, "/", name), func(b *testing.B) {
				for b.Loop() {
					f()
				}
			})
		}
		run("float32", func() { s.Multiply(dst, src, panel, bias, false, 0) })
		run("int8", func() { s.MultiplyInt8(dst, tile, quantized, bias, false, 0) })
		run("quantize", func() { s.Quantize(tile, src, scratch) })
	}
}
