// Package lang turns a pipeline file, with its modules and for_each sweeps, into a graph of decoded stages. It
// does not run stages or compute keys.
//
// Start with Load and the Pipeline that it returns. Load parses each file into declarations (document.go),
// evaluates them on demand (scope.go, lazy.go), and fills in each kind's parameter struct (decode.go).
package lang

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/provider"
	"github.com/flow/flow/table"
)

// A Pipeline is a loaded file. Disabled blocks are not in it.
type Pipeline struct {
	// File is absolute.
	File string
	// Vars holds every root variable's value in use, as one line of HCL.
	Vars map[string]string
	// Given names the variables whose values came from the caller, not from a default.
	Given []string
	// Nodes is in a stable order in which each node comes after its inputs.
	Nodes   []*Node
	Models  []*Model
	Outputs []*Output
	Checks  []*Check
	// Read lists, by absolute path, the files that loading read: HCL, variable files, file().
	// A shipped module is listed by its relative name, such as flow/shapes.hcl.
	Read []string
	// SourceDigest changes whenever any file or variable that loading read changes.
	SourceDigest string

	root *scope
}

// A Node is one instance of a corpus or stage block.
type Node struct {
	// Name is its address: corpus.stories, rate.prompt["plain"], module.m["x"].curve.main.
	Name string
	// Kind is "corpus" or the stage's kind.
	Kind    string
	Version int
	// Dir is the absolute folder of the file that holds the block.
	Dir   string
	Range hcl.Range

	// One of Source and Stage is set.
	Source stage.Source
	Stage  stage.Stage
	// Spec is the stage's Spec. Its Results is never empty, even for a corpus.
	Spec stage.Spec

	// Params holds the keyed parameters that differ from their defaults, as canonical one-line JSON. An input,
	// file or model nested in a parameter appears only as its Param name. A parameter that is itself an input,
	// file or model is left out.
	Params map[string]string
	// Defaults holds the defaults of the keyed parameters in the same form, to explain a change.
	Defaults map[string]string
	// Inputs are in field order; those of a map, in key order.
	Inputs []Input
	Files  []File
	Models []ModelUse
	Funcs  []Func

	GroupBy string
	// Join is "", "inner" or "left".
	Join         string
	AllowMissing bool
	Resources    Resources

	// pathAdvice is added to the error if a corpus's files are missing. It may be empty.
	pathAdvice string
	// header gives what Ref.Header returns. It is nil if the block has errors.
	header func(result string) stage.Header
}

// A Ref is one of a node's collections.
type Ref struct {
	Node *Node
	// Result is the name of one of Node.Spec.Results.
	Result string
	// Bare is true if the pipeline named only the stage, which means its first result.
	Bare bool
}

// An Input links a stage.Input parameter to a collection. Param is its handle, such as "input" or "inputs.left".
type Input struct {
	Param string
	Ref   Ref
	// Whole is true if every task gets all of the collection's items, and not only the one with its own id.
	Whole bool
}

// A File binds a stage.File to a file or folder that existed at load.
type File struct {
	Param  string
	Handle stage.File
	// Path is absolute.
	Path string
	// Named is true if the file's name is part of the cache key.
	Named bool
}

// A Model is one instance of a model block.
type Model struct {
	Name   string
	Config *stage.ModelConfig
	// Params holds the settings that identify the model, in the form of Node.Params.
	Params map[string]string
}

// A ModelUse links a stage.Model parameter to a model block. Param is its handle.
type ModelUse struct {
	Param string
	Model *Model
}

// IsLocal reports whether the model runs inside flow.
func (u ModelUse) IsLocal() bool { return provider.Describe(u.Model.Config.Provider).InProcess }

// An Output is an output block that has a path.
type Output struct {
	Name string
	// Path is absolute. Folder says that it was written with a final slash.
	Path   string
	Folder bool
	// Options is what Config.OutputOptions made, holding the block's other arguments.
	Options any
	// One of Ref and Value is set: a collection, or any other expression.
	Ref   *Ref
	Value Deferred
}

// A Check is a claim about results.
type Check struct {
	Name string
	// Condition gives a bool, and Message a string.
	Condition, Message Deferred
	// Source returns the condition as a lock pins it: on one line, with its locals and variables filled in.
	Source func() string
}

// A Deferred is an expression that may call rows(), and so waits for results.
type Deferred interface {
	// Needs lists every collection that Eval may ask for.
	Needs() []Ref
	// Eval returns a value of a type that a table cell can hold. A list of objects is returned as a *table.Table,
	// with its columns in the order in which they were written or read.
	Eval(rows func(Ref) (*table.Table, error)) (any, error)
}
