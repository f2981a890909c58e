package tests

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/engine"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/gc"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/table"
)

// chunkedPipeline has a stage of each sort that the scheduler treats in its own way on a large input.
const chunkedPipeline = `
corpus "rows" { table = "rows.csv" }
stage "select" "kept" {
  input = corpus.rows
  where = labels.score >= 20
}
stage "label" "era" {
  input = select.kept
  set   = { era = labels.score < 60 ? "low" : "high", note = lookup(labels, "note", null) == null ? null : "noted" }
}
stage "costly" "upper" { input = label.era }
stage "label" "aligned" {
  input = label.era
  using = costly.upper
  set   = { upper = text }
}
stage "label" "unaligned" {
  input = corpus.rows
  using = costly.upper
  join  = "inner"
  set   = { upper = text }
}
stage "costly" "parts" {
  input  = select.kept.rest
  splits = true
}
stage "select" "top" {
  input = label.aligned
  rank  = labels.score
  count = 3
}
stage "table" "rows" {
  input   = label.aligned
  derive  = { double = 2 * row.score }
  filter  = row.score != 50
  columns = ["id", "text", "upper", "era", "note", "double"]
}
stage "table" "eras" {
  input     = label.unaligned
  derive    = { high = row.score >= 60 }
  by        = ["high"]
  summarise = { n = length(rows) }
}
output "rows" {
  value = table.rows
  path  = "out/rows.csv"
}
output "eras" {
  value = table.eras
  path  = "out/eras.csv"
}
output "parts" {
  value = costly.parts
  path  = "out/parts.csv"
}
output "labelled" {
  value  = label.era
  labels = ["note", "score"]
  path   = "out/labelled.csv"
}
output "top" {
  value = select.top
  path  = "out/top.csv"
}
`

// A costly stage stands for one that must never do the same work twice.
type costly struct {
	Input  stage.Input `flow:"input,required" doc:"The texts."`
	Splits bool        `flow:"splits" doc:"Give each text twice, as two parts."`
	done   *sync.Map
}

func (c *costly) Spec() stage.Spec { return stage.Spec{Splits: c.Splits} }

func (c *costly) Run(_ context.Context, t stage.Task) error {
	text, err := stage.TextOf(t, c.Input)
	if err != nil {
		return err
	}
	if _, twice := c.done.LoadOrStore(fmt.Sprint(c.Splits, text), true); twice {
		return fmt.Errorf("ran twice on %q", text)
	}
	value := stage.FromText(strings.ToUpper(text))
	if !c.Splits {
		return t.Emit(stage.Main, stage.Item{Value: value})
	}
	return cmp.Or(t.Emit(stage.Main, stage.Item{ID: "1", Value: value}),
		t.Emit(stage.Main, stage.Item{ID: "2", Value: value}))
}

type tableRow struct {
	id, text, note string
	score          int
}

// A chunkedProject runs chunkedPipeline in one folder.
type chunkedProject struct {
	dir  string
	done sync.Map
}

func (p *chunkedProject) run(t *testing.T, rows []tableRow) *engine.Report {
	t.Helper()
	var csv strings.Builder
	csv.WriteString("id,text,score,note\n")
	for _, r := range rows {
		fmt.Fprintf(&csv, "%s,%s,%d,%s\n", r.id, r.text, r.score, r.note)
	}
	must(t, os.WriteFile(filepath.Join(p.dir, "rows.csv"), []byte(csv.String()), 0o666))
	must(t, os.WriteFile(filepath.Join(p.dir, "flow.hcl"), []byte(chunkedPipeline), 0o666))
	kinds := config()
	kinds.Kinds = append(kinds.Kinds, stage.Kind{
		Name: "costly", Version: 1, New: func() stage.Stage { return &costly{done: &p.done} },
	})
	project, err := p.paths(t).Load(kinds)
	must(t, err)
	report, err := project.Run(t.Context(), engine.RunOptions{})
	must(t, err)
	for _, s := range report.Stages {
		if s.Failed+s.Skipped > 0 || report.Status != history.Complete {
			t.Fatalf("the run is %s, and %s has %+v: %v", report.Status, s.Name, s.Counts, s.Failures)
		}
	}
	return report
}

func (p *chunkedProject) paths(t *testing.T) engine.Paths {
	paths, err := engine.Locate(filepath.Join(p.dir, "flow.hcl"), "")
	must(t, err)
	return paths
}

