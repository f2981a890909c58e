package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/llm/llmtest"
	"github.com/flow/flow/store"
)

const three = `{"score": 3}`

func TestWhatServersReallySend(t *testing.T) {
	good := answer{Content: three}
	filter := `{"error":{"code":"content_filter","message":"The response was filtered","innererror":{"code":"ResponsibleAIPolicyViolation"}}}`
	moderation := `{"error":{"code":403,"message":"small requires moderation. Your input was flagged for \"violence\""}}`
	for name, c := range map[string]struct {
		// answers are given in turn, and the last from then on.
		answers []answer
		sent    int
		status  stage.Status
		warning string
	}{
		"rate limit": {
			answers: []answer{{Status: 429, Header: http.Header{"Retry-After-Ms": {"5"}}}, {Status: 429}, good}, sent: 3,
		},
		"server errors": {
			answers: []answer{{Status: 500}, {Status: 502, Body: "<html>Bad gateway"}, {Status: 529}, good}, sent: 4,
		},
		"slow gateway": {
			answers: []answer{
				{Status: 504, Body: "Too long a wait"}, {Status: 408, Body: "It took too long"}, good,
			}, sent: 3,
		},
		"cut connection":        {answers: []answer{{Cut: true}, good}, sent: 2},
		"garbled body":          {answers: []answer{{Body: `{"choices":[`}, {Body: `{"choices":[]}`}, good}, sent: 3},
		"error with status 200": {answers: []answer{{Body: `{"error":{"code":502,"message":"upstream"}}`}, good}, sent: 2},

		"schema unenforced":  {answers: []answer{{Content: `{"score": 9}`}, {Content: `{"mark": 3}`}, good}, sent: 3},
		"never valid":        {answers: []answer{{Content: "Three, I think."}}, sent: 3, status: stage.StatusInvalid},
		"fenced":             {answers: []answer{{Content: "```json\n" + three + "\n```"}}, sent: 1},
		"prose around":       {answers: []answer{{Content: "Here [1] it is: " + three + " Hope that helps {!}"}}, sent: 1},
		"extra braces":       {answers: []answer{{Content: "{" + three + "}}"}}, sent: 1},
		"think, paired":      {answers: []answer{{Content: `<think>{"score": 5}?</think>` + three}}, sent: 1},
		"think, close only":  {answers: []answer{{Content: `maybe {"score": 5}</think>` + three}}, sent: 1},
		"think, unclosed":    {answers: []answer{{Content: `<think>{"score": 5}`}}, sent: 3, status: stage.StatusInvalid},
		"null content":       {answers: []answer{{Null: true}}, sent: 3, status: stage.StatusInvalid},
		"answer as thinking": {answers: []answer{{Null: true, Reasoning: three}}, sent: 1, warning: "reasoning parser"},
		"draft in thinking": {
			answers: []answer{{Null: true, Reasoning: "perhaps " + three}}, sent: 3, status: stage.StatusInvalid,
			warning: "reasoning parser",
		},

		"truncated once": {answers: []answer{{Content: `{"sco`, Finish: "length"}, good}, sent: 2},
		"truncated always": {
			answers: []answer{{Content: `Say ` + three + `, or`, Finish: "length"}}, sent: 3, status: stage.StatusTruncated,
		},
		"whole, then padding": {answers: []answer{{Content: three + "\n\n\n", Finish: "length"}}, sent: 1},
		"cap ignored": {
			answers: []answer{{Content: three, OutputTokens: 422}}, sent: 1, warning: "422 tokens under a cap of 20",
		},
		"refusal":         {answers: []answer{{Refusal: "I can't."}}, sent: 1, status: stage.StatusRefused},
		"filter as a 400": {answers: []answer{{Status: 400, Body: filter}}, sent: 1, status: stage.StatusFiltered},
		"filter as a 403": {answers: []answer{{Status: 403, Body: moderation}}, sent: 1, status: stage.StatusFiltered},
		"filter as a finish": {
			answers: []answer{{Null: true, Finish: "content_filter"}}, sent: 1, status: stage.StatusFiltered,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, func(call asked) answer { return c.answers[min(call.Try, len(c.answers))-1] })
			want := three
			if c.status == "" {
				c.status = stage.StatusOK
			} else {
				want = ""
			}
			for _, sent := range []int{c.sent, 0} {
				if got := fx.run(Options{}, sent, score("a")).replies[0]; got.Status != c.status ||
					string(got.JSON) != want || (got.Problem == "") != got.Usable() {
					t.Errorf("got %+v, want %s %s", got, c.status, want)
				}
				if sent > 0 && c.warning != "" {
					fx.wantWarning(c.warning)
				}
			}
		})
	}
}

