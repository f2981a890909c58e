package lora

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/flow/flow/internal/neural/safetensors"
)

// ggufModules maps the modules that can be tuned to llama.cpp's names for them.
func ggufModules() map[string]string {
	return map[string]string{
		"q_proj": "attn_q", "k_proj": "attn_k", "v_proj": "attn_v", "o_proj": "attn_output",
		"gate_proj": "ffn_gate", "up_proj": "ffn_up", "down_proj": "ffn_down",
	}
}

// Modules lists what an adapter may change.
func Modules() []string { return slices.Sorted(maps.Keys(ggufModules())) }

const (
	ggufVersion   = 3
	ggufAlignment = 32
	// Types of a header's values, and of a tensor's.
	ggufFloat, ggufString = 6, 8
	tensorFloat32         = 0
)

// GGUF returns the file that llama.cpp takes as --lora.
func (a *Adapter) GGUF() ([]byte, error) {
	architecture := map[string]string{"llama": "llama", "mistral": "llama", "qwen2": "qwen2", "qwen3": "qwen3"}[a.Architecture]
	if architecture == "" {
		return nil, fmt.Errorf("flow converts adapters of Llama, Mistral and Qwen models for llama.cpp, not of %q: serve this one with vLLM", a.Architecture)
	}
	var config struct {
		Alpha float32 `json:"lora_alpha"`
	}
	if err := json.Unmarshal(a.Config, &config); err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	tensors, err := safetensors.Index(bytes.NewReader(a.Weights), int64(len(a.Weights)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}

	le := binary.LittleEndian
	text := func(to []byte, s string) []byte { return append(le.AppendUint64(to, uint64(len(s))), s...) }
	align := func(to []byte) []byte { return append(to, make([]byte, -len(to)&(ggufAlignment-1))...) }
	facts := [][2]string{{"general.architecture", architecture}, {"general.type", "adapter"}, {"adapter.type", "lora"}}
	header := le.AppendUint64(le.AppendUint64(le.AppendUint32([]byte("GGUF"), ggufVersion), uint64(len(tensors))), uint64(len(facts)+1))
	for _, fact := range facts {
		header = text(le.AppendUint32(text(header, fact[0]), ggufString), fact[1])
	}
	header = le.AppendUint32(le.AppendUint32(text(header, "adapter.lora.alpha"), ggufFloat), math.Float32bits(config.Alpha))

	var data []byte
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		renamed, values, err := a.convert(architecture, name, tensors[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", weightsFile, name, err)
		}
		shape := tensors[name].Shape
		header = le.AppendUint64(le.AppendUint64(le.AppendUint32(text(header, renamed), 2), uint64(shape[1])), uint64(shape[0]))
		header = le.AppendUint64(le.AppendUint32(header, tensorFloat32), uint64(len(data)))
		for _, value := range values {
			data = le.AppendUint32(data, math.Float32bits(value))
		}
		data = align(data)
	}
	return append(align(header), data...), nil
}

func (a *Adapter) convert(architecture, name string, tensor *safetensors.Tensor) (string, []float32, error) {
	found := regexp.MustCompile(`\.layers\.(\d+)\.\w+\.(\w+)\.lora_([AB])\.weight$`).FindStringSubmatch(name)
	if found == nil || ggufModules()[found[2]] == "" || len(tensor.Shape) != 2 || slices.Contains(tensor.Shape, 0) {
		return "", nil, fmt.Errorf("it is not a LoRA matrix of one of %v", Modules())
	}
	layer, module, side := found[1], found[2], map[string]string{"A": "a", "B": "b"}[found[3]]
	rows, columns := tensor.Shape[0], tensor.Shape[1]
	values := make([]float32, rows*columns)
	if err := tensor.Read(values, 0); err != nil {
		return "", nil, err
	}
	// In a Llama's heads, llama.cpp rotates neighbouring rows where transformers rotates the two halves.
	if heads, rotated := map[string]int{"q_proj": a.Heads, "k_proj": a.KeyHeads}[module]; rotated && architecture == "llama" && side == "b" {
		if heads < 1 || heads > rows || rows%(2*heads) != 0 {
			return "", nil, fmt.Errorf("its %d rows are not those of %d heads", rows, heads)
		}
		halves, size := slices.Clone(values), rows/heads
		for row := range rows {
			from := row/size*size + row%2*size/2 + row%size/2
			copy(values[row*columns:], halves[from*columns:(from+1)*columns])
		}
	}
	return fmt.Sprintf("blk.%s.%s.weight.lora_%s", layer, ggufModules()[module], side), values, nil
}
