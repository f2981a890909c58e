package stage

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/blake3"
)

// Models is the part of a Task that calls models. The engine records each reply in the calls file before it
// returns it, so the same request is never paid for twice. A task gives up its CPU slot while it waits for a
// reply.
//
// A stage must return the errors of these methods, either unchanged or wrapped with %w. The engine uses them to
// learn that the budget is spent, or that a dry run (`flow plan`) has reached a call that was never made.
//
// Do not call models inside Task.Memo. A cached Memo result would not list the recorded calls that it depends on.
type Models interface {
	// Ask sends the requests concurrently and returns one reply for each, in the same order. A refusal or an
	// invalid reply is not an error, so check Reply.Usable or Reply.Status.
	Ask(Model, ...Request) ([]Reply, error)
	// Embed returns a vector for each text, or nil for a blank one.
	Embed(m Model, texts ...string) ([][]float32, error)
	// Scorer returns a language model that runs inside flow, on this task's CPU slots.
	Scorer(Model) (Scorer, error)
	// Classifier returns a model with a trained head that runs inside flow, on this task's CPU slots.
	Classifier(Model) (Classifier, error)
	// Train returns the recorded adapter (fine-tuned weights) for a training job. If none is recorded, it runs the
	// job on this task's CPU slot and records the adapter.
	Train(Training) ([]byte, error)
	// Model returns the settings of a model block, or nil if the parameter is unset. A result may depend only on
	// the settings that are part of the key.
	Model(Model) *ModelConfig
}

// A Training is a fine-tuning job that produces an adapter. Training is not reproducible bit for bit, so the
// engine records the adapter as it records a model's reply.
type Training struct {
	// Base names the model to fine-tune. Job holds everything else that the adapter depends on, and must be
	// encodable as JSON. Run does the training and returns the adapter.
	Base string
	Job  any
	Run  func() ([]byte, error)
}

// AdapterName returns the name under which a model server must offer an adapter. The name includes the start of
// the adapter's digest.
func AdapterName(adapter []byte) string { return fmt.Sprintf("flow-%.8x", blake3.Sum256(adapter)) }

// A Scorer measures how unexpected each token of a text is to a language model. Scores are computed and cached
// like any other result, and are not recorded as calls. The weights are loaded on the first call of Score.
type Scorer interface {
	// Identity identifies the model. Put it in the key of a Task.Memo that caches scores.
	Identity() string
	// Window returns the largest number of tokens that Score accepts.
	Window() int
	// Tokenize returns the token ids of a text, and the byte offset at which each token ends.
	Tokenize(text string) (ids []int32, ends []int)
	// Score returns the surprisal, in nats, of each token of ids[from:] given all the tokens before it. from must
	// be at least 1.
	Score(ids []int32, from int) ([]float32, error)
}

// A Request is one question to a chat model. Every field except SharedPrefix, Attempts, Mend and Check is part of
// the key under which the reply is recorded.
type Request struct {
	// System is the system prompt, and may be empty. History holds any earlier turns of the conversation, and
	// Prompt is the user's latest message.
	System  string
	History []Message
	Prompt  string
	// Prefill is the start of the model's reply, such as "Suspense: " or a story's last words. Reply.Text is what
	// follows it. A provider that cannot prefill gets the same intent as an instruction. Prefill cannot be combined
	// with Schema.
	Prefill string
	// Choices lists the possible answers, such as "1" to "9" or "A" and "B". The model then writes one token, and
	// the reply holds its probability for each choice. Name the choices in the prompt too, and implement
	// ProbabilityReader. Temperature and MaxTokens are ignored, and Choices cannot be combined with Schema.
	//
	// Single digits and letters work best. A choice must differ from the others in more than letter case.
	Choices []string
	// Schema is the JSON Schema that the reply must satisfy. List its properties in the order in which the model
	// should write them. Many servers never show the schema to the model, so describe it in the prompt too.
	Schema      json.RawMessage
	Temperature float64
	// MaxTokens is the token limit of the reply. Zero means DefaultMaxTokens.
	MaxTokens int
	// Sample numbers independent answers to the same question, so that each is recorded separately. It counts from
	// 1, and 0 means 1.
	Sample int
	// Adapter holds fine-tuned weights from Models.Train to apply to the model. It may be nil.
	Adapter []byte

	// SharedPrefix is the number of bytes at the start of Prompt that the stage's other requests have too, such as a
	// codebook. Some providers charge less for a long one.
	SharedPrefix int
	// Attempts is the most times that the question is asked while the replies are invalid. Zero means
	// DefaultAttempts.
	Attempts int
	// Mend turns on lenient parsing. A reply is then accepted if it differs from the schema only in letter case,
	// or by quotes around a number or a boolean.
	Mend bool
	// Check, if set, can reject a reply that satisfies the schema. The model is shown the error on the next
	// attempt. Check may be called from any goroutine, and must depend on nothing but the reply.
	Check func(Reply) error
}

