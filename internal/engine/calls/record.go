package calls

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flow/flow/store"
)

const recordVersion = 1

// A Record is a reply, or the retirement of one. It is kept in the store under its request's key.
type Record struct {
	// Version also marks the record as a call's, since the store holds other kinds of record.
	Version int `json:"flow_call"`
	// Retires or Restores is the id of a reply that was set aside or brought back. Such a record holds nothing else
	// but the Time.
	Retires  string `json:"retires,omitempty"`
	Restores string `json:"restores,omitempty"`

	Answer *Answer `json:"answer,omitempty"`
	// Model is the model's name as its block gave it, and Server where it ran.
	Model  string `json:"model,omitempty"`
	Server string `json:"server,omitempty"`
	// Cost is by the block's prices at the time, if it had any.
	Cost *float64 `json:"cost,omitempty"`

	// The remaining fields are kept only in the store, and not in a calls file.
	Request *Request `json:"request,omitempty"`
	// Correction is what a further attempt added to the prompt.
	Correction string    `json:"correction,omitempty"`
	Stage      string    `json:"stage,omitempty"`
	Item       string    `json:"item,omitempty"`
	Time       time.Time `json:"time,omitzero"`

	reply ReplyID // It is the id of Answer.
	// kept is set only on a reply that was read from the calls file. It becomes true once the reply has been copied
	// to the store or to a new calls file.
	kept *atomic.Bool
	// laterModel is the model that gave a later reply to this request, if that is another and nobody has chosen
	// between them.
	laterModel string
}

// ID returns the id of the reply, which is zero for a nil record.
func (r *Record) ID() ReplyID {
	if r == nil {
		return ReplyID{}
	}
	return r.reply
}

// onlyInFile reports whether a reply that Find or List gave is in the calls file and not in the store.
func (r *Record) onlyInFile() bool { return r.kept != nil }

// decodeRecord gives nil for a record that is not a call's.
func decodeRecord(data []byte) (*Record, error) {
	var record Record
	if json.Unmarshal(data, &record) != nil || record.Version == 0 {
		return nil, nil
	}
	if record.Version > recordVersion {
		return nil, fmt.Errorf("a recorded reply: %w", store.ErrNewer)
	}
	if record.Answer != nil {
		record.reply = record.Answer.id()
	}
	return &record, nil
}

// A requestHistory holds all that the store has recorded for one request.
type requestHistory struct {
	// replies are oldest first.
	replies []*Record
	retired map[string]bool // It is keyed by reply id.
	// changedAt holds the time at which a reply was last retired or brought back.
	changedAt map[string]time.Time
	// damage is why some record could not be read.
	damage error
}

func (h *requestHistory) add(record *Record) {
	switch {
	case record.Retires != "":
		if h.retired == nil {
			h.retired, h.changedAt = map[string]bool{}, map[string]time.Time{}
		}
		h.retired[record.Retires], h.changedAt[record.Retires] = true, record.Time
	case record.Restores != "":
		h.bringBack(record.Restores, record.Time)
	case record.Answer != nil:
		h.bringBack(record.reply.String(), record.Time) // the model gave the same reply again
		h.replies = append(h.replies, record)
	}
}

func (h *requestHistory) bringBack(id string, at time.Time) {
	if h.retired[id] {
		h.retired[id], h.changedAt[id] = false, at
	}
}

func (h *requestHistory) isRetired(record *Record) bool {
	return h.retired != nil && h.retired[record.reply.String()]
}

func (h *requestHistory) withID(id ReplyID) *Record {
	if i := slices.IndexFunc(h.replies, func(r *Record) bool { return r.reply == id }); i >= 0 {
		return h.replies[i]
	}
	return nil
}

// current returns the reply that a run uses: the one in the calls file (committed), or else the oldest. It skips
// retired replies.
func (h *requestHistory) current(committed *Record) *Record {
	if committed != nil && !h.isRetired(committed) {
		if own := h.withID(committed.reply); own != nil {
			return own
		}
		return committed
	}
	for _, record := range h.replies {
		if !h.isRetired(record) {
			return record
		}
	}
	return nil
}

func readHistory(st store.Reader, key store.Digest) (requestHistory, error) {
	var h requestHistory
	all, err := st.Records(key)
	if errors.Is(err, store.ErrDamaged) {
		h.damage = err
	} else if err != nil {
		return h, err
	}
	for _, data := range all {
		record, err := decodeRecord(data)
		if err != nil {
			return h, err
		}
		if record != nil {
			h.add(record)
		}
	}
	return h, nil
}

func encodeRecord(record *Record) ([]byte, error) {
	stored := *record
	stored.Version = recordVersion
	return json.Marshal(&stored)
}

func appendRecord(st store.ReadWriter, key store.Digest, record *Record) error {
	data, err := encodeRecord(record)
	if err != nil {
		return err
	}
	return st.Append(key, data)
}

// LaterModel names another model that gave a later reply to the same request, if the user has not yet chosen between
// the two. Otherwise it is empty.
func (r *Record) LaterModel() string { return r.laterModel }
