package chunk

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAChunkGivesBackItsItems(t *testing.T) {
	texts := rapid.StringN(0, 200, -1)
	names := rapid.SampledFrom([]string{"a", "b", "c", "genre"})
	var b Builder // shared, since a builder must forget its last chunk
	rapid.Check(t, func(t *rapid.T) {
		b.Take()
		var values []Value
		var labels []map[string]string
		ids := rapid.SliceOfN(texts, 0, 12).Draw(t, "ids")
		for _, id := range ids {
			v := Value{Type: rapid.Byte().Draw(t, "type"), State: rapid.ByteMax(3).Draw(t, "state"), Size: 1 << 40}
			v.Many, v.Inline, v.Data = rapid.Bool().Draw(t, "many"), rapid.Bool().Draw(t, "inline"), strings.Repeat("d", 32)
			if v.Inline {
				v.Data = texts.Draw(t, "data")
				v.Size = int64(len(v.Data))
			}
			b.Add(id, v)
			own := map[string]string{}
			for _, name := range rapid.SliceOfN(names, 0, 5).Draw(t, "names") {
				own[name] = texts.Draw(t, "label")
				b.SetLabel(name, own[name])
			}
			values, labels = append(values, v), append(labels, own)
		}
		data := string(b.Take().AppendTo(nil))
		c, err := Decode(data)
		if err != nil || c.Len() != len(ids) {
			t.Fatal(c, err)
		}
		var copied Builder
		for i, id := range ids {
			if c.ID(i) != id || c.Value(i) != values[i] || !maps.Equal(c.LabelsOf(i), labels[i]) {
				t.Fatalf("item %d is %q %v %q", i, c.ID(i), c.Value(i), c.LabelsOf(i))
			}
			copied.AddFrom(c, i, c.Value(i))
		}
		if string(copied.Take().AppendTo(nil)) != data {
			t.Fatal("equal items gave other bytes")
		}
		damaged := []byte(data)
		damaged[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if c, err := Decode(string(damaged)); err == nil {
			for i := range c.Len() {
				copied.AddFrom(c, i, c.Value(i)) // must not panic
			}
		}
	})
}

func TestAnInsertionMovesFewChunks(t *testing.T) {
	ids := make([]string, 100_000)
	for i := range ids {
		ids[i] = "r" + strconv.Itoa(i)
	}
	cut := func(ids []string) map[[3]string]bool {
		chunks := map[[3]string]bool{}
		for _, s := range Cut(len(ids), func(i int) string { return ids[i] }) {
			chunks[[3]string{ids[s.Start], ids[s.End-1], strconv.Itoa(s.End - s.Start)}] = true
		}
		return chunks
	}
	before := cut(ids)
	if len(before) < 100 || len(before) > 170 {
		t.Fatalf("%d chunks", len(before))
	}
	for at := 0; at < len(ids); at += 4999 {
		after := cut(slices.Insert(slices.Clone(ids), at, "new"))
		maps.DeleteFunc(after, func(c [3]string, _ bool) bool { return before[c] })
		if len(after) < 1 || len(after) > 3 {
			t.Errorf("an insertion at %d changed %d chunks", at, len(after))
		}
	}
}
