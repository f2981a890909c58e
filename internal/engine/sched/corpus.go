package sched

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// Listings holds the files of each corpus.
type Listings map[*lang.Node]Listing

// A Listing is the names of a corpus's files, or the error from listing them.
type Listing struct {
	Files []string
	Err   error
}

// List asks each corpus for its files.
func List(nodes []*lang.Node) Listings {
	listings := Listings{}
	for _, node := range nodes {
		if node.Source != nil {
			files, err := node.Source.Files(node.Dir)
			listings[node] = Listing{files, node.ExplainMissing(err)}
		}
	}
	return listings
}

// runCorpus reads a corpus's entries and starts a task for each. It returns errReused if no file has changed.
func (r *runner) runCorpus(ctx context.Context) error {
	r.record.Fingerprint = key.NewFingerprint(declaredParts(r.node))
	listing := r.Listings[r.node]
	if listing.Err != nil {
		return listing.Err
	}
	files := r.newSourceFiles(listing.Files)
	k := r.corpusKey(files)
	if r.reuseWhole(k) {
		return errReused
	}
	c := r.newCorpusRun(files)
	list, err := c.readEntries(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s:%d: %w", r.node.Range.Filename, r.node.Range.Start.Line, r.node.ExplainMissing(err))
	} else if err != nil {
		return err
	}
	if !files.readUnlistedFile.Load() {
		r.reuseKey = k
	}
	if r.chunked = list.sorted.complete(); r.chunked {
		for _, block := range list.blocks {
			r.parts = append(r.parts, block.part)
			c.count(block.part, block.read)
		}
		return nil
	}
	entries, err := list.inOrder()
	if err != nil {
		return err
	}
	r.expected = len(entries)
	r.recordEntrySizes(entries)
	r.stage = preparation(r.stage)
	if r.chunked = len(entries) >= chunk.Large; r.chunked {
		return c.runChunks(ctx, entries)
	}
	c.startPart(ctx, r.newPart(), entries)
	return nil
}

// A corpusRun turns a corpus's entries into items.
type corpusRun struct {
	*runner
	files *sourceFiles
	// previous holds the corpus's items in an earlier run. They do not count as read again, and are in the store.
	previous history.Items
	known    skipStoredChunks
}

func (r *runner) newCorpusRun(files *sourceFiles) *corpusRun {
	c := &corpusRun{r, files, r.previousItems(), skipStoredChunks{r.Store, map[store.Digest]bool{}}}
	for _, ref := range c.previous.Chunks {
		c.known.digests[ref.Digest] = true
	}
	return c
}

// previousItems returns the corpus's items in the latest run that read it in the same way, if there is one.
func (r *runner) previousItems() history.Items {
	for _, run := range slices.Backward(r.Earlier) {
		s := run.Stage(r.node.Name)
		if s == nil || s.Epoch != r.epoch || s.Fingerprint.Key() != r.record.Fingerprint.Key() {
			continue
		}
		if items, err := s.Results[0].Open(r.Store); err == nil && !items.HasUnknownIDs() {
			return items
		}
	}
	return history.Items{}
}

// previousValues returns a function that reports whether one of these entries had the same value before.
func (c *corpusRun) previousValues(entries []entry) func(it *item.Item) bool {
	load := sync.OnceValue(func() []item.Item {
		// If the items are lost, all entries count as new.
		items, _ := c.previous.In(c.Store, history.IDRange{
			From: entries[0].id, To: history.Only(entries[len(entries)-1].id).To,
		})
		return items
	})
	return func(it *item.Item) bool {
		was, found := item.Find(load(), it.ID)
		return found && was.State == item.Ready && was.Ref.Same(it.Ref)
	}
}

// startPart records each entry as an item, or starts the task that prepares it.
func (c *corpusRun) startPart(ctx context.Context, p *part, entries []entry) {
	unchanged := c.previousValues(entries)
	for _, e := range entries {
		raw, details := item.At(e.block.Chunk, e.row), e.details()
		if raw.Labels == nil && details.hasLabels {
			raw.Labels = map[string]string{}
		}
		t := &pendingTask{id: e.id, labels: raw.Labels}
		if p.add(t); !c.chunked {
			t.origin = e.origin()
		}
		res := taskResult{pendingTask: t, err: details.err}
		switch {
		case details.err != nil:
		case details.recipe == "":
			res.outcome.Emits = []task.Emit{{Result: c.node.Spec.Results[0].Name, Ref: raw.Ref}}
			if !unchanged(&raw) {
				res.read, res.err = true, c.files.fetch(raw.Ref.Digest)
			}
		default:
			raw.ID, raw.Labels = "", map[string]string{recipeLabel: details.recipe}
			t.work = &task.Task{Stage: c.stage, ID: e.id, Inputs: []task.Input{{Items: []item.Item{raw}}}}
			t.fetch = func() error { return c.files.fetch(raw.Ref.Digest) }
			c.start(ctx, t, true)
			continue
		}
		c.recordResult(ctx, res)
	}
	c.release(p)
	c.collect(ctx)
}

