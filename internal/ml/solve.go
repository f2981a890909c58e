package ml

import (
	"context"
	"fmt"
	"slices"
)

const maxIterations = 20_000

// A shifted system is one of several that conjugate gradients solve at once. Its residual is
// always the first system's, times scale.
type shifted struct {
	x, direction     []float64
	scale, lastScale float64
}

// solveShifted solves (A + sI)x = b for each of the ascending shifts s. Such systems share a
// Krylov space, so all of them cost only the products with A that the first one needs.
func solveShifted(ctx context.Context, timesA func([]float64) []float64, b, shifts []float64, tolerance float64) ([][]float64, error) {
	systems, solutions := make([]shifted, len(shifts)), make([][]float64, len(shifts))
	for i := range systems {
		solutions[i] = make([]float64, len(b))
		systems[i] = shifted{x: solutions[i], direction: slices.Clone(b), scale: 1, lastScale: 1}
	}
	residual, norm := slices.Clone(b), dot(b, b)
	enough := tolerance * tolerance * norm
	lastStep, lastTurn := 1.0, 0.0
	for iteration := 0; norm > enough; iteration++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if iteration == maxIterations {
			return nil, fmt.Errorf("the ridge regression does not settle with a penalty of %g: use larger penalties", shifts[0])
		}
		direction := systems[0].direction
		product := timesA(direction)
		addScaled(product, shifts[0], direction)
		step := norm / dot(direction, product)
		addScaled(residual, -step, product)
		nextNorm := dot(residual, residual)
		turn := nextNorm / norm
		for i := range systems {
			s := &systems[i]
			if i > 0 && s.scale*s.scale*norm <= enough {
				systems = systems[:i] // a larger shift settles sooner
				break
			}
			kept := s.lastScale * lastStep
			ratio := kept / (float64(step*lastTurn*(s.lastScale-s.scale)) + float64(kept*(1+float64((shifts[i]-shifts[0])*step))))
			s.scale, s.lastScale = float64(s.scale*ratio), s.scale
			addScaled(s.x, step*ratio, s.direction)
			ownTurn := turn * ratio * ratio
			for j, r := range residual {
				s.direction[j] = float64(s.scale*r) + float64(ownTurn*s.direction[j])
			}
		}
		norm, lastStep, lastTurn = nextNorm, step, turn
	}
	return solutions, nil
}
