// Package content computes the digest of what a compressed file holds, so that two files compare equal if they differ
// only in the library that wrote them. Locks hold these digests, so what goes into one must never change.
// docs/formats.md describes it.
package content

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/internal/unpack"
)

// SignatureSize is how many of a file's first bytes Known needs.
const SignatureSize = 4

// hasherFor returns the function that hashes the content of a file that starts with these bytes, or nil.
func hasherFor(start []byte) func(*hash, []byte) error {
	switch string(start[:min(len(start), SignatureSize)]) {
	case "\x89PNG":
		return addPNG
	case "%PDF":
		return addPDF
	case "PAR1":
		return func(h *hash, file []byte) error { return tabular.EachParquetFact(file, h.add) }
	case "PK\x03\x04":
		return addZip
	}
	return nil
}

// Known reports whether a file that starts with these bytes may have a Digest.
func Known(start []byte) bool { return hasherFor(start) != nil }

// Digest returns the digest of what a PNG, Parquet, xlsx or other zip file holds, or a PDF that flow wrote. It
// reports false for any other file, and for a damaged one.
func Digest(file []byte) (digest [32]byte, ok bool) {
	addContent := hasherFor(file)
	if addContent == nil {
		return digest, false
	}
	h := &hash{hasher: blake3.New()}
	h.add(file[:SignatureSize])
	if err := addContent(h, file); err != nil {
		return digest, false
	}
	return [32]byte(h.hasher.Sum(nil)), true
}

// A hash digests a sequence of fields. Each is preceded by its length, so that two cannot run together.
type hash struct {
	hasher *blake3.Hasher
	length [8]byte
}

func (h *hash) add(field []byte) {
	binary.LittleEndian.PutUint64(h.length[:], uint64(len(field)))
	_, _ = h.hasher.Write(h.length[:]) // A hasher cannot fail.
	_, _ = h.hasher.Write(field)
}

func (h *hash) text(fields ...string) {
	for _, field := range fields {
		h.add([]byte(field))
	}
}

// stream adds the digest of a stream as one field, and closes the stream.
func (h *hash) stream(from io.ReadCloser, limit int64) (size int64, err error) {
	inner := blake3.New()
	size, err = io.Copy(inner, io.LimitReader(from, limit+1))
	if size > limit {
		err = unpack.ErrTooLarge
	}
	h.add(inner.Sum(nil))
	return size, errors.Join(err, from.Close())
}

func addZip(h *hash, file []byte) error {
	archive, err := unpack.OpenZip(file)
	if err != nil {
		return err
	}
	names := slices.Sorted(slices.Values(archive.Names))
	if archive.Has(workbookPart) {
		if names, err = addWorkbook(h, archive, names); err != nil {
			return err
		}
	}
	for _, name := range names {
		part, err := archive.Open(name)
		if err != nil {
			return err
		}
		h.text(name)
		if _, err := h.stream(part, unpack.Limit(len(file))); err != nil {
			return err
		}
	}
	return nil
}
