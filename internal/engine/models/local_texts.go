package models

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
)

const (
	// bytesBetweenSaves is about how much text a local model reads before its results are saved.
	bytesBetweenSaves = 128 << 10
	// sharedBatchBytes is about how much text of several tasks is read together. Less than that leaves the vector
	// kernels partly empty.
	sharedBatchBytes = 2 << 10
	// sharedWait is how long a task with less text waits for others to join it.
	sharedWait = 5 * time.Millisecond
)

// A textFunc runs a local model, and returns an encoded result for each text. A result depends on its text alone.
type textFunc func(texts []string) ([][]byte, error)

var errNotMemoized = errors.New("not memoized")

// localVectors is memoizeEach for results that are lists of numbers.
func (s *Session) localVectors(
	m *model, job string, texts []string, compute func([]string) ([][]float32, error),
) ([][]float32, error) {
	saved, err := s.memoizeEach(m, job, texts, func(texts []string) ([][]byte, error) {
		vectors, err := compute(texts)
		packed := make([][]byte, len(vectors))
		for i, vector := range vectors {
			packed[i] = calls.PackVector(vector)
		}
		return packed, err
	})
	vectors := make([][]float32, len(saved))
	for i, packed := range saved {
		if packed != nil {
			vectors[i] = calls.UnpackVector(packed)
		}
	}
	return vectors, err
}

// memoizeEach keeps each text's result as a memo, and computes those that are missing together. A blank text has the
// result nil. job names what compute does, and is part of each memo's key.
func (s *Session) memoizeEach(m *model, job string, texts []string, compute textFunc) ([][]byte, error) {
	results := make([][]byte, len(texts))
	memo := func(i int, compute func() (stage.Value, error)) error {
		digest := sha256.Sum256([]byte(texts[i]))
		value, err := s.Task.Memo([]any{job, m.local.memoName(), m.config.Context, hex.EncodeToString(digest[:])}, compute)
		if err == nil {
			results[i], err = value.Bytes()
		}
		return err
	}
	var missing []int
	var batch []string
	bytes := 0
	for i, text := range texts {
		if strings.TrimSpace(text) != "" {
			// This only looks the memo up, since a computation that fails is not saved.
			err := memo(i, func() (stage.Value, error) { return stage.Value{}, errNotMemoized })
			if errors.Is(err, errNotMemoized) {
				missing, batch, bytes = append(missing, i), append(batch, text), bytes+len(text)
			} else if err != nil {
				return nil, err
			}
		}
		if len(batch) == 0 || (bytes < bytesBetweenSaves && i < len(texts)-1) {
			continue
		}
		s.Task.Progress(i+1-len(batch), len(texts), "texts")
		computed, err := m.local.batches.compute(s, job, batch, bytes, compute)
		if err != nil {
			return nil, err
		}
		for j, result := range computed {
			if err := memo(missing[j], func() (stage.Value, error) { return stage.FromBytes(result), nil }); err != nil {
				return nil, err
			}
		}
		missing, batch, bytes = nil, nil, 0
	}
	return results, nil
}

// sharedBatches puts the short texts of several tasks through a model together, as when each item is one review.
type sharedBatches struct {
	mu sync.Mutex
	// open holds, for each job, the batch that tasks can still join.
	open map[string]*sharedBatch
}

type sharedBatch struct {
	texts []string
	bytes int
	// done is closed once the batch has been computed. results stays nil if that failed.
	done    chan struct{}
	results [][]byte
}

// compute adds a task's texts to the open batch. The task that fills the batch computes it, or else the first one
// does after sharedWait. The others give up their CPU slots meanwhile, which lets more tasks start and join.
func (b *sharedBatches) compute(s *Session, job string, texts []string, bytes int, compute textFunc) ([][]byte, error) {
	if bytes >= sharedBatchBytes {
		return compute(texts)
	}
	batch, offset, mustCompute := b.join(job, texts, bytes)
	if isFirst := offset == 0; isFirst && !mustCompute {
		resume := s.idle()
		select {
		case <-batch.done:
		case <-time.After(sharedWait):
		}
		resume()
		mustCompute = b.claim(job, batch)
	}
	if mustCompute {
		defer close(batch.done)
		results, err := compute(batch.texts)
		if err == nil {
			batch.results = results
		} else if len(batch.texts) == len(texts) {
			return nil, err
		}
	} else {
		resume := s.idle()
		select {
		case <-batch.done:
			resume()
		case <-s.ctx.Done():
			resume()
			return nil, s.ctx.Err()
		}
	}
	if batch.results == nil {
		return compute(texts) // the failure may have been another task's, such as its time limit
	}
	return batch.results[offset:][:len(texts)], nil
}

// join returns the batch, where the texts are in it, and whether they have filled it, which closes it to others.
func (b *sharedBatches) join(job string, texts []string, bytes int) (_ *sharedBatch, offset int, full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = map[string]*sharedBatch{}
	}
	batch := b.open[job]
	if batch == nil {
		batch = &sharedBatch{done: make(chan struct{})}
		b.open[job] = batch
	}
	offset = len(batch.texts)
	batch.texts, batch.bytes = append(batch.texts, texts...), batch.bytes+bytes
	if batch.bytes >= sharedBatchBytes {
		delete(b.open, job)
	}
	return batch, offset, batch.bytes >= sharedBatchBytes
}

// claim closes a batch to others, and reports whether it was still open.
func (b *sharedBatches) claim(job string, batch *sharedBatch) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	open := b.open[job] == batch
	if open {
		delete(b.open, job)
	}
	return open
}
