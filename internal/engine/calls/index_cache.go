package calls

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flow/flow/store"
)

// space holds the store entries of this package. All of them can be recomputed.
const space store.Space = 'q'

// minCachedSize is the size below which a calls file is read in a few milliseconds, and so is read each time.
const minCachedSize = 128 << 10

// An indexCache keeps the digest and the index of a calls file in the store. The zero value keeps nothing.
//
// Each entry starts with a hash of what it was computed from, and is ignored if that differs: the parts' stamps for
// the digest, and the digest for the others. Entries are named after the file, so a new index replaces the old one.
type indexCache struct {
	store    store.ReadWriter
	readOnly bool
	name     string
}

func (c indexCache) forFile(f *callsFile) indexCache {
	if f.size < minCachedSize {
		return indexCache{}
	}
	c.name = filepath.Base(f.path)
	return c
}

// key returns the store's key for an entry: "digest", "pins" or a shard's number. The 1 is the version of the format.
func (c indexCache) key(entry any) []byte { return fmt.Appendf(nil, "index 1 %s/%v", c.name, entry) }

func (c indexCache) get(entry any, source store.Digest) (value []byte, ok bool) {
	if c.store == nil {
		return nil, false
	}
	saved, _ := c.store.Entry(space, c.key(entry)) // without the entry, the file is read
	return bytes.CutPrefix(saved, source[:])
}

func (c indexCache) set(entry any, source store.Digest, value []byte) error {
	if c.store == nil || c.readOnly {
		return nil
	}
	return c.store.SetEntry(space, c.key(entry), append(source[:], value...))
}

// digest returns the digest of the file, which it reads only if the size, times or inode of a part have changed.
func (c indexCache) digest(f *callsFile) (store.Digest, error) {
	stamps, reliable := f.stamps()
	source := store.Sum(fmt.Append(nil, stamps))
	if saved, ok := c.get("digest", source); ok && len(saved) == len(store.Digest{}) {
		return store.Digest(saved), nil
	}
	digest, err := f.scan(func([]byte, int64) error { return nil })
	if err != nil || !reliable {
		return digest, err
	}
	// An edit during the scan is harmless here, since the file will never have these stamps again.
	return digest, c.set("digest", source, digest[:])
}

// positionSize is the size in bytes of an encoded position.
const positionSize = 32

func (c indexCache) save(digest store.Digest, shards [][]position, pins weightPins) error {
	var data []byte
	for n, positions := range shards {
		data = data[:0]
		for _, p := range positions {
			data = append(binary.LittleEndian.AppendUint64(data, p.prefix), p.reply[:]...)
			data = binary.LittleEndian.AppendUint64(data, uint64(p.offset))
			data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, p.size), p.checksum)
		}
		if err := c.set(n, digest, data); err != nil {
			return err
		}
	}
	data, _ = json.Marshal(pins) // strings always encode
	return c.set("pins", digest, data)
}

func (c indexCache) shard(digest store.Digest, n byte) ([]position, bool) {
	data, ok := c.get(n, digest)
	if !ok || len(data)%positionSize != 0 {
		return nil, false
	}
	positions := make([]position, 0, len(data)/positionSize)
	for b := range slices.Chunk(data, positionSize) {
		positions = append(positions, position{
			binary.LittleEndian.Uint64(b), ReplyID(b[8:]), int64(binary.LittleEndian.Uint64(b[16:])),
			binary.LittleEndian.Uint32(b[24:]), binary.LittleEndian.Uint32(b[28:]),
		})
	}
	return positions, true
}

func (c indexCache) pins(digest store.Digest) (pins weightPins, ok bool) {
	data, ok := c.get("pins", digest)
	ok = ok && json.Unmarshal(data, &pins) == nil
	return pins, ok
}
