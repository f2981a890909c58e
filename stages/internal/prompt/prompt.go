// Package prompt is the stage kind that puts each item or table row to a model.
package prompt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/provider"
	"github.com/flow/flow/table"
)

// Kind is the "prompt" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "prompt",
		Version: 4,
		Summary: "Put each item or table row to a model, and get checked columns.",
		Doc: "Gives each item a table with a row for each text, or for each row of a table, and for each sample: the columns kept, " +
			"`sample` if there are several, the fields (or `reply`, if there are none) and `status`. A reply that cannot be used " +
			"leaves its fields empty. [Labelling a table](labelling.md) is a tutorial, and [Models](models.md) lists the statuses.\n\n" +
			"```hcl\nstage \"prompt\" \"topic\" {\n  input    = corpus.speeches\n  model    = model.coder\n  template = \"topic.txt\"\n" +
			"  fields = {\n    reason = \"string\"\n    topic  = [\"health\", \"economy\", \"other\"]\n" +
			"    heat   = { type = \"integer\", minimum = 1, maximum = 5, description = \"how angry it is\" }\n  }\n}\n```",
		New: func() stage.Stage {
			return &Prompt{
				Column: "text", Describe: true, Samples: 1, MaxTokens: stage.DefaultMaxTokens,
				Attempts: stage.DefaultAttempts, FewShot: FewShot{ExampleCount: 10, ExampleChoice: "fixed"},
			}
		},
	}
}

// Prompt holds the stage's parameters.
type Prompt struct {
	Input stage.Input `flow:"input,required" doc:"Texts, or tables or JSON, whose rows are asked about one by one."`
	Model stage.Model `flow:"model,required" doc:"The model block."`

	Template stage.File     `flow:"template" doc:"A file that holds the prompt: an HCL template over text, labels, row, vars and examples."`
	Prompt   stage.Expr     `flow:"prompt" vars:"text,labels,row,vars,examples" doc:"The prompt written in place, instead of template."`
	System   string         `flow:"system" doc:"The system message."`
	Vars     map[string]any `flow:"vars" doc:"Values that the prompt sees as vars.NAME."`
	Column   string         `flow:"column" doc:"For tables: the column that the prompt sees as text."`
	Keep     *[]string      `flow:"keep" doc:"For tables: the columns that are carried to the result. By default, all are kept except the text."`

	Fields   stage.Expr `flow:"fields" doc:"The reply's fields, in the order in which the model writes them. Each is \"string\", \"integer\", \"number\" or \"boolean\", a list of the values allowed, or a JSON Schema."`
	Schema   stage.File `flow:"schema" doc:"A file that holds the reply's JSON Schema, instead of fields. Each property becomes a column."`
	Describe bool       `flow:"describe" doc:"Add a description of the fields to the prompt. Many servers never show the model its schema."`

	Probabilities bool `flow:"probabilities" doc:"Read the model's probabilities for each field that is a list of values, a boolean, or an integer with a minimum and a maximum at most 100 apart. The field then holds its likeliest value, NAME_p that value's probability, NAME_mean the mean of a number, and NAME_outside the share that fell on other answers. Each such field takes one call."`

	FewShot

	Divide map[string]string `flow:"divide" doc:"Ask about a text that is too long for the model's context in parts, and combine each field's answers by its rule: vote, any, all, mean, sum, min, max or join. The column parts counts them."`

	Samples     int     `flow:"samples" min:"1" max:"1000" doc:"How many independent replies to get. Raising it asks only for the further ones."`
	Temperature float64 `flow:"temperature" min:"0" max:"2" doc:"The sampling temperature."`
	MaxTokens   int     `flow:"max_tokens" min:"1" max:"1000000" doc:"The most tokens that each reply may have, including its reasoning."`
	Attempts    int     `flow:"attempts" min:"1" max:"20" doc:"How many times a question is asked before its row is marked invalid."`
}

// statusBlank is the status of a row with no text, about which nothing was asked.
const statusBlank = "blank"

