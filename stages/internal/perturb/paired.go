package perturb

import (
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

// An experiment holds one rater's comparisons for each text.
type experiment struct {
	texts [][]comparison
	// units groups the texts that are not independent of each other, such as the chapters of a book.
	units stats.Clusters
	// control is the method that should not matter to the rater.
	control string
	// relative says that every version's ratings have a mean of 0, as z-scores do, so that they cannot show a shift.
	relative bool
}

// means returns each text's mean of a statistic over the copies that a method made.
func (e experiment) means(method string, statistic func(comparison) float64) []float64 {
	means := make([]float64, len(e.texts))
	for i, comparisons := range e.texts {
		var values []float64
		for _, c := range comparisons {
			if c.method == method {
				values = append(values, statistic(c))
			}
		}
		means[i] = stats.Mean(values)
	}
	return means
}

// count returns how many texts the method was tried on, and how many of them it could not change.
func (e experiment) count(method string) (texts, unchanged int) {
	changed := e.means(method, func(c comparison) float64 {
		if c.status == statusChanged || c.status == statusUnrated {
			return 1
		}
		return 0
	})
	for _, share := range changed {
		if share == 0 {
			unchanged++
		}
	}
	return stats.Count(changed), unchanged
}

// An estimate is the mean of the independent units, with its 95% interval and the two-sided t test of whether it is 0.
type estimate struct {
	n                  int
	mean, low, high, p float64
}

// estimate averages the texts within each unit first, so that related texts count once.
func (e experiment) estimate(byText []float64) estimate {
	members := make([][]float64, e.units.Count)
	for i, value := range byText {
		members[e.units.Of[i]] = append(members[e.units.Of[i]], value)
	}
	values := make([]float64, len(members))
	for i := range members {
		values[i] = stats.Mean(members[i])
	}
	n, mean := stats.Count(values), stats.Mean(values)
	if n < 2 {
		return estimate{n, mean, math.NaN(), math.NaN(), math.NaN()}
	}
	p, margin := 1.0, stats.Margin(values)
	if mean != 0 {
		p = 2 * stats.StudentTail(math.Abs(mean)/stats.SD(values)*math.Sqrt(float64(n)), float64(n-1))
	}
	return estimate{n, mean, mean - margin, mean + margin, p}
}

// tests returns the table of that name. Holm's correction covers all of its rows.
func (e experiment) tests() *stage.Table {
	rows := stage.NewTable(methodLabel, "statistic", "texts", "unchanged", "n", "mean", "low", "high", "p", "p_holm",
		"status")
	var ps []float64
	agreementOf := func(c comparison) float64 { return c.agreement }
	control := e.means(e.control, agreementOf)
	for _, m := range methods {
		texts, unchanged := e.count(m.name)
		if texts == 0 {
			continue
		}
		add := func(statistic string, result estimate) {
			status := e.status(statistic, result.n, texts-unchanged, stats.Count(control))
			rows.Append(m.name, statistic, texts, unchanged, result.n, result.mean, result.low, result.high, result.p, nil,
				status)
			ps = append(ps, result.p)
		}
		agreements := e.means(m.name, agreementOf)
		a := e.estimate(agreements)
		add("agreement", estimate{a.n, a.mean, max(a.low, -1), min(a.high, 1), math.NaN()})
		if m.name != e.control { // The loss is how much lower the method's agreement is than the control's.
			losses := slices.Clone(control)
			for i := range losses {
				losses[i] -= agreements[i]
			}
			add("loss", e.estimate(losses))
		}
		add("shift", e.estimate(e.means(m.name, func(c comparison) float64 { return c.shift })))
		if m.reorders {
			add("position", e.estimate(e.means(m.name, func(c comparison) float64 { return c.position })))
		}
	}
	for i, p := range stats.Holm(ps) {
		rows.Rows[i][rows.Index("p_holm")] = table.Cell(p)
	}
	return rows
}

// status says why a row has no interval, if it has none. changed and controls count texts.
func (e experiment) status(statistic string, n, changed, controls int) string {
	switch {
	case n > 1:
		return "ok"
	case changed == 0:
		return "no text changed"
	case statistic == "shift" && e.relative:
		return "relative ratings"
	case statistic == "loss" && controls == 0:
		return "no control"
	case n == 0:
		return "no ratings to compare"
	}
	return "too few texts"
}
