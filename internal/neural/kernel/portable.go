package kernel

import (
	"math"
	"unsafe"
)

// leastExponent is the lowest argument of exp. Set.Exponent says why.
const leastExponent = -60

func portable() *Set {
	return &Set{
		Name: "portable", multiply: multiplyGo, normalize: normalizeGo, exponent: exponentGo, divide: divideGo,
		geluTanh: geluTanhGo, geluErf: geluErfGo, rotate: rotateGo, round: roundGo, multiplyInt8: multiplyInt8Go,
	}
}

func rowsAt(first *float32, count int) []Row {
	return unsafe.Slice((*Row)(unsafe.Pointer(first)), count)
}

// multiplyGo works on two rows and four lanes at a time, which fit in any processor's registers.
func multiplyGo(dst, src, panel, bias *float32, depth, add, _ int) {
	out, in, starts := rowsAt(dst, PanelRows), rowsAt(src, depth), unsafe.Slice(bias, PanelRows)
	columns := unsafe.Slice((*[PanelRows]float32)(unsafe.Pointer(panel)), len(in))
	for r := 0; r <= PanelRows-2; r += 2 {
		for l := 0; l <= Lanes-4; l += 4 {
			a0, a1, a2, a3 := starts[r], starts[r], starts[r], starts[r]
			b0, b1, b2, b3 := starts[r+1], starts[r+1], starts[r+1], starts[r+1]
			for k := range in {
				x, a, b := in[k][l:l+4], columns[k][r], columns[k][r+1]
				a0, b0 = a0+a*x[0], b0+b*x[0]
				a1, b1 = a1+a*x[1], b1+b*x[1]
				a2, b2 = a2+a*x[2], b2+b*x[2]
				a3, b3 = a3+a*x[3], b3+b*x[3]
			}
			for i, sum := range [8]float32{a0, a1, a2, a3, b0, b1, b2, b3} {
				if add != 0 {
					sum += out[r+i/4][l+i%4]
				}
				out[r+i/4][l+i%4] = sum
			}
		}
	}
}

func normalizeGo(dst, src, gain, bias *float32, rows int, terms *[2]float32) {
	out, in, gains, biases := rowsAt(dst, rows), rowsAt(src, rows), unsafe.Slice(gain, rows), unsafe.Slice(bias, rows)
	for l := range Lanes {
		var mean, squares float64
		for r := range in {
			mean += float64(in[r][l])
		}
		mean /= float64(rows)
		for r := range in {
			squares += (float64(in[r][l]) - mean) * (float64(in[r][l]) - mean)
		}
		scale := 1 / math.Sqrt(squares/float64(rows)+float64(terms[1]))
		for r := range in {
			out[r][l] = float32((float64(in[r][l])-mean)*scale)*gains[r] + biases[r]
		}
	}
}

func exponentGo(tile *float32, rows int, peak, sum *Row) {
	in := rowsAt(tile, rows)
	*peak, *sum = in[0], Row{}
	for r := range in {
		for l, x := range &in[r] {
			peak[l] = max(peak[l], x)
		}
	}
	for r := range in {
		for l, x := range &in[r] {
			in[r][l] = float32(math.Exp(float64(max(x-peak[l], leastExponent))))
			sum[l] += in[r][l]
		}
	}
}

func divideGo(dst, src *float32, rows int, by *Row) {
	out := unsafe.Slice(dst, rows*Lanes)
	for i, x := range unsafe.Slice(src, rows*Lanes) {
		out[i] = x / by[i%Lanes]
	}
}

func geluTanhGo(tile *float32, rows int) {
	values := unsafe.Slice(tile, rows*Lanes)
	for i, value := range values {
		x := float64(value)
		values[i] = float32(x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))))
	}
}

func geluErfGo(tile *float32, rows int) {
	values := unsafe.Slice(tile, rows*Lanes)
	for i, value := range values {
		x := float64(value)
		values[i] = float32(x / 2 * (1 + math.Erf(x/math.Sqrt2)))
	}
}
