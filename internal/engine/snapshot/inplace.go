package snapshot

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/store"
)

// MaxCopiedTable is the size of the largest table that is copied into the store before it is parsed. A copy of a larger
// one would take time and space after every edit.
const MaxCopiedTable = 16 << 20

// LookIfSmall returns a file's reference, and copies it into the store only if it has at most MaxCopiedTable bytes.
func (c *Cache) LookIfSmall(path string) (item.Ref, error) {
	return c.digestWith(path, func(file io.Reader, size int64) (store.Digest, int64, error) {
		if size > MaxCopiedTable {
			return hash(file, size)
		}
		return c.put(file, size)
	}, nil)
}

// OpenChecked reads a file where it is. If it has another digest, reading ends with the error changed, not io.EOF.
func OpenChecked(path string, digest store.Digest, changed error) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	hasher := blake3.New()
	// Large pieces hash several times faster than small ones.
	return &checkedFile{bufio.NewReaderSize(io.TeeReader(file, hasher), 256<<10), file, hasher, digest, changed}, nil
}

type checkedFile struct {
	reader *bufio.Reader
	io.Closer
	hasher  *blake3.Hasher
	want    store.Digest
	changed error
}

func (f *checkedFile) Read(p []byte) (int, error) {
	n, err := f.reader.Read(p)
	if errors.Is(err, io.EOF) && store.Digest(f.hasher.Sum(nil)) != f.want {
		err = f.changed
	}
	return n, err
}
