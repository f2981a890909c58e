package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"sync"
)

// The first byte of a key in the index.
const (
	blobTag  = 'b' // then the digest
	entryTag = 'e' // then the space and the caller's key
	metaTag  = 'm' // then a name
)

const (
	maxInlineBlob  = 256
	maxInlineEntry = 16 << 10
	maxKey         = 16 << 10
)

func blobKey(digest []byte) []byte { return append([]byte{blobTag}, digest...) }

func entryKey(space Space, key []byte) []byte {
	return append(append(make([]byte, 0, 2+len(key)), entryTag, byte(space)), key...)
}

// describe names a key of the index for a person.
func describe(key []byte) string {
	switch {
	case len(key) == 1+len(Digest{}) && key[0] == blobTag:
		return "result " + Digest(key[1:]).Short()
	case len(key) >= 2 && key[0] == entryTag:
		return fmt.Sprintf("cache entry %d/%.12x", key[1], key[2:])
	}
	return fmt.Sprintf("index key %.12x", key)
}

// A slot is what the index holds under a key: the bytes themselves, or their place in a pack.
type slot struct {
	inline []byte
	packed bool
	place  place
	digest Digest // of packed bytes
}

// A place is a run of bytes in a pack.
type place struct {
	pack, offset, size int64
}

const (
	inlineSlot = 0
	packedSlot = 1
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(first, second []byte) uint32 {
	return crc32.Update(crc32.Checksum(first, castagnoli()), castagnoli(), second)
}

func (s slot) size() int64 {
	if s.packed {
		return s.place.size
	}
	return int64(len(s.inline))
}

// encode ends with a checksum that covers the key too: Badger can return a value under a damaged key.
func (s slot) encode(key []byte) []byte {
	var b []byte
	if s.packed {
		b = append(make([]byte, 0, 24), packedSlot)
		for _, n := range [...]int64{s.place.pack, s.place.offset, s.place.size} {
			b = binary.AppendUvarint(b, uint64(n))
		}
		if key[0] != blobTag {
			b = append(b, s.digest[:]...)
		}
	} else {
		b = append(append(make([]byte, 0, len(s.inline)+5), inlineSlot), s.inline...)
	}
	return binary.LittleEndian.AppendUint32(b, checksum(key, b))
}

// decodeSlot's result shares raw's bytes.
func decodeSlot(key, raw []byte) (s slot, ok bool) {
	end := len(raw) - 4
	if len(key) == 0 || end < 1 || checksum(key, raw[:end]) != binary.LittleEndian.Uint32(raw[end:]) {
		return slot{}, false
	}
	body := raw[1:end:end]
	if raw[0] != packedSlot {
		return slot{inline: body}, raw[0] == inlineSlot
	}
	for _, field := range [...]*int64{&s.place.pack, &s.place.offset, &s.place.size} {
		n, width := binary.Uvarint(body)
		if width <= 0 || n > math.MaxInt64/2 {
			return slot{}, false
		}
		*field, body = int64(n), body[width:]
	}
	if key[0] == blobTag {
		body = key[1:]
	}
	if len(body) != len(s.digest) {
		return slot{}, false
	}
	s.packed, s.digest = true, Digest(body)
	return s, true
}
