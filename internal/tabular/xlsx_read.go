package tabular

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxUnzipped bounds what a workbook may unpack to.
const maxUnzipped = 4 << 30

func (s *source) openXLSX() (reader *Reader, err error) {
	data, err := s.readAll()
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, s.errorf(0, "an old .xls workbook, or one with a password; save it as a plain .xlsx")
	}
	var sheet *grid
	err = guarded(func() error {
		book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: 64 << 20})
		if err != nil {
			return err
		}
		if err = showValues(book); err == nil {
			sheet, err = s.chooseSheet(book)
		}
		return errors.Join(err, book.Close())
	})
	if _, placed := errors.AsType[*Error](err); placed {
		return nil, err
	} else if err != nil {
		return nil, s.errorf(0, "not an xlsx workbook, or a damaged one: %w", err)
	}
	return sheet.open()
}

// showValues replaces the workbook's number formats, in memory, so that a cell
// reads as its value: 0.126 and not 13%, and a date as 2006-01-02. A format such as 000 is kept, for ids.
func showValues(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if book.Styles.NumFmts != nil {
		for _, custom := range book.Styles.NumFmts.NumFmt {
			codes[custom.NumFmtID] = custom.FormatCode
		}
	}
	literals := regexp.MustCompile(`"[^"]*"|\\.|[_*].|\[[^\]]*\]|general`)
	for i := range len(book.Styles.CellXfs.Xf) {
		id := book.Styles.CellXfs.Xf[i].NumFmtID
		if id == nil || len(codes[*id]) > 1 && strings.Trim(codes[*id], "0") == "" {
			continue
		}
		plain := new(int)
		if code := plainFormat(*id, literals.ReplaceAllString(strings.ToLower(codes[*id]), "")); code != "" {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			if err != nil {
				return err
			}
			*plain = *book.Styles.CellXfs.Xf[style].NumFmtID
		}
		book.Styles.CellXfs.Xf[i].NumFmtID = plain
	}
	return nil
}

// plainFormat returns the ISO form of a built-in or custom format of dates or times, and nothing for any other.
func plainFormat(id int, code string) string {
	date := strings.ContainsAny(code, "dy") || 14 <= id && id <= 17 || id == 22 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58
	clock := strings.ContainsAny(code, "hs") || 18 <= id && id <= 22 || 32 <= id && id <= 35 || 45 <= id && id <= 47
	switch {
	case date && clock:
		return "yyyy-mm-dd hh:mm:ss"
	case date:
		return "yyyy-mm-dd"
	case clock:
		return "[hh]:mm:ss"
	}
	return ""
}

// chooseSheet reads the sheet that the user named, or else the first visible one with the most required columns.
func (s *source) chooseSheet(book *excelize.File) (*grid, error) {
	names := book.GetSheetList()
	candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		visible, _ := book.GetSheetVisible(name)
		return s.Sheet == "" && !visible || s.Sheet != "" && !strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(s.Sheet))
	})
	if len(candidates) == 0 {
		return nil, s.errorf(0, "no sheet %q (the sheets are %s)", s.Sheet, shorten(strings.Join(names, ", "), 300))
	}
	best, most := candidates[0], -1
	var fitting []string
	for _, name := range candidates {
		if len(candidates) == 1 {
			break
		}
		top, err := s.readSheet(book, name, s.HeaderRow+sampleRows)
		if err != nil {
			continue // a sheet that is only a chart
		}
		found := top.score()[0]
		if found > most {
			best, most = name, found
		}
		if found == len(s.Require) {
			fitting = append(fitting, name)
		}
	}
	if len(fitting) > 1 {
		s.warnf(0, "sheet %q is read, and %q is not; set sheet to choose", best, fitting[1])
	}
	return s.readSheet(book, best, excelize.TotalRows)
}

func (s *source) readSheet(book *excelize.File, name string, limit int) (*grid, error) {
	records, err := sheetRecords(book, name, limit, false)
	if err != nil {
		return nil, err
	}
	// Formatting cuts a number to 15 digits, and only raw cells have the rest.
	if slices.ContainsFunc(records, func(r record) bool { return slices.ContainsFunc(r.cells, mayBeCut) }) {
		raw, err := sheetRecords(book, name, limit, true)
		if err != nil {
			return nil, err
		}
		for i, r := range records {
			for c, cell := range r.cells {
				if mayBeCut(cell) {
					r.cells[c] = raw[i].cells[c]
				}
			}
		}
	}
	for _, r := range records {
		for c, cell := range r.cells {
			if len(cell) == len("2006-01-02 00:00:00") && isDigits(cell[:4]) {
				cell = strings.TrimSuffix(cell, " 00:00:00")
			}
			r.cells[c] = strings.ReplaceAll(cell, "\r\n", "\n")
		}
	}
	g := &grid{source: s, each: func(visit func(record) error) error {
		for _, r := range records {
			if err := visit(r); err != nil {
				return err
			}
		}
		return nil
	}}
	return g, g.takeSample()
}

func mayBeCut(cell string) bool {
	if len(cell) < 12 || len(cell) > 32 || !strings.Contains(cell, ".") {
		return false
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

func sheetRecords(book *excelize.File, name string, limit int, raw bool) ([]record, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	var records []record
	for line := 1; len(records) < limit && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		if len(cells) > 0 {
			records = append(records, record{line, cells})
		}
	}
	return records, errors.Join(rows.Error(), rows.Close())
}
