package calls

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/store"
)

// A Request is a call in flow's canonical form. The BLAKE3 of its JSON is its
// record's key, so a field may be added only with omitempty, and none may change.
type Request struct {
	Model Identity  `json:"model"`
	Chat  *llm.Chat `json:"chat,omitempty"`
	Embed string    `json:"embed,omitempty"`
	// Train is the digest of a training job.
	Train string `json:"train,omitempty"`

	// Sample numbers the independent replies to one chat, and Attempt the tries at one sample. Both count from 1.
	Sample  int `json:"sample,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	// After is the id of the reply that this attempt corrects. The key holds this id and not the text of the
	// correction, so that rewording a correction repeats no call.
	After string `json:"after,omitempty"`
	// Retry marks an attempt beyond the stage's own, which --retry-failed made.
	Retry bool `json:"retry,omitempty"`
}

// An Identity is all of a model block that can change a reply.
type Identity struct {
	Provider string `json:"provider"`
	// Name is the model's name or, for weights in a local file, their digest.
	Name       string         `json:"name"`
	Revision   string         `json:"revision,omitempty"`
	ExtraBody  map[string]any `json:"extra_body,omitempty"`
	Omit       []string       `json:"omit,omitempty"`
	Structured string         `json:"structured,omitempty"`
	// Adapter is the digest of the fine-tuned adapter that the model uses, if any.
	Adapter string `json:"adapter,omitempty"`
}

// Key returns the key under which the replies to the request are recorded.
func (r Request) Key() (store.Digest, error) {
	canonical, err := json.Marshal(r)
	if err != nil {
		return store.Digest{}, fmt.Errorf("cannot encode the request: %w", err)
	}
	return store.Sum(canonical), nil
}

// An Answer is a reply as it is recorded.
type Answer struct {
	llm.Reply
	// Vector is an embedding, as little-endian 32-bit floats.
	Vector []byte `json:"vector,omitempty"`
	// Adapter is what a training job made.
	Adapter []byte `json:"adapter,omitempty"`
}

// A ReplyID tells apart the replies to one request. The zero value stands for no reply.
type ReplyID [8]byte

func (id ReplyID) String() string { return hex.EncodeToString(id[:]) }

func (a *Answer) id() (id ReplyID) {
	canonical, _ := json.Marshal(a) // strings, bytes and finite numbers always encode
	digest := store.Sum(canonical)
	copy(id[:], digest[:])
	return id
}

// A Use is a recorded reply that a result depends on. If Reply is zero, the result depends on the request having no
// reply.
type Use struct {
	_       struct{} `cbor:",toarray"`
	Request store.Digest
	Reply   ReplyID
}

func compareUses(a, b Use) int {
	return cmp.Or(bytes.Compare(a.Request[:], b.Request[:]), bytes.Compare(a.Reply[:], b.Reply[:]))
}

// PackVector encodes an embedding as Answer.Vector holds it.
func PackVector(vector []float32) []byte {
	packed := make([]byte, 0, 4*len(vector))
	for _, value := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(value))
	}
	return packed
}

// UnpackVector is the inverse of PackVector.
func UnpackVector(packed []byte) []float32 {
	vector := make([]float32, len(packed)/4)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:]))
	}
	return vector
}

// Text is the answer without its reasoning, or else the refusal.
func (a *Answer) Text() string {
	if a.Content == nil {
		return a.Refusal
	}
	text, _ := llm.SplitReasoning(*a.Content)
	return text
}

// SortUses returns a sorted copy, with each use once.
func SortUses(uses []Use) []Use {
	sorted := append([]Use(nil), uses...)
	slices.SortFunc(sorted, compareUses)
	return slices.Compact(sorted)
}
