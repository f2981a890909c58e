package calls

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/store"
)

// A State says whether a reply is the one that a run would use.
type State string

// The states of a reply.
const (
	Current    State = "current"
	Superseded State = "superseded" // a run would use another reply to its request
	Retired    State = "retired"    // the user has set it aside, so that its request is asked again
)

// An Entry is a recorded reply, as flow calls shows it.
type Entry struct {
	Key store.Digest
	*Record
	State State
	// InCallsFile means that `flow lock` has written the reply to the calls file.
	InCallsFile bool
}

// Use returns the value by which a task's outcome refers to this reply.
func (e Entry) Use() Use { return Use{Request: e.Key, Reply: e.ID()} }

// List returns every reply in the store, oldest first, and then those that only the calls file holds.
func List(st store.Reader, path string) ([]Entry, error) {
	file, err := openIndex(path, false, indexCache{})
	if err != nil {
		return nil, err
	}
	defer file.close()
	inFile := map[store.Digest]*Record{}
	err = file.eachNotKept(func(key store.Digest, record *Record) { inFile[key] = record })
	if err != nil {
		return nil, err
	}
	histories := map[store.Digest]*requestHistory{}
	var entries []Entry
	historyOf := func(key store.Digest) *requestHistory {
		if histories[key] == nil {
			histories[key] = &requestHistory{}
		}
		return histories[key]
	}
	err = st.ScanRecords(func(key store.Digest, data []byte) error {
		record, err := decodeRecord(data)
		if record != nil {
			historyOf(key).add(record)
			if record.Answer != nil {
				entries = append(entries, Entry{Key: key, Record: record})
			}
		}
		return err
	})
	if err != nil && !errors.Is(err, store.ErrDamaged) { // the store warns of damage
		return nil, err
	}
	for _, key := range slices.SortedFunc(maps.Keys(inFile), compareKeys) {
		if record := inFile[key]; historyOf(key).withID(record.reply) == nil {
			entries = append(entries, Entry{Key: key, Record: record})
		}
	}
	for i := range entries {
		e := &entries[i]
		h, committed := histories[e.Key], inFile[e.Key]
		e.InCallsFile = committed.ID() == e.reply
		switch {
		case h.isRetired(e.Record):
			e.State = Retired
		case h.current(committed) == e.Record:
			e.State = Current
		default:
			e.State = Superseded
		}
	}
	return entries, nil
}

func compareKeys(a, b store.Digest) int { return bytes.Compare(a[:], b[:]) }

// Retire marks replies as retired, so that their requests are asked again. With undo, it restores them. It deletes
// nothing.
func Retire(st store.ReadWriter, entries []Entry, undo bool) error {
	if len(entries) == 0 {
		return nil
	}
	// Cached results are invalidated first, so that none with a retired reply is reused if Retire is interrupted.
	if err := invalidateResults(st); err != nil {
		return err
	}
	var appends errgroup.Group
	appends.SetLimit(ConcurrentAppends)
	for _, e := range entries {
		appends.Go(func() error {
			if e.onlyInFile() { // Copy it to the store, because `flow lock` will remove it from the file.
				if err := appendRecord(st, e.Key, e.Record); err != nil {
					return err
				}
			}
			record := &Record{Retires: e.reply.String(), Time: time.Now().UTC()}
			if undo {
				record.Retires, record.Restores = "", record.Retires
			}
			return appendRecord(st, e.Key, record)
		})
	}
	return appends.Wait()
}
