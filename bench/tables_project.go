package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// A tableProject is a folder with tables.hcl and a table of short rows.
type tableProject struct {
	dir         string
	rows, edits int
	// kept holds the texts of the rows that the pipeline keeps, if the project was made for prompts.
	kept []string
}

// A tableShape says how a project differs from the plain one.
type tableShape struct {
	// shuffled puts the rows in a random order, and not in that of their ids.
	shuffled, forPrompts bool
	// blocks are added to the pipeline.
	blocks string
}

func newTableProject(dir string, rows int, shape tableShape) (*tableProject, error) {
	p, random := &tableProject{dir: dir, rows: rows}, rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the a river night door light slowly found never storm quiet letter house road voice cold")
	genres := []string{"comic", "gothic", "mystery", "romance", "western"}
	ids := random.Perm(rows)
	if !shape.shuffled {
		slices.Sort(ids)
	}
	csv := []byte("id,text,genre,year,score\n")
	for _, id := range ids {
		var text []byte
		for range 7 {
			text = append(append(text, words[random.IntN(len(words))]...), ' ')
		}
		text = fmt.Append(text, id)
		score := float64(random.IntN(10_000)) / 100
		if id == rows/2 {
			score = 50 // the row that is edited must reach the output
		}
		if shape.forPrompts && score >= 20 {
			p.kept = append(p.kept, string(text))
		}
		genre, year := genres[random.IntN(len(genres))], 1800+random.IntN(200)
		csv = fmt.Appendf(csv, "r%d,%s,%s,%d,%g\n", id, text, genre, year, score)
	}
	pipeline, err := pipelines.ReadFile("tables.hcl")
	return p, cmp.Or(err, writeFile(p.path("rows.csv"), string(csv)),
		writeFile(p.path("tables.hcl"), string(pipeline)+shape.blocks))
}

func (p *tableProject) path(name string) string { return filepath.Join(p.dir, name) }

// editedID is the id of the row that edit changes.
func (p *tableProject) editedID() string { return fmt.Sprint("r", p.rows/2) }

// edit changes one cell to a text that it never had.
func (p *tableProject) edit() error {
	csv, err := os.ReadFile(p.path("rows.csv"))
	if err != nil {
		return err
	}
	p.edits++
	start := "\n" + p.editedID() + ","
	csv = bytes.Replace(csv, []byte(start), fmt.Appendf(nil, "%sedit %d ", start, p.edits), 1)
	return os.WriteFile(p.path("rows.csv"), csv, 0o666)
}

// checkSame fails unless some files in the project hold the same rows, in any order.
func (p *tableProject) checkSame(names ...string) error {
	var first *table.Table
	for _, name := range names {
		data, err := os.ReadFile(p.path(name))
		if err != nil {
			return err
		}
		rows, _, err := tabular.Read(name, data, tabular.Options{})
		if err != nil {
			return err
		}
		slices.SortFunc(rows.Rows, func(a, b []any) int { return table.Natural(table.Format(a[0]), table.Format(b[0])) })
		first = cmp.Or(first, rows)
		if len(rows.Rows) < p.rows/2 || !slices.Equal(first.Columns, rows.Columns) ||
			!slices.EqualFunc(first.Rows, rows.Rows, func(a, b []any) bool { return slices.EqualFunc(a, b, sameCell) }) {
			return fmt.Errorf("%s and %s differ", names[0], name)
		}
	}
	return nil
}

// sameCell allows numbers to differ in their last bit, since pandas does not read every decimal to the nearest float.
func sameCell(a, b any) bool {
	x, isNumber := a.(float64)
	if y, ok := b.(float64); isNumber && ok {
		return math.Abs(x-y) <= 1e-15*math.Abs(x)
	}
	return a == b
}
