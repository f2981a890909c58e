package study

import (
	"cmp"
	"slices"

	"github.com/flow/flow/internal/stats"
)

// The kinds of step, and of the line that answers one.
const (
	AnchorStep = "anchor"
	ItemStep   = "item"
	CheckStep  = "check"
	RepeatStep = "repeat"
)

// A Step is one page of a sitting.
type Step struct {
	Kind string `json:"kind"`
	Item string `json:"item,omitempty"`
	// First is the side of a pair that is shown first.
	First string `json:"first,omitempty"`
	// Expect is a check's right answer, under its question's name.
	Expect map[string]any `json:"expect,omitempty"`
}

// Coverage counts how often each item has been dealt, and by how many more times with side a first than b.
type Coverage map[string]struct{ dealt, lead int }

// Add counts a step, if it is an item's.
func (c Coverage) Add(step Step) {
	if step.Kind != ItemStep {
		return
	}
	count := c[step.Item]
	count.dealt++
	switch step.First {
	case SideA:
		count.lead++
	case SideB:
		count.lead--
	}
	c[step.Item] = count
}

// The streams of a rater's draws.
const (
	choosing = iota
	ordering
	siding
	checking
	repeating
)

// Deal makes a rater's sitting of the items that have been dealt least, in an order that the seed and the rater fix.
// It returns nil if every item has had its share.
func (d *Design) Deal(rater string, coverage Coverage) []Step {
	items := d.choose(rater, coverage)
	if len(items) == 0 {
		return nil
	}
	var steps []Step
	for _, anchor := range d.Anchors {
		steps = append(steps, Step{Kind: AnchorStep, Item: anchor.ID})
	}
	return slices.Concat(steps, d.withChecks(rater, items), d.repeats(rater, items))
}

func (d *Design) choose(rater string, coverage Coverage) []Step {
	type candidate struct {
		id    string
		dealt int
		draw  float64
	}
	draw := func(id string, stream int) float64 { return stats.NamedRand(d.Seed, rater+"/"+id, stream).Float64() }
	var open []candidate
	for _, item := range d.Items {
		if dealt := coverage[item.ID].dealt; d.PerItem == 0 || dealt < d.PerItem {
			open = append(open, candidate{item.ID, dealt, draw(item.ID, choosing)})
		}
	}
	slices.SortFunc(open, func(a, b candidate) int { return cmp.Or(a.dealt-b.dealt, cmp.Compare(a.draw, b.draw)) })
	open = open[:min(len(open), d.PerSitting)]
	slices.SortFunc(open, func(a, b candidate) int { return cmp.Compare(draw(a.id, ordering), draw(b.id, ordering)) })
	steps := make([]Step, len(open))
	for i, c := range open {
		steps[i] = Step{Kind: ItemStep, Item: c.id}
		if lead := coverage[c.id].lead; d.Pairs && (lead < 0 || lead == 0 && draw(c.id, siding) < 0.5) {
			steps[i].First = SideA
		} else if d.Pairs {
			steps[i].First = SideB
		}
	}
	return steps
}

// withChecks puts a check into each equal share of the items. They ask for different answers, so that none passes them all.
func (d *Design) withChecks(rater string, items []Step) []Step {
	random, question := stats.NamedRand(d.Seed, rater, checking), d.Questions[0]
	answers := question.Answers()
	stats.Shuffle(random, answers)
	steps := slices.Clone(items)
	for c := d.Checks - 1; c >= 0; c-- {
		check := Step{Kind: CheckStep, Expect: map[string]any{question.Name: answers[c%len(answers)]}}
		if d.Pairs {
			check.First = SideA
		}
		from, to := c*len(items)/d.Checks, (c+1)*len(items)/d.Checks
		steps = slices.Insert(steps, from+1+random.IntN(max(1, to-from)), check)
	}
	return steps
}

// repeats are of items from the first third, so that time has passed. A pair comes back the other way round.
func (d *Design) repeats(rater string, items []Step) []Step {
	count := min(d.Repeats, len(items))
	early := slices.Clone(items[:max(count, len(items)/3)])
	stats.Shuffle(stats.NamedRand(d.Seed, rater, repeating), early)
	for i := range early {
		if early[i].Kind = RepeatStep; d.Pairs {
			early[i].First = Other(early[i].First)
		}
	}
	return early[:count]
}
