package models

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/store"
)

// The bodies here have the fields and codes that each service documents. Their prose is ours.

func TestRepliesThatAreNoSuccess(t *testing.T) {
	message := func(rest string) answer {
		return answer{Body: `{"content":[{"type":"text","text":"{\"score\":3}"}],` + rest + `}`}
	}
	for name, c := range map[string]struct {
		provider string
		answer   answer
		sent     int
		status   stage.Status
		problem  string
	}{
		"Gemini's recitation": {
			"openai", answer{Content: three, Finish: "content_filter: RECITATION"}, 1, stage.StatusFiltered, "RECITATION",
		},
		"Gemini's own word": {"openai", answer{Content: three, Finish: "SAFETY"}, 1, stage.StatusFiltered, "SAFETY"},
		"an unknown reason": {"openai", answer{Content: three, Finish: "OTHER"}, 3, stage.StatusInvalid, "OTHER"},
		"a schema that was not enforced": {
			"anthropic", message(`"stop_reason":"schema_enforcement_failed"`), 3, stage.StatusInvalid, "schema_enforcement",
		},
		"a refusal's details": {
			"anthropic", message(`"stop_reason":"refusal","stop_details":{"category":"bio","explanation":"Not this."}`),
			1, stage.StatusRefused, "bio: Not this.",
		},
		"OpenRouter's moderation": {
			"openai", answer{Status: 403, Body: `{"error":{"code":403,"message":"Flagged.","metadata":{"reasons":["violence"]}}}`},
			1, stage.StatusFiltered, "Flagged.",
		},
		"OpenRouter's guardrail": {
			"openai", answer{Status: 403, Body: `{"error":{"code":403,"message":"Request blocked: it seems to be an injection"}}`},
			1, stage.StatusFiltered, "injection",
		},
		"OpenRouter's refusal": {
			"openai", answer{Status: 403, Body: `{"error":{"code":403,"message":"No.","metadata":{"error_type":"refusal"}}}`},
			1, stage.StatusRefused, "No.",
		},
		"OpenRouter's truncation": {
			"openai", answer{Status: 400, Body: `{"error":{"code":400,"metadata":{"error_type":"max_tokens_exceeded"}}}`},
			1, stage.StatusTruncated, "max_tokens",
		},
		"OpenAI's truncation": {
			"openai", answer{Status: 400, Body: `{"error":{"message":"Could not finish the message within max_tokens."}}`},
			1, stage.StatusTruncated, "max_tokens",
		},
		"a fenced answer, and a comment": {
			"openai", answer{Content: "```json\n" + three + "\n```\nA dull one gets {\"score\": 1}."}, 1, stage.StatusOK, "",
		},
		"two answers": {"openai", answer{Content: three + ` A dull one gets {"score": 1}.`}, 3, stage.StatusInvalid, "two answers"},
		"two fences": {
			"openai", answer{Content: "```" + three + "``` or ```{\"score\": 1}```"}, 3, stage.StatusInvalid, "two answers",
		},
		"two answers, one misspelt": {"openai", answer{Content: `{"Score": 1}, not ` + three}, 3, stage.StatusInvalid, "two answers"},
		"one field twice":           {"openai", answer{Content: `{"score": 1, "score": 3}`}, 3, stage.StatusInvalid, "two answers"},
		"one answer twice":          {"openai", answer{Content: three + ` So: {"score":3}`}, 1, stage.StatusOK, ""},
	} {
		t.Run(name, func(t *testing.T) {
			fx, request := newFixture(t, always(c.answer)), score("a")
			fx.config.Provider, request.Mend = c.provider, true
			for _, sent := range []int{c.sent, 0} {
				if got := fx.run(Options{}, sent, request).replies[0]; got.Status != c.status ||
					!strings.Contains(got.Problem, c.problem) || strings.Contains(string(got.JSON), "3") != got.Usable() {
					t.Errorf("got %+v", got)
				}
			}
		})
	}
}

