package item

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/store"
)

// An Opener is the part of a store that values are read from.
type Opener interface {
	OpenBlob(store.Digest) (io.ReadCloser, error)
}

// Blobs is the part of a store that values are read from and written to.
type Blobs interface {
	Opener
	Putter
	PutStream(io.Reader) (store.Digest, int64, error)
}

// Value returns the value that r refers to. Its bytes are read from the store only when they are needed.
func (r Ref) Value(from Opener) stage.Value { return stage.FromContent(r.Type, &stored{from, r}) }

type stored struct {
	from Opener
	ref  Ref
}

func (s *stored) Open() (io.ReadCloser, error) {
	if s.ref.isInline() {
		return openText(s.ref.Inline), nil
	}
	return s.from.OpenBlob(s.ref.Digest)
}

func (s *stored) Size() int64    { return s.ref.Size }
func (s *stored) Digest() string { return s.ref.Digest.String() }

type textReader struct{ strings.Reader }

func (*textReader) Close() error { return nil }

func openText(text string) io.ReadCloser {
	r := &textReader{}
	r.Reset(text)
	return r
}

// Store makes sure that an inline value is in the store as a blob too.
func (r Ref) Store(to Putter) (err error) {
	if r.isInline() {
		_, err = to.Put([]byte(r.Inline))
	}
	return err
}

// RefTo returns the reference from which a value was made, if there is one.
func RefTo(value stage.Value) (Ref, bool) {
	if content, ok := value.Content().(*stored); ok {
		return content.ref, true
	}
	return Ref{}, false
}

// Save stores a value as a blob, unless it is one already.
func Save(to Blobs, value stage.Value) (Ref, error) {
	ref := Ref{Type: value.Type(), Size: value.Size()}
	switch content := value.Content().(type) {
	case *stored:
		return content.ref, content.ref.Store(to)
	case nil:
		data, err := value.Bytes()
		if err != nil {
			return ref, err
		}
		if len(data) <= chunk.MaxInline {
			ref.Inline = string(data)
		}
		ref.Digest, err = to.Put(data)
		return ref, err
	default:
		reader, err := content.Open()
		if err != nil {
			return ref, err
		}
		ref.Digest, ref.Size, err = to.PutStream(reader)
		return ref, errors.Join(err, reader.Close())
	}
}

// DigestOf returns the digest that a value has, or would have in the store.
func DigestOf(value stage.Value) (store.Digest, error) {
	if ref, ok := RefTo(value); ok {
		return ref.Digest, nil
	}
	if value.Content() == nil {
		data, err := value.Bytes()
		return store.Sum(data), err
	}
	content, err := value.Open()
	if err != nil {
		return store.Digest{}, err
	}
	hasher := blake3.New()
	_, err = io.Copy(hasher, content)
	return store.Digest(hasher.Sum(nil)), errors.Join(err, content.Close())
}

// Values returns the items that are ready, with all of their labels.
func Values(items []Item, from Opener) []stage.Item {
	values := make([]stage.Item, 0, len(items))
	for _, it := range items {
		if it.State == Ready {
			values = append(values, stage.Item{ID: it.ID, Labels: it.Labels, Value: it.Ref.Value(from)})
		}
	}
	return values
}

// Lost reports whether err means that a stored value is damaged or gone.
func Lost(err error) bool {
	return errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrNotFound)
}

// Name formats a stage's name and an item's id for a message.
func Name(stageName, id string) string {
	if id == "" {
		return stageName
	}
	return fmt.Sprintf("%s: %s", stageName, id)
}
