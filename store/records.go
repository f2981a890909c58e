package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A recordLog is the append-only file of records. Its index is built in memory from the frames' heads on first use.
// Badger is not used for it, because Badger can lose a key silently and a lost record costs money.
type recordLog struct {
	path    string
	durable bool
	// shared means that another process may be appending.
	shared bool

	mu      sync.Mutex
	loaded  bool
	file    *os.File
	writer  *os.File
	end     int64
	frames  []linkedFrame
	newest  map[uint64]int // newest maps a folded key to the position of its last frame in frames, counted from 1.
	failure error
	// index, if it is not nil, covers the start of the log, and frames holds only the rest.
	index *recordIndex

	syncing sync.Mutex // It is locked before mu.
	synced  int64
}

type linkedFrame struct {
	frame
	previous int // The position of the previous frame with the same folded key, counted from 1.
}

// foldKey hashes a key to 64 bits, which keeps the in-memory index small.
func foldKey(key Digest) uint64 {
	// All the bytes are mixed in, because callers' keys need not be hashes.
	var folded uint64
	for i := 0; i < len(key); i += 8 {
		folded = (folded ^ binary.LittleEndian.Uint64(key[i:])) * 0x9e3779b97f4a7c15
	}
	return folded
}

func (l *recordLog) size() (int64, error) {
	info, err := os.Stat(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// load extends the in-memory index to the end of the file.
func (l *recordLog) load() error {
	if l.loaded && !l.shared {
		return nil
	}
	size, err := l.size()
	if err != nil {
		return err
	}
	if size > l.end {
		if l.file == nil {
			if l.file, err = os.Open(l.path); err != nil {
				return err
			}
			l.skipIndexed()
		}
		if l.end, err = scanFrames(l.file, l.end, size, l.link); err != nil {
			return err
		}
	}
	l.loaded = true
	return nil
}

func (l *recordLog) link(key Digest, f frame) {
	if l.newest == nil {
		l.newest = map[uint64]int{}
	}
	folded := foldKey(key)
	l.frames = append(l.frames, linkedFrame{f, l.newest[folded]})
	l.newest[folded] = len(l.frames)
}

// A record is a decoded frame. In a damaged record, key and otherKey are the keys found at the frame's two ends.
type record struct {
	key, otherKey Digest
	kind          byte
	data          []byte
	damaged       bool
}

func readRecord(file *os.File, f frame) (record, error) {
	whole := make([]byte, min(f.size, headSize+maxRecord+footSize))
	if _, err := file.ReadAt(whole, f.offset); err != nil && !isDamage(err) {
		return record{}, err
	}
	if key, kind, data, ok := decodeFrame(whole); ok {
		return record{key: key, kind: kind, data: data}, nil
	}
	r := record{damaged: true}
	if len(whole) >= headSize {
		r.key, r.otherKey = headKey(whole), footKey(whole)
		if _, ok := decodeHead(f.offset, whole); ok {
			r.otherKey = r.key
		}
	}
	return r, nil
}

// A damagedRecord is the error for a record that failed its check.
type damagedRecord struct {
	key    Digest
	path   string
	offset int64
}

func (d *damagedRecord) Error() string {
	return fmt.Sprintf("record %s is %v (%s, byte %d)", d.key, ErrDamaged, d.path, d.offset)
}

func (d *damagedRecord) Unwrap() error { return ErrDamaged }

// lookUp returns the intact records under a key. It also returns an error for a damaged record, unless another was
// appended under the key after it.
func (l *recordLog) lookUp(key Digest) (records [][]byte, damage error) {
	l.mu.Lock()
	err := l.load()
	indexed, indexErr := l.indexedFrames(key)
	var frames []frame
	for i := l.newest[foldKey(key)]; i > 0; i = l.frames[i-1].previous {
		frames = append(frames, l.frames[i-1].frame)
	}
	file := l.file
	l.mu.Unlock()
	if err := errors.Join(err, indexErr); err != nil {
		return nil, err
	}
	for _, f := range slices.Backward(append(frames, indexed...)) {
		r, err := readRecord(file, f)
		switch {
		case err != nil:
			return nil, err
		case r.damaged:
			damage = &damagedRecord{key, l.path, f.offset}
		case r.key == key:
			damage = nil
			if r.kind == dataRecord {
				records = append(records, r.data)
			}
		}
	}
	return records, damage
}

// scan visits the intact records, and returns an error for each damaged one that lookUp would report.
func (l *recordLog) scan(visit func(key Digest, data []byte) error) (damage []error, err error) {
	l.mu.Lock()
	err = errors.Join(l.load(), l.loadIndexed())
	frames, file := l.frames, l.file
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	for i, f := range frames {
		if i > 0 && f.frame == frames[i-1].frame {
			continue
		}
		r, err := readRecord(file, f.frame)
		switch {
		case err != nil:
			return nil, err
		case r.damaged:
			for _, key := range slices.Compact([]Digest{r.key, r.otherKey}) {
				if _, err := l.lookUp(key); err != nil {
					damage = append(damage, &damagedRecord{key, l.path, f.offset})
				}
			}
		case r.kind == dataRecord:
			if err := visit(r.key, r.data); err != nil {
				return nil, err
			}
		}
	}
	return damage, nil
}

// append writes a record, waits until it is on disk, and returns the offset where it ends.
func (l *recordLog) append(key Digest, kind byte, data []byte) (int64, error) {
	end, err := l.write(key, kind, data)
	if err != nil || !l.durable {
		return end, err
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.synced >= end {
		return end, nil // Another append's sync covered this record.
	}
	l.mu.Lock()
	written, writer, err := l.end, l.writer, l.failure
	l.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if err := writer.Sync(); err != nil {
		// The failure is permanent, because a second sync could succeed although the bytes were lost.
		l.mu.Lock()
		defer l.mu.Unlock()
		l.failure = err
		return 0, err
	}
	l.synced = written
	return end, nil
}

func (l *recordLog) write(key Digest, kind byte, data []byte) (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return 0, l.failure
	}
	if l.writer == nil {
		if err := l.openForWriting(); err != nil {
			return 0, err
		}
	}
	whole := encodeFrame(l.end, key, kind, data)
	if _, err := l.writer.WriteAt(whole, l.end); err != nil {
		l.failure = l.writer.Truncate(l.end)
		return 0, err
	}
	l.link(key, frame{l.end, int64(len(whole))})
	l.end += int64(len(whole))
	return l.end, nil
}

// openForWriting opens the log, and cuts off any incomplete write at its end.
func (l *recordLog) openForWriting() error {
	if err := l.load(); err != nil {
		return err
	}
	w, err := os.OpenFile(l.path, os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	err = w.Truncate(l.end)
	if err == nil && l.durable && l.end == 0 {
		err = syncFolder(filepath.Dir(l.path))
	}
	if err == nil && l.file == nil {
		l.file, err = os.Open(l.path)
	}
	if err != nil {
		return errors.Join(err, w.Close())
	}
	l.writer = w
	return nil
}

func (l *recordLog) close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closeIndex()
	for _, f := range []*os.File{l.file, l.writer} {
		if f != nil {
			err = errors.Join(err, f.Close())
		}
	}
	l.failure = errClosed
	return err
}