func TestErrorsThatNoRetryMends(t *testing.T) {
	for body, c := range map[string]struct {
		status int
		want   string
	}{
		`{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`: {429, "spending limit"},
		`{"error":{"code":"project_spend_limit_exceeded"}}`:                                             {429, "spending limit"},
		`{"error":{"code":"credit_balance_exhausted"}}`:                                                 {429, "no credit"},
		`[{"error":{"code":400,"message":"Send a valid API key."}}]`:                                    {400, "check the key"},
		`<html>Request blocked</html>`:                                                                  {403, "check the key"},
	} {
		fx := newFixture(t, always(answer{Status: c.status, Body: body}))
		fx.config.APIKeyEnv = "OPENAI_API_KEY"
		o := fx.try(Options{}, score("a"))
		if wantError(t, o.err, true, c.want); o.sent != 1 {
			t.Errorf("%s was asked for %d times", body, o.sent)
		}
	}
}

func TestAnErrorInsideAChoiceKeepsItsMessage(t *testing.T) {
	fx := newFixture(t, always(answer{
		Body: `{"choices":[{"finish_reason":"error","message":{"content":"{"},"error":{"code":502,"message":"It hung up."}}]}`,
	}))
	wantError(t, fx.try(Options{}, score("a")).err, false, "It hung up.")
}

func TestAListGoesToOpenAIInsideAnObject(t *testing.T) {
	fx := newFixture(t, always(answer{Content: `{"whole_reply": [1, 2]}`}))
	request := stage.Request{Prompt: "a", Schema: json.RawMessage(`{"type":"array","items":{"type":"integer"}}`)}
	got := fx.run(Options{}, 1, request).replies[0]
	if sent := fx.server.Calls()[0].Schema; string(got.JSON) != "[1, 2]" || sent.Get("type").Str != "object" {
		t.Errorf("sent %s, and got %+v", sent.Raw, got)
	}
}

func TestReasoningThatUsesUpTheLimitStopsTheRun(t *testing.T) {
	fx := newFixture(t, always(answer{Null: true, Reasoning: "Let me think", Finish: "length"}))
	o := fx.try(Options{}, scores(300)...)
	if wantError(t, o.err, true, `max_tokens = 20`); o.sent > minTruncations+2*fx.config.Concurrency {
		t.Errorf("%d calls", o.sent)
	}
	wantError(t, o.err, true, `reasoning_effort = "none"`)

	// A few such rows cost one call each, and stop nothing.
	fx = newFixture(t, func(c asked) answer {
		if c.Number%4 == 0 {
			return answer{Null: true, Finish: "length"}
		}
		return answer{}
	})
	fx.config.Concurrency = 1
	fx.run(Options{}, 40, scores(40)...)
}

func TestAnAttemptThatAReleasePaidForStillCounts(t *testing.T) {
	fx := newFixture(t, always(answer{Null: true, Finish: "length"}))
	fx.run(Options{}, 1, score("a"))
	entries, _ := calls.List(fx.store, "")
	second := *entries[0].Request
	second.Attempt, second.After = 2, entries[0].ID().String()
	key, _ := second.Key()
	fx.writeFile(fmt.Appendf(nil, "{\"flow_calls\":1}\n{\"request\":%q,\"content\":%q}\n", key.String(), three))
	if got := fx.run(Options{}, 0, score("a")).replies[0]; got.Text != three {
		t.Errorf("got %+v", got)
	}
}

