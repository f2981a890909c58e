package exec

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/internal/workdir"
)

const inputsFolder = "inputs"

// prepareFolder makes the slot's folder hold the declared files and this task's inputs, and nothing else.
func (r *taskRun) prepareFolder() error {
	entries := slices.Clone(r.declared)
	if r.keepsFolder() {
		for i := range entries {
			// An entry without an Identity is always written again.
			entries[i].Identity = "" // The files may have been edited since the run that left the folder.
		}
		entries = append(entries, r.gathered()...)
	}
	for _, name := range sortedKeys(r.Whole) {
		entries = append(entries, r.collection(name, r.task.Items(r.Whole[name]), !r.keepsFolder())...)
	}
	for _, name := range sortedKeys(r.Inputs) {
		switch items := r.task.Items(r.Inputs[name]); {
		case r.Worker: // A worker gets its inputs in the request.
		case r.Gather:
			entries = append(entries, r.collection(name, items, false)...)
		case len(items) > 0:
			entries = append(entries, r.single(name, items[0].Value))
		}
	}
	for _, file := range r.Outputs {
		if folder := path.Dir(file); folder != "." {
			entries = append(entries, workdir.Entry{Name: folder})
		}
	}
	return r.syncFolders(entries)
}

// gathered returns the entries for a gathered input: a file for each item, and a table of labels if the stage asks for
// any.
func (r *taskRun) gathered() []workdir.Entry {
	if r.Input == "" {
		return nil
	}
	items := r.task.Items(r.Input)
	return append(r.files(inputsFolder, items), r.labelTable("labels", items)...)
}

// collection returns the entries for a named collection: one table if the items can be stacked, and otherwise a
// folder. fixed means that the items are the same for every task in the slot, so the table is written only once.
func (r *taskRun) collection(name string, items []stage.Item, fixed bool) []workdir.Entry {
	staged := inputsFolder + "/" + name
	switch {
	case len(items) == 1 && items[0].ID == "":
		return []workdir.Entry{r.single(name, items[0].Value)}
	case len(items) == 0,
		slices.ContainsFunc(items, func(item stage.Item) bool { return item.Value.Type() == stage.BytesType }):
		return append(r.files(staged, items), r.labelTable(staged+".labels", items)...)
	}
	entry := r.tableFile(staged, func() (*stage.Table, error) { return stage.Rows(items, r.labelNames(items)...) })
	if fixed {
		entry.Identity = "whole"
	}
	return []workdir.Entry{entry}
}

// single returns the entry for a named input that is one value: inputs/NAME, with an extension for a table or JSON.
func (r *taskRun) single(name string, value stage.Value) workdir.Entry {
	switch value.Type() {
	case stage.TableType:
		name += "." + r.InputFormat
	case stage.JSONType:
		name += ".json"
	}
	return r.file(inputsFolder+"/"+name, value)
}

// files returns the entries for a folder with a file for each item, named by its id.
func (r *taskRun) files(folder string, items []stage.Item) []workdir.Entry {
	entries := append(make([]workdir.Entry, 0, len(items)+2), workdir.Entry{Name: folder})
	for _, item := range items {
		name := item.ID
		if name == "" {
			name = "value"
		}
		entries = append(entries, r.file(folder+"/"+name, item.Value))
	}
	return entries
}

// file returns the entry for one value. A file that is already there with the same Identity is not written again.
func (r *taskRun) file(name string, value stage.Value) workdir.Entry {
	entry := workdir.Entry{
		Name:     name,
		Identity: value.Digest(),
		Write:    func(w io.Writer) error { return r.write(w, value) },
	}
	if entry.Identity != "" && value.Type() != stage.BytesType {
		entry.Identity += " " + value.Type().String() + " " + r.InputFormat
	}
	return entry
}

func (r *taskRun) tableFile(name string, build func() (*stage.Table, error)) workdir.Entry {
	return workdir.Entry{Name: name + "." + r.InputFormat, Write: func(w io.Writer) error {
		rows, err := build()
		if err != nil {
			return err
		}
		return tabular.Write(w, tabular.Format(r.InputFormat), rows, tabular.Style{})
	}}
}

// labelTable returns the entry for a table of the items' ids and labels, or nil if the stage asks for no labels.
func (r *taskRun) labelTable(name string, items []stage.Item) []workdir.Entry {
	if len(r.Labels) == 0 {
		return nil
	}
	return []workdir.Entry{r.tableFile(name, func() (*stage.Table, error) {
		labels := r.labelNames(items)
		rows := stage.NewTable(append([]string{stage.IDLabel}, labels...)...)
		for _, item := range items {
			row := []any{item.ID}
			for _, label := range labels {
				row = append(row, item.Labels[label])
			}
			rows.Append(row...)
		}
		return rows, nil
	})}
}

func (r *taskRun) labelNames(items []stage.Item) []string {
	if slices.Contains(r.Labels, stage.AllLabels) {
		return stage.LabelNames(items)
	}
	return slices.DeleteFunc(slices.Clone(r.Labels), func(name string) bool { return name == stage.IDLabel })
}

// checkLabels warns of a misspelt label, which would give an empty column. It does so only when gathering, because a
// single item may well lack a label.
func (r *taskRun) checkLabels() {
	if !r.Gather || len(r.Labels) == 0 {
		return
	}
	items := r.task.Items(r.Input)
	for _, input := range slices.Concat(slices.Collect(maps.Values(r.Inputs)), slices.Collect(maps.Values(r.Whole))) {
		items = slices.Concat(items, r.task.Items(input))
	}
	stage.WarnOfLabels(r.task, r.Labels, items)
}

// visibleItem returns the item whose id and labels the program is shown. For a gathering task, it has only the labels that
// all items share, such as the one they were grouped by.
func (r *taskRun) visibleItem() stage.Item {
	if len(r.Labels) == 0 {
		return stage.Item{}
	}
	items := r.task.Items(r.Input)
	for _, name := range sortedKeys(r.Inputs) {
		if len(items) == 0 {
			items = r.task.Items(r.Inputs[name])
		}
	}
	switch {
	case len(items) == 0:
		return stage.Item{}
	case !r.Gather:
		return items[0]
	}
	shared := maps.Clone(items[0].Labels)
	for _, item := range items[1:] {
		maps.DeleteFunc(shared, func(name, value string) bool { return item.Labels[name] != value })
	}
	return stage.Item{Labels: shared}
}

// open returns a value's bytes as the program reads them, with a table in the input format.
func (r *taskRun) open(value stage.Value) (io.ReadCloser, error) {
	if value.Type() != stage.TableType {
		return value.Open()
	}
	var file bytes.Buffer
	err := r.write(&file, value)
	return io.NopCloser(&file), err
}

func (r *taskRun) write(w io.Writer, value stage.Value) error {
	if value.Type() != stage.TableType {
		return copyValue(w, value)
	}
	rows, err := value.Table()
	if err != nil {
		return err
	}
	return tabular.Write(w, tabular.Format(r.InputFormat), rows, tabular.Style{})
}

func copyValue(w io.Writer, value stage.Value) error {
	// Small values are read whole, because io.Copy would allocate 32 KiB for each of thousands of them.
	if value.Size() < 32<<10 {
		data, err := value.Bytes()
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}
	reader, err := value.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, reader)
	return errors.Join(err, reader.Close())
}
