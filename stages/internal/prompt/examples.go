package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/label"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

const (
	balancedChoice = "balanced"
	nearestChoice  = "nearest"
	// examplesVariable is the template variable that holds the formatted examples.
	examplesVariable = "examples"
)

// FewShot holds the parameters that put labelled examples in the prompt.
type FewShot struct {
	Examples          stage.Input `flow:"examples" doc:"Labelled texts to show the model. Their answers are the labels or columns that are named like the fields. They go before the prompt, or where it has ${examples}. An item is never its own example."`
	ExampleAnswers    stage.Input `flow:"example_answers" doc:"A collection that holds the examples' answers, by id, if the examples do not."`
	ExampleCount      int         `flow:"example_count" min:"1" max:"1000" doc:"The most examples that each prompt shows."`
	ExampleChoice     string      `flow:"example_choice" enum:"fixed,balanced,nearest" doc:"Which examples to show: the same random ones to every item, equally many of each class, or the most similar."`
	ExampleSeed       int         `flow:"example_seed" doc:"The seed of the examples' random order."`
	Embeddings        stage.Input `flow:"embeddings" doc:"For nearest: an embed stage of the input."`
	ExampleEmbeddings stage.Input `flow:"example_embeddings" doc:"For nearest: an embed stage of the examples, with the same model."`
}

func (p *Prompt) validateExamples() error {
	nearest := p.ExampleChoice == nearestChoice
	switch {
	case p.Examples == "" && (p.ExampleAnswers != "" || p.Embeddings != "" || p.ExampleEmbeddings != ""):
		return stage.Invalid("examples", "is needed for example_answers, embeddings and example_embeddings")
	case p.Examples != "" && (nearest != (p.Embeddings != "") || nearest != (p.ExampleEmbeddings != "")):
		return stage.Invalid("example_choice", `"nearest", embeddings and example_embeddings go together: set all three or none`)
	}
	return nil
}

// addExamples adds what the examples need to a Spec: their collections, the labels that hold their answers, and the
// item's id, so that an item is not shown as its own example.
func (p *Prompt) addExamples(spec *stage.Spec) {
	if p.Examples == "" {
		return
	}
	inputs := []stage.Input{p.Examples, p.ExampleAnswers, p.ExampleEmbeddings}
	spec.Whole = slices.DeleteFunc(inputs, func(input stage.Input) bool { return input == "" })
	answers := []string{stage.AllLabels}
	if p.Schema == "" {
		format, _ := p.readFormat(nil)
		answers = format.columns
	}
	spec.Labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.Labels, answers, []string{stage.IDLabel}))))
}

// An example is a text with its right answer.
type example struct {
	id, text, answer string
	// folded is the text with its case and spacing normalized, to recognize a copy of it.
	folded string
	// class is the answer to the first field that has a list of values.
	class  string
	vector []float64
	// position is the example's position in the random order.
	position int
}

func foldText(text string) string { return label.Fold(strings.Join(strings.Fields(text), " ")) }

// readExamples returns the examples that have an answer, in a seeded random order. For the choice "balanced", the
// classes then alternate.
func (p *Prompt) readExamples(t stage.Task, format replyFormat) ([]*example, error) {
	answers, vectors := byID(t.Items(cmp.Or(p.ExampleAnswers, p.Examples))), byID(t.Items(p.ExampleEmbeddings))
	allowed := map[string][]gjson.Result{}
	schemas := gjson.GetBytes(format.schema, "properties").Map()
	for name, schema := range schemas {
		allowed[name] = allowedValues(schema)
	}
	var examples []*example
	for _, item := range t.Items(p.Examples) {
		answered, ok := answers[item.ID]
		if !ok {
			continue
		}
		e := &example{id: item.ID}
		record, err := singleRow(answered)
		if err == nil {
			err = e.setAnswer(format, record, schemas, allowed)
		}
		if err == nil && e.answer != "" {
			err = p.readExampleText(e, item, vectors[item.ID])
		}
		if err != nil {
			return nil, fmt.Errorf("example %s: %w", item.ID, err)
		}
		if e.folded != "" {
			examples = append(examples, e)
		}
	}
	if len(examples) == 0 {
		return nil, fmt.Errorf("examples: none has both a text and a label or column named %s", strings.Join(format.columns, " or "))
	}
	slices.SortStableFunc(examples, func(a, b *example) int {
		return cmp.Compare(stage.Draw(p.ExampleSeed, "example\x00"+a.id), stage.Draw(p.ExampleSeed, "example\x00"+b.id))
	})
	// Sorting by rankInClass puts the first example of every class first, then the second of every class, and so on.
	rankInClass, seen := make([]int, len(examples)), map[string]int{}
	for position, e := range examples {
		e.position, rankInClass[position] = position, seen[e.class]
		seen[e.class]++
	}
	if p.ExampleChoice == balancedChoice {
		if seen[""] == len(examples) {
			return nil, errors.New(`example_choice: "balanced" needs a field that is a list of values, a boolean or a short scale`)
		}
		slices.SortStableFunc(examples, func(a, b *example) int {
			return rankInClass[a.position] - rankInClass[b.position]
		})
	}
	return examples, nil
}

func (p *Prompt) readExampleText(e *example, item, embedded stage.Item) error {
	record, err := singleRow(item)
	if err != nil {
		return err
	}
	text, ok := record[p.Column]
	if !ok {
		text = record["text"]
	}
	e.text = strings.TrimSpace(table.Format(text))
	e.folded = foldText(e.text)
	if p.ExampleChoice != nearestChoice || e.folded == "" {
		return nil
	}
	if record, err = singleRow(embedded); err != nil {
		return err
	}
	if e.vector = unitVector(record["embedding"]); e.vector == nil {
		return errors.New("example_embeddings has no embedding for it")
	}
	return nil
}

