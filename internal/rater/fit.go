package rater

import (
	"context"
	"math"
	"slices"

	"github.com/flow/flow/internal/stats"
)

// A fit is every design's regression on the stories outside some folds.
type fit struct {
	encoder   *encoder
	low, high float64
	// By design.
	weights    [][]float64
	intercepts []float64
	// scores holds, by design and story, the passages' scores of the stories that were left out.
	scores [][][]float64
}

// fitWithout trains on all but the folds given. It reads no rating of a story in them.
func (c *corpus) fitWithout(ctx context.Context, folds ...int) (*fit, error) {
	training := slices.DeleteFunc(slices.Clone(c.stories), func(s countedStory) bool { return slices.Contains(folds, s.fold) })
	f := &fit{encoder: newEncoder(training, len(c.terms))}
	regression := ridge{x: &matrix{columns: f.encoder.width}, tolerance: 2e-3}
	var targets, helpers []float64
	for _, story := range training {
		for p, passage := range story.passages {
			if !math.IsNaN(story.targets[p]) {
				f.encoder.addRow(regression.x, passage)
				targets, helpers = append(targets, story.targets[p]), append(helpers, story.helpers[p])
			}
		}
		regression.storyEnds = append(regression.storyEnds, len(targets))
	}
	f.low, f.high = stats.Range(targets)
	targets, helpers = stats.ZScores(targets), stats.ZScores(helpers)
	var weights []float64
	for _, design := range c.designs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var intercept float64
		regression.penalty, regression.centring = design.Penalty, design.Centring
		weights, intercept = regression.solve(blend(targets, helpers, design.Auxiliary), weights)
		f.weights, f.intercepts = append(f.weights, weights), append(f.intercepts, intercept)
		f.scores = append(f.scores, make([][]float64, len(c.stories)))
	}
	for s, story := range c.stories {
		if slices.Contains(folds, story.fold) {
			f.score(s, story)
		}
	}
	return f, nil
}

// blend mixes a share of the auxiliary rating into the target, wherever there is one.
func blend(targets, helpers []float64, share float64) []float64 {
	blended := slices.Clone(targets)
	for i, helper := range helpers {
		if !math.IsNaN(helper) {
			blended[i] += float64(share * (helper - targets[i]))
		}
	}
	return blended
}

func (f *fit) score(s int, story countedStory) {
	var x matrix
	for _, passage := range story.passages {
		f.encoder.addRow(&x, passage)
	}
	for d, weights := range f.weights {
		scores := x.times(weights)
		for p := range scores {
			scores[p] += f.intercepts[d]
		}
		f.scores[d][s] = scores
	}
}
