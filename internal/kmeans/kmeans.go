// Package kmeans partitions points by k-means, with the same bits on every processor.
//
// It works on the points' pairwise distances, so a restart costs nothing more
// in many dimensions than in few, and memory grows with the square of their number.
package kmeans

import (
	"math"
	"slices"

	"github.com/flow/flow/internal/stats"
)

// A Space holds the squared distance between every two points.
type Space struct {
	n       int
	squared []float64
}

// NewSpace measures points, which are of one length and have no missing value.
func NewSpace(points [][]float64) *Space {
	n := len(points)
	s := &Space{n: n, squared: make([]float64, n*n)}
	for i, point := range points {
		for j, other := range points[:i] {
			d := stats.SquaredDistance(point, other)
			s.squared[i*n+j], s.squared[j*n+i] = d, d
		}
	}
	return s
}

func (s *Space) row(i int) []float64 { return s.squared[i*s.n : (i+1)*s.n] }

// Partition returns each point's cluster, from 0 to k - 1, and the sum of squared
// distances to the centres: the best of several starts by k-means++, each refined
// by Hartigan's method. With fewer than k distinct points it returns nil and NaN.
func (s *Space) Partition(k, restarts int, r *stats.Rand) (clusters []int, inertia float64) {
	if k > s.n {
		return nil, math.NaN()
	}
	p := newPartition(s, k)
	inertia = math.NaN()
	for range restarts {
		if !p.seed(r) {
			break
		}
		p.refine()
		if cost := p.inertia(); clusters == nil || cost < inertia {
			clusters, inertia = slices.Clone(p.cluster), cost
		}
	}
	return clusters, inertia
}

// A partition keeps the sums from which a point's distance to any centre follows at once.
type partition struct {
	*Space
	cluster []int
	size    []float64
	// toMembers[c][i] sums point i's squared distances to the members of c, and
	// pairs[c] those between every two members.
	toMembers [][]float64
	pairs     []float64
	nearest   []float64
}

func newPartition(s *Space, k int) *partition {
	p := &partition{Space: s, cluster: make([]int, s.n), size: make([]float64, k), pairs: make([]float64, k), nearest: make([]float64, s.n)}
	for range k {
		p.toMembers = append(p.toMembers, make([]float64, s.n))
	}
	return p
}

// seed draws each centre with a chance in proportion to its squared distance
// from those before it, and reports whether there were enough distinct points.
func (p *partition) seed(r *stats.Rand) bool {
	clear(p.cluster)
	copy(p.nearest, p.row(r.IntN(p.n)))
	for c := 1; c < len(p.size); c++ {
		centre := draw(p.nearest, r)
		if centre < 0 {
			return false
		}
		for i, d := range p.row(centre) {
			if d < p.nearest[i] {
				p.nearest[i], p.cluster[i] = d, c
			}
		}
	}
	clear(p.size)
	clear(p.pairs)
	for _, sums := range p.toMembers {
		clear(sums)
	}
	for i, c := range p.cluster {
		p.join(i, c)
	}
	return true
}

// draw picks an index by weight, or -1 if all are 0.
func draw(weights []float64, r *stats.Rand) int {
	left, picked := float64(r.Float64()*stats.Sum(weights)), -1
	for i, weight := range weights {
		if weight > 0 {
			picked = i
			if left -= weight; left < 0 {
				break
			}
		}
	}
	return picked
}

func (p *partition) join(i, c int) {
	row := p.row(i)
	sums := p.toMembers[c][:len(row)]
	p.cluster[i] = c
	p.size[c]++
	p.pairs[c] += sums[i]
	for j, d := range row {
		sums[j] += d
	}
}

func (p *partition) leave(i, c int) {
	row := p.row(i)
	sums := p.toMembers[c][:len(row)]
	p.size[c]--
	p.pairs[c] -= sums[i]
	for j, d := range row {
		sums[j] -= d
	}
}

// pull is the cluster's size times the squared distance from point i to its centre.
func (p *partition) pull(i, c int) float64 { return p.toMembers[c][i] - p.pairs[c]/p.size[c] }

// refine moves one point at a time for as long as that lowers the inertia.
func (p *partition) refine() {
	// The margin and the cap keep rounding from moving a point to and fro for ever.
	const margin, maxPasses = 1 - 1e-10, 300
	for i, settled, steps := 0, 0, 0; settled < p.n && steps < maxPasses*p.n; i, steps = i+1, steps+1 {
		if i == p.n {
			i = 0
		}
		settled++
		from := p.cluster[i]
		if p.size[from] == 1 {
			continue
		}
		to, least := from, margin*p.pull(i, from)/(p.size[from]-1)
		for c, size := range p.size {
			if c == from {
				continue
			}
			if cost := p.pull(i, c) / (size + 1); cost < least {
				to, least = c, cost
			}
		}
		if to != from {
			p.leave(i, from)
			p.join(i, to)
			settled = 0
		}
	}
}

func (p *partition) inertia() float64 {
	total := 0.0
	for c, pairs := range p.pairs {
		total += pairs / p.size[c]
	}
	return total
}
