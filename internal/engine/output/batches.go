package output

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// batchRows is how many rows are decoded and written at a time.
const batchRows = 2048

// renderTable writes a stored table. If each row's text stands by itself, it writes batches of rows on all processors,
// and never holds the whole table decoded.
func (o *Options) renderTable(format tabular.Format, value stage.Value) (stage.Value, error) {
	data, err := value.Bytes()
	if err != nil {
		return stage.Value{}, err
	}
	var batches []func() *table.Table
	if format == tabular.CSV || format == tabular.TSV || format == tabular.JSONLines {
		batches = table.Batches(data, batchRows)
	}
	if batches == nil {
		rows, err := table.Decode(data)
		if err != nil {
			return stage.Value{}, err
		}
		return o.encode(format, rows)
	}
	texts := make([][]byte, len(batches))
	var writing errgroup.Group
	writing.SetLimit(runtime.GOMAXPROCS(0))
	for i, decode := range batches {
		writing.Go(func() (err error) {
			texts[i], err = o.encodeRows(format, decode(), i > 0)
			return err
		})
	}
	err = writing.Wait()
	return stage.FromBytes(slices.Concat(texts...)), err
}
