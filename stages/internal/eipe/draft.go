package eipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
)

// A draft is one try at a passage.
type draft struct {
	text string
	// repetition is the share of its four-word sequences that the story has had before.
	repetition float64
	// truncated is true if the reply reached its token limit, and its unfinished last sentence was dropped.
	truncated bool
	// problem says why the draft cannot be used, in words that can follow "because". It is empty for a usable
	// draft.
	problem string
}

// proseFormat returns the token limit for prose. It leaves room for a model that writes twice the words asked for,
// as small ones do, because a passage that is cut off leaves part of the plan untold.
func proseFormat(words int) replyFormat {
	return replyFormat{maxTokens: 2*words + min(2*words, 300) + 60}
}

// copiedInstructionWords is the number of consecutive words from its instructions for which a draft is rejected.
const copiedInstructionWords = 7

// parseDraft turns a reply into a draft, and checks it as a continuation of the text before.
func (s *story) parseDraft(request stage.Request, reply stage.Reply, p *passage) draft {
	before, words := proseOf(s.passages[:p.number-1]), p.words
	d := draft{text: withoutHeadings(request.Prefill + reply.Text), truncated: reply.Status == stage.StatusTruncated}
	if d.truncated {
		d.text = wholeSentences(d.text)
	}
	d.repetition = repetition(before, d.text)
	switch {
	case !reply.Usable() && !d.truncated:
		d.problem = fmt.Sprintf("it was %s (%s)", reply.Status, reply.Problem)
	case d.truncated && d.text == "":
		d.problem = "it ran to its cap on tokens before a sentence ended"
	case countWords(d.text) < min(50, max(5, words/5)):
		d.problem = "it was far too short"
	case d.repetition > s.MaxRepetition:
		d.problem = "it repeated what was already written"
	case p.nodeText != "" && overlap(p.nodeText, d.text) > copyThreshold:
		d.problem = "it only copied the plan"
	case taskTalk().MatchString(d.text):
		d.problem = "it talked about the task"
	case sharesWords(d.text, s.instructionsOf(request), copiedInstructionWords):
		d.problem = "it copied its instructions"
	case slices.ContainsFunc(request.History, func(m stage.Message) bool {
		return repetition(m.Content, d.text) > s.MaxRepetition
	}):
		d.problem = "it copied a demonstration"
	}
	return d
}

// instructionsOf returns a request's words without the topic, plan, notes and prose, which a draft may well repeat.
func (s *story) instructionsOf(request stage.Request) string {
	subjects := []string{s.topic.text}
	for _, p := range s.passages {
		subjects = append(subjects, p.text, p.summary, p.instruction, p.nodeText)
	}
	if s.plan != nil {
		for _, line := range s.plan.Lines() {
			subjects = append(subjects, line.Text)
		}
	}
	// Longer subjects go first, since one may hold another.
	slices.SortStableFunc(subjects, func(a, b string) int { return len(b) - len(a) })
	return request.System + "\n" + instructionsIn(request.Prompt, subjects...)
}

// proseRequest renders a prompt for prose, under the writer's system prompt.
func (s *story) proseRequest(name string, vars expr.Vars, words int) (stage.Request, error) {
	system, err := s.request("writer", nil, replyFormat{})
	if err != nil {
		return system, err
	}
	request, err := s.request(name, vars, proseFormat(words))
	request.System = system.Prompt
	return request, err
}

// requestDrafts sends the requests for one passage in parallel.
func (s *story) requestDrafts(p *passage, requests ...stage.Request) ([]draft, error) {
	replies, err := s.ask(s.stepName(p), s.Model, requests...)
	drafts := make([]draft, len(replies))
	for i, reply := range replies {
		drafts[i] = s.parseDraft(requests[i], reply, p)
	}
	p.draftCount += len(drafts)
	return drafts, err
}

// stepName says what the story is doing, for errors and the log.
func (s *story) stepName(p *passage) string {
	switch s.Writer {
	case "direct":
		return fmt.Sprintf("writing with %d demonstrations", len(s.shownExamples))
	case "generate":
		return "writing the " + s.Narrative
	}
	return fmt.Sprintf("writing passage %d of %d", p.number, len(s.passages))
}

// draftUntilUsable asks for a passage until a draft is usable. Each retry tells the model what was wrong with the
// previous draft.
func (s *story) draftUntilUsable(p *passage, request func(problem string) (stage.Request, error)) (draft, error) {
	problem := ""
	for attempt := range s.Attempts {
		r, err := request(problem)
		if err != nil {
			return draft{}, err
		}
		r.Temperature, r.Attempts, r.Sample = s.Temperature, 1, s.sampleNumber(attempt)
		drafts, err := s.requestDrafts(p, r)
		if err != nil {
			return draft{}, err
		}
		problem = drafts[0].problem
		if problem == "" {
			return drafts[0], nil
		}
	}
	return draft{}, fmt.Errorf("%s: the model could not do this in %d attempts: the last could not be used, because %s", s.stepName(p), s.Attempts, problem)
}

// sampleNumber returns the sample number for a try at a passage, counting tries from 0. Each value of Sample has
// its own range of 1,000 numbers.
func (s *story) sampleNumber(try int) int { return 1000*(s.Sample-1) + try + 1 }

// writeDirectly writes the whole story as one passage.
func (s *story) writeDirectly() (err error) {
	narratives := map[string]stage.Value{}
	for _, item := range s.Items(s.Examples) {
		narratives[item.ID] = item.Value
	}
	var demonstrations stage.Request // Only its History is used.
	for i := 0; i < len(s.shownExamples) && s.Examples != ""; i++ {
		e := s.shownExamples[i]
		value, found := narratives[e.ID]
		if !found {
			return fmt.Errorf("the planner chose %s, which is not in examples", e.ID)
		}
		prose, err := value.Text()
		if err != nil {
			return fmt.Errorf("example %s: %w", e.ID, err)
		}
		request, err := s.request("direct", expr.Vars{"topic": e.Topic, "plan": "", "words": countWords(prose),
			"problem": ""}, replyFormat{})
		if err != nil {
			return err
		}
		addDemonstration(&demonstrations, request.Prompt, strings.TrimSpace(prose))
	}
	p := &passage{number: 1, words: s.Words}
	s.passages = []*passage{p}
	p.draft, err = s.draftUntilUsable(p, func(problem string) (stage.Request, error) {
		request, err := s.proseRequest("direct", expr.Vars{"topic": s.topic.text, "plan": s.outline(), "words": s.Words,
			"problem": problem}, s.Words)
		request.History = demonstrations.History
		return request, err
	})
	return err
}
