package task

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/item"
)

// ErrNeedsSingleTasks means that a chunk's tasks have to run one by one, because one of them did something that only a task's
// own outcome can record: it failed, warned, logged, cached a step or gave an item another id.
var ErrNeedsSingleTasks = errors.New("the tasks cannot run as a chunk")

// A ChunkRunner runs the tasks of a cheap (Spec.Light) stage a chunk at a time.
// It calls the stage's Run method just as Run does,
// but makes no key, outcome or goroutine for a task. It is not safe for concurrent use.
type ChunkRunner struct {
	// Task holds the stage and its whole inputs.
	Task Task

	results []chunk.Builder
	// emitsByLabels caches what a task emitted, by the labels and value types that it saw, since most labels have few
	// values. Only tasks that read neither an id nor a value are cached.
	emitsByLabels map[string][]chunkEmit
	hits          int
}

// maxCachedEmits bounds the size of ChunkRunner.emitsByLabels.
const maxCachedEmits = 1 << 15

// A chunkEmit is an item that a task emitted under its own id.
type chunkEmit struct {
	result int
	// from is the joined input whose value the task passed on. If it is -1, the task made value.
	from   int
	value  chunk.Value
	labels [][2]string
}

// Run runs a task on every item of a chunk. It stores and returns a chunk, or none, for each result. joined has a chunk
// for each input that is matched by id, all with the same ids and no placeholder.
func (r *ChunkRunner) Run(ctx context.Context, joined []*chunk.Chunk) ([][]item.ChunkRef, error) {
	s := r.Task.Stage
	if r.results == nil {
		r.results, r.emitsByLabels = make([]chunk.Builder, len(s.Node.Spec.Results)), map[string][]chunkEmit{}
	}
	t := &chunkView{view: newView(ctx, &r.Task, noSlot{})}
	for i, input := range s.Node.Inputs {
		if !input.Whole {
			t.addInput(stage.Input(input.Param), joined[len(t.inputs)], s.visibility(i))
		}
	}
	for i := range r.results {
		r.results[i].Reset()
	}
	if recoverPanic(func() error { return r.runRows(t) }) != nil || t.check() != nil || t.blobs.lost.Load() != nil {
		return nil, ErrNeedsSingleTasks
	}
	results := make([][]item.ChunkRef, len(r.results))
	for i := range results {
		if r.results[i].Len() > 0 {
			ref, err := item.PutChunk(t.host, &r.results[i])
			if results[i] = []item.ChunkRef{ref}; err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

func (r *ChunkRunner) runRows(t *chunkView) error {
	lead := t.inputs[0]
	// Once the cache is full, it is consulted only if it has had many hits.
	useCache := !lead.showsIDs && (len(r.emitsByLabels) < maxCachedEmits || r.hits > maxCachedEmits)
	var seen []byte
	for row := range lead.chunk.Len() {
		var emits []chunkEmit
		known := false
		if useCache {
			seen = t.appendVisible(seen[:0], row)
			emits, known = r.emitsByLabels[string(seen)]
		}
		if known {
			r.hits++
		} else {
			if err := t.run(row); err != nil {
				return err
			}
			if emits = t.emits; useCache && !t.readValue.Load() && len(r.emitsByLabels) < maxCachedEmits {
				for i := range t.labels {
					t.labels[i][1] = strings.Clone(t.labels[i][1]) // A substring would keep the whole chunk in memory.
				}
				r.emitsByLabels[string(seen)], t.emits, t.labels = emits, nil, nil
			}
		}
		for i := range emits {
			if err := r.add(t, row, &emits[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *ChunkRunner) add(t *chunkView, row int, emit *chunkEmit) (err error) {
	value := emit.value
	if emit.from >= 0 {
		value, err = item.Inlined(t.inputs[emit.from].chunk.Value(row), &t.blobs)
	}
	result := &r.results[emit.result]
	result.AddFrom(t.inputs[0].chunk, row, value)
	for _, label := range emit.labels {
		result.SetLabel(label[0], label[1])
	}
	return err
}

// A chunkView shows a stage's code one row of a chunk after another. It implements stage.Task.
type chunkView struct {
	*view
	inputs []*chunkInput
	// These say what the current row's task has done. labels is the memory for the labels of emits.
	emits     []chunkEmit
	labels    [][2]string
	readValue atomic.Bool
}

// A chunkInput holds one input's item in the current row, and is that item's stage.Content. Each row overwrites the
// last.
type chunkInput struct {
	view     *chunkView
	param    stage.Input
	chunk    *chunk.Chunk
	showsIDs bool
	visible  []*chunk.Label

	items  [1]stage.Item
	labels map[string]string
	value  chunk.Value
}

func (in *chunkInput) Open() (io.ReadCloser, error) {
	in.view.readValue.Store(true)
	return item.Open(in.value, &in.view.blobs)
}

func (in *chunkInput) Size() int64 {
	in.view.readValue.Store(true)
	return in.value.Size
}

func (in *chunkInput) Digest() string {
	in.view.readValue.Store(true)
	return item.RefOf(in.value).Digest.String()
}

func (t *chunkView) addInput(param stage.Input, c *chunk.Chunk, visibility item.Visibility) {
	in := &chunkInput{view: t, param: param, chunk: c, showsIDs: visibility.IDs, labels: map[string]string{}}
	for i := range c.Labels {
		if visibility.Shows(c.Labels[i].Name) {
			in.visible = append(in.visible, &c.Labels[i])
		}
	}
	t.inputs = append(t.inputs, in)
}

// appendVisible encodes all that a row's task can see without reading its id or a value.
func (t *chunkView) appendVisible(seen []byte, row int) []byte {
	for _, in := range t.inputs {
		for _, label := range in.visible {
			if text, present := label.At(row); present {
				seen = append(binary.AppendUvarint(seen, uint64(len(label.Name)+1)), label.Name...)
				seen = append(binary.AppendUvarint(seen, uint64(len(text))), text...)
			}
		}
		seen = append(seen, 0, in.chunk.Value(row).Type)
	}
	return seen
}

// run runs one row's task.
func (t *chunkView) run(row int) error {
	t.work.ID, t.emits, t.labels = t.inputs[0].chunk.ID(row), t.emits[:0], t.labels[:0]
	if t.readValue.Load() {
		t.readValue.Store(false)
	}
	for _, in := range t.inputs {
		in.moveTo(row)
	}
	if t.work.Stage.Node.Stage.Run(t.ctx, t) != nil || t.ctx.Err() != nil || t.emitErr != nil ||
		len(t.outcome.Warnings)+len(t.outcome.Memos)+len(t.log.kept) > 0 {
		return ErrNeedsSingleTasks
	}
	return nil
}

func (in *chunkInput) moveTo(row int) {
	for _, label := range in.visible {
		if text, present := label.At(row); present {
			in.labels[label.Name] = text
		} else {
			delete(in.labels, label.Name)
		}
	}
	in.value = in.chunk.Value(row)
	it := &in.items[0]
	*it = stage.Item{Labels: in.labels, Value: stage.FromContent(stage.Type(in.value.Type), in)}
	if in.showsIDs {
		it.ID = in.chunk.ID(row)
		it.From = stage.Origin{Input: in.param, ID: it.ID}
	}
}

func (t *chunkView) Items(input stage.Input) []stage.Item {
	for _, in := range t.inputs {
		if in.param == input {
			return in.items[:]
		}
	}
	return t.view.Items(input)
}

func (t *chunkView) Emit(result string, it stage.Item) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.emitErr == nil {
		t.emitErr = t.emit(result, &it)
	}
	return t.emitErr
}

func (t *chunkView) emit(name string, it *stage.Item) (err error) {
	emit := chunkEmit{from: -1}
	if name != stage.Main {
		emit.result = slices.IndexFunc(t.work.Stage.Node.Spec.Results, func(r stage.Result) bool { return r.Name == name })
	}
	lead := t.inputs[0]
	own := lead.showsIDs && it.ID == t.work.ID && it.From == stage.Origin{Input: lead.param, ID: it.ID}
	if emit.result < 0 || !own && (it.ID != "" || it.From != stage.Origin{}) ||
		slices.ContainsFunc(t.emits, func(e chunkEmit) bool { return e.result == emit.result }) {
		return ErrNeedsSingleTasks
	}
	if in, ok := it.Value.Content().(*chunkInput); ok && stage.Type(in.value.Type) == it.Value.Type() {
		emit.from = slices.Index(t.inputs, in)
	}
	if emit.from < 0 {
		emit.value, err = t.save(it.Value)
	}
	first := len(t.labels)
	for name, text := range it.Labels {
		t.labels = append(t.labels, [2]string{name, text})
	}
	emit.labels = t.labels[first:]
	t.emits = append(t.emits, emit)
	return err
}

// save returns a new value in the form that item.PutChunks would give it, and stores it if it is large.
func (t *chunkView) save(value stage.Value) (chunk.Value, error) {
	if value.Size() <= chunk.MaxInline {
		data, err := value.Bytes()
		return chunk.Value{Type: uint8(value.Type()), Size: int64(len(data)), Data: string(data), Inline: true}, err
	}
	ref, err := item.Save(t.host, value)
	return ref.ChunkValue(), err
}

// noSlot is the Slot of tasks that run as a chunk. Other chunks keep the other processors busy.
type noSlot struct{}

func (noSlot) Idle() func()                  { return func() {} }
func (noSlot) Borrow(func(func() bool)) bool { return false }
