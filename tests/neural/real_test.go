//go:build services

// Package neural checks the local models on real weights, which it downloads.
package neural

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/corpus"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/hub"
	"github.com/flow/flow/internal/neural"
	"github.com/flow/flow/internal/neural/neuraltest"
	"github.com/flow/flow/internal/neural/token"
)

var oracleFile = flag.String("oracle", "real.json", "large.json checks RoBERTa and XLM-RoBERTa, which are 1.6 GB")

func TestRealModelsMatchHuggingFace(t *testing.T) {
	oracle := neuraltest.Read("../../internal/neural/testdata/" + *oracleFile)
	stories := readStories(t)
	if len(stories) != 92 {
		t.Fatalf("read %d stories", len(stories))
	}
	for name, want := range oracle.Models {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, err := neural.Find(t.Context(), hub.FromEnv(), ".", name, "")
			if err != nil {
				t.Fatal(err)
			}
			tokenizer := oracle.Check(t, name, source)
			if want.Stories == nil {
				return
			}
			for id, text := range stories {
				ids := strings.Trim(fmt.Sprint(token.IDs(tokenizer.Encode(text))), "[]")
				if got := fmt.Sprintf("%x", sha256.Sum256([]byte(ids)))[:16]; got != want.Stories[id] {
					t.Errorf("%s has other tokens; if its text has changed, run oracle.py again", id)
				}
			}
		})
	}
}

// reader gives a corpus the files as they are on disk.
type reader struct{ *testing.T }

func (reader) Dir() string                       { return "../../corpus" }
func (reader) Offline() bool                     { return true }
func (r reader) Warn(format string, args ...any) { r.Errorf(format, args...) }

func (r reader) Snapshot(name string) (stage.Value, error) {
	return stage.FromFile(filepath.Join(r.Dir(), name)), nil
}

func (reader) Download(_ string, fetch func() ([]byte, error)) (stage.Value, error) {
	data, err := fetch()
	return stage.FromBytes(data), err
}

func readStories(t *testing.T) map[string]string {
	t.Setenv("FLOW_MIRROR", filepath.Join(os.Getenv("FLOW_SHARED"), "data", "gutenberg"))
	source, stories := corpus.Kind().New().(*corpus.Corpus), map[string]string{}
	source.Manifest = "manifest.yaml"
	neuraltest.Must(source.Files(reader{}.Dir()))
	neuraltest.Must(0, source.Entries(t.Context(), reader{t}, func(e stage.Entry) error {
		if e.Err == nil {
			stories[e.ID] = neuraltest.Must(neuraltest.Must(source.Prepare(e.Value, e.Recipe)).Text())
		}
		return e.Err
	}))
	return stories
}
