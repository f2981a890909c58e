package ml

import (
	"context"
	"slices"
)

// PermutationLoss returns for each feature how much the sum of squared errors grows, on average
// over the permutations, when row i takes that feature from row permutation[i].
//
// Only trees in which a row's path asks for the feature can change, and only from that node on.
func (f *Forest) PermutationLoss(ctx context.Context, x Columns, y []float64, permutations [][]int) ([]float64, error) {
	repeats := len(permutations)
	loss, row, changes := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x)*repeats)
	var asked []int32
	for i, actual := range y {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		x.read(i, row)
		clear(changes)
		prediction := f.mean
		for _, t := range f.trees {
			value := t.from(0, row)
			prediction += value
			asked = asked[:0]
			for at := int32(0); t[at].left != 0; at = t[at].child(row[t[at].feature]) {
				j := t[at].feature
				if slices.Contains(asked, j) {
					continue
				}
				asked = append(asked, j)
				for r, permutation := range permutations {
					row[j] = x[j][permutation[i]]
					changes[int(j)*repeats+r] += t.from(at, row) - value
				}
				row[j] = x[j][i]
			}
		}
		for k, change := range changes {
			loss[k/repeats] += float64(change * (change + float64(2*(prediction-actual))))
		}
	}
	for j := range loss {
		loss[j] /= float64(repeats)
	}
	return loss, nil
}
