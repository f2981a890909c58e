package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/remote"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// PullResult is what Pull fetched, and what a run would still have to do.
type PullResult struct {
	remote.Transferred
	Plan *Plan `json:"plan"`
	// RemoteErr says why part of the remote could not be read.
	RemoteErr error `json:"-"`
}

// Pull copies from a remote all that a run would use, by planning one.
func (p *Project) Pull(ctx context.Context, bucket remote.Bucket, options PlanOptions) (_ *PullResult, err error) {
	st, err := store.Open(ctx, p.StoreDir, p.StoreOptions)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	s, err := p.openRemoteCache(ctx, st, bucket, func(error) {})
	if err != nil {
		return nil, err
	}
	s.Connect()
	hist, err := history.Open(s, p.Name())
	if err != nil {
		return nil, err
	}
	pulled := &PullResult{}
	options.visit = func(st store.Reader, run *history.Run) error { return p.pullMemos(s, st, run) }
	if pulled.Plan, err = p.Plan(ctx, hist, options); err != nil {
		return nil, err
	}
	pulled.Transferred, pulled.RemoteErr = s.Transferred()
	pulled.Records = s.replies
	return pulled, nil
}

// pullMemos fetches the memos (cached parts of a task's work) of the planned tasks. A plan never reads them, but a
// run of an edited pipeline will.
func (p *Project) pullMemos(s *remoteCache, planned store.Reader, run *history.Run) error {
	for _, node := range p.Pipeline.Nodes {
		stage := run.Stage(node.Name)
		if stage == nil || node.Source != nil {
			continue
		}
		// Which memos a task needs is known only once it runs, so all are copied.
		if stage.ToRun+stage.Waiting > 0 && slices.ContainsFunc(node.Models, lang.ModelUse.IsLocal) {
			return s.CopyAll(history.Memos)
		}
		tasks, err := stage.StoredTasks(planned)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			outcome, _, err := history.Get[task.Outcome](planned, history.Tasks, t.Key[:])
			if err != nil {
				return err
			}
			for _, memo := range outcome.Memos {
				if _, _, err := history.Get[item.Ref](s, history.Memos, memo[:]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
