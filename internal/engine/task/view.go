package task

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/table"
)

// A view is what a stage's code sees of one running task. It implements stage.Task.
type view struct {
	Files
	stage.Models
	ctx     context.Context
	work    *Task
	host    Host
	slot    Slot
	session ModelSession
	blobs   watchedBlobs
	log     tail

	mu      sync.Mutex
	outcome Outcome
	emitted map[[2]string]bool
	// emitErr fails the task even if the stage ignored it.
	emitErr error
}

func newView(ctx context.Context, work *Task, slot Slot) *view {
	t := &view{work: work, Files: work.Stage.Files, Models: noModels{}, host: work.Stage.Host, slot: slot, ctx: ctx}
	t.blobs.from = t.host
	return t
}

// inputIndex returns the position of an input among the node's, or -1 if it is unset.
func (t *view) inputIndex(param string) int {
	return slices.IndexFunc(t.work.Stage.Node.Inputs, func(input lang.Input) bool { return input.Param == param })
}

func (t *view) Items(input stage.Input) []stage.Item {
	i := t.inputIndex(string(input))
	if i < 0 {
		return nil
	}
	stored := t.work.Inputs[i].Items
	if chunks := t.work.Inputs[i].Chunks; chunks != nil {
		var err error
		if stored, err = item.LoadChunks(&t.blobs, chunks...); err != nil {
			t.blobs.lost.Store(&err) // Items cannot return the error, so this fails the task.
		}
	}
	items, visibility := make([]stage.Item, len(stored)), t.work.Stage.visibility(i)
	var pool item.LabelPool
	for j, it := range stored {
		items[j] = stage.Item{Labels: visibility.Of(it.Labels), Value: it.Ref.Value(&t.blobs)}
		if len(stored) > 1 {
			items[j].Labels = pool.Share(items[j].Labels)
		}
		if visibility.IDs {
			items[j].ID, items[j].From = it.ID, stage.Origin{Input: input, ID: it.ID}
		}
	}
	return items
}

func (t *view) Missing() int { return t.work.Missing }

func (t *view) Emit(result string, it stage.Item) error {
	emit, err := t.describe(result, it)
	if ref, passedOn := item.RefTo(it.Value); passedOn && t.work.Unstored {
		emit.Ref = ref
	} else if err == nil {
		emit.Ref, err = item.Save(t.host, it.Value)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	resultAndID := [2]string{emit.Result, emit.ID}
	if err == nil && t.emitted[resultAndID] {
		err = fmt.Errorf("two items have the id %q", emit.ID)
	}
	if err != nil {
		t.emitErr = err
		return err
	}
	if t.emitted == nil {
		t.emitted = map[[2]string]bool{}
	}
	t.emitted[resultAndID] = true
	t.outcome.Emits = append(t.outcome.Emits, emit)
	return nil
}

// describe checks an item that the stage emitted, and returns its Emit without the value.
func (t *view) describe(result string, it stage.Item) (Emit, error) {
	spec := &t.work.Stage.Node.Spec
	emit := Emit{
		Result: result, ID: it.ID, Labels: maps.Clone(it.Labels), FromInput: string(it.From.Input), FromID: it.From.ID,
	}
	if result == stage.Main {
		emit.Result = spec.Results[0].Name
	}
	if !slices.ContainsFunc(spec.Results, func(r stage.Result) bool { return r.Name == emit.Result }) {
		return emit, fmt.Errorf("the stage has no result %q", result)
	}
	// A per-item task that hands its own item on has not split it.
	if !spec.Gather && it.From.Input != "" && it.ID == it.From.ID && it.ID == t.work.ID {
		emit.ID = ""
	}
	if emit.ID == "" {
		return emit, nil
	}
	return emit, item.CheckID(emit.ID)
}

func (t *view) Shared(create func() (any, error)) (any, error) {
	s := t.work.Stage
	s.sharedMu.Lock()
	defer s.sharedMu.Unlock()
	if s.shared == nil {
		shared, err := create()
		if err != nil {
			return nil, err
		}
		s.shared = shared
	}
	return s.shared, nil
}

func (t *view) Memo(of any, compute func() (stage.Value, error)) (stage.Value, error) {
	name, err := table.JSON(of)
	if err != nil {
		return stage.Value{}, err
	}
	node := t.work.Stage.Node
	k := key.New("memo").Text(node.Kind).Number(node.Version).Text(string(name)).Key()
	ref, found := t.host.Recall(k)
	if !found {
		value, err := compute()
		if err != nil {
			return stage.Value{}, err
		}
		if ref, err = item.Save(t.host, value); err != nil {
			return stage.Value{}, err
		}
		if err := t.host.Remember(k, ref); err != nil {
			return stage.Value{}, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcome.Memos = append(t.outcome.Memos, k)
	return ref.Value(&t.blobs), nil
}

func (t *view) Scratch() (string, error) { return t.host.Scratch(t.work.Stage.Node.Name, t.work.ID) }
func (t *view) Temp() string             { return t.host.Temp() }
func (t *view) Log() io.Writer           { return &t.log }

// maxWarnings is how many of one task's warnings are kept.
const maxWarnings = 20

func (t *view) Warn(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if warning := fmt.Sprintf(format, args...); len(t.outcome.Warnings) < maxWarnings &&
		!slices.Contains(t.outcome.Warnings, warning) {
		t.outcome.Warnings = append(t.outcome.Warnings, warning)
	}
}

func (t *view) Progress(done, total int, note string) {
	t.host.Progress(t.work.Stage.Node.Name, t.work.ID, done, total, note)
}
