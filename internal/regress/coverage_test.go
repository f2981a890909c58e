package regress

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const draws = 1000

// A world has two groups, a true label that depends on the group, and a labeller whose mistakes do too.
type world struct {
	items, gold int
	// mistakes is the labeller's chance of calling a 0 a 1, and a 1 a 0, in each group.
	mistakes [2][2]float64
	// books, if set, each have one group, and a share and a labeller's bias of their own.
	books int
	// unequal draws the labeller's ones three times as often, and tells the design by "probability" or by "strata".
	unequal string
}

var (
	shares = [2]float64{0.3, 0.5}
	biased = [2][2]float64{{0.03, 0.2}, {0.25, 0.03}}
)

// A draw's columns are as Data has them.
type draw struct {
	*Sample
	ones, group, label, likes []float64
}

func (w world) draw(r *rand.Rand) draw {
	var design Design
	var d draw
	var truth, luck []float64
	for range 2 * w.books {
		luck = append(luck, 2*r.Float64()-1)
	}
	for i := range w.items {
		cluster, shift, bias := i, 0.0, 1.0
		if w.books > 0 {
			cluster = i % w.books
			shift, bias = 0.25*luck[cluster], 1+luck[w.books+cluster]
		}
		group, label := cluster%2, 0
		if r.Float64() < shares[group]+shift {
			label = 1
		}
		truth, d.likes = append(truth, float64(label)), append(d.likes, 1+2*float64(label)+float64(group)+r.NormFloat64())
		if r.Float64() < bias*w.mistakes[group][label] {
			label = 1 - label
		}
		d.group, d.label = append(d.group, float64(group)), append(d.label, float64(label))
		chance, stratum := float64(w.gold)/float64(w.items), 0
		if w.unequal != "" {
			chance *= 0.55 + 1.1*float64(label)
		}
		if w.unequal == "strata" {
			stratum = label
		}
		design.Clusters, design.Strata = append(design.Clusters, cluster), append(design.Strata, stratum)
		if r.Float64() < chance {
			design.Gold = append(design.Gold, i)
			if w.unequal == "probability" {
				design.Probabilities = append(design.Probabilities, chance)
			}
		}
	}
	for _, i := range design.Gold {
		d.group, d.label, d.likes = append(d.group, d.group[i]), append(d.label, truth[i]), append(d.likes, d.likes[i])
	}
	d.Sample, d.ones = NewSample(design), slices.Repeat([]float64{1}, len(d.label))
	return d
}

func (d draw) labelOn(x ...[]float64) Data {
	return Data{Y: d.label, X: x, Binary: true, LabelledOutcome: true}
}

func shareOfGroup(d draw) Data { return d.labelOn(d.group) }
func difference(d draw) Data   { return d.labelOn(d.ones, d.group) }
func asPredictor(d draw) Data {
	return Data{Y: d.likes, X: [][]float64{d.ones, d.group, d.label}, LabelledTerms: []int{2}}
}
func logOdds(d draw) Data {
	data := difference(d)
	data.Logistic = true
	return data
}

func last(estimates []Estimate) Estimate { return estimates[len(estimates)-1] }

func covers(e Estimate, truth float64) float64 {
	if low, high := e.Interval(0.95); low <= truth && truth <= high {
		return 1.0 / draws
	}
	return 0
}

