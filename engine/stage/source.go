package stage

import "context"

// A SourceKind is what decodes corpus blocks.
type SourceKind struct {
	// Version is in the key of every listing and every prepared item.
	Version      int
	Summary, Doc string
	// New returns a pointer to the parameter struct, tagged as a Stage's is.
	// Its paths are plain strings, relative to the Reader's Dir.
	New func() Source
}

// A Source turns files into a collection in three steps, each skipped when what
// it reads has not changed. It may be a Validator.
type Source interface {
	// Files lists every local file that Entries will read, with forward slashes.
	// It is called in every run, and should not do more than look at names and a manifest.
	Files(dir string) ([]string, error)
	// Entries gives the items, in any order, on the calling goroutine. The engine
	// refuses an unsafe id, and two entries with one id. An error fails the whole corpus.
	Entries(ctx context.Context, files Reader, add func(Entry) error) error
	// Prepare turns an entry's raw value into the item's. It must depend on its
	// arguments alone, not on the Source's parameters.
	Prepare(raw Value, recipe string) (Value, error)
}

// A Rooted Source says where Files will look, so that a pipeline from an archive can be kept within it.
type Rooted interface {
	// Roots are files and folders, named as Files would name them.
	Roots() []string
}

// An Entry is an item before it is prepared.
type Entry struct {
	ID     string
	Labels map[string]string
	// Origin is the file that it came from, as Files named it, or its URL. Line may be 0.
	Origin string
	Line   int
	Value  Value
	// Recipe says what Prepare is to do. If it is empty, Value is the item's as it is.
	Recipe string
	// Err fails this item alone.
	Err error
}

// A Reader gives a Source its files. It may be called from several goroutines.
type Reader interface {
	// Dir is the folder of the pipeline file that holds the corpus block.
	Dir() string
	// Snapshot returns the bytes of a file that Files listed, or why it could not be read.
	Snapshot(name string) (Value, error)
	// Download returns what fetch once gave under this name, and calls it only the first time.
	// A name of the form sha256:HEX promises that digest.
	Download(name string, fetch func() ([]byte, error)) (Value, error)
	// Offline says that the user forbade the network.
	Offline() bool
	Warn(format string, args ...any)
}
