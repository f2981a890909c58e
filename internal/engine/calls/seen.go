package calls

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/flow/flow/store"
)

// seenReplies records the origins of the replies that all runs with the same Stamp have found or added. A Stamp
// identifies the state of the recorded replies.
//
// The scheduler reuses a result without looking up its replies only if a run with the same Stamp made or checked it. So
// the origins cover every reply that a run depends on, and most runs need not list their replies to check them.
type seenReplies struct {
	store    store.ReadWriter
	stamp    string
	readOnly bool

	mu      sync.Mutex
	origins map[origin]bool
}

// An origin says where a reply came from: the model that was asked for, the one that the server named, and whether the
// calls file has the reply.
type origin struct {
	Model     string `json:"model"`
	Served    string `json:"served"`
	Committed bool   `json:"committed"`
}

func (s *seenReplies) key() []byte { return []byte("seen " + s.stamp) }

func (s *seenReplies) load() error {
	if s.origins != nil {
		return nil
	}
	var saved []origin
	data, err := s.store.Entry(space, s.key())
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	s.origins = map[origin]bool{}
	for _, o := range saved {
		s.origins[o] = true
	}
	return nil
}

// add saves a new origin at once, so that it reaches the disk before any result that depends on the reply.
func (s *seenReplies) add(record *Record, committed bool) error {
	if s.readOnly {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o := origin{record.Model, record.Answer.Served, committed}
	if err := s.load(); err != nil || s.origins[o] {
		return err
	}
	s.origins[o] = true
	data, _ := json.Marshal(slices.Collect(maps.Keys(s.origins))) // strings always encode
	err := s.store.SetEntry(space, s.key(), data)
	if err != nil {
		delete(s.origins, o) // so that the next reply with this origin tries again
	}
	return err
}

// mayHave reports whether some origin passes a test. It is also true if the origins are not known.
func (s *seenReplies) mayHave(test func(origin) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readOnly || s.load() != nil || slices.ContainsFunc(slices.Collect(maps.Keys(s.origins)), test)
}

// AllCommitted reports whether the calls file is sure to hold every reply that the run depends on.
func (l *Log) AllCommitted() bool {
	return !l.seen.mayHave(func(o origin) bool { return !o.Committed })
}

// MayMixModels reports whether the run may depend on replies that two models gave under one name.
func (l *Log) MayMixModels() bool {
	served := map[string]string{}
	return l.seen.mayHave(func(o origin) bool {
		if served[o.Model] == "" {
			served[o.Model] = o.Served
		}
		return o.Served != "" && o.Served != served[o.Model]
	})
}
