package chunk

import (
	"encoding/binary"
	"errors"
)

// format is the first byte of an encoded chunk.
const format = 2

// AppendTo encodes the chunk. Chunks with equal items give equal bytes. docs/formats.md describes them.
func (c *Chunk) AppendTo(data []byte) []byte {
	data = binary.AppendUvarint(append(data, format), uint64(c.Len()))
	data = c.values.appendTo(c.ids.appendTo(data))
	for i := range c.Labels {
		label := &c.Labels[i]
		data = append(binary.AppendUvarint(data, uint64(len(label.Name))), label.Name...)
		data = label.appendTo(data)
	}
	return data
}

// appendTo writes each cell's length plus one, or 0 if it is absent, and then all of the text.
func (c *column) appendTo(data []byte) []byte {
	start := 0
	for _, end := range c.ends[1:] {
		if end < 0 {
			data = append(data, 0)
			continue
		}
		data, start = binary.AppendUvarint(data, uint64(end-start+1)), end
	}
	return append(data, c.text...)
}

var errMalformed = errors.New("a chunk does not hold what it says")

// Decode reads what AppendTo wrote. The chunk shares the memory of data.
func Decode(data string) (*Chunk, error) {
	if data == "" || data[0] != format {
		return nil, errMalformed
	}
	r := reader{rest: data[1:]}
	n := r.length()
	c := &Chunk{ids: r.column(n), values: r.column(n)}
	for r.rest != "" {
		c.Labels = append(c.Labels, Label{r.take(r.length()), r.column(n)})
	}
	for i := 0; i < n && !r.failed; i++ {
		cell, _ := c.values.At(i)
		r.failed = c.ids.ends[i+1] < 0 || !isValue(cell)
	}
	if r.failed {
		return nil, errMalformed
	}
	return c, nil
}

// A reader returns zero values once it has failed.
type reader struct {
	rest   string
	failed bool
}

// length reads a varint that is at most one more than the bytes that are left, so it is safe to allocate.
func (r *reader) length() int {
	n := 0
	for i := 0; i < min(len(r.rest), 8); i++ {
		if n |= int(r.rest[i]&0x7f) << (7 * i); r.rest[i] < 0x80 && 0 <= n && n <= len(r.rest)-i {
			r.rest = r.rest[i+1:]
			return n
		} else if r.rest[i] < 0x80 {
			break
		}
	}
	r.rest, r.failed = "", true
	return 0
}

func (r *reader) take(n int) (text string) {
	if n > len(r.rest) {
		r.rest, r.failed = "", true
		return ""
	}
	text, r.rest = r.rest[:n], r.rest[n:]
	return text
}

func (r *reader) column(cells int) column {
	ends, end := make([]int, cells+1), 0
	for i := 1; i <= cells; i++ {
		if n := r.length(); n == 0 {
			ends[i] = ^end
		} else {
			end += n - 1
			ends[i] = end
		}
	}
	return column{r.take(end), ends}
}
