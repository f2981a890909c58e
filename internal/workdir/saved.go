package workdir

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/flow/flow/internal/filestamp"
)

// Save writes a list beside the folder. It holds listHeader, a record for each file, and a CRC-32 of both.
const listHeader = "flow workdir 1\n"

// Open returns a Folder that remembers what Save recorded for path. A record that
// is missing, damaged or out of date costs only the writing of the files again.
func Open(path string) *Folder {
	f := New(path)
	f.loading.Go(func() {
		if data, err := os.ReadFile(f.listPath()); err == nil {
			if written, ok := decodeList(data); ok {
				f.written = written
			}
		}
	})
	return f
}

// Save records, beside the folder, what the last Sync left in it.
func (f *Folder) Save() error {
	if !f.changed {
		return nil
	}
	// Remove the old list first, because overwriting it is slow on file systems that flush it to disk.
	if err := os.Remove(f.listPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.WriteFile(f.listPath(), encodeList(f.written), 0o600)
	f.changed = err != nil
	return err
}

func (f *Folder) listPath() string { return f.Path + ".list" }

const numbersPerRecord = 7

func encodeList(written map[string]writtenFile) []byte {
	data := append(make([]byte, 0, 160*len(written)), listHeader...)
	for name, s := range written {
		for _, number := range [numbersPerRecord]uint64{
			uint64(len(name)), uint64(len(s.Identity)),
			uint64(s.Stamp.Size), uint64(s.Stamp.Modified), uint64(s.Stamp.Changed), s.Stamp.Inode, uint64(s.Stamp.Mode),
		} {
			data = binary.LittleEndian.AppendUint64(data, number)
		}
		data = append(append(data, name...), s.Identity...)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func decodeList(data []byte) (map[string]writtenFile, bool) {
	end := len(data) - crc32.Size
	if end < len(listHeader) || !bytes.HasPrefix(data, []byte(listHeader)) ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, false
	}
	return decodeRecords(data[len(listHeader):end])
}

func decodeRecords(data []byte) (map[string]writtenFile, bool) {
	written := make(map[string]writtenFile, len(data)/128)
	for len(data) > 0 {
		var n [numbersPerRecord]uint64
		if len(data) < 8*len(n) {
			return nil, false
		}
		for i := range n {
			n[i], data = binary.LittleEndian.Uint64(data), data[8:]
		}
		if left := uint64(len(data)); n[0] > left || n[1] > left-n[0] {
			return nil, false
		}
		text := string(data[:n[0]+n[1]])
		written[text[:n[0]]] = writtenFile{text[n[0]:], filestamp.Stamp{
			Size: int64(n[2]), Modified: int64(n[3]), Changed: int64(n[4]), Inode: n[5], Mode: uint32(n[6]),
		}}
		data = data[len(text):]
	}
	return written, true
}
