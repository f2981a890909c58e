package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// sampleRows is how many rows, not counting blank ones, are searched for the header.
const sampleRows = 100

// A grid is rows of text cells, from a CSV or a sheet, in which the header and
// the columns' types have yet to be found.
type grid struct {
	*source
	separator byte // 0 for a sheet
	each      func(visit func(record) error) error
	sample    []record
	sheet     *sheetRows // nil for a CSV
	// header holds the column names, and the rows of data start after the line headerEnd.
	header    record
	headerEnd int
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

// cell returns a cell, or "" if the row is too short to have it.
func (r record) cell(at int) string {
	if at < len(r.cells) {
		return r.cells[at]
	}
	return ""
}

func (r record) filled() (n int) {
	for _, cell := range r.cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

// isPadding reports whether a row is blank, or is the code fence around a table that was copied from Markdown.
func (r record) isPadding() bool {
	if len(r.cells) > 1 && !blank(r.cells[0]) {
		return false
	}
	return r.filled() == 0 || len(r.cells) == 1 && slices.Contains([]string{"```", "```csv", "```tsv"}, r.cells[0])
}

func (r record) hasNumber() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		_, point := parseNumber(cell, '.')
		_, comma := parseNumber(cell, ',')
		return point || comma
	})
}

// takeSample reads the first rows that are not blank, in which the header is searched for.
func (g *grid) takeSample() error {
	err := g.each(func(r record) error {
		if r.line >= g.HeaderRow && !r.isPadding() {
			g.sample = append(g.sample, record{r.line, slices.Clone(r.cells)})
		}
		if len(g.sample) == sampleRows {
			return errStop
		}
		return nil
	})
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// findHeader returns the index of the header in the sample. That is the first row with the most required columns,
// or else the first row with too many cells to be a title.
func (g *grid) findHeader() int {
	if g.HeaderRow > 0 {
		return 0
	}
	best, fewest := -1, len(g.Require)
	for i, r := range g.sample {
		if fewest == 0 {
			break
		}
		if absent := len(g.absentColumns(g.normalizeNames(r.cells))); absent < fewest {
			best, fewest = i, absent
		}
	}
	if best >= 0 {
		return best
	}
	return firstFullRow(g.sample)
}

// firstFullRow returns the index of the first row that has enough cells, compared with the median row, to be the
// header.
func firstFullRow(rows []record) int {
	counts := make([]int, len(rows))
	for i, r := range rows {
		counts[i] = r.filled()
	}
	sorted := slices.Sorted(slices.Values(counts))
	usual := sorted[len(sorted)/2]
	for i, r := range rows {
		count := counts[i]
		if blank(r.cells[0]) && count == len(r.cells)-1 {
			count++ // R and pandas leave the column of row names unnamed
		}
		if count*2 <= usual || count < min(usual, 3) {
			continue
		}
		groupsAboveNames := count < usual && i+2 < len(rows) && counts[i+1] >= usual && !rows[i+1].hasNumber() &&
			rows[i+2].hasNumber()
		if !groupsAboveNames {
			return i
		}
	}
	return 0
}

// open finds the header and the columns' types, and returns a Reader of the rows below the header.
func (g *grid) open() (*Reader, error) {
	if len(g.sample) == 0 {
		if err := g.takeSample(); err != nil {
			return nil, err
		}
		return nil, g.errorf(g.HeaderRow, "no table here: there is no row of column names")
	}
	at := g.findHeader()
	header := g.sample[at]
	if g.HeaderRow > 0 && header.line != g.HeaderRow {
		return nil, g.errorf(g.HeaderRow, "header_row names a line on which no row starts; the next row is on line %d",
			header.line)
	}
	if err := g.setHeader(at); err != nil {
		return nil, err
	}
	header = g.header
	names := g.normalizeNames(header.cells)
	if err := g.checkColumns(header.line, slices.DeleteFunc(slices.Clone(names), blank)); err != nil {
		return nil, err
	}
	if at > 0 && len(g.Require) == 0 {
		g.warnf(header.line, "taken as the column names, and the lines above as a title; if that is wrong, set header_row")
	}
	columns, err := g.inferColumns(names)
	if err != nil {
		return nil, err
	}
	if err := g.checkColumns(header.line, g.reader(columns).Columns); err != nil {
		return nil, err
	}
	return g.reader(slices.DeleteFunc(columns, func(c *column) bool { return g.ignores(c.name) })), nil
}

// reader returns a Reader of these columns.
func (g *grid) reader(columns []*column) *Reader {
	reader := &Reader{}
	for _, c := range columns {
		reader.Columns = append(reader.Columns, c.name)
		reader.quantities = append(reader.quantities, c.decimalMark != 0 || c.isBoolean)
	}
	reader.each = func(visit func(int, []any) error) error {
		return g.eachRow(func(r record) error {
			cells := make([]any, len(columns))
			for i, c := range columns {
				cells[i] = c.read(r.cell(c.at))
			}
			return visit(r.line, cells)
		})
	}
	reader.eachText = func(visit func(int, []string) error) error {
		texts := make([]string, len(columns))
		return g.eachRow(func(r record) error {
			for i, c := range columns {
				texts[i] = c.readText(r.cell(c.at))
			}
			return visit(r.line, texts)
		})
	}
	return reader
}

// setHeader takes a row of the sample as the header, with any rows below it that are also part of the header.
func (g *grid) setHeader(at int) error {
	g.header = g.sample[at]
	if g.sheet != nil {
		namesLine, err := g.sheet.fillMerged(g.header)
		if err != nil {
			return g.errorf(0, "%w", err)
		}
		for at+1 < len(g.sample) && g.sample[at+1].line <= namesLine {
			at++
		}
		filled := slices.IndexFunc(g.sheet.records, func(r record) bool { return r.line == g.sample[at].line })
		g.header = g.sheet.records[filled]
	}
	g.headerEnd = lastHeaderLine(g.header, g.sample[at+1:])
	return nil
}

// eachRow visits the rows of data. It skips a repeat of the header, which joining two files leaves.
func (g *grid) eachRow(visit func(record) error) error {
	return readAhead(func(add func(record) error) error {
		return g.each(func(r record) error {
			if r.line <= g.headerEnd || r.isPadding() || len(r.cells) > 1 && slices.Equal(r.cells, g.header.cells) {
				return nil
			}
			return add(r)
		})
	}, visit)
}

// inferColumns reads every row, and returns the columns with their types chosen.
func (g *grid) inferColumns(names []string) ([]*column, error) {
	var columns []*column
	widen := func(width int) {
		for at := len(columns); at < width; at++ {
			columns = append(columns, g.newColumn(at, names))
		}
	}
	widen(len(names))
	var last, short record
	rows, given := 0, 0
	err := g.eachRow(func(r record) error {
		last = record{r.line, append(last.cells[:0], r.cells...)}
		if g.separator != 0 {
			if len(r.cells) > len(names) && (record{cells: r.cells[len(names):]}).filled() > 0 {
				return g.errorf(r.line, "%d cells for %d columns; a cell that holds %q must be in quotes", len(r.cells),
					len(names), g.separator)
			}
			if short.line == 0 && len(r.cells) < len(names) && names[len(r.cells)] != "" {
				short = r
			}
			r.cells = r.cells[:min(len(r.cells), len(names))]
		}
		widen(len(r.cells))
		rows, given = rows+1, given+len(r.cells)
		for i, cell := range r.cells {
			columns[i].observe(r.line, cell)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if short.line > 0 {
		g.warnf(short.line, "%d cells for %d columns; the rest are read as missing", len(short.cells), len(names))
	}
	if rows > 1 && isTotal(last) {
		const totals = "this looks like a row of totals; delete it or, if it is data, move it above another row"
		if err := g.rejectIfUserFile(last.line, totals); err != nil {
			return nil, err
		}
	}
	columns = slices.DeleteFunc(columns, func(c *column) bool { return c.name == "" && c.filled == 0 })
	if rows*len(columns)-given > maxCells {
		return nil, g.errTooSparse(0)
	}
	for _, c := range columns {
		if c.name == "" {
			c.name = fmt.Sprintf("column_%d", c.at+1)
		}
	}
	return columns, g.chooseTypes(columns)
}

func isTotal(r record) bool {
	first := slices.IndexFunc(r.cells, func(cell string) bool { return !blank(cell) })
	return first >= 0 && r.hasNumber() &&
		slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, strings.TrimSuffix(fold(r.cells[first]), ":"))
}
