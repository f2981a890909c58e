package tabular

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/internal/charset"
)

// blockSize is how much text is decoded at a time.
const blockSize = 64 << 10

// eachLine calls visit with every line of the decoded file, without its line end, which may be LF, CRLF or CR.
func (s *source) eachLine(visit func(number int, line string) error) (err error) {
	file, err := s.open()
	if err != nil {
		return s.errorf(0, "%w", err)
	}
	defer func() {
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}()
	text, err := charset.NewReader(s.cancellable(file), s.Encoding)
	if err != nil {
		return s.errorf(0, "%w", err)
	}
	block := make([]byte, blockSize)
	var unfinished strings.Builder // the start of a line that earlier blocks did not end
	for number, afterCR := 1, false; ; {
		n, readErr := text.Read(block)
		read := string(block[:n])
		if afterCR {
			read = strings.TrimPrefix(read, "\n")
		}
		if n > 0 {
			afterCR = block[n-1] == '\r'
		}
		if strings.IndexByte(read, '\r') >= 0 {
			read = strings.ReplaceAll(strings.ReplaceAll(read, "\r\n", "\n"), "\r", "\n")
		}
		for ; ; number++ {
			end := strings.IndexByte(read, '\n')
			if end < 0 {
				break
			}
			line, rest := read[:end], read[end+1:]
			if unfinished.Len() > 0 {
				unfinished.WriteString(line)
				line = unfinished.String()
				unfinished.Reset()
			}
			if err := visit(number, line); err != nil {
				return err
			}
			read = rest
		}
		unfinished.Grow(len(read)) // doubles its room, which appending does not
		unfinished.WriteString(read)
		switch {
		case unfinished.Len() > MaxInMemory:
			return s.errorf(number, "a line is over the limit of 1 GiB")
		case readErr == nil:
		case !errors.Is(readErr, io.EOF):
			return s.errorf(number, "%w", readErr)
		case unfinished.Len() > 0:
			return visit(number, unfinished.String())
		default:
			return nil
		}
	}
}

// A record is a row of text cells, and the line on which it starts.
type record struct {
	line  int
	cells []string
}

// errStop ends a pass over a file early.
var errStop = io.EOF

// eachRecord splits the file into records. It does not use encoding/csv, which either rejects the quote in `6"
// tall` or lets an unclosed quote consume the rest of the file. A record's slice of cells is used again for the next.
func (s *source) eachRecord(separator byte, visit func(record) error) error {
	split := splitter{separator: separator}
	err := s.eachLine(func(number int, line string) error {
		if !split.quoted {
			split.record = record{number, split.cells[:0]}
		}
		if err := split.add(line); err != nil {
			return s.errorf(split.line, "%w", err)
		}
		if split.quoted {
			return nil
		}
		return visit(split.record)
	})
	if err == nil && split.quoted {
		return s.errorf(split.line, "a quote opens a cell and is never closed")
	}
	return err
}

// maxRowCells is well above MaxColumns, so that a table that is somewhat too wide gets a message with its width.
const maxRowCells = 4 * MaxColumns

var errWideRow = fmt.Errorf("a row is over the limit of %d columns", MaxColumns)

// A splitter builds a record from one line, or from several if a quoted cell spans them.
type splitter struct {
	record
	separator byte
	quoted    bool // inside a quoted cell
	cell      strings.Builder
}

// add parses one line into cells. If a quoted cell is still open afterwards, the record continues on the next line.
func (p *splitter) add(line string) error {
	if !p.quoted && strings.IndexByte(line, '"') < 0 {
		return p.addUnquoted(line)
	}
	for more := true; more; {
		if len(p.cells) > maxRowCells {
			return errWideRow
		}
		whole, spans := line, p.quoted
		if start := strings.TrimLeft(line, " "); !p.quoted && strings.HasPrefix(start, `"`) {
			p.quoted, line = true, start[1:]
		}
		var cell, after string
		if !p.quoted {
			cell, line, more = strings.Cut(line, string(p.separator))
			p.cells = append(p.cells, cell)
			continue
		}
		line = p.readQuoted(line)
		if p.quoted {
			if p.cell.Len() > MaxInMemory {
				return errors.New("a quoted cell is over the limit of 1 GiB")
			}
			return nil
		}
		cell = p.cell.String()
		p.cell.Reset()
		after, line, more = strings.Cut(line, string(p.separator))
		if strings.TrimSpace(after) != "" {
			if p.separator != '\t' || spans {
				return errors.New(`text follows a cell's closing quote; inside a quoted cell, write a quote as ""`)
			}
			// Many tab-separated files do not quote cells, so treat these quotes as part of the text.
			cell, line, more = strings.Cut(whole, "\t")
		}
		p.cells = append(p.cells, cell)
	}
	return nil
}

func (p *splitter) addUnquoted(line string) error {
	for cells := p.cells; len(cells) <= maxRowCells; {
		end := strings.IndexByte(line, p.separator)
		if end < 0 {
			p.cells = append(cells, line)
			return nil
		}
		cells, line = append(cells, line[:end]), line[end+1:]
	}
	return errWideRow
}

// readQuoted reads up to the closing quote, and returns what follows it.
func (p *splitter) readQuoted(line string) string {
	for {
		text, rest, found := strings.Cut(line, `"`)
		p.cell.WriteString(text)
		if !found {
			p.cell.WriteByte('\n')
			return ""
		}
		if !strings.HasPrefix(rest, `"`) {
			p.quoted = false
			return rest
		}
		p.cell.WriteByte('"')
		line = rest[1:]
	}
}
