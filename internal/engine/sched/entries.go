package sched

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// An entryList collects a corpus's entries, by column. An entry is an item whose raw value is inline, in the store, or
// in a file that sourceFiles can fetch.
type entryList struct {
	store store.ReadWriter
	// folder is the corpus's folder, relative to the pipeline's.
	folder string
	blocks []*entryBlock
	// single and builder hold the entries that came one at a time.
	single  entryBlock
	builder chunk.Builder
	// sorted stores the blocks while they come in id order.
	sorted sortedRows
}

// An entryBlock is entries in the order in which the source gave them.
type entryBlock struct {
	*chunk.Chunk
	lines []int
	// details has an element for each entry, or one for all.
	details []entryDetails
	// part is set if sortedRows has stored the block and dropped its Chunk. read counts its new or changed items.
	part *part
	read int
}

type entryDetails struct {
	file string
	// recipe tells the source how to prepare the raw value. If it is empty, the raw value is the item.
	recipe string
	err    error
	// hasLabels means that the entry came with a map of labels, if only an empty one. The digest of a stored list
	// depends on that.
	hasLabels bool
}

// An entry is one row of a block.
type entry struct {
	id    string
	block *entryBlock
	row   int
}

func (e entry) details() *entryDetails { return &e.block.details[min(e.row, len(e.block.details)-1)] }
func (e entry) origin() string         { return history.Origin(e.details().file, e.block.lines[e.row]) }

// appendEntries appends the block's entries, after checking their ids.
func (b *entryBlock) appendEntries(entries []entry) ([]entry, error) {
	for row := range b.Len() {
		e := entry{b.ID(row), b, row}
		if err := item.CheckID(e.id); err != nil {
			return nil, fmt.Errorf("%s: %w", e.origin(), err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// addEntries copies entries to a builder. Those of an unsorted table are scattered in memory, so it fetches a group of
// them before it copies any.
func addEntries(b *chunk.Builder, entries []entry) {
	for group := range slices.Chunk(entries, 64) {
		for _, e := range group {
			e.block.Prefetch(e.row)
		}
		for _, e := range group {
			b.AddFrom(e.block.Chunk, e.row, e.block.Value(e.row))
		}
	}
}

// readEntries collects the source's entries.
func (c *corpusRun) readEntries(ctx context.Context) (*entryList, error) {
	list := &entryList{store: c.Store, folder: snapshot.Relative(c.Root, c.node.Dir)}
	list.sorted.corpus, list.sorted.needsSorting = c, c.needsEntrySizes()
	list.sorted.storing.SetLimit(cap(c.processors))
	reader := struct {
		stage.Reader
		chunk.Sink
	}{c.files, list}
	err := c.node.Source.Entries(ctx, reader, func(from stage.Entry) error {
		list.add(from)
		return ctx.Err()
	})
	return list, cmp.Or(list.sorted.storing.Wait(), err)
}

// fileName returns the name by which an entry's origin is shown.
func (l *entryList) fileName(origin string) string {
	if l.folder != "." && !strings.Contains(origin, "://") && !path.IsAbs(origin) {
		return path.Join(l.folder, origin)
	}
	return origin
}

func (l *entryList) add(from stage.Entry) {
	l.sorted.needsSorting = true
	details := entryDetails{l.fileName(from.Origin), from.Recipe, from.Err, from.Labels != nil}
	var raw item.Ref
	if details.err == nil {
		raw, details.err = item.Save(l.store, from.Value)
	}
	l.builder.Add(from.ID, raw.ChunkValue())
	for name, text := range from.Labels {
		l.builder.SetLabel(name, text)
	}
	l.single.lines, l.single.details = append(l.single.lines, from.Line), append(l.single.details, details)
	if l.builder.Len() == chunk.MaxItems {
		l.flush()
	}
}

func (l *entryList) flush() {
	l.blocks = append(l.blocks, &entryBlock{Chunk: l.builder.Take(), lines: l.single.lines, details: l.single.details})
	l.single = entryBlock{}
}

// AddRows implements chunk.Sink.
func (l *entryList) AddRows(rows chunk.Rows) error {
	small, err := l.withoutLargeValues(rows.Chunk)
	if err != nil {
		return err
	}
	details := entryDetails{file: l.fileName(rows.Origin), recipe: rows.Recipe, hasLabels: true}
	block := &entryBlock{Chunk: small, lines: rows.Lines, details: []entryDetails{details}}
	l.blocks = append(l.blocks, block)
	l.sorted.add(block)
	return nil
}

// withoutLargeValues moves a chunk's large values to the store, so that memory does not grow with the length of texts.
func (l *entryList) withoutLargeValues(c *chunk.Chunk) (*chunk.Chunk, error) {
	small := 0
	for small < c.Len() && c.Value(small).Size <= chunk.MaxInline {
		small++
	}
	if small == c.Len() {
		return c, nil
	}
	var b chunk.Builder
	for i := range c.Len() {
		v := c.Value(i)
		if v.Size > chunk.MaxInline {
			ref, err := item.Save(l.store, stage.FromEncoded(stage.Type(v.Type), []byte(v.Data)))
			if v = ref.ChunkValue(); err != nil {
				return nil, err
			}
		}
		b.AddFrom(c, i, v)
	}
	return b.Take(), nil
}

// inOrder checks the ids, and returns the entries in their order.
func (l *entryList) inOrder() (entries []entry, err error) {
	l.flush()
	total := 0
	for _, block := range l.blocks {
		total += len(block.lines)
	}
	entries = make([]entry, 0, total)
	for _, block := range l.blocks {
		if block.part != nil {
			block.Chunk, err = block.part.Inputs[0].Load(l.store)
		}
		if err == nil {
			entries, err = block.appendEntries(entries)
		}
		if err != nil {
			return nil, err
		}
	}
	entries = sortByID(entries, func(e *entry) string { return e.id })
	for i := 1; i < len(entries); i++ {
		if a, b := entries[i-1], entries[i]; a.id == b.id {
			origins := slices.SortedFunc(slices.Values([]string{a.origin(), b.origin()}), table.Natural)
			return nil, fmt.Errorf("two items have the id %q: %s and %s", a.id, origins[0], origins[1])
		}
	}
	return entries, nil
}
