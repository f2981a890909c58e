package tables

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/pieces"
	"github.com/flow/flow/table"
)

// This file runs the stage on a large input. The first steps, as far as they treat each row by itself, run on one chunk
// at a time and are cached by the chunk. The other steps then run on what is left.

// GathersChunks implements chunk.Gatherer.
func (*Table) GathersChunks() {}

// errColumnsDiffer is never shown, and nor is any other error of this file. The stage then reads all items at once.
var errColumnsDiffer = errors.New("the items differ in their columns")

// runChunks returns the result, or false if the stage has to read all items at once. It does so after any error too,
// since a message gives the number of a row in the whole table.
func (s *Table) runChunks(ctx context.Context, t stage.Task, steps []step) (stage.Value, bool) {
	source, ok := t.(chunk.Source)
	if !ok {
		return stage.Value{}, false
	}
	chunks, carried := source.Chunks(string(s.Input))
	noItemHas := func(name string) bool {
		return name != stage.IDLabel && name != stage.AllLabels && !slices.Contains(carried, name)
	}
	if len(chunks) == 0 || slices.ContainsFunc(s.Labels, noItemHas) {
		return stage.Value{}, false
	}
	rowSteps := 0
	for rowSteps < len(steps) && steps[rowSteps].rowByRow {
		rowSteps++
	}
	c := chunker{stage: s, steps: steps[:rowSteps], labels: s.labelColumns(carried), columns: s.neededColumns()}
	tables, err := c.runAll(ctx, t, chunks)
	if err != nil {
		return stage.Value{}, false
	}
	encoded, err := table.Concat(tables...)
	if err != nil {
		return stage.Value{}, false
	}
	value := stage.FromContent(stage.TableType, pieces.Bytes(encoded))
	if value.Size() <= chunk.MaxInline { // The engine keeps a value inline only if it comes as bytes.
		value = stage.FromEncoded(stage.TableType, slices.Concat(encoded...))
	}
	if rowSteps < len(steps) {
		rows, err := value.Table()
		if err == nil {
			rows, err = applySteps(ctx, steps[rowSteps:], rows, t.Warn)
		}
		if err != nil {
			return stage.Value{}, false
		}
		value = stage.FromTable(rows)
	}
	return value, true
}

// A chunker applies some steps to one chunk after another.
type chunker struct {
	stage *Table
	steps []step
	// labels are the labels that become columns. columns, unless it is nil, are those of the items' own that are needed.
	labels, columns []string
}

// runAll returns the encoded table that the steps make of each chunk, without the empty ones.
func (c *chunker) runAll(ctx context.Context, t stage.Task, chunks []chunk.Stored) ([][]byte, error) {
	settings, err := table.JSON([]any{c.stage, c.labels})
	if err != nil {
		return nil, err
	}
	memos := make([][]byte, len(chunks))
	err = t.Parallel(len(chunks), func(i int) error {
		memo, err := t.Memo([]string{string(settings), chunks[i].Digest()}, func() (stage.Value, error) {
			data, err := c.run(ctx, chunks[i])
			memos[i] = data
			return stage.FromBytes(data), err
		})
		if err == nil && memos[i] == nil {
			memos[i], err = memo.Bytes()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// A step sees the columns of all items, so it may be run on some only if all have the same.
	header, _ := table.New(table.DecodeColumns(memos[0])...).Encode() // it has been encoded before
	var tables [][]byte
	for _, memo := range memos {
		if len(memo) < len(header) || !slices.Equal(memo[:len(header)], header) {
			return nil, errColumnsDiffer
		}
		if rows := memo[len(header):]; len(rows) > 0 {
			tables = append(tables, rows)
		}
	}
	if len(tables) == 0 {
		return nil, errors.New("no row is left to say which columns the result has")
	}
	return tables, nil
}

// run returns the encoding of an empty table with the columns that the steps were given. Unless no row is left, the
// encoding of the steps' result follows.
func (c *chunker) run(ctx context.Context, stored chunk.Stored) ([]byte, error) {
	rows, err := c.stack(stored)
	if err != nil {
		return nil, err
	}
	header, err := table.New(rows.Columns...).Encode()
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(c.steps) && len(rows.Rows) > 0; i++ {
		if rows, err = applySteps(ctx, c.steps[i:i+1], rows, nil); err != nil {
			return nil, err
		}
	}
	if len(rows.Rows) == 0 {
		return header, nil
	}
	data, err := rows.Encode()
	return append(header, data...), err
}

// stack makes one table of a chunk's items, as stage.NarrowRows would.
func (c *chunker) stack(stored chunk.Stored) (*table.Table, error) {
	items, err := stored.Load()
	if err != nil {
		return nil, err
	}
	var stack table.Stack
	stack.Positions([]string{stage.IDLabel})
	stack.Positions(c.labels)
	labels := make([]*chunk.Label, len(c.labels))
	for i, name := range c.labels {
		labels[i] = items.Label(name)
	}
	// own holds the columns of the last item. Its cells go to positions, or nowhere if a position is -1.
	var own []string
	var positions []int
	text := &table.Table{Columns: []string{"text"}, Rows: [][]any{{nil}}}
	for i := range items.Len() {
		rows, v := text, items.Value(i)
		if v.Inline && stage.Type(v.Type) == stage.BytesType && utf8.ValidString(v.Data) {
			text.Rows[0][0] = v.Data
		} else if rows, err = asTable(stored, v); err != nil {
			return nil, err
		}
		if !slices.Equal(own, rows.Columns) {
			own, positions = rows.Columns, c.positions(&stack, rows.Columns)
		}
		for _, cells := range rows.Rows {
			row := stack.Row()
			row[0] = items.ID(i)
			for k, label := range labels {
				if label == nil {
					continue
				}
				if text, present := label.At(i); present {
					row[1+k] = text
				}
			}
			for k, at := range positions {
				if at >= 0 {
					row[at] = cells[k]
				}
			}
		}
	}
	return stack.Table(), nil
}

func asTable(stored chunk.Stored, v chunk.Value) (*table.Table, error) {
	data, err := stored.Bytes(v)
	if err != nil {
		return nil, err
	}
	return stage.FromEncoded(stage.Type(v.Type), data).AsTable()
}

// positions returns where an item's columns stand in the stack, with -1 for those that are not needed.
func (c *chunker) positions(stack *table.Stack, names []string) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		if positions[i] = -1; c.columns == nil || slices.Contains(c.columns, name) {
			positions[i] = stack.Positions(names[i : i+1])[0]
		}
	}
	return positions
}