// expectedOutputs works the outputs out without flow.
func expectedOutputs(rows []tableRow) map[string]string {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b tableRow) int { return table.Natural(a.id, b.id) })
	lines, parts, eras := []string{"id,text,upper,era,note,double\n"}, map[string]string{}, map[bool]int{}
	var kept []tableRow
	labelled := []string{"id,note,score,text\n"}
	for _, r := range rows {
		upper := strings.ToUpper(r.text)
		if r.score < 20 {
			parts[r.id+"/1"], parts[r.id+"/2"] = upper, upper
			continue
		}
		kept = append(kept, r)
		eras[r.score >= 60]++
		if r.note != "" {
			r.note = "noted"
		}
		labelled = append(labelled, fmt.Sprintf("%s,%s,%d,%s\n", r.id, r.note, r.score, r.text))
		if era := map[bool]string{true: "low", false: "high"}[r.score < 60]; r.score != 50 {
			lines = append(lines, fmt.Sprintf("%s,%s,%s,%s,%s,%d\n", r.id, r.text, upper, era, r.note, 2*r.score))
		}
	}
	slices.SortStableFunc(kept, func(a, b tableRow) int { return a.score - b.score })
	top := map[string]string{}
	for _, r := range kept[:3] {
		top[r.id] = r.text
	}
	texts := func(byID map[string]string) string {
		csv := []string{"id,text\n"}
		for _, id := range slices.SortedFunc(maps.Keys(byID), table.Natural) {
			csv = append(csv, id+","+byID[id]+"\n")
		}
		return strings.Join(csv, "")
	}
	return map[string]string{
		"rows.csv": strings.Join(lines, ""), "parts.csv": texts(parts), "top.csv": texts(top),
		"labelled.csv": strings.Join(labelled, ""),
		"eras.csv":     fmt.Sprintf("high,n\nfalse,%d\ntrue,%d\n", eras[false], eras[true]),
	}
}

// TestEditsToALargeTable checks never stale and never twice, on a table of several chunks.
func TestEditsToALargeTable(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(20, 1))
	made := 0
	newRow := func() tableRow {
		made++
		// The parts of r7 sort after r7-12, so a stage that splits gives its items out of order.
		r := tableRow{id: fmt.Sprintf("r%d", made), text: fmt.Sprintf("text %d", made), score: random.IntN(100)}
		if made%2 == 0 {
			r.id = fmt.Sprintf("r%d-%d", random.IntN(made), made)
		}
		if made%97 == 0 {
			r.text += strings.Repeat(" long", 300) // too long to be inline
		}
		return r
	}
	var rows []tableRow
	for range 3000 {
		rows = append(rows, newRow())
	}
	rows[0].note, rows[0].score = "rare", 30
	anyRow := func() int { return 1 + random.IntN(len(rows)-1) }
	edits := []struct {
		name string
		edit func()
	}{
		{"first", func() {}},
		{"a text", func() { rows[anyRow()].text += " edited" }},
		{"scores", func() { rows[anyRow()].score, rows[anyRow()].score = 5, 95 }},
		{"a rare label", func() { rows[anyRow()].note = "rare" }},
		{"an insertion", func() { rows = slices.Insert(rows, anyRow(), newRow(), newRow(), newRow()) }},
		{"a deletion", func() { at := anyRow(); rows = slices.Delete(rows, at, min(len(rows), at+400)) }},
		{"an id", func() { rows[anyRow()].id = newRow().id }},
		{"sorting", func() {
			slices.SortFunc(rows, func(a, b tableRow) int { return table.Natural(a.id, b.id) })
		}},
		{"a text in the sorted table", func() { rows[anyRow()].text += " edited" }},
		{"a row out of order", func() { rows = append(rows, tableRow{id: "a", text: "last", score: 70}) }},
		{"a shuffle", func() {
			random.Shuffle(len(rows)-1, func(i, j int) { rows[i+1], rows[j+1] = rows[j+1], rows[i+1] })
		}},
		{"too few for chunks", func() { rows = rows[:900]; rows[0].note, rows[0].score = "rare", 30 }},
		{"chunks again", func() {
			for range 700 {
				rows = append(rows, newRow())
			}
		}},
	}
	p := &chunkedProject{dir: t.TempDir()}
	for i, e := range edits {
		e.edit()
		report := p.run(t, rows)
		for name, want := range expectedOutputs(rows) {
			if got, _ := os.ReadFile(filepath.Join(p.dir, "out", name)); string(got) != want {
				t.Fatalf("after %s, %s has %d bytes and should have %d:\n%.400s", e.name, name, len(got), len(want), got)
			}
		}
		if s := report.Stage("select.kept"); e.name == "a text" && (s.Ran == 0 || s.Cached == 0) ||
			(e.name == "sorting" || e.name == "a shuffle") && s.Ran > 0 {
			t.Errorf("after %s, select.kept has %+v", e.name, s.Counts)
		}
		if i%4 != 0 || i == 0 {
			continue
		}
		for j, cold := range (&chunkedProject{dir: t.TempDir()}).run(t, rows).Stages {
			if !slices.Equal(cold.Results, report.Stages[j].Results) {
				t.Errorf("after %s, %s is not what a cold run gives", e.name, cold.Name)
			}
		}
		// What gc keeps must be enough for the next edit. It drops the work on rows that are gone.
		_, err := p.paths(t).CollectGarbage(t.Context(), gc.Policy{})
		must(t, err)
		current := map[string]bool{}
		for _, r := range rows {
			current[fmt.Sprint(r.score < 20, r.text)] = true
		}
		p.done.Range(func(work, _ any) bool {
			if !current[work.(string)] {
				p.done.Delete(work)
			}
			return true
		})
	}
}
