package task

import (
	"slices"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/item"
)

// Chunks implements chunk.Source.
func (t *view) Chunks(param string) (chunks []chunk.Stored, labels []string) {
	i := t.inputIndex(param)
	if i < 0 {
		return nil, nil
	}
	for _, ref := range t.work.Inputs[i].Chunks {
		chunks, labels = append(chunks, storedChunk{ref, &t.blobs}), append(labels, ref.Labels...)
	}
	slices.Sort(labels)
	visibility := t.work.Stage.visibility(i)
	return chunks, slices.DeleteFunc(slices.Compact(labels), func(name string) bool { return !visibility.Shows(name) })
}

// A storedChunk implements chunk.Stored.
type storedChunk struct {
	ref   item.ChunkRef
	blobs *watchedBlobs
}

func (c storedChunk) Digest() string              { return c.ref.Digest.String() }
func (c storedChunk) Load() (*chunk.Chunk, error) { return c.ref.Load(c.blobs) }

func (c storedChunk) Bytes(v chunk.Value) ([]byte, error) {
	if v.Inline {
		return []byte(v.Data), nil
	}
	return item.RefOf(v).Value(c.blobs).Bytes()
}
