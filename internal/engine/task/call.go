package task

import (
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
)

// Call runs a chain of stages on one value, and returns the last stage's result. Each step runs as a task of its own,
// on the caller's slot.
func (t *view) Call(handle stage.Func, argument stage.Value) (stage.Value, error) {
	caller := t.work.Stage
	chain := slices.IndexFunc(caller.Node.Funcs, func(f lang.Func) bool { return f.Param == string(handle) })
	if chain < 0 {
		return stage.Value{}, fmt.Errorf("the stage was given no chain %q", handle)
	}
	argumentRef, err := item.Save(t.host, argument)
	if err != nil {
		return stage.Value{}, err
	}
	// values holds each step's results. The zero Source stands for the argument.
	values := map[lang.Source]item.Ref{{}: argumentRef}
	var last lang.Source
	for i, step := range caller.Node.Funcs[chain].Steps {
		// The id is not shown to the step. It keeps the callers' scratch folders apart.
		work := &Task{Stage: caller.Steps[chain][i], ID: item.Name(caller.Node.Name, t.work.ID)}
		for _, source := range step.Sources {
			input, err := t.inputFrom(source, values)
			if err != nil {
				return stage.Value{}, err
			}
			work.Inputs = append(work.Inputs, input)
		}
		outcome, err := Run(t.ctx, work, t.slot)
		t.addDependencies(step.Node.Name, outcome)
		if err != nil {
			return stage.Value{}, fmt.Errorf("%s: %w", step.Node.Name, err)
		}
		for _, emit := range outcome.Emits {
			values[lang.Source{Step: i + 1, Result: emit.Result}] = emit.Ref
		}
		last = lang.Source{Step: i + 1, Result: step.Result}
	}
	result, err := t.inputFrom(last, values)
	if err != nil {
		return stage.Value{}, err
	}
	return result.Items[0].Ref.Value(&t.blobs), nil
}

// inputFrom returns a step's input: one of the caller's own inputs, the argument, or an earlier step's result.
func (t *view) inputFrom(source lang.Source, values map[lang.Source]item.Ref) (Input, error) {
	if source.Side != "" {
		return t.work.Inputs[t.inputIndex(source.Side)], nil
	}
	ref, found := values[source]
	if !found {
		return Input{}, fmt.Errorf("step %d of the chain gave no item", source.Step)
	}
	return Input{Items: []item.Item{{Ref: ref}}}, nil
}

// addDependencies adds a step's warnings, replies and memos to the calling task's outcome.
func (t *view) addDependencies(name string, step Outcome) {
	for _, warning := range step.Warnings {
		t.Warn("%s: %s", name, warning)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcome.Uses, t.outcome.Memos = append(t.outcome.Uses, step.Uses...), append(t.outcome.Memos, step.Memos...)
}
