package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Limits on what a workbook unpacks to.
const (
	maxUnzipped   = 4 << 30
	maxSheetCells = 50_000_000
)

type workbook struct {
	*excelize.File
	// hasFormats says that some cells may be dates, times or padded ids.
	hasFormats bool
}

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
		file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: 64 << 20})
		if err != nil {
			return err
		}
		book := &workbook{File: file}
		if err = book.showValues(); err == nil {
			sheet, err = s.chooseSheet(book)
		}
		return errors.Join(err, book.Close())
	})
	if _, placed := errors.AsType[*Error](err); placed {
		return nil, err
	} else if err != nil {
		return nil, s.errorf(0, "cannot be read as an xlsx workbook: %w", err)
	}
	return sheet.open()
}

// showValues replaces the workbook's number formats, in memory, so that a cell
// reads as its value: 0.126 and not 13%, and a date as 2006-01-02. A format such as 000 is kept, for ids.
func (book *workbook) showValues() error {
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
		if id == nil {
			continue
		}
		if len(codes[*id]) > 1 && strings.Trim(codes[*id], "0") == "" {
			book.hasFormats = true
			continue
		}
		plain := new(int)
		if code := plainFormat(*id, literals.ReplaceAllString(strings.ToLower(codes[*id]), "")); code != "" {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			if err != nil {
				return err
			}
			*plain, book.hasFormats = *book.Styles.CellXfs.Xf[style].NumFmtID, true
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
func (s *source) chooseSheet(book *workbook) (*grid, error) {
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

func (s *source) readSheet(book *workbook, name string, limit int) (*grid, error) {
	var records []record
	err := book.eachRow(name, limit, true, func(line int, cells []string) {
		for c, cell := range cells {
			cells[c] = strings.ReplaceAll(cell, "\r\n", "\n")
		}
		records = append(records, record{line, cells})
	})
	// Raw cells have all of a number's digits, but only formatted ones show which numbers are dates or truth values.
	if err == nil && (book.hasFormats || hasBinaryColumn(records)) {
		err = book.eachRow(name, limit, false, func(line int, shown []string) {
			at, found := slices.BinarySearchFunc(records, line, func(r record, line int) int { return r.line - line })
			for c := 0; found && c < min(len(shown), len(records[at].cells)); c++ {
				_, err := strconv.ParseFloat(shown[c], 64)
				if padded := isDigits(shown[c]) && shown[c][0] == '0'; (err != nil || padded) && isNumeral(records[at].cells[c]) {
					records[at].cells[c] = strings.TrimSuffix(shown[c], " 00:00:00")
				}
			}
		})
	}
	if err != nil {
		return nil, err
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

func isNumeral(cell string) bool {
	_, ok := parsePlain(cell)
	return ok
}

// hasBinaryColumn says whether some column's only numbers are 0 and 1, as raw truth values are.
func hasBinaryColumn(records []record) bool {
	binary, other := map[int]bool{}, map[int]bool{}
	for _, r := range records {
		for c, cell := range r.cells {
			if cell == "0" || cell == "1" {
				binary[c] = true
			} else if !other[c] && isNumeral(cell) {
				other[c] = true
			}
		}
	}
	maps.DeleteFunc(binary, func(c int, _ bool) bool { return other[c] })
	return len(binary) > 0
}

// eachRow visits the first rows of a sheet that have any cells.
func (book *workbook) eachRow(sheet string, limit int, raw bool, visit func(line int, cells []string)) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	for line, total := 1, 0; limit > 0 && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		if total += len(cells); total > maxSheetCells {
			err = fmt.Errorf("sheet %q is over the limit of %d cells; save it as CSV", sheet, maxSheetCells)
		}
		if err != nil {
			return errors.Join(err, rows.Close())
		}
		if len(cells) > 0 {
			visit(line, cells)
			limit--
		}
	}
	return errors.Join(rows.Error(), rows.Close())
}
