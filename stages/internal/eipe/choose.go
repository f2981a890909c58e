package eipe

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/shape"
	"github.com/flow/flow/internal/text"
)

// A candidate is a draft that competes for a passage. A measure that was not taken is NaN.
type candidate struct {
	draft
	// number counts the drafts of one round. All three count from 1.
	passage, round, number int
	// rating is on the scale of levels. alarm is the share of the draft's words that are about threat or fear.
	rating, relevance, alarm float64
	kept                     bool
}

// write runs the recurrent writer, choosing among several drafts of each passage, and then revises the worst
// passages.
func (s *steering) write() (err error) {
	if err := s.story.writeRecurrently(s.choose); err != nil {
		return err
	}
	if s.ratings, err = s.rate(s.texts()); err != nil {
		return err
	}
	if err := s.revise(); err != nil {
		return err
	}
	rows := stage.NewTable("passage", "round", "draft", "level", "rating", "relevance", "repetition", "alarm", "kept",
		"problem", "text")
	for _, c := range s.candidates {
		rows.Append(c.passage, c.round, c.number, s.levels[c.passage-1], c.rating, c.relevance, c.repetition, c.alarm,
			c.kept, c.problem, c.text)
	}
	return stage.EmitTable(s.story.Task, "drafts", rows)
}

// choose returns the best usable draft of a passage. It asks for another round of drafts only if none is usable.
func (s *steering) choose(p *passage) (draft, error) {
	problem := ""
	for round := range s.story.Attempts {
		usable, err := s.draftRound(p, round, problem)
		if err != nil {
			return draft{}, err
		}
		if len(usable) > 0 {
			best := s.pick(p, usable)
			best.kept = true
			return best.draft, nil
		}
		problem = s.candidates[len(s.candidates)-1].problem
	}
	return draft{}, fmt.Errorf("%s: the model could not do this in %d rounds of %d drafts: the last could not be used, because %s",
		s.story.stepName(p), s.story.Attempts, s.Candidates, problem)
}

// draftRound writes one draftRound of drafts of a passage. It returns the usable ones, each rated in the context of the
// story.
func (s *steering) draftRound(p *passage, round int, problem string) (usable []*candidate, err error) {
	story, texts, following := s.story, s.texts(), ""
	if p.number < len(texts) {
		following = texts[p.number]
	}
	if p.guidance, err = s.guidance(p.number, following); err != nil {
		return nil, err
	}
	request, err := story.passageRequest(p, problem)
	if err != nil {
		return nil, err
	}
	request.Temperature, request.Attempts = story.Temperature, 1
	requests := slices.Repeat([]stage.Request{request}, s.Candidates)
	for i := range requests {
		// A draft's sample number does not depend on Candidates, so raising that reuses the drafts already paid
		// for.
		requests[i].Sample = story.sampleNumber(round*maxCandidates + i)
	}
	drafts, err := story.requestDrafts(p, requests...)
	if err != nil {
		return nil, err
	}
	for i, d := range drafts {
		usable = append(usable, &candidate{draft: d, passage: p.number, round: round + 1, number: i + 1,
			rating: math.NaN(), relevance: math.NaN()})
	}
	s.candidates = append(s.candidates, usable...)
	if usable, err = s.rejectBadDrafts(p, usable); err != nil {
		return nil, err
	}
	// A new passage needs a place at the end. A revised one has its place already.
	texts = append(texts, "")[:max(len(texts), p.number)]
	for _, c := range usable {
		texts[p.number-1] = c.text
		ratings, err := s.rate(texts)
		if err != nil {
			return nil, err
		}
		c.rating = ratings[p.number-1]
	}
	return usable, nil
}

// maxCandidates is the upper bound of Steer.Candidates. Together with the bound on attempts, it keeps a passage's
// drafts under 1,000, so that sampleNumber gives each its own number.
const maxCandidates = 40