// runChunks cuts the entries into parts. It stores those that need no preparing as they are, and reuses or starts the
// others.
func (c *corpusRun) runChunks(ctx context.Context, entries []entry) error {
	spans := chunk.Cut(len(entries), func(i int) string { return entries[i].id })
	for range spans {
		c.newPart()
	}
	read, builders := make([]int, len(spans)), make([]chunk.Builder, cap(c.processors))
	err := c.eachPart(ctx, len(spans), func(worker, i int) error {
		own := entries[spans[i].Start:spans[i].End]
		addEntries(&builders[worker], own)
		return builders[worker].Use(func(raw *chunk.Chunk) (err error) {
			read[i], err = c.storeOrKeyPart(c.parts[i], own, raw)
			return err
		})
	})
	for i, p := range c.parts {
		switch err = cmp.Or(err, ctx.Err()); {
		case p.sealed:
			c.count(p, read[i])
		case err == nil && !c.reusePart(p):
			c.startPart(ctx, p, entries[spans[i].Start:spans[i].End])
		}
	}
	return err
}

// count counts the items of a part that storeOrKeyPart sealed.
func (c *corpusRun) count(p *part, read int) {
	c.record.Read, c.record.Cached = c.record.Read+read, c.record.Cached+p.Count-read
}

// storeOrKeyPart gives a part its origins and its key. If the entries need no preparing, it seals the part, and returns
// how many of them are new or changed. raw holds the entries as one chunk.
func (c *corpusRun) storeOrKeyPart(p *part, entries []entry, raw *chunk.Chunk) (read int, _ error) {
	origins, plain := history.Origins{Lines: make([]int, len(entries))}, true
	for i, e := range entries {
		details := e.details()
		origins.Lines[i], plain = e.block.lines[e.row], plain && details.recipe == "" && details.err == nil
	}
	origins.Files = []string{entries[0].details().file}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.details().file != origins.Files[0] }) {
		for _, e := range entries[1:] {
			origins.Files = append(origins.Files, e.details().file)
		}
	}
	digest, err := history.Put(c.Store, origins)
	if p.Origins = &digest; err != nil {
		return 0, err
	}
	if !plain {
		p.Key = preparationKey(raw, entries)
		return 0, nil
	}
	ref, err := item.PutBuiltChunk(c.known, raw)
	if err == nil && !c.known.digests[ref.Digest] {
		read, err = c.countRead(entries)
	}
	if err == nil {
		p.Key = key.New("rows").Digest(ref.Digest).Key()
		p.Inputs, p.Results = []item.ChunkRef{ref}, [][]item.ChunkRef{{ref}}
		p.First, p.Last, p.Count, p.sealed = ref.First, ref.Last, ref.Items, true
	}
	return read, err
}

// preparationKey returns the key of a part whose entries need preparing. It is zero if one of them has failed already.
func preparationKey(raw *chunk.Chunk, entries []entry) key.Key {
	b := key.New("entries").Digest(store.Sum(raw.AppendTo(nil)))
	for _, e := range entries {
		if e.details().err != nil {
			return key.Key{}
		}
		b.Text(e.details().recipe)
	}
	return b.Key()
}

// countRead counts the items whose values are new or changed, and makes sure that those values are in the store.
func (c *corpusRun) countRead(entries []entry) (read int, _ error) {
	unchanged, isFirstRun := c.previousValues(entries), c.previous.Chunks == nil && c.previous.List == nil
	for _, e := range entries {
		v := e.block.Value(e.row)
		if !isFirstRun && unchanged(&item.Item{ID: e.id, Ref: item.RefOf(v)}) {
			continue
		}
		if read++; !v.Inline {
			if err := c.files.fetch(item.RefOf(v).Digest); err != nil {
				return 0, err
			}
		}
	}
	return read, nil
}

// skipStoredChunks skips the chunks that an earlier run stored. The store would read each again, to check it for damage.
type skipStoredChunks struct {
	store   item.Putter
	digests map[store.Digest]bool
}

func (k skipStoredChunks) Put(data []byte) (store.Digest, error) {
	if len(k.digests) > 0 {
		if digest := store.Sum(data); k.digests[digest] {
			return digest, nil
		}
	}
	return k.store.Put(data)
}

const (
	rawInput    = "raw"
	recipeLabel = "recipe"
)

// preparation wraps a corpus's Prepare method as an ordinary stage. A task's key covers the corpus's version, the
// entry's stage.Entry.Recipe and its raw value.
func preparation(corpus *task.StageContext) *task.StageContext {
	node := *corpus.Node
	node.Stage, node.Inputs = preparer{node.Source}, []lang.Input{{Param: rawInput}}
	node.Spec.Labels = []string{recipeLabel}
	fingerprint := key.New("prepare").Number(node.Version).Key()
	return &task.StageContext{Node: &node, FingerprintKey: fingerprint, Host: corpus.Host, Files: &snapshot.Set{}}
}

// A preparer is the stage that turns a corpus entry's raw value into an item.
type preparer struct{ source stage.Source }

func (preparer) Spec() stage.Spec { return stage.Spec{} }

func (p preparer) Run(ctx context.Context, t stage.Task) error {
	raw := t.Items(rawInput)[0]
	if source, ok := p.source.(stage.ItemPreparer); ok {
		prepared, err := source.PrepareItem(ctx, raw.Value, raw.Labels[recipeLabel])
		if err != nil {
			return err
		}
		return t.Emit(stage.Main, prepared)
	}
	value, err := p.source.Prepare(raw.Value, raw.Labels[recipeLabel])
	if err != nil {
		return err
	}
	return t.Emit(stage.Main, stage.Item{Value: value})
}
