package output

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/pieces"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// This file writes long tables in batches, on all processors, and never holds a whole table decoded. That suits the
// formats in which each row's text stands by itself.

// batchRows is how many rows of a stored table are decoded and written at a time.
const batchRows = 2048

// renderTable writes a stored table.
func (o *Options) renderTable(format tabular.Format, value stage.Value) (stage.Value, error) {
	data, err := value.Bytes()
	if err != nil {
		return stage.Value{}, err
	}
	var batches []table.Batch
	if format == tabular.CSV || format == tabular.TSV || format == tabular.JSONLines {
		batches = table.Batches(data, batchRows)
	}
	if batches != nil {
		asStored := format != tabular.JSONLines && len(o.Columns)+len(o.ColumnDigits) == 0 && o.Digits == nil
		return joinBatches(len(batches), func(i int, buffer []byte) ([]byte, error) {
			if asStored && i > 0 { // The first batch gives the header, and checks the options.
				return tabular.AppendBatch(buffer, format, batches[i], o.style()), nil
			}
			return o.encodeRows(format, batches[i].Decode(), i > 0)
		})
	}
	rows, err := table.Decode(data)
	if err != nil {
		return stage.Value{}, err
	}
	return o.encode(format, rows)
}

// A Collection is a large collection that is read a batch at a time.
type Collection struct {
	// Labels names the labels that any item has, sorted.
	Labels  []string
	Batches int
	// Load returns the items of one batch, with all of their labels. It may be called from several goroutines.
	Load func(batch int) ([]stage.Item, error)
}

// RenderBatches gives the file that Render would give for all of a collection's items. It returns nil if it cannot, and
// also after an error, which Render then reports.
func RenderBatches(path string, c Collection, o *Options) []File {
	o = cmp.Or(o, &Options{})
	labels, err := o.labelColumns(c.Labels, true)
	format := o.format(path)
	// A label is written as a number only if all its values are numbers, which one batch cannot know. Only rounding makes
	// the two differ.
	if err != nil || format != tabular.CSV && format != tabular.TSV ||
		len(labels) > 0 && (o.Digits != nil || len(o.ColumnDigits) > 0) {
		return nil
	}
	columns := make([][]string, c.Batches)
	value, err := joinBatches(c.Batches, func(i int, _ []byte) ([]byte, error) {
		items, err := c.Load(i)
		if err != nil {
			return nil, err
		}
		rows, err := stack(items, labels)
		if err != nil {
			return nil, err
		}
		columns[i] = rows.Columns
		return o.encodeRows(format, rows, i > 0)
	})
	if err != nil || slices.ContainsFunc(columns, func(own []string) bool { return !slices.Equal(own, columns[0]) }) {
		return nil
	}
	return []File{{Value: value}}
}

// joinBatches makes a file of n pieces. encode may append its piece to the empty buffer that it is given.
func joinBatches(n int, encode func(i int, buffer []byte) ([]byte, error)) (stage.Value, error) {
	texts := make(pieces.Bytes, n)
	buffers := make(chan []byte, runtime.GOMAXPROCS(0))
	for range cap(buffers) {
		buffers <- nil
	}
	var writing errgroup.Group
	for i := range n {
		buffer := <-buffers
		writing.Go(func() error {
			text, err := encode(i, buffer)
			texts[i] = bytes.Clone(text)
			buffers <- text[:0]
			return err
		})
	}
	err := writing.Wait()
	return stage.FromContent(stage.BytesType, texts), err
}
