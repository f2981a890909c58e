package chunk

import (
	"slices"
	"strings"
	"unsafe"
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

// A columnBuilder is a column whose text can grow. Its ends lack the leading 0 until it has a cell.
type columnBuilder struct {
	text []byte
	ends []int
}

func (c *columnBuilder) len() int { return max(0, len(c.ends)-1) }

// resize cuts the column to n cells, or adds absent ones.
func (c *columnBuilder) resize(n int) {
	if c.ends == nil {
		c.ends = []int{0}
	}
	if c.len() > n {
		c.text, c.ends = c.text[:max(c.ends[n], ^c.ends[n])], c.ends[:n+1]
	}
	for c.len() < n {
		c.ends = append(c.ends, ^len(c.text))
	}
}

func (c *columnBuilder) add(text string) {
	c.text = append(c.text, text...)
	c.ends = append(c.ends, len(c.text))
}

// view returns the first n cells as a column that shares the builder's memory.
func (c *columnBuilder) view(n int) column {
	c.resize(n)
	return column{unsafe.String(unsafe.SliceData(c.text), len(c.text)), c.ends}
}

func (c column) clone() column { return column{strings.Clone(c.text), slices.Clone(c.ends)} }

// Len returns the number of items so far.
func (b *Builder) Len() int { return b.ids.len() }

// ValueBytes returns how many bytes the values take so far.
func (b *Builder) ValueBytes() int { return len(b.values.text) }

// Add adds an item with no labels.
func (b *Builder) Add(id string, v Value) {
	if b.ids.ends == nil {
		b.Reset()
	}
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
	if len(label.ends) != len(b.ids.ends)-1 {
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

// Use calls use with the items as a chunk, and then empties the builder. The chunk shares the builder's memory, so use
// must not keep it, or any id, label or value from it.
func (b *Builder) Use(use func(*Chunk) error) error {
	defer b.Reset()
	c := &Chunk{ids: b.ids.view(b.Len()), values: b.values.view(b.Len())}
	for k := range b.labels {
		if label := &b.labels[k]; label.len() > 0 {
			c.Labels = append(c.Labels, Label{label.name, label.view(b.Len())})
		}
	}
	slices.SortFunc(c.Labels, func(a, b Label) int { return strings.Compare(a.Name, b.Name) })
	return use(c)
}

// Take returns a copy of the items as a chunk, and empties the builder.
func (b *Builder) Take() (taken *Chunk) {
	_ = b.Use(func(c *Chunk) error {
		c.ids, c.values = c.ids.clone(), c.values.clone()
		for k := range c.Labels {
			c.Labels[k].column = c.Labels[k].clone()
		}
		taken = c
		return nil
	})
	return taken
}

// Reset empties the builder, which keeps its memory for the next chunk.
func (b *Builder) Reset() {
	b.ids.resize(0)
	b.values.resize(0)
	for k := range b.labels {
		b.labels[k].resize(0)
	}
}
