package eipe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/text"
)

const letters = "ABCD"

// The values of question.status.
const (
	unwritten = "unwritten" // The model gave no usable question.
	dropped   = "dropped"   // It has not been answered correctly from the text.
	guessable = "guessable" // It was answered correctly with no plan.
	fitted    = "fitted"    // It is used to refine the plan.
	heldOut   = "held-out"  // It is used only to score the plan.
)

// A question tests whether a plan holds one span of the text.
type question struct {
	// number counts from 1. part is the index of the part of the text that holds the span.
	number, part int
	span         text.Span
	// kind is the first word: what, why or how. stem is the question without its options.
	kind, stem string
	options    []string
	// key is the letters of the correct options, as in "A;C".
	key    string
	status string
}

// withOptions returns the question and its options as the answering model sees them, without the key.
func (q *question) withOptions() string {
	lines := []string{q.stem}
	for i, option := range q.options {
		lines = append(lines, fmt.Sprintf("%c. %s", letters[i], option))
	}
	return joinLines(lines)
}

func (q *question) correctOptions() string {
	var correct []string
	for i, option := range q.options {
		if strings.Contains(q.key, letters[i:i+1]) {
			correct = append(correct, option)
		}
	}
	return strings.Join(correct, "; ")
}

// letterSet returns the letters of the options whose bits are set, as in "A;C".
func letterSet(mask uint) string {
	var set []string
	for i := range len(letters) {
		if mask>>i&1 == 1 {
			set = append(set, letters[i:i+1])
		}
	}
	return strings.Join(set, ";")
}

// answerSchema allows each set of letters in one spelling, so that equal sets are equal strings.
func (e *Extract) answerSchema() string {
	if e.SingleAnswer {
		return enumSchema(strings.Split(letters, "")...)
	}
	var sets []string
	for size := 1; size <= len(letters); size++ {
		for mask := uint(1); mask < 1<<len(letters); mask++ {
			if bits.OnesCount(mask) == size {
				sets = append(sets, letterSet(mask))
			}
		}
	}
	return enumSchema(sets...)
}

// answerDescription describes to the model what answerSchema allows.
func (e *Extract) answerDescription() string {
	if e.SingleAnswer {
		return "the correct letter."
	}
	return `the correct letter, or the correct letters in order with ";" between them.`
}

const questionTokens = 160

// parseQuestion reads the question in a reply. It returns four options with the correct ones first, and how many
// are correct.
func (e *Extract) parseQuestion(reply string) (stem string, options []string, correct int, err error) {
	written := map[string][]string{}
	for line := range strings.Lines(reply) {
		line, _ = outline.Unmark(line)
		label, value, _ := strings.Cut(line, ":")
		label, _, _ = strings.Cut(normalise(label), " ") // as in "Wrong answer 2"
		if label == "question" && written[label] != nil {
			break
		}
		written[label] = append(written[label], strings.TrimRight(unquoted(strings.TrimSpace(value)), "."))
	}
	right := slices.Concat(written["right"], written["correct"], written["answer"])
	if e.SingleAnswer && len(right) > 1 {
		return "", nil, 0, errors.New("it must have only one right answer")
	}
	var texts []string
	for i, option := range slices.Concat(right, written["wrong"]) {
		words := normalise(option)
		if slices.ContainsFunc([]string{"of the above", "all of these", "none of these"},
			func(s string) bool { return strings.Contains(words, s) }) {
			return "", nil, 0, errors.New("an answer refers to the others")
		}
		if words == "" || slices.Contains(texts, words) || len(options) == len(letters) {
			continue
		}
		options, texts = append(options, option), append(texts, words)
		if i < len(right) {
			correct++
		}
	}
	stem = strings.Join(written["question"], "")
	switch {
	case len(terms(stem)) < 2 || correct == 0 || correct == len(letters) || len(options) < len(letters):
		return "", nil, 0, errors.New("it needs a question and four answers that all differ")
	case overlap(exampleQuestion, stem) > copyThreshold || overlap(exampleQuestion, joinLines(options)) > 0.3:
		return "", nil, 0, errors.New("it copies the example")
	}
	return stem, options, correct, nil
}

