package sched

import (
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
}

// An entryBlock is entries in the order in which the source gave them.
type entryBlock struct {
	*chunk.Chunk
	lines []int
	// details has an element for each entry, or one for all.
	details []entryDetails
}

type entryDetails struct {
	file string
	// recipe tells the source how to prepare the raw value. If it is empty, the raw value is the item.
	recipe string
	err    error
	// hasLabels means that the entry came with a map of labels, if only an empty one. A stored list tells the two apart.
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

// readEntries returns the source's entries in id order.
func (r *runner) readEntries(ctx context.Context, files *sourceFiles) ([]entry, error) {
	list := &entryList{store: r.Store, folder: snapshot.Relative(r.Root, r.node.Dir)}
	reader := struct {
		stage.Reader
		chunk.Sink
	}{files, list}
	err := r.node.Source.Entries(ctx, reader, func(from stage.Entry) error {
		list.add(from)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return list.sorted()
}

// fileName returns the name by which an entry's origin is shown.
func (l *entryList) fileName(origin string) string {
	if l.folder != "." && !strings.Contains(origin, "://") && !path.IsAbs(origin) {
		return path.Join(l.folder, origin)
	}
	return origin
}

func (l *entryList) add(from stage.Entry) {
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
	l.blocks = append(l.blocks, &entryBlock{l.builder.Take(), l.single.lines, l.single.details})
	l.single = entryBlock{}
}

// AddRows implements chunk.Sink. It stores the large values, so that memory does not grow with the length of the texts.
func (l *entryList) AddRows(rows chunk.Rows) error {
	details := entryDetails{file: l.fileName(rows.Origin), recipe: rows.Recipe, hasLabels: true}
	block := &entryBlock{rows.Chunk, rows.Lines, []entryDetails{details}}
	l.blocks = append(l.blocks, block)
	small := 0
	for small < rows.Len() && rows.Value(small).Size <= chunk.MaxInline {
		small++
	}
	if small == rows.Len() {
		return nil
	}
	var b chunk.Builder
	for i := range rows.Len() {
		v := rows.Value(i)
		if v.Size > chunk.MaxInline {
			ref, err := item.Save(l.store, stage.FromEncoded(stage.Type(v.Type), []byte(v.Data)))
			if v = ref.ChunkValue(); err != nil {
				return err
			}
		}
		b.AddFrom(rows.Chunk, i, v)
	}
	block.Chunk = b.Take()
	return nil
}

// sorted checks the ids, and returns the entries in their order.
func (l *entryList) sorted() ([]entry, error) {
	l.flush()
	total := 0
	for _, block := range l.blocks {
		total += block.Len()
	}
	entries := make([]entry, 0, total)
	for _, block := range l.blocks {
		for row := range block.Len() {
			e := entry{block.ID(row), block, row}
			if err := item.CheckID(e.id); err != nil {
				return nil, fmt.Errorf("%s: %w", e.origin(), err)
			}
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if order := table.Natural(a.id, b.id); order != 0 {
			return order
		}
		return table.Natural(a.origin(), b.origin())
	})
	for i := 1; i < len(entries); i++ {
		if a, b := entries[i-1], entries[i]; a.id == b.id {
			return nil, fmt.Errorf("two items have the id %q: %s and %s", a.id, a.origin(), b.origin())
		}
	}
	return entries, nil
}
