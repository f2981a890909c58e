package output

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// A File is one file of an output, ready to be written.
type File struct {
	// Name is a path below the output's folder, with forward slashes. It is empty if the output is one file.
	Name  string
	Value stage.Value
}

// Render gives the files for a collection. Its items need all of their labels.
func Render(path string, folder bool, items []stage.Item, o *Options) ([]File, error) {
	o = cmp.Or(o, &Options{})
	var carried []string
	if len(o.Labels)+len(o.Columns) > 0 {
		carried = stage.LabelNames(items)
	}
	labels, err := o.labelColumns(carried, len(items) > 0)
	if err != nil {
		return nil, err
	}
	if folder {
		return o.renderFolder(items, labels)
	}
	value, err := o.renderFile(o.format(path), items, labels)
	if err != nil {
		return nil, err
	}
	return o.oneFile(path, value)
}

func (o *Options) oneFile(path string, value stage.Value) ([]File, error) {
	value, err := inFormat(o.extension(path), value)
	if err != nil {
		return nil, err
	}
	return []File{{Value: value}}, nil
}

// labelColumns returns the labels that labels and columns ask for, given those that the items carry.
func (o *Options) labelColumns(carried []string, hasItems bool) ([]string, error) {
	var wanted []string
	for _, name := range o.Labels {
		switch {
		case name == stage.AllLabels:
			wanted = append(wanted, carried...)
		case hasItems && name != stage.IDLabel && !slices.Contains(carried, name):
			return nil, fmt.Errorf(
				"labels: no item has the label %q (they have %s)",
				name,
				cmp.Or(strings.Join(carried, ", "), "none"),
			)
		default:
			wanted = append(wanted, name)
		}
	}
	for _, name := range o.Columns {
		if slices.Contains(carried, name) {
			wanted = append(wanted, name)
		}
	}
	return slices.DeleteFunc(wanted, func(name string) bool { return name == stage.IDLabel }), nil
}

func (o *Options) renderFile(format tabular.Format, items []stage.Item, labels []string) (stage.Value, error) {
	if len(items) == 1 && len(labels)+len(o.Columns) == 0 {
		// In a data format, items with ids always become a table, even if there is only one. A program that reads the
		// file then sees one shape.
		asIs := items[0].ID == "" ||
			slices.Contains([]tabular.Format{"", tabular.Aligned, tabular.Markdown, tabular.LaTeX}, format)
		switch value := items[0].Value; {
		case value.Type() == stage.BytesType && (asIs || isBinary(value)):
			return value, nil
		case value.Type() == stage.JSONType && asIs:
			return o.renderDocument(format, value)
		}
	}
	if format == "" && len(items) != 1 {
		return stage.Value{}, fmt.Errorf(
			"%d items do not fit one file of this type; end the path in / for a file per item, or in .csv for a table",
			len(items),
		)
	}
	if len(items) == 1 && items[0].ID == "" && len(labels) == 0 && items[0].Value.Type() == stage.TableType {
		return o.renderTable(format, items[0].Value)
	}
	rows, err := stack(items, labels)
	if err != nil {
		return stage.Value{}, fmt.Errorf("%w; end the path in / for a file per item", err)
	}
	return o.encode(format, rows)
}

// stack combines items into one table, with columns for the id and the given labels.
func stack(items []stage.Item, labels []string) (*table.Table, error) {
	if len(items) == 0 {
		return table.New(append([]string{stage.IDLabel}, labels...)...), nil
	}
	rows, err := stage.Rows(items, labels...)
	if err != nil {
		return nil, err
	}
	for _, name := range labels {
		if name != stage.ParentLabel {
			restoreNumbers(rows, rows.Index(name))
		}
	}
	return rows, nil
}

// restoreNumbers turns a column of labels, such as years, into numbers. It does so only if every number would be
// written exactly as its label was.
func restoreNumbers(rows *table.Table, column int) {
	cells := make([]any, len(rows.Rows))
	for r, row := range rows.Rows {
		if text, ok := row[column].(string); ok {
			number, _ := strconv.ParseFloat(text, 64)
			cells[r] = table.Cell(number)
			if cells[r] == nil || table.Format(cells[r]) != text {
				return
			}
		} else if row[column] != nil {
			return
		}
	}
	for r, row := range rows.Rows {
		row[column] = cells[r]
	}
}

func (o *Options) renderDocument(format tabular.Format, value stage.Value) (stage.Value, error) {
	if (format == tabular.JSON || format == "") && o.Digits == nil && len(o.ColumnDigits) == 0 {
		source, err := value.Bytes() // The JSON is not decoded, so that long numbers keep their digits.
		if err != nil {
			return stage.Value{}, err
		}
		return indented(source)
	}
	document, err := value.Document()
	if err != nil {
		return stage.Value{}, err
	}
	return o.renderValue(format, document)
}

func indented(source []byte) (stage.Value, error) {
	var text bytes.Buffer
	err := json.Indent(&text, bytes.TrimSpace(source), "", "  ")
	return stage.FromBytes(append(text.Bytes(), '\n')), err
}

func (o *Options) renderFolder(items []stage.Item, labels []string) ([]File, error) {
	files := make([]File, len(items))
	ids, extensions := make([]string, len(items)), make([]string, len(items))
	for i, item := range items {
		ids[i], extensions[i] = item.ID, o.Format
		var err error
		if item.Value.Type() == stage.BytesType {
			files[i].Value = item.Value
			if o.Format == "" {
				extensions[i], err = extensionOf(item)
			} else {
				files[i].Value, err = inFormat(o.Format, item.Value)
			}
		} else {
			if o.Format == "" {
				extensions[i] = map[stage.Type]string{stage.TableType: "csv", stage.JSONType: "json"}[item.Value.Type()]
			}
			if !slices.Contains(o.Columns, stage.IDLabel) {
				item.ID = "" // The file's name already gives the id.
			}
			files[i].Value, err = o.renderFile(o.format("."+extensions[i]), []stage.Item{item}, labels)
		}
		if err != nil {
			return nil, itemError(ids[i], err)
		}
	}
	names, err := fileNames(ids, extensions)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		files[i].Name = name
	}
	return files, nil
}

func itemError(id string, err error) error {
	if id == "" {
		return err
	}
	return fmt.Errorf("item %s: %w", id, err)
}
