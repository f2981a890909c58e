package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/zeebo/blake3"
)

// A catalogue answers from the index: directly, or through the process that holds it.
type catalogue interface {
	// get returns nil for a key that is absent.
	get(key []byte) ([]byte, error)
	// page returns the first pairs with a prefix at or after from, and where the next page starts, if there is one.
	page(prefix, from []byte) (pairs []pair, next []byte, err error)
	// drop removes a damaged slot. It returns false if the key has another value by now.
	drop(key, value []byte) (bool, error)
}

// A view is the reading half of a store. Packs and records it reads from their files, whoever holds the store.
type view struct {
	catalogue catalogue
	packs     *packs
	records   *recordLog
}

// use calls read with a key's slot, and drops the key if either is damaged.
// Where gc has moved the value meanwhile, it starts again.
func (v *view) use(key []byte, read func(s slot, raw []byte) error) error {
	for range 3 {
		raw, err := v.catalogue.get(key)
		if err != nil {
			return err
		}
		if raw == nil {
			return ErrNotFound
		}
		if s, ok := decodeSlot(key, raw); ok {
			if err := read(s, raw); !isDamage(err) {
				return err
			}
		}
		if dropped, err := v.catalogue.drop(key, raw); err != nil {
			return err
		} else if dropped {
			break
		}
	}
	return damagedKey(key)
}

func damagedKey(key []byte) error { return fmt.Errorf("%s is %w", describe(key), ErrDamaged) }

// isDamage tells lost bytes from a failure to read that says nothing about them.
func isDamage(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EIO)
}

// load returns a slot's bytes, checked.
func (v *view) load(s slot) ([]byte, error) {
	if !s.packed {
		return s.inline, nil
	}
	data := make([]byte, s.place.size)
	if err := v.packs.read(s.place, data); err != nil {
		return nil, err
	}
	if Sum(data) != s.digest {
		return nil, ErrDamaged
	}
	return data, nil
}

func (v *view) value(key []byte) (data []byte, err error) {
	err = v.use(key, func(s slot, _ []byte) (err error) {
		data, err = v.load(s)
		return err
	})
	return data, err
}

// Entry implements Reader.
func (v *view) Entry(space Space, key []byte) ([]byte, error) {
	value, err := v.value(entryKey(space, key))
	if errors.Is(err, ErrDamaged) {
		return nil, ErrNotFound
	}
	return value, err
}

// walk visits the pairs with a prefix, holding no lock while it does.
func (v *view) walk(prefix []byte, visit func(pair) error) error {
	for from := prefix; len(from) > 0; {
		pairs, next, err := v.catalogue.page(prefix, from)
		if err != nil {
			return err
		}
		for _, p := range pairs {
			if err := visit(p); err != nil {
				return err
			}
		}
		from = next
	}
	return nil
}

// Scan implements Reader.
func (v *view) Scan(space Space, prefix []byte, visit func(key, value []byte) error) error {
	return v.walk(entryKey(space, prefix), func(p pair) error {
		if s, ok := decodeSlot(p.Key, p.Value); ok && !s.packed {
			return visit(p.Key[2:], s.inline)
		}
		value, err := v.Entry(space, p.Key[2:])
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		return visit(p.Key[2:], value)
	})
}

// Blob implements Reader.
func (v *view) Blob(d Digest) ([]byte, error) {
	data, err := v.value(blobKey(d[:]))
	return data, nameMissing(d, err)
}

func nameMissing(d Digest, err error) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("result %s is %w", d.Short(), err)
	}
	return err
}

// OpenBlob implements Reader.
func (v *view) OpenBlob(d Digest) (r io.ReadCloser, err error) {
	key := blobKey(d[:])
	err = v.use(key, func(s slot, raw []byte) error {
		if s.size() <= streamChunk {
			data, err := v.load(s)
			r = io.NopCloser(bytes.NewReader(data))
			return err
		}
		r, err = v.stream(s, func() error {
			_, err := v.catalogue.drop(key, raw)
			return errors.Join(damagedKey(key), err)
		})
		return err
	})
	if err != nil {
		return nil, nameMissing(d, err)
	}
	return r, nil
}

// Has implements Reader.
func (v *view) Has(d Digest) bool {
	_, ok := v.BlobSize(d)
	return ok
}

// BlobSize returns the length of a blob, from the index.
func (v *view) BlobSize(d Digest) (size int64, ok bool) {
	err := v.use(blobKey(d[:]), func(s slot, _ []byte) error {
		size = s.size()
		return nil
	})
	return size, err == nil
}

// Find implements Reader.
func (v *view) Find(prefix []byte) (found Digest, ok bool) {
	_ = v.walk(blobKey(prefix), func(p pair) error { // an error leaves it not found
		if _, sound := decodeSlot(p.Key, p.Value); !sound || len(p.Key) != 1+len(found) {
			return nil
		}
		found, ok = Digest(p.Key[1:]), true
		return io.EOF
	})
	return found, ok
}

// Records implements Reader. Beside ErrDamaged it returns the key's sound records.
func (v *view) Records(key Digest) ([][]byte, error) { return v.records.lookUp(key) }

// ScanRecords implements Reader. It reports damage after it has visited the sound records.
func (v *view) ScanRecords(visit func(key Digest, data []byte) error) error {
	damage, err := v.records.scan(visit)
	if err != nil {
		return err
	}
	return errors.Join(damage...)
}

// stream reads a packed slot. damaged gives the error for bytes that fail their check.
func (v *view) stream(s slot, damaged func() error) (io.ReadCloser, error) {
	f, err := os.Open(v.packs.path(s.place.pack))
	if err != nil {
		return nil, err
	}
	return &checkedStream{file: f, left: s.place, want: s.digest, hash: blake3.New(), damaged: damaged}, nil
}

// verify reads all of a slot's bytes, in little memory.
func (v *view) verify(s slot) error {
	if s.size() <= streamChunk {
		_, err := v.load(s)
		return err
	}
	r, err := v.stream(s, func() error { return ErrDamaged })
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, r)
	return err
}

// A checkedStream holds back its last chunk until the digest is known to match, so
// that a caller who reads just the expected length also learns of damage.
type checkedStream struct {
	file    *os.File
	left    place
	want    Digest
	hash    *blake3.Hasher
	damaged func() error
	buf     []byte
	ready   []byte
	err     error
}

func (c *checkedStream) Read(p []byte) (int, error) {
	if len(c.ready) == 0 && c.err == nil {
		c.err = c.fill()
	}
	if len(c.ready) == 0 {
		return 0, c.err
	}
	n := copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, nil
}

func (c *checkedStream) fill() error {
	if c.left.size == 0 {
		return io.EOF
	}
	if c.buf == nil {
		c.buf = make([]byte, streamChunk)
	}
	chunk := c.buf[:min(c.left.size, streamChunk)]
	if _, err := c.file.ReadAt(chunk, c.left.offset); isDamage(err) {
		return c.damaged()
	} else if err != nil {
		return err
	}
	_, _ = c.hash.Write(chunk)
	c.left.offset += int64(len(chunk))
	if c.left.size -= int64(len(chunk)); c.left.size == 0 && Digest(c.hash.Sum(nil)) != c.want {
		return c.damaged()
	}
	c.ready = chunk
	return nil
}

func (c *checkedStream) Close() error { return c.file.Close() }
