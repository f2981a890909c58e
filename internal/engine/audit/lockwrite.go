package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/table"
)

// Format is the version of the lock's text. docs/formats.md describes it.
const Format = 2

// Text returns the lock as its file holds it: sorted, with a line for each fact.
func (l *Lock) Text() []byte {
	var w lockWriter
	w.WriteString("# Written by `flow lock`, and checked by `flow verify`. After a merge conflict, write it again.\n")
	w.line(0, "lock", strconv.Itoa(Format))
	w.line(0, "flow", l.Flow, l.Commit)
	for _, name := range slices.Sorted(maps.Keys(l.Vars)) {
		keyword := "default"
		if slices.Contains(l.Given, name) {
			keyword = "var"
		}
		w.assign(0, l.Vars[name], keyword, name)
	}
	for _, s := range sortedBy(l.Stages, func(s *LockedStage) string { return s.Name }) {
		w.stage(s)
	}
	for _, o := range sortedBy(l.Outputs, func(o *LockedOutput) string { return o.Name }) {
		w.WriteByte('\n')
		w.line(0, "output", o.Name, o.Path)
		w.items(1, o.Files)
	}
	if len(l.Checks) > 0 {
		w.WriteByte('\n')
	}
	for _, name := range slices.Sorted(maps.Keys(l.Checks)) {
		w.line(0, "check", name, string(l.Checks[name].Outcome))
		if condition := l.Checks[name].Condition; condition != "" {
			w.assign(1, condition, "condition")
		}
	}
	return w.Bytes()
}

func sortedBy[T any](all []*T, name func(*T) string) []*T {
	return slices.SortedFunc(slices.Values(all), func(a, b *T) int { return cmp.Compare(name(a), name(b)) })
}

type lockWriter struct{ bytes.Buffer }

func (w *lockWriter) stage(s *LockedStage) {
	w.WriteByte('\n')
	w.line(0, "stage", s.Name)
	for _, part := range s.Fingerprint {
		switch part.Class {
		case key.Kind, key.Version:
			w.line(1, string(part.Class), part.Value)
		case key.File:
			w.assign(1, part.Value, "file", part.Name, part.Path)
		default:
			w.assign(1, part.Value, string(part.Class), part.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Inputs)) {
		w.line(1, "input", name, s.Inputs[name])
	}
	if s.GroupBy != "" {
		w.line(1, "group_by", s.GroupBy)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Programs)) {
		w.line(1, "program", name, s.Programs[name])
	}
	if len(s.Packages) > 0 {
		fields := []string{"packages"}
		for _, name := range slices.Sorted(maps.Keys(s.Packages)) {
			fields = append(fields, name+"="+s.Packages[name])
		}
		w.line(1, fields...)
	}
	for _, result := range s.Results {
		w.line(1, "result", result.Type.String(), result.Name)
		if result.Labels != "" {
			w.line(2, "labels", result.Labels)
		}
		w.items(2, result.Items)
		w.groups(result.Groups)
	}
}

func (w *lockWriter) groups(groups []Group) {
	for i, g := range groups {
		if g.Count == 0 {
			continue
		}
		fields := []string{"group", groupName(i), strconv.Itoa(g.Count), g.Values.String(), fmt.Sprintf("ids:%x", g.IDs)}
		if g.Labels != (Checksum{}) {
			fields = append(fields, "labels:"+g.Labels.String())
		}
		if g.Floats != nil {
			fields = append(fields, "floats:"+g.Floats.String())
		}
		w.line(2, fields...)
	}
}

func (w *lockWriter) items(depth int, items []LockedItem) {
	for _, it := range items {
		fields := []string{it.Digest.String(), it.ID}
		if it.Labels != "" {
			fields = append(fields, "labels:"+it.Labels)
		}
		if it.Floats != nil {
			fields = append(fields, "floats:"+it.Floats.String())
		}
		if it.Content != nil {
			fields = append(fields, "content:"+it.Content.String())
		}
		w.line(depth, fields...)
		if it.Value != nil {
			lines, _ := encodeLines(*it.Value) // Detail kept only values that can be encoded.
			for _, line := range lines {
				fmt.Fprintf(w, "%s| %s\n", strings.Repeat("  ", depth+1), line)
			}
		}
	}
}

func (w *lockWriter) fields(depth int, fields []string) {
	for len(fields) > 1 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	w.WriteString(strings.Repeat("  ", depth))
	for i, field := range fields {
		if i > 0 {
			w.WriteByte(' ')
		}
		if field == "" || field == "=" || field[0] == '"' || !oneLine(field) ||
			strings.ContainsFunc(field, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
			field = strconv.Quote(field)
		}
		w.WriteString(field)
	}
}

func (w *lockWriter) line(depth int, fields ...string) {
	w.fields(depth, fields)
	w.WriteByte('\n')
}

func (w *lockWriter) assign(depth int, value string, fields ...string) {
	w.fields(depth, fields)
	w.WriteString(strings.TrimRight(" = "+value, " ") + "\n")
}

// encodeLines writes a value as lines of JSON. A table gives its columns and then its rows, a document gives one line,
// and a text gives a string for each of its lines.
func encodeLines(value stage.Value) ([]string, error) {
	var documents []any
	switch value.Type() {
	case stage.TableType:
		rows, err := value.Table()
		if err != nil {
			return nil, err
		}
		documents = append(documents, rows.Columns)
		for _, row := range rows.Rows {
			documents = append(documents, row)
		}
	case stage.JSONType:
		text, err := value.Text()
		if err == nil && !oneLine(text) {
			err = fmt.Errorf("the document is not on one line")
		}
		return []string{text}, err
	default:
		text, err := value.Text()
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			documents = append(documents, line)
		}
	}
	lines := make([]string, len(documents))
	for i, document := range documents {
		line, err := table.JSON(document)
		if err != nil {
			return nil, err
		}
		lines[i] = string(line)
	}
	return lines, nil
}

// decodeLines reads what encodeLines wrote.
func decodeLines(typ stage.Type, lines []string) (stage.Value, error) {
	switch {
	case typ == stage.JSONType:
		return inMemory(typ, []byte(strings.Join(lines, ""))), nil
	case typ == stage.TableType && len(lines) > 0:
		var rows table.Table
		if err := json.Unmarshal([]byte(lines[0]), &rows.Columns); err != nil {
			return stage.Value{}, err
		}
		for _, line := range lines[1:] {
			var cells []any
			if err := json.Unmarshal([]byte(line), &cells); err != nil {
				return stage.Value{}, err
			}
			if len(cells) != len(rows.Columns) {
				return stage.Value{}, fmt.Errorf("a row has %d cells for %d columns", len(cells), len(rows.Columns))
			}
			rows.Append(cells...)
		}
		return stage.FromTable(&rows), nil
	}
	var text strings.Builder
	for _, line := range lines {
		var part string
		if err := json.Unmarshal([]byte(line), &part); err != nil {
			return stage.Value{}, err
		}
		text.WriteString(part)
	}
	return stage.FromText(text.String()), nil
}
