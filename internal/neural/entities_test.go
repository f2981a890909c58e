package neural

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/hub"
)

type oneCore struct{}

func (oneCore) Progress(int, int, string) {}
func (oneCore) Parallel(n int, f func(int) error) error {
	for i := range n {
		if err := f(i); err != nil {
			return err
		}
	}
	return nil
}

func openTiny(t *testing.T, name string) *Classifier {
	source, err := Find(context.Background(), &hub.Client{Offline: true}, ".", "testdata/"+name, "")
	if err != nil {
		t.Fatal(err)
	}
	m, err := OpenClassifier(t.Context(), source, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// Without attention and positions, a token's label depends on the token alone, so no window may change the entities.
func TestNoEntityIsLostOrDoubledBetweenWindows(t *testing.T) {
	text := strings.Repeat("Mr. Sherlock Holmes and Dr. Watson left Baker Street, and the door was shut by Zoë.\n", 9)
	for _, name := range []string{"bert-entities", "roberta-entities"} {
		m := openTiny(t, name)
		n, err := m.network(t.Context(), oneCore{})
		if err != nil {
			t.Fatal(err)
		}
		n.blocks, n.positionEmbeddings.data = nil, make([]float32, 2000*n.width)
		m.Labels = []string{"I-PER", "O", "I-PER", "B-PER", "I-PER"} // so that entities are long
		in := func(window int) []Entity {
			m.window = window
			entities, err := m.Entities(t.Context(), oneCore{}, []string{"", text})
			if err != nil || len(entities[0]) > 0 {
				t.Fatal(entities, err)
			}
			return entities[1]
		}
		whole := in(1000)
		if !slices.ContainsFunc(whole, func(e Entity) bool { return strings.Contains(text[e.Start:e.End], " ") }) {
			t.Fatalf("%s finds no entity of several words: %v", name, whole)
		}
		for _, window := range []int{3, 7, 18, 35, 50, 160} {
			if got := in(window); !slices.Equal(got, whole) {
				t.Errorf("%s in windows of %d finds\n%v, want\n%v", name, window, got, whole)
			}
		}
	}
}

func TestWordsAreTheSameWithEveryTokenizer(t *testing.T) {
	text := "Zoë  Żółkiewska,\nof 東京!"
	for _, name := range []string{"bert-entities", "roberta-entities", "xlm-roberta-one-output"} {
		tokens := openTiny(t, name).Tokenizer.Encode(text)
		var got []string
		for _, w := range taggedWords(text, tokens, make([]tag, len(tokens))) {
			got = append(got, text[w.from:w.to])
		}
		want := "Zoë|Żółkiewska|,|of|東|京|!"
		if name == "xlm-roberta-one-output" {
			want = "Zoë|Żółkiewska|,|of|東京|!" // characters outside its vocabulary are one token
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEverySchemeOfLabelsIsRead(t *testing.T) {
	for labels, want := range map[string]string{
		"B-PER I-PER O I-PER B-PER I-LOC": "[{PER 0 2 1} {PER 3 4 1} {PER 4 5 1} {LOC 5 6 1}]",
		"B-PER E-PER I-PER S-PER I-PER":   "[{PER 0 2 1} {PER 2 3 1} {PER 3 4 1} {PER 4 5 1}]",
		"U-PER B-PER L-PER":               "[{PER 0 1 1} {PER 1 3 1}]",
		"PER PER O X-RAY":                 "[{PER 0 2 1} {X-RAY 3 4 1}]",
	} {
		var words []taggedWord
		for i, label := range strings.Fields(labels) {
			words = append(words, taggedWord{span{i, i + 1}, tag{label, 1}})
		}
		if got := fmt.Sprint(joinWords(words)); got != want {
			t.Errorf("%s gives %s, want %s", labels, got, want)
		}
	}
}
