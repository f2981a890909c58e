package store

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
)

// wasteShare is the part of a pack, one in so many, that must be unused before it is rewritten.
const wasteShare = 20

// Collected counts the blobs that gc dropped, or would drop, and their bytes.
type Collected struct {
	Blobs int
	Bytes int64
}

// Collect drops the blobs that keep does not want, frees their space, and empties WorkDir.
// It never touches a record or an entry. Nothing else may write to the store meanwhile.
func (s *Store) Collect(ctx context.Context, keep func(Digest) bool, dryRun bool) (Collected, error) {
	if !dryRun { // first, since the rest needs some room
		if err := errors.Join(removeTree(s.WorkDir()), os.MkdirAll(s.WorkDir(), 0o777), s.packs.finishTail()); err != nil {
			return Collected{}, err
		}
	}
	var collected Collected
	used := map[int64]int64{}
	err := s.walkSlots(ctx, func(key []byte, found slot) error {
		if key[0] != blobTag || keep(Digest(key[1:])) {
			used[found.place.pack] += found.place.size
			return nil
		}
		collected.Blobs++
		collected.Bytes += found.size()
		if dryRun {
			return nil
		}
		return s.queue.set(key, nil)
	})
	if err != nil || dryRun {
		return collected, err
	}
	if err := s.Flush(); err != nil {
		return collected, err
	}
	if err := s.compactPacks(ctx, used); err != nil {
		return collected, err
	}
	return collected, s.compactIndex()
}

// walkSlots visits the blobs and entries whose slots are sound, and drops the others.
func (s *Store) walkSlots(ctx context.Context, visit func(key []byte, found slot) error) error {
	for _, tag := range []byte{blobTag, entryTag} {
		err := s.walk([]byte{tag}, func(p pair) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if found, ok := decodeSlot(p.Key, p.Value); ok {
				return visit(p.Key, found)
			}
			_, err := s.drop(p.Key, p.Value)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// compactPacks removes the unused packs, then rewrites the wasteful ones, as many at a time as there is room for.
func (s *Store) compactPacks(ctx context.Context, used map[int64]int64) error {
	sizes, err := s.packs.sizes()
	if err != nil {
		return err
	}
	var wasteful []int64
	for _, pack := range slices.Sorted(maps.Keys(sizes)) {
		if used[pack] == 0 {
			if err := s.packs.remove(pack); err != nil {
				return err
			}
		} else if (sizes[pack]-used[pack])*wasteShare >= sizes[pack] {
			wasteful = append(wasteful, pack)
		}
	}
	for len(wasteful) > 0 {
		group, size := map[int64]bool{}, int64(0)
		wasteful = slices.DeleteFunc(wasteful, func(pack int64) bool {
			if s.disk.need(size+used[pack]+headroom/2) == nil {
				group[pack] = true
				size += used[pack]
			}
			return group[pack]
		})
		if len(group) == 0 {
			return nil // the others wait for a gc with more room
		}
		if err := s.rewrite(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// rewrite moves every value out of some packs, and removes them once the index is on disk.
func (s *Store) rewrite(ctx context.Context, group map[int64]bool) error {
	err := s.walkSlots(ctx, func(key []byte, found slot) error {
		if !found.packed || !group[found.place.pack] {
			return nil
		}
		moved := found
		var err error
		if moved.place, err = s.copyOut(found); isDamage(err) {
			_, err = s.drop(key, found.encode(key))
			return err
		} else if err != nil {
			return s.queue.fail(err)
		}
		return s.queue.set(key, moved.encode(key))
	})
	if err = errors.Join(err, s.Flush()); err != nil {
		return err
	}
	for pack := range group {
		if err := s.packs.remove(pack); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyOut(found slot) (place, error) {
	if found.size() < ownPackAt {
		data, err := s.load(found)
		if err != nil {
			return place{}, err
		}
		return s.packs.append(data)
	}
	r, err := s.stream(found, func() error { return ErrDamaged })
	if err != nil {
		return place{}, err
	}
	defer r.Close()
	f, err := s.packs.incoming()
	if err != nil {
		return place{}, err
	}
	defer discard(f)
	if _, err := f.ReadFrom(r); err != nil {
		return place{}, err
	}
	return s.packs.adopt(f, found.size())
}
