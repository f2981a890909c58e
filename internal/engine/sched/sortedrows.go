package sched

import (
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/table"
)

// sortedRows stores a table's rows while they are read, for as long as they come in id order and need no preparing. Most
// tables are sorted, and are then never held in memory. If a later row breaks the order, the chunks are loaded again.
type sortedRows struct {
	corpus *corpusRun
	// needsSorting means that the entries have to be sorted and cut after all.
	needsSorting bool
	// waiting holds the first blocks, until it is certain that the corpus is large.
	waiting []*entryBlock
	rows    int
	lastID  string
	// lastWasShort means that the last block stopped short of a chunk's end, which only the table's last may.
	lastWasShort bool

	storing errgroup.Group
	buffers sync.Pool
}

// complete reports whether every block has been stored as a part.
func (s *sortedRows) complete() bool { return !s.needsSorting && s.rows >= chunk.Large }

func (s *sortedRows) add(block *entryBlock) {
	if s.needsSorting = s.needsSorting || !s.isNextChunk(block); s.needsSorting {
		return
	}
	s.lastID, s.rows, s.waiting = block.ID(block.Len()-1), s.rows+block.Len(), append(s.waiting, block)
	s.lastWasShort = !chunk.Ends(block.Len(), s.lastID)
	for ; s.rows >= chunk.Large && len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		block := s.waiting[0]
		s.storing.Go(func() error { return s.store(block) })
	}
}

// isNextChunk reports whether a block is the chunk that sorting and cutting the entries so far would give.
func (s *sortedRows) isNextChunk(block *entryBlock) bool {
	last := s.lastID
	for i := range block.Len() {
		if table.Natural(last, block.ID(i)) >= 0 || chunk.Ends(i, last) {
			return false
		}
		last = block.ID(i)
	}
	return !s.lastWasShort && block.details[0].recipe == ""
}

func (s *sortedRows) store(block *entryBlock) error {
	buffer, ok := s.buffers.Get().(*[]entry)
	if !ok {
		buffer = new([]entry)
	}
	defer s.buffers.Put(buffer)
	entries, err := block.appendEntries((*buffer)[:0])
	if *buffer = entries; err != nil {
		return err
	}
	block.part = &part{}
	block.read, err = s.corpus.storeOrKeyPart(block.part, entries, block.Chunk)
	block.Chunk = nil
	return err
}
