package chunk

// This file holds the interfaces through which the built-in corpus and kinds exchange chunks with the engine.

// Rows are the entries that a source made from consecutive rows of one table. Their values are inline, whatever their
// size. If the table is in the order of its ids, Rows that end where Ends says are stored without being sorted.
type Rows struct {
	*Chunk
	// Origin and Recipe are as in a stage.Entry. Lines holds the line of each row.
	Origin, Recipe string
	Lines          []int
}

// A Sink is a stage.Reader that takes many entries at once, which spares a source a map for each row.
type Sink interface {
	AddRows(Rows) error
}

// A Gatherer is a gathering stage that can read a large input in chunks. The engine keys its task by whole chunks, so
// an edit to a label that it does not use runs it again. It must therefore be cheap.
type Gatherer interface {
	GathersChunks()
}

// A Source is a stage.Task that gives a Gatherer its input in chunks.
type Source interface {
	// Chunks returns an input's chunks in id order, and the sorted names of those of its labels that the task may
	// read. It returns no chunks if the input is not kept in chunks. No item is a placeholder.
	Chunks(input string) (chunks []Stored, labels []string)
}

// A Stored chunk is read only when it is needed.
type Stored interface {
	// Digest is equal for chunks with equal items.
	Digest() string
	Load() (*Chunk, error)
	// Bytes returns the bytes of one of the chunk's values.
	Bytes(Value) ([]byte, error)
}

// A TableSource is a stage.Source that may only parse its file, and then makes no item of the file itself. The engine
// does not copy such a file into the store if it is large.
type TableSource interface {
	ParsesTable() bool
}
