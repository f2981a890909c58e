// Package stage is the interface between the engine and a stage kind. It is the only engine package that a kind
// imports, whether the kind is built in or your own. Start with [Kind], [Stage] and [Task], and test a kind with
// package stagetest.
//
// A stage reads collections of items and produces new ones. The engine divides its work into tasks, usually one
// for each item, and caches each task's result under a key. The key is a hash of the kind, its version, its
// parameters and the task's inputs. A task runs again only when its key changes, so everything that can change a
// result must be part of the key ("keyed").
//
// A kind is a parameter struct with two methods, Spec and Run. The struct's tags control how it is decoded,
// validated, keyed and described in the reference:
//
//	type Shout struct {
//		Input stage.Input `flow:"input,required" doc:"The texts."`
//		Marks int         `flow:"marks" min:"0" max:"9" doc:"How many marks end each text."`
//	}
//
// Spec says how to divide the work, and the zero Spec means one task for each item. Run does one task:
//
//	func (*Shout) Spec() stage.Spec { return stage.Spec{} }
//
//	func (s *Shout) Run(_ context.Context, t stage.Task) error {
//		text, err := stage.TextOf(t, s.Input)
//		if err != nil {
//			return err
//		}
//		text = strings.ToUpper(text) + strings.Repeat("!", s.Marks)
//		return t.Emit(stage.Main, stage.Item{Value: stage.FromText(text)})
//	}
//
// The flow tag holds the parameter's name in the pipeline, followed by any of these options:
//
//	required  the pipeline must set the parameter
//	unkeyed   the parameter cannot change the result (a timeout, a limit), so it is not part of the key
//	named     on a File: the result depends on the file's name as well as its contents
//	block     on a struct or a slice of structs: written as nested blocks
//
// The tags min and max limit a number, and enum lists a string's choices, as in `enum:"upper,title"`. The doc
// tag is the parameter's description in the reference.
//
// A field may be a string, bool, int or float64, or an Input, File, Path, Expr, Sweep, Model, Environment or Func.
// It may have the type any, which holds a JSON-like value. It may also be a pointer (nil means unset), slice,
// string-keyed map or struct of those. The fields of an embedded struct count as fields of the outer struct.
//
// Only parameters that differ from their defaults are keyed. So adding a parameter whose default keeps the old
// behaviour reruns nothing, but changing a default needs a new Version.
package stage

import (
	"context"
	"fmt"
)

// A Kind is one type of stage, such as "segment".
type Kind struct {
	// Name is what a pipeline writes as KIND in `stage "KIND" "NAME"`.
	Name string
	// Version is part of every key. Raise it whenever a change makes the same inputs give different output.
	Version int
	// Summary is one line, and Doc is Markdown for the reference page.
	Summary, Doc string
	// New returns a pointer to the parameter struct, holding its defaults.
	New func() Stage
}

// A Stage is a kind's parameter struct, filled in from one stage block. All of its tasks share it concurrently, so
// Run must not modify it.
type Stage interface {
	// Spec describes how the engine should divide the work into tasks.
	Spec() Spec
	// Run runs one task. Its results must depend only on the parameters and on what the Task provides.
	Run(context.Context, Task) error
}

// A Spec tells the engine how to divide a stage's work into tasks. It may depend on the parameters, but Stage.Spec
// must also work on a struct that holds only the defaults.
type Spec struct {
	// Gather puts all items into one task, or into one task for each group if the pipeline sets group_by. If it is
	// false, there is one task for each item id.
	Gather bool
	// Whole lists the inputs of which every task gets all items, with their ids. The other inputs are joined by
	// id, and a task takes its labels from the first of them in field order. A stage with no joined input has one
	// task.
	Whole []Input
	// Labels lists the labels that Run can see, which become part of the key. Include IDLabel to show a per-item
	// task its id, and AllLabels to show every label other than the id.
	Labels []string
	// Results lists the collections that the stage produces. If it is empty, there is one result, Main. A pipeline
	// that refers to the stage without naming a result gets the first.
	Results []Result
	// Splits is true if a task may emit any number of items, including none, under ids that it chooses.
	Splits bool
	// Argument marks the stage that stands for the input of a Func, a chain of stages that a task runs with Task.Call.
	// It has no items of its own.
	Argument bool
	// External is true if tasks run other programs, which may depend on things that the stage did not declare.
	External bool
	// Light is true if tasks cost almost nothing. `flow plan` then runs them, without storing their results, so
	// that it can plan the stages downstream. On a large input they are cached by the chunk of several hundred, so an
	// edit to one item runs its neighbours' tasks too. A task must not keep its items or their labels after it returns.
	Light bool
	// Inexact is true if floating-point results may differ in their last bits between processors.
	Inexact bool
	// CPUs is how many of the run's CPU slots one task occupies. Zero means 1. It is never part of the key.
	CPUs int
}

