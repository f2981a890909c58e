package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// A frame of the record log is, in little-endian order:
//
//	head: magic (4) | length of data (4) | key (32) | checksum of the frame's offset and the head so far (4)
//	data
//	foot: kind (1) | key (32) | checksum of the data and the foot so far (4)
//
// The key stands at both ends, so that whichever part is damaged, the other
// names the record. The offset in the checksum keeps data from passing for a head.
const (
	frameMagic = "\xf1RC1"
	headSize   = 44
	footSize   = 37
	maxRecord  = 1 << 30
)

const (
	keptRecord = 0
	// writtenOff says that the damaged records before it under its key were given up.
	writtenOff = 1
)

// A frame is where a record lies in the log.
type frame struct{ offset, size int64 }

func headSum(offset int64, head []byte) uint32 {
	return checksum(binary.LittleEndian.AppendUint64(nil, uint64(offset)), head[:headSize-4])
}

func encodeFrame(offset int64, key Digest, kind byte, data []byte) []byte {
	b := append(make([]byte, 0, headSize+len(data)+footSize), frameMagic...)
	b = append(binary.LittleEndian.AppendUint32(b, uint32(len(data))), key[:]...)
	b = binary.LittleEndian.AppendUint32(b, headSum(offset, b))
	b = append(append(append(b, data...), kind), key[:]...)
	return binary.LittleEndian.AppendUint32(b, checksum(b[headSize:], nil))
}

// decodeHead returns the size of the whole frame.
func decodeHead(offset int64, head []byte) (size int64, ok bool) {
	if len(head) < headSize || string(head[:4]) != frameMagic || binary.LittleEndian.Uint32(head[headSize-4:]) != headSum(offset, head) {
		return 0, false
	}
	return headSize + int64(binary.LittleEndian.Uint32(head[4:])) + footSize, true
}

func headKey(head []byte) Digest { return Digest(head[8:40]) }

func footKey(whole []byte) Digest { return Digest(whole[len(whole)-36 : len(whole)-4]) }

// decodeFrame needs nothing of the head, so a record survives damage there.
func decodeFrame(whole []byte) (key Digest, kind byte, data []byte, ok bool) {
	foot := len(whole) - footSize
	if foot < headSize || checksum(whole[headSize:len(whole)-4], nil) != binary.LittleEndian.Uint32(whole[len(whole)-4:]) {
		return Digest{}, 0, nil, false
	}
	return footKey(whole), whole[foot], whole[headSize:foot:foot], true
}

// A window reads a file through a buffer that may be moved.
type window struct {
	file  io.ReaderAt
	start int64
	bytes []byte
}

const windowSize = 16 << 10

// at returns the bytes from an offset on: at least n, unless the file ends first.
func (w *window) at(offset int64, n int) ([]byte, error) {
	if offset < w.start || offset+int64(n) > w.start+int64(len(w.bytes)) {
		if w.bytes == nil {
			w.bytes = make([]byte, windowSize)
		}
		got, err := w.file.ReadAt(w.bytes[:windowSize], offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		w.start, w.bytes = offset, w.bytes[:got]
	}
	return w.bytes[offset-w.start:], nil
}

// scanFrames reads the heads in a log from one offset to another, and returns where the whole
// frames end; what follows is a torn tail. A stretch with no sound head counts as one frame,
// which is visited under the key at each of its ends.
func scanFrames(file io.ReaderAt, offset, end int64, visit func(Digest, frame)) (int64, error) {
	w := &window{file: file}
	for end-offset >= headSize+footSize {
		head, err := w.at(offset, headSize)
		if err != nil || len(head) < headSize {
			return offset, err
		}
		first := headKey(head)
		if size, ok := decodeHead(offset, head); ok {
			if offset+size > end {
				break
			}
			visit(first, frame{offset, size})
			offset += size
			continue
		}
		next, blank, err := nextHead(w, offset, end)
		if err != nil || (blank && next == end) { // a power cut can leave zeros
			return offset, err
		}
		foot, err := w.at(max(next-footSize, offset), footSize)
		if err != nil || len(foot) < footSize {
			return offset, err
		}
		visit(first, frame{offset, next - offset})
		if last := footKey(foot[:footSize]); last != first {
			visit(last, frame{offset, next - offset})
		}
		offset = next
	}
	return offset, nil
}

// nextHead finds the first sound head after offset, or else end, and says whether all between is zero.
func nextHead(w *window, offset, end int64) (next int64, blank bool, err error) {
	blank = true
	for at := offset; at < end; {
		b, err := w.at(at, headSize)
		if err != nil {
			return 0, false, err
		}
		if len(b) == 0 {
			break
		}
		if _, ok := decodeHead(at, b); ok {
			return at, blank, nil
		}
		skip := 1 + bytes.IndexByte(b[1:], frameMagic[0])
		if skip == 0 {
			skip = len(b)
		}
		blank = blank && bytes.Count(b[:skip], []byte{0}) == skip
		at += int64(skip)
	}
	return end, blank, nil
}
