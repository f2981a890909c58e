package store

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
)

// The record index is a file that says where the records of a long log are, so that a process reads only the heads of
// the records that were appended since. It is only a cache. Whenever it fails a check, the whole log is read instead.
//
// The file has a header, a directory with a row for each bucket, and then the buckets. In little-endian order:
//
//	header:    magic (4) | number of buckets (4) | offset (8) and size (8) of the last frame covered | checksum (4)
//	directory: first row (4) | number of rows (4) | checksum of the header, the bucket's number and its rows (4)
//	row:       folded key (8) | offset of the frame (8) | size of the frame (4)
//
// The header's checksum also covers the head and foot of that last frame, which ties the index to its log.
const (
	recordIndexFile  = "records.index"
	recordIndexMagic = "\xf1RX1"
	indexHeaderSize  = 28
	directoryRowSize = 12
	indexRowSize     = 20
	rowsPerBucket    = 128
	// maxUnindexed is how many records may follow the index before it is written again.
	maxUnindexed = 2048
)

// A recordIndex is an open index file. It covers the log up to end.
type recordIndex struct {
	file    *os.File
	size    int64
	header  []byte
	buckets uint32
	end     int64
	loaded  map[uint32][]byte
}

type indexRow struct {
	folded uint64
	frame
}

func (l *recordLog) indexPath() string { return filepath.Join(filepath.Dir(l.path), recordIndexFile) }

// openIndex returns the log's index, or nil if it has none that fits.
func (l *recordLog) openIndex() *recordIndex {
	file, err := os.Open(l.indexPath())
	if err != nil {
		return nil
	}
	x := &recordIndex{file: file, header: make([]byte, indexHeaderSize), loaded: map[uint32][]byte{}}
	info, err := file.Stat()
	if err == nil {
		_, err = file.ReadAt(x.header, 0)
	}
	x.buckets = binary.LittleEndian.Uint32(x.header[4:])
	last := frame{int64(binary.LittleEndian.Uint64(x.header[8:])), int64(binary.LittleEndian.Uint64(x.header[16:]))}
	if err != nil || !slices.Equal(x.header, indexHeader(l.file, x.buckets, last)) {
		l.discardIndex(x)
		return nil
	}
	x.size, x.end = info.Size(), last.offset+last.size
	return x
}

// discardIndex closes an index that failed a check. The holder of the store's lock also removes it.
func (l *recordLog) discardIndex(x *recordIndex) {
	_ = x.file.Close()
	if l.durable {
		_ = os.Remove(l.indexPath())
	}
}

// indexHeader returns the header of an index that ends with this frame, or nil if the log is too short for that.
func indexHeader(log *os.File, buckets uint32, last frame) []byte {
	ends := make([]byte, headSize+footSize)
	_, headErr := log.ReadAt(ends[:headSize], last.offset)
	_, footErr := log.ReadAt(ends[headSize:], last.offset+last.size-footSize)
	if headErr != nil || footErr != nil {
		return nil
	}
	header := binary.LittleEndian.AppendUint32([]byte(recordIndexMagic), buckets)
	header = binary.LittleEndian.AppendUint64(header, uint64(last.offset))
	header = binary.LittleEndian.AppendUint64(header, uint64(last.size))
	// A checksum of bytes that end in their own checksum is a constant, so the frame is hashed instead.
	sum := Sum(append(ends, header...))
	return append(header, sum[:4]...)
}

func bucketOf(folded uint64, buckets uint32) uint32 {
	bucket, _ := bits.Mul64(folded, uint64(buckets))
	return uint32(bucket)
}

func bucketSum(header []byte, bucket uint32, rows []byte) uint32 {
	return checksum(binary.LittleEndian.AppendUint32(slices.Clip(header), bucket), rows)
}

// readBucket returns a bucket's encoded rows, and whether they passed their check.
func (x *recordIndex) readBucket(bucket uint32) (rows []byte, ok bool) {
	var entry [directoryRowSize]byte
	if _, err := x.file.ReadAt(entry[:], indexHeaderSize+int64(bucket)*directoryRowSize); err != nil {
		return nil, false
	}
	first, count := int64(binary.LittleEndian.Uint32(entry[:])), int64(binary.LittleEndian.Uint32(entry[4:]))
	start := indexHeaderSize + int64(x.buckets)*directoryRowSize + first*indexRowSize
	if start+count*indexRowSize > x.size {
		return nil, false
	}
	rows = make([]byte, count*indexRowSize)
	_, err := x.file.ReadAt(rows, start)
	return rows, err == nil && bucketSum(x.header, bucket, rows) == binary.LittleEndian.Uint32(entry[8:])
}

func decodeIndexRow(b []byte) indexRow {
	offset, size := binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint32(b[16:])
	return indexRow{binary.LittleEndian.Uint64(b), frame{int64(offset), int64(size)}}
}

