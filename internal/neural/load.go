package neural

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/internal/neural/kernel"
	"github.com/flow/flow/internal/neural/safetensors"
)

// A loader packs tensors into one block of memory, in the order in which they are requested and later used. After
// its first error it does nothing, so that callers need to check only once.
type loader struct {
	ctx     context.Context
	tensors map[string]*safetensors.Tensor
	free    []float32
	buffer  []float32
	err     error

	// int8 is the kernels that quantize the blocks' layers, or nil for float32. unquantized holds one such layer.
	int8        *kernel.Set
	unquantized []float32
}

// load downloads the weights if necessary, and calls build to read them. They stay valid until release is called.
func (s *Source) load(ctx context.Context, work Work, build func(*loader)) (release func(), err error) {
	l := &loader{ctx: ctx, tensors: map[string]*safetensors.Tensor{}}
	for _, name := range s.weights {
		path, err := s.Repo.Path(ctx, name, func(file string, done, total int64) {
			work.Progress(int(done>>20), int(total>>20), "MB of "+file)
		})
		if err != nil {
			return nil, err
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		index, err := safetensors.Index(file, s.Repo.Size(name))
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", path, err)
		}
		for tensor, t := range index {
			l.tensors[standardName(tensor)] = t
		}
	}
	if l.free, release, err = reserve(l.floatsNeeded()); err != nil {
		return nil, err
	}
	build(l)
	if l.err != nil {
		release()
		return nil, fmt.Errorf("the weights of %s: %w", s.Repo.Name, l.err)
	}
	for _, name := range s.weights {
		if err := s.checkUnchanged(name); err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// standardName drops the prefix of a model saved with its head, and renames the norms of early BERT files.
func standardName(name string) string {
	for _, prefix := range []string{"bert.", "distilbert.", "roberta.", "mpnet.", "transformer."} {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.NewReplacer(".gamma", ".weight", ".beta", ".bias").Replace(name)
}

// floatsNeeded returns an upper bound on the floats in the packed matrices. Pages that are never touched cost no memory.
func (l *loader) floatsNeeded() int {
	floats := 1 << 16
	for t := range maps.Values(l.tensors) {
		if len(t.Shape) == 2 && t.Offsets[1]-t.Offsets[0] >= int64(t.Shape[0])*int64(t.Shape[1]) &&
			min(t.Shape[0], t.Shape[1]) > 0 {
			// Each side is padded to whole panels. The extra 5% is for layers that are packed in several slices.
			floats += (t.Shape[0] + panelRows) * (t.Shape[1] + panelRows) * 21 / 20
		}
	}
	return floats
}

// take returns the next floats of the reserved memory, or memory from the heap once that is used up.
func (l *loader) take(floats int) []float32 {
	if floats > len(l.free) {
		return make([]float32, floats)
	}
	taken := l.free[:floats:floats]
	l.free = l.free[floats:]
	return taken
}

// find returns a tensor of the shape that config.json implies, or nil.
func (l *loader) find(name string, shape ...int) *safetensors.Tensor {
	t := l.tensors[name]
	switch {
	case l.err != nil:
	case t == nil:
		l.err = fmt.Errorf("the tensor %s is missing", name)
	case !slices.Equal(t.Shape, shape):
		l.err = fmt.Errorf("the tensor %s has the shape %v, and config.json implies %v", name, t.Shape, shape)
	default:
		l.read(name, nil, 0) // fails for a type that cannot be read, before memory is taken for it
	}
	if l.err != nil {
		return nil
	}
	return t
}

func (l *loader) read(name string, dst []float32, first int) {
	if l.err != nil {
		return
	}
	l.err = l.ctx.Err()
	if l.err == nil {
		if err := l.tensors[name].Read(dst, first); err != nil {
			l.err = fmt.Errorf("the tensor %s: %w", name, err)
		}
	}
}

// vector reads a tensor of one dimension.
func (l *loader) vector(name string, length int) []float32 {
	if l.find(name, length) == nil {
		return nil
	}
	values := make([]float32, length)
	l.read(name, values, 0)
	return values
}

func (l *loader) norm(name string, width int, epsilon float32) norm {
	return norm{l.vector(name+".weight", width), l.vector(name+".bias", width), epsilon}
}

// A linear is a linear layer in the weights file. Its weight has a row for each output, unless it is transposed.
type linear struct {
	weight          string
	bias            []float32 // nil for none
	outputs, inputs int
	transposed      bool
	// scale, unless it is 0, multiplies the weight and the bias.
	scale float32
}

func (l *loader) linear(name string, outputs, inputs int, transposed bool) linear {
	return linear{name + ".weight", l.vector(name+".bias", outputs), outputs, inputs, transposed, 0}
}

// A span is the indices [from, to).
type span struct{ from, to int }

func (s span) length() int { return s.to - s.from }

// cut splits [0, n) into spans of size, of which the last may be shorter.
func cut(n, size int) []span {
	var spans []span
	for from := 0; from < n; from += size {
		spans = append(spans, span{from, min(n, from+size)})
	}
	return spans
}

// whole reads all of a layer as one matrix, which is in float32 whatever the model's precision.
func (l *loader) whole(layer linear) matrix {
	return l.packInto(l.take, layer, span{0, layer.outputs}, span{0, layer.inputs})
}

// pack reads a block of a layer in the model's precision. The bias goes with the block that has the first input.
func (l *loader) pack(layer linear, outputs, inputs span) matrix {
	if l.int8 != nil {
		return l.packInt8(layer, outputs, inputs)
	}
	return l.packInto(l.take, layer, outputs, inputs)
}

// packInto reads a block of a layer into the zeroed floats that it gets from memory.
func (l *loader) packInto(memory func(floats int) []float32, layer linear, outputs, inputs span) matrix {
	shape := []int{layer.outputs, layer.inputs}
	if layer.transposed {
		slices.Reverse(shape)
	}
	if l.find(layer.weight, shape...) == nil {
		return matrix{}
	}
	rows, depth := outputs.length(), inputs.length()
	m := matrix{rows: rows, depth: depth, data: memory(padded(rows) * depth), bias: make([]float32, padded(rows))}
	if layer.bias != nil && inputs.from == 0 {
		copy(m.bias, layer.bias[outputs.from:outputs.to])
	}
	if layer.transposed {
		l.eachRow(layer.weight, inputs, outputs, func(k int, column []float32) {
			for r := 0; r < rows; r += panelRows {
				copy(m.data[r*depth+k*panelRows:][:panelRows], column[r:])
			}
		})
	} else {
		l.eachRow(layer.weight, outputs, inputs, func(r int, row []float32) {
			packed := m.row(r)
			for k, x := range row {
				packed[k*panelRows] = x
			}
		})
	}
	if layer.scale != 0 {
		for _, values := range [][]float32{m.data, m.bias} {
			for i := range values {
				values[i] *= layer.scale
			}
		}
	}
	return m
}

// eachRow reads a block of a tensor, in reads as long as its layout allows.
func (l *loader) eachRow(name string, rows, columns span, use func(i int, row []float32)) {
	width, batch := l.tensors[name].Shape[1], 1
	if columns.length() == width {
		batch = 16
	}
	for _, part := range cut(rows.length(), batch) {
		l.buffer = resized(l.buffer, part.length()*columns.length())
		l.read(name, l.buffer, (rows.from+part.from)*width+columns.from)
		for i := range part.length() {
			use(part.from+i, l.buffer[i*columns.length():][:columns.length()])
		}
	}
}

// table reads embeddings, a row for each id.
func (l *loader) table(name string, rows, width int) matrix {
	return l.whole(linear{weight: name + ".weight", outputs: rows, inputs: width})
}
