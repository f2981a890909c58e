package inspector

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// Download responds with the selected rows of a result, in the format that name's extension gives.
func (v *View) Download(name string) {
	r, ok := v.ResultBySlug(strings.TrimSuffix(name, path.Ext(name)))
	if !ok {
		return
	}
	if !v.InReport() && v.ResultSize(r) > view.MaxTableBytes {
		v.Fail(view.QueryError{Err: fmt.Errorf("%s is too large to download; an output block writes it to a file", r.FullName())})
		return
	}
	v.sendTable(name, tableKey(r), v.Table(r))
}

// sendTable responds with the rows that the query selects, in the format that name's extension gives.
func (v *View) sendTable(name, key string, all *table.Table) {
	format, known := tabular.FormatOf(name)
	if !known {
		v.Fail(view.ErrNotFound)
		return
	}
	selected := v.selectRows(key, all)
	if selected.err != nil {
		v.Fail(view.QueryError{Err: selected.err})
		return
	}
	mediaTypes := map[tabular.Format]string{tabular.CSV: "text/csv; charset=utf-8", tabular.JSON: "application/json"}
	write := func(w io.Writer) error {
		return tabular.Write(w, format, pickRows(all, selected.rows), tabular.Style{NoFormulas: true})
	}
	v.File = &view.File{MediaType: cmp.Or(mediaTypes[format], view.BinaryType), Write: write}
	if format == tabular.XLSX {
		// A sheet cannot hold every table, and the reason can be shown only before the response begins.
		var sheet bytes.Buffer
		if err := write(&sheet); err != nil {
			v.Fail(view.QueryError{Err: err})
		}
		v.File.Write = func(w io.Writer) error {
			_, err := sheet.WriteTo(w)
			return err
		}
	}
}
