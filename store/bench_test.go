package store

import (
	"encoding/binary"
	"testing"
)

// task does what the engine does for one task.
func task(b *testing.B, s *Store, i int, value []byte) {
	b.Helper()
	binary.LittleEndian.PutUint64(value, uint64(i))
	key := Sum(value[:8])
	if _, err := s.Entry(1, key[:]); err == nil {
		b.Fatal("a hit")
	}
	d := must(s.Put(value))
	ok(b, s.SetEntry(1, key[:], d[:]))
}

func BenchmarkTask(b *testing.B) {
	s, value := open(b, b.TempDir()), noise(0, 8<<10)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		task(b, s, i, value)
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	dir := b.TempDir()
	s, value := open(b, dir), noise(0, 300)
	for i := range 30_000 {
		task(b, s, i, value)
	}
	ok(b, s.Close())
	b.Run("reading", func(b *testing.B) {
		for b.Loop() {
			ok(b, must(Open(b.Context(), dir, Options{})).Close())
		}
	})
	written := 1 << 20
	b.Run("writing", func(b *testing.B) {
		for b.Loop() {
			s := must(Open(b.Context(), dir, Options{}))
			written++
			task(b, s, written, value)
			ok(b, s.Close())
		}
	})
}
