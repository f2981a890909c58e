package sched

import (
	"maps"
	"slices"

	"github.com/flow/flow/internal/engine/lang"
)

// timeDependsOnSize reports whether a stage uses only local models, so that its run time grows with the size of its items.
func timeDependsOnSize(node *lang.Node) bool {
	return len(node.Models) > 0 && !slices.ContainsFunc(node.Models, func(use lang.ModelUse) bool { return !use.IsLocal() })
}

// recordEntrySizes keeps the sizes of a corpus's entries, if any stage's run time depends on them. It must be called
// before the corpus publishes its first item.
func (r *runner) recordEntrySizes(entries []entry) {
	if r.needsEntrySizes() {
		r.entrySizes = make(map[string]int64, len(entries))
		for _, e := range entries {
			r.entrySizes[e.id] = e.block.Value(e.row).Size
		}
	}
}

func (p *pass) needsEntrySizes() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.runners)), timeDependsOnSize)
}

// announceSizes tells the observer how large the tasks are, as soon as that can be known.
func (r *runner) announceSizes() {
	if r.sized || !timeDependsOnSize(r.node) {
		return
	}
	if sizes := r.inputSizes(); sizes != nil {
		r.sized = true
		r.Observer.Sized(r.node.Name, sizes)
	}
}

// inputSizes returns the size of each item that a per-item stage will get, or nil. Most of those items do not exist
// yet, because later stages run first, so it uses the sizes of the items that they will be made from.
func (r *runner) inputSizes() map[string]int64 {
	if len(r.joined) == 0 {
		return nil
	}
	i := r.joined[0]
	if _, closed, _ := r.inputs[i].state(); closed {
		items, _ := r.inputs[i].load(r.Store) // the join reports a failure to read them
		sizes := make(map[string]int64, len(items))
		for _, it := range items {
			sizes[it.ID] = it.Ref.Size
		}
		return sizes
	}
	switch from := r.runners[r.node.Inputs[i].Ref.Node]; {
	case from.node.Source != nil:
		return from.entrySizes
	case from.node.Spec.Gather || from.node.Spec.Splits:
		return nil
	default:
		return from.inputSizes()
	}
}

// announceReturns tells the observer of each task that has ended since the last call, if it was given their sizes.
func (r *runner) announceReturns() {
	if !r.sized {
		return
	}
	for _, t := range r.unannounced {
		r.Observer.Returned(r.node.Name, t.ID, t.Ran)
	}
	r.unannounced = r.unannounced[:0]
}

// announceCached tells the observer of the tasks of a part that was reused.
func (r *runner) announceCached(s partInputs) {
	items, _ := s.inputs[0].Load(r.Store) // an error costs only the estimate of the time left
	for _, it := range items {
		r.Observer.Returned(r.node.Name, it.ID, false)
	}
}
