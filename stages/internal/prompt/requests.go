package prompt

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/llm"
)

// requests returns the calls for an item, by row, then sample, then part. It also counts the parts of each row's text:
// 0 if it is blank, and more than 1 if it was divided.
func (p *Prompt) requests(
	t stage.Task, q compiledPrompt, item stage.Item, rows *stage.Table,
) (requests []stage.Request, parts []int, err error) {
	texts := make([]string, len(rows.Rows))
	if q.usesText && len(rows.Rows) > 0 {
		if texts, err = rows.Strings(p.Column); err != nil {
			return nil, nil, fmt.Errorf("the prompt uses text, and %w: set column", err)
		}
	}
	vectors, err := p.embeddings(t, q.examples, texts)
	if err != nil {
		return nil, nil, err
	}
	parts = make([]int, len(rows.Rows))
	shape := expr.NewShape("column", rows.Columns)
	dummyPrompt := sync.OnceValue(func() string { return p.renderForDummyRow(q, item, shape, len(rows.Columns)) })
	for r, cells := range rows.Rows {
		if q.usesText && strings.TrimSpace(texts[r]) == "" {
			continue
		}
		examples := p.formatExamples(q.examples, item.ID, texts[r], vectors[r])
		prompts, err := p.prompts(q, texts[r], func(text string) (string, error) {
			row := cells
			if text != texts[r] { // a part stands for the text in the row too
				row = slices.Clone(cells)
				row[rows.Index(p.Column)] = text
			}
			prompt, err := q.render(expr.Vars{"text": text, "labels": item.Labels, "row": shape.Row(row)}, examples)
			if err != nil {
				err = addAdvice(err, q.template, item, rows, r)
			}
			return prompt, err
		})
		if err != nil {
			return nil, nil, err
		}
		parts[r] = len(prompts)
		for sample := 1; sample <= p.Samples; sample++ {
			for _, prompt := range prompts {
				shared := 0
				if len(p.System)+len(prompt) >= llm.MinCachedTokens { // a token has at least one byte
					shared = commonLinesLength(prompt, dummyPrompt())
				}
				requests = append(requests, q.requests(stage.Request{
					System: strings.TrimSpace(p.System), Prompt: prompt, SharedPrefix: shared,
					Temperature: p.Temperature, MaxTokens: p.MaxTokens, Sample: sample, Attempts: p.Attempts, Mend: true,
				}, p.Describe)...)
			}
		}
	}
	return requests, parts, nil
}

// render fills in the template, and puts the examples first unless the template places them.
func (q compiledPrompt) render(vars expr.Vars, examples string) (string, error) {
	vars["vars"], vars[examplesVariable] = q.vars, examples
	prompt, err := q.template.Render(vars)
	// An editor's final newline must not cost a second round of calls.
	prompt = strings.TrimSpace(prompt)
	if prompt != "" && examples != "" && !q.template.Uses(examplesVariable) {
		prompt = examples + "\n\n" + prompt
	}
	return prompt, err
}

// prompts returns the prompt for a text, or one for each part if it is to be divided. A blank prompt gives none.
func (p *Prompt) prompts(q compiledPrompt, text string, render func(text string) (string, error)) ([]string, error) {
	whole, err := render(text)
	if err != nil || whole == "" {
		return nil, err
	}
	if len(p.Divide) == 0 {
		return []string{whole}, nil
	}
	return p.dividePrompt(q, text, whole, render)
}
