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

// An indexReader looks keys up in the index, either directly or through the process that holds the store.
type indexReader interface {
	// get returns nil for a key that is absent.
	get(key []byte) ([]byte, error)
	// page returns the first pairs with a prefix at or after from, and where the next page starts, if there is one.
	page(prefix, from []byte) (pairs []keyValue, next []byte, err error)
	// drop removes a key whose value is damaged. It returns false if the key has another value by now.
	drop(key, value []byte) (bool, error)
}

// A baseReader implements the read methods that Store and proxyReader share. It reads packs and records straight from
// their files, whichever process holds the store.
type baseReader struct {
	indexReader indexReader
	packs       *packs
	records     *recordLog
}

// withValue calls read with a key's index value, and drops the key if that or the bytes are damaged. If gc has moved
// the bytes meanwhile, it tries again.
func (b *baseReader) withValue(key []byte, read func(val indexValue, raw []byte) error) error {
	for range 3 {
		raw, err := b.indexReader.get(key)
		if err != nil {
			return err
		}
		if raw == nil {
			return ErrNotFound
		}
		if val, ok := decodeIndexValue(key, raw); ok {
			if err := read(val, raw); !isDamage(err) {
				return err
			}
		}
		if dropped, err := b.indexReader.drop(key, raw); err != nil {
			return err
		} else if dropped {
			break
		}
	}
	return damagedKey(key)
}

func damagedKey(key []byte) error { return fmt.Errorf("%s is %w", describe(key), ErrDamaged) }

// isDamage reports whether err means that bytes are lost, as opposed to a failure such as a denied permission.
func isDamage(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) ||
		errors.Is(err, syscall.EIO)
}

// load returns a value's bytes, after checking their digest.
func (b *baseReader) load(val indexValue) ([]byte, error) {
	if !val.packed {
		return val.inline, nil
	}
	data := make([]byte, val.location.size)
	if err := b.packs.read(val.location, data); err != nil {
		return nil, err
	}
	if Sum(data) != val.digest {
		return nil, ErrDamaged
	}
	return data, nil
}

func (b *baseReader) value(key []byte) (data []byte, err error) {
	err = b.withValue(key, func(val indexValue, _ []byte) (err error) {
		data, err = b.load(val)
		return err
	})
	return data, err
}

// Entry implements Reader.
func (b *baseReader) Entry(space Space, key []byte) ([]byte, error) {
	value, err := b.value(entryKey(space, key))
	if errors.Is(err, ErrDamaged) {
		return nil, ErrNotFound
	}
	return value, err
}

// walk visits the keys that have a prefix, with their values. It holds no lock during visit.
func (b *baseReader) walk(prefix []byte, visit func(keyValue) error) error {
	for from := prefix; len(from) > 0; {
		pairs, next, err := b.indexReader.page(prefix, from)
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
func (b *baseReader) Scan(space Space, prefix []byte, visit func(key, value []byte) error) error {
	return b.walk(entryKey(space, prefix), func(p keyValue) error {
		if val, ok := decodeIndexValue(p.Key, p.Value); ok && !val.packed {
			return visit(p.Key[2:], val.inline)
		}
		value, err := b.Entry(space, p.Key[2:])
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
func (b *baseReader) Blob(d Digest) ([]byte, error) {
	data, err := b.value(blobKey(d[:]))
	return data, wrapNotFound(d, err)
}

func wrapNotFound(d Digest, err error) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("result %s is %w", d.Short(), err)
	}
	return err
}

// A LoadedBlob is what OpenBlob returns for a blob that is small enough to read and check at once.
type LoadedBlob struct{ bytes.Buffer }

// Close does nothing.
func (*LoadedBlob) Close() error { return nil }

// OpenBlob implements Reader.
func (b *baseReader) OpenBlob(d Digest) (r io.ReadCloser, err error) {
	key := blobKey(d[:])
	err = b.withValue(key, func(val indexValue, raw []byte) error {
		if val.size() <= streamChunk {
			data, err := b.load(val)
			r = &LoadedBlob{*bytes.NewBuffer(data)}
			return err
		}
		r, err = b.stream(val, func() error {
			_, err := b.indexReader.drop(key, raw)
			return errors.Join(damagedKey(key), err)
		})
		return err
	})
	if err != nil {
		return nil, wrapNotFound(d, err)
	}
	return r, nil
}

// Has implements Reader.
func (b *baseReader) Has(d Digest) bool {
	_, ok := b.BlobSize(d)
	return ok
}

// BlobSize returns the length of a blob, from the index.
func (b *baseReader) BlobSize(d Digest) (size int64, ok bool) {
	err := b.withValue(blobKey(d[:]), func(val indexValue, _ []byte) error {
		size = val.size()
		return nil
	})
	return size, err == nil
}

// Find implements Reader.
func (b *baseReader) Find(prefix []byte) (found Digest, ok bool) {
	_ = b.walk(blobKey(prefix), func(p keyValue) error { // After an error, the blob counts as not found.
		if _, intact := decodeIndexValue(p.Key, p.Value); !intact || len(p.Key) != 1+len(found) {
			return nil
		}
		found, ok = Digest(p.Key[1:]), true
		return io.EOF
	})
	return found, ok
}

// Records implements Reader. Along with ErrDamaged, it returns the key's intact records.
func (b *baseReader) Records(key Digest) ([][]byte, error) { return b.records.lookUp(key) }

// ScanRecords implements Reader. It reports damage after it has visited the intact records.
func (b *baseReader) ScanRecords(visit func(key Digest, data []byte) error) error {
	damage, err := b.records.scan(visit)
	if err != nil {
		return err
	}
	return errors.Join(damage...)
}

// stream opens a packed value. If the bytes fail their check, Read returns the result of damaged.
func (b *baseReader) stream(val indexValue, damaged func() error) (io.ReadCloser, error) {
	f, err := os.Open(b.packs.path(val.location.pack))
	if err != nil {
		return nil, err
	}
	return &checkedStream{file: f, left: val.location, want: val.digest, hash: blake3.New(), damaged: damaged}, nil
}

// verify checks all of a value's bytes, using little memory.
func (b *baseReader) verify(val indexValue) error {
	if val.size() <= streamChunk {
		_, err := b.load(val)
		return err
	}
	r, err := b.stream(val, func() error { return ErrDamaged })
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
	left    byteRange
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
	c.left.size -= int64(len(chunk))
	if c.left.size == 0 && Digest(c.hash.Sum(nil)) != c.want {
		return c.damaged()
	}
	c.ready = chunk
	return nil
}

func (c *checkedStream) Close() error { return c.file.Close() }
