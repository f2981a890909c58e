package chunk

import (
	"slices"
	"strings"
)

// A Builder makes chunks item by item. The zero Builder is ready to use.
type Builder struct {
	ids, values columnBuilder
	labels      []labelBuilder
	index       map[string]int
	// next is where the next label is likely to be, since most items have the same labels in the same order.
	next int
}

type labelBuilder struct {
	name string
	columnBuilder
}

type columnBuilder struct {
	text []byte
	// ends is as in a column, without the leading 0.
	ends []int
}

// resize cuts the column to n cells, or adds absent ones. It cuts at most one cell.
func (c *columnBuilder) resize(n int) {
	if len(c.ends) > n {
		end := 0
		if n > 0 {
			end = max(c.ends[n-1], ^c.ends[n-1])
		}
		c.text, c.ends = c.text[:end], c.ends[:n]
	}
	for len(c.ends) < n {
		c.ends = append(c.ends, ^len(c.text))
	}
}

func (c *columnBuilder) add(text string) {
	c.text = append(c.text, text...)
	c.ends = append(c.ends, len(c.text))
}

// take returns the column, and empties the builder.
func (c *columnBuilder) take() column {
	built := column{string(c.text), append(make([]int, 1, 1+len(c.ends)), c.ends...)}
	c.text, c.ends = c.text[:0], c.ends[:0]
	return built
}

// Len returns the number of items so far.
func (b *Builder) Len() int { return len(b.ids.ends) }

// ValueBytes returns how many bytes the values take so far.
func (b *Builder) ValueBytes() int { return len(b.values.text) }

// Add adds an item with no labels.
func (b *Builder) Add(id string, v Value) {
	b.ids.add(id)
	b.values.text = v.appendTo(b.values.text)
	b.values.ends = append(b.values.ends, len(b.values.text))
	b.next = 0
}

// AddFrom adds item i of another chunk, with its id and labels and with the value v.
func (b *Builder) AddFrom(from *Chunk, i int, v Value) {
	b.Add(from.ID(i), v)
	for k := range from.Labels {
		if text, present := from.Labels[k].At(i); present {
			b.SetLabel(from.Labels[k].Name, text)
		}
	}
}

// SetLabel sets or replaces a label of the last item.
func (b *Builder) SetLabel(name, text string) {
	k := b.next
	if k >= len(b.labels) || b.labels[k].name != name {
		k = b.position(name)
	}
	b.next = k + 1
	label := &b.labels[k]
	if len(label.ends) != b.Len()-1 {
		label.resize(b.Len() - 1)
	}
	label.add(text)
}

func (b *Builder) position(name string) int {
	k, known := b.index[name]
	if !known {
		if b.index == nil {
			b.index = map[string]int{}
		}
		k, name = len(b.labels), strings.Clone(name)
		b.index[name], b.labels = k, append(b.labels, labelBuilder{name: name})
	}
	return k
}

// Take returns the items as a chunk, and empties the builder. The builder keeps its memory for the next chunk.
func (b *Builder) Take() *Chunk {
	c := &Chunk{}
	for k := range b.labels {
		if label := &b.labels[k]; len(label.ends) > 0 {
			label.resize(b.Len())
			c.Labels = append(c.Labels, Label{label.name, label.take()})
		}
	}
	slices.SortFunc(c.Labels, func(a, b Label) int { return strings.Compare(a.Name, b.Name) })
	c.ids, c.values = b.ids.take(), b.values.take()
	return c
}
