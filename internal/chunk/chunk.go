// Package chunk holds a few hundred items by column, which is how flow keeps a large collection. A Chunk has no
// pointer for each item, so a million items cost the garbage collector nothing. Start at Chunk and Builder.
package chunk

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A Chunk is a list of items. It never changes, so goroutines may share it.
type Chunk struct {
	ids, values column
	// Labels has a column for each label that any item has, sorted by name.
	Labels []Label
}

// A Label is the values that a chunk's items have for one label.
type Label struct {
	Name string
	column
}

// A column is a list of cells, each of which is a string or absent.
type column struct {
	text string
	// ends holds 0, and then the offset in text at which each cell ends. For an absent cell it holds the complement.
	ends []int
}

// At returns cell i, and whether it is present.
func (c *column) At(i int) (string, bool) {
	start, end := c.ends[i], c.ends[i+1]
	if end < 0 {
		return "", false
	}
	return c.text[max(start, ^start):end], true
}

// Len returns the number of items.
func (c *Chunk) Len() int { return len(c.ids.ends) - 1 }

// ID returns the id of item i.
func (c *Chunk) ID(i int) string { return c.ids.text[c.ids.ends[i]:c.ids.ends[i+1]] }

// Prefetch brings item i into the processor's cache. In a run of such calls the waits for memory overlap, which they do
// not while cells are copied. The result means nothing, and only keeps the compiler from dropping the reads.
//
//go:noinline
func (c *Chunk) Prefetch(i int) byte {
	sum := c.ids.lastByte(i) + c.values.lastByte(i) + c.values.lastByte(i-1) // a value may span two cache lines
	for k := range c.Labels {
		sum += c.Labels[k].lastByte(i)
	}
	return sum
}

func (c *column) lastByte(i int) byte {
	if end := c.ends[i+1]; end > 0 {
		return c.text[end-1]
	}
	return 0
}

// SameIDs reports whether two chunks have the same ids in the same order.
func (c *Chunk) SameIDs(other *Chunk) bool {
	return c.ids.text == other.ids.text && slices.Equal(c.ids.ends, other.ids.ends)
}

// Label returns the column of a label, or nil if no item has the label.
func (c *Chunk) Label(name string) *Label {
	i, found := slices.BinarySearchFunc(c.Labels, name, func(l Label, name string) int {
		return strings.Compare(l.Name, name)
	})
	if !found {
		return nil
	}
	return &c.Labels[i]
}

// LabelsOf returns the labels of item i in a new map, or nil if it has none.
func (c *Chunk) LabelsOf(i int) map[string]string {
	var labels map[string]string
	for k := range c.Labels {
		if text, present := c.Labels[k].At(i); present {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[c.Labels[k].Name] = text
		}
	}
	return labels
}

// MaxInline is the size in bytes of the largest value that a stored chunk holds itself. It names larger values by
// their digests.
const MaxInline = 1 << 10

// A Value is what a chunk says of an item's value.
type Value struct {
	// Type is a stage.Type. State is 0 unless the item is a placeholder, and Many marks a placeholder for many items.
	Type, State uint8
	Many        bool
	Size        int64
	// Data is the value's bytes if they are inline, and otherwise their digest.
	Data   string
	Inline bool
}

// A value's cell is its type, a byte of these flags and its state, its size unless it is inline, and its Data.
const (
	inlineFlag = 1 << 7
	manyFlag   = 1 << 6
	digestSize = 32
)

// Value returns the value of item i.
func (c *Chunk) Value(i int) Value {
	cell, _ := c.values.At(i)
	v := Value{
		Type: cell[0], State: cell[1] &^ (inlineFlag | manyFlag), Many: cell[1]&manyFlag != 0,
		Inline: cell[1]&inlineFlag != 0, Data: cell[2:],
	}
	if v.Size = int64(len(v.Data)); !v.Inline {
		v.Size, v.Data = int64(binary.LittleEndian.Uint64([]byte(v.Data[:8]))), v.Data[8:]
	}
	return v
}

func (v *Value) appendTo(cell []byte) []byte {
	flags := v.State
	if v.Many {
		flags |= manyFlag
	}
	if v.Inline {
		cell = append(cell, v.Type, flags|inlineFlag)
	} else {
		cell = binary.LittleEndian.AppendUint64(append(cell, v.Type, flags), uint64(v.Size))
	}
	return append(cell, v.Data...)
}

func isValue(cell string) bool {
	return len(cell) >= 2 && (cell[1]&inlineFlag != 0 || len(cell) == 2+8+digestSize)
}
