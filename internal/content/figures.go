package content

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"strconv"

	"github.com/flow/flow/internal/unpack"
)

// maxPixels is the size of the largest picture that flow draws.
const maxPixels = 64 << 20

var errLayout = errors.New("the file is not laid out as expected")

// addPNG adds the pixels, and the chunks that say how to show them. It leaves out comments and dates, where a
// library writes its own name.
func addPNG(h *hash, file []byte) error {
	size, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil || int64(size.Width)*int64(size.Height) > maxPixels {
		return errors.Join(err, unpack.ErrTooLarge)
	}
	const signatureSize, chunkOverhead = 8, 12 // Beside its data, a chunk has a length, a type and a checksum.
	for rest := file[signatureSize:]; len(rest) > 0; {
		if len(rest) < chunkOverhead || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-chunkOverhead) {
			return errLayout
		}
		chunk := rest[:chunkOverhead+binary.BigEndian.Uint32(rest)]
		switch string(chunk[4:8]) {
		case "IDAT", "tEXt", "iTXt", "zTXt", "tIME":
		default:
			h.add(chunk)
		}
		rest = rest[len(chunk):]
	}
	picture, err := png.Decode(bytes.NewReader(file))
	switch p := picture.(type) {
	case *image.RGBA:
		h.add(p.Pix)
	case *image.RGBA64:
		h.add(p.Pix)
	case *image.NRGBA:
		h.add(p.Pix)
	case *image.NRGBA64:
		h.add(p.Pix)
	case *image.Gray:
		h.add(p.Pix)
	case *image.Gray16:
		h.add(p.Pix)
	case *image.Paletted:
		h.add(p.Pix)
	default:
		return errors.Join(err, errLayout)
	}
	return err
}

// addPDF adds the objects of a PDF that package canvas wrote, with their streams unpacked. The index of the objects
// depends on the streams' sizes, so it is not added. It must be the one that the objects imply, or else a viewer could
// show something other than what was added.
func addPDF(h *hash, file []byte) error {
	rest, ok := bytes.CutPrefix(file, []byte("%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"))
	if !ok {
		return errLayout
	}
	var index []byte
	objects, bytesLeft := 0, unpack.Limit(len(file))
	for !bytes.HasPrefix(rest, []byte("xref\n")) {
		objects++
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file)-len(rest))
		if rest, ok = bytes.CutPrefix(rest, fmt.Appendf(nil, "%d 0 obj\n", objects)); !ok {
			return errLayout
		}
		if after, isStream := bytes.CutPrefix(rest, []byte("<</Filter/FlateDecode/Length ")); isStream {
			var size int64
			var err error
			if rest, size, err = addPDFStream(h, after, bytesLeft); err != nil {
				return err
			}
			bytesLeft -= size
		}
		var object []byte
		object, rest, _ = bytes.Cut(rest, []byte("\nendobj\n"))
		h.add(object)
	}
	end := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root %[3]d 0 R>>\nstartxref\n%d\n%%%%EOF\n",
		objects+1, index, objects, len(file)-len(rest))
	if string(rest) != end {
		return errLayout
	}
	return nil
}

// addPDFStream adds a stream, given the part of the file that starts at the digits of its length. It returns what
// follows the stream, and its unpacked size.
func addPDFStream(h *hash, from []byte, limit int64) (rest []byte, size int64, _ error) {
	head, rest, _ := bytes.Cut(from, []byte(">>\nstream\n"))
	entries := bytes.TrimLeft(head, "0123456789")
	length, err := strconv.Atoi(string(head[:len(head)-len(entries)]))
	if err != nil || length > len(rest) {
		return nil, 0, errLayout
	}
	stream, err := zlib.NewReader(bytes.NewReader(rest[:length]))
	if err != nil {
		return nil, 0, err
	}
	h.add(entries)
	size, err = h.stream(stream, limit)
	return rest[length:], size, err
}
