package history

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// A PartList holds the tasks of a stage, divided into parts. A stage that works item by item on a large input has a
// part for each chunk of that input, and stores this list. Any other stage stores a TaskList, which reads as one part.
type PartList struct {
	Parts []Part `cbor:"Parts"`
	// Missing and Whole are what all tasks' keys share: the number of missing items, and the key of each whole input, by
	// the input's position.
	Missing int             `cbor:"Missing,omitempty"`
	Whole   map[int]key.Key `cbor:"Whole,omitempty"`
}

// A Part is the tasks of a range of ids, and their results.
type Part struct {
	// Key covers the part's input items. A later run of a stage with the same Settings reuses a part with the same Key.
	// It is zero if the part must not be reused.
	Key key.Key `cbor:"1,keyasint"`
	// First and Last are the lowest and the highest id of a task. Count is the number of tasks.
	First string `cbor:"2,keyasint"`
	Last  string `cbor:"3,keyasint"`
	Count int    `cbor:"4,keyasint"`
	// Results holds the chunks that the tasks gave to each of the stage's results.
	Results [][]item.ChunkRef `cbor:"5,keyasint"`
	// Tasks is the digest of the part's TaskList. It is nil if the tasks were not stored one by one, because they ran as a
	// chunk or are a table's rows. There is then a task for each item of Inputs, which has a chunk for each joined input.
	Tasks  *store.Digest   `cbor:"6,keyasint,omitempty"`
	Inputs []item.ChunkRef `cbor:"7,keyasint,omitempty"`
	// Origins is the digest of a corpus's Origins, and Uses that of the list of the replies that the tasks used.
	Origins *store.Digest `cbor:"8,keyasint,omitempty"`
	Uses    *store.Digest `cbor:"9,keyasint,omitempty"`
	// Reused means that the part comes from an earlier run, so that none of its tasks ran.
	Reused bool `cbor:"10,keyasint,omitempty"`

	// loaded is the TaskList of a stage that has no parts.
	loaded TaskList
}

// Origins say where the items of a corpus's part came from. They are stored apart from the tasks, because a new row in
// a table changes the line of every row below it.
type Origins struct {
	_ struct{} `cbor:",toarray"`
	// Files has one element if all items share it. A line is 0 if it is not known.
	Files []string
	Lines []int
}

// Origin returns "FILE" or "FILE:LINE".
func Origin(file string, line int) string {
	if line > 0 {
		return fmt.Sprintf("%s:%d", file, line)
	}
	return file
}

// Put stores the list, and returns the digest for StageRun.TaskList.
func (l PartList) Put(st store.ReadWriter) (store.Digest, error) { return putIndex(st, l) }

// Parts reads the list of the stage's parts.
func (s *StageRun) Parts(st store.Reader) (PartList, error) {
	tasks, list, err := loadListOrIndex[TaskList, PartList](st, s.TaskList)
	if len(tasks) > 0 {
		list.Parts = []Part{{
			First: tasks[0].ID, Last: tasks[len(tasks)-1].ID, Count: len(tasks), Tasks: &s.TaskList, loaded: tasks,
		}}
	}
	return list, err
}

// Spans reports whether an id lies between the part's first and last.
func (p *Part) Spans(id string) bool {
	return table.Natural(p.First, id) <= 0 && table.Natural(id, p.Last) <= 0
}

// FindTask looks an id up in sorted tasks.
func FindTask(tasks []Task, id string) (Task, bool) {
	i, found := slices.BinarySearchFunc(tasks, id, func(t Task, id string) int { return table.Natural(t.ID, id) })
	if !found {
		return Task{}, false
	}
	return tasks[i], true
}

// Tasks reads all of the stage's tasks, in natural id order.
func (s *StageRun) Tasks(st store.Reader) ([]Task, error) {
	return s.TasksOfParts(st, func(*Part) bool { return true })
}

// StoredTasks is like Tasks, but leaves out the parts whose tasks have no entries in the store.
func (s *StageRun) StoredTasks(st store.Reader) ([]Task, error) {
	return s.TasksOfParts(st, func(p *Part) bool { return p.Tasks != nil })
}

// TasksOfParts reads the tasks of the parts that are wanted.
func (s *StageRun) TasksOfParts(st store.Reader, wanted func(*Part) bool) (tasks []Task, _ error) {
	list, err := s.Parts(st)
	if err != nil {
		return nil, err
	}
	for i := range list.Parts {
		if wanted(&list.Parts[i]) {
			own, err := s.TasksOf(st, list, &list.Parts[i])
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, own...)
		}
	}
	return tasks, nil
}

// TasksOf reads the tasks of one part of the list.
func (s *StageRun) TasksOf(st store.Reader, list PartList, p *Part) (tasks []Task, err error) {
	switch {
	case p.loaded != nil:
		return p.loaded, nil
	case p.Tasks != nil:
		tasks, err = Load[TaskList](st, *p.Tasks)
	default:
		tasks, err = s.reconstructTasks(st, list, p)
	}
	if err != nil {
		return nil, err
	}
	for i := range tasks {
		tasks[i].Ran = tasks[i].Ran && !p.Reused
	}
	if p.Origins == nil {
		return tasks, nil
	}
	origins, err := Load[Origins](st, *p.Origins)
	for i := range min(len(tasks), len(origins.Lines)) {
		tasks[i].Origin = Origin(origins.Files[min(i, len(origins.Files)-1)], origins.Lines[i])
	}
	return tasks, err
}

// reconstructTasks returns the tasks of a part that has no list of them, with the keys that they would have had.
func (s *StageRun) reconstructTasks(st store.Reader, list PartList, p *Part) ([]Task, error) {
	joined := make([][]item.Item, len(p.Inputs))
	for i, ref := range p.Inputs {
		var err error
		if joined[i], err = item.LoadChunks(st, ref); err != nil {
			return nil, err
		}
	}
	tasks, fingerprint := make([]Task, len(joined[0])), s.Fingerprint.Key()
	for row := range tasks {
		if tasks[row].ID = joined[0][row].ID; s.Kind == Corpus {
			continue
		}
		column := -1
		tasks[row].Ran, tasks[row].InChunk = true, true
		tasks[row].Key = item.TaskKey(fingerprint, list.Missing, len(s.Inputs), func(i int) (string, key.Key) {
			if s.Inputs[i].Whole {
				return s.Inputs[i].Param, list.Whole[i]
			}
			column++
			return s.Inputs[i].Param, item.VisibilityOf(s.Labels, false).Key(joined[column][row : row+1])
		})
	}
	return tasks, nil
}

// Blobs lists the blobs that hold the part's records and chunks.
func (p *Part) Blobs() []store.Digest {
	var blobs []store.Digest
	for _, digest := range []*store.Digest{p.Tasks, p.Origins, p.Uses} {
		if digest != nil {
			blobs = append(blobs, *digest)
		}
	}
	for _, chunks := range append([][]item.ChunkRef{p.Inputs}, p.Results...) {
		for _, ref := range chunks {
			blobs = append(blobs, ref.Digest)
		}
	}
	return blobs
}
