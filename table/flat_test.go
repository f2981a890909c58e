package table

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/x448/float16"
	"pgregory.net/rapid"
)

func TestTheFlatReaderAgreesWithTheLibrary(t *testing.T) {
	cells := rapid.OneOf(
		rapid.Float64().AsAny(),
		rapid.Float32().AsAny(),
		rapid.IntRange(-9, 9).AsAny(),
		rapid.Map(rapid.Uint16(), func(bits uint16) any { return float64(float16.Frombits(bits).Float32()) }),
		rapid.StringN(0, 300, -1).AsAny(),
		rapid.SampledFrom([]any{nil, true, false, "\xff"}),
	)
	rapid.Check(t, func(t *rapid.T) {
		rows := New()
		for c := range rapid.IntRange(0, 30).Draw(t, "columns") {
			rows.Columns = append(rows.Columns, fmt.Sprint("c", c))
		}
		rows.Rows = rapid.SliceOfN(rapid.SliceOfN(cells, len(rows.Columns), len(rows.Columns)), 0, 4).Draw(t, "rows")
		data, err := rows.Encode()
		if _, ok := decodeFlat(data); err != nil || !ok || !slices.Equal(DecodeColumns(data), rows.Columns) {
			t.Fatal("a flat table was not read", err)
		}
		canonical, _ := Cell(rows.Rows).([]any)
		if want, _ := encoder.Marshal([]any{formatVersion, rows.Columns, canonical}); !slices.Equal(data, want) {
			t.Fatalf("the table is %x, and the library gives %x", data, want)
		}
		checkBatches(t, data, len(rows.Rows))
		damaged, at := slices.Clone(data), rapid.IntRange(0, len(data)-1).Draw(t, "at")
		damaged[at] = rapid.Byte().Draw(t, "byte")
		for _, data := range [][]byte{data, damaged, data[:at], append(data, 0)} {
			var want encoded
			err := decoder.Unmarshal(data, &want)
			// Damage may make a NaN, which is not equal to itself.
			if got, ok := decodeFlat(
				data,
			); ok &&
				(err != nil || !reflect.DeepEqual(got.Columns, want.Columns) || fmt.Sprintf("%#v", got.Rows) != fmt.Sprintf("%#v", want.Rows)) {
				t.Fatalf("%x gives %#v, not %#v, %v", data, got, want, err)
			}
		}
	})
}

func TestNestedCellsAreLeftToTheLibrary(t *testing.T) {
	rows := &Table{Columns: []string{"list", "object"}, Rows: [][]any{{[]any{1.0}, map[string]any{"a": "b"}}}}
	data, _ := rows.Encode()
	if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, rows) {
		t.Fatal(got, err)
	}
}

// checkBatches divides a table, and puts it together again.
func checkBatches(t *rapid.T, data []byte, rows int) {
	var parts [][]byte
	for _, batch := range Batches(data, 3) {
		part, _ := batch.Decode().Encode()
		parts = append(parts, part)
	}
	if len(parts) != (rows+2)/3 {
		t.Fatalf("%d rows gave %d batches", rows, len(parts))
	}
	if whole, err := Concat(parts...); rows > 0 && (err != nil || !slices.Equal(slices.Concat(whole...), data)) {
		t.Fatalf("the batches of %x give %x, %v", data, whole, err)
	}
}
