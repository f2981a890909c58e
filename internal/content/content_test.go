package content

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"image/png"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/flow/flow/internal/canvas"
	"github.com/flow/flow/internal/unpack"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// expect checks the digest of a file against want, which locks rely on, and against those of other files.
func expect(t *testing.T, file []byte, want string, same, other map[string][]byte) {
	t.Helper()
	digest, ok := Digest(file)
	if got := fmt.Sprintf("%.8x", digest); !ok || got != want {
		t.Errorf("the digest is %s (%v), and locks hold %s", got, ok, want)
	}
	for name, data := range same {
		if got, _ := Digest(data); got != digest || bytes.Equal(data, file) {
			t.Errorf("%s: the digest differs, or the bytes do not", name)
		}
	}
	other["cut short"] = file[:len(file)-9]
	for name, data := range other {
		if got, _ := Digest(data); got == digest {
			t.Errorf("%s: the digest is the same", name)
		}
	}
}

func drawing(width float64) *canvas.Canvas {
	c := canvas.New(36, 18)
	c.Rect(canvas.Color{R: 0xff, A: 0xff}, canvas.Point{}, canvas.Point{X: width, Y: 5})
	return c
}

func TestPNG(t *testing.T) {
	encode := func(level png.CompressionLevel, pixel uint8) []byte {
		picture := image.NewGray(image.Rect(0, 0, 20, 20))
		for i := range picture.Pix {
			picture.Pix[i] = uint8(i)
		}
		picture.Pix[7] = pixel
		var file bytes.Buffer
		check(t, (&png.Encoder{CompressionLevel: level}).Encode(&file, picture))
		return file.Bytes()
	}
	file := encode(png.BestCompression, 7)
	expect(t, file, "109763ad9d36abe4", map[string][]byte{"not compressed": encode(png.NoCompression, 7)},
		map[string][]byte{"one pixel": encode(png.BestCompression, 8), "bytes after the end": append(file[:len(file):len(file)], 1)})
}

// repackPDF stores each stream without compression, and mends the index.
func repackPDF(file []byte) []byte {
	stream := regexp.MustCompile(`(?s)/Length \d+>>\nstream\n(.*?)\nendstream`)
	out := stream.ReplaceAllFunc(file, func(match []byte) []byte {
		var packed bytes.Buffer
		w := must(zlib.NewWriterLevel(&packed, zlib.NoCompression))
		must(io.Copy(w, must(zlib.NewReader(bytes.NewReader(stream.FindSubmatch(match)[1])))))
		_ = w.Close()
		return fmt.Appendf(nil, "/Length %d>>\nstream\n%s\nendstream", packed.Len(), packed.Bytes())
	})
	object := 0
	out = regexp.MustCompile(`\d{10} 00000 n`).ReplaceAllFunc(out, func([]byte) []byte {
		object++
		return fmt.Appendf(nil, "%010d 00000 n", bytes.Index(out, fmt.Appendf(nil, "%d 0 obj", object)))
	})
	return regexp.MustCompile(`startxref\n\d+`).ReplaceAll(out, fmt.Append(nil, "startxref\n", bytes.Index(out, []byte("xref\n"))))
}

func TestPDF(t *testing.T) {
	file := drawing(5).PDF()
	expect(t, file, "a306fe1f97792745", map[string][]byte{"not compressed": repackPDF(file)}, map[string][]byte{
		"another drawing": drawing(6).PDF(),
		"another page":    bytes.Replace(file, []byte("0 0 36 18"), []byte("0 0 36 11"), 1),
		"another index":   bytes.Replace(file, []byte("0000000015 00000 n"), []byte("0000000016 00000 n"), 1),
		"an update":       append(file[:len(file):len(file)], "1 0 obj\n<<>>\nendobj\n"...),
	})
}

// rezip stores a zip's parts without compression and in reverse order, after an edit to each.
func rezip(file []byte, edits ...string) []byte {
	archive := must(unpack.OpenZip(file))
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := range archive.Names {
		name := archive.Names[len(archive.Names)-1-i]
		part := must(w.CreateHeader(&zip.FileHeader{Name: name}))
		must(io.WriteString(part, strings.NewReplacer(edits...).Replace(string(must(archive.Read(name))))))
	}
	_ = w.Close()
	return out.Bytes()
}

