package ml

import (
	"context"
	"slices"
)

// SHAP returns exact Shapley values: a column for each feature, and a base that they add to in
// each row to make the prediction. A feature that is left out sends a row down both branches, in
// the training rows' proportions, as in path-dependent TreeSHAP.
//
// Each leaf is a game of its own among the features on its path, in which a row counts only
// by which of their conditions it meets. Rows that meet the same ones share one solution.
func (f *Forest) SHAP(ctx context.Context, x Columns) (base float64, values Columns, err error) {
	e := explainer{x: x, base: f.mean, values: make(Columns, len(x)), solved: map[uint64]int{}}
	for j := range x {
		e.values[j] = make([]float64, len(x[j]))
	}
	for _, t := range f.trees {
		if err := ctx.Err(); err != nil {
			return 0, nil, err
		}
		e.descend(t, 0, 0, nil)
	}
	return e.base, e.values, nil
}

// A player is a feature on the path to a node, with the share of the training rows that its conditions let pass.
type player struct {
	feature int32
	share   float64
}

type explainer struct {
	x, values Columns
	base      float64
	// failed has for each depth and row a bit for each player whose conditions the row does not meet.
	failed [][]uint64
	// solved says where in solutions the players' values for such bits begin.
	solved    map[uint64]int
	solutions []float64
	starts    []int
	weights   [maxDepth][maxDepth]float64
}

func (e *explainer) descend(t tree, at int32, depth int, path []player) {
	for len(e.failed) < depth+2 {
		e.failed = append(e.failed, make([]uint64, len(e.x[0])))
	}
	n := &t[at]
	if n.left == 0 {
		e.base += float64(n.value * (float64(n.rows) / float64(t[0].rows)))
		e.credit(n.value, path, e.failed[depth])
		return
	}
	p := slices.IndexFunc(path, func(p player) bool { return p.feature == n.feature })
	if p < 0 {
		p, path = len(path), append(slices.Clip(path), player{n.feature, 1})
	}
	for child := n.left; child <= n.left+1; child++ {
		above, below := e.failed[depth], e.failed[depth+1]
		for i, value := range e.x[n.feature] {
			below[i] = above[i] | uint64((n.child(value)-child)&1)<<p
		}
		onward := slices.Clone(path)
		onward[p].share *= float64(t[child].rows) / float64(n.rows)
		e.descend(t, child, depth+1, onward)
	}
}

// credit shares out a leaf's value in every row.
func (e *explainer) credit(value float64, path []player, failed []uint64) {
	if len(path) == 0 {
		return
	}
	clear(e.solved)
	e.solutions, e.starts = e.solutions[:0], e.starts[:0]
	for _, bits := range failed {
		start, ok := e.solved[bits]
		if !ok {
			start = len(e.solutions)
			e.solved[bits] = start
			e.solve(value, path, bits)
		}
		e.starts = append(e.starts, start)
	}
	for p, player := range path {
		values, solutions := e.values[player.feature], e.solutions[p:]
		for i, start := range e.starts {
			values[i] += solutions[start]
		}
	}
}

// solve appends the players' values. In the product of (share + met t) over the other players,
// the coefficient of t^k totals the coalitions of k, which have the Shapley weight k!(d-1-k)!/d!.
// The players before one are multiplied out, and those after it folded into the weights. That
// needs no division and adds only positive terms, so deep paths lose no digits.
func (e *explainer) solve(value float64, path []player, failed uint64) {
	d := len(path)
	met := func(p int) float64 { return float64(^failed >> p & 1) }
	last := &e.weights[d-1]
	last[0] = 1 / float64(d)
	for k := 1; k < d; k++ {
		last[k] = last[k-1] * float64(k) / float64(d-k)
	}
	for p := d - 1; p > 0; p-- {
		after, share, passes := &e.weights[p], path[p].share, met(p)
		for k := range p {
			e.weights[p-1][k] = float64(share*after[k]) + float64(passes*after[k+1])
		}
	}
	var before [maxDepth + 1]float64
	before[0] = 1
	for p := range d {
		share, passes := path[p].share, met(p)
		e.solutions = append(e.solutions, value*(passes-share)*dot(before[:p+1], e.weights[p][:p+1]))
		for k := p + 1; k > 0; k-- {
			before[k] = float64(share*before[k]) + float64(passes*before[k-1])
		}
		before[0] *= share
	}
}
