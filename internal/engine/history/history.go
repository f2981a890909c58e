package history

import (
	"encoding/binary"
	"sync"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// A Head holds the numbers of a pipeline's latest runs. Runs are numbered from 1.
type Head struct {
	Last int `cbor:"Last"`
	// LastComplete is the number of the last complete run.
	LastComplete int `cbor:"Baseline"`
	// Locked is the number of the run that flow lock last pinned, if it has a large result. The lock alone cannot tell
	// gc which values such a run needs.
	Locked int `cbor:"Locked,omitempty"`
	// FileCache is the digest of the blob that caches the digests of the pipeline's files.
	FileCache store.Digest `cbor:"Stats"`
	// Unfinished means that tasks have been stored since the last complete run. If the run that stored them was killed,
	// no run in the history lists them.
	Unfinished bool `cbor:"Unfinished,omitempty"`
}

// A History is one pipeline's runs.
type History struct {
	Store store.Reader
	// Pipeline is the file's path from the folder that holds the store.
	Pipeline string
	Head
}

// Open reads a pipeline's head. A pipeline that never ran has an empty history.
func Open(st store.Reader, pipeline string) (*History, error) {
	head, _, err := Get[Head](st, Heads, []byte(pipeline))
	return &History{Store: st, Pipeline: pipeline, Head: head}, err
}

// OpenAll opens the history of every pipeline that has run with the store.
func OpenAll(st store.Reader) ([]*History, error) {
	var histories []*History
	err := st.Scan(Heads, nil, func(name, value []byte) error {
		head, err := Decode[Head](value)
		histories = append(histories, &History{Store: st, Pipeline: string(name), Head: head})
		return err
	})
	return histories, err
}

func (h *History) prefix() []byte { return append([]byte(h.Pipeline), 0) }

func (h *History) key(number int) []byte {
	return binary.BigEndian.AppendUint64(h.prefix(), uint64(number))
}

// Digest returns the digest of the blob that holds a run, and whether the run exists.
func (h *History) Digest(number int) (store.Digest, bool, error) {
	return Get[store.Digest](h.Store, Runs, h.key(number))
}

// Run loads a run. It returns nil if the run never existed or has been dropped.
func (h *History) Run(number int) (*Run, error) {
	digest, found, err := h.Digest(number)
	if !found {
		return nil, err
	}
	run, err := Load[*Run](h.Store, digest)
	if item.Lost(err) {
		return nil, nil
	}
	return run, err
}

// Backwards visits the runs that are kept, newest first, until visit returns false.
func (h *History) Backwards(visit func(*Run) bool) error {
	for number := h.Last; number > 0; number-- {
		run, err := h.Run(number)
		if err != nil || run != nil && !visit(run) {
			return err
		}
	}
	return nil
}

// Add gives a run the next number and stores it. Other processes see it only after SaveHead.
func (h *History) Add(st store.ReadWriter, run *Run) error {
	h.Last++
	run.Number = h.Last
	if run.Status == Complete {
		h.LastComplete, h.Unfinished = run.Number, false
	}
	digest, err := Put(st, run)
	if err != nil {
		return err
	}
	return Set(st, Runs, h.key(run.Number), digest)
}

// SaveHead writes the head.
func (h *History) SaveHead(st store.ReadWriter) error {
	return Set(st, Heads, []byte(h.Pipeline), h.Head)
}

// TrackUnfinished returns st, changed so that it sets and saves Unfinished before it first stores a task or a memo. A
// run with nothing to do therefore still writes nothing.
func (h *History) TrackUnfinished(st store.ReadWriter) store.ReadWriter {
	return trackedStore{st, sync.OnceValue(func() error {
		h.Unfinished = true
		return h.SaveHead(st)
	})}
}

type trackedStore struct {
	store.ReadWriter
	markUnfinished func() error
}

func (t trackedStore) SetEntry(space store.Space, key, value []byte) error {
	if Cached(space) {
		if err := t.markUnfinished(); err != nil {
			return err
		}
	}
	return t.ReadWriter.SetEntry(space, key, value)
}

// Drop removes a run from the history.
func (h *History) Drop(st store.ReadWriter, number int) error {
	return st.DeleteEntry(Runs, h.key(number))
}

var epochKey = []byte("epoch")

// Epoch returns a counter that is part of every whole-stage key. It is raised when a task's entry is replaced or lost,
// because a stage that was reused whole would then disagree with its tasks.
func Epoch(st store.Reader) (int, error) {
	epoch, _, err := Get[int](st, Epochs, epochKey)
	return epoch, err
}

// NextEpoch raises the epoch, which makes every stage look its tasks up again.
func NextEpoch(st store.ReadWriter) error {
	epoch, err := Epoch(st)
	if err != nil {
		return err
	}
	return Set(st, Epochs, epochKey, epoch+1)
}