func TestAReplyIsRecordedAsItCame(t *testing.T) {
	for _, a := range []answer{{Content: "hm</think>" + three}, {Null: true, Reasoning: three}} {
		fx := newFixture(t, always(a))
		fx.run(Options{}, 1, score("a"))
		entries, err := calls.List(fx.store, fx.file)
		if err != nil || len(entries) != 1 {
			t.Fatalf("%d records: %v", len(entries), err)
		}
		if got := entries[0].Answer; (got.Content == nil) != a.Null || (!a.Null && *got.Content != a.Content) ||
			got.Reasoning != a.Reasoning {
			t.Errorf("recorded %+v of %+v", got, a)
		}
	}
}

func TestTheCapGoesUnderTheNameThatTheServerReads(t *testing.T) {
	for _, c := range []struct{ provider, setting, want string }{
		{"openai", "auto", "max_tokens"}, // not OpenAI's own address, so perhaps Ollama
		{"openai", "max_completion_tokens", "max_completion_tokens"},
		{"azure", "auto", "max_completion_tokens"},
	} {
		fx := newFixture(t, nil)
		fx.config.Provider, fx.config.MaxTokensField = c.provider, c.setting
		fx.run(Options{}, 1, score("a"))
		if body := fx.server.Calls()[0].Body; body.Get(c.want).Int() != 20 || strings.Count(body.Raw, `"max_`) != 1 {
			t.Errorf("%v sent %s", c, body.Raw)
		}
	}
}

func TestRetryAfterIsObeyedAndShown(t *testing.T) {
	fx := newFixture(t, func(c asked) answer {
		return map[bool]answer{true: {Status: 429, Header: http.Header{"Retry-After": {"0.1"}}}}[c.Try == 1]
	})
	fx.run(Options{}, 2, score("a"))
	if sent := fx.server.Calls(); sent[1].Began.Sub(sent[0].Began) < 100*time.Millisecond {
		t.Error("it did not wait")
	}
	fx.wantWarning("; waiting")
}

func TestAHangTimesOut(t *testing.T) {
	fx := newFixture(t, func(c asked) answer { return answer{Hang: c.Try == 1} })
	fx.config.Timeout = 0.3
	if o := fx.try(Options{}, score("a")); o.err != nil || o.sent < 2 {
		t.Errorf("%d sent: %v", o.sent, o.err)
	}
}

func TestTheModelIsToldWhatWasWrong(t *testing.T) {
	fx := newFixture(t, func(c asked) answer { return answer{Content: []string{`{"score": 2}`, three}[c.Try-1]} })
	request := score("a")
	ask := func(complaint string, sent int) {
		request.Check = func(reply stage.Reply) error {
			return map[bool]error{true: errors.New(complaint)}[reply.Text != three]
		}
		if got := fx.run(Options{}, sent, request).replies[0]; got.Attempts != 2 || got.Text != three {
			t.Errorf("got %+v", got)
		}
	}
	ask("it is even", 2)
	if prompt := fx.server.Calls()[1].Prompt; !strings.Contains(prompt, `{"score": 2}`) ||
		!strings.Contains(prompt, "it is even") {
		t.Errorf("second prompt: %s", prompt)
	}
	ask("a reworded complaint", 0)
}

