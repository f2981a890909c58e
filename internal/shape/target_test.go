package shape

import (
	"math"
	"testing"
)

func TestTrajectoriesAreThePapers(t *testing.T) {
	for name, points := range map[string][]Point{
		"low":            {{0, 1}, {0.5, 1}, {1, 1}},
		"rising":         {{0, 1}, {0.5, 4}, {1, 7}},
		"early_peak":     {{0.18, 7}, {0.28, 1 + 6*math.Exp(-0.5)}, {0.9, 1}},
		"late_climax":    {{0.3, 1}, {0.66, 1}, {0.83, 4}, {1, 7}},
		"repeated_peaks": {{0, 1}, {1.0 / 6, 7}, {1.0 / 3, 1}, {0.5, 7}, {0.75, 4}, {5.0 / 6, 7}},
	} {
		target, err := Trajectory(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range points {
			if got := target.At(p.Position); math.Abs(got-p.Level) > 1e-6 {
				t.Errorf("%s is %g at %g, not %g", name, got, p.Position, p.Level)
			}
		}
	}
}
