// Package history defines what the engine keeps in a store (runs, collections and finished tasks) and how it is
// encoded. Start at Run in run.go. History lists the runs of one pipeline.
//
// Stored structs are CBOR. Each field has a tag, or is part of an array, so that it can be renamed without losing
// users' data.
package history

import (
	"encoding"
	"errors"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// These are the namespaces of the store entries that the engine writes.
const (
	Tasks     store.Space = 't' // task key → task.Outcome
	Memos     store.Space = 'm' // memo key → item.Ref
	Downloads store.Space = 'd' // name → item.Ref
	Runs      store.Space = 'r' // pipeline, number → digest of a Run
	Heads     store.Space = 'h' // pipeline → Head
	Written   store.Space = 'w' // output path → Output
	Epochs    store.Space = 'e' // "epoch" → the counter that Epoch returns
)

// Cached reports whether a space's entries are cached work: task outcomes or memos.
func Cached(space store.Space) bool { return space == Tasks || space == Memos }

// The first byte of every entry and blob that this package writes says how it is encoded. It is format, except in the
// index that stands in for a long list.
const (
	format      = 1
	indexFormat = 2
)

var encoder, decoder = codec()

func codec() (cbor.EncMode, cbor.DecMode) {
	options := cbor.CoreDetEncOptions()
	options.Time = cbor.TimeRFC3339Nano
	enc, encErr := options.EncMode()
	dec, decErr := cbor.DecOptions{
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
		UTF8:             cbor.UTF8DecodeInvalid,
	}.DecMode()
	if err := errors.Join(encErr, decErr); err != nil {
		panic(err)
	}
	return enc, dec
}

func encode(value any) ([]byte, error) {
	if list, ok := value.(encoding.BinaryAppender); ok {
		return list.AppendBinary([]byte{format})
	}
	data, err := encoder.Marshal(value)
	return append([]byte{format}, data...), err
}

// Decode reads an entry or a blob that Set or Put wrote.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) == 0 || data[0] != format {
		return value, store.ErrNewer
	}
	if list, ok := any(&value).(encoding.BinaryUnmarshaler); ok {
		err = list.UnmarshalBinary(data[1:])
	} else {
		err = decoder.Unmarshal(data[1:], &value)
	}
	if err != nil {
		return value, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return value, nil
}

// Set writes an entry.
func Set(st store.ReadWriter, space store.Space, key []byte, value any) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	return st.SetEntry(space, key, data)
}

// Get reads an entry. An entry that is absent or damaged gives found = false and no error.
func Get[T any](st store.Reader, space store.Space, key []byte) (value T, found bool, err error) {
	data, err := st.Entry(space, key)
	if err == nil {
		value, err = Decode[T](data)
	}
	if item.Lost(err) {
		return value, false, nil
	}
	return value, err == nil, err
}

// Put encodes a value and stores it as a blob. Equal values get the same digest.
func Put(st store.ReadWriter, value any) (store.Digest, error) {
	data, err := encode(value)
	if err != nil {
		return store.Digest{}, err
	}
	return st.Put(data)
}

// Load reads what Put wrote.
func Load[T any](st store.Reader, digest store.Digest) (value T, err error) {
	data, err := st.Blob(digest)
	if err != nil {
		return value, err
	}
	return Decode[T](data)
}

func putIndex(st store.ReadWriter, index any) (store.Digest, error) {
	data, err := encoder.Marshal(index)
	if err != nil {
		return store.Digest{}, err
	}
	return st.Put(append([]byte{indexFormat}, data...))
}

// loadListOrIndex reads a blob that either Put or putIndex wrote.
func loadListOrIndex[List, Index any](st store.Reader, digest store.Digest) (list List, index Index, err error) {
	data, err := st.Blob(digest)
	switch {
	case err != nil:
	case len(data) == 0 || data[0] != indexFormat:
		list, err = Decode[List](data)
	default:
		if err = decoder.Unmarshal(data[1:], &index); err != nil {
			err = fmt.Errorf("%w: %w", store.ErrDamaged, err)
		}
	}
	return list, index, err
}
