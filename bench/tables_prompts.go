package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/llm/llmtest"
	"github.com/flow/flow/store"
)

const promptBlocks = `
model "coder" {
  provider = "openai"
  name     = "scripted"
  base_url = %q
}

stage "prompt" "topic" {
  input  = label.era
  model  = model.coder
  prompt = "What is this about? ${text}"
  fields = { topic = ["weather", "travel", "home"] }
}

stage "table" "topics" {
  input   = prompt.topic
  columns = ["id", "era", "topic"]
}

output "topics" {
  value = table.topics
  path  = "topics.csv"
}
`

// tablePrompts adds a prompt stage to the job of tables, and replays its replies at two sizes.
func tablePrompts(s *runner) error {
	server := llmtest.New(func(llmtest.Call) llmtest.Answer { return llmtest.Answer{Content: `{"topic":"weather"}`} })
	defer server.Close()
	shape := tableShape{forPrompts: true, blocks: fmt.Sprintf(promptBlocks, server.URL)}
	model, err := s.recordOneCall(shape)
	if err != nil {
		return err
	}
	var p *tableProject
	var cold, edited [2]cost
	s.header()
	for i, rows := range []int{s.size(100_000), s.size(1_000_000)} {
		if p, err = newTableProject(filepath.Join(s.dir, fmt.Sprint(i)), rows, shape); err != nil {
			return err
		}
		if err := model.writeCalls(p); err != nil {
			return err
		}
		kept := len(p.kept)
		p.kept = nil // Their memory would count as flow's.
		s.waitForDisk()
		if cold[i], err = s.runCalls(p.dir, 0, kept, "run", "tables.hcl"); err != nil {
			return err
		}
		s.row(fmt.Sprintf("%d rows, cold, with %d replies replayed", rows, kept), cold[i])
		if err := p.edit(); err != nil {
			return err
		}
		syncDisks()
		if edited[i], err = s.runCalls(p.dir, 1, 0, "run", "tables.hcl"); err != nil {
			return err
		}
		s.row(fmt.Sprintf("%d rows, one cell edited, with one live call", rows), edited[i])
		if topics, _ := os.ReadFile(p.path("topics.csv")); bytes.Count(topics, []byte(",weather\n")) != kept {
			return errors.New("topics.csv lacks some replies")
		}
	}
	slowest, err := s.timeInspector(p)
	s.checkTargets(
		atMost("cold: memory, in MB", megabytes(cold[1].memory), 1500),
		atMost("an edit's time over the cold time", ratio(edited[1].wall, cold[1].wall), 0.1),
		atMost("cold: growth in time", ratio(cold[1].wall, cold[0].wall), 11),
		atMost("cold: growth in memory", float64(cold[1].memory)/float64(cold[0].memory), 11),
		atMost("one cell edited: growth in time", ratio(edited[1].wall, edited[0].wall), 11),
		atMost("the slowest page's first request, in ms", 1000*slowest.Seconds(), 300))
	return err
}

// A modelCall is a real call, from which others are made up. Making a million live calls would take too long.
type modelCall struct {
	calls.Entry
	// text is the row's text in the prompt. header and line are the lines of the calls file.
	text, header, line string
}

func (s *runner) recordOneCall(shape tableShape) (call modelCall, err error) {
	p, err := newTableProject(filepath.Join(s.dir, "one"), 1, shape)
	if err != nil {
		return call, err
	}
	for _, command := range []string{"run", "lock"} {
		if _, _, err := s.measure(p.dir, s.flow, command, "tables.hcl"); err != nil {
			return call, err
		}
	}
	st, err := store.Open(s.ctx, p.path(".flow"), store.Options{})
	if err != nil {
		return call, err
	}
	entries, listErr := calls.List(st, p.path("tables.calls.jsonl"))
	file, readErr := os.ReadFile(p.path("tables.calls.jsonl"))
	if err := cmp.Or(listErr, readErr, st.Close()); err != nil {
		return call, err
	}
	call.Entry, call.text = entries[0], p.kept[0]
	call.header, call.line, _ = strings.Cut(string(file), "\n")
	return call, nil
}

// writeCalls writes a calls file with a reply for each row that the project keeps.
func (c modelCall) writeCalls(p *tableProject) error {
	message := &c.Request.Chat.Messages[len(c.Request.Chat.Messages)-1]
	prompt, lines := message.Content, make([]string, len(p.kept))
	defer func() { message.Content = prompt }()
	for i, text := range p.kept {
		message.Content = strings.Replace(prompt, c.text, text, 1)
		key, err := c.Request.Key()
		if err != nil {
			return err
		}
		lines[i] = strings.Replace(c.line, c.Key.String(), key.String(), 1)
	}
	slices.Sort(lines)
	return writeFile(p.path("tables.calls.jsonl"), c.header+"\n"+strings.Join(lines, ""))
}

// timeInspector times the first request for each page after the server starts, and returns the longest time.
func (s *runner) timeInspector(p *tableProject) (slowest time.Duration, _ error) {
	id, middle := p.editedID(), fmt.Sprint("?page=", p.rows/200)
	s.printf("\n| page | first request | second request |\n|---|--:|--:|\n")
	for _, page := range []struct{ path, wantText string }{
		{"pipeline", "prompt.topic"},
		{"runs", "rows.csv"},
		{"runs/2", "edit 1"},
		{"stages/corpus.rows", "changed"},
		{"stages/select.kept", "changed"},
		{"stages/prompt.topic", "weather"},
		{"stages/table.all", "share"},
		{"tables/corpus.rows" + middle, "genre"},
		{"tables/prompt.topic" + middle, "weather"},
		{"tables/table.all" + middle, "share"},
		{"items/label.era/" + id, "edit 1"},
		{"items/prompt.topic/" + id, "What is this about? edit 1"},
	} {
		times, _, err := s.request(p.path("tables.hcl"), page.path, page.wantText, 2)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", page.path, err)
		}
		s.printf("| %s | %s | %s |\n", page.path, seconds(times[0]), seconds(times[1]))
		slowest = max(slowest, times[0])
	}
	return slowest, nil
}
