// Package stage is the contract between the engine and a stage kind. It is all
// of the engine that a kind imports, in this repository or outside it.
//
// A kind is a parameter struct with two methods. The struct's tags give its
// decoding, validation, key and reference page:
//
//	type Shout struct {
//		Input stage.Input `flow:"input,required" doc:"The texts."`
//		Marks int         `flow:"marks" min:"0" max:"9" doc:"How many marks end each text."`
//		Case  string      `flow:"case" enum:"upper,title" doc:"How letters change."`
//	}
//
// The options after the name are:
//
//	required  the pipeline must set it
//	unkeyed   it cannot change the result (a timeout, a limit), so it stays out of the key
//	named     on a File: the result depends on the file's name as well as its contents
//	block     on a struct or a slice of structs: written as nested blocks
//
// A field may be a string, bool, int or float64; an Input, File, Path, Expr,
// Sweep, Model or Func; any (a JSON-like value); or a pointer (nil is unset), slice,
// string-keyed map or struct of those. An embedded struct's fields count as the outer one's.
//
// Only parameters that differ from the defaults are keyed. A new parameter whose
// default keeps the old behaviour therefore reruns nothing, and a changed default needs a new Version.
package stage

import (
	"context"
	"fmt"
)

// A Kind is one type of stage, such as "segment".
type Kind struct {
	Name string
	// Version is in every key. Raise it when the same inputs give other bytes.
	Version int
	// Summary is one line, and Doc is Markdown for the reference page.
	Summary, Doc string
	// New returns a pointer to the parameter struct, holding its defaults.
	New func() Stage
}

// A Stage is plain data: it is keyed, and all of its tasks share it at once.
// Run must depend on nothing but the parameters and what the Task gives.
type Stage interface {
	Spec() Spec
	Run(context.Context, Task) error
}

// A Spec tells the engine how to make tasks. It may depend on the parameters,
// and must also work on the defaults alone.
type Spec struct {
	// Gather makes one task of all items, or with group_by one of each group.
	// Otherwise there is a task for each id.
	Gather bool
	// Whole lists the inputs that every task gets entire, with their ids. The
	// other inputs are joined by id, and the first of them in field order gives
	// the task its labels. A stage with no joined input has one task.
	Whole []Input
	// Labels are those that Run may see, and so are keyed. IDLabel shows a
	// per-item task its id; AllLabels shows every label but that one.
	Labels []string
	// Results names what the stage gives. Left empty, there is one result, Main.
	// A reference to the bare stage means the first.
	Results []Result
	// Splits says that a task gives items under ids of its own, or none.
	Splits bool
	// Argument says that the stage gives no items, and stands for the value that a Func is called with.
	Argument bool
	// External says that tasks run programs, which may depend on what they did not declare.
	External bool
	// Light says that tasks cost next to nothing, so a plan runs them to see what lies beyond. It keeps nothing.
	Light bool
	// Inexact says that floats may differ in their last bits between processors.
	Inexact bool
	// CPUs is how many of the run's slots a task holds; 0 means 1. It is never keyed.
	CPUs int
}

// A Result is one of a stage's collections.
type Result struct {
	Name string
	// Role says what the items are ("segments", "curve", "figure"), for those who show them.
	Role string
	Doc  string
	// Unrepeatable marks bytes that differ from run to run, such as a dated PDF: verify skips them.
	Unrepeatable bool
}

const (
	// Main is the result of a stage that names none. Emit also takes it to mean the first.
	Main = ""
	// IDLabel in Spec.Labels asks for the item's id.
	IDLabel = "id"
	// AllLabels in Spec.Labels asks for every label.
	AllLabels = "*"
	// ParentLabel holds the id of the item that an item was split from.
	ParentLabel = "parent"
)

// A Validator checks parameters beyond what tags can say, before any work starts.
// It reports every mistake, by errors.Join of Invalid. It runs before the key is
// made, so it may also put parameters that mean the same into one form.
type Validator interface {
	Validate() error
}

// A Defaulter is a nested block or object that has defaults. SetDefaults is called
// on each new one, before the pipeline's values are set.
type Defaulter interface {
	SetDefaults()
}

// A ParamError is a mistake in one parameter. The pipeline's line for it is shown.
type ParamError struct {
	Param, Message string
}

func (e *ParamError) Error() string { return e.Param + ": " + e.Message }

// Invalid returns a ParamError.
func Invalid(param, format string, args ...any) error {
	return &ParamError{Param: param, Message: fmt.Sprintf(format, args...)}
}

// A Prober depends on something that its parameters do not show, such as a
// program's version or a built-in word list. Probe is called once in every run,
// plan and audit, before keys are made, so it must be quick.
type Prober interface {
	Probe(context.Context, Files) (Facts, error)
}

// A Commander is an External stage that can say what it runs, for a user who is asked to consent to an archive's commands.
type Commander interface {
	// Commands gives a line for each, such as "runs python3 score.py", with control characters escaped.
	Commands() []string
}

// Facts are what a Prober found, by name.
type Facts struct {
	// Keyed facts enter every key of the stage.
	Keyed map[string]string
	// Programs are paths of files whose digests the lock notes. They are not keyed.
	Programs map[string]string
}
