package agree

import (
	"context"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
)

const (
	defaultResamples = 2000
	// maxPairsWithIntervals is the number of pairs among 50 raters. With more, the pairs get no confidence intervals.
	maxPairsWithIntervals = 50 * 49 / 2
	// batchValues is how many values of each figure a batch of pairs holds, over all resamples.
	batchValues = 200_000
)

// A bootstrap is a cluster bootstrap. Every call of run draws the same resamples, so that the figures of several
// pairs can be averaged within each resample.
type bootstrap struct {
	ctx                       context.Context
	task                      stage.Task
	seed, resamples, clusters int
}

// An estimate holds a statistic's value on the data, followed by its value on each resample.
type estimate []float64

// cells returns the value and its percentile interval. tail is the share of resamples left out on each side.
func (e estimate) cells(tail float64) []any {
	low, high := stats.Percentiles(e[1:], tail)
	return []any{e[0], low, high}
}

// A statistic returns some figures for a resample. A weight is how often its cluster was drawn. It must not keep the
// weights.
type statistic func(weights []float64) []float64

// run computes a statistic's figures for the data and for each resample.
func (b bootstrap) run(figures statistic) ([]estimate, error) {
	estimates, err := b.runAll([]statistic{figures})
	return estimates[0], err
}

// runAll is run for several statistics, and draws each resample only once. A pair of coders in a crowd shares few
// units, so drawing costs far more than the pair's figures.
func (b bootstrap) runAll(statistics []statistic) ([][]estimate, error) {
	estimates, ones := make([][]estimate, len(statistics)), slices.Repeat([]float64{1}, b.clusters)
	for s, figures := range statistics {
		for _, value := range figures(ones) {
			estimates[s] = append(estimates[s], slices.Repeat(estimate{value}, 1+b.resamples))
		}
	}
	buffers := sync.Pool{New: func() any { return new(make([]float64, b.clusters)) }}
	return estimates, b.task.Parallel(b.resamples, func(resample int) error {
		buffer := buffers.Get().(*[]float64)
		defer buffers.Put(buffer)
		r, weights := stats.NewRand(b.seed, resample), *buffer
		clear(weights)
		for range weights {
			weights[r.IntN(len(weights))]++
		}
		for s, figures := range statistics {
			for i, value := range figures(weights) {
				estimates[s][i][1+resample] = value
			}
		}
		return b.ctx.Err()
	})
}

// eachPair visits each pair with its estimates, in order. It computes them in batches, to bound the memory.
func (b bootstrap) eachPair(pairs []*pair, visit func(p *pair, figures []estimate)) error {
	done := 0
	for batch := range slices.Chunk(pairs, max(1, batchValues/max(b.resamples, defaultResamples))) {
		b.task.Progress(done, len(pairs), "pairs")
		statistics := make([]statistic, len(batch))
		for i, p := range batch {
			statistics[i] = p.figures
		}
		estimates, err := b.runAll(statistics)
		if err != nil {
			return err
		}
		for i, p := range batch {
			visit(p, estimates[i])
		}
		done += len(batch)
	}
	return nil
}
