package eipe

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/outline"
)

// A story is the state of planning and writing on one topic.
type story struct {
	*Infer
	*requester
	topic topic
	// plan is nil if there is none.
	plan *outline.Plan
	// shownExamples holds the examples that the model sees as demonstrations.
	shownExamples []*example
	passages      []*passage
	// steering is nil unless the story is written to a curve.
	steering *steering
}

// chooseTopicAndPlan sets the story's topic and its plan, which it reads from an input or asks a model for.
func (s *story) chooseTopicAndPlan() error {
	for _, input := range givenInputs(s.Overrides, s.Plans) {
		if items := s.Items(input); s.plan == nil && len(items) > 0 {
			var err error
			if s.plan, err = planOf(items[0]); err != nil {
				return fmt.Errorf("%s: %w", input, err)
			}
			s.topic.text = s.plan.Topic
		}
	}
	for _, item := range s.Items(s.Topics) {
		premise, err := item.Value.Text()
		if err != nil {
			return fmt.Errorf("topics: %w", err)
		}
		s.topic = topic{item.ID, outline.Tidy(premise)}
	}
	switch {
	case s.topic.text == "":
		return errors.New("there is no topic: give it in topics, or as the first line of the plan")
	case s.plan != nil:
		if len(s.Items(s.Overrides)) > 0 && s.plan.Topic != "" && normalise(s.plan.Topic) != normalise(s.topic.text) {
			s.Warn("the edited plan's first line, %.60q, is read as its title, and the text in topics takes its place", s.plan.Topic)
		}
		s.plan.Topic = s.topic.text
		return nil
	case s.Plans != "":
		return errors.New("plans has none for this topic")
	case s.Planner == "" && s.steering != nil:
		return s.steering.planScenes()
	case s.Planner == "":
		return nil
	}
	p, err := stage.Once(s.Task, func() (*planner, error) { return readPlanner(s.Task, s.Planner) })
	if err != nil {
		return err
	}
	s.shownExamples, err = p.demonstrations(s.Task, s.Embedder, s.topic)
	if err != nil || s.Examples != "" {
		return err
	}
	return s.makePlan(p)
}

func (s *story) makePlan(p *planner) error {
	request, err := p.request(s.requester, s.topic.text, s.MaxNodes)
	if err != nil {
		return err
	}
	instructions, shownPlans := instructionsIn(request.Prompt, s.topic.text), ""
	for _, e := range s.shownExamples {
		demonstration, err := p.request(s.requester, e.Topic, s.MaxNodes)
		if err != nil {
			return err
		}
		addDemonstration(&request, demonstration.Prompt, outlineText(e.plan()))
		shownPlans += outlineText(e.plan()) + "\n"
	}
	if p.Adapter == nil { // An adapter gets the very prompt that it was trained on.
		request.Prompt += fmt.Sprintf(" Use at most %d lines.", s.MaxNodes)
	}
	if s.steering != nil {
		request.Prompt += "\n\n" + s.steering.curvePrompt()
	}
	request.Temperature, request.Sample = s.Temperature, s.sampleNumber(0)
	step, model := fmt.Sprintf("planning with %d demonstrations", len(s.shownExamples)), cmp.Or(s.PlannerModel, s.Model)
	if request.Schema != nil { // Only the adapter of a planner in format 1 writes JSON.
		request.Sample = s.Sample
		request.Check = func(reply stage.Reply) error { return checkNodes(parsePlan(reply, ""), instructions, "") }
		replies, err := s.askRequired(step, model, request)
		if err == nil {
			s.plan = parsePlan(replies[0], s.topic.text)
		}
		return err
	}
	replies, err := s.askRequiredText(step, model, []stage.Request{request}, func(_ int, reply textReply) error {
		plan := parseOutline(reply.text, "")
		if err := checkNodes(plan, instructions, shownPlans); err != nil {
			return err
		}
		if reply.truncated || plan.Size() > s.MaxNodes {
			return fmt.Errorf("it did not end within %d short lines", s.MaxNodes)
		}
		return nil
	})
	if err == nil {
		s.plan = parseOutline(replies[0].text, s.topic.text)
	}
	return err
}

func (s *story) outline() string {
	if s.plan == nil {
		return ""
	}
	return s.plan.String()
}

func (s *story) emitPlan() error {
	rows := stage.NewTable("demonstration", "topic", "plan")
	for _, e := range s.shownExamples {
		rows.Append(e.ID, e.Topic, e.plan().String())
	}
	return errors.Join(emitText(s.Task, "plans", s.outline()), stage.EmitTable(s.Task, "demonstrations", rows))
}

// proseOf joins the passages that have been written.
func proseOf(passages []*passage) string {
	var texts []string
	for _, p := range passages {
		if p.text != "" {
			texts = append(texts, p.text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (s *story) emitStory() error {
	summary, passages := s.summary(), stage.NewTable("passage", "nodes", "instruction", "words", "drafts",
		"repetition", "cut", "text", "summary")
	for _, p := range s.passages {
		passages.Append(p.number, p.nodeText, p.instruction, countWords(p.text), p.draftCount, p.repetition, p.truncated, p.text,
			p.summary)
	}
	if s.steering != nil {
		s.steering.addColumns(summary, passages)
	}
	return errors.Join(s.emitProse(summary), stage.EmitTable(s.Task, "passages", passages))
}

// summary returns the story's one-row summary. It also warns if the story is cut off or too short.
func (s *story) summary() *stage.Table {
	prose, drafts := proseOf(s.passages), 0
	for _, p := range s.passages {
		drafts += p.draftCount
	}
	words, ended := countWords(prose), !s.passages[len(s.passages)-1].truncated
	if !ended {
		s.Warn("the model did not end the %s: it ran to its cap on tokens, and was cut at a sentence", s.Narrative)
	}
	if 2*words < s.Words {
		s.Warn("the model wrote %d words of the %d asked for", words, s.Words)
	}
	summary := stage.NewTable("topic", "words", "passages", "drafts", "repetition", "ended")
	summary.Append(s.topic.text, words, len(s.passages), drafts, repetition("", prose), ended)
	return summary
}

// emitProse emits the results that storyResults lists.
func (s *story) emitProse(summary *stage.Table) error {
	prose := proseOf(s.passages)
	// HTML and links are escaped, so that a model's text is shown as text.
	page := strings.NewReplacer("<", "&lt;", "](", `]\(`).Replace("# " + s.topic.text + "\n\n" + prose + "\n")
	return errors.Join(emitText(s.Task, "stories", prose+"\n"), emitText(s.Task, "pages", page),
		stage.EmitTable(s.Task, "summary", summary))
}