// pick returns the draft that is rated nearest to the passage's level, or a seeded random one.
func (s *steering) pick(p *passage, usable []*candidate) *candidate {
	if s.Pick == "random" {
		story := s.story
		id := slices.Concat(story.Items(story.Topics), story.Items(story.Plans))[0].ID
		return usable[int(stage.Draw(s.Seed, fmt.Sprint(id, "/", p.number))*float64(len(usable)))]
	}
	best := slices.MinFunc(usable, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(s.distance(p, a.rating), s.distance(p, b.rating)),
			cmp.Compare(b.relevance, a.relevance), cmp.Compare(a.text, b.text))
	})
	if len(usable) > 1 && math.IsNaN(best.rating) {
		s.story.Warn("the rater gave no rating to any draft of passage %d, so the most relevant was kept", p.number)
	}
	return best
}

// distance is how far a rating is from a passage's target level. It is infinite for a missing rating.
func (s *steering) distance(p *passage, rating float64) float64 {
	if math.IsNaN(rating) {
		return math.Inf(1)
	}
	return math.Abs(rating - s.levels[p.number-1])
}

// revise writes one more round of drafts for the passages that are farthest from their levels. A new draft
// replaces a passage only if it is nearer.
func (s *steering) revise() error {
	story := s.story
	unrevised := slices.DeleteFunc(slices.Clone(story.passages), func(p *passage) bool {
		return math.IsNaN(s.ratings[p.number-1])
	})
	for range min(s.Revise, len(unrevised)) {
		distanceOf := func(p *passage) float64 { return s.distance(p, s.ratings[p.number-1]) }
		worst := slices.MaxFunc(unrevised, func(a, b *passage) int { return cmp.Compare(distanceOf(a), distanceOf(b)) })
		if distanceOf(worst) < nearEnough {
			break
		}
		unrevised = slices.DeleteFunc(unrevised, func(p *passage) bool { return p == worst })
		// The round's number is above any that choose uses, so its drafts are new samples.
		usable, err := s.draftRound(worst, story.Attempts, "")
		if err != nil {
			return err
		}
		if len(usable) == 0 {
			continue
		}
		if best := s.pick(worst, usable); s.distance(worst, best.rating) < distanceOf(worst) {
			for _, c := range s.candidates {
				c.kept = c == best || c.kept && c.passage != worst.number
			}
			worst.draft = best.draft
			if s.ratings, err = s.rate(s.texts()); err != nil {
				return err
			}
		}
	}
	return nil
}

// A passage that is within nearEnough of its target level is not revised.
const nearEnough = 0.5

// texts returns the text of each passage that has been written.
func (s *steering) texts() (texts []string) {
	for _, p := range s.story.passages {
		if p.text != "" {
			texts = append(texts, p.text)
		}
	}
	return texts
}

// rate calls the rater on a story's first passages, and returns their ratings on the scale of levels. Each passage
// is given the position that it will have in the finished story, so a model rater is asked about it only once.
func (s *steering) rate(texts []string) ([]float64, error) {
	if s.Rater == "" {
		return slices.Repeat([]float64{math.NaN()}, len(texts)), nil
	}
	segments, n := text.SegmentTable("text"), float64(len(s.levels))
	for i, prose := range texts {
		segments.Append(i+1, float64(i)/n, float64(i+1)/n, shape.Position(i, len(s.levels)), prose)
	}
	s.raterCalls++
	value, err := s.story.Call(s.Rater, stage.FromTable(segments))
	if err != nil {
		return nil, fmt.Errorf("rating passage %d: %w", len(texts), err)
	}
	var ratings []float64
	rows, err := value.AsTable()
	if err == nil {
		ratings, err = rows.Floats(s.Column)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the rater's result: %w", err)
	case len(ratings) != len(texts):
		return nil, fmt.Errorf("the rater gave %d rows for %d passages, and must give one for each", len(ratings),
			len(texts))
	}
	for i, rating := range ratings {
		// A rater's last bits may vary between processors. Rounding keeps them from deciding which draft wins.
		level := shape.LowestLevel + float64((shape.HighestLevel-shape.LowestLevel)*(rating-s.Scale[0]))/(s.Scale[1]-s.Scale[0])
		// Ratings are clamped to the scale. Otherwise the calmest draft could lose for being calmer than level 1.
		ratings[i] = min(max(math.Round(1000*level)/1000, shape.LowestLevel), shape.HighestLevel)
	}
	return ratings, nil
}
