package tabular

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/table"
)

// A Style says how a table is written. The zero Style leaves every cell as it is, for programs.
type Style struct {
	// NoFormulas puts an apostrophe before CSV and TSV text that a spreadsheet would run.
	NoFormulas bool
	// Digits, if set, rounds numbers to that many decimals. DOCX, Markdown, LaTeX and
	// Aligned pad with zeros, except in a column of whole numbers.
	Digits *int
	// ColumnDigits takes the place of Digits in the columns that it names.
	ColumnDigits map[string]int
	// PValues lists columns that hold p-values, besides those whose names say so. No p-value is rounded to 0.
	PValues []string
	// Missing stands for a missing cell, in the formats that have no null.
	Missing string
	// Caption stands above a Word or LaTeX table. With it or with Label, a LaTeX table becomes a float.
	Caption, Label string
	// CellWidth, if above 0, truncates text cells to that display width in the Aligned format.
	CellWidth int
	// NoHeader leaves the names of the columns out of a CSV or TSV, so that it can continue another.
	NoHeader bool
}

// Write writes a table in a format.
func Write(w io.Writer, format Format, rows *table.Table, style Style) error {
	// A bufio.Writer keeps its first error, so only Flush needs checking.
	out := bufio.NewWriter(w)
	var err error
	switch format {
	case CSV, TSV:
		writeDelimited(out, format, style.round(rows), style)
	case JSON, JSONLines:
		err = writeJSON(out, format, style.round(rows))
	case Parquet:
		err = writeParquet(out, style.round(rows))
	case XLSX:
		err = writeXLSX(out, style.round(rows))
	case DOCX:
		err = writeDOCX(out, rows, style)
	case Markdown:
		writeMarkdown(out, rows, style)
	case LaTeX:
		err = writeLaTeX(out, rows, style)
	case Aligned:
		writeAligned(out, rows, style)
	default:
		err = fmt.Errorf("no table format %q", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Encode is Write to memory.
func Encode(format Format, rows *table.Table, style Style) ([]byte, error) {
	var file bytes.Buffer
	err := Write(&file, format, rows, style)
	return file.Bytes(), err
}

func put(out *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = out.WriteString(text) // Flush reports it
	}
}

func (s Style) digits(column string) (int, bool) {
	if digits, ok := s.ColumnDigits[column]; ok {
		return digits, true
	}
	if s.Digits == nil {
		return 0, false
	}
	return *s.Digits, true
}

func (s Style) round(rows *table.Table) *table.Table {
	if s.Digits == nil && len(s.ColumnDigits) == 0 {
		return rows
	}
	rounded := table.New(rows.Columns...)
	for _, row := range rows.Rows {
		rounded.Rows = append(rounded.Rows, slices.Clone(row))
	}
	for c, name := range rows.Columns {
		digits, rounds := s.digits(name)
		if !rounds {
			continue
		}
		isP := s.isPValue(name)
		for _, row := range rounded.Rows {
			if p, isNumber := row[c].(float64); isNumber && isP {
				row[c] = RoundP(p, digits)
			} else {
				row[c] = Round(row[c], digits)
			}
		}
	}
	return rounded
}

// Round returns a cell with every number in it rounded to so many decimals.
func Round(cell any, digits int) any {
	switch v := cell.(type) {
	case float64:
		rounded, _ := strconv.ParseFloat(Fixed(v, digits), 64)
		return rounded
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			list[i] = Round(element, digits)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, element := range v {
			object[key] = Round(element, digits)
		}
		return object
	}
	return cell
}

// Fixed writes a number with exactly so many decimals, and never as minus zero.
func Fixed(number float64, digits int) string {
	text := strconv.FormatFloat(number, 'f', digits, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// isFormula says whether a spreadsheet would run the text. A label such as "-3" is only a number.
func isFormula(text string) bool {
	start := strings.TrimLeft(text, " \t\r\n")
	if start == "" || !strings.Contains("=+-@", start[:1]) {
		return false
	}
	_, isNumber := parsePlain(start)
	return !isNumber && strings.Trim(start, "-") != ""
}

// writeJSON writes an object to a line, with its keys in the order of the columns.
func writeJSON(out *bufio.Writer, format Format, rows *table.Table) error {
	first, between, last := "", "\n", "\n"
	if format == JSON {
		first, between, last = "[\n  ", ",\n  ", "\n]\n"
	}
	if len(rows.Rows) == 0 {
		if format == JSON {
			put(out, "[]\n")
		}
		return nil
	}
	keys := make([]string, len(rows.Columns))
	for c, name := range rows.Columns {
		key, err := table.JSON(name)
		if err != nil {
			return err
		}
		keys[c] = string(key) + ":"
		if c > 0 {
			keys[c] = "," + keys[c]
		}
	}
	for _, row := range rows.Rows {
		put(out, first, "{")
		for c, cell := range row {
			value, err := table.JSON(cell)
			if err != nil {
				return err
			}
			put(out, keys[c], string(value))
		}
		put(out, "}")
		first = between
	}
	put(out, last)
	return nil
}
