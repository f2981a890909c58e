package lora

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// packed has one matrix of eight rows, which hold 0 to 7, in two heads.
func packed(t *testing.T, tensor, report string) []byte {
	t.Helper()
	header := fmt.Sprintf(`{%q:{"dtype":"F32","shape":[8,1],"data_offsets":[0,32]}}`, tensor)
	weights, _ := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), binary.LittleEndian, []float32{0, 1, 2, 3, 4, 5, 6, 7})
	archive, err := Pack(fstest.MapFS{configFile: {Data: []byte(`{"lora_alpha":4}`)}, weightsFile: {Data: weights}, reportFile: {Data: []byte(report)}})
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func converted(t *testing.T, architecture, matrix string) ([]byte, error) {
	t.Helper()
	report := fmt.Sprintf(`{"flow_adapter":1,"architecture":%q,"heads":2,"key_heads":1}`, architecture)
	adapter, err := Open(packed(t, "base_model.model.model.layers.3."+matrix+".weight", report))
	if err != nil {
		t.Fatal(err)
	}
	return adapter.GGUF()
}

func TestOnlyALlamasQueriesAndKeysAreReordered(t *testing.T) {
	// The orders are NumPy's arange(8).reshape(heads, 2, -1).swapaxes(1, 2), which is how the model's own weights are converted.
	for _, c := range []struct {
		architecture, matrix, name string
		rows                       []float32
	}{
		{"llama", "self_attn.q_proj.lora_B", "blk.3.attn_q.weight.lora_b", []float32{0, 2, 1, 3, 4, 6, 5, 7}},
		{"mistral", "self_attn.k_proj.lora_B", "blk.3.attn_k.weight.lora_b", []float32{0, 4, 1, 5, 2, 6, 3, 7}},
		{"llama", "self_attn.q_proj.lora_A", "blk.3.attn_q.weight.lora_a", []float32{0, 1, 2, 3, 4, 5, 6, 7}},
		{"llama", "mlp.up_proj.lora_B", "blk.3.ffn_up.weight.lora_b", []float32{0, 1, 2, 3, 4, 5, 6, 7}},
		{"qwen2", "self_attn.q_proj.lora_B", "blk.3.attn_q.weight.lora_b", []float32{0, 1, 2, 3, 4, 5, 6, 7}},
	} {
		file, err := converted(t, c.architecture, c.matrix)
		if err != nil {
			t.Fatal(err)
		}
		rows := make([]float32, 8)
		if _, err := binary.Decode(file[len(file)-32:], binary.LittleEndian, rows); err != nil || !slices.Equal(rows, c.rows) || !bytes.Contains(file, []byte(c.name)) {
			t.Errorf("%s of %s: %v in %q", c.matrix, c.architecture, rows, file)
		}
	}
}

func TestWhatCannotBeUsedIsRefused(t *testing.T) {
	_, architecture := converted(t, "gemma", "self_attn.q_proj.lora_B")
	_, module := converted(t, "llama", "mlp.router.lora_B")
	_, newer := Open(packed(t, "x", `{"flow_adapter":2}`))
	_, garbage := Open([]byte("PK"))
	for part, err := range map[string]error{"serve this one with vLLM": architecture, "not a LoRA matrix": module, "newer flow": newer, "not an adapter": garbage} {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}
