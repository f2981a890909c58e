// Package rater is a small linear model that imitates a set of ratings. It scores each
// passage of a story by its words, and rates it by its own score and its neighbours'.
// It is never told where a passage stands. docs/builtin-rater.md has the method.
package rater

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// A Rater is a parsed file of weights. It is safe for concurrent use.
type Rater struct {
	cues    cues
	stories []trainingStory
	models  []model
	terms   map[string][]int32
}

// A Reading is what a Rater makes of a story.
type Reading struct {
	// Segments has an entry for each segment of the Story.
	Segments []Rating
	// HeldOut is the id of the training story that this one was taken for, if any.
	// It was then rated by weights that saw nothing of that story's fold.
	HeldOut string
	English text.EnglishCheck
}

// A Rating is NaN for a segment without words.
type Rating struct {
	Value float64
	// Words are the segment's own, with the largest effect first.
	Words []Effect
}

// An Effect is what all uses of a word or mark in a segment added to its rating, in points of
// the rating scale. It leaves out the little that they add through the story's mean.
type Effect struct {
	Word   string
	Count  int
	Points float64
}

// Rate rates each segment, and keeps up to topWords of the words that moved it.
func (r *Rater) Rate(story *Story, topWords int) Reading {
	var reading Reading
	tokens, fold := story.tokens(), 0
	for _, passage := range tokens {
		reading.English.Add(passage)
	}
	if known, ok := r.recognise(tokens); ok {
		fold, reading.HeldOut = known.Fold, known.ID
	}
	scored := r.scoreStory(fold, story, tokens)
	for _, segment := range story.segments {
		reading.Segments = append(reading.Segments, scored.rate(segment, topWords))
	}
	return reading
}

// RateWithout rates each segment by the weights that left out a fold, or with 0 by those that saw every story.
func (r *Rater) RateWithout(fold int, story *Story) []float64 {
	scored, ratings := r.scoreStory(fold, story, story.tokens()), make([]float64, len(story.segments))
	for i, segment := range story.segments {
		ratings[i] = scored.rate(segment, 0).Value
	}
	return ratings
}

func (r *Rater) scoreStory(fold int, story *Story, tokens [][]text.Token) scoredStory {
	scored := scoredStory{Story: story, model: &r.models[fold], tokens: tokens}
	scores := make([]float64, len(tokens))
	for p := range tokens {
		base, shares := r.score(fold, tokens[p])
		sum := stats.Sum(shares)
		scores[p], scored.shares, scored.sums = base+sum, append(scored.shares, shares), append(scored.sums, sum)
	}
	scored.ratings = scored.model.Context.apply(scores)
	return scored
}

// score splits a passage's score into a share for each token, and a base that it would have with no cue at all.
func (r *Rater) score(fold int, tokens []text.Token) (base float64, shares []float64) {
	m, shares := &r.models[fold], make([]float64, len(tokens))
	spread := func(total float64, at []int) {
		for _, t := range at {
			shares[t] += total / float64(len(at))
		}
	}
	squares := 0.0
	for _, term := range termsOf(tokens) {
		if numbers := r.terms[term.name]; numbers != nil && numbers[2*fold] > 0 {
			input := float64(termFrequency(len(term.at)) * rarity(int(numbers[2*fold]), m.Passages))
			squares += float64(input * input)
			spread(float64(input*float64(numbers[2*fold+1])*termUnit), term.at)
		}
	}
	if length := math.Sqrt(squares); length > 0 {
		for t := range shares {
			shares[t] /= length
		}
	}
	base = m.Intercept
	for c, at := range r.cues.find(tokens) {
		without := float64(m.Cues[c] * m.Scales[c].input(0, len(tokens)))
		base += without
		spread(float64(m.Cues[c]*m.Scales[c].input(len(at), len(tokens)))-without, at)
	}
	return base, shares
}

// A scoredStory holds, by passage, the tokens, their shares of its score, the sum of those, and its rating.
type scoredStory struct {
	*Story
	model   *model
	tokens  [][]text.Token
	shares  [][]float64
	sums    []float64
	ratings []float64
}

// rate averages the passages that a segment meets. Where it has only part of a passage,
// it is moved by how far its own words score above or below that part's due.
func (s scoredStory) rate(segment stretch, topWords int) Rating {
	if segment.len() == 0 {
		return Rating{Value: math.NaN()}
	}
	passages := 0.0
	s.overlaps(segment, func(p int, shared stretch) { passages += float64(shared.len()) / float64(s.passages[p].len()) })
	own, value := s.model.Context.Own, 0.0
	var words []text.Token
	var points []float64
	s.overlaps(segment, func(p int, shared stretch) {
		ofSegment, ofPassage := float64(shared.len())/float64(segment.len()), float64(shared.len())/float64(s.passages[p].len())
		span, tokens := s.bytes(shared), s.tokens[p]
		first := sort.Search(len(tokens), func(t int) bool { return tokens[t].Start >= span.Start })
		end := sort.Search(len(tokens), func(t int) bool { return tokens[t].Start >= span.End })
		excess := stats.Sum(s.shares[p][first:end]) - float64(ofPassage*s.sums[p])
		value += float64(ofSegment*s.ratings[p]) + float64(own*excess)/max(1, passages)
		gain := float64(own * (ofSegment + (1-ofPassage)/max(1, passages)))
		for t := first; t < end && topWords > 0; t++ {
			words, points = append(words, tokens[t]), append(points, float64(gain*s.shares[p][t]))
		}
	})
	return Rating{max(s.model.Low, min(s.model.High, value)), strongest(words, points, topWords)}
}

// strongest sums the points of each term's tokens, and returns the n terms with the largest effects.
func strongest(tokens []text.Token, points []float64, n int) []Effect {
	var effects []Effect
	for _, term := range termsOf(tokens) {
		effect := Effect{Word: term.name, Count: len(term.at)}
		for _, t := range term.at {
			effect.Points += points[t]
		}
		if effect.Points != 0 {
			effects = append(effects, effect)
		}
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(math.Abs(b.Points), math.Abs(a.Points)) })
	return slices.Clone(effects[:min(n, len(effects))])
}
