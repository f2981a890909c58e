package models

import (
	"slices"
	"testing"

	"github.com/flow/flow/engine/stage"
)

func TestEachSampleAndAttemptHasItsOwnSeed(t *testing.T) {
	fx := newFixture(t, always(answer{Content: "no idea"}))
	fx.config.ExtraBody = map[string]any{"seed": 7.0}
	first, second := score("a"), score("a")
	second.Sample = 2
	fx.run(Options{}, 6, first, second)
	var seeds []int64
	for _, call := range fx.server.Calls() {
		seeds = append(seeds, call.Body.Get("seed").Int())
	}
	if slices.Sort(seeds); !slices.Equal(seeds, []int64{7, 8, 9, 1007, 1008, 1009}) {
		t.Errorf("seeds: %v", seeds)
	}
}

func TestAnOptionalFieldInAnotherCaseIsKeptAndChecked(t *testing.T) {
	request := stage.Request{
		Prompt: "a", Schema: []byte(`{"properties":{"x":{"type":"integer"},"y":{}}}`), Mend: true, Attempts: 1,
	}
	for content, want := range map[string]string{`{"X":1,"y":2}`: `{"x":1,"y":2}`, `{"X":"many","y":2}`: ""} {
		if r := newFixture(t, always(answer{Content: content})).run(Options{}, 1, request).replies[0]; string(r.JSON) != want {
			t.Errorf("%s: %+v", content, r)
		}
	}
}
