package stage

// Parameter types that the engine resolves.
type (
	// An Input is a collection: a corpus or a stage's result. It holds a handle
	// to give to Task.Items, and is empty when unset. Its items are keyed by content.
	Input string

	// A File is a lexicon, prompt, script or folder, as the pipeline wrote it. It
	// is keyed by its contents and extension, and by its name only if tagged "named".
	File string

	// A Path is a place on this machine, such as a folder of programs. The engine
	// makes it absolute, and never keys or reads it.
	Path string

	// An Expr is an expression left for the stage to evaluate, over the variables
	// that its field's `vars` tag lists. It holds canonical source, in which
	// everything else has been replaced by its value.
	Expr string

	// A Model is a model block. It holds a handle, and is keyed by the model's identity.
	Model string

	// A Func is a chain of per-item stages that starts at one whose Spec says Argument. The
	// pipeline names the chain's last result. It holds a handle to give to Task.Call, and is keyed
	// by all that its stages are. As a Model, the handle names the first model that they use.
	Func string
)

// A Sweep takes several collections: a list, a map, or a stage or module with for_each.
type Sweep []Instance

// An Instance is one collection of a Sweep.
type Instance struct {
	// Key is its key in the map or sweep, or its position from 1 in a list.
	Key string
	// Fields are the plain attributes of the for_each value that made it.
	Fields map[string]string
	Input  Input
}
