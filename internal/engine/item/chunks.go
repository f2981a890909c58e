package item

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/store"
)

// A ChunkRef names a chunk in the store, and says enough of it that most readers need not load it.
type ChunkRef struct {
	_      struct{} `cbor:",toarray"`
	Digest store.Digest
	Size   int64
	// First and Last are the lowest and the highest id.
	First, Last string
	// Items counts the items that are ready, and ValueBytes their sizes. Many means that one of the placeholders stands
	// for several items.
	Items, Placeholders int
	ValueBytes          int64
	Many                bool
	// Labels names the labels that any item has, sorted.
	Labels []string
}

// Len counts the chunk's items, with the placeholders.
func (r ChunkRef) Len() int { return r.Items + r.Placeholders }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// A Putter is the part of a store that chunks are written to.
type Putter interface {
	Put([]byte) (store.Digest, error)
}

// PutChunk stores a builder's items, of which there must be some, and empties the builder.
func PutChunk(to Putter, b *chunk.Builder) (ref ChunkRef, err error) {
	err = b.Use(func(c *chunk.Chunk) (err error) {
		ref, err = PutBuiltChunk(to, c)
		return err
	})
	return ref, err
}

// PutBuiltChunk stores a chunk, which must have some items. It keeps none of the chunk's memory.
func PutBuiltChunk(to Putter, c *chunk.Chunk) (ref ChunkRef, err error) {
	ref.First, ref.Last = strings.Clone(c.ID(0)), strings.Clone(c.ID(c.Len()-1))
	for i := range c.Len() {
		if v := c.Value(i); State(v.State) == Ready {
			ref.Items, ref.ValueBytes = ref.Items+1, ref.ValueBytes+v.Size
		} else {
			ref.Placeholders, ref.Many = ref.Placeholders+1, ref.Many || v.Many
		}
	}
	for _, label := range c.Labels {
		ref.Labels = append(ref.Labels, strings.Clone(label.Name))
	}
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = c.AppendTo((*buffer)[:0])
	ref.Size = int64(len(*buffer))
	ref.Digest, err = to.Put(*buffer)
	return ref, err
}

// Load reads the chunk.
func (r ChunkRef) Load(from Opener) (*chunk.Chunk, error) {
	data, err := readBlob(from, r.Digest)
	if err != nil {
		return nil, err
	}
	c, err := chunk.Decode(unsafe.String(unsafe.SliceData(data), len(data))) // Safe, since nothing else refers to data.
	if err != nil {
		return nil, fmt.Errorf("%w: %w", store.ErrDamaged, err)
	}
	return c, nil
}

// readBlob returns a blob's bytes, without copying them if the store has read them already.
func readBlob(from Opener, digest store.Digest) ([]byte, error) {
	stream, err := from.OpenBlob(digest)
	if err != nil {
		return nil, err
	}
	if loaded, ok := stream.(*store.LoadedBlob); ok {
		return loaded.Bytes(), nil
	}
	data, err := io.ReadAll(stream)
	return data, errors.Join(err, stream.Close())
}

// LoadChunks returns the items of some chunks.
func LoadChunks(from Opener, refs ...ChunkRef) ([]Item, error) {
	return Visibility{Labels: []string{stage.AllLabels}}.LoadChunks(from, refs...)
}

// LoadChunks returns the items of some chunks, with only the labels that are visible. A map of every column of a
// table would be most of an item's memory.
func (v Visibility) LoadChunks(from Opener, refs ...ChunkRef) ([]Item, error) {
	total := 0
	for _, ref := range refs {
		total += ref.Len()
	}
	items := make([]Item, 0, total)
	var pool LabelPool
	for _, ref := range refs {
		c, err := ref.Load(from)
		if err != nil {
			return nil, err
		}
		visible := *c
		visible.Labels = slices.DeleteFunc(slices.Clone(c.Labels), func(l chunk.Label) bool { return !v.Shows(l.Name) })
		for i := range c.Len() {
			it := At(&visible, i)
			it.Labels = pool.Share(it.Labels)
			items = append(items, it)
		}
	}
	return items, nil
}

// At returns one of a chunk's items.
func At(c *chunk.Chunk, i int) Item {
	v := c.Value(i)
	it := Item{ID: c.ID(i), Labels: c.LabelsOf(i), State: State(v.State), Many: v.Many}
	if it.State == Ready {
		it.Ref = RefOf(v)
	}
	return it
}

// RefOf returns the reference to a chunk's value. A chunk stores no digest for an inline value, so RefOf computes it.
func RefOf(v chunk.Value) Ref {
	ref := Ref{Size: v.Size, Type: stage.Type(v.Type)}
	if v.Inline {
		ref.Digest, ref.Inline = store.Sum([]byte(v.Data)), v.Data
	} else {
		copy(ref.Digest[:], v.Data)
	}
	return ref
}

// ChunkValue is the inverse of RefOf.
func (r Ref) ChunkValue() chunk.Value {
	v := chunk.Value{Type: uint8(r.Type), Size: r.Size, Data: r.Inline, Inline: r.isInline()}
	if !v.Inline {
		v.Data = string(r.Digest[:])
	}
	return v
}

// Inlined reads a small value that is not inline yet. Stages store their chunks in this form, so that equal items
// give equal chunks, however they were made.
func Inlined(v chunk.Value, from Opener) (chunk.Value, error) {
	if v.Inline || v.Size > chunk.MaxInline {
		return v, nil
	}
	data, err := RefOf(v).Value(from).Bytes()
	v.Data, v.Inline = string(data), true
	return v, err
}

// PutChunks stores sorted items in chunks. It cuts them only if there are more than chunk.MaxItems, so that a stage's
// chunks line up with those of its input.
func PutChunks(to Blobs, items []Item) ([]ChunkRef, error) {
	spans := []chunk.Span{{End: len(items)}}
	if len(items) == 0 || len(items) > chunk.MaxItems {
		spans = chunk.Cut(len(items), func(i int) string { return items[i].ID })
	}
	refs := make([]ChunkRef, len(spans))
	var b chunk.Builder
	for i, span := range spans {
		for _, it := range items[span.Start:span.End] {
			v, err := Inlined(it.Ref.ChunkValue(), to)
			if err != nil {
				return nil, err
			}
			v.State, v.Many = uint8(it.State), it.Many
			b.Add(it.ID, v)
			for name, text := range it.Labels {
				b.SetLabel(name, text)
			}
		}
		var err error
		if refs[i], err = PutChunk(to, &b); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// Open streams the bytes of a chunk's value.
func Open(v chunk.Value, from Opener) (io.ReadCloser, error) {
	if v.Inline {
		return openText(v.Data), nil
	}
	return from.OpenBlob(RefOf(v).Digest)
}
