package tabular

import "errors"

// A batch is full at this many records, or bytes of text.
const (
	batchRecords = 1024
	batchBytes   = 256 << 10
)

// A batch holds records on their way from one goroutine to another.
type batch struct {
	records []record
	// cells is the memory of the records' cells, and size the length of their texts.
	cells []string
	size  int
}

func (b *batch) add(r record) {
	first := len(b.cells)
	b.cells = append(b.cells, r.cells...)
	b.records = append(b.records, record{r.line, b.cells[first:len(b.cells):len(b.cells)]})
	for _, cell := range r.cells {
		b.size += 1 + len(cell)
	}
}

var errAbandoned = errors.New("the records are no longer wanted")

// readAhead is each(visit), except that each runs on a goroutine of its own. Splitting a file into records takes about
// as long as looking at them, so this nearly halves the time.
func readAhead(each func(visit func(record) error) error, visit func(record) error) error {
	const batches = 3
	full, empty := make(chan *batch, batches), make(chan *batch, batches)
	for range batches - 1 {
		empty <- &batch{}
	}
	var readErr, visitErr error
	go func() {
		defer close(full)
		b := &batch{}
		readErr = each(func(r record) error {
			if b.add(r); len(b.records) < batchRecords && b.size < batchBytes {
				return nil
			}
			full <- b
			if b = <-empty; b == nil {
				return errAbandoned
			}
			return nil
		})
		if b != nil {
			full <- b
		}
	}()
	for b := range full {
		for i := 0; i < len(b.records) && visitErr == nil; i++ {
			visitErr = visit(b.records[i])
		}
		if visitErr != nil {
			empty <- nil
			continue
		}
		b.records, b.cells, b.size = b.records[:0], b.cells[:0], 0
		empty <- b
	}
	if visitErr != nil {
		return visitErr
	}
	return readErr
}
