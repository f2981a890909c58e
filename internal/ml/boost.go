package ml

import (
	"context"
	"math"

	"github.com/flow/flow/internal/stats"
)

// Boosting is gradient boosting for squared error, on features cut into at most 255 bins. It has
// no randomness and no early stop.
type Boosting struct {
	Trees int
	// Rate shrinks each tree.
	Rate float64
	// Leaves is the most that a tree has, and MinLeaf the fewest rows in one.
	Leaves, MinLeaf int
}

// A Forest is a sum of trees.
type Forest struct {
	mean  float64
	trees []tree
}

// A tree has its root first.
type tree []node

type node struct {
	// left is 0 in a leaf. The right child follows the left one.
	left, feature int32
	missingLeft   bool
	// Values up to the threshold go left.
	threshold float64
	value     float64
	// rows counts the training rows that came here.
	rows int
}

func (n *node) child(value float64) int32 {
	if value <= n.threshold || n.missingLeft && math.IsNaN(value) {
		return n.left
	}
	return n.left + 1
}

// from walks down from a node, and returns the leaf's value.
func (t tree) from(at int32, row []float64) float64 {
	for t[at].left != 0 {
		at = t[at].child(row[t[at].feature])
	}
	return t[at].value
}

// Fit grows the trees on all rows of x, which has at least one row and one column.
func (b Boosting) Fit(ctx context.Context, x Columns, y []float64) (*Forest, error) {
	forest := &Forest{mean: stats.Mean(y)}
	g := newGrower(b, x)
	fitted := make([]float64, len(y))
	for i := range fitted {
		fitted[i] = forest.mean
	}
	for range b.Trees {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range y {
			// Single precision leaves room for sums to be exact, so that two features that
			// divide the rows alike tie, whatever order their bins are added in.
			g.residuals[i] = float64(float32(y[i] - fitted[i]))
		}
		forest.trees = append(forest.trees, g.grow(fitted))
	}
	return forest, nil
}

// Predict returns a value for each row.
func (f *Forest) Predict(x Columns) []float64 {
	predictions, row := make([]float64, len(x[0])), make([]float64, len(x))
	for i := range predictions {
		x.read(i, row)
		predictions[i] = f.mean
		for _, t := range f.trees {
			predictions[i] += t.from(0, row)
		}
	}
	return predictions
}

func (c Columns) read(i int, row []float64) {
	for j, column := range c {
		row[j] = column[i]
	}
}
