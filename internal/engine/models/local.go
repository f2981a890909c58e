package models

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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

// embedBytes is about how much text is embedded before its vectors are saved.
const embedBytes = 256 << 10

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

func (l *localModel) close() error { return errors.Join(l.scorer.close(), l.encoder.close()) }

// haltOnLocalError stops the run if the model cannot be opened or loaded, since every item would fail alike.
func (s *Session) haltOnLocalError(m *model, err error) error {
	if s.ctx.Err() != nil {
		return err
	}
	return m.halt(err)
}

// Scorer implements stage.Models.
func (s *Session) Scorer(handle stage.Model) (stage.Scorer, error) {
	m, err := s.model(handle)
	switch {
	case err != nil:
		return nil, err
	case m.local == nil:
		return nil, m.halt(fmt.Errorf(`scoring text needs the provider "local", not %q`, m.config.Provider))
	case s.client.options.DryRun:
		return nil, calls.ErrNotRecorded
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

var errNotMemoized = errors.New("not memoized")

// embedLocal keeps each text's vector as a memo, and computes those that are missing together.
func (s *Session) embedLocal(m *model, texts []string) ([][]float32, error) {
	if s.client.options.DryRun {
		return nil, calls.ErrNotRecorded
	}
	vectors := make([][]float32, len(texts))
	memo := func(i int, compute func() (stage.Value, error)) error {
		digest := sha256.Sum256([]byte(texts[i]))
		value, err := s.Task.Memo([]any{
			"embed 2", m.local.memoName(), m.config.Context, hex.EncodeToString(digest[:]),
		}, compute)
		if err != nil {
			return err
		}
		data, err := value.Bytes()
		vectors[i] = calls.UnpackVector(data)
		return err
	}
	var missing []int
	var batch []string
	bytes := 0
	for i, text := range texts {
		err := memo(i, func() (stage.Value, error) { return stage.Value{}, errNotMemoized })
		if errors.Is(err, errNotMemoized) {
			missing, batch, bytes = append(missing, i), append(batch, text), bytes+len(text)
		} else if err != nil {
			return nil, err
		}
		if len(batch) == 0 || (bytes < embedBytes && i < len(texts)-1) {
			continue
		}
		s.Task.Progress(i+1-len(batch), len(texts), "texts")
		computed, err := s.encode(m, batch)
		if err != nil {
			return nil, err
		}
		for j, vector := range computed {
			if err := memo(missing[j], func() (stage.Value, error) {
				return stage.FromBytes(calls.PackVector(vector)), nil
			}); err != nil {
				return nil, err
			}
		}
		missing, batch, bytes = nil, nil, 0
	}
	return vectors, nil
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
