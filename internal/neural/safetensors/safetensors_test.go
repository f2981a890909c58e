package safetensors

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func sample() []byte {
	header := `{"__metadata__":{"format":"pt"},"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},` +
		`"b":{"dtype":"F16","shape":[1,2],"data_offsets":[8,12]},"c":{"dtype":"BF16","shape":[2],"data_offsets":[12,16]}}  `
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))),
		header+"\x00\x00\xc0\x3f\x00\x00\x00\xc0"+"\x00\x3e\x00\xc0"+"\xc0\x3f\x00\xc0"...)
}

func index(data []byte) (map[string]*Tensor, error) {
	return Index(bytes.NewReader(data), int64(len(data)))
}

func TestEachTypeOfFloat(t *testing.T) {
	tensors, err := index(sample())
	if err != nil || len(tensors) != 3 {
		t.Fatal(tensors, err)
	}
	for name, tensor := range tensors {
		got := make([]float32, 3)
		if tensor.Read(got[:2], 0) != nil || tensor.Read(got[2:], 1) != nil || !slices.Equal(got, []float32{1.5, -2, -2}) {
			t.Errorf("%s gave %v", name, got)
		}
		if tensor.Read(got, 0) == nil {
			t.Errorf("%s was read past its end", name)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for n := range sample() {
		if _, err := index(sample()[:n]); err == nil {
			t.Errorf("the first %d bytes passed", n)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, data []byte) {
		tensors, _ := index(data)
		for _, tensor := range tensors {
			if tensor.Offsets[1] > int64(len(data)) {
				t.Fatalf("%+v lies outside the file", tensor)
			}
			_ = tensor.Read(make([]float32, 2), 0)
		}
	})
}