func byID(items []stage.Item) map[string]stage.Item {
	found := make(map[string]stage.Item, len(items))
	for _, item := range items {
		found[item.ID] = item
	}
	return found
}

// singleRow returns an item's labels and the cells of its one row.
func singleRow(item stage.Item) (map[string]any, error) {
	rows, err := stage.Rows([]stage.Item{item}, stage.AllLabels)
	if err != nil {
		return nil, err
	}
	if len(rows.Rows) != 1 {
		return nil, fmt.Errorf("it has %d rows; make an item of each with split", len(rows.Rows))
	}
	return rows.Record(0), nil
}

// setAnswer sets the example's answer to the reply that the model should give, from the fields that the record has.
// It leaves the answer empty if the record has none.
func (e *example) setAnswer(format replyFormat, record map[string]any, schemas map[string]gjson.Result,
	allowed map[string][]gjson.Result,
) error {
	if format.schema == nil || format.singleCell {
		e.answer = strings.TrimSpace(table.Format(record[format.columns[0]]))
		return nil
	}
	var members []string
	for _, name := range format.columns {
		if strings.TrimSpace(table.Format(record[name])) == "" {
			continue
		}
		value, err := fieldJSON(record[name], schemas[name], allowed[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if e.class == "" && len(allowed[name]) > 0 {
			e.class = value
		}
		quoted, _ := table.JSON(name) // a string always encodes
		members = append(members, fmt.Sprintf("%s: %s", quoted, value))
	}
	if len(members) > 0 {
		e.answer = "{" + strings.Join(members, ", ") + "}"
	}
	return nil
}

// fieldJSON spells a cell as its field's schema does, so that Yes in a spreadsheet becomes true.
func fieldJSON(cell any, schema gjson.Result, allowed []gjson.Result) (string, error) {
	text, kind := strings.TrimSpace(table.Format(cell)), schema.Get("type").Str
	if len(allowed) > 0 {
		at := slices.IndexFunc(allowed, func(value gjson.Result) bool { return label.Key(value.String()) == label.Key(text) })
		if at < 0 {
			return "", fmt.Errorf("%q is not one of the field's values", text)
		}
		return allowed[at].Raw, nil
	}
	switch kind {
	case "integer", "number":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "", fmt.Errorf("%q is not a number", text)
		}
		cell = number
	case "array", "object":
		if !gjson.Valid(text) {
			return "", fmt.Errorf("%q is not a JSON %s", text, kind)
		}
		return text, nil
	case "string":
		cell = text
	}
	encoded, err := table.JSON(cell)
	return string(encoded), err
}

// unitVector returns an embedding scaled to length 1, or nil if the cell holds none.
func unitVector(cell any) []float64 {
	vector, _ := table.Vector(cell)
	length := math.Sqrt(stats.Dot(vector, vector))
	if length == 0 {
		return nil
	}
	unit := make([]float64, len(vector))
	for i, x := range vector {
		unit[i] = x / length
	}
	return unit
}

// embeddings returns the vector of each of the item's rows, if the choice of examples needs them.
func (p *Prompt) embeddings(t stage.Task, examples []*example, texts []string) ([][]float64, error) {
	vectors := make([][]float64, len(texts))
	if p.Embeddings == "" {
		return vectors, nil
	}
	rows, err := stage.TableOf(t, p.Embeddings)
	if err != nil {
		return nil, err
	}
	if len(rows.Rows) != len(texts) {
		return nil, fmt.Errorf("embeddings has %d rows for the input's %d", len(rows.Rows), len(texts))
	}
	for r, text := range texts {
		vectors[r] = unitVector(rows.Record(r)["embedding"])
		if got, want := len(vectors[r]), len(examples[0].vector); got != want && strings.TrimSpace(text) != "" {
			return nil, fmt.Errorf("the embedding has %d numbers and the examples' have %d; embed both with one model", got, want)
		}
	}
	return vectors, nil
}

// formatExamples returns the examples for one text, as the prompt shows them. It leaves out the item itself, and any
// copy of its text. The nearest example comes last, closest to the question.
func (p *Prompt) formatExamples(examples []*example, id, text string, vector []float64) string {
	if len(examples) == 0 {
		return ""
	}
	folded := foldText(text)
	others := func(yield func(*example) bool) {
		for _, e := range examples {
			if e.id != id && e.folded != folded && !yield(e) {
				return
			}
		}
	}
	var shown []*example
	if vector != nil {
		shown = nearest(others, vector, p.ExampleCount)
		slices.Reverse(shown)
	} else {
		for e := range others {
			if shown = append(shown, e); len(shown) == p.ExampleCount {
				break
			}
		}
		slices.SortFunc(shown, func(a, b *example) int { return a.position - b.position })
	}
	// These words are in the keys of recorded replies, and must not change.
	var blocks []string
	for _, e := range shown {
		blocks = append(blocks, "Example:\n"+e.text+"\nAnswer: "+e.answer)
	}
	return strings.Join(blocks, "\n\n")
}

// nearest returns the count examples that are most similar to a vector, the nearest first. The earlier one wins a tie.
func nearest(examples iter.Seq[*example], vector []float64, count int) (best []*example) {
	var similarities []float64
	for e := range examples {
		similarity, at := stats.Dot(e.vector, vector), len(best)
		for at > 0 && cmp.Less(similarities[at-1], similarity) {
			at--
		}
		if at < count {
			kept := min(len(best), count-1)
			best, similarities = slices.Insert(best[:kept], at, e), slices.Insert(similarities[:kept], at, similarity)
		}
	}
	return best
}
