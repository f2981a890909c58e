package neural_test

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/neural"
	"github.com/flow/flow/internal/neural/kernel"
	. "github.com/flow/flow/internal/neural/neuraltest"
)

func classifier(t *testing.T, name string, window int) *neural.Classifier {
	m := Must(neural.OpenClassifier(t.Context(), Must(find("testdata/"+name)), window))
	t.Cleanup(func() { m.Close() })
	return m
}

func TestVectorSetsClassifyWithTheSameBits(t *testing.T) {
	sets, texts := kernel.Available(), tiny().Awkward
	for _, set := range sets[:len(sets)-1] {
		t.Setenv("FLOW_KERNELS", set.Name)
		labels := Must(classifier(t, "mpnet-sentiment", 30).Classify(t.Context(), Cores(1), texts))
		entities := Must(classifier(t, "roberta-entities", 40).Entities(t.Context(), Cores(1), texts))
		if got, want := crc32.ChecksumIEEE(fmt.Append(nil, labels, entities)), uint32(0x364eba25); got != want {
			t.Errorf("%s gives %#x, want %#x; if that is meant, raise Version", set.Name, got, want)
		}
	}
}

func TestProbabilitiesDependOnlyOnTheirText(t *testing.T) {
	// The short texts put more sequences in one batch than a tile has lanes.
	m := classifier(t, "mpnet-sentiment", 0)
	texts := append(strings.Fields(strings.Repeat("a door was shut and nobody came ", 12)), tiny().Awkward...)
	together := Must(m.Classify(t.Context(), Cores(3), texts))
	for i, text := range texts {
		if alone := Must(m.Classify(t.Context(), Cores(1), []string{text})); !slices.Equal(alone[0], together[i]) {
			t.Errorf("text %d has other probabilities on its own", i)
		}
	}
}

func TestALongTextHasTheWeightedMeanOfItsPartsProbabilities(t *testing.T) {
	m, parts := classifier(t, "distilbert-sentiment", 6), []string{"the and of to", "was had in a", "he she it"}
	got := Must(m.Classify(t.Context(), Cores(1), append(parts, strings.Join(parts, " "))))
	for label := range m.Labels {
		if want := (4*got[0][label] + 4*got[1][label] + 3*got[2][label]) / 11; math.Abs(float64(got[3][label]-want)) > 1e-6 {
			t.Errorf("label %d has %g, want %g", label, got[3][label], want)
		}
	}
}

func TestAModelEmbedsAndClassifiesWithOneCopyOfItsWeights(t *testing.T) {
	encoder := Must(neural.OpenEncoder(t.Context(), Must(find("testdata/roberta-emotions")), 0))
	defer encoder.Close()
	Must(encoder.Embed(t.Context(), Cores(1), []string{"a door"}))
	tiny().Check(t, "roberta-emotions", Must(find("testdata/roberta-emotions")))
}
