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

func findInt8(name string) *neural.Source {
	source := Must(find("testdata/" + name))
	source.Int8 = true
	return source
}

// int8Results returns what a scorer, an encoder and a classifier give in int8 for the oracle's inputs.
func int8Results(t *testing.T) (nats []float32, vectors, outputs [][]float32) {
	ctx, models := t.Context(), tiny().Models
	s := Must(neural.OpenScorer(ctx, findInt8("gpt2")))
	defer s.Close()
	e := Must(neural.OpenEncoder(ctx, findInt8("bert"), 0))
	defer e.Close()
	c := Must(neural.OpenClassifier(ctx, findInt8("mpnet-sentiment"), 0))
	defer c.Close()
	return Must(s.Score(ctx, Cores(2), models["gpt2"].IDs, 1)), Must(e.Embed(ctx, Cores(2), models["bert"].Texts)),
		Must(c.Classify(ctx, Cores(2), models["mpnet-sentiment"].Texts))
}

func TestInt8StaysCloseToTransformers(t *testing.T) {
	// The same model in float32 is loaded, and must not lend its weights.
	Must(scorer(t).Score(t.Context(), Cores(1), []int32{1, 2}, 1))
	models := tiny().Models
	check := func(name string, got []float32, want []float64) {
		var off, size float64
		for i, x := range want {
			off, size = off+math.Pow(float64(got[i])-x, 2), size+x*x
		}
		share := math.Sqrt(off / size)
		t.Logf("%s: %.1e of the results' length off", name, share)
		if !(1e-5 < share && share < 0.02) {
			t.Fail()
		}
	}
	for _, set := range kernel.Available() {
		t.Setenv("FLOW_KERNELS", set.Name)
		nats, vectors, outputs := int8Results(t)
		check(set.Name+" surprisal", nats, models["gpt2"].Nats)
		check(set.Name+" embeddings", slices.Concat(vectors...), slices.Concat(models["bert"].Vectors...))
		check(set.Name+" labels", slices.Concat(outputs...), slices.Concat(models["mpnet-sentiment"].Outputs...))
	}
}

func TestVectorSetsGiveTheSameBitsInInt8(t *testing.T) {
	sets := kernel.Available()
	for _, set := range sets[:len(sets)-1] {
		t.Setenv("FLOW_KERNELS", set.Name)
		nats, vectors, outputs := int8Results(t)
		if got, want := crc32.ChecksumIEEE(fmt.Append(nil, nats, vectors, outputs)), uint32(0x0fcc3cce); got != want {
			t.Errorf("%s gives %#x, want %#x; if that is meant, raise Version", set.Name, got, want)
		}
	}
}

func TestAResultInInt8DependsOnlyOnItsText(t *testing.T) {
	m := Must(neural.OpenClassifier(t.Context(), findInt8("mpnet-sentiment"), 0))
	defer m.Close()
	texts := append(strings.Fields(strings.Repeat("a door was shut and nobody came ", 12)), tiny().Awkward...)
	together := Must(m.Classify(t.Context(), Cores(3), texts))
	for i, text := range texts {
		if alone := Must(m.Classify(t.Context(), Cores(1), []string{text})); !slices.Equal(alone[0], together[i]) {
			t.Errorf("text %d has other probabilities on its own", i)
		}
	}
}