func TestTheCacheIsUsedAndPriced(t *testing.T) {
	for provider, c := range map[string]struct {
		body, marker string
		readPrice    *float64
	}{
		"openai": {
			`{"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":7000,"completion_tokens":10,` +
				`"prompt_tokens_details":{"cached_tokens":4000,"cache_write_tokens":2000}}}`,
			"messages.0.content.0.prompt_cache_breakpoint.mode", new(0.2),
		},
		"anthropic": {
			`{"content":[{"type":"text","text":"a"}],"usage":{"input_tokens":1000,"output_tokens":10,` +
				`"cache_read_input_tokens":4000,"cache_creation_input_tokens":2000}}`,
			"system.0.cache_control.type", nil,
		},
	} {
		fx := newFixture(t, always(answer{Body: c.body}))
		fx.config.Provider, fx.config.Name, fx.config.CacheReadPrice = provider, "gpt-6-luna", c.readPrice
		fx.config.InputPrice, fx.config.OutputPrice = new(2.0), new(10.0)
		request := stage.Request{System: strings.Repeat("Code this. ", 500), Prompt: "a", MaxTokens: 10}
		// Its 5,765 tokens at most cost $0.0116 at the input price, and $0.0145 if all are written to the cache.
		wantError(t, fx.try(Options{Budget: parseBudget(t, "$0.013")}, request).err, true, "needs a larger budget")
		const want = (1000*2 + 4000*0.2 + 2000*2.5 + 10*10) / 1e6
		if got := *fx.run(Options{}, 1, request).client.Counts().Cost; math.Abs(got-want) > 1e-12 {
			t.Errorf("%s cost %v, want %v", provider, got, want)
		}
		fx.run(Options{}, 1, stage.Request{System: "Be brief.", Prompt: "a"})
		if sent := fx.server.Calls(); !sent[0].Body.Get(c.marker).Exists() || strings.Contains(sent[1].Body.Raw, "cache") {
			t.Errorf("%s: only the long system message should be marked: %s", provider, sent[1].Body.Raw)
		}
		book := request.System + "\n"
		fx.run(Options{}, 1, stage.Request{Prompt: book + "a row", SharedPrefix: len(book)})
		if parts := fx.server.Calls()[2].Body.Get("messages.0.content").Array(); len(parts) != 2 ||
			!strings.Contains(parts[0].Raw, "cache") || parts[1].Get("text").Str != "a row" {
			t.Errorf("%s: a codebook in the prompt was sent in %d parts", provider, len(parts))
		}
		fx.run(Options{}, 0, stage.Request{Prompt: book + "a row"})
	}
}

func TestABatchOverTheQuotaIsSplit(t *testing.T) {
	fx := newFixture(t, nil)
	fx.config.Batch = true
	fx.server.LimitBatches(6)
	fx.run(Options{}, 20, scores(20)...)
	fx.wantWarning("sending 5 calls at a time")
}

func TestAPlanLeavesOutASubmittedBatch(t *testing.T) {
	fx := newFixture(t, nil)
	fx.config.Batch = true
	fx.server.HideBatches(true)
	wantError(t, fx.try(Options{}, scores(3)...).err, true, "does not know batch")
	if got := fx.try(Options{DryRun: true}, scores(5)...).client.Forecasts()["prompt.p"]; got.Calls != 2 {
		t.Errorf("%+v", got)
	}
}

func TestASecondModelStopsTheRun(t *testing.T) {
	fx := newFixture(t, always(answer{Served: "march"}))
	first := fx.run(Options{}, 2, scores(2)...)
	fx.server.SetScript(always(answer{Served: "may"}))
	fx.config.Concurrency = 1
	cl := fx.open(Options{})
	cl.Current(first.uses)
	_, err := fx.task(cl).Ask("model", scores(50)[2:]...)
	if wantError(t, err, true, `"march" and "may"`); cl.Counts().Live > 3 {
		t.Errorf("%d calls", cl.Counts().Live)
	}
}

func TestARetirementReachesColleagues(t *testing.T) {
	mine, yours := newFixture(t, always(answer{Content: three})), newFixture(t, nil)
	remote := map[store.Digest][][]byte{}
	share := func(from, to *fixture, want calls.State) {
		t.Helper()
		err := calls.Export(from.store, func(key store.Digest, data []byte) error {
			remote[key] = append(remote[key], slices.Clone(data))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, st := range []store.ReadWriter{to.store, from.store, newStore(t)} {
			_, err := calls.Import(st, remote)
			if entries, _ := calls.List(st, ""); err != nil || (entries[0].State == calls.Retired) != (want == calls.Retired) {
				t.Fatalf("the reply is %s, want %s: %v", entries[0].State, want, err)
			}
		}
	}
	retire := func(fx *fixture, undo bool) {
		entries, _ := calls.List(fx.store, "")
		if err := calls.Retire(fx.store, entries[:1], undo); err != nil {
			t.Fatal(err)
		}
	}
	mine.run(Options{}, 1, score("a"))
	share(mine, yours, calls.Current)
	retire(mine, false)
	share(mine, yours, calls.Retired)
	retire(yours, true)
	share(yours, mine, calls.Current)
	retire(mine, false)
	mine.run(Options{}, 1, score("a")) // the model gives the same reply again
	share(mine, yours, calls.Current)
	yours.run(Options{}, 0, score("a"))
}