func TestASilentlyCutPromptIsFlagged(t *testing.T) {
	fx := newFixture(t, always(answer{InputTokens: 2050}))
	o := fx.run(Options{}, 2, score(strings.Repeat("word ", 6000)), score(strings.Repeat("word ", 1500)))
	if o.replies[0].Status != stage.StatusPromptCut || o.replies[0].JSON != nil || o.replies[0].Usable() ||
		o.replies[1].Status != stage.StatusOK {
		t.Errorf("got %+v", o.replies)
	}
	fx.wantWarning("cut long prompts")
	chinese := score(strings.Repeat("他推开门。", 3000))
	if got := fx.run(Options{}, 1, chinese).replies[0].Status; got != stage.StatusPromptCut {
		t.Errorf("a cut text without spaces is %s", got)
	}
	fx.run(Options{RetryFailed: true}, 1, chinese)
	fx.server.SetScript(nil)
	if got := fx.run(Options{RetryFailed: true}, 1, chinese).replies[0].Status; got != stage.StatusOK {
		t.Errorf("with a larger context it is %s", got)
	}
}

func TestAPermanentFailureStopsTheRunAtOnce(t *testing.T) {
	for want, a := range map[string]answer{
		"check the key": {
			Status: 401, Body: `{"error":{"message":"Incorrect API key provided: ` + testKey + `"}}`,
		},
		"name and base_url":      {Status: 404, Body: `{"object":"error","message":"The model small does not exist."}`},
		"check the model's name": {Status: 400, Body: `{"error":{"message":"small is not a valid model ID"}}`},
		"no credit":              {Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`},
		"max_tokens_field":       {Status: 400, Body: `{"error":{"code":"unsupported_parameter","param":"max_tokens"}}`},
		"a wait of 24h":          {Status: 429, Header: http.Header{"Retry-After": {"86400"}}},
		"redirects":              {Status: 307, Header: http.Header{"Location": {"/elsewhere"}}},
		"web page":               {Body: "<html>", Header: http.Header{"Content-Type": {"text/html"}}},
		"10 calls in a row":      {Status: 400},
	} {
		fx := newFixture(t, always(a))
		fx.config.APIKeyEnv = "OPENAI_API_KEY"
		o := fx.try(Options{}, scores(1000)...)
		wantError(t, o.err, true, want)
		if o.sent > fx.config.Concurrency+maxConsecutiveFailures || strings.Contains(o.err.Error(), testKey) {
			t.Errorf("%d requests, then: %v", o.sent, o.err)
		}
	}
}

func TestAServerThatIsNotThere(t *testing.T) {
	fx, gone := newFixture(t, nil), llmtest.New(nil)
	gone.Close()
	fx.config.BaseURL = strings.Replace(gone.URL, "//", "//me:hunter2@", 1)
	err := fx.try(Options{}, scores(100)...).err
	wantError(t, err, true, "cannot reach the server")
	if strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

func TestAMissingKeyIsNamedOnlyWhenNeeded(t *testing.T) {
	fx := newFixture(t, nil)
	fx.run(Options{}, 1, score("a"))
	fx.config.APIKeyEnv = "FLOW_TEST_ABSENT_KEY"
	fx.run(Options{}, 0, score("a"))
	wantError(t, fx.try(Options{}, score("b")).err, true, "set FLOW_TEST_ABSENT_KEY")
}

func TestOneCallsFailureSparesTheRest(t *testing.T) {
	for want, a := range map[string]answer{
		"maximum context length": {
			Status: 400, Body: `{"error":{"message":"This model's maximum context length is 4096 tokens"}}`,
		},
		"too large to process": {Status: 500, Body: `{"error":{"message":"input is too large to process"}}`},
		"quota for a minute": {
			Status: 429, Body: `{"error":{"message":"Request too large for small on tokens per min"}}`,
		},
		"tried 9 times": {Status: 500},
	} {
		fx := newFixture(t, func(c asked) answer { return map[bool]answer{true: a}[c.Question == "passage 0"] })
		wantError(t, fx.try(Options{}, scores(30)...).err, false, want)
		fx.server.SetScript(nil)
		fx.run(Options{}, 1, scores(30)...)
	}
}

func TestNoKeyIsRecorded(t *testing.T) {
	fx := newFixture(t, func(c asked) answer { return answer{Content: "You sent " + c.Header.Get("Authorization")} })
	fx.config.APIKeyEnv = "OPENAI_API_KEY"
	if got := fx.run(Options{}, 1, stage.Request{Prompt: "a"}).replies[0].Text; got != "You sent Bearer [key]" {
		t.Errorf("got %q", got)
	}
	_ = fx.store.ScanRecords(func(_ store.Digest, data []byte) error {
		if bytes.Contains(data, []byte(testKey)) {
			t.Errorf("recorded: %s", data)
		}
		return nil
	})
}

func TestLimitsHoldAcrossTasks(t *testing.T) {
	fx := newFixture(t, always(answer{Delay: 5 * time.Millisecond}))
	fx.config.Concurrency = 3
	cl, done, idled := fx.open(Options{}), make(chan error), make(chan bool, 10)
	for _, part := range [][]stage.Request{scores(30)[:15], scores(30)[15:], nil} {
		session := fx.task(cl)
		session.idle = func() func() { return func() { idled <- true } }
		go func() {
			_, err := session.Ask("model", part...)
			done <- err
		}()
	}
	if err := errors.Join(<-done, <-done, <-done); err != nil || fx.server.Peak() > 3 || len(idled) != 2 {
		t.Errorf("peak %d, %d tasks gave up their slots: %v", fx.server.Peak(), len(idled), err)
	}
	fx.config.TokensPerMinute = 20
	wantError(t, fx.try(Options{}, score("new")).err, false, "can never fit tokens_per_minute")
}

func TestAStopKeepsTheRepliesInFlight(t *testing.T) {
	slowIsOut := make(chan bool)
	fx := newFixture(t, func(c asked) answer {
		if c.Question == "slow" {
			close(slowIsOut)
			return answer{Delay: 100 * time.Millisecond}
		}
		<-slowIsOut
		return answer{Status: 401}
	})
	cl := fx.open(Options{})
	go func() { _, _ = fx.task(cl).Ask("model", score("slow")) }()
	_, err := fx.task(cl).Ask("model", score("a"))
	if wantError(t, err, true, "401"); cl.Counts().Live != 1 {
		t.Error("the run was told to stop while a reply was on its way")
	}
}

func TestAnInterruptionKeepsTheRepliesInFlight(t *testing.T) {
	fx := newFixture(t, nil)
	fx.config.Concurrency = 1
	cl := fx.open(Options{})
	session := fx.task(cl)
	ctx, interrupt := context.WithCancel(t.Context())
	session.ctx = ctx
	fx.server.SetScript(func(asked) answer {
		interrupt()
		for waiting := false; !waiting; time.Sleep(time.Millisecond) {
			_, waiting = cl.warned.Load(topic{problem: "interrupted"})
		}
		return answer{}
	})
	if _, err := session.Ask("model", scores(5)...); !errors.Is(err, context.Canceled) || len(fx.server.Calls()) != 1 {
		t.Fatalf("%d sent: %v", len(fx.server.Calls()), err)
	}
	fx.server.SetScript(nil)
	fx.run(Options{}, 4, scores(5)...)
}

func TestAResumedRunGetsPastWhatTheServerRefuses(t *testing.T) {
	fx := newFixture(t, func(c asked) answer {
		if strings.HasPrefix(c.Prompt, "bad") {
			return answer{Status: 400}
		}
		return answer{}
	})
	fx.config.Concurrency = 1
	done := fx.run(Options{}, 50, scores(50)...)
	cl := fx.open(Options{})
	if !cl.Current(done.uses) {
		t.Fatal("the finished calls are not current")
	}
	for i := 1; i <= 15; i++ {
		_, err := fx.task(cl).Ask("model", score(fmt.Sprint("bad ", i)))
		wantError(t, err, i == 15, "400")
	}
}

func TestAModelThatCopiesItsBadReplyGetsAFreshStart(t *testing.T) {
	for temperature, want := range map[float64]stage.Status{0.8: stage.StatusOK, 0: stage.StatusInvalid} {
		fx := newFixture(t, func(c asked) answer {
			if c.Try == 1 || strings.Contains(c.Prompt, "gibberish") {
				return answer{Content: "gibberish"}
			}
			return answer{}
		})
		request := score("passage")
		request.Temperature = temperature
		if got := fx.run(Options{}, 3, request).replies[0].Status; got != want {
			t.Errorf("at temperature %g: %s, want %s", temperature, got, want)
		}
	}
}
