package models

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/llm"
)

func rating() stage.Request {
	return stage.Request{Prompt: "Rate it.", Prefill: "Suspense: ", Choices: []string{"1", "2", "3"}}
}

func TestProbabilitiesAreRecordedAndReplayed(t *testing.T) {
	for _, batch := range []bool{false, true} {
		fx := newFixture(t, always(answer{Tokens: map[string]float64{"2": 0.4, " 2": 0.2, "3": 0.2, "The": 0.2}}))
		fx.config.Batch = batch
		live := fx.run(Options{}, 1, rating())
		call := fx.server.Calls()[0]
		if call.Question != "Rate it." || call.Prefill != "Suspense: " || fmt.Sprint(call.Choices) != "[1 2 3]" ||
			call.Body.Get("max_tokens").Int() != 1 {
			t.Errorf("sent %s", call.Body.Raw)
		}
		if _, _, err := fx.open(Options{}).Commit(live.uses); err != nil {
			t.Fatal(err)
		}
		if file, _ := os.ReadFile(fx.file); !strings.Contains(string(file), `"probabilities":[0,0.6,0.2],`) {
			t.Errorf("the calls file is %s", file)
		}
		fx.store = newStore(t)
		for _, o := range []outcome{live, fx.run(Options{Replay: true}, 0, rating())} {
			r := o.replies[0]
			if got := fmt.Sprintf("%s %s %.3f %.3f", r.Status, r.Text, r.Probabilities, r.OutsideChoices); got !=
				"ok 2 [0.000 0.750 0.250] 0.200" {
				t.Error(got)
			}
		}
	}
}

func TestAReplyOutsideTheChoicesIsInvalid(t *testing.T) {
	fx := newFixture(t, always(answer{Tokens: map[string]float64{"Sorry": 0.95, "2": 0.05}}))
	if r := fx.run(Options{}, 3, rating()).replies[0]; r.Status != stage.StatusInvalid || r.Probabilities != nil {
		t.Errorf("%+v", r)
	}
}

func TestAReplyMostlyOutsideTheChoicesIsInvalidAndAskedOnce(t *testing.T) {
	for inside, want := range map[float64]stage.Status{0.55: stage.StatusOK, 0.45: stage.StatusInvalid, 0.15: stage.StatusInvalid} {
		fx := newFixture(t, always(answer{Tokens: map[string]float64{"Sorry": 1 - inside, "2": inside}}))
		if r := fx.run(Options{}, 1, rating()).replies[0]; r.Status != want {
			t.Errorf("%v inside: %+v", inside, r)
		}
	}
}

func TestChoicesThatTheServerCannotTellApartAreAskedOnce(t *testing.T) {
	fx := newFixture(t, always(answer{Tokens: map[string]float64{"9": 0.6, "1": 0.4}}))
	r := fx.run(Options{}, 1, stage.Request{Prompt: "Rate it.", Choices: []string{"1", "9", "10"}}).replies[0]
	if r.Status != stage.StatusInvalid || !strings.Contains(r.Problem, "start alike") {
		t.Errorf("%+v", r)
	}
}

func TestNoProbabilitiesStopsTheRun(t *testing.T) {
	fx := newFixture(t, always(answer{Body: `{"choices":[{"message":{"content":"2"}}]}`}))
	wantError(t, fx.try(Options{}, rating()).err, true, "sent no probabilities")

	fx.config.Provider = "anthropic"
	o := fx.try(Options{}, rating())
	wantError(t, o.err, true, `"anthropic" gives no probabilities`)
	if o.sent != 0 {
		t.Errorf("sent %d requests", o.sent)
	}
}

func TestRequestsThatCannotBeAnsweredAreNotSent(t *testing.T) {
	fx := newFixture(t, nil)
	for problem, request := range map[string]stage.Request{
		"differ only in letter case": {Choices: []string{"Yes", "yes"}},
		"only spaces":                {Choices: []string{"a", "**"}},
		"with a schema":              {Prefill: "{", Schema: scoreSchema},
	} {
		wantError(t, fx.try(Options{}, request).err, false, problem)
	}
	if sent := len(fx.server.Calls()); sent != 0 {
		t.Errorf("sent %d requests", sent)
	}
}

func TestAPrefillBecomesAnInstruction(t *testing.T) {
	fx := newFixture(t, always(answer{Content: "She ran.\n"}))
	r := fx.run(Options{}, 1, stage.Request{Prompt: "Go on.", Prefill: "The door opened."}).replies[0]
	if r.Text != " She ran." || fx.server.Calls()[0].Prefill != "The door opened." {
		t.Errorf("%+v", r)
	}
}

func TestChatsThatSharePrefixesGoInOneSequence(t *testing.T) {
	chat := func(prompt string, maxTokens int) llm.Chat {
		return llm.Chat{System: "Answer.", Messages: []llm.Message{{Role: "user", Content: prompt}}, MaxTokens: maxTokens}
	}
	a, b := strings.Repeat("a", 5000), strings.Repeat("b", 5000)
	stories := []llm.Chat{chat(a+"1", 1), chat(b+"1", 1), chat(a+"2", 1), chat(b+"2", 1), chat(a+"3", 1)}
	if got := fmt.Sprint(groupByPrefix(stories)); got != "[[0 2 4] [1 3]]" {
		t.Errorf("questions on two stories: %s", got)
	}
	if got := fmt.Sprint(groupByPrefix([]llm.Chat{chat("Write.", 500), chat("Write.", 500)})); got != "[[0] [1]]" {
		t.Errorf("long replies to a short prompt: %s", got)
	}
	var rows []llm.Chat
	for i := range 1000 {
		rows = append(rows, chat(fmt.Sprint(a, i, b[:300]), 1))
	}
	if got := len(groupByPrefix(rows)); got < 4 || got > 5 {
		t.Errorf("1000 rows under one codebook make %d sequences", got)
	}
}

func TestAReplyWithoutProbabilitiesIsPaidForOnce(t *testing.T) {
	for _, batch := range []bool{false, true} {
		fx := newFixture(t, always(answer{Body: `{"choices":[{"message":{"content":"2"}}]}`}))
		fx.config.Batch = batch
		for i, run := range []struct {
			retry bool
			sent  int
		}{{false, 1}, {false, 0}, {true, 1}, {false, 0}} {
			o := fx.try(Options{RetryFailed: run.retry}, rating())
			wantError(t, o.err, true, "sent no probabilities")
			if o.sent != run.sent {
				t.Errorf("batch %t, run %d: sent %d requests, want %d", batch, i, o.sent, run.sent)
			}
		}
		fx.server.SetScript(always(answer{Tokens: map[string]float64{"2": 1}}))
		fx.run(Options{RetryFailed: true}, 1, rating())
		if r := fx.run(Options{}, 0, rating()).replies[0]; r.Status != stage.StatusOK || r.Text != "2" {
			t.Errorf("batch %t: %+v", batch, r)
		}
	}
}
