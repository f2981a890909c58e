package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/hub"
	"github.com/flow/flow/internal/neural"
	"github.com/flow/flow/internal/neural/token"
)

// A LocalTask is the part of a stage.Task that a local model uses.
type LocalTask interface {
	neural.Work
	Memo(key any, compute func() (stage.Value, error)) (stage.Value, error)
}

// A localModel runs inside flow. What it gives can be recomputed, so it is neither recorded nor budgeted.
type localModel struct {
	source  *neural.Source
	scorer  lazy[*neural.Scorer]
	encoder lazy[*neural.Encoder]

	classifier lazy[*neural.Classifier]
	batches    sharedBatches
}

// A lazy is a value that is opened on first use. Opening is tried again after a failure, since the failure may have
// been one task's cancellation.
type lazy[T io.Closer] struct {
	mu     sync.Mutex
	opened bool
	value  T
}

func (l *lazy[T]) get(open func() (T, error)) (_ T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.opened {
		l.value, err = open()
		l.opened = err == nil
	}
	return l.value, err
}

func (l *lazy[T]) close() error {
	if !l.opened {
		return nil
	}
	return l.value.Close()
}

func findLocal(ctx context.Context, config *stage.ModelConfig, offline bool) (*localModel, error) {
	client := hub.FromEnv()
	client.Offline = client.Offline || offline
	source, err := neural.Find(ctx, client, config.Dir, config.Name, config.Revision)
	if err != nil {
		return nil, err
	}
	source.Int8 = config.Precision == "int8"
	return &localModel{source: source}, nil
}

func (l *localModel) identity() map[string]string {
	return map[string]string{"weights": l.source.Digest, "runtime": strconv.Itoa(neural.Version)}
}

// memoName identifies the model in the keys of memos.
func (l *localModel) memoName() string {
	name := fmt.Sprint(l.source.Digest, "/", neural.Version)
	if l.source.Int8 {
		name += "/int8"
	}
	return name
}

func (l *localModel) close() error {
	return errors.Join(l.scorer.close(), l.encoder.close(), l.classifier.close())
}

// haltOnLocalError stops the run if the model cannot be opened or loaded, since every item would fail alike.
func (s *Session) haltOnLocalError(m *model, err error) error {
	if s.ctx.Err() != nil {
		return err
	}
	return m.halt(err)
}

// localModel returns the model for a job that only the provider "local" can do.
func (s *Session) localModel(handle stage.Model, job string) (*model, error) {
	m, err := s.model(handle)
	switch {
	case err != nil:
		return nil, err
	case m.local == nil:
		return nil, m.halt(fmt.Errorf(`%s needs the provider "local", not %q`, job, m.config.Provider))
	case s.client.options.DryRun:
		return nil, calls.ErrNotRecorded
	}
	return m, nil
}

// Scorer implements stage.Models.
func (s *Session) Scorer(handle stage.Model) (stage.Scorer, error) {
	m, err := s.localModel(handle, "scoring text")
	if err != nil {
		return nil, err
	}
	opened, err := m.local.scorer.get(func() (*neural.Scorer, error) { return neural.OpenScorer(s.ctx, m.local.source) })
	if err != nil {
		return nil, s.haltOnLocalError(m, err)
	}
	return scorer{s, m, opened}, nil
}

// A scorer gives one task the use of a local language model.
type scorer struct {
	session *Session
	model   *model
	opened  *neural.Scorer
}

func (s scorer) Identity() string { return s.model.local.memoName() }

func (s scorer) Window() int {
	if limit := s.model.config.Context; limit > 0 {
		return min(limit, s.opened.Window)
	}
	return s.opened.Window
}

func (s scorer) Tokenize(text string) (ids []int32, ends []int) {
	tokens := s.opened.Tokenizer.Encode(text)
	ends = make([]int, len(tokens))
	for i, t := range tokens {
		ends[i] = t.End
	}
	return token.IDs(tokens), ends
}

func (s scorer) Score(ids []int32, from int) ([]float32, error) {
	if err := s.opened.Load(s.session.ctx, s.session.Task); err != nil {
		return nil, s.session.haltOnLocalError(s.model, err)
	}
	return s.opened.Score(s.session.ctx, s.session.Task, ids, from)
}

func (s *Session) embedLocal(m *model, texts []string) ([][]float32, error) {
	if s.client.options.DryRun {
		return nil, calls.ErrNotRecorded
	}
	return s.localVectors(m, "embed 2", texts, func(texts []string) ([][]float32, error) { return s.encode(m, texts) })
}

func (s *Session) encode(m *model, texts []string) ([][]float32, error) {
	encoder, err := m.local.encoder.get(func() (*neural.Encoder, error) {
		return neural.OpenEncoder(s.ctx, m.local.source, m.config.Context)
	})
	if err == nil {
		err = encoder.Load(s.ctx, s.Task)
	}
	if err != nil {
		return nil, s.haltOnLocalError(m, err)
	}
	return encoder.Embed(s.ctx, s.Task, texts)
}
