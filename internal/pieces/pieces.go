// Package pieces holds a long value as the pieces in which it was made, which spares a copy of the whole.
package pieces

import (
	"bytes"
	"io"
)

// Bytes is a stage.Content that gives its pieces one after another.
type Bytes [][]byte

// Open implements stage.Content.
func (p Bytes) Open() (io.ReadCloser, error) {
	readers := make([]io.Reader, len(p))
	for i, piece := range p {
		readers[i] = bytes.NewReader(piece)
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}

// Size implements stage.Content.
func (p Bytes) Size() (size int64) {
	for _, piece := range p {
		size += int64(len(piece))
	}
	return size
}
