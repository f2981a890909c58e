package tabular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/internal/charset"
	"github.com/flow/flow/table"
)

// Limits on what is read.
const (
	MaxColumns = 16384
	// MaxInMemory bounds one row of a text format, and a whole JSON, Parquet or xlsx file.
	MaxInMemory = 1 << 30
	// maxCells bounds a sheet, and the cells that short rows leave out, which take memory but no room in the file.
	maxCells = 50_000_000
)

// A Layout holds the settings with which a user can describe a file, where the reader would otherwise infer them.
// Embed it in a parameter struct, because error messages tell the user to set these parameters.
type Layout struct {
	Separator string `flow:"separator" doc:"The character between the cells of a CSV. Unset, a comma, semicolon, tab or bar is recognised."`
	Decimal   string `flow:"decimal" doc:"The decimal mark, \".\" or \",\". Needed only where a number such as 1,234 could mean either."`
	Dates     string `flow:"dates" doc:"\"day-first\" or \"month-first\". Needed only where a date such as 01/02/2024 could mean either."`
	Sheet     string `flow:"sheet" doc:"The sheet of an xlsx file. Unset, it is the first that has the columns asked for."`
	HeaderRow int    `flow:"header_row" min:"0" doc:"The line that holds the column names, from 1. Unset, it is found below any title."`
	Encoding  string `flow:"encoding" doc:"The encoding of files that are not UTF-8 and have no byte-order mark, such as \"windows-1252\"."`
	Missing   any    `flow:"missing" doc:"Codes that stand for a missing value: a list for every column, such as [-99, \"refused\"], or lists by column, such as { age = [99] }."`
}

// Problems returns what is wrong with each setting, by its name in a pipeline.
func (l Layout) Problems() map[string]string {
	problems := map[string]string{}
	if l.Separator != "" && (len(l.Separator) != 1 || l.Separator[0] >= utf8.RuneSelf ||
		strings.ContainsAny(l.Separator, "\"\r\n")) {
		problems["separator"] = `must be one ASCII character, such as ";" or "\t"`
	}
	if !slices.Contains([]string{"", ".", ","}, l.Decimal) {
		problems["decimal"] = `must be "." or ","`
	}
	if !slices.Contains([]string{"", dayFirst, monthFirst}, l.Dates) {
		problems["dates"] = `must be "day-first" or "month-first"`
	}
	if err := charset.Check(l.Encoding); err != nil {
		problems["encoding"] = err.Error()
	}
	if !l.hasValidMissing() {
		problems["missing"] = `must be a list of codes, such as [-99, "refused"], or lists by column, such as { age = [99] }`
	}
	return problems
}

// Options say what the caller expects of a file. A column named in any list is
// found whatever its letter case and spacing, and is spelled as in the list.
type Options struct {
	Layout
	// Format is taken from the file's name if it is empty.
	Format Format
	// Require lists the columns that must be there, and Optional those that may.
	Require, Optional []string
	// Strings lists columns that are never read as numbers or dates, such as ids.
	Strings []string
	// Numbers lists columns in which a cell that is neither a number nor missing is an error.
	Numbers []string
	// Text names the one column among Strings to which a list of missing codes also applies.
	Text string
	// Context, if set, stops the reading when it is cancelled.
	Context context.Context
	// Ignore, if set, names columns to leave out. Nothing in them is an error or a warning.
	Ignore func(column string) bool
	// Warn, if set, is called when something was read in a way that the user may not have meant. Set it for a file
	// that a person saved: what would give a wrong result, such as a row of totals, is then an error.
	Warn func(format string, args ...any)
}

// An Error is a problem in a file. Line is 0 if the problem is not on one particular line.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	switch {
	case e.File == "" && e.Line == 0:
		return e.Err.Error()
	case e.File == "":
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A source is a file that can be read more than once, with what is expected of it.
type source struct {
	name string
	open func() (io.ReadCloser, error)
	Options
}

func (s *source) errorf(line int, format string, args ...any) error {
	return &Error{s.name, line, fmt.Errorf(format, args...)}
}

// rejectIfUserFile returns an error for something that would give a wrong result if it were read as it stands.
// It returns nil for a table that a program printed, which has no Warn.
func (s *source) rejectIfUserFile(line int, format string, args ...any) error {
	if s.Warn == nil {
		return nil
	}
	return s.errorf(line, format, args...)
}

func (s *source) warnf(line int, format string, args ...any) {
	if s.Warn != nil {
		s.Warn("%v", s.errorf(line, format, args...))
	}
}

// errTooSparse is the error for a file whose rows leave out more than maxCells.
func (s *source) errTooSparse(line int) error {
	return s.errorf(line, "the rows leave out over the limit of 50 million cells; save the table with fewer columns")
}

// cancelled returns the context's error, if any.
func (o *Options) cancelled() error {
	if o.Context == nil {
		return nil
	}
	return o.Context.Err()
}

// cancellable returns a reader that fails once the context is cancelled.
func (o *Options) cancellable(r io.Reader) io.Reader { return cancellableReader{r, o} }

type cancellableReader struct {
	io.Reader
	options *Options
}

func (r cancellableReader) Read(p []byte) (int, error) {
	if err := r.options.cancelled(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p[:min(len(p), 1<<20)])
}

