// Package llm talks to language models through one small interface, and parses their replies. It records nothing and
// never retries. Start reading at Provider.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Provider runs one model. Its methods send one request each, may be called
// at once from many goroutines, and fail with an *Error or the context's error.
type Provider interface {
	Chat(context.Context, Chat) (Reply, error)
	// Embed returns a vector for each text, in order.
	Embed(ctx context.Context, texts []string) (Embeddings, error)
	Close() error
}

// A Starter is a Provider that has slow work to do before its first request,
// which must not count against that request's timeout.
type Starter interface {
	Start(ctx context.Context, embeddings bool) error
}

// An Inspector is a Provider whose server may describe its model.
type Inspector interface {
	Inspect(context.Context) ModelInfo
}

// ModelInfo is what a server says of its model. A field is zero if it did not say.
type ModelInfo struct {
	// Context is how many tokens the model takes, and Shutdown the date on which it will be withdrawn.
	Context  int
	Shutdown string
}

// A Chat is a request in a form that is the same for every provider.
type Chat struct {
	System      string          `json:"system,omitempty"`
	Messages    []Message       `json:"messages"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	Temperature float64         `json:"temperature"`
	MaxTokens   int             `json:"max_tokens"`
	// Prefill is the start of the reply. For a provider that cannot prefill, see WithInstructions.
	Prefill string `json:"prefill,omitempty"`
	// Choices asks for the probability of each of these answers.
	Choices []string `json:"choices,omitempty"`
	// SharedPrefix is how many bytes of the last message other chats start with too. It only guides caching.
	SharedPrefix int `json:"-"`
	// SeedOffset is added to the seed, if the extra body sets one.
	SeedOffset int `json:"-"`
}

// A Message is one turn. Its Role is "user" or "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A Reply is what a model answered, unparsed.
type Reply struct {
	// Content is nil where the server sent null, which is not an empty answer.
	Content   *string `json:"content,omitempty"`
	Reasoning string  `json:"reasoning,omitempty"`
	Refusal   string  `json:"refusal,omitempty"`
	Finish    Finish  `json:"finish,omitempty"`
	// Probabilities holds the model's probability for each of the chat's choices. What they lack of 1 fell on other
	// answers. Ambiguous is the part of that which fell on a start that several choices share.
	Probabilities []float64 `json:"probabilities,omitempty"`
	Ambiguous     float64   `json:"ambiguous,omitempty"`
	// Steps are the server's token probabilities, from which WeighSteps computes the two fields above.
	Steps []Step `json:"-"`
	// Served is the model that the server says it ran.
	Served string `json:"served,omitempty"`
	Usage
}

// Usage counts tokens as the server reported them; 0 where it did not.
type Usage struct {
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`
	// These are the parts of InputTokens that were read from, and written to, the provider's prompt cache.
	CacheReadTokens  int `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
}

// MinCachedTokens is the length below which hosted providers cache no prompt.
const MinCachedTokens = 1024

// Total is the tokens in both directions.
func (u Usage) Total() int { return u.InputTokens + u.OutputTokens }

// Plus adds two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens,
		u.CacheReadTokens + v.CacheReadTokens, u.CacheWriteTokens + v.CacheWriteTokens,
	}
}

// Embeddings answer one request for several texts.
type Embeddings struct {
	Vectors [][]float32
	Served  string
	Usage
}

// Settings are what every provider is made from. Each reads those that apply to it.
type Settings struct {
	Model   string
	BaseURL string
	Key     string
	// KeyWithheld says why Key is empty although the user has one, for the error of a server that wants it.
	KeyWithheld string
	// APIVersion is Azure's dated version; empty for its v1 API.
	APIVersion string
	// Structured is "schema", "json" or "none": what the server is asked to enforce.
	Structured string
	// MaxTokensField is the name under which an OpenAI-compatible server takes the token limit.
	MaxTokensField string
	ExtraBody      map[string]any
	Omit           []string
	// Connections is how many requests may be open at once.
	Connections int
	// Compatible says that the server is not the provider's own, and only speaks its protocol.
	Compatible bool
}

// A Batcher is a Provider with an interface for many requests that can wait.
type Batcher interface {
	// Submit starts a batch and returns the provider's id for it.
	Submit(ctx context.Context, tag string, chats []BatchChat) (id string, err error)
	// Find lists the batches that may be the one that a Submit, whose answer was lost, started.
	Find(ctx context.Context, tag string, since time.Time, size int) (ids []string, err error)
	// Collect returns a batch's results by id once it has ended. Some may be absent.
	Collect(ctx context.Context, id string) (results map[string]BatchResult, ended bool, err error)
}

// A BatchChat is one request of a batch, under an ID of up to 64 letters and digits.
type BatchChat struct {
	ID   string
	Chat Chat
}

// A BatchResult is a Reply, or else an *Error.
type BatchResult struct {
	Reply Reply
	Err   error
}

// Limits on one batch, within those of OpenAI (50,000 requests, 200 MB) and Anthropic (100,000, 256 MB).
const (
	MaxBatchChats = 50_000
	MaxBatchBytes = 64 << 20
)

// clockSlack is how far a provider's clock may be behind ours when a lost batch is looked for.
const clockSlack = 10 * time.Minute
