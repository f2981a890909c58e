package classify

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
)

// A scripted model gives every text the same numbers, and finds a person between each pair of square brackets.
type scripted struct {
	head    stage.Head
	labels  []string
	numbers []float32
}

func (s scripted) Head() stage.Head { return s.head }
func (s scripted) Labels() []string { return s.labels }

func (s scripted) Reject(reason error) error { return reason }

func (s scripted) Classify(texts ...string) ([][]float32, error) {
	outputs := make([][]float32, len(texts))
	for i, text := range texts {
		if text != "" {
			outputs[i] = s.numbers
		}
	}
	return outputs, nil
}

func (s scripted) Entities(texts ...string) ([][]stage.Entity, error) {
	entities := make([][]stage.Entity, len(texts))
	for i, text := range texts {
		for _, at := range regexp.MustCompile(`\[[^]]*]`).FindAllStringIndex(text, -1) {
			entities[i] = append(entities[i], stage.Entity{Type: "PER", Start: at[0], End: at[1], Probability: 0.9})
		}
	}
	return entities, nil
}

var persons = scripted{head: stage.TokenLabels, labels: []string{"O", "B-PER"}}

func try(t *testing.T, c Classify, model scripted, item stage.Item) (*stagetest.Task, error) {
	c.Input, c.Model, c.Column = "in", "m", "text"
	return stagetest.TryWith(t, &c, stagetest.Inputs{"in": {item}}, &stagetest.Script{Labeller: model})
}

func run(t *testing.T, c Classify, model scripted, item stage.Item, result string) string {
	task, err := try(t, c, model, item)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(*task.Table(result))
}

func TestEachHeadHasItsColumns(t *testing.T) {
	rows := stage.NewTable("label", "text")
	rows.Append("true", "a")
	rows.Append("blank", nil)
	two := []string{"Fear", "Mild joy"}
	for want, model := range map[string]scripted{
		"{[input_label label p_fear p_mild_joy] [[true Mild joy 0.1 0.9] [blank <nil> <nil> <nil>]]}": {stage.OneLabel, two, []float32{0.1, 0.9}},
		"{[input_label label p_fear p_mild_joy] [[true Fear 0.8 0.7] [blank <nil> <nil> <nil>]]}":     {stage.ManyLabels, two, []float32{0.8, 0.7}},
		"{[input_label label p_fear p_mild_joy] [[true <nil> 0.1 0.2] [blank <nil> <nil> <nil>]]}":    {stage.ManyLabels, two, []float32{0.1, 0.2}},
		"{[label score_fear score_mild_joy] [[true -3 2] [blank <nil> <nil>]]}":                       {stage.Regression, two, []float32{-3, 2}},
		"{[label score] [[true -3] [blank <nil>]]}":                                                   {stage.Regression, two[:1], []float32{-3}},
		"would both have the column p_a":                                                              {stage.OneLabel, []string{"a", "A"}, nil},
	} {
		if got := run(t, Classify{}, model, stage.Item{Value: stage.FromTable(rows)}, stage.Main); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOffsetsCountCharacters(t *testing.T) {
	item := stage.Item{Value: stage.FromText("“[Zoë\nLee]” 😱 [Al]"), Labels: map[string]string{"label": "x"}}
	want := "{[input_label entity label probability char_start char_end] [[x [Zoë Lee] PER 0.9 1 10] [x [Al] PER 0.9 14 18]]}"
	if got := run(t, Classify{}, persons, item, stage.Main); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNamesMergeOnlyWhenOneCharacterFits(t *testing.T) {
	for _, c := range [][2]string{
		{"[Holmes] [Sherlock Holmes] Mr. [Holmes] [HOLMES] [Sherlock’s] [Holmes]",
			"Sherlock Holmes: Holmes (3); Sherlock Holmes (1); Mr. Holmes (1); Sherlock (1)"},
		{"Mr. [Smith] Mrs. [Smith] [Mr Smith]", "Mr. Smith: Mr. Smith (2) / Mrs. Smith: Mrs. Smith (1)"},
		{"[John Smith] Mrs. [Smith] Mrs. [John Smith] [Smith]",
			"John Smith: John Smith (1); Smith (1) / Mrs. John Smith: Mrs. Smith (1); Mrs. John Smith (1)"},
		{"[Jane Bennet] Mr. [Bennet] Miss [Bennet] [Jane]",
			"Jane Bennet: Jane Bennet (1); Jane (1) / Mr. Bennet: Mr. Bennet (1) / Miss Bennet: Miss Bennet (1)"},
		{"[Ann Lee] [Tom Lee] [Lee] [Tom]", "Tom Lee: Tom Lee (1); Tom (1) / Ann Lee: Ann Lee (1) / Lee: Lee (1)"},
		{"“Dr.\n[Watson] Doctor [Watson], the doctor [Watson]. Yes, Doctor. [Watson]", "Dr. Watson: Dr. Watson (2); Watson (2)"},
		{"[Doctor] [,] Mr. [King]", "Mr. King: Mr. King (1)"},
		{"[Ishmael Grey] [Ishmael] [Sailor] [Grey]", "The narrator: Ishmael Grey (1); Ishmael (1); Sailor (1); Grey (1)"},
		{"Nobody.", ""},
	} {
		s := Classify{Characters: true, Aliases: map[string][]string{"The narrator": {"ishmael grey", "Sailor"}}}
		task, err := try(t, s, persons, stage.Item{Value: stage.FromText(c[0])})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range task.Table(charactersResult).Rows {
			got = append(got, fmt.Sprint(row[0], ": ", row[4]))
		}
		if strings.Join(got, " / ") != c[1] {
			t.Errorf("%s:\ngot  %s\nwant %s", c[0], strings.Join(got, " / "), c[1])
		}
	}
}

func TestMentionsArePlacedInTheWholeText(t *testing.T) {
	segments := func(secondStart float64) stage.Item {
		rows := stage.NewTable("segment", "start", "end", "text")
		rows.Append(1, 0.0, 0.5, "[Al] left")
		rows.Append(2, secondStart, 1.0, "said [Al]")
		return stage.Item{Value: stage.FromTable(rows)}
	}
	for want, item := range map[string]stage.Item{
		"{[character name position segment] [[Al Al 0.125 1] [Al Al 0.875 2]]}": segments(0.5),
		"{[character name position] [[Al Al 0.125] [Al Al 0.875]]}":             {Value: stage.FromText("[Al] left said [Al]")},
		"the segments overlap": segments(0.25),
	} {
		if got := run(t, Classify{Characters: true}, persons, item, mentionsResult); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	sentiment := scripted{head: stage.OneLabel, labels: []string{"BAD", "GOOD"}}
	for want, c := range map[string]Classify{
		"finds persons, such as dslim/bert-base-NER, and this one has the labels BAD, GOOD": {Characters: true},
		"needs characters = true": {Aliases: map[string][]string{"A": {"B"}}},
		`"c" is a name of both`:   {Characters: true, Aliases: map[string][]string{"A": {"C"}, "B": {"c"}}},
	} {
		if got := run(t, c, sentiment, stage.Item{Value: stage.FromText("a")}, stage.Main); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