// A Result describes one of the collections that a stage produces.
type Result struct {
	Name string
	// Role tells viewers what the items are, such as "segments", "curve" or "figure".
	Role string
	Doc  string
	// Unrepeatable marks a result whose bytes differ from run to run, such as a PDF with a date in it. `flow
	// verify` does not compare it.
	Unrepeatable bool
}

const (
	// Main is the name of the only result of a stage that lists no Results. Task.Emit also accepts it for the
	// first result of any stage.
	Main = ""
	// IDLabel in Spec.Labels asks for the item's id.
	IDLabel = "id"
	// AllLabels in Spec.Labels asks for every label.
	AllLabels = "*"
	// ParentLabel holds the id of the item that an item was split from.
	ParentLabel = "parent"
)

// A Validator is a Stage that checks its parameters further than tags can. Validate is called before any work
// starts, and should report every problem, as an errors.Join of errors from Invalid. It runs before the key is
// computed, so it may also normalize parameters that mean the same thing.
type Validator interface {
	Validate() error
}

// A ResultChecker is a Stage whose results can be wrong in a way that none of its tasks can see alone. At the end of a
// run over all items, CheckResults gets the results in the order of Spec.Results. An error fails the stage and the run.
type ResultChecker interface {
	CheckResults(results []FinishedResult) error
}

// A ConditionalChecker is a ResultChecker that has something to check only with some of its parameters, and needs only
// the labels in Spec.Labels. If ChecksResults is false, the engine does not read the results, which may take long.
type ConditionalChecker interface {
	ChecksResults() bool
}

// A FinishedResult is one of a stage's results, as a ResultChecker sees it.
type FinishedResult struct {
	// Items have ids and labels, but no values.
	Items []Item
	// Used is true if another stage or an output takes the result.
	Used bool
}

// A Defaulter is a nested block or object that has defaults. SetDefaults is called
// on each new one, before the pipeline's values are set.
type Defaulter interface {
	SetDefaults()
}

// A ParamError is an error in one parameter. The engine shows it with the pipeline line that sets the parameter.
type ParamError struct {
	Param, Message string
}

func (e *ParamError) Error() string { return e.Param + ": " + e.Message }

// Invalid returns a *ParamError for the named parameter, with a message formatted as by fmt.Sprintf.
func Invalid(param, format string, args ...any) error {
	return &ParamError{Param: param, Message: fmt.Sprintf(format, args...)}
}

// A Prober is a Stage that depends on something that its parameters do not show, such as a program's version or a
// built-in word list. Probe is called once in every run, plan and audit, before keys are computed, so it must be
// quick.
type Prober interface {
	Probe(context.Context, Files) (Facts, error)
}

// A Commander is an External stage that can list the commands it runs. flow shows them when it asks a user for
// consent to run the commands of an imported archive.
type Commander interface {
	// Commands returns one line for each command, such as "runs python3 score.py", with control characters
	// escaped.
	Commands() []string
}

// Confined is implemented by a Commander whose commands run in a sandbox. `flow verify` runs those without asking, unless they came
// in an archive or have more access than usual.
type Confined interface {
	// Access returns "" if the commands are fully confined on this machine. Otherwise it says how they run, such as
	// "with the network".
	Access() string
	// RemoveSandbox makes the commands run unconfined. It is called after the parameters have been keyed.
	RemoveSandbox()
}

// Facts are what a Prober found, by name.
type Facts struct {
	// Keyed holds the facts that become part of every key of the stage.
	Keyed map[string]string

	// The fields below describe installed software. They are not part of any key, and need not match the lock. A
	// stored result is reused only while they are the same as when it was made.
	//
	// Programs holds the paths of programs, Packages the versions of packages, and Variables the values of environment
	// variables, which are stored only as salted digests.
	Programs, Packages, Variables map[string]string
	// Missing names the programs that the stage mentions and this machine lacks, and CannotRun means that the stage
	// cannot even start here. In that case a stored result is reused, whatever was installed when
	// it was made.
	Missing   []string
	CannotRun bool
}

// A Lister lists a folder that a stage declared. The Files values from the engine and from stagetest implement it.
type Lister interface {
	// List returns the sizes of the files in a folder that are part of the key, by their paths from the folder.
	List(File) (map[string]int64, error)
}

// Located is implemented by a Stage that needs to know where its pipeline is. The location must not change its results.
type Located interface {
	// SetDirs is called before Validate, with the absolute folders of the file that holds the stage's block and of the
	// pipeline. They differ for a stage in a module.
	SetDirs(block, pipeline string)
}
