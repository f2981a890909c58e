package eipe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/text"
)

const (
	maxSketchNodes = 60
	// A section of the sketch is a heading and sectionPoints points.
	sectionPoints = 3
	sectionNodes  = 1 + sectionPoints
	sectionTokens = 240
	// wordsBefore is how much of the text before a span is shown with it, so that its pronouns can be understood.
	wordsBefore = 20
)

// sketchSections returns how many sections the sketch of a part has.
func (e *Extract) sketchSections(words int) int {
	return min(maxSketchNodes/sectionNodes, max(1, (words/e.WordsPerNode+sectionNodes/2)/sectionNodes))
}

// divide cuts the text into the fewest parts that fit the model's context together with their plans, and each part
// into sections.
func (x *extraction) divide() {
	const fewestWords, promptTokens = 50, 700
	words, context := countWords(x.text), x.contextSize(x.Model)
	n := 1
	for context > 0 && words/n >= fewestWords &&
		textTokens(x.text)/n+sectionTokens*x.sketchSections(words/n)+promptTokens > context {
		n += 1 + n/16 // The step grows, so that a long book needs few tries.
	}
	for _, part := range splitEvenly(x.text, n) {
		x.parts = append(x.parts, part)
		x.sections = append(x.sections, x.split(part, x.sketchSections(countWords(part.In(x.text)))))
	}
}

// split divides a span of the text into at most n spans.
func (x *extraction) split(whole text.Span, n int) []text.Span {
	spans := splitEvenly(whole.In(x.text), n)
	for i, span := range spans {
		spans[i] = text.Span{Start: whole.Start + span.Start, End: whole.Start + span.End}
	}
	return spans
}

// textBefore returns the last words before a span.
func (x *extraction) textBefore(span text.Span) string {
	const enoughBytes = 40 * wordsBefore
	before := strings.ToValidUTF8(x.text[max(0, span.Start-enoughBytes):span.Start], "")
	if words := text.Words(before); len(words) > wordsBefore {
		before = before[words[len(words)-wordsBefore].Start:]
	}
	return outline.Tidy(before)
}

// sketch returns a first plan for each part of the text. The model outlines one section in each call and flow
// builds the tree, because a small model that is given the whole text loses its middle and its end.
func (x *extraction) sketch() ([]*outline.Plan, error) {
	f := replyFormat{prefill: "Heading:", maxTokens: sectionTokens,
		description: fmt.Sprintf(`Reply with the heading, and then %d short points that cover the whole section, each after "- ".`, sectionPoints)}
	var requests []stage.Request
	var instructions []string
	total := 0
	for _, sections := range x.sections {
		total += len(sections)
	}
	for _, sections := range x.sections {
		for _, span := range sections {
			request, err := x.request("sketch", expr.Vars{"text": span.In(x.text), "before": x.textBefore(span),
				"nodes": sectionNodes, "part": len(requests) + 1, "parts": total}, f)
			if err != nil {
				return nil, err
			}
			request.Temperature = x.Temperature
			requests = append(requests, request)
			instructions = append(instructions, instructionsIn(request.Prompt, span.In(x.text), x.textBefore(span)))
		}
	}
	replies, err := x.askRequiredText("sketching the plan", x.Model, requests, func(i int, reply textReply) error {
		return checkNodes(outline.FromLines("", parseSection(reply.text)), instructions[i], "")
	})
	if err != nil {
		return nil, err
	}
	var plans []*outline.Plan
	for _, sections := range x.sections {
		var lines []outline.Line
		for _, reply := range replies[:len(sections)] {
			lines = append(lines, parseSection(reply.text)...)
		}
		plans = append(plans, outline.FromLines("", lines))
		replies = replies[len(sections):]
	}
	return plans, nil
}

// parseSection reads a heading and the points below it. Where some lines have bullets or numbers, those without
// are remarks, and are left out. Where none has, each paragraph gives its first sentence.
func parseSection(reply string) []outline.Line {
	heading, rest, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(reply, "Heading:")), "\n")
	heading, _ = outline.Unmark(heading)
	rest = withoutHeadings(rest)
	lines := []outline.Line{{Level: 1, Text: strings.Trim(heading, `"“”: `)}}
	var unmarked []outline.Line
	for line := range strings.Lines(rest) {
		point, marked := outline.Unmark(line)
		if strings.HasSuffix(point, ":") && len(terms(point)) <= 2 {
			continue // a label such as "Points:"
		}
		if marked {
			lines = append(lines, outline.Line{Level: 2, Text: point})
		} else if point != "" {
			unmarked = append(unmarked, outline.Line{Level: 2, Text: firstSentence(point)})
		}
	}
	if len(lines) == 1 {
		lines = append(lines, unmarked...)
	}
	if lines[0].Text == "" {
		return nil
	}
	return lines
}

// merge joins the plans of a text's parts into one.
func merge(parts []*outline.Plan) *outline.Plan {
	whole := &outline.Plan{Topic: parts[0].Topic}
	for _, part := range parts {
		whole.Nodes = append(whole.Nodes, part.Nodes...)
	}
	return whole
}

// premise asks the model for a one-sentence topic, based on the sketch. If the sketch is too long for the context,
// its end is dropped, which a premise would leave out anyway.
func (x *extraction) premise(plan *outline.Plan) (string, error) {
	// The prefill ends in "A", so that the premise does not begin with a name. An example would do that too, but a
	// small model copies it.
	const label = "Premise:"
	f := replyFormat{prefill: label + " A", maxTokens: 100, description: "Reply with the one short sentence."}
	for lines := plan.Lines(); ; lines = lines[:len(lines)*3/4] {
		shown := outline.FromLines("", lines).String()
		request, err := x.request("premise", expr.Vars{"plan": shown}, f)
		if err != nil {
			return "", err
		}
		if len(lines) > minNodes && x.checkSize(x.Model, request) != nil {
			continue
		}
		request.Temperature = x.Temperature
		replies, err := x.askRequiredText("writing the premise", x.Model, []stage.Request{request},
			func(_ int, reply textReply) error {
				return checkSentence(reply.firstLine(label), instructionsIn(request.Prompt, shown))
			})
		if err != nil {
			return "", fmt.Errorf("%w; a topic label would take its place", err)
		}
		return replies[0].firstLine(label), nil
	}
}

// checkSentence rejects a reply that is a fragment, or is about the instructions.
func checkSentence(sentence, instructions string) error {
	switch {
	case len(terms(sentence)) < 4:
		return errors.New("it is not a sentence")
	case taskTalk().MatchString(sentence):
		return errors.New("it talks about the task")
	case mostlyRepeats(sentence, instructions):
		return errors.New("it repeats the instructions")
	}
	return nil
}
