package kmeans

import (
	"math"
	"testing"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/stats/statstest"
)

func TestAgreesWithScikitLearn(t *testing.T) {
	for i, c := range statstest.Load[struct {
		Points      [][]float64
		K           int
		Inertia     float64
		Clusters    []int
		Silhouettes []float64
	}](t) {
		space := NewSpace(c.Points)
		if got := space.Silhouettes(c.Clusters); stats.SquaredDistance(got, c.Silhouettes) > 1e-14 {
			t.Errorf("case %d: silhouettes %v, want %v", i, got, c.Silhouettes)
		}
		clusters, inertia := space.Partition(c.K, 100, stats.NewRand(1))
		members, measured := make([][][]float64, c.K), 0.0
		for point, cluster := range clusters {
			members[cluster] = append(members[cluster], c.Points[point])
		}
		for point, cluster := range clusters {
			measured += stats.SquaredDistance(c.Points[point], stats.ColumnMeans(members[cluster]))
		}
		if math.Abs(inertia-measured) > 1e-9 || inertia > c.Inertia+1e-9 {
			t.Errorf("case %d: inertia %v, measured %v, want at most %v", i, inertia, measured, c.Inertia)
		}
	}
}

func TestTooFewDistinctPoints(t *testing.T) {
	space := NewSpace([][]float64{{1}, {1}, {2}})
	for _, k := range []int{3, 4} {
		if clusters, inertia := space.Partition(k, 5, stats.NewRand(1)); clusters != nil || !math.IsNaN(inertia) {
			t.Errorf("k = %d: %v, %v", k, clusters, inertia)
		}
	}
}
