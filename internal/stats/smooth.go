package stats

import (
	"math"
	"slices"
)

// A Span is a value that holds from Start to End, which are shares of a whole. Spans may overlap.
type Span struct {
	Start, End, Value float64
}

// sliver is the overlap below which two bounds are taken to be the same.
const sliver = 1e-9

// Rebin cuts [0, 1] into equal bins, and gives each the mean of the spans that
// it overlaps, weighted by overlap. A span of no width counts a little in the
// bin where it lies. A bin that no value reaches is missing.
func Rebin(spans []Span, bins int) []float64 {
	// Sums are of differences from a bin's first value, so equal values stay exactly tied.
	first, sums, weights := make([]float64, bins), make([]float64, bins), make([]float64, bins)
	add := func(bin int, value, weight float64) {
		if weights[bin] == 0 {
			first[bin] = value
		}
		sums[bin] += float64(weight * (value - first[bin]))
		weights[bin] += weight
	}
	for _, span := range spans {
		start, end := float64(span.Start*float64(bins)), float64(span.End*float64(bins))
		if math.IsNaN(span.Value) || math.IsNaN(start+end) {
			continue
		}
		from := int(max(0, min(float64(bins-1), start+sliver)))
		if end-start <= 2*sliver {
			add(from, span.Value, sliver)
			continue
		}
		for bin := from; bin < bins && float64(bin) < end; bin++ {
			if overlap := min(end, float64(bin+1)) - max(start, float64(bin)); overlap > sliver {
				add(bin, span.Value, overlap)
			}
		}
	}
	for bin := range sums {
		sums[bin] = first[bin] + sums[bin]/weights[bin]
	}
	return sums
}

// FillGaps replaces missing values by a straight line between their neighbours,
// and at either end by the nearest value. If all are missing, they stay so.
func FillGaps(values []float64) []float64 {
	filled := slices.Clone(values)
	last := -1
	for i, v := range values {
		if math.IsNaN(v) {
			if last >= 0 {
				filled[i] = values[last]
			}
			continue
		}
		for gap := last + 1; gap < i; gap++ {
			if filled[gap] = v; last >= 0 {
				filled[gap] = values[last] + (v-values[last])*float64(gap-last)/float64(i-last)
			}
		}
		last = i
	}
	return filled
}

// A Kernel holds a symmetric filter's weights, from the centre outwards.
type Kernel []float64

// Gaussian returns the kernel with a standard deviation of sigma steps, cut at four of them.
func Gaussian(sigma float64) Kernel {
	kernel := make(Kernel, 1+int(float64(4*sigma)+0.5))
	kernel[0] = 1
	total := 1.0
	for i := 1; i < len(kernel); i++ {
		kernel[i] = Exp(-float64(i*i) / (2 * sigma * sigma))
		total += kernel[i] + kernel[i]
	}
	for i := range kernel {
		kernel[i] /= total
	}
	return kernel
}

// Smooth filters values, none of them missing, and repeats the first and the
// last beyond the ends, as SciPy's mode "nearest" does.
func (k Kernel) Smooth(values []float64) []float64 {
	smooth := make([]float64, len(values))
	for i, v := range values {
		total := float64(k[0] * v)
		for step := 1; step < len(k); step++ {
			total += float64(k[step] * (values[max(i-step, 0)] + values[min(i+step, len(values)-1)]))
		}
		smooth[i] = total
	}
	return smooth
}
