package prompt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/label"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

const (
	// partsColumn holds the number of parts into which a row's text was divided.
	partsColumn = "parts"
	// flow has no tokenizer for most models. English prose has about four bytes to a token, so three leaves room.
	bytesPerToken = 3
	// reservedTokens is for the chat template, and for the correction that a further attempt adds.
	reservedTokens = 128
	// minPartBytes is the least room for text that is worth dividing into.
	minPartBytes = 200
)

// combineRules lists the ways to combine a field's answers, each with the types of field that it suits.
// Nil means all types.
var combineRules = map[string][]string{
	"vote": nil, "any": {"boolean"}, "all": {"boolean"}, "join": {"string", "array"},
	"mean": {"integer", "number"}, "sum": {"integer", "number"}, "min": {"integer", "number"}, "max": {"integer", "number"},
}

// checkDivide requires a rule for each field. There is no default, because "does it mention" needs any, while "is it
// about" needs vote.
func (p *Prompt) checkDivide(format replyFormat) error {
	if len(p.Divide) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Divide)) {
		types, known := combineRules[p.Divide[name]]
		kind := gjson.GetBytes(format.schema, "properties").Map()[name].Get("type").Str
		switch {
		case !slices.Contains(format.columns, name):
			return stage.Invalid("divide", "there is no field %q (the fields are %q)", name, format.columns)
		case !known:
			return stage.Invalid("divide", "%s: %q is not one of %q", name, p.Divide[name], slices.Sorted(maps.Keys(combineRules)))
		case types != nil && kind != "" && !slices.Contains(types, kind):
			return stage.Invalid("divide", "%s: %q needs a field of the type %s", name, p.Divide[name], strings.Join(types, " or "))
		}
	}
	for _, name := range format.columns {
		if p.Divide[name] == "" {
			return stage.Invalid("divide", "say how to combine the answers to %q too", name)
		}
	}
	return nil
}

// dividePrompt returns the prompts for the parts of a text. Each fits in the model's context beside the reply. whole is
// the prompt for the undivided text.
func (p *Prompt) dividePrompt(q compiledPrompt, text, whole string, render func(string) (string, error)) ([]string, error) {
	if q.contextTokens == 0 {
		return nil, errors.New("divide needs the model's context length: set context in the model block")
	}
	room := (q.contextTokens-p.MaxTokens-reservedTokens)*bytesPerToken - len(p.System) - len(q.description)
	if len(whole) <= room {
		return []string{whole}, nil
	}
	// A prompt may repeat or escape its text, so the bytes that are due to the text are measured by doubling it.
	doubled, err := render(text + text)
	if err != nil {
		return nil, err
	}
	textBytes := max(len(text), len(doubled)-len(whole))
	limit := (room - max(0, len(whole)-textBytes)) * len(text) / textBytes
	for ; limit >= minPartBytes; limit -= limit / 8 {
		prompts := divide(text, limit)
		for i, part := range prompts {
			if prompts[i], err = render(part); err != nil {
				return nil, err
			}
		}
		// Escapes may crowd into one part, and the parts then have to be shorter.
		if textBytes == len(text) || !slices.ContainsFunc(prompts, func(prompt string) bool { return len(prompt) > room }) {
			return prompts, nil
		}
	}
	return nil, fmt.Errorf("divide: the prompt and max_tokens = %d leave no room for text in a context of %d tokens",
		p.MaxTokens, q.contextTokens)
}

// divide cuts a text into parts of at most limit bytes and of about equal length, so that their answers can count alike.
func divide(text string, limit int) []string {
	var parts []string
	for len(text) > limit {
		count := (len(text) + limit - 1) / limit
		end := findBreakNear(text, len(text)/count, limit)
		if part := strings.TrimSpace(text[:end]); part != "" {
			parts = append(parts, part)
		}
		text = text[end:]
	}
	if strings.TrimSpace(text) != "" {
		parts = append(parts, text)
	}
	return parts
}

// findBreakNear returns the offset of a break within 20% of target: between paragraphs if possible, or else between
// lines, sentences or words.
func findBreakNear(text string, target, limit int) int {
	from, to := target-target/5, min(limit, target+target/5)
	for _, mark := range []string{"\n\n", "\n", ". ", "。", " "} {
		if at := strings.Index(text[target:to], mark); at >= 0 {
			return target + at + len(mark)
		}
		if at := strings.LastIndex(text[from:target], mark); at >= 0 {
			return from + at + len(mark)
		}
	}
	for target > from && !utf8.RuneStart(text[target]) {
		target--
	}
	return target
}

// readParts returns the cells of one row of the result, from the replies about each part of its text. If a part has no
// usable reply, the row gets that status and no answers, since an answer for half of a text would look complete.
func (p *Prompt) readParts(q questions, replies []stage.Reply) ([]any, error) {
	if len(p.Divide) == 0 {
		return q.readRow(replies)
	}
	answers, status := make([][]any, len(q.columns)), stage.StatusOK
	for _, reply := range slices.Backward(replies) {
		if !reply.Usable() {
			status = reply.Status
		}
	}
	for _, reply := range replies {
		fields, err := q.read(reply)
		if err != nil {
			return nil, err
		}
		for c, field := range fields {
			if field != nil && status == stage.StatusOK {
				answers[c] = append(answers[c], field)
			}
		}
	}
	var cells []any
	for c, name := range q.columns {
		cell, err := combine(p.Divide[name], answers[c])
		if err != nil {
			return nil, fmt.Errorf("divide: %s: %w", name, err)
		}
		cells = append(cells, cell)
	}
	return append(cells, len(replies), string(status)), nil
}

func combine(rule string, answers []any) (any, error) {
	switch {
	case len(answers) == 0:
		return nil, nil
	case rule == "vote":
		return label.Vote(answers).Winner, nil
	case rule == "join":
		return join(answers), nil
	case rule == "any" || rule == "all":
		votes, err := allOfType[bool](rule, answers)
		return rule == "any" && slices.Contains(votes, true) || rule == "all" && !slices.Contains(votes, false), err
	}
	numbers, err := allOfType[float64](rule, answers)
	least, greatest := stats.Range(numbers)
	return map[string]float64{"mean": stats.Mean(numbers), "sum": stats.Sum(numbers), "min": least, "max": greatest}[rule], err
}

func allOfType[T any](rule string, answers []any) ([]T, error) {
	values := make([]T, len(answers))
	for i, answer := range answers {
		var ok bool
		if values[i], ok = answer.(T); !ok {
			return values, fmt.Errorf("%q cannot combine the answer %q", rule, table.Format(answer))
		}
	}
	return values, nil
}

// join puts lists one after another, or texts with a blank line between them.
func join(answers []any) any {
	elements, texts := []any{}, []string{}
	for _, answer := range answers {
		if list, ok := answer.([]any); ok {
			elements = append(elements, list...)
		} else {
			elements, texts = append(elements, answer), append(texts, table.Format(answer))
		}
	}
	if len(texts) < len(answers) {
		return elements
	}
	return strings.Join(texts, "\n\n")
}
