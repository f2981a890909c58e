// Package key builds the keys under which work is cached, and explains how two keys differ. Start at Builder and
// Fingerprint.
package key

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/flow/flow/store"
)

// A Key is a hash of everything that goes into a piece of work. A store.Digest is a hash of what came out.
type Key [32]byte

func (k Key) String() string { return store.Digest(k).String() }

// A Builder makes a Key from fields. Each string is preceded by its length, so that different sequences of fields
// never give the same bytes.
type Builder struct {
	fields []byte
}

// New starts a key. The purpose keeps keys of different things apart.
func New(purpose string) *Builder {
	b := &Builder{fields: make([]byte, 0, 192)}
	return b.Text(purpose)
}

// Grow makes room for this many more bytes, so that a long key is not copied as it grows.
func (b *Builder) Grow(bytes int) *Builder {
	b.fields = slices.Grow(b.fields, bytes)
	return b
}

// Text adds strings.
func (b *Builder) Text(texts ...string) *Builder {
	for _, text := range texts {
		b.Number(len(text))
		b.fields = append(b.fields, text...)
	}
	return b
}

// Number adds a count or a version.
func (b *Builder) Number(n int) *Builder {
	b.fields = binary.AppendVarint(b.fields, int64(n))
	return b
}

// Labels adds a map, in the order of its names.
func (b *Builder) Labels(labels map[string]string) *Builder {
	b.Number(len(labels))
	if len(labels) > 0 {
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			b.Text(name, labels[name])
		}
	}
	return b
}

// Digest adds a digest or another key.
func (b *Builder) Digest(digest [32]byte) *Builder {
	b.fields = append(b.fields, digest[:]...)
	return b
}

// Key returns the key of the fields so far.
func (b *Builder) Key() Key { return Key(store.Sum(b.fields)) }
