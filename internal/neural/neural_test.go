package neural_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/hub"
	"github.com/flow/flow/internal/hub/hubtest"
	"github.com/flow/flow/internal/neural"
	"github.com/flow/flow/internal/neural/kernel"
	. "github.com/flow/flow/internal/neural/neuraltest"
)

func find(dir string) (*neural.Source, error) {
	return neural.Find(context.Background(), &hub.Client{Offline: true}, ".", dir, "")
}

func scorer(t *testing.T) *neural.Scorer {
	m := Must(neural.OpenScorer(t.Context(), Must(find("testdata/gpt2"))))
	t.Cleanup(func() { m.Close() })
	return m
}

func encoder(t *testing.T, window int) *neural.Encoder {
	m := Must(neural.OpenEncoder(t.Context(), Must(find("testdata/bert")), window))
	t.Cleanup(func() { m.Close() })
	return m
}

func tiny() Oracle { return Read("testdata/tiny.json") }

func TestEveryKernelSetMatchesTransformers(t *testing.T) {
	for _, set := range kernel.Available() {
		for name := range tiny().Models {
			t.Run(set.Name+"/"+name, func(t *testing.T) {
				t.Setenv("FLOW_KERNELS", set.Name)
				tiny().Check(t, name, Must(find("testdata/"+name)))
			})
		}
	}
}

func TestVectorSetsGiveTheSameBits(t *testing.T) {
	sets := kernel.Available()
	for _, set := range sets[:len(sets)-1] {
		t.Setenv("FLOW_KERNELS", set.Name)
		nats := Must(scorer(t).Score(t.Context(), Cores(1), tiny().Models["gpt2"].IDs, 1))
		vectors := Must(encoder(t, 30).Embed(t.Context(), Cores(1), tiny().Models["bert"].Texts))
		if got, want := crc32.ChecksumIEEE(fmt.Append(nil, nats, vectors)), uint32(0xb2f92cd7); got != want {
			t.Errorf("%s gives %#x, want %#x; if that is meant, raise Version", set.Name, got, want)
		}
	}
}

func TestAScoreDependsOnlyOnEarlierTokens(t *testing.T) {
	m, ids := scorer(t), tiny().Models["gpt2"].IDs
	all := Must(m.Score(t.Context(), Cores(1), ids, 1))
	for _, part := range [][2]int{{1, 2}, {1, 33}, {32, 34}, {33, 35}, {100, 130}, {256, 320}, {319, 320}} {
		if got := Must(m.Score(t.Context(), Cores(3), ids[:part[1]], part[0])); !slices.Equal(got,
			all[part[0]-1:part[1]-1]) {
			t.Errorf("tokens %v score otherwise on their own", part)
		}
	}
}

func TestAVectorDependsOnlyOnItsText(t *testing.T) {
	m, texts := encoder(t, 0), slices.Repeat(tiny().Models["bert"].Texts, 5)
	together := Must(m.Embed(t.Context(), Cores(3), texts))
	for i, text := range texts {
		if alone := Must(m.Embed(t.Context(), Cores(1), []string{text})); !slices.Equal(alone[0], together[i]) {
			t.Errorf("text %d has another vector on its own", i)
		}
	}
}

func TestALongTextIsTheWeightedMeanOfItsParts(t *testing.T) {
	m, parts := encoder(t, 8), []string{"the and of to", "was had in a", "he she it"}
	if got := m.Parts(strings.Join(parts, " ") + " they said"); len(got) != 3 {
		t.Fatalf("13 tokens in windows of 6 gave %v", got)
	}
	m, parts = encoder(t, 6), parts[:3]
	whole, vectors := Must(m.Embed(t.Context(), Cores(1), []string{strings.Join(parts, " ")}))[0],
		Must(m.Embed(t.Context(), Cores(1), parts))
	want, squares := make([]float64, len(whole)), 0.0
	for f := range want {
		want[f] = float64(4*vectors[0][f] + 4*vectors[1][f] + 3*vectors[2][f])
		squares += want[f] * want[f]
	}
	for f := range want {
		if want := want[f] / math.Sqrt(squares); math.Abs(float64(whole[f])-want) > 1e-6 {
			t.Fatalf("feature %d is %g, want %g", f, whole[f], want)
		}
	}
}

