// Package classify is the stage kind that labels texts, or finds their entities and characters, with a local model.
package classify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
)

const (
	labelColumn      = "label"
	charactersResult = "characters"
	mentionsResult   = "mentions"
	// inputPrefix renames a column of the input that has the name of one of the model's.
	inputPrefix = "input_"
)

// Kind is the "classify" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "classify",
		Version: 1,
		Summary: "Label each text or segment, or find its entities and characters, with a model that runs inside flow.",
		Doc: "Gives each item a table with the input's other columns. A model that labels texts adds `label` and, for each of " +
			"its labels, a probability such as `p_positive`. A model that labels words gives a row for each entity: `entity`, " +
			"`label`, `probability`, `char_start` and `char_end`. Long texts are divided, never cut. " +
			"[Classifiers and characters](classify.md) has the rules.\n\n" +
			"```hcl\nmodel \"sentiment\" {\n  provider = \"local\"\n" +
			"  name     = \"distilbert/distilbert-base-uncased-finetuned-sst-2-english\"\n}\n\n" +
			"stage \"classify\" \"tone\" {\n  input = segment.bins\n  model = model.sentiment\n}\n```",
		New: func() stage.Stage { return &Classify{Column: "text"} },
	}
}

// Classify holds the stage's parameters.
type Classify struct {
	Input      stage.Input         `flow:"input,required" doc:"Texts, or tables such as segments."`
	Model      stage.Model         `flow:"model,required" doc:"A model of the provider local that was fine-tuned to classify texts or tokens."`
	Column     string              `flow:"column" doc:"For tables: the column that holds the text."`
	Characters bool                `flow:"characters" doc:"Also give the results characters and mentions. The model must find persons, as dslim/bert-base-NER does."`
	Aliases    map[string][]string `flow:"aliases" doc:"For characters: names that you know to be one person, as in { \"Helen Stoner\" = [\"Miss Stoner\", \"Helen\"] }."`
}

// Spec implements stage.Stage.
func (c *Classify) Spec() stage.Spec {
	results := []stage.Result{{Name: "labels", Role: "labels", Doc: "A row for each text, or for each entity."}}
	if c.Characters {
		results = append(results,
			stage.Result{Name: charactersResult, Role: "characters",
				Doc: "A row for each character: character, mentions, first and last (positions in the text), and names."},
			stage.Result{Name: mentionsResult, Role: "mentions",
				Doc: "A row for each mention of a character: character, name, position, and segment if the input has it."})
	}
	return stage.Spec{Inexact: true, Labels: []string{labelColumn}, Results: results}
}

// Validate implements stage.Validator.
func (c *Classify) Validate() error {
	if len(c.Aliases) > 0 && !c.Characters {
		return stage.Invalid("aliases", "needs characters = true")
	}
	_, err := readAliases(c.Aliases)
	return err
}

// Run implements stage.Stage.
func (c *Classify) Run(_ context.Context, t stage.Task) error {
	item, err := stage.One(t, c.Input)
	if err != nil {
		return err
	}
	rows, err := item.Value.AsTable()
	if err != nil {
		return err
	}
	texts, err := rows.Strings(c.Column)
	if err != nil {
		return fmt.Errorf("%w: set column", err)
	}
	model, err := t.Classifier(c.Model)
	if err != nil {
		return err
	}
	if c.Characters && !findsPersons(model) {
		return model.Reject(fmt.Errorf("characters = true needs a model that finds persons, such as "+
			"dslim/bert-base-NER, and this one has the labels %s", strings.Join(model.Labels(), ", ")))
	}
	if model.Head() != stage.TokenLabels {
		return c.labelTexts(t, model, item, rows, texts)
	}
	entities, err := model.Entities(texts...)
	if err != nil {
		return err
	}
	result := c.newResult(item, rows, entityColumns)
	for r, text := range texts {
		bytes, characters := 0, 0 // of the text before the entity
		for _, e := range entities[r] {
			bytes, characters = e.Start, characters+utf8.RuneCountInString(text[bytes:e.Start])
			words := text[e.Start:e.End]
			result.add(r, strings.Join(strings.Fields(words), " "), e.Type, decimal(e.Probability), characters,
				characters+utf8.RuneCountInString(words))
		}
	}
	if c.Characters {
		if err := c.emitCharacters(t, rows, texts, entities); err != nil {
			return err
		}
	}
	return stage.EmitTable(t, stage.Main, result.Table)
}

var entityColumns = []string{"entity", labelColumn, "probability", "char_start", "char_end"}

func (c *Classify) labelTexts(t stage.Task, model stage.Classifier, item stage.Item, rows *stage.Table, texts []string) error {
	columns, err := textColumns(model)
	if err != nil {
		return model.Reject(err)
	}
	outputs, err := model.Classify(texts...)
	if err != nil {
		return err
	}
	result := c.newResult(item, rows, columns)
	for r, numbers := range outputs {
		cells := make([]any, len(columns))
		for i, x := range numbers {
			cells[len(cells)-len(numbers)+i] = decimal(x)
		}
		if numbers != nil && model.Head() != stage.Regression {
			// Where labels are independent, a text may have none of them.
			if best := slices.Max(numbers); model.Head() == stage.OneLabel || best >= 0.5 {
				cells[0] = model.Labels()[slices.Index(numbers, best)]
			}
		}
		result.add(r, cells...)
	}
	return stage.EmitTable(t, stage.Main, result.Table)
}

// textColumns returns the columns of a model that labels whole texts.
func textColumns(model stage.Classifier) ([]string, error) {
	columns, prefix := []string{labelColumn}, "p_"
	if model.Head() == stage.Regression {
		if len(model.Labels()) == 1 {
			return []string{"score"}, nil
		}
		columns, prefix = nil, "score_"
	}
	for _, label := range model.Labels() {
		name := prefix + strings.Join(strings.Fields(strings.ToLower(label)), "_")
		if slices.Contains(columns, name) {
			return nil, fmt.Errorf("two of the model's labels would both have the column %s: rename one in id2label in its config.json", name)
		}
		columns = append(columns, name)
	}
	return columns, nil
}

// decimal returns the shortest decimal that stands for x, so that a table shows no digits that the model did not give.
func decimal(x float32) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64)
	return value
}

// A result is a table whose rows start with the cells of a row of the input, other than its text.
type result struct {
	*stage.Table
	kept func(row int) []any
}

// newResult returns an empty result that ends with the columns own. It keeps a column or an item's label that the
// model's would hide, such as the true label of a review, under another name.
func (c *Classify) newResult(item stage.Item, input *stage.Table, own []string) result {
	var columns []string
	var indexes []int
	keep := func(name string) {
		for taken := slices.Contains(own, name); taken; {
			name = inputPrefix + name
			taken = input.Index(name) >= 0
		}
		columns = append(columns, name)
	}
	for i, name := range input.Columns {
		if name != c.Column {
			keep(name)
			indexes = append(indexes, i)
		}
	}
	var labels []any
	if given, ok := item.Labels[labelColumn]; ok && slices.Contains(own, labelColumn) && input.Index(labelColumn) < 0 {
		keep(labelColumn)
		labels = []any{given}
	}
	return result{stage.NewTable(append(columns, own...)...), func(row int) []any {
		cells := make([]any, 0, len(columns)+len(own))
		for _, i := range indexes {
			cells = append(cells, input.Rows[row][i])
		}
		return append(cells, labels...)
	}}
}

func (r result) add(inputRow int, cells ...any) { r.Append(append(r.kept(inputRow), cells...)...) }