// The worked example shows a small model how short the answers are, and the form of the reply.
const (
	examplePassage = `"It must go on Monday," said Anna, and she shut the lid of the piano. Her brother's creditors had ` +
		`called twice that week, and there was nothing else in the house that would fetch forty pounds.`
	exampleQuestion = "Question: Why does Anna sell her piano?\nRight: To pay her brother's debts\n" +
		"Wrong: To buy a passage home\nWrong: To spite her old teacher\nWrong: To make room for lodgers"
)

func (x *extraction) questionRequest(q *question) (stage.Request, error) {
	f := replyFormat{maxTokens: questionTokens, description: "Keep the answers very short."}
	example, err := x.request("question",
		expr.Vars{"text": examplePassage, "before": "", "kind": "why", "several": !x.SingleAnswer}, f)
	if err != nil {
		return example, err
	}
	f.prefill = "Question: " + strings.ToUpper(q.kind[:1]) + q.kind[1:]
	request, err := x.request("question",
		expr.Vars{"text": q.span.In(x.text), "before": x.textBefore(q.span), "kind": q.kind, "several": !x.SingleAnswer}, f)
	addDemonstration(&request, example.Prompt, exampleQuestion)
	request.Temperature = x.Temperature
	return request, err
}

// writeQuestions asks for one question on each span, so that together they cover the text.
func (x *extraction) writeQuestions() error {
	var requests []stage.Request
	for p, part := range x.parts {
		for _, span := range x.split(part, (countWords(part.In(x.text))+x.WordsPerQuestion/2)/x.WordsPerQuestion) {
			q := &question{number: len(requests) + 1, part: p, span: span, status: unwritten,
				kind: []string{"what", "why", "how"}[len(requests)%3]}
			request, err := x.questionRequest(q)
			if err != nil {
				return err
			}
			x.questions = append(x.questions, q)
			requests = append(requests, request)
		}
	}
	replies, err := x.askText("writing questions", x.Model, requests, func(_ int, reply textReply) error {
		_, _, _, err := x.parseQuestion(reply.text)
		return err
	})
	if err != nil {
		return err
	}
	written := map[string]bool{}
	for i, q := range x.questions {
		stem, options, correct, err := x.parseQuestion(replies[i].text)
		// A question that was written twice could be both fitted and held out.
		if err != nil || replies[i].problem != nil || written[normalise(stem)] {
			continue
		}
		written[normalise(stem)] = true
		// Models favour some letters, so each question's options get an order of their own.
		q.options = slices.SortedFunc(slices.Values(options), func(a, b string) int {
			return cmp.Compare(stage.Draw(x.Seed, stem+a), stage.Draw(x.Seed, stem+b))
		})
		mask := uint(0)
		for _, option := range options[:correct] {
			mask |= 1 << slices.Index(q.options, option)
		}
		q.stem, q.key, q.status = stem, letterSet(mask), dropped
	}
	if missing := len(x.withStatus(unwritten)); missing > 0 {
		x.Warn("writing questions: the model gave no usable new question for %d of %d spans", missing, len(x.questions))
	}
	if err := x.filter(); err != nil {
		return err
	}
	x.holdOut()
	return x.dropGuessable()
}

func (x *extraction) withStatus(statuses ...string) []*question {
	return slices.DeleteFunc(slices.Clone(x.questions), func(q *question) bool {
		return !slices.Contains(statuses, q.status)
	})
}

