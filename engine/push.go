package engine

import (
	"context"
	"errors"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/remote"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// Push uploads the tasks of the last complete run and of later runs, and the store's downloads and replies. With all,
// it also uploads what the remote already lists.
func (p Paths) Push(ctx context.Context, bucket remote.Bucket, all bool) (_ remote.Transferred, err error) {
	hist, err := p.OpenHistory(ctx)
	if err != nil {
		return remote.Transferred{}, err
	}
	defer func() { err = errors.Join(err, hist.Store.Close()) }()
	runs, err := query.Latest(hist)
	if err != nil || len(runs) == 0 {
		return remote.Transferred{}, errors.Join(err, ErrNoRun)
	}
	push, err := remote.NewPush(ctx, bucket, hist.Store, all)
	if err != nil {
		return remote.Transferred{}, err
	}
	remote.RemoveAbandoned(ctx, bucket)
	return push.Commit((&pusher{push, hist.Store, map[key.Key]bool{}}).everything(runs))
}

// A pusher adds store entries, and the values that they refer to, to an upload.
type pusher struct {
	*remote.Push
	store store.Reader
	seen  map[key.Key]bool
}

// everything adds the runs' tasks, and all of the store's downloads and recorded calls.
func (p *pusher) everything(runs []*history.Run) error {
	for _, run := range runs {
		for _, s := range run.Stages {
			tasks, err := s.StoredTasks(p.store)
			if err != nil {
				return err
			}
			for _, t := range tasks {
				if err := p.entry(history.Tasks, t.Key, p.task); err != nil {
					return err
				}
			}
		}
	}
	err := p.store.Scan(history.Downloads, nil, func(name, data []byte) error {
		return p.ref(history.Downloads, name, data)
	})
	if err != nil {
		return err
	}
	return calls.Export(p.store, p.AddRecord)
}

// entry adds an entry once, if there is one: a task that failed has none.
func (p *pusher) entry(space store.Space, k key.Key, add func(store.Space, []byte, []byte) error) error {
	if p.seen[k] {
		return nil
	}
	p.seen[k] = true
	data, err := p.store.Entry(space, k[:])
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return add(space, k[:], data)
}

// task adds a task's entry, with its values and its memos (cached parts of its work).
func (p *pusher) task(space store.Space, name, data []byte) error {
	outcome, err := history.Decode[task.Outcome](data)
	if err != nil {
		return err
	}
	for _, memo := range outcome.Memos {
		if err := p.entry(history.Memos, memo, p.ref); err != nil {
			return err
		}
	}
	var values []remote.Value
	for _, ref := range outcome.Values() {
		values = append(values, remote.Value{Digest: ref.Digest, Size: ref.Size})
	}
	return p.AddEntry(space, name, data, values)
}

// ref adds an entry that refers to a single value, such as a download or a memo.
func (p *pusher) ref(space store.Space, name, data []byte) error {
	ref, err := history.Decode[item.Ref](data)
	if err != nil {
		return err
	}
	return p.AddEntry(space, name, data, []remote.Value{{Digest: ref.Digest, Size: ref.Size}})
}