func (s *source) readAll() ([]byte, error) {
	file, err := s.open()
	if err != nil {
		return nil, s.errorf(0, "%w", err)
	}
	data, err := io.ReadAll(io.LimitReader(s.cancellable(file), MaxInMemory+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, s.errorf(0, "%w", err)
	}
	if len(data) > MaxInMemory {
		return nil, s.errorf(0, "over the limit of 1 GiB for this format; CSV and JSON Lines have none")
	}
	return data, nil
}

// A Reader gives a file's rows one at a time.
type Reader struct {
	Columns []string
	each    func(visit func(line int, cells []any) error) error
	// eachText is set by the formats whose cells are text already.
	eachText func(visit func(line int, texts []string) error) error
	// quantities marks, for those formats, the columns of numbers and of booleans.
	quantities []bool
}

// Each calls visit for every row that is not blank, with the line (or the row
// of a sheet or Parquet file) on which it starts. Visit may keep the cells.
func (r *Reader) Each(visit func(line int, cells []any) error) error { return r.each(visit) }

// EachText is like Each, but gives every cell as table.Format writes it, and says which cells are numbers or other
// values that are not strings. It allocates nothing for a row of a CSV. visit must not keep the slices, and a text
// that it keeps holds a part of the file in memory.
func (r *Reader) EachText(visit func(line int, texts []string, notString []bool) error) error {
	if r.eachText != nil {
		return r.eachText(func(line int, texts []string) error { return visit(line, texts, r.quantities) })
	}
	texts, notString := make([]string, len(r.Columns)), make([]bool, len(r.Columns))
	return r.each(func(line int, cells []any) error {
		FormatCells(cells, texts, notString)
		return visit(line, texts, notString)
	})
}

// FormatCells fills texts and notString with what EachText gives for a row of cells.
func FormatCells(cells []any, texts []string, notString []bool) {
	for i, cell := range cells {
		_, isString := cell.(string)
		texts[i], notString[i] = table.Format(cell), !isString
	}
}

func (r *Reader) without(ignore func(column string) bool) *Reader {
	if !slices.ContainsFunc(r.Columns, ignore) {
		return r
	}
	columns := slices.DeleteFunc(slices.Clone(r.Columns), ignore)
	return &Reader{Columns: columns, each: func(visit func(int, []any) error) error {
		return r.each(func(line int, cells []any) error {
			kept := cells[:0]
			for at, cell := range cells {
				if !ignore(r.Columns[at]) {
					kept = append(kept, cell)
				}
			}
			return visit(line, kept)
		})
	}}
}

func (o *Options) ignores(column string) bool { return o.Ignore != nil && o.Ignore(column) }

// Open finds a file's columns and their types. It calls open once for each pass
// over the file, and name is for messages and the format.
func Open(name string, open func() (io.ReadCloser, error), o Options) (*Reader, error) {
	s := &source{name, open, o}
	problems := o.Problems()
	for _, setting := range []string{"separator", "decimal", "dates", "encoding", "missing"} {
		if problem, ok := problems[setting]; ok {
			return nil, s.errorf(0, "%s: %s", setting, problem)
		}
	}
	s.Require = slices.Concat(s.Require, s.missingColumns())
	if s.Format == "" {
		s.Format, _ = FormatOf(name)
	}
	reader, err := s.openFormat()
	if err != nil || o.Ignore == nil {
		return reader, err
	}
	return reader.without(o.Ignore), nil
}

func (s *source) openFormat() (*Reader, error) {
	switch s.Format {
	case CSV, TSV, Aligned: // spreadsheets save tab-separated text as .txt
		return s.openDelimited()
	case JSON, JSONLines:
		return s.openJSON()
	case Parquet:
		return s.openParquet()
	case XLSX:
		return s.openXLSX()
	}
	return nil, s.errorf(0, "not a table that flow reads: save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx")
}

// Read is Open for a file in memory. It returns the table and the line of each row.
func Read(name string, data []byte, o Options) (*table.Table, []int, error) {
	reader, err := Open(name, inMemory(data), o)
	if err != nil {
		return nil, nil, err
	}
	return reader.All()
}

// All returns the whole table and the line of each row.
func (r *Reader) All() (*table.Table, []int, error) {
	rows := table.New(r.Columns...)
	var lines []int
	err := r.Each(func(line int, cells []any) error {
		rows.Rows = append(rows.Rows, cells)
		lines = append(lines, line)
		return nil
	})
	return rows, lines, err
}

func inMemory(data []byte) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

// fold makes "Speech ID " and "speech_id" equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// normalizeNames trims the names in a header. A name that matches one in the Options lists takes the list's spelling.
func (o *Options) normalizeNames(header []string) []string {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = norm.NFC.String(strings.TrimSpace(name))
	}
	known := slices.Concat(o.Require, o.Optional, o.Strings, o.Numbers)
	for _, want := range known {
		if slices.Contains(names, want) {
			continue
		}
		folded := fold(want)
		for i, name := range names {
			if fold(name) == folded && !slices.Contains(known, name) {
				names[i] = want
			}
		}
	}
	return names
}

// absentColumns returns the required columns that are not among names.
func (o *Options) absentColumns(names []string) []string {
	return slices.DeleteFunc(slices.Clone(o.Require), func(want string) bool { return slices.Contains(names, want) })
}

func (s *source) checkColumns(line int, names []string) error {
	if len(names) > MaxColumns {
		return s.errorf(line, "%d columns are over the limit of %d", len(names), MaxColumns)
	}
	if absent := s.absentColumns(names); len(absent) > 0 {
		return s.errorf(line, "no column %q (the columns are %s)", absent[0], shorten(strings.Join(names, ", "), 300))
	}
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] && !s.ignores(name) {
			return s.errorf(line, "two columns are named %q", name)
		}
		seen[name] = true
	}
	return nil
}

// shorten makes text fit in a message.
func shorten(text string, runes int) string {
	short := fmt.Sprintf("%.*s", runes, text)
	if len(short) < len(text) {
		short += "…"
	}
	return EscapeControls(short)
}
