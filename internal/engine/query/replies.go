package query

import (
	"errors"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/store"
)

// CurrentCalls returns the current replies to some requests, and leaves out those that have none. Unlike Calls it reads
// no other reply, so it is quick beside a million.
func CurrentCalls(st store.Reader, file string, requests ...store.Digest) (found []Call, err error) {
	layer, err := store.Overlay(st) // A log needs a store that it could write to.
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, layer.Close()) }()
	log, err := calls.OpenLog(layer, calls.LogOptions{File: file, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	for _, request := range requests {
		if record, err := log.Find(request); record != nil {
			found = append(found, Call{calls.Entry{Key: request, Record: record, State: calls.Current}, true})
		} else if calls.IsFatal(err) {
			return nil, err
		}
	}
	return found, nil
}
