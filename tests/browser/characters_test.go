//go:build services

package browser

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// The models have random weights, so the characters are nonsense. The page must still agree with the tables.
const charactersProject = `
-- flow.hcl --
corpus "stories" { files = "*.txt" }

model "tiny" {
  for_each = toset(["bert-entities", "distilbert-sentiment"])

  provider = "local"
  name     = "%s/${each.key}"
}

stage "segment" "bins" {
  input = corpus.stories
  bins  = 4
}

stage "classify" "tone" {
  input = segment.bins
  model = model.tiny["distilbert-sentiment"]
}

stage "classify" "people" {
  input      = segment.bins
  model      = model.tiny["bert-entities"]
  characters = true
}
-- tide.txt --
Ann Lee came down to the harbour. The tide was out, and Tom had gone.

Nobody spoke of it. Mr. Gray counted the boats twice, and then went home.

The lamp went out at ten. She waited, and counted the steps on the stair.

In the morning Tom came back. Ann did not ask where he had been.
`

func TestCharactersAlongTheCurve(t *testing.T) {
	models, _ := filepath.Abs("../../internal/neural/testdata")
	dir := project(t, fmt.Sprintf(charactersProject, filepath.ToSlash(models)))
	flow(t, dir, "run")
	b := open(t)
	b.Size(1280, 800)
	b.Go(serve(t, dir) + "/stories/tide")
	b.Shows("#drawn", "p_negative")

	const names = `[...document.querySelectorAll(".presences li%s > span")].map(s => s.firstChild.textContent.trim())`
	drawn, characters := eval[[]string](b, names, ""), column(b, dir, "classify.people.characters", "character")
	if len(drawn) < 2 || !slices.Equal(drawn, characters[:min(8, len(characters))]) {
		t.Fatalf("the page draws %q of %q", drawn, characters)
	}
	b.Shows(`[aria-label="Characters"] th`, "character")
	b.Shows(`[aria-label="Characters"] td`, characters[0])
	named, in := column(b, dir, "classify.people.mentions", "character"), column(b, dir, "classify.people.mentions", "segment")
	for segment := 1; segment <= 4; segment++ {
		b.Point("#curve", (float64(segment)-0.5)/4)
		b.Shows("#readout", fmt.Sprintf("segment %d of 4", segment))
		want := slices.DeleteFunc(slices.Clone(drawn), func(name string) bool {
			for i := range named {
				if named[i] == name && in[i] == strconv.Itoa(segment) {
					return false
				}
			}
			return true
		})
		if got := eval[[]string](b, names, ".present"); !slices.Equal(got, want) {
			t.Errorf("segment %d shows %q as present, want %q", segment, got, want)
		}
	}
}