func TestPartsLoseNoToken(t *testing.T) {
	for _, window := range []int{3, 4, 9, 50} {
		m := encoder(t, window)
		for _, text := range tiny().Awkward {
			var joined []int32
			for _, part := range m.Parts(text) {
				joined = append(joined, part[1:len(part)-1]...)
				if len(part) > window {
					t.Errorf("a part of %d tokens in a window of %d", len(part), window)
				}
			}
			if whole := encoder(t, 0).Tokenizer.Encode(text); len(joined) != len(whole) {
				t.Errorf("%q: %d tokens of %d", text, len(joined), len(whole))
			}
		}
	}
}

func TestWeightsAreDownloadedOnlyToCompute(t *testing.T) {
	server := hubtest.New(t, "tiny/bert", Must(hubtest.FilesOf("testdata/bert")))
	source := Must(neural.Find(t.Context(), &hub.Client{Endpoint: server.URL, Cache: t.TempDir(), IdleTimeout: 1 << 40},
		".", "tiny/bert", ""))
	if folder := Must(find("testdata/bert")); source.Digest != folder.Digest || len(server.Requests("/resolve/")) > 0 {
		t.Errorf("digests %s and %s, after %d downloads", source.Digest, folder.Digest, len(server.Requests("/resolve/")))
	}
	m := Must(neural.OpenEncoder(t.Context(), source, 0))
	defer m.Close()
	if len(server.Requests("safetensors")) > 0 {
		t.Error("opening downloaded the weights")
	}
	got := Must(m.Embed(t.Context(), Cores(1), []string{"a door"}))
	if want := Must(encoder(t, 0).Embed(t.Context(), Cores(1), []string{"a door"})); !reflect.DeepEqual(got, want) ||
		len(server.Requests("safetensors")) != 1 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWeightsOutliveAnotherUser(t *testing.T) {
	first, second, ids := scorer(t), scorer(t), []int32{5, 6, 7}
	want := Must(first.Score(t.Context(), Cores(1), ids, 1))
	first.Close()
	if got := Must(second.Score(t.Context(), Cores(1), ids, 1)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := second.Score(ctx, Cores(1), ids, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled task got %v", err)
	}
}

// edited copies a model and changes one file. An edit that gives nil removes it.
func edited(t *testing.T, model, file string, edit func([]byte) []byte) string {
	dir := t.TempDir()
	Must(0, os.CopyFS(dir, os.DirFS("testdata/"+model)))
	data, _ := os.ReadFile(filepath.Join(dir, file))
	data = edit(data)
	if data == nil {
		Must(0, os.Remove(filepath.Join(dir, file)))
	} else {
		Must(0, os.WriteFile(filepath.Join(dir, file), data, 0o644))
	}
	return dir
}

func swap(old, now string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(now), 1) }
}

func use(t *testing.T, model string, source *neural.Source) error {
	if model == "gpt2" {
		m, err := neural.OpenScorer(t.Context(), source)
		if err == nil {
			defer m.Close()
			_, err = m.Score(t.Context(), Cores(1), []int32{1, 2}, 1)
		}
		return err
	}
	if strings.Contains(model, "-") {
		m, err := neural.OpenClassifier(t.Context(), source, 0)
		if err == nil {
			defer m.Close()
			_, err = m.Classify(t.Context(), Cores(1), []string{"a"})
		}
		return err
	}
	m, err := neural.OpenEncoder(t.Context(), source, 0)
	if err == nil {
		defer m.Close()
		_, err = m.Embed(t.Context(), Cores(1), []string{"a"})
	}
	return err
}

