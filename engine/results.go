package engine

import (
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/output"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// results gives a run's collections to its outputs and checks.
type results struct {
	run    *history.Run
	store  store.Reader
	tables map[history.Input]*table.Table
	// lost records damage to the store that was found while evaluating an expression, since try() may hide the error.
	lost error
}

func newResults(run *history.Run, st store.Reader) *results {
	return &results{run: run, store: st, tables: map[history.Input]*table.Table{}}
}

func addressOf(ref lang.Ref) history.Input {
	return history.Input{Stage: ref.Node.Name, Result: ref.Result}
}

func (r *results) items(ref lang.Ref) ([]stage.Item, error) {
	items, err := r.run.Stage(ref.Node.Name).Result(ref.Result).Load(r.store)
	return item.Values(items, r.store), err
}

// inBatches returns a result that is kept in chunks as one batch for each.
func (r *results) inBatches(ref lang.Ref) (c output.Collection, ok bool) {
	items, _ := r.run.Stage(ref.Node.Name).Result(ref.Result).Open(r.store) // The method items reports the error.
	for _, chunk := range items.Chunks {
		c.Labels = append(c.Labels, chunk.Labels...)
	}
	slices.Sort(c.Labels)
	c.Labels, c.Batches = slices.Compact(c.Labels), len(items.Chunks)
	c.Load = func(i int) ([]stage.Item, error) {
		batch, err := item.LoadChunks(r.store, items.Chunks[i])
		return item.Values(batch, r.store), err
	}
	return c, c.Batches > 0
}

func (r *results) rows(ref lang.Ref) (*table.Table, error) {
	if rows := r.tables[addressOf(ref)]; rows != nil {
		return rows, nil
	}
	items, err := r.items(ref)
	if err == nil {
		r.tables[addressOf(ref)], err = stage.Rows(items, stage.AllLabels)
	}
	if item.Lost(err) {
		r.lost = err
	}
	return r.tables[addressOf(ref)], err
}

// needs describes the results that an output or a check reads.
type needs struct {
	addresses []history.Input
	// key covers those results and the pipeline's whole source.
	key key.Key
	// absent means that the run left out one of the results. incomplete is "" if all of their items have values, and
	// otherwise a message that names a result with missing items.
	absent     bool
	incomplete string
}

func (r *results) needs(pipeline *lang.Pipeline, name string, refs []lang.Ref) needs {
	var n needs
	b := key.New("reader").Text(pipeline.SourceDigest, name, version.Number)
	for _, ref := range refs {
		address := addressOf(ref)
		n.addresses = append(n.addresses, address)
		result := r.run.Stage(address.Stage).Result(address.Result)
		if result == nil {
			n.absent = true
			continue
		}
		if result.Placeholders > 0 {
			n.incomplete = fmt.Sprintf("it needs all of %s", address)
		}
		b.Digest(result.Digest)
	}
	n.key = b.Key()
	return n
}
