package calls

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/store"
)

// A fileIndex finds the replies in a calls file. It holds a position for each, and reads a reply when it is wanted.
//
// The positions are divided into shards by the first byte of the request's key. The store keeps them between runs
// (indexCache), so a run that needs a few replies loads a few shards, and one that needs none loads none.
type fileIndex struct {
	*callsFile
	digest         store.Digest
	mergeConflicts bool
	cache          indexCache
	shards         [shardCount]atomic.Pointer[shard]
	// build reads the whole file, fills in the shards, and returns the pinned weights. It runs at most once.
	build func() (weightPins, error)
}

const shardCount = 256

// weightPins maps the name of a model's weights to their identity.
type weightPins map[string]map[string]string

// A shard holds positions, ordered by prefix and then by offset. kept says whether each one's reply has been copied to
// the store or to a new calls file.
type shard struct {
	positions []position
	kept      []atomic.Bool
}

// A position says where a reply's line is.
type position struct {
	prefix uint64 // It is the start of the request's key.
	reply  ReplyID
	offset int64
	size   uint32
	// checksum is the line's CRC, which shows an edit that was made after the file was indexed.
	checksum uint32
}

func prefixOf(key store.Digest) uint64 { return binary.BigEndian.Uint64(key[:]) }

func openIndex(path string, mergeConflicts bool, cache indexCache) (*fileIndex, error) {
	file, err := openCallsFile(path)
	if err != nil {
		return nil, err
	}
	x := &fileIndex{callsFile: file, mergeConflicts: mergeConflicts, cache: cache.forFile(file)}
	x.build = sync.OnceValues(x.readWholeFile)
	if x.digest, err = x.cache.digest(file); err != nil {
		file.close()
		return nil, err
	}
	return x, nil
}

func (x *fileIndex) readWholeFile() (weightPins, error) {
	pins := weightPins{}
	var shards [shardCount][]position
	digest, err := x.scan(func(text []byte, offset int64) error {
		if isConflictMarker(text) {
			if x.mergeConflicts {
				return nil
			}
			return errors.New("a merge conflict: `flow lock` resolves it, and keeps the replies of both sides in the store")
		}
		line, key, err := decodeLine(text)
		switch {
		case err != nil, line.Version != 0:
		case line.Weights != "":
			pins[line.Weights] = line.Identity
		default:
			shards[key[0]] = append(shards[key[0]],
				position{prefixOf(key), line.id(), offset, uint32(len(text)), crc32.ChecksumIEEE(text)})
		}
		return err
	})
	if err != nil {
		return nil, err
	} else if digest != x.digest {
		return nil, x.errChanged()
	}
	for _, positions := range shards {
		slices.SortFunc(positions, func(a, b position) int {
			return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.offset, b.offset))
		})
		if err := x.checkOneReplyEach(positions); err != nil {
			return nil, err
		}
	}
	for n, positions := range shards {
		x.setShard(byte(n), positions)
	}
	if x.mergeConflicts { // the file has not passed the checks that a run needs
		return pins, nil
	}
	return pins, x.cache.save(x.digest, shards[:], pins)
}

// checkOneReplyEach returns an error if a request has two replies, unless the file is read as a merge conflict.
func (x *fileIndex) checkOneReplyEach(positions []position) error {
	if x.mergeConflicts {
		return nil
	}
	replies := map[store.Digest]ReplyID{}
	for i, p := range positions {
		sameAsLast := i > 0 && positions[i-1].prefix == p.prefix
		sameAsNext := i+1 < len(positions) && positions[i+1].prefix == p.prefix
		if !sameAsLast && !sameAsNext { // no other line can be for the same request
			continue
		}
		key, _, err := x.readReply(p)
		if err != nil {
			return err
		}
		if earlier, ok := replies[key]; ok && earlier != p.reply {
			_, err := x.scan(func(_ []byte, offset int64) error { // only a scan knows the line's number
				if offset != p.offset {
					return nil
				}
				return fmt.Errorf("a second reply to request %s: `flow lock` keeps the one that your last run used",
					key.Short())
			})
			return cmp.Or(err, x.errChanged())
		}
		replies[key] = p.reply
	}
	return nil
}

func (x *fileIndex) setShard(n byte, positions []position) {
	x.shards[n].CompareAndSwap(nil, &shard{positions, make([]atomic.Bool, len(positions))})
}

func (x *fileIndex) shard(n byte) (*shard, error) {
	if x.shards[n].Load() == nil {
		if positions, ok := x.cache.shard(x.digest, n); ok {
			x.setShard(n, positions)
		} else if _, err := x.build(); err != nil {
			return nil, err
		}
	}
	return x.shards[n].Load(), nil
}

func (x *fileIndex) pins() (weightPins, error) {
	if pins, ok := x.cache.pins(x.digest); ok {
		return pins, nil
	}
	return x.build()
}

// candidates returns the positions whose prefix is that of key.
func (x *fileIndex) candidates(key store.Digest) (shard, error) {
	s, err := x.shard(key[0])
	if err != nil {
		return shard{}, err
	}
	prefix := prefixOf(key)
	from, _ := slices.BinarySearchFunc(s.positions, prefix, func(p position, prefix uint64) int {
		return cmp.Compare(p.prefix, prefix)
	})
	to := from
	for to < len(s.positions) && s.positions[to].prefix == prefix {
		to++
	}
	return shard{s.positions[from:to], s.kept[from:to]}, nil
}

func (x *fileIndex) readReply(p position) (store.Digest, *Record, error) {
	text, err := x.read(p.offset, int(p.size))
	if err != nil {
		return store.Digest{}, nil, err
	} else if crc32.ChecksumIEEE(text) != p.checksum {
		return store.Digest{}, nil, x.errChanged()
	}
	line, key, err := decodeLine(text)
	return key, &Record{Answer: line.Answer, Model: line.Model, Server: line.Server, Cost: line.Cost, reply: p.reply}, err
}

// find returns the file's last reply to a request, or nil.
func (x *fileIndex) find(key store.Digest) (*Record, error) { return x.findReply(key, ReplyID{}) }

// findReply is like find, but unless id is zero it takes only the reply with that id.
func (x *fileIndex) findReply(key store.Digest, id ReplyID) (*Record, error) {
	s, err := x.candidates(key)
	for i, p := range slices.Backward(s.positions) {
		if id != (ReplyID{}) && id != p.reply {
			continue
		}
		if found, record, err := x.readReply(p); err != nil {
			return nil, err
		} else if found == key {
			record.kept = &s.kept[i]
			return record, nil
		}
	}
	return nil, err
}

// holds reports whether the file has a reply. It reads no line, and compares 128 bits of the two hashes instead.
func (x *fileIndex) holds(use Use) (bool, error) {
	s, err := x.candidates(use.Request)
	return slices.ContainsFunc(s.positions, func(p position) bool { return p.reply == use.Reply }), err
}

// eachNotKept visits the replies that have not been copied elsewhere. Those to one request are in the file's order.
func (x *fileIndex) eachNotKept(visit func(store.Digest, *Record)) error {
	for n := range shardCount {
		s, err := x.shard(byte(n))
		if err != nil {
			return err
		}
		for i, p := range s.positions {
			if s.kept[i].Load() {
				continue
			}
			key, record, err := x.readReply(p)
			if err != nil {
				return err
			}
			record.kept = &s.kept[i]
			visit(key, record)
		}
	}
	return nil
}