// A ProbabilityReader is a Stage that may set Request.Choices. It lets flow tell the user, before any call, that a
// model's provider gives no probabilities.
type ProbabilityReader interface {
	// ProbabilitiesFrom returns the models whose probabilities the stage reads with its present parameters.
	ProbabilitiesFrom() []Model
}

// A SchemaSender is a Stage whose Request.Schema comes from the user. It lets flow tell the user, before any call,
// that a model's provider cannot enforce the schema.
type SchemaSender interface {
	// ReplySchema returns the schema, or nil if it has none that is valid. read returns one of the stage's files.
	ReplySchema(read func(File) ([]byte, error)) json.RawMessage
}

// These defaults apply when a Request leaves MaxTokens or Attempts at zero.
const (
	DefaultMaxTokens = 1024
	DefaultAttempts  = 3
)

// A Message is one turn of a conversation. Its Role is "user" or "assistant".
type Message struct {
	Role, Content string
}

// A Reply is the outcome of a Request's last attempt.
type Reply struct {
	Status Status
	// Text is the answer without the model's reasoning, and without white space at its ends. After a Prefill, it
	// keeps any white space at its start, so that Prefill+Text is the whole. With Choices, it is the likeliest one.
	Text, Reasoning string
	// JSON is the JSON document found in Text. It is set if the request had a schema and the reply is Usable.
	JSON json.RawMessage
	// Probabilities has one value for each of the request's Choices, and sums to 1. It is set if the reply is
	// Usable. OutsideChoices is the share of the model's probability that fell on other answers, from 0 to 1. A
	// reply is invalid if that share is above MaxOutsideChoices.
	Probabilities  []float64
	OutsideChoices float64
	// Problem explains why the Status is not StatusOK.
	Problem  string
	Attempts int
}

// MaxOutsideChoices is the largest Reply.OutsideChoices of a valid reply. Beyond it, the model would more likely have
// given some other answer than any of the choices.
const MaxOutsideChoices = 0.5

// Usable reports whether the reply is complete and valid.
func (r Reply) Usable() bool { return r.Status == StatusOK }

// A Status is the outcome of a Request. Stages write it to their status column.
type Status string

// These are the values of Reply.Status.
const (
	StatusOK        Status = "ok"
	StatusPromptCut Status = "prompt-cut" // the server read only part of the prompt
	StatusInvalid   Status = "invalid"    // empty, or failed the schema or Check, in every attempt
	StatusTruncated Status = "truncated"  // stopped at the token limit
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
		count++
		if count == 1 {
			first = reply
		}
		fmt.Fprintf(t.Log(), "reply %d is %s after %d attempts: %s\n%s\n", i+1, reply.Status, reply.Attempts,
			reply.Problem, reply.Text)
	}
	if count > 0 {
		t.Warn("%d of %d replies could not be used; the first is %s: %s", count, len(replies), first.Status, first.Problem)
	}
}