func TestZip(t *testing.T) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range []string{"word/document.xml", "_rels/.rels"} {
		must(io.WriteString(must(w.Create(name)), "p = 0.06"))
	}
	check(t, w.Close())
	expect(t, file.Bytes(), "0d3d70aaa9e9016f", map[string][]byte{"not compressed": rezip(file.Bytes())},
		map[string][]byte{"edited": rezip(file.Bytes(), "0.06", "0.04")})
}

func TestWorkbook(t *testing.T) {
	const sheet = "Sheet1"
	row := []any{"p", 0.06, true}
	book := func(edit func(*excelize.File) error) []byte {
		f := excelize.NewFile()
		check(t, f.SetSheetRow(sheet, "A1", &row), edit(f))
		return must(f.WriteToBuffer()).Bytes()
	}
	file := book(func(*excelize.File) error { return nil })
	streamed := excelize.NewFile()
	stream := must(streamed.NewStreamWriter(sheet))
	check(t, stream.SetRow("A1", row), stream.Flush())
	expect(t, file, "e95cac878205663f", map[string][]byte{
		"not compressed":        rezip(file),
		"strings in their cell": must(streamed.WriteToBuffer()).Bytes(),
		"another spelling":      rezip(file, "0.06", "6E-2"),
		"another writer":        book(func(f *excelize.File) error { return f.SetDocProps(&excelize.DocProperties{Creator: "x"}) }),
	}, map[string][]byte{
		"a number":        rezip(file, "0.06", "0.04"),
		"a text":          book(func(f *excelize.File) error { return f.SetCellValue(sheet, "A1", "q") }),
		"a number's type": book(func(f *excelize.File) error { return f.SetCellValue(sheet, "B1", "0.06") }),
		"a new cell":      book(func(f *excelize.File) error { return f.SetCellValue(sheet, "A9", 1) }),
		"a formula":       rezip(file, "<v>0.06", "<f>0.04</f><v>0.06"),
		"a hidden row":    book(func(f *excelize.File) error { return f.SetRowVisible(sheet, 1, false) }),
		"a hidden column": book(func(f *excelize.File) error { return f.SetColVisible(sheet, "B", false) }),
		"a new sheet":     book(func(f *excelize.File) error { _, err := f.NewSheet("more"); return err }),
		"a number format": book(func(f *excelize.File) error {
			return f.SetCellStyle(sheet, "B1", "B1", must(f.NewStyle(&excelize.Style{NumFmt: 1})))
		}),
		"a comment": book(func(f *excelize.File) error { return f.AddComment(sheet, excelize.Comment{Cell: "B1", Text: "*"}) }),
	})
}

func TestParquet(t *testing.T) {
	type row struct {
		ID   string
		P    *float64
		List []int64 `parquet:",list"`
	}
	type renamed struct {
		ID   string
		Q    *float64
		List []int64 `parquet:",list"`
	}
	write := func(last row, options ...parquet.WriterOption) []byte {
		var file bytes.Buffer
		check(t, parquet.Write(&file, []row{{"a", new(0.5), []int64{1}}, last}, options...))
		return file.Bytes()
	}
	var other bytes.Buffer
	check(t, parquet.Write(&other, []renamed{{"a", new(0.5), []int64{1}}, {"b", nil, []int64{2, 3}}}))
	last := row{"b", nil, []int64{2, 3}}
	expect(t, write(last), "4cf66c3253a106aa", map[string][]byte{
		"compressed": write(last, parquet.Compression(&parquet.Zstd)),
		"two groups": write(last, parquet.MaxRowsPerRowGroup(1), parquet.CreatedBy("other", "2", "0")),
	}, map[string][]byte{
		"a text": write(row{"c", nil, last.List}), "zero for missing": write(row{"b", new(0.0), last.List}),
		"a list": write(row{"b", nil, []int64{2}}), "a column's name": other.Bytes(),
	})
}

func FuzzDigest(f *testing.F) {
	f.Add(drawing(5).PDF())
	f.Add(must(drawing(5).PNG(72)))
	f.Add(rezip(must(excelize.NewFile().WriteToBuffer()).Bytes()))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, ok := Digest(file); ok && !Known(file) {
			t.Error("a file of an unknown format has a digest")
		}
	})
}
