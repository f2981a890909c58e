package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// EachParquetFact visits all that a Parquet file holds, exactly as it is stored: each column's name and type, and then
// each value, row by row. Compression, encodings, row groups and the writer's name do not affect it. Locks hold
// digests of these bytes, so they must never change.
func EachParquetFact(data []byte, visit func([]byte)) error {
	return recoverPanic(func() error {
		file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true),
			parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		if err := checkUnpackedSize(file.Metadata(), len(data)); err != nil {
			return err
		}
		for _, path := range file.Schema().Columns() {
			leaf, _ := file.Schema().Lookup(path...)
			converted := -1
			if c := leaf.Node.Type().ConvertedType(); c != nil {
				converted = int(*c)
			}
			visit(fmt.Appendf(nil, "%q %d %d %d %d", path, leaf.Node.Type().Kind(), converted, leaf.MaxDefinitionLevel,
				leaf.MaxRepetitionLevel))
		}
		for _, group := range file.RowGroups() {
			rows := group.Rows()
			if err := errors.Join(eachParquetValue(rows, visit), rows.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

func eachParquetValue(rows parquet.Rows, visit func([]byte)) error {
	var fact []byte
	for batch := make([]parquet.Row, 64); ; {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			for _, value := range row {
				fact = value.AppendBytes(append(fact[:0], byte(value.DefinitionLevel()), byte(value.RepetitionLevel())))
				visit(fact)
			}
		}
		if err != nil || n == 0 {
			return ignore(err, io.EOF)
		}
	}
}
