package calls

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/filestamp"
	"github.com/flow/flow/store"
)

const fileVersion = 1

// A fileLine is a line of a calls file: its header, the identity of a model's weights, or a reply.
type fileLine struct {
	Version int `json:"flow_calls,omitempty"`
	// Continued says that a further part follows this one.
	Continued bool `json:"continued,omitempty"`

	// Weights names a model's files, and Identity is what they were, for those who lack them.
	Weights  string            `json:"weights,omitempty"`
	Identity map[string]string `json:"identity,omitempty"`

	Request string `json:"request,omitempty"`
	Model   string `json:"model,omitempty"`
	*Answer
	Server string   `json:"server,omitempty"`
	Cost   *float64 `json:"cost,omitempty"`
}

// A callsFile reads the parts of a calls file as one text, and holds none of it in memory.
type callsFile struct {
	path   string
	parts  []*part
	size   int64
	opened time.Time
}

type part struct {
	path string
	// stamp was taken before anything was read, and start is the total size of the parts before this one.
	stamp filestamp.Stamp
	start int64

	mu   sync.Mutex
	file *os.File
}

const byteOrderMark = "\uFEFF"

// partPath counts from 1: NAME.calls.jsonl, NAME.calls.2.jsonl, ...
func partPath(first string, part int) string {
	if part == 1 {
		return first
	}
	return fmt.Sprintf("%s.%d.jsonl", strings.TrimSuffix(first, ".jsonl"), part)
}

// openCallsFile finds the parts, and reads only their headers. A file that does not exist has no parts.
func openCallsFile(path string) (*callsFile, error) {
	f := &callsFile{path: path, opened: time.Now()}
	for more := path != ""; more; {
		p := &part{path: partPath(path, len(f.parts)+1), start: f.size}
		var err error
		if p.stamp, _, err = filestamp.Stat(p.path); errors.Is(err, fs.ErrNotExist) && len(f.parts) == 0 {
			break
		}
		f.parts, f.size = append(f.parts, p), f.size+p.stamp.Size
		if err == nil {
			more, err = p.readHeader()
		}
		if err != nil {
			f.close()
			return nil, err
		}
	}
	return f, nil
}

func (p *part) readHeader() (continued bool, _ error) {
	data := make([]byte, 4<<10)
	n, err := p.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	first, rest, _ := bytes.Cut(bytes.TrimSpace(bytes.TrimPrefix(data[:n], []byte(byteOrderMark))), []byte("\n"))
	if isConflictMarker(first) {
		first, _, _ = bytes.Cut(rest, []byte("\n"))
	}
	var header fileLine
	switch {
	case bytes.HasPrefix(first, []byte("version https://git-lfs")):
		return false, fmt.Errorf("%s is a Git LFS pointer: run git lfs pull", p.path)
	case json.Unmarshal(first, &header) != nil || header.Version == 0:
		return false, fmt.Errorf("%s:1: not a calls file as flow lock writes it: restore the file, or remove it", p.path)
	case header.Version > fileVersion:
		return false, fmt.Errorf("%s was written by a newer flow (format %d)", p.path, header.Version)
	}
	return header.Continued, nil
}

// ReadAt keeps the part open, so that a run is not disturbed when git replaces the file.
func (p *part) ReadAt(data []byte, offset int64) (n int, err error) {
	p.mu.Lock()
	if p.file == nil {
		p.file, err = os.Open(p.path)
	}
	file := p.file
	p.mu.Unlock()
	if err != nil {
		return 0, err
	}
	return file.ReadAt(data, offset)
}

// close closes the parts. A later read opens them again.
func (f *callsFile) close() {
	for _, p := range f.parts {
		p.mu.Lock()
		if p.file != nil {
			_ = p.file.Close() // it was only read
		}
		p.file = nil
		p.mu.Unlock()
	}
}

// stamps returns the parts' stamps, and whether every later edit is sure to change one of them.
func (f *callsFile) stamps() (stamps []filestamp.Stamp, reliable bool) {
	reliable = true
	for _, p := range f.parts {
		stamps, reliable = append(stamps, p.stamp), reliable && p.stamp.Reliable(f.opened)
	}
	return stamps, reliable
}

// errChanged returns the error for a calls file that was edited in place after it was opened.
func (f *callsFile) errChanged() error {
	return fmt.Errorf("%s changed while flow was reading it: run the command again", f.path)
}

// scan visits each line that is not blank, without the space around it, and returns the digest of the whole file. It
// adds the file's name and the line's number to an error of visit.
func (f *callsFile) scan(visit func(text []byte, offset int64) error) (store.Digest, error) {
	hash := blake3.New()
	for _, p := range f.parts {
		_, _ = fmt.Fprintln(hash, p.stamp.Size) // writing to a hash cannot fail
		lines := bufio.NewScanner(io.TeeReader(io.NewSectionReader(p, 0, p.stamp.Size), hash))
		lines.Buffer(make([]byte, min(1<<20, p.stamp.Size+1)), math.MaxInt32)
		end := p.start // It is the offset at which the line that was last read ends.
		lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			length, line, err := bufio.ScanLines(data, atEOF)
			if end += int64(length); line != nil {
				line = data[:length]
			}
			return length, line, err
		})
		for number := 1; lines.Scan(); number++ {
			line := lines.Bytes()
			if number == 1 {
				line = bytes.TrimPrefix(line, []byte(byteOrderMark))
			}
			line = bytes.TrimLeftFunc(line, unicode.IsSpace)
			if text := bytes.TrimSpace(line); len(text) > 0 {
				if err := visit(text, end-int64(len(line))); err != nil {
					return store.Digest{}, fmt.Errorf("%s:%d: %w", p.path, number, err)
				}
			}
		}
		if err := lines.Err(); err != nil {
			return store.Digest{}, fmt.Errorf("%s: %w", p.path, err)
		}
	}
	return store.Digest(hash.Sum(nil)), nil
}

// read returns the bytes of a line that scan has visited.
func (f *callsFile) read(offset int64, size int) ([]byte, error) {
	text := make([]byte, size)
	for _, p := range f.parts {
		if offset >= p.start+p.stamp.Size {
			continue
		}
		if _, err := p.ReadAt(text, offset-p.start); !errors.Is(err, io.EOF) {
			return text, err
		}
		break
	}
	return nil, f.errChanged()
}

func isConflictMarker(line []byte) bool {
	return len(line) >= 7 && slices.Contains([]string{"<<<<<<<", "|||||||", "=======", ">>>>>>>"}, string(line[:7]))
}

// decodeLine also returns the key of a reply's request.
func decodeLine(text []byte) (line fileLine, key store.Digest, _ error) {
	if err := json.Unmarshal(text, &line); err != nil {
		return line, key, fmt.Errorf("not a recorded reply: %w", err)
	}
	if line.Version != 0 || line.Weights != "" {
		return line, key, nil
	}
	decoded, err := hex.AppendDecode(key[:0], []byte(line.Request))
	if err != nil || len(decoded) != len(key) || line.Answer == nil {
		return line, key, errors.New("not a recorded reply: it lacks a request's digest or an answer")
	}
	return line, key, nil
}
