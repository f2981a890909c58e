package calls

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/flow/flow/internal/atomicfile"
	"github.com/flow/flow/store"
)

// PartSize keeps each part of a calls file below the size at which GitHub warns. Tests lower it.
var PartSize = 48 << 20

// Commit rewrites the calls file to hold the replies that were used. It also pins weights, which maps a name to the
// identity of a model's files. It returns the files written, which are none if no reply was used, and the number of
// replies. The Log cannot find replies afterwards.
func (l *Log) Commit(uses []Use, weights map[string]map[string]string) (paths []string, replies int, err error) {
	uses = slices.DeleteFunc(SortUses(uses), func(use Use) bool { return use.Reply == ReplyID{} })
	if len(uses) == 0 {
		weights = nil
	}
	// The old file has to stay until every reply has been read from it.
	temp, err := os.CreateTemp(l.store.WorkDir(), "calls-")
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, temp.Close(), os.Remove(temp.Name())) }()
	d := &draft{file: temp, writer: bufio.NewWriterSize(temp, 1<<20)}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if err := d.add(fileLine{Weights: name, Identity: weights[name]}); err != nil {
			return nil, 0, err
		}
	}
	for _, use := range uses {
		record, err := l.keep(use)
		if err == nil {
			err = d.add(fileLine{
				Request: use.Request.String(), Model: record.Model, Answer: record.Answer, Server: record.Server,
				Cost: record.Cost,
			})
		}
		if err != nil {
			return nil, 0, err
		}
	}
	if err := l.copyDroppedToStore(); err != nil {
		return nil, 0, err
	}
	l.file.close() // Windows cannot replace a file that is open
	paths, err = d.writeParts(l.file.path)
	return paths, len(uses), err
}

// keep returns a reply for the new file. If it is from the old file, it is marked as kept.
func (l *Log) keep(use Use) (*Record, error) {
	record, err := l.file.findReply(use.Request, use.Reply)
	if err != nil {
		return nil, err
	} else if record != nil {
		record.kept.Store(true)
		return record, nil
	}
	h, err := readHistory(l.store, use.Request)
	if record = h.withID(use.Reply); record == nil && err == nil {
		err = fmt.Errorf("the reply to request %s is no longer in the store or the calls file: run again first",
			use.Request.Short())
	}
	return record, err
}

// copyDroppedToStore copies to the store the committed replies that the new file drops.
func (l *Log) copyDroppedToStore() error {
	err := l.file.eachNotKept(func(key store.Digest, record *Record) {
		l.copies.Go(func() error {
			h, err := readHistory(l.store, key)
			if err != nil || h.withID(record.reply) != nil || h.isRetired(record) {
				return err
			}
			return appendRecord(l.store, key, record)
		})
	})
	return errors.Join(err, l.copies.Wait())
}

// A draft is a temporary file with the lines of a new calls file, but not the headers of its parts.
type draft struct {
	file      *os.File
	writer    *bufio.Writer
	partSizes []int
}

func (d *draft) add(line fileLine) error {
	text, err := encodeLine(line)
	if err != nil {
		return err
	}
	if len(d.partSizes) == 0 || d.partSizes[len(d.partSizes)-1]+len(text) > PartSize {
		d.partSizes = append(d.partSizes, 0)
	}
	d.partSizes[len(d.partSizes)-1] += len(text)
	_, err = d.writer.Write(text)
	return err
}

func (d *draft) writeParts(first string) (paths []string, err error) {
	if err := d.writer.Flush(); err != nil {
		return nil, err
	}
	var offset int64
	for i, size := range d.partSizes {
		header, err := encodeLine(fileLine{Version: fileVersion, Continued: i+1 < len(d.partSizes)})
		if err != nil {
			return nil, err
		}
		paths = append(paths, partPath(first, i+1))
		lines := io.NewSectionReader(d.file, offset, int64(size))
		if err := atomicfile.Write(paths[i], io.MultiReader(bytes.NewReader(header), lines)); err != nil {
			return nil, err
		}
		offset += int64(size)
	}
	for stale := len(paths) + 1; ; stale++ {
		if err := os.Remove(partPath(first, stale)); errors.Is(err, fs.ErrNotExist) {
			return paths, nil
		} else if err != nil {
			return nil, err
		}
	}
}

func encodeLine(line fileLine) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(line)
	return text.Bytes(), err
}

// Uncommitted counts the replies among uses that the calls file lacks.
func (l *Log) Uncommitted(uses []Use) (int, error) {
	var missing []Use
	for _, use := range uses {
		if held, err := l.file.holds(use); err != nil {
			return 0, err
		} else if !held && use.Reply != (ReplyID{}) {
			missing = append(missing, use)
		}
	}
	slices.SortFunc(missing, compareUses)
	return len(slices.Compact(missing)), nil
}
