package stage

import (
	"fmt"
	"io"
)

// An Item is one member of a collection.
type Item struct {
	// ID is empty for the one item of a stage that gathered everything, and in
	// a per-item task that did not ask for IDLabel.
	ID string
	// Labels are those that the Spec asked for. They must not be changed in place.
	Labels map[string]string
	Value  Value
	// From names the input item that this one is, or stands for. Items sets it
	// wherever ids are shown. An emitted item inherits all of that item's
	// labels, those that the task never saw included.
	From Origin
}

// An Origin is an item of one of a task's inputs.
type Origin struct {
	Input Input
	ID    string
}

// Files gives the contents that were keyed, whatever has been edited since.
type Files interface {
	Read(File) ([]byte, error)
	// Path returns a file or folder to read, never to change. A small file is a
	// snapshot. A folder or a large file is the original, and a task during which it changed fails.
	Path(File) (string, error)
}

// A Task is what one run of a Stage sees: only what is in its key. Its methods
// may be called from several goroutines.
type Task interface {
	Files
	Models

	// Items gives an input's items in natural id order. In a per-item task a
	// joined input has one, or none under a left join. An unset Input has none.
	Items(Input) []Item
	// Missing counts the input items that failed and, under allow_missing, were left out.
	Missing() int

	// Emit gives an item to a result. With no ID, the item takes the task's:
	// the joined id, the group's value, or none. With an ID, it is PARENT/ID in
	// a per-item task, and ID as it stands in a gathering one. Its Labels are
	// laid over the inherited ones. A value that came from Items is not copied.
	Emit(result string, item Item) error

	// Call passes a value, with no id or labels, through a chain of stages, and returns what comes out.
	// Nothing of it is cached but the replies of models. Its errors are returned as those of Models are.
	Call(Func, Value) (Value, error)

	// Shared returns what create made for this stage in this run, such as a parsed
	// lexicon or a pool of processes. If that is an io.Closer, it is closed after
	// the last task. It must not let one task's input reach another's result.
	Shared(create func() (any, error)) (any, error)
	// Memo caches part of a task under a JSON-able key, which must hold all that
	// compute depends on but the kind and its version. It is kept even if the task is killed.
	Memo(key any, compute func() (Value, error)) (Value, error)
	// Parallel calls f(0) to f(n-1) on this task's slot and any that are idle,
	// and returns the error of the lowest i that failed.
	Parallel(n int, f func(i int) error) error
	// Scratch returns a folder that this task of this stage has to itself, and may
	// find as it left it in a later run. What is there must be checked before it is trusted.
	Scratch() (string, error)
	// Temp returns a folder that all tasks of the run share, removed when the run ends.
	Temp() string

	// Log is kept with the result, outside its digest, for `flow show --log`.
	Log() io.Writer
	// Warn tells the user something; the engine adds the stage and the item.
	Warn(format string, args ...any)
	// Progress says how far the task is. With a local model, call it first with what was cached.
	Progress(done, total int, note string)
}

// One returns the only item of an input.
func One(t Task, input Input) (Item, error) {
	items := t.Items(input)
	if len(items) != 1 {
		return Item{}, fmt.Errorf("%s has %d items where one is needed", input, len(items))
	}
	return items[0], nil
}

// TextOf returns the text of an input's only item.
func TextOf(t Task, input Input) (string, error) {
	item, err := One(t, input)
	if err != nil {
		return "", err
	}
	text, err := item.Value.Text()
	if err != nil {
		return "", fmt.Errorf("%s: %w", input, err)
	}
	return text, nil
}

// TableOf returns the table of an input's only item.
func TableOf(t Task, input Input) (*Table, error) {
	item, err := One(t, input)
	if err != nil {
		return nil, err
	}
	rows, err := item.Value.Table()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input, err)
	}
	return rows, nil
}

// EmitTable gives a table to a result, under the task's own id.
func EmitTable(t Task, result string, rows *Table) error {
	return t.Emit(result, Item{Value: FromTable(rows)})
}

// Once is Task.Shared with a type.
func Once[T any](t Task, create func() (T, error)) (T, error) {
	shared, err := t.Shared(func() (any, error) { return create() })
	value, _ := shared.(T)
	return value, err
}
