package corpus

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// shadowedID is the label for a column named "id" when the ids come from another.
const shadowedID = "table_id"

// A sheet is an open table. id, text and group are the positions of those columns, or -1 if there is none.
type sheet struct {
	*Corpus
	*tabular.Reader
	name            string
	id, text, group int
	// kept lists the columns that items keep. recipe is the stage.Entry.Recipe for their text.
	kept    []int
	recipe  string
	skipped int
}

// ParsesTable implements chunk.TableSource.
func (c *Corpus) ParsesTable() bool { return c.Table != "" }

// gathers reports whether several rows can make one item.
func (c *Corpus) gathers() bool { return c.Whole || c.GroupBy != "" }

func nonEmpty(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (c *Corpus) openSheet(ctx context.Context, files stage.Reader) (*sheet, error) {
	name, file, err := c.tableFile(ctx, files)
	s := &sheet{Corpus: c, name: name}
	if err != nil {
		return nil, err
	}
	id, text := c.ID, c.Text
	if !c.gathers() {
		id, text = cmp.Or(id, "id"), cmp.Or(text, "text")
	}
	s.Reader, err = tabular.Open(s.name, file.Open, tabular.Options{
		Layout:  c.Layout,
		Require: slices.Concat(nonEmpty(c.ID, c.Text, c.GroupBy), c.Columns, c.Strings, c.Numbers),
		Numbers: c.Numbers,
		Text:    text,
		Context: ctx,
		Strings: append(nonEmpty(cmp.Or(id, "id"), text, c.GroupBy), c.Strings...),
		Ignore: func(name string) bool {
			return c.Columns != nil && !slices.Contains(c.Columns, name) && name != id && name != text && name != c.GroupBy
		},
		Warn: files.Warn,
	})
	if err != nil {
		return nil, err
	}
	columns := s.Reader.Columns
	isColumn := func(name string) bool { return slices.Contains(columns, name) }
	s.recipe = c.prepareOptions().withGivenLabels(isColumn).String()
	s.id = slices.Index(columns, id)
	s.text = slices.Index(columns, text)
	s.group = slices.Index(columns, c.GroupBy)
	for at := range columns {
		if at != s.text && (at != s.id || c.gathers()) {
			s.kept = append(s.kept, at)
		}
	}
	if s.id < 0 && !c.gathers() {
		files.Warn("%s: rows are numbered from 1, so sorting them or inserting one changes their ids; set id to a column that names them",
			s.name)
	}
	return s, nil
}

func (c *Corpus) tableEntries(ctx context.Context, files stage.Reader, add func(stage.Entry) error) error {
	s, err := c.openSheet(ctx, files)
	if err != nil {
		return err
	}
	var gathered groups
	var seen spellings
	defer seen.report(files.Warn)
	rows := &rowWriter{sheet: s, files: files, add: add}
	count := 0
	err = s.eachRow(func(line int, texts []string, notString []bool, cells []any) error {
		count++
		for _, at := range s.kept {
			if !notString[at] && texts[at] != "" && at != s.id {
				seen.note(s.name, line, s.Reader.Columns[at], texts[at])
			}
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case c.SkipEmpty && s.text >= 0 && trimmed(texts[s.text]) == "":
			s.skipped++
			return nil
		case c.Whole:
			gathered.add(idOf(path.Base(s.name)), line, cells)
			return nil
		case s.group < 0 && s.id < 0:
			return rows.write(strconv.Itoa(count), line, texts, cells)
		}
		key := s.id
		if s.group >= 0 {
			key = s.group
		}
		id := norm.NFC.String(trimmed(texts[key]))
		if id == "" {
			return fmt.Errorf("%s:%d: this row has no %s; fill it in, or delete the row", s.name, line,
				s.Reader.Columns[key])
		}
		if s.group >= 0 {
			gathered.add(id, line, cells)
			return nil
		}
		return rows.write(id, line, texts, cells)
	})
	if err == nil {
		err = rows.flush()
	}
	if err != nil {
		return err
	}
	if count == s.skipped {
		return fmt.Errorf("%s has no rows of data below its column names", s.name)
	}
	if s.skipped > 0 {
		files.Warn("%s: %d of %d rows have no text, and are left out", s.name, s.skipped, count)
	}
	for _, g := range gathered.list {
		if err := add(s.entry(g)); err != nil {
			return err
		}
	}
	return nil
}

// eachRow visits the rows as tabular.Reader.EachText does. It also gives their cells, unless each item is a row's text.
func (s *sheet) eachRow(visit func(line int, texts []string, notString []bool, cells []any) error) error {
	if s.text >= 0 && !s.gathers() {
		return s.EachText(func(line int, texts []string, notString []bool) error {
			return visit(line, texts, notString, nil)
		})
	}
	texts, notString := make([]string, len(s.Reader.Columns)), make([]bool, len(s.Reader.Columns))
	return s.Each(func(line int, cells []any) error {
		tabular.FormatCells(cells, texts, notString)
		return visit(line, texts, notString, cells)
	})
}

// A group is the rows that make one item, and the line of the first.
type group struct {
	id   string
	line int
	rows [][]any
}

type groups struct {
	list  []group
	index map[string]int
}

func (g *groups) add(id string, line int, cells []any) {
	if g.index == nil {
		g.index = map[string]int{}
	}
	at, ok := g.index[id]
	if !ok {
		at = len(g.list)
		g.index[id] = at
		g.list = append(g.list, group{id: id, line: line})
	}
	g.list[at].rows = append(g.list[at].rows, cells)
}

// entry makes one item of a group of rows.
func (s *sheet) entry(g group) stage.Entry {
	if s.id >= 0 {
		slices.SortStableFunc(g.rows, func(a, b []any) int { return table.Compare(a[s.id], b[s.id]) })
	}
	entry := stage.Entry{ID: g.id, Origin: s.name, Line: g.line, Labels: s.labels(g.rows)}
	if s.text < 0 {
		entry.Value = stage.FromTable(s.table(g.rows))
		return entry
	}
	texts := make([]string, len(g.rows))
	for r, cells := range g.rows {
		texts[r] = cellText(cells[s.text])
	}
	text := strings.Join(nonEmpty(texts...), "\n\n")
	entry.Value, entry.Recipe = stage.FromText(text), s.recipe
	if text == "" {
		entry.Err = s.errEmptyText(g.line)
	}
	return entry
}

func (s *sheet) errEmptyText(line int) error {
	return fmt.Errorf("%s:%d: the text is empty; set skip_empty = true to leave such rows out", s.name, line)
}

// labels returns the cells that have the same value in all of the rows.
func (s *sheet) labels(rows [][]any) map[string]string {
	if s.Whole {
		return nil
	}
	shared := make([]string, len(s.Reader.Columns))
	for _, at := range s.kept {
		first := cellText(rows[0][at])
		if !slices.ContainsFunc(rows[1:], func(cells []any) bool { return cellText(cells[at]) != first }) {
			shared[at] = first
		}
	}
	labels := make(map[string]string, len(s.kept))
	s.eachLabel(shared, func(name, text string) { labels[name] = text })
	return labels
}

func (s *sheet) table(rows [][]any) *table.Table {
	kept := &table.Table{Rows: make([][]any, len(rows))}
	for _, at := range s.kept {
		kept.Columns = append(kept.Columns, s.Reader.Columns[at])
		for r, cells := range rows {
			kept.Rows[r] = append(kept.Rows[r], cells[at])
		}
	}
	return kept
}