// filter marks as fitted the questions that the model answers correctly from the text, or from their spans if the
// text is too long.
func (x *extraction) filter() error {
	if x.Probabilities {
		return x.filterSingly()
	}
	var batches [][]*question
	var requests []stage.Request
	for batch := range slices.Chunk(x.withStatus(dropped), x.Batch) {
		request, err := x.filterRequest(x.text, batch)
		if err != nil {
			return err
		}
		if len(x.parts) == 1 && x.checkSize(x.filterModel(), request) == nil {
			batches = append(batches, batch)
			requests = append(requests, request)
			continue
		}
		for one := range slices.Chunk(batch, 1) {
			if request, err = x.filterRequest(one[0].span.In(x.text), one); err != nil {
				return err
			}
			batches, requests = append(batches, one), append(requests, request)
		}
	}
	replies, err := x.ask("filtering questions", x.filterModel(), requests...)
	for b, reply := range replies {
		answers := decodeReply[map[string]string](reply)
		for i, q := range batches[b] {
			if answers[strconv.Itoa(i+1)] == q.key {
				q.status = fitted
			}
		}
	}
	return err
}

// filterSingly does the work of filter when Probabilities is set. That takes a call for each question, so it shows only
// the span.
func (x *extraction) filterSingly() (err error) {
	questions := x.withStatus(dropped)
	requests := make([]stage.Request, len(questions))
	for i, q := range questions {
		vars := expr.Vars{"text": q.span.In(x.text), "questions": q.withOptions(), "several": false}
		if requests[i], err = x.request("filter", vars, x.answerFormat()); err != nil {
			return err
		}
	}
	replies, err := x.ask("filtering questions", x.filterModel(), requests...)
	for i, reply := range replies {
		if x.answerIn(reply) == questions[i].key {
			questions[i].status = fitted
		}
	}
	return err
}

func (e *Extract) answerFormat() replyFormat {
	if e.Probabilities {
		return replyFormat{choices: strings.Split(letters, ""), prefill: "Answer:"}
	}
	return replyFormat{schema: objectSchema("answer", e.answerSchema()), description: `"answer": ` + e.answerDescription(),
		maxTokens: 40}
}

// answerIn returns the letters that a reply chose, or "" if it is unusable.
func (e *Extract) answerIn(reply stage.Reply) string {
	if e.Probabilities && reply.Usable() {
		return reply.Text
	}
	return decodeReply[struct{ Answer string }](reply).Answer
}

// dropGuessable has the model answer with no plan, and drops the fitted questions that it is sure of. The held-out
// ones all stay: without those that can be guessed, their accuracy with no plan would be low by construction, and
// any plan would seem to beat it.
func (x *extraction) dropGuessable() (err error) {
	if x.noPlanScore, err = x.evaluate(nil); err != nil {
		return err
	}
	for _, q := range x.withStatus(fitted) {
		if x.noPlanScore.sure[q] {
			q.status = guessable
		}
	}
	return nil
}

func (x *extraction) filterRequest(prose string, batch []*question) (stage.Request, error) {
	var shown, fields []string
	for i, q := range batch {
		shown = append(shown, fmt.Sprintf("%d. %s\n", i+1, q.withOptions()))
		fields = append(fields, strconv.Itoa(i+1), x.answerSchema())
	}
	f := replyFormat{schema: objectSchema(fields...),
		description: "each question's number as a field, which holds " + x.answerDescription(), maxTokens: 20 + 20*len(batch)}
	return x.request("filter", expr.Vars{"text": prose, "questions": joinLines(shown), "several": !x.SingleAnswer}, f)
}

// holdOut marks a random share of the questions as held out. It always leaves at least one for refinement.
func (x *extraction) holdOut() {
	kept := x.withStatus(fitted)
	draw := func(q *question) float64 { return stage.Draw(x.Seed, "holdout "+q.stem) }
	slices.SortStableFunc(kept, func(a, b *question) int { return cmp.Compare(draw(a), draw(b)) })
	for i := range min(int(math.Round(x.Holdout*float64(len(kept)))), len(kept)-1) {
		kept[i].status = heldOut
	}
}
