package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// worker charges a whole cold run to its items: reading, keying and storing them as well as the exchange.
func worker(s *session) error {
	items := s.size(10_000)
	var table strings.Builder
	table.WriteString("id,text\n")
	for i := range items {
		fmt.Fprintf(&table, "%d,This is text number %[1]d.\n", i)
	}
	if err := errors.Join(writeFile(filepath.Join(s.dir, "texts.csv"), table.String()), copyPipeline("worker.hcl", s.dir)); err != nil {
		return err
	}
	s.settle()
	cold, err := s.runFlow(s.dir, "worker.hcl", items)
	if err != nil {
		return err
	}
	s.header()
	s.row("cold", cold)
	s.judge(atMost("CPU time an item, in ms", 1000*cold.cpu.Seconds()/float64(items), 1))
	return nil
}