func TestCorrectedIntervalsCoverTheTruth(t *testing.T) {
	plain := world{items: 640, gold: 160, mistakes: biased}
	weighted, stratified, books, fewBooks := plain, plain, plain, plain
	weighted.unequal, stratified.unequal, books.books, fewBooks.books = "probability", "strata", 40, 8
	accurate := world{items: 640, gold: 80, mistakes: [2][2]float64{{0, 0}, {0.1, 0}}}
	for name, c := range map[string]struct {
		world
		data  func(draw) Data
		truth float64
		dsl   bool
		// rare cases have so few mistakes in the gold that the allowance for them widens the intervals.
		rare bool
	}{
		"share":              {world: plain, data: shareOfGroup, truth: 0.5},
		"difference":         {world: plain, data: difference, truth: 0.2},
		"logistic":           {world: plain, data: logOdds, truth: math.Log(7.0 / 3)},
		"logistic by dsl":    {world: plain, data: logOdds, truth: math.Log(7.0 / 3), dsl: true},
		"predictor":          {world: plain, data: asPredictor, truth: 2},
		"unequal chances":    {world: weighted, data: difference, truth: 0.2},
		"strata":             {world: stratified, data: shareOfGroup, truth: 0.5},
		"40 books":           {world: books, data: difference, truth: 0.2},
		"8 books":            {world: fewBooks, data: difference, truth: 0.2},
		"predictor, 40 gold": {world: world{items: 400, gold: 40, mistakes: biased}, data: asPredictor, truth: 2, rare: true},
		"very few mistakes":  {world: accurate, data: shareOfGroup, truth: 0.5, rare: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(1, 1))
			var covered, naiveCovered, coveredWithoutAllowance, variance, goldVariance float64
			for range draws {
				d := c.draw(r)
				model := NewModel(d.Sample, c.data(d))
				naive, err := model.Naive()
				if err != nil {
					t.Fatal(err)
				}
				corrected, goldOnly, err := model.Corrected(!c.dsl)
				if err != nil {
					t.Fatal(err)
				}
				covered, naiveCovered = covered+covers(last(corrected), c.truth), naiveCovered+covers(last(naive), c.truth)
				withoutAllowance := last(corrected)
				withoutAllowance.extra = 0
				coveredWithoutAllowance += covers(withoutAllowance, c.truth)
				variance, goldVariance = variance+last(corrected).variance(), goldVariance+last(goldOnly).variance()
			}
			t.Logf("corrected %.1f%% (%.1f%% with no allowance for rare mistakes), naive %.1f%%, variance %.2f of the gold's",
				100*covered, 100*coveredWithoutAllowance, 100*naiveCovered, variance/goldVariance)
			if covered < 0.93 || covered > 0.97 && !c.rare || covered > 0.99 {
				t.Errorf("the corrected intervals cover the truth in %.1f%% of draws", 100*covered)
			}
			if c.rare && coveredWithoutAllowance > 0.94 {
				t.Errorf("the intervals cover the truth in %.1f%% of draws without the allowance, so it is not needed",
					100*coveredWithoutAllowance)
			}
			if naiveCovered > 0.5 && !c.rare && c.world != fewBooks {
				t.Errorf("the naive intervals cover the truth in %.1f%% of draws, so the case shows nothing", 100*naiveCovered)
			}
			if variance >= goldVariance {
				t.Error("the model's labels did not narrow the intervals")
			}
		})
	}
}

// Both counts are predictions, which a larger sample can check.
func TestCountsOfLabelsComeTrue(t *testing.T) {
	const repeats = 40
	for books, margin := range map[int]float64{0: 0.05, 200: 0.06} {
		r, w := rand.New(rand.NewPCG(2, 2)), world{items: 4000, gold: 300, mistakes: biased, books: books}
		average := func(more float64, figure func(corrected, goldOnly Estimate) float64) (mean float64) {
			if math.IsNaN(more) {
				t.Fatalf("%d books: the margin is said to be out of reach", books)
			}
			larger := w
			larger.gold += int(more)
			for range repeats {
				d := larger.draw(r)
				corrected, goldOnly, err := NewModel(d.Sample, shareOfGroup(d)).Corrected(true)
				if err != nil {
					t.Fatal(err)
				}
				mean += figure(corrected[0], goldOnly[0]) / repeats
			}
			return mean
		}
		more := average(0, func(e, _ Estimate) float64 { return e.MoreLabels(margin, 0.95) })
		reached := average(more, func(e, _ Estimate) float64 { _, high := e.Interval(0.95); return high - e.Value })
		if !(more > 50 && math.Abs(reached/margin-1) < 0.05) {
			t.Errorf("%d books: %.0f more labels gave a margin of %.4f", books, more, reached)
		}
		worth := average(0, Estimate.Worth)
		withModel := average(0, func(e, _ Estimate) float64 { return e.SE() })
		without := average(worth, func(_, e Estimate) float64 { return e.SE() })
		if !(worth > 50 && math.Abs(without/withModel-1) < 0.05) {
			t.Errorf("%d books: the model gave an error of %.4f, and %.0f more labels %.4f", books, withModel, worth, without)
		}
	}
}
