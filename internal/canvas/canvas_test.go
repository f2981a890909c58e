package canvas

import (
	"bytes"
	"compress/zlib"
	"image/color"
	"image/png"
	"io"
	"testing"
)

func TestPixels(t *testing.T) {
	red := Color{R: 0xff, A: 0xff}
	c := New(36, 18)
	c.Rect(red, Point{0, 0}, Point{5, 5})
	c.Disc(Color{A: 0x80}, Point{12, 4}, 3)
	c.Line(Pen{Color: red, Width: 2, Dash: []float64{4, 4}}, Point{0, 12}, Point{6, 12}, Point{36, 12})
	file, err := c.PNG(144)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	white, grey := Color{R: 0xff, G: 0xff, B: 0xff, A: 0xff}, Color{R: 0x7f, G: 0x7f, B: 0x7f, A: 0xff}
	for at, want := range map[[2]int]Color{{9, 9}: red, {10, 9}: white, {24, 8}: grey, {4, 24}: red, {13, 24}: white,
		{20, 24}: red, {20, 26}: white} {
		if got := color.NRGBAModel.Convert(picture.At(at[0], at[1])); got != want {
			t.Errorf("pixel %v is %v, want %v", at, got, want)
		}
	}
}

func TestWidthsAreHelveticas(t *testing.T) {
	// Adobe's metrics give H 722, i 222 and the space 278.
	if width := (Font{Size: 1000}).Width("H \n i"); width < 1221 || width > 1223 {
		t.Errorf("got %v", width)
	}
}

func TestPDFPlacesTurnedText(t *testing.T) {
	c := New(50, 50)
	c.Text(Text{At: Point{10, 40}, String: "ρ(", Font: Font{Size: 9}, Color: Color{A: 0xff}, Rotation: Vertical})
	file := c.PDF()
	start := []byte(">>\nstream\n")
	reader, err := zlib.NewReader(bytes.NewReader(file[bytes.LastIndex(file, start)+len(start):]))
	if err != nil {
		t.Fatal(err)
	}
	page, err := io.ReadAll(reader)
	if want := "BT /Regular 9 Tf 0.0000 -1.0000 -1.0000 -0.0000 10 40 Tm <03c10028> Tj ET"; err != nil ||
		!bytes.Contains(page, []byte(want)) {
		t.Errorf("the page is %s (%v)", page, err)
	}
}

func TestEveryLetterCanBeDrawn(t *testing.T) {
	var letters []rune
	for r := rune('!'); r <= 0xffff; r++ {
		if _, _, found := (Font{}).glyph(nil, r); found {
			letters = append(letters, r)
		}
	}
	c := New(50, 50)
	for _, bold := range []bool{false, true} {
		c.Text(Text{String: string(letters), Font: Font{Size: 1, Bold: bold}, Color: Color{A: 0xff}})
	}
	if _, err := c.PNG(72); err != nil || len(letters) < 2000 || !bytes.Equal(c.PDF(), c.PDF()) {
		t.Errorf("%d letters gave %v, or two PDFs differ", len(letters), err)
	}
}