// Spec implements stage.Stage.
func (p *Prompt) Spec() stage.Spec {
	// The labels that a template file uses are not known until it is read, so the stage asks for all.
	labels := []string{stage.AllLabels}
	if inline, err := expr.Parse(p.Prompt); p.Prompt != "" && err == nil {
		labels = inline.Labels()
	}
	spec := stage.Spec{
		Labels: labels, Results: []stage.Result{{Name: "replies", Role: "replies", Doc: "A row for each reply."}},
	}
	p.addExamples(&spec)
	return spec
}

// Validate implements stage.Validator.
func (p *Prompt) Validate() error {
	errs := []error{p.validateExamples()}
	if (p.Template == "") == (p.Prompt == "") {
		errs = append(errs, stage.Invalid("template", "give either template, a file, or prompt, the text itself"))
	}
	if p.Fields != "" && p.Schema != "" {
		errs = append(errs, stage.Invalid("schema", "takes the place of fields: give one of the two"))
	} else if p.Fields != "" {
		format, err := formatOfFields(p.Fields)
		if err == nil && p.Probabilities {
			_, err = findScales(format)
		}
		if err != nil {
			errs = append(errs, stage.Invalid("fields", "%v", err))
		}
	}
	if p.Probabilities && p.Fields == "" && p.Schema == "" {
		errs = append(errs, stage.Invalid("probabilities", "needs fields or schema, to know which answers are possible"))
	}
	if p.Probabilities && len(p.Divide) > 0 {
		errs = append(errs, stage.Invalid("divide", "cannot go with probabilities; cut the texts with segment first"))
	}
	if p.Probabilities && p.Samples > 1 {
		errs = append(errs, stage.Invalid("samples", "must be 1 with probabilities, which are the same in every sample"))
	}
	return errors.Join(errs...)
}

// ProbabilitiesFrom implements stage.ProbabilityReader.
func (p *Prompt) ProbabilitiesFrom() []stage.Model {
	if !p.Probabilities {
		return nil
	}
	return []stage.Model{p.Model}
}

// ReplySchema implements stage.SchemaSender. Validate and Probe report a schema that is not valid.
func (p *Prompt) ReplySchema(read func(stage.File) ([]byte, error)) json.RawMessage {
	format, _ := p.readFormat(read)
	return format.schema
}

func (p *Prompt) readFormat(read func(stage.File) ([]byte, error)) (replyFormat, error) {
	switch {
	case p.Fields != "":
		return formatOfFields(p.Fields)
	case p.Schema == "":
		return replyFormat{columns: []string{replyColumn}}, nil
	}
	source, err := read(p.Schema)
	if err != nil {
		return replyFormat{}, err
	}
	format, err := formatOfSchema(source)
	if err != nil {
		err = fmt.Errorf("%s: %w", p.Schema, err)
	}
	return format, err
}

// Probe implements stage.Prober, so that a mistake in a file shows before any work.
func (p *Prompt) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	_, err := p.prepare(files)
	return stage.Facts{}, err
}

// A compiledPrompt holds the parsed template, reply format and examples, which all tasks share.
type compiledPrompt struct {
	template *expr.Expr
	usesText bool
	questions
	vars     map[string]any
	examples []*example
	// contextTokens is the model's context length, or 0 if that is unknown.
	contextTokens int
}

func (p *Prompt) prepare(files stage.Files) (q compiledPrompt, err error) {
	if q.template, err = p.readTemplate(files); err != nil {
		return q, err
	}
	q.usesText = q.template.Uses("text")
	switch {
	case !q.usesText && (p.Examples != "" || len(p.Divide) > 0):
		return q, errors.New("examples and divide need a prompt with ${text} in it")
	case q.template.Uses(examplesVariable) && p.Examples == "":
		return q, errors.New("the prompt has ${examples}, and the stage sets no examples")
	}
	q.vars, _ = table.Cell(p.Vars).(map[string]any)
	q.replyFormat, err = p.readFormat(files.Read)
	if err == nil && p.Probabilities {
		q.scales, err = findScales(q.replyFormat)
	}
	if err == nil {
		err = p.checkDivide(q.replyFormat)
	}
	return q, err
}

