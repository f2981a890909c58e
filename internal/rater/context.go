package rater

import (
	"math"

	"github.com/flow/flow/internal/stats"
)

// A Context turns the scores of a story's passages into ratings. All but Base and Story
// weigh distances from the story's mean score, so an even text gets an even curve.
type Context struct {
	Base       float64 `json:"base"`
	Story      float64 `json:"story"`
	Own        float64 `json:"own"`
	JustBefore float64 `json:"just_before"`
	Before     float64 `json:"before"`
	JustAfter  float64 `json:"just_after"`
	After      float64 `json:"after"`
}

// The share of a neighbour's weight that the next one out keeps.
const nearDecay, farDecay = 0.3, 0.8

// surroundings gives each passage a value for each field of a Context, in their order.
func surroundings(scores []float64) [][7]float64 {
	mean, rows := stats.Mean(scores), make([][7]float64, len(scores))
	fade := func(memory, score, decay float64) float64 {
		return float64(decay*memory) + float64((1-decay)*(score-mean))
	}
	for p, score := range scores {
		rows[p][0], rows[p][1], rows[p][2] = 1, mean, score-mean
		if p > 0 {
			rows[p][3], rows[p][4] = fade(rows[p-1][3], scores[p-1], nearDecay), fade(rows[p-1][4], scores[p-1], farDecay)
		}
	}
	for p := len(scores) - 2; p >= 0; p-- {
		rows[p][5], rows[p][6] = fade(rows[p+1][5], scores[p+1], nearDecay), fade(rows[p+1][6], scores[p+1], farDecay)
	}
	return rows
}

func (c Context) apply(scores []float64) []float64 {
	weights, ratings := []float64{c.Base, c.Story, c.Own, c.JustBefore, c.Before, c.JustAfter, c.After}, make([]float64, len(scores))
	for p, row := range surroundings(scores) {
		ratings[p] = stats.Dot(weights, row[:])
	}
	return ratings
}

// fitContext is least squares over stories' scores and targets. The scores must be
// out of sample, or a passage's own would be trusted far above its neighbours'.
func fitContext(scores, targets [][]float64) Context {
	x := matrix{columns: 6}
	var y []float64
	for s := range scores {
		for p, row := range surroundings(scores[s]) {
			if !math.IsNaN(targets[s][p]) {
				for c, value := range row[1:] {
					x.add(c, value)
				}
				x.endRow()
				y = append(y, targets[s][p])
			}
		}
	}
	// The penalty is felt only by a corpus too small to fix six weights.
	w, base := ridge{x: &x, penalty: 0.1, tolerance: 1e-9}.solve(y, nil)
	return Context{base, w[0], w[1], w[2], w[3], w[4], w[5]}
}
