// Package task runs one task of a stage, and shows it only what its key covers. It needs blobs and never a database,
// so that it can run on another machine. Start reading at Task and Run.
package task

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
)

// A Host is what the machine that runs tasks provides.
type Host interface {
	item.Blobs
	Models
	// Recall and Remember keep what Task.Memo computed.
	Recall(key.Key) (item.Ref, bool)
	Remember(key.Key, item.Ref) error
	Temp() string
	Scratch(stageName, id string) (string, error)
	Progress(stageName, id string, done, total int, note string)
}

// Files are a stage's declared files.
type Files interface {
	stage.Files
	stage.Lister
	// CheckUnchanged fails if what is read in place is no longer what was keyed.
	CheckUnchanged() error
}

// A StageContext is what the tasks of one node share.
type StageContext struct {
	Node *lang.Node
	// FingerprintKey is the key of the Fingerprint.
	FingerprintKey key.Key
	Fingerprint    key.Fingerprint
	Files          Files
	Host           Host
	// Facts are what the stage's Probe found on the machine. InstalledSummary summarises the installed software for each of the
	// stage's outcomes, and may be nil.
	Facts            stage.Facts
	InstalledSummary *InstalledSummary
	// Depth is the length of the longest path to the node.
	Depth int
	// Steps holds, for each chain of stages that the node calls, a StageContext for each step.
	Steps [][]*StageContext

	sharedMu sync.Mutex
	shared   any
}

// WithSteps returns the stage, followed by all the stages that it calls.
func (s *StageContext) WithSteps() []*StageContext {
	all := []*StageContext{s}
	for _, step := range slices.Concat(s.Steps...) {
		all = append(all, step.WithSteps()...)
	}
	return all
}

// Close closes the value that the tasks shared through stage.Task.Shared.
func (s *StageContext) Close() (err error) {
	for _, step := range slices.Concat(s.Steps...) {
		err = errors.Join(err, step.Close())
	}
	s.sharedMu.Lock()
	defer s.sharedMu.Unlock()
	if closer, ok := s.shared.(io.Closer); ok {
		s.shared = nil
		return errors.Join(err, closer.Close())
	}
	return err
}

// Task is one task: a stage, and the items of each of its inputs.
type Task struct {
	Stage *StageContext
	// ID is the joined id or the group's value. The task sees it only if it asked.
	ID string
	// Inputs has an entry for each of the node's inputs.
	Inputs []Input
	// Missing counts the failed input items that allow_missing left out.
	Missing int
	// Unstored means that the outcome will not be stored, so the values that the task passes on need not be blobs.
	Unstored bool
}

// An Input holds the items of one input, in id order. None is a placeholder.
type Input struct {
	Items []item.Item
	// Chunks takes the place of Items for the large input of a chunk.Gatherer.
	Chunks []item.ChunkRef
	// visibleKey is the key of the items, if it has been computed already.
	visibleKey *key.Key
}

// WholeInput returns the node's i'th input for all tasks to share, so that it is hashed once.
func (s *StageContext) WholeInput(i int, items []item.Item) Input {
	return Input{Items: items, visibleKey: new(s.visibility(i).Key(items))}
}

// ChunkedInput returns an input that is keyed by its chunks, without a look at their items.
func ChunkedInput(chunks []item.ChunkRef) Input {
	b := key.New("chunks")
	for _, ref := range chunks {
		b.Digest(ref.Digest)
	}
	return Input{Chunks: chunks, visibleKey: new(b.Key())}
}

// Key returns the task's key, which covers all that the task can see.
func (w *Task) Key() key.Key {
	return item.TaskKey(w.Stage.FingerprintKey, w.Missing, len(w.Inputs), func(i int) (string, key.Key) {
		param, input := w.Stage.Node.Inputs[i].Param, &w.Inputs[i]
		if input.visibleKey != nil {
			return param, *input.visibleKey
		}
		return param, w.Stage.visibility(i).Key(input.Items)
	})
}

// WholeKeys returns what the task's key holds of each whole input, by the input's position.
func (w *Task) WholeKeys() map[int]key.Key {
	keys := map[int]key.Key{}
	for i, input := range w.Inputs {
		if input.visibleKey != nil {
			keys[i] = *input.visibleKey
		}
	}
	return keys
}

// ExecutionKey is equal for tasks that can share one execution. Beside the task's key k, it covers what is installed.
func (s *StageContext) ExecutionKey(k key.Key) key.Key {
	if s.InstalledSummary == nil {
		return k
	}
	return key.New("execution").Digest(k).Digest(s.InstalledSummary.Software).Digest(s.InstalledSummary.Variables).Key()
}

func (s *StageContext) visibility(input int) item.Visibility {
	return item.VisibilityOf(s.Node.Spec.Labels, s.Node.Spec.Gather || s.Node.Inputs[input].Whole)
}

// maxBatched is how many tasks may wait on a provider's batch at once.
const maxBatched = 10_000

// MaxWaiting is how many tasks it takes to keep the stage's model servers busy. Starting more would only use memory.
func (s *StageContext) MaxWaiting() int {
	tasks := 0
	for _, use := range s.Node.Models {
		if use.Model.Config.Batch {
			return maxBatched
		}
		tasks += 2 * use.Model.Config.Concurrency
	}
	return tasks
}