func (p *Prompt) readTemplate(files stage.Files) (*expr.Expr, error) {
	if p.Template == "" {
		inline, err := expr.Parse(p.Prompt)
		if err == nil && !usesItem(inline) {
			err = fmt.Errorf("prompt %s; for a prompt in a file, set template", sameForAll)
		}
		return inline, err
	}
	source, err := files.Read(p.Template)
	if err != nil {
		return nil, err
	}
	template, err := expr.Template(string(p.Template), source)
	if err != nil {
		return nil, err
	}
	if !usesItem(template) {
		return nil, fmt.Errorf("%s %s", p.Template, sameForAll)
	}
	return template, template.Only("text", "labels", "row", "vars", examplesVariable)
}

const sameForAll = "would be the same for every item: put ${text} in it, or ${row.NAME} or ${labels.NAME}"

func usesItem(template *expr.Expr) bool {
	return slices.ContainsFunc([]string{"text", "row", "labels"}, template.Uses)
}

// Run implements stage.Stage.
func (p *Prompt) Run(_ context.Context, t stage.Task) error {
	q, err := stage.Once(t, func() (compiledPrompt, error) {
		if p.Samples > 1 && p.Temperature == 0 {
			t.Warn("the %d samples will hardly differ at temperature 0", p.Samples)
		}
		q, err := p.prepare(t)
		if err == nil && p.Examples != "" {
			q.examples, err = p.readExamples(t, q.replyFormat)
		}
		return q, err
	})
	if err != nil {
		return err
	}
	if config := t.Model(p.Model); config != nil {
		q.canPrefill, q.contextTokens = provider.Describe(config.Provider).Prefill, config.Context
	}
	item, err := stage.One(t, p.Input)
	if err != nil {
		return err
	}
	rows, err := item.Value.AsTable()
	if err != nil {
		return err
	}
	result, kept, err := p.emptyResult(rows, q.resultColumns())
	if err != nil {
		return err
	}
	requests, parts, err := p.requests(t, q, item, rows)
	if err != nil {
		return err
	}
	replies, err := t.Ask(p.Model, requests...)
	if err != nil {
		return err
	}
	q.warn(t, replies)
	for r, row := range rows.Rows {
		for sample := 1; sample <= p.Samples; sample++ {
			var cells []any
			for _, c := range kept {
				cells = append(cells, row[c])
			}
			if p.Samples > 1 {
				cells = append(cells, sample)
			}
			fields := append(make([]any, len(result.Columns)-len(cells)-1), statusBlank)
			if calls := parts[r] * q.callsPerRow(); calls > 0 {
				if fields, err = p.readParts(q.questions, replies[:calls]); err != nil {
					return err
				}
				replies = replies[calls:]
			}
			result.Append(append(cells, fields...)...)
		}
	}
	return stage.EmitTable(t, stage.Main, result)
}

// emptyResult returns a table with the result's columns and no rows, and the positions of the input's
// columns that are kept.
func (p *Prompt) emptyResult(rows *stage.Table, fields []string) (*stage.Table, []int, error) {
	names := slices.DeleteFunc(slices.Clone(rows.Columns), func(name string) bool {
		return name == p.Column || name == statusColumn
	})
	if p.Keep != nil {
		names = slices.Clone(*p.Keep)
	}
	kept := make([]int, len(names))
	for i, name := range names {
		var err error
		if kept[i], err = rows.Require(name); err != nil {
			return nil, nil, fmt.Errorf("keep: %w", err)
		}
	}
	if p.Samples > 1 {
		names = append(names, "sample")
	}
	names = append(names, fields...)
	if len(p.Divide) > 0 {
		names = append(names, partsColumn)
	}
	names = append(names, statusColumn)
	for i, name := range names {
		if slices.Index(names, name) < i {
			return nil, nil, fmt.Errorf("the result would have two columns %q: rename the field, or list the input's columns to carry in keep", name)
		}
	}
	return stage.NewTable(names...), kept, nil
}