func TestABadModelIsExplained(t *testing.T) {
	remove := func([]byte) []byte { return nil }
	last := func(x float32) func([]byte) []byte {
		return func(d []byte) []byte { return binary.LittleEndian.AppendUint32(d[:len(d)-4], math.Float32bits(x)) }
	}
	for _, c := range []struct {
		model, file string
		edit        func([]byte) []byte
		want        string
	}{
		{"gpt2", "config.json", remove, "has no config.json"},
		{"gpt2", "tokenizer.json", remove, "has no tokenizer.json"},
		{"gpt2", "model.safetensors", remove, "has no model.safetensors"},
		{"gpt2", "config.json", swap(`"gpt2"`, `"llama"`), `model_type "llama"`},
		{"gpt2", "config.json", swap(`{`, `[`), "config.json of"},
		{"gpt2", "config.json", swap(`"n_head": 2`, `"n_head": 0`), "sizes make no model"},
		{"gpt2", "config.json", swap(`"n_layer": 2`, `"n_layer": 3`), "h.2.ln_1.weight is missing"},
		{"gpt2", "config.json", swap(`"n_embd": 20`, `"n_embd": 2000000`), "has the shape [20]"},
		{"gpt2", "config.json", swap(`811`, `800`), "more tokens than"},
		{"gpt2", "config.json", swap(`gelu_new`, `relu`), `activation "relu"`},
		{"gpt2", "config.json", swap(`"tie_word_embeddings": true`, `"tie_word_embeddings": false`), "lm_head.weight is missing"},
		{"gpt2", "tokenizer.json", swap(`"type":"ByteLevel"`, `"type":"Digits"`), "Digits) is not supported"},
		{"gpt2", "model.safetensors", func(d []byte) []byte { return d[:len(d)/2] }, "is damaged: it holds"},
		{"gpt2", "model.safetensors", func([]byte) []byte { return []byte("version https://git-lfs") }, "git lfs pull"},
		{"gpt2", "model.safetensors", swap(`"F32"`, `"I32"`), "its numbers are I32"},
		{"gpt2", "model.safetensors", last(float32(math.NaN())), "it holds NaN"},
		{"bert", "config.json", swap(`"bert"`, `"deberta"`), `model_type "deberta"`},
		{"mpnet", "config.json", swap(`"pad_token_id": 1`, `"pad_token_id": 200`), "no position for text"},
		{"mpnet", "vocab.txt", swap("</s>", "end"), `the vocabulary lacks "</s>"`},
		{"mpnet", "tokenizer_config.json", swap(`{`, `{"tokenizer_class": "BertJapaneseTokenizer",`), "cannot build a BertJapanese"},
		{"roberta-emotions", "merges.txt", remove, "has no tokenizer.json"},
		{"roberta-emotions", "config.json", swap("ForSequenceClassification", "ForMaskedLM"), "no trained classification head"},
		{"roberta-emotions", "model.safetensors", swap("out_proj.weight", "out_proj.unused"), "its weights include none"},
		{"roberta-emotions", "config.json", swap(`"2": `, `"3": `), "no name for label 2"},
		{"bert", "modules.json", swap(`.Normalize`, `.Dense`), "has a Dense module"},
		{"bert", "1_Pooling/config.json", swap(`"cls"`, `"median"`), `mode "median"`},
		{"bert", "1_Pooling/config.json", remove, "is missing"},
		{"bert", "tokenizer_config.json", swap(`128`, `2`), "no room"},
	} {
		source, err := find(edited(t, c.model, c.file, c.edit))
		if err == nil {
			err = use(t, c.model, source)
			if source.Digest == Must(find("testdata/"+c.model)).Digest {
				t.Errorf("%s is not in the digest", c.file)
			}
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %s: got %v, want %q", c.file, c.model, err, c.want)
		}
	}
}

func TestAFolderEditedAfterItWasKeyedIsRefused(t *testing.T) {
	dir := edited(t, "gpt2", "vocab.txt", func([]byte) []byte { return []byte("unused") })
	source, path := Must(find(dir)), filepath.Join(dir, "model.safetensors")
	if source.Digest != Must(find("testdata/gpt2")).Digest {
		t.Error("a file that tokenizer.json replaces changed the digest")
	}
	data := Must(os.ReadFile(path))
	data[len(data)-4] ^= 1
	Must(0, os.WriteFile(path, data, 0o644))
	if err := use(t, "gpt2", source); err == nil || !strings.Contains(err.Error(), "changed during the run") {
		t.Errorf("got %v", err)
	}
}

func TestTruncateDimKeepsTheFirstNumbers(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.CopyFS(dir, os.DirFS("testdata/bert")),
		os.WriteFile(filepath.Join(dir, "config_sentence_transformers.json"), []byte(`{"truncate_dim": 5}`), 0o666)); err != nil {
		t.Fatal(err)
	}
	short, texts := Must(neural.OpenEncoder(t.Context(), Must(find(dir)), 30)), tiny().Models["bert"].Texts
	defer short.Close()
	whole := Must(encoder(t, 30).Embed(t.Context(), Cores(1), texts))
	for i, got := range Must(short.Embed(t.Context(), Cores(1), texts)) {
		if !slices.Equal(got, whole[i][:5]) {
			t.Errorf("text %d: got %v, want %v", i, got, whole[i][:5])
		}
	}
}