// find returns the frames with a folded key, oldest first. It fails unless the log has their heads where the index says.
func (x *recordIndex) find(log *os.File, folded uint64) (frames []frame, ok bool) {
	bucket := bucketOf(folded, x.buckets)
	rows, ok := x.loaded[bucket]
	if !ok {
		if rows, ok = x.readBucket(bucket); !ok {
			return nil, false
		}
		x.loaded[bucket] = rows
	}
	for encoded := range slices.Chunk(rows, indexRowSize) {
		row := decodeIndexRow(encoded)
		if row.folded != folded {
			continue
		}
		head := make([]byte, headSize)
		_, err := log.ReadAt(head, row.offset)
		if size, ok := decodeHead(row.offset, head); err != nil || !ok || size != row.size || foldKey(headKey(head)) != folded {
			return nil, false
		}
		frames = append(frames, row.frame)
	}
	return frames, true
}

// skipIndexed makes a log that has just been opened start reading where its index ends.
func (l *recordLog) skipIndexed() {
	if l.index = l.openIndex(); l.index != nil {
		l.end = l.index.end
	}
}

// indexedFrames returns a key's frames in the part of the log that the index covers, newest first. If the index fails,
// it reads that part's heads into memory instead, and returns none.
func (l *recordLog) indexedFrames(key Digest) ([]frame, error) {
	if l.index == nil {
		return nil, nil
	}
	frames, ok := l.index.find(l.file, foldKey(key))
	if !ok {
		l.discardIndex(l.index)
		return nil, l.loadIndexed()
	}
	slices.Reverse(frames)
	return frames, nil
}

// loadIndexed stops using the index, and has the heads of all frames in memory instead.
func (l *recordLog) loadIndexed() error {
	if l.index == nil {
		return nil
	}
	var whole recordLog
	if _, err := scanFrames(l.file, 0, l.end, whole.link); err != nil {
		return err
	}
	_ = l.index.file.Close()
	l.index, l.frames, l.newest = nil, whole.frames, whole.newest
	return nil
}

// closeIndex closes the index. The holder of the store's lock then writes a new one, if enough records are not in it.
func (l *recordLog) closeIndex() {
	if l.index != nil {
		_ = l.index.file.Close()
	}
	if !l.durable || l.failure != nil || len(l.frames) <= maxUnindexed {
		return
	}
	if rows := l.rowsToIndex(); rows != nil {
		if replaceFile(l.indexPath(), encodeIndex(l.file, rows)) != nil {
			_ = os.Remove(l.indexPath() + ".new") // without an index, the next process is only slower
		}
	}
}

// rowsToIndex returns the rows of a new index, with the last frame's at the end, or nil if the old index will do. The
// rows stop at a damaged head, since the user may yet restore the records there from a copy.
func (l *recordLog) rowsToIndex() (rows []indexRow) {
	old, offset := l.openIndex(), int64(0)
	if old != nil {
		defer old.file.Close()
		offset = old.end
	}
	for w := (&window{file: l.file}); offset < l.end; {
		head, err := w.at(offset, headSize)
		size, ok := decodeHead(offset, head)
		if err != nil || !ok || offset+size > l.end {
			break
		}
		rows = append(rows, indexRow{foldKey(headKey(head)), frame{offset, size}})
		offset += size
	}
	if len(rows) <= maxUnindexed {
		return nil
	} else if old == nil {
		return rows
	}
	all := make([]indexRow, 0, int(old.size/indexRowSize)+len(rows))
	for bucket := range old.buckets {
		encoded, ok := old.readBucket(bucket)
		if !ok {
			l.discardIndex(old)
			return nil
		}
		for row := range slices.Chunk(encoded, indexRowSize) {
			all = append(all, decodeIndexRow(row))
		}
	}
	return append(all, rows...)
}

func encodeIndex(log *os.File, rows []indexRow) []byte {
	buckets := uint32(len(rows)/rowsPerBucket + 1)
	header := indexHeader(log, buckets, rows[len(rows)-1].frame)
	slices.SortFunc(rows, func(a, b indexRow) int {
		return cmp.Or(cmp.Compare(a.folded, b.folded), cmp.Compare(a.offset, b.offset))
	})
	start := indexHeaderSize + int(buckets)*directoryRowSize
	data := make([]byte, start, start+len(rows)*indexRowSize)
	copy(data, header)
	next := 0
	for bucket := range buckets {
		first := next
		for ; next < len(rows) && bucketOf(rows[next].folded, buckets) == bucket; next++ {
			data = binary.LittleEndian.AppendUint64(data, rows[next].folded)
			data = binary.LittleEndian.AppendUint64(data, uint64(rows[next].offset))
			data = binary.LittleEndian.AppendUint32(data, uint32(rows[next].size))
		}
		entry := data[indexHeaderSize+int(bucket)*directoryRowSize:]
		binary.LittleEndian.PutUint32(entry, uint32(first))
		binary.LittleEndian.PutUint32(entry[4:], uint32(next-first))
		binary.LittleEndian.PutUint32(entry[8:], bucketSum(header, bucket, data[start+first*indexRowSize:]))
	}
	return data
}
