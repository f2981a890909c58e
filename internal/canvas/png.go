package canvas

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"math"
	"slices"

	"github.com/golang/freetype/raster"
	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// MaxPixels bounds a PNG, which takes four bytes a pixel to draw.
const MaxPixels = 64 << 20

// PNG returns the drawing at a resolution in pixels per inch.
func (c *Canvas) PNG(dpi int) ([]byte, error) {
	scale := float64(dpi) / 72
	width, height := int(math.Round(c.Width*scale)), int(math.Round(c.Height*scale))
	if width*height > MaxPixels {
		return nil, fmt.Errorf("%d by %d pixels is over the limit of %d million", width, height, MaxPixels>>20)
	}
	b := &bitmap{image: image.NewRGBA(image.Rect(0, 0, width, height)), scale: scale,
		shape: raster.NewRasterizer(width, height)}
	b.shape.UseNonZeroWinding = true
	for i := range b.image.Pix {
		b.image.Pix[i] = 0xff
	}
	for _, mark := range c.marks {
		if err := b.draw(mark); err != nil {
			return nil, err
		}
	}
	return encodePNG(b.image, dpi), nil
}

// encodePNG writes a PNG with its resolution, which LaTeX and word processors use to size a picture. Rows are not
// filtered, because flat colours compress best without it.
func encodePNG(picture *image.RGBA, dpi int) []byte {
	size := picture.Rect.Size()
	rows := make([]byte, 0, size.Y*(1+3*size.X))
	for row := range slices.Chunk(picture.Pix, picture.Stride) {
		rows = append(rows, 0)
		for i := 0; i < len(row); i += 4 {
			rows = append(rows, row[i], row[i+1], row[i+2])
		}
	}
	file := []byte("\x89PNG\r\n\x1a\n")
	chunk := func(kind string, body []byte) {
		body = append([]byte(kind), body...)
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(body)-len(kind))), body...)
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(body))
	}
	pair := func(a, b int) []byte {
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(a)), uint32(b))
	}
	const depth, rgb, metres = 8, 2, 1
	perMetre := (dpi*10000 + 127) / 254
	chunk("IHDR", append(pair(size.X, size.Y), depth, rgb, 0, 0, 0))
	chunk("pHYs", append(pair(perMetre, perMetre), metres))
	chunk("IDAT", deflate(rows))
	chunk("IEND", nil)
	return file
}

// deflate compresses data as a zlib stream. Its bytes may change with the library, so audits compare figures by what
// they hold (see package content).
func deflate(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, compressionLevel) // The level is valid, and a buffer cannot fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

const compressionLevel = 7

type bitmap struct {
	image *image.RGBA
	scale float64
	shape *raster.Rasterizer
}

func (b *bitmap) length(points float64) fixed.Int26_6 {
	return fixed.Int26_6(math.Round(points * b.scale * 64))
}

func (b *bitmap) at(p Point) fixed.Point26_6 {
	return fixed.Point26_6{X: b.length(p.X), Y: b.length(p.Y)}
}

func (b *bitmap) draw(mark any) error {
	var paint Color
	switch m := mark.(type) {
	case polyline:
		paint = m.pen.Color
		for _, dash := range dashes(m.points, m.pen.Dash) {
			b.stroke(dash, m.pen.Width)
		}
	case polygon:
		paint = m.fill
		b.addPolygon(m.points)
	case disc:
		paint = m.fill
		p := m.arcs()
		b.shape.Start(b.at(p[0]))
		for i := 1; i < len(p); i += 3 {
			b.shape.Add3(b.at(p[i]), b.at(p[i+1]), b.at(p[i+2]))
		}
	case Text:
		paint = m.Color
		if err := b.addText(m); err != nil {
			return err
		}
	}
	painter := raster.NewRGBAPainter(b.image)
	painter.SetColor(paint)
	b.shape.Rasterize(painter)
	b.shape.Clear()
	return nil
}

// addPolygon adds a polygon. It snaps a rectangle's edges to whole pixels, so that no seam shows between neighbours.
func (b *bitmap) addPolygon(points []Point) {
	at := b.at
	if len(points) == 4 && points[0].Y == points[1].Y && points[1].X == points[2].X && points[2].Y == points[3].Y &&
		points[3].X == points[0].X &&
		min(math.Abs(points[0].X-points[2].X), math.Abs(points[0].Y-points[2].Y))*b.scale >= 1 {
		at = func(p Point) fixed.Point26_6 { return fixed.P(b.at(p).X.Round(), b.at(p).Y.Round()) }
	}
	b.shape.Start(at(points[len(points)-1]))
	for _, p := range points {
		b.shape.Add1(at(p))
	}
}

func (b *bitmap) stroke(points []Point, width float64) {
	var path raster.Path
	last := b.at(points[0])
	path.Start(last)
	start := len(path)
	for _, point := range points[1:] {
		if p := b.at(point); p != last {
			path.Add1(p)
			last = p
		}
	}
	if len(path) > start {
		b.shape.AddStroke(path, b.length(width), raster.ButtCapper, raster.RoundJoiner)
	}
}

// dashes cuts a path into the pieces that a pattern leaves.
func dashes(points []Point, pattern []float64) [][]Point {
	if len(pattern) == 0 {
		return [][]Point{points}
	}
	pieces := [][]Point{{points[0]}}
	step, left := 0, pattern[0]
	for i, to := range points[1:] {
		from := points[i]
		dx, dy := to.X-from.X, to.Y-from.Y
		length := math.Sqrt(float64(dx*dx) + float64(dy*dy))
		done := 0.0
		for length-done > left {
			done += left
			cut := from.Toward(to, done/length)
			step++
			if step%2 == 1 {
				pieces[len(pieces)-1] = append(pieces[len(pieces)-1], cut)
			} else {
				pieces = append(pieces, []Point{cut})
			}
			left = pattern[step%len(pattern)]
		}
		left -= length - done
		if step%2 == 0 {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], to)
		}
	}
	return pieces
}

func (b *bitmap) addText(text Text) error {
	var buffer sfnt.Buffer
	origin, along, unit := text.origin(), text.Rotation.direction(), text.Font.Size/em
	offset := 0.0
	at := func(p fixed.Point26_6) fixed.Point26_6 {
		x, y := offset+float64(float64(p.X)*unit), float64(float64(p.Y)*unit)
		return b.at(Point{origin.X + float64(x*along.X) - float64(y*along.Y),
			origin.Y + float64(x*along.Y) + float64(y*along.X)})
	}
	for _, r := range text.String {
		glyph, advance, _ := text.Font.glyph(&buffer, r)
		segments, err := faces()[text.Font.Bold].LoadGlyph(&buffer, glyph, fixed.Int26_6(em), nil)
		if err != nil {
			return err
		}
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				b.shape.Start(at(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				b.shape.Add1(at(s.Args[0]))
			default: // TrueType has no cubic curves
				b.shape.Add2(at(s.Args[0]), at(s.Args[1]))
			}
		}
		offset += advance
	}
	return nil
}
