package stage

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/blake3"
)

// Models is the part of a Task that uses models. Each reply is recorded before
// it is returned, so a request is paid for once. Waiting holds no CPU slot.
//
// A stage returns these methods' errors as they are, or wrapped: the engine
// learns from them that a budget is spent, or that a plan has reached a call not yet made.
// It must not use models inside Task.Memo, whose result would not list the records that it rests on.
type Models interface {
	// Ask sends the requests side by side, and returns a reply to each, in order.
	// A refusal or an invalid reply is no error: see Reply.Status.
	Ask(Model, ...Request) ([]Reply, error)
	// Embed returns a vector for each text, or nil for a blank one.
	Embed(m Model, texts ...string) ([][]float32, error)
	// Scorer returns a language model that runs inside flow, on this task's cores.
	Scorer(Model) (Scorer, error)
	// Train returns the adapter that is recorded for a job, and runs the job, on this task's slot, if there is none.
	Train(Training) ([]byte, error)
	// Model returns the block's settings, or nil for an unset Model. Only the keyed ones may affect a result.
	Model(Model) *ModelConfig
}

// A Training makes an adapter. It does not repeat bit for bit, so what it gives is a record, like a reply.
type Training struct {
	// Base names the model that is tuned. Job is JSON-able, and holds all else that the adapter depends on.
	Base string
	Job  any
	Run  func() ([]byte, error)
}

// AdapterName is the name under which a server must offer an adapter. It holds the start of its digest.
func AdapterName(adapter []byte) string { return fmt.Sprintf("flow-%.8x", blake3.Sum256(adapter)) }

// A Scorer says how unexpected a text is. What it gives is a result, not a record, and its weights are loaded when Score is first called.
type Scorer interface {
	// Identity stands for the model in the key of a Memo.
	Identity() string
	// Window is the most tokens that Score takes.
	Window() int
	// Tokenize returns a text's tokens, and the offset of the byte after each.
	Tokenize(text string) (ids []int32, ends []int)
	// Score returns the surprisal in nats of each of ids[from:], given all before it. from is at least 1.
	Score(ids []int32, from int) ([]float32, error)
}

// A Request is one question to a chat model. All but Attempts, Mend and Check is in its record's key.
type Request struct {
	// System may be empty. History holds earlier turns, if any, and Prompt is the user's last.
	System  string
	History []Message
	Prompt  string
	// Schema is the JSON Schema that the reply must meet, with properties in the order in which
	// the model is to write them. Many servers never show it to the model, so describe it in the prompt too.
	Schema      json.RawMessage
	Temperature float64
	// MaxTokens caps the reply; 0 means DefaultMaxTokens.
	MaxTokens int
	// Sample tells apart independent answers to one question. It counts from 1, and 0 means 1.
	Sample int
	// Adapter, from Train, is put on the model.
	Adapter []byte

	// Attempts bounds how often the question is put while the replies are invalid; 0 means DefaultAttempts.
	Attempts int
	// Mend takes a reply that is off the schema only in letter case, or in quotes around a number or a truth value.
	Mend bool
	// Check may refuse a reply that met the schema. The model is shown the error when it is asked again.
	// It is called from any goroutine, and must depend on nothing but the reply.
	Check func(Reply) error
}

// Defaults of a Request.
const (
	DefaultMaxTokens = 1024
	DefaultAttempts  = 3
)

// A Message is one turn of a conversation. Its Role is "user" or "assistant".
type Message struct {
	Role, Content string
}

// A Reply is what came of a Request, after any further attempts.
type Reply struct {
	Status Status
	// Text is the answer without the model's reasoning.
	Text, Reasoning string
	// JSON is the document in Text, if the request had a schema and the reply is Usable.
	JSON json.RawMessage
	// Problem says in words why the Status is not StatusOK.
	Problem  string
	Attempts int
}

// Usable says that the reply is whole and valid.
func (r Reply) Usable() bool { return r.Status == StatusOK || r.Status == StatusPromptCut }

// A Status is the outcome of a Request. Stages write it to their status column.
type Status string

// The outcomes.
const (
	StatusOK        Status = "ok"
	StatusPromptCut Status = "prompt-cut" // valid, but the server seems to have read only part of the prompt
	StatusInvalid   Status = "invalid"    // empty, or failed the schema or Check, in every attempt
	StatusTruncated Status = "truncated"  // ended at the cap on tokens
	StatusRefused   Status = "refused"    // the model declined
	StatusFiltered  Status = "filtered"   // the service's content filter stopped it
)

// WarnUnusable tells the user how many replies could not be used, and logs why for each.
func WarnUnusable(t Task, replies []Reply) {
	count, first := 0, Reply{}
	for i, reply := range replies {
		if reply.Usable() {
			continue
		}
		if count++; count == 1 {
			first = reply
		}
		fmt.Fprintf(t.Log(), "reply %d is %s after %d attempts: %s\n%s\n", i+1, reply.Status, reply.Attempts, reply.Problem, reply.Text)
	}
	if count > 0 {
		t.Warn("%d of %d replies could not be used; the first is %s: %s", count, len(replies), first.Status, first.Problem)
	}
}
