package eipe

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/outline"
)

// These rough sizes are for the call estimates of flow plan. A low estimate assumes short replies and loops that
// stop at once. A high one assumes that replies reach their token limits and loops run to their bounds. Neither
// counts retries.
const (
	bytesPerWord, bytesPerToken = 6, 4
	instructionsTokens          = 150
	exampleTokens               = 200
	likelyNodeTokens            = 20
	likelyQuestionTokens        = 70
)

// A bounds is a low and a high estimate.
type bounds = [2]int

func exactly(n int) bounds { return bounds{n, n} }

func tokensInWords(words int) int { return words * bytesPerWord / bytesPerToken }

// meanTokens converts the mean of some sizes in bytes to tokens. It returns otherwise if the sizes are unknown.
func meanTokens(sizes []int64, otherwise int) int {
	total := int64(0)
	for _, size := range sizes {
		total += size
	}
	return cmp.Or(int(total)/max(1, len(sizes))/bytesPerToken, otherwise)
}

// estimate describes a group of calls. shown and written are the tokens that each call reads and writes. It adds the
// prompt's instructions to those that are read.
func estimate(model stage.Model, count, shown, written bounds) stage.Calls {
	return stage.Calls{Model: model, Count: count,
		InputTokens: bounds{shown[0] + instructionsTokens, shown[1] + instructionsTokens}, OutputTokens: written}
}

// Forecast implements stage.Forecaster.
func (e *Extract) Forecast(p stage.Prospect) stage.Outlook {
	text := meanTokens(p.Sizes[e.Input], tokensInWords(4000))
	words := text * bytesPerToken / bytesPerWord
	sections, questions := e.sketchSections(words), max(1, (words+e.WordsPerQuestion/2)/e.WordsPerQuestion)
	sketch, passage := sections*sectionNodes*likelyNodeTokens, tokensInWords(e.WordsPerQuestion)
	calls := []stage.Calls{estimate(e.Model, bounds{0, 1}, exactly(sketch), bounds{20, 100})}
	// Rehearsed means that a dry run has already counted the first batch of calls.
	if !p.Rehearsed {
		calls = append(calls,
			estimate(e.Model, exactly(sections), exactly(text/sections), bounds{sketch / sections, sectionTokens}))
	}
	if e.Evaluate {
		plan, batch := bounds{sketch, sketch + questions*likelyNodeTokens}, min(e.Batch, questions)
		filtered, answer := text, bounds{8, 40}
		if e.Probabilities {
			batch, filtered, answer = 1, passage, exactly(1)
		}
		edited := plan[1] + passage
		if e.Edits == outline.Add {
			edited = passage
		}
		calls = append(calls,
			estimate(e.Model, exactly(questions), exactly(passage+exampleTokens),
				bounds{likelyQuestionTokens, questionTokens}),
			estimate(cmp.Or(e.Filter, e.Model), exactly((questions+batch-1)/batch),
				exactly(filtered+batch*likelyQuestionTokens), bounds{answer[0] * batch, answer[1] * batch}),
			// The filter and the answers with no plan may drop some questions. The low figures assume that each
			// drops half.
			estimate(e.Model, bounds{questions / 2, questions}, exactly(0), answer),
			estimate(e.Model, bounds{questions / 4, questions * (1 + e.MaxRounds)}, plan, answer),
			estimate(e.Model, bounds{0, questions * e.MaxRounds}, exactly(edited), bounds{20, instructionTokens}))
		if e.Apply == "model" {
			calls = append(calls, estimate(e.Model, bounds{0, e.MaxRounds}, exactly(2*plan[1]), exactly(2*plan[1])))
		}
	}
	return stage.Outlook{Calls: calls, Sizes: map[string]int64{"plans": int64(sketch * bytesPerToken), "topics": 150}}
}

// Forecast implements stage.Forecaster. The size that it gives for a planner is what the planner adds to a
// request.
func (l *Learn) Forecast(p stage.Prospect) stage.Outlook {
	plans, plan := len(p.Sizes[l.Plans]), meanTokens(p.Sizes[l.Plans], 40*likelyNodeTokens)
	estimates := stage.Outlook{Sizes: map[string]int64{"planner": 1}}
	if l.Strategy == cluster && !p.Rehearsed {
		estimates.Calls = append(estimates.Calls,
			estimate(l.Model, exactly(plans), exactly(plan), bounds{30, traitTokens}))
	}
	if l.Strategy == cluster || l.Strategy == retrieve {
		estimates.Sizes["planner"] = int64(l.Demonstrations * (plan + instructionsTokens) * bytesPerToken)
	}
	if l.Strategy == cluster && l.Embedder != "" || l.Strategy == retrieve && l.Embedder != "" && !p.Rehearsed {
		estimates.Calls = append(estimates.Calls,
			stage.Calls{Model: l.Embedder, Count: exactly(plans), InputTokens: bounds{30, plan}})
	}
	return estimates
}

