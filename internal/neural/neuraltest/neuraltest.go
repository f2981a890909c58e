// Package neuraltest checks models against what testdata/oracle.py wrote.
package neuraltest

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/flow/flow/internal/neural"
	"github.com/flow/flow/internal/neural/token"
)

// Cores is a neural.Work that uses this many goroutines for each call of Parallel.
type Cores int

// Parallel implements neural.Work.
func (c Cores) Parallel(n int, f func(i int) error) error {
	errs, next := make([]error, n), make(chan int, n)
	for i := range n {
		next <- i
	}
	close(next)
	var all sync.WaitGroup
	for range c {
		all.Go(func() {
			for i := range next {
				errs[i] = f(i)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// Progress implements neural.Work.
func (Cores) Progress(int, int, string) {}

// An Oracle is a file of reference results that testdata/oracle.py wrote.
type Oracle struct {
	Awkward []string
	Models  map[string]Expected
}

// Expected is what one model gave: a scorer has IDs and Nats, an encoder Texts and Vectors, and a classifier Texts,
// Labels and Outputs.
type Expected struct {
	Awkward [][]int32
	Stories map[string]string
	IDs     []int32
	Nats    []float64
	Texts   []string
	Vectors [][]float64

	Labels   []string
	Outputs  [][]float64
	Entities [][]neural.Entity
	// Ends holds the byte at which each token of Awkward ends.
	Ends [][]int
}

// Must returns a value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Read returns the oracle in a file.
func Read(path string) (o Oracle) {
	Must(0, json.Unmarshal(Must(os.ReadFile(path)), &o))
	return o
}

// Check compares a model's tokens and numbers with the oracle's, and returns its tokenizer.
func (o Oracle) Check(t *testing.T, name string, source *neural.Source) *token.Tokenizer {
	want, check := o.Models[name], checkEncoder
	if want.IDs != nil {
		check = checkScorer
	} else if want.Labels != nil {
		check = checkClassifier
	}
	tokenizer := check(t, source, want)
	for i, text := range o.Awkward {
		tokens := tokenizer.Encode(text)
		if got := token.IDs(tokens); !slices.Equal(got, want.Awkward[i]) {
			t.Fatalf("%q gives\n%v, want\n%v", text, got, want.Awkward[i])
		}
		for j, got := range tokens {
			if want.Ends == nil || got.Start == got.End {
				continue
			}
			// Hugging Face leaves out an accent that the normalizer joined to its letter.
			if end := want.Ends[i][j]; got.End != end && (got.End < end || text[end:got.End] != "\u0301") {
				t.Errorf("%q: token %d is %+v, and should end at %d", text, j, got, want.Ends[i][j])
			}
		}
	}
	return tokenizer
}

func checkScorer(t *testing.T, source *neural.Source, want Expected) *token.Tokenizer {
	m := Must(neural.OpenScorer(t.Context(), source))
	defer m.Close()
	got, worst := Must(m.Score(t.Context(), Cores(2), want.IDs, 1)), 0.0
	for i, nats := range want.Nats {
		worst = max(worst, math.Abs(float64(got[i])-nats))
	}
	t.Logf("over %d tokens, at most %.1e nats off", len(got), worst)
	if !(worst < 1e-3) {
		t.Fail()
	}
	return m.Tokenizer
}

func checkEncoder(t *testing.T, source *neural.Source, want Expected) *token.Tokenizer {
	m := Must(neural.OpenEncoder(t.Context(), source, 0))
	defer m.Close()
	got, worst := Must(m.Embed(t.Context(), Cores(2), want.Texts)), 0.0
	for i, vector := range want.Vectors {
		var off, size float64
		for f, x := range vector {
			off, size = off+math.Pow(float64(got[i][f])-x, 2), size+x*x
		}
		worst = max(worst, math.Sqrt(off/size))
	}
	// A relative distance of d means a cosine of at least 1 - d²/2, and tests the length too.
	t.Logf("over %d texts, at most %.1e of a vector's length off", len(got), worst)
	if !(worst < 1e-4) || len(got) == 0 {
		t.Fail()
	}
	return m.Tokenizer
}

func checkClassifier(t *testing.T, source *neural.Source, want Expected) *token.Tokenizer {
	m := Must(neural.OpenClassifier(t.Context(), source, 0))
	defer m.Close()
	var got [][]float32
	if m.Head == neural.TokenLabels {
		var sequences [][]int32
		for _, text := range want.Texts {
			sequences = append(sequences, slices.Concat(m.Tokenizer.Before, token.IDs(m.Tokenizer.Encode(text)), m.Tokenizer.After))
		}
		got = Must(m.Predict(t.Context(), Cores(2), sequences))
	} else {
		got = Must(m.Classify(t.Context(), Cores(2), want.Texts))
	}
	worst, count := 0.0, 0
	for i, outputs := range want.Outputs {
		if len(got[i]) != len(outputs) {
			t.Fatalf("text %d has %d outputs, want %d", i, len(got[i]), len(outputs))
		}
		for j, x := range outputs {
			off := math.Abs(float64(got[i][j]) - x)
			if m.Head != neural.Regression {
				off /= x // since a probability near 0 would pass whatever its logit
			}
			worst, count = max(worst, off), count+1
		}
	}
	t.Logf("over %d outputs, at most %.1e of an output off", count, worst)
	if !(worst < 1e-4) || count == 0 || !slices.Equal(m.Labels, want.Labels) {
		t.Errorf("the labels are %q", m.Labels)
	}
	for i, entities := range want.Entities {
		got := Must(m.Entities(t.Context(), Cores(2), want.Texts[i:i+1]))[0]
		if !slices.EqualFunc(got, entities, func(a, b neural.Entity) bool {
			return a.Type == b.Type && a.Start == b.Start && a.End == b.End &&
				math.Abs(float64(a.Probability-b.Probability)) < 1e-4
		}) {
			t.Errorf("text %d has the entities\n%v, want\n%v", i, got, entities)
		}
	}
	return m.Tokenizer
}
