package kernel

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// noise draws from a grid of exact floats in [-size, size), so it is the same on every processor.
func noise(seed uint64, n int, size float32) []float32 {
	r := rand.NewPCG(seed, 1)
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(int(r.Uint64()>>40)-1<<23) / (1 << 23) * size
	}
	return values
}

type trial struct {
	name      string
	tolerance float64
	run       func(*Set) []float32
}

// trials return their whole buffers, with a row past what may be written.
func trials() []trial {
	var all []trial
	for _, rows := range []int{1, 2, 3, 4, 5, 31, 64, 771} {
		n := rows * Lanes
		add := func(name string, tolerance float64, run func(*Set) []float32) {
			all = append(all, trial{fmt.Sprint(name, "/", rows), tolerance, run})
		}
		for _, adding := range []bool{false, true} {
			add(fmt.Sprint("multiply-", adding), 2e-5, func(s *Set) []float32 {
				dst := noise(1, (PanelRows+1)*Lanes, 1)
				s.Multiply(dst, noise(2, n, 1), noise(3, rows*PanelRows, 1), noise(4, PanelRows, 1), adding, 1<<28)
				return dst
			})
		}
		add("normalize", 2e-5, func(s *Set) []float32 {
			dst := noise(1, n+Lanes, 1)
			s.Normalize(dst, noise(2, n, 8), noise(3, rows, 2), noise(4, rows, 2), 1e-3)
			s.Normalize(dst, dst, noise(5, rows, 2), noise(6, rows, 2), 0.5)
			return dst
		})
		add("divide", 1e-6, func(s *Set) []float32 {
			dst := noise(1, n+Lanes, 1)
			s.Divide(dst, noise(2, n, 8), (*Row)(noise(3, Lanes, 4)))
			return dst
		})
		for _, size := range []float32{1, 8, 128, 1 << 20} {
			add(fmt.Sprint("exponent-", size), 2e-6, func(s *Set) []float32 {
				tile := noise(1, n+Lanes, size)
				if rows > 1 {
					tile[n-1] = float32(math.Inf(-1))
				}
				var peak, sum Row
				s.Exponent(tile[:n], &peak, &sum)
				return slices.Concat(tile, peak[:], sum[:])
			})
			for name, gelu := range []func(*Set, []float32){(*Set).GeluTanh, (*Set).GeluErf} {
				add(fmt.Sprint("gelu", name, "-", size), 1e-6, func(s *Set) []float32 {
					tile := noise(1, n+Lanes, size)
					tile[0] = 0
					gelu(s, tile[:n])
					return tile
				})
			}
		}
	}
	return all
}

func TestVectorSetsMatchThePortableOne(t *testing.T) {
	for _, trial := range trials() {
		want := trial.run(portable())
		for _, set := range vectorSets() {
			for i, got := range trial.run(set) {
				if !(math.Abs(float64(got-want[i])) <= trial.tolerance*max(1, math.Abs(float64(want[i])))) {
					t.Errorf("%s %s: row %d, lane %d is %g, want %g", set.Name, trial.name, i/Lanes, i%Lanes, got, want[i])
					break
				}
			}
		}
	}
}

func TestVectorSetsGiveTheSameBits(t *testing.T) {
	const want = "378e792be49b8755"
	for _, set := range vectorSets() {
		sum := sha256.New()
		for _, trial := range trials() {
			if err := binary.Write(sum, binary.LittleEndian, trial.run(set)); err != nil {
				t.Fatal(err)
			}
		}
		if got := fmt.Sprintf("%x", sum.Sum(nil)[:8]); got != want {
			t.Errorf("%s gives %s, want %s; if that is meant, raise neural.Version", set.Name, got, want)
		}
	}
}

func TestMultiplyFollowsItsDefinition(t *testing.T) {
	const depth = 7
	src, panel, bias := noise(1, depth*Lanes, 1), noise(2, depth*PanelRows, 1), noise(3, PanelRows, 1)
	dst := make([]float32, PanelRows*Lanes)
	portable().Multiply(dst, src, panel, bias, false, 0)
	for i, got := range dst {
		want := float64(bias[i/Lanes])
		for k := range depth {
			want += float64(panel[k*PanelRows+i/Lanes]) * float64(src[k*Lanes+i%Lanes])
		}
		if math.Abs(float64(got)-want) > 1e-5 {
			t.Fatalf("element %d is %g, want %g", i, got, want)
		}
	}
}

// CI sets FLOW_KERNELS, so that a run in which the set is missing cannot pass.
func TestChoose(t *testing.T) {
	set, err := Choose()
	if want := os.Getenv("FLOW_KERNELS"); err != nil || (want != "" && set.Name != want) {
		t.Fatalf("got %v, %v", set, err)
	}
	t.Setenv("FLOW_KERNELS", "abacus")
	if _, err := Choose(); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("an unknown set gave %v", err)
	}
}