// Forecast implements stage.Forecaster.
func (n *Infer) Forecast(p stage.Prospect) stage.Outlook {
	const mostShown = defaultDemonstrations
	var calls []stage.Calls
	// counted is the size of the first batch of calls, which a dry run has already counted.
	plan, counted := meanTokens(p.Sizes[n.Plans], 0), 1
	// A stored planner also holds examples that it does not show, so its size is capped.
	shown := min(meanTokens(p.Sizes[n.Planner], 0), mostShown*outlineFormat(n.MaxNodes).maxTokens)
	switch {
	case n.Examples != "":
		example := meanTokens(p.Sizes[n.Examples], 0)
		calls = append(calls, estimate(n.Model, exactly(1),
			bounds{example, min(mostShown, len(p.Sizes[n.Examples])) * example}, n.proseTokens(n.Words)))
	case n.Planner != "" && len(p.Sizes[n.Overrides]) == 0:
		plan = n.MaxNodes * likelyNodeTokens
		calls = append(calls, estimate(cmp.Or(n.PlannerModel, n.Model), exactly(1), bounds{shown / 2, 2 * shown},
			bounds{plan / 2, outlineFormat(n.MaxNodes).maxTokens}))
	case n.Steer != nil && n.Plans == "" && len(p.Sizes[n.Overrides]) == 0:
		plan = n.passageCount() * likelyNodeTokens
		calls = append(calls, estimate(cmp.Or(n.PlannerModel, n.Model), bounds{1, n.Attempts}, exactly(5*n.passageCount()),
			bounds{plan, 3 * plan}))
	}
	switch steps := n.passageCount(); {
	case n.Writer == "direct" && n.Examples == "":
		calls = append(calls, estimate(n.Model, exactly(1), exactly(plan), n.proseTokens(n.Words)))
	case n.Writer == "recurrent":
		summary, note := n.memoryCharacters()
		passage, memory := tokensInWords(n.Words/steps), (summary+note)/bytesPerToken
		most := plan + tokensInWords(min(n.Words, recentWords)) + passage + (1+n.Recall)*memory
		drafts := estimate(n.Model, n.draftCount(), bounds{plan + passage, most}, n.proseTokens(n.Words/steps))
		if len(calls) == 0 && n.Steer != nil {
			// Stages that differ only in how they choose among drafts share the drafts of the first passage.
			counted = n.Steer.Candidates
			first := drafts
			first.Count, first.Shared = exactly(counted), n.firstDraftParameters()
			drafts.Count = bounds{drafts.Count[0] - counted, drafts.Count[1] - counted}
			calls = append(calls, first)
		}
		calls = append(calls, drafts)
		if n.Memory {
			calls = append(calls, estimate(n.Model, exactly(steps-1), bounds{passage, plan + passage + memory},
				bounds{memory / 3, memory * 3 / 2}))
		}
		if n.Steer != nil && n.Steer.Rater != "" {
			calls = append(calls, estimate(stage.Model(n.Steer.Rater), n.draftCount(), bounds{passage, 2 * passage},
				bounds{20, 200}))
		}
	}
	if first := slices.IndexFunc(calls, func(c stage.Calls) bool { return c.Count[0] > 0 }); p.Rehearsed && first >= 0 {
		calls[first].Count = bounds{calls[first].Count[0] - counted, calls[first].Count[1] - counted}
	}
	if n.Embedder != "" {
		texts := 2 * n.passageCount()
		if n.Steer != nil {
			texts += n.passageCount() + n.draftCount()[1]
		}
		calls = append(calls, stage.Calls{Model: n.Embedder, Count: bounds{0, texts}, InputTokens: bounds{30, 300}})
	}
	return stage.Outlook{Calls: calls, Sizes: map[string]int64{"plans": int64(plan * bytesPerToken),
		"stories": int64(n.Words * bytesPerWord)}}
}

// firstDraftParameters returns, as one text, the parameters that decide the requests for a steered story's first
// drafts.
func (n *Infer) firstDraftParameters() string {
	deciding := *n
	deciding.Steer = &Steer{Curve: n.Steer.Curve, Like: n.Steer.Like}
	text, _ := json.Marshal(deciding) // An empty text only means that nothing counts as shared.
	return string(text)
}

// draftCount returns the bounds on the number of drafts. For a steered story, the high one counts every possible
// round and revision.
func (n *Infer) draftCount() bounds {
	steps := n.passageCount()
	if n.Steer == nil {
		return exactly(steps)
	}
	return bounds{steps * n.Steer.Candidates, (steps*n.Attempts + min(steps, n.Steer.Revise)) * n.Steer.Candidates}
}

// Forecast implements stage.Forecaster.
func (g *Generate) Forecast(p stage.Prospect) stage.Outlook {
	count := bounds{1, g.Attempts}
	if p.Rehearsed {
		count = bounds{0, g.Attempts - 1}
	}
	calls := estimate(g.Model, count, exactly(0),
		bounds{min(g.Words[0], g.replyFormat().maxTokens), g.replyFormat().maxTokens})
	return stage.Outlook{Calls: []stage.Calls{calls},
		Sizes: map[string]int64{"stories": int64(g.Words[1] * bytesPerWord)}}
}

func (n *Infer) proseTokens(words int) bounds {
	return bounds{words, proseFormat(words).maxTokens}
}

// Forecast implements stage.Forecaster.
func (j *Judge) Forecast(p stage.Prospect) stage.Outlook {
	if p.Rehearsed {
		return stage.Outlook{}
	}
	story := tokensInWords(4500)
	both, most := meanTokens(p.Sizes[j.A], story)+meanTokens(p.Sizes[j.B], story), j.voteFormat().maxTokens
	votes, written := j.Votes, bounds{most / 4, most}
	if j.Probabilities {
		votes, written = 2*len(j.Verdicts()), exactly(1)
	}
	return stage.Outlook{Calls: []stage.Calls{
		estimate(j.Model, exactly(votes*len(p.Sizes[j.A])), bounds{both * 3 / 4, both * 5 / 4}, written),
	}}
}
