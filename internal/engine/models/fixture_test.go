package models

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/llm/llmtest"
	"github.com/flow/flow/store"
)

func TestMain(m *testing.M) {
	firstPause, longestPause, noticeablePause = time.Millisecond, 4*time.Millisecond, 50*time.Millisecond
	batchIdleDelay, firstPoll, longestPoll = 150*time.Millisecond, time.Millisecond, 5*time.Millisecond
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY"} {
		os.Setenv(name, testKey)
	}
	os.Exit(m.Run())
}

const testKey = "sk-test-0123456789abcdef"

type (
	answer = llmtest.Answer
	asked  = llmtest.Call
)

var scoreSchema = json.RawMessage(`{"type":"object","properties":{"score":{"type":"integer","minimum":1,"maximum":7}},"required":["score"],"additionalProperties":false}`)

// A fixture holds a store, a scripted server and a model block, which several runs of one test share.
type fixture struct {
	t      testing.TB
	store  store.ReadWriter
	server *llmtest.Server
	config *stage.ModelConfig
	file   string
	// sendsKeys means that the user agrees whenever asked about a key.
	sendsKeys bool

	mu       sync.Mutex
	warnings []string
}

func newFixture(t testing.TB, script llmtest.Script) *fixture {
	fx := &fixture{
		t: t, store: newStore(t), server: llmtest.Start(t, script), config: stage.NewModelConfig(),
		file: filepath.Join(t.TempDir(), "p.calls.jsonl"), sendsKeys: true,
	}
	fx.config.Provider, fx.config.Name, fx.config.BaseURL = "openai", "small", fx.server.URL
	return fx
}

func (fx *fixture) open(options Options) *Client {
	fx.t.Helper()
	options.File = fx.file
	if fx.sendsKeys {
		options.SendKey = func(KeyRoute) bool { return true }
	}
	options.Warn = func(format string, args ...any) {
		fx.mu.Lock()
		defer fx.mu.Unlock()
		fx.warnings = append(fx.warnings, fmt.Sprintf(format, args...))
	}
	cl, err := Open(fx.store, options)
	if err != nil {
		fx.t.Fatal(err)
	}
	fx.t.Cleanup(func() { cl.Close() })
	return cl
}

func (fx *fixture) block() *lang.Model { return &lang.Model{Name: "model.m", Config: fx.config} }

func (fx *fixture) task(cl *Client) *Session {
	return cl.ForTask(fx.t.Context(), "prompt.p", []lang.ModelUse{{Param: "model", Model: fx.block()}}, nil)
}

// An outcome is what one run with one task gave.
type outcome struct {
	replies []stage.Reply
	err     error
	uses    []calls.Use
	client  *Client
	// sent counts the requests that reached the server.
	sent int
}

func (fx *fixture) try(options Options, requests ...stage.Request) outcome {
	fx.t.Helper()
	before, cl := len(fx.server.Calls()), fx.open(options)
	session := fx.task(cl)
	replies, err := session.Ask("model", requests...)
	if err := cl.Close(); err != nil {
		fx.t.Fatal(err)
	}
	return outcome{replies, err, session.Uses(), cl, len(fx.server.Calls()) - before}
}

// run is try for a run that must succeed with exactly so many requests.
func (fx *fixture) run(options Options, sent int, requests ...stage.Request) outcome {
	fx.t.Helper()
	o := fx.try(options, requests...)
	if o.err != nil || o.sent != sent {
		fx.t.Fatalf("sent %d requests, want %d; error: %v", o.sent, sent, o.err)
	}
	return o
}

func (fx *fixture) wantWarning(part string) {
	fx.t.Helper()
	if all := strings.Join(fx.warnings, "\n"); strings.Count(all, part) != 1 {
		fx.t.Errorf("want one warning with %q, got:\n%s", part, all)
	}
}

func score(prompt string) stage.Request {
	return stage.Request{Prompt: prompt, Schema: scoreSchema, MaxTokens: 20}
}

func scores(n int) (requests []stage.Request) {
	for i := range n {
		requests = append(requests, score(fmt.Sprint("passage ", i)))
	}
	return requests
}

func always(a answer) llmtest.Script { return func(asked) answer { return a } }

func wantError(t testing.TB, err error, fatal bool, part string) {
	t.Helper()
	if err == nil || calls.IsFatal(err) != fatal || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v (fatal: %v), want an error with %q (fatal: %v)", err, calls.IsFatal(err), part, fatal)
	}
}

func newStore(t testing.TB) store.ReadWriter {
	st, err := store.Open(t.Context(), t.TempDir(), store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { st.Close() })
	return st
}

func (fx *fixture) writeFile(data []byte) {
	if err := os.WriteFile(fx.file, data, 0o666); err != nil {
		fx.t.Fatal(err)
	}
}
