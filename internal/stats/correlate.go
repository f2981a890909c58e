package stats

import (
	"cmp"
	"math"
	"slices"
)

// Ranks returns the rank of each value, counting from 1. Ties get the mean of their ranks, and missing values stay
// missing.
func Ranks(values []float64) []float64 {
	type entry struct {
		value float64
		index int
	}
	ranks := make([]float64, len(values))
	entries := make([]entry, 0, len(values))
	for i, v := range values {
		if math.IsNaN(v) {
			ranks[i] = v
		} else {
			entries = append(entries, entry{v, i})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	for first := 0; first < len(entries); {
		end := first + 1
		for end < len(entries) && entries[end].value == entries[first].value {
			end++
		}
		for _, tied := range entries[first:end] {
			ranks[tied.index] = float64(first+end+1) / 2
		}
		first = end
	}
	return ranks
}

// Complete returns the pairs in which neither value is missing. x and y are of one length.
func Complete(x, y []float64) (xs, ys []float64) {
	xs, ys = make([]float64, 0, len(x)), make([]float64, 0, len(x))
	for i, v := range x {
		if !math.IsNaN(v) && !math.IsNaN(y[i]) {
			xs, ys = append(xs, v), append(ys, y[i])
		}
	}
	return xs, ys
}

// Pearson returns Pearson's correlation coefficient, or NaN if x or y is constant.
func Pearson(x, y []float64) float64 {
	x, y = Complete(x, y)
	spread := math.Sqrt(SumOfSquares(x) * SumOfSquares(y))
	if spread == 0 {
		return math.NaN()
	}
	return max(-1, min(1, crossProducts(x, y)/spread))
}

// Spearman returns Spearman's rank correlation, or NaN if x or y is constant.
func Spearman(x, y []float64) float64 {
	x, y = Complete(x, y)
	return Pearson(Ranks(x), Ranks(y))
}

// Slope returns the slope of the least-squares regression of y on x, or NaN if x is constant.
func Slope(x, y []float64) float64 {
	x, y = Complete(x, y)
	spread := SumOfSquares(x)
	if spread == 0 {
		return math.NaN()
	}
	return crossProducts(x, y) / spread
}

// SlopeMargin returns half the width of the 95% confidence interval of Slope, by Student's t.
func SlopeMargin(x, y []float64) float64 {
	x, y = Complete(x, y)
	df := len(x) - 2
	if df < 1 {
		return math.NaN()
	}
	residual := max(0, SumOfSquares(y)-float64(Slope(x, y)*crossProducts(x, y)))
	return StudentCritical(df) * math.Sqrt(residual/float64(df)/SumOfSquares(x))
}

func crossProducts(x, y []float64) float64 {
	meanX, meanY, total := Mean(x), Mean(y), 0.0
	for i, v := range x {
		total += float64((v - meanX) * (y[i] - meanY))
	}
	return total
}
