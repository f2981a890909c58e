package sched

import (
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
)

// Given holds nodes that are not to run, and their results by name. An archive supplies these results.
type Given map[*lang.Node]map[string][]item.Item

// useGiven publishes the results that were given, and a placeholder for each other result. The stage counts as one
// skipped task.
func (r *runner) useGiven(given map[string][]item.Item) {
	p := r.newPart()
	p.sealed = true
	for _, result := range r.node.Spec.Results {
		items, found := given[result.Name]
		if !found {
			items = []item.Item{{State: item.Skipped, Many: true}}
		}
		p.items = append(p.items, items)
	}
	r.record.Skipped = 1
	r.publish()
}
