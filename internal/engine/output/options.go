// Package output renders collections and values as the files that output blocks name. It writes nothing to disk, and
// gives the same bytes for the same input. Start at Render and RenderValue.
package output

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// Version must be raised whenever the same value is rendered as different bytes.
const Version = 2

const maxDigits = 17

// Options are an output block's arguments beside value and path.
type Options struct {
	Format       string            `flow:"format" doc:"An extension, such as \"tsv\", to use instead of the path's extension. In a folder, every file gets it."`
	Columns      []string          `flow:"columns" doc:"The columns to write, in this order. Labels may be among them."`
	Labels       []string          `flow:"labels" doc:"Labels to write as columns, after id. \"*\" means all labels."`
	Headers      map[string]string `flow:"headers" doc:"Headers to write instead of the columns' names, by column."`
	Digits       *int              `flow:"digits" min:"0" max:"17" doc:"How many decimals numbers are rounded to. If this is unset, they are written in full."`
	ColumnDigits map[string]int    `flow:"column_digits" doc:"How many decimals single columns or macros get, by name. This overrides digits."`
	Missing      string            `flow:"missing" doc:"The text to write for a missing value in CSV, TSV, Word, Markdown, LaTeX and text."`
	Caption      string            `flow:"caption" doc:"The caption of a Word or LaTeX table. With a caption, a LaTeX table becomes a float."`
	TexLabel     string            `flow:"tex_label" doc:"The name by which LaTeX refers to the table, such as \"tab:schemes\"."`
	Prefix       string            `flow:"prefix" doc:"Letters that start the name of every LaTeX macro."`
}

// NewOptions returns a pointer to the default Options.
func NewOptions() any { return &Options{} }

// Validate checks the rules that struct tags cannot express.
func (o *Options) Validate() error {
	var problems []error
	o.Format = strings.ToLower(strings.TrimPrefix(o.Format, "."))
	if strings.Trim(o.Format, "abcdefghijklmnopqrstuvwxyz0123456789") != "" || escape(o.Format) != o.Format ||
		len(o.Format) > 16 {
		problems = append(problems, stage.Invalid("format", `must be an extension, such as "csv"`))
	}
	for _, name := range slices.Sorted(maps.Keys(o.ColumnDigits)) {
		if digits := o.ColumnDigits[name]; digits < 0 || digits > maxDigits {
			problems = append(problems, stage.Invalid("column_digits", "%s must be from 0 to %d", name, maxDigits))
		}
	}
	if strings.ContainsAny(o.TexLabel, "\\{}%#~$^&\r\n") {
		problems = append(problems, stage.Invalid("tex_label", `must be a plain name, such as "tab:schemes"`))
	}
	if strings.ContainsFunc(o.Prefix, func(r rune) bool { return !isLetter(r) }) {
		problems = append(problems, stage.Invalid("prefix", "a macro's name holds only the letters a to z and A to Z"))
	}
	return errors.Join(problems...)
}

// format returns the table format that the options or the path name, or "".
func (o *Options) format(path string) tabular.Format {
	if o.Format != "" {
		path = "." + o.Format
	}
	format, _ := tabular.FormatOf(filepath.ToSlash(path))
	return format
}

// encode writes the chosen columns of a table under their headers.
func (o *Options) encode(format tabular.Format, rows *table.Table) (stage.Value, error) {
	data, err := o.encodeRows(format, rows, false)
	return stage.FromBytes(data), err
}

// encodeRows is encode for rows that may continue a file, and then have no header.
func (o *Options) encodeRows(format tabular.Format, rows *table.Table, continues bool) ([]byte, error) {
	if format == "" {
		return nil, errTableFormat
	}
	if err := o.checkNames(rows); err != nil {
		return nil, err
	}
	chosen := o.choose(rows)
	style := o.style()
	style.NoHeader, style.ColumnDigits = continues, map[string]int{}
	seen := map[string]bool{}
	for c, name := range chosen.Columns {
		if header, ok := o.Headers[name]; ok {
			chosen.Columns[c] = header
		}
		if seen[chosen.Columns[c]] {
			return nil, fmt.Errorf("two columns would be named %q", chosen.Columns[c])
		}
		seen[chosen.Columns[c]] = true
		if tabular.IsPValue(name) {
			style.PValues = append(style.PValues, chosen.Columns[c])
		}
		if digits, ok := o.ColumnDigits[name]; ok {
			style.ColumnDigits[chosen.Columns[c]] = digits
		}
	}
	if len(chosen.Columns) == 0 && (format == tabular.Parquet || format == tabular.LaTeX || format == tabular.DOCX) {
		// These formats need a column, and an empty collection is still a valid result.
		chosen = table.New(stage.IDLabel)
	}
	return tabular.Encode(format, chosen, style)
}

// style returns the part of a table's style that does not depend on its columns.
func (o *Options) style() tabular.Style {
	return tabular.Style{NoFormulas: true, Digits: o.Digits, Missing: o.Missing, Caption: o.Caption, Label: o.TexLabel}
}

// checkNames refuses an option that names an unknown column. An empty table is not checked, because its columns may be
// unknown.
func (o *Options) checkNames(rows *table.Table) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	var problems []error
	check := func(setting string, names []string) {
		for _, name := range names {
			if _, err := rows.Require(name); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", setting, err))
			}
		}
	}
	check("columns", o.Columns)
	check("headers", slices.Sorted(maps.Keys(o.Headers)))
	check("column_digits", slices.Sorted(maps.Keys(o.ColumnDigits)))
	return errors.Join(problems...)
}

// choose returns a table of the chosen columns. The caller may change its Columns.
func (o *Options) choose(rows *table.Table) *table.Table {
	if len(o.Columns) == 0 {
		return &table.Table{Columns: slices.Clone(rows.Columns), Rows: rows.Rows}
	}
	chosen := table.New(o.Columns...)
	chosen.Rows = make([][]any, len(rows.Rows))
	for _, name := range o.Columns {
		at := rows.Index(name)
		for r, row := range rows.Rows {
			chosen.Rows[r] = append(chosen.Rows[r], row[at])
		}
	}
	return chosen
}
