package inspector

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/table"
)

// A comparison is the difference between a run and an earlier run or the lock.
type comparison struct {
	audit.Difference
	run      *history.Run
	was, now *audit.Lock
	// from is a run's number or "lock", and fromName is what readers call that side.
	from, fromName string
	// key identifies both sides in the cache.
	key string
}

// compare compares a run with from, which is a run's number, "lock", or "" for the last complete run before it.
func (v *View) compare(from string, run *history.Run) (c comparison, ok bool) {
	c.run, c.from = run, from
	if from == "lock" {
		c.was, _ = audit.Read(v.Paths.LockFile()) // the audit page says why it cannot be read
		c.fromName, c.now = filepath.Base(v.Paths.LockFile()), v.lockOf(run)
	} else {
		number, _ := strconv.Atoi(from)
		before := v.loadRun(number)
		if from == "" {
			before = v.lastCompleteBefore(run.Number)
		}
		if before != nil {
			c.from, c.fromName = strconv.Itoa(before.Number), "run "+strconv.Itoa(before.Number)
			v.ReadHistory(func(hist *history.History) (err error) {
				c.was, c.now, err = audit.FromRuns(before, run, hist.Store)
				return err
			})
		}
	}
	if c.was == nil || c.now == nil {
		return c, false
	}
	c.Difference, c.key = audit.Diff(c.was, c.now), c.was.ResultsDigest()+c.now.ResultsDigest()
	return c, true
}

// changesOf returns a row for each cell that changed in a stage, the largest change first.
func (v *View) changesOf(c comparison, s *audit.StageDiff) *table.Table {
	return view.Cached(v.View, "changes "+c.key+s.Name, func() (*table.Table, int64) {
		rows := table.New("item", "result", "row", "column", "change", "was", "now", "by")
		v.ReadHistory(func(hist *history.History) error {
			c.was.Values, c.now.Values = hist.Store, hist.Store
			for _, cell := range s.Cells() {
				var row, by any
				if cell.Row > 0 {
					row = cell.Row
				}
				was, now := cell.Shortened()
				a, wasNumber := was.(float64)
				if b, nowNumber := now.(float64); wasNumber && nowNumber {
					by = b - a
				}
				rows.Append(cell.Item.ID, cell.Item.Result, row, cell.Column, string(cell.Change), was, now, by)
			}
			return nil
		})
		return rows, 400 * int64(len(rows.Rows))
	})
}

func changeGrid(rows *table.Table) *view.Grid {
	// Items with no id, and stages with one result, would leave a column empty.
	names := slices.DeleteFunc(slices.Clone(rows.Columns), func(name string) bool {
		return slices.Equal(view.Distinct(rows, name), []string{""})
	})
	g := view.TableGrid("Changes", rows, names...)
	g.Sortable = false
	return g
}

// addDifference shows the largest changes in each stage, and links to the rest.
func (v *View) addDifference(c comparison) {
	const largest = 8
	if c.Incomplete {
		v.AddNote("Not all of the pipeline was run, so only what both have is compared.")
	}
	if c.Empty() {
		v.AddParagraph("good", view.Textf("Nothing differs between %s and run %d.", c.fromName, c.run.Number))
		return
	}
	v.AddParagraph("", view.Textf("From %s to run %d, with the largest changes first:", c.fromName, c.run.Number))
	v.AddVerbatim("Variables", strings.Join(c.Vars, "\n"))
	v.AddVerbatim("Outputs", strings.Join(c.Outputs, "\n"))
	v.AddVerbatim("Checks", strings.Join(c.Checks, "\n"))
	for _, s := range c.Stages {
		v.add("subsection", view.ShortName(s.Name))
		if s.Change != audit.Changed {
			v.AddNote("It was %s.", s.Change)
			continue
		}
		differing := console.Differing(len(s.Items), s.Compared(), s.Unnamed > 0)
		v.AddNote("%s", strings.Join(append([]string{differing}, s.KeyChanges...), "; "))
		if v.hasLongTable(c.run.Stage(s.Name)) && !v.InReport() {
			v.AddParagraph("note", view.Phrase{
				Text: "Compare it cell by cell", URL: v.URL(changesRoute(c, s.Name), true, view.WithQuery(nil, "from", c.from)),
			})
		} else if rows := v.changesOf(c, &s); len(rows.Rows) > 0 {
			v.AddGrid(changeGrid(view.FirstRows(rows, largest)))
			v.AddParagraph("note", view.Phrase{
				Text: fmt.Sprintf("Sort, filter and download its %s", console.Count(len(rows.Rows), "change")),
				URL:  v.URL(changesRoute(c, s.Name), true, view.WithQuery(nil, "from", c.from)),
			})
		}
	}
}

// hasLongTable reports whether a stage has a result that is one item, and takes too long to compare unasked.
func (v *View) hasLongTable(s *history.StageRun) bool {
	const longest = 2 << 20
	return s != nil && slices.ContainsFunc(view.ResultsOf(s), func(r view.StageResult) bool {
		return r.Items == 1 && v.ResultSize(r) > longest
	})
}

func changesRoute(c comparison, stageName string) string {
	return fmt.Sprintf("runs/%d/%s", c.run.Number, view.Slug(stageName))
}

// changesPage shows every cell that changed in one stage. rest is "STAGE", or "STAGE/changes.EXT" for a download.
func (v *View) changesPage(run *history.Run, rest string) {
	name, file, _ := strings.Cut(rest, "/")
	c, _ := v.compare(v.Query.Get("from"), run)
	s, ok := view.FindBySlug(v.View, c.Stages, func(s audit.StageDiff) string { return s.Name }, name)
	if !ok {
		return
	}
	key, rows := "changes "+c.key+s.Name, v.changesOf(c, &s)
	if file != "" {
		v.sendTable(file, key, rows)
		return
	}
	runPage := v.URL("runs/"+strconv.Itoa(run.Number), true, view.WithQuery(nil, "from", c.from))
	v.AddHeading("Changes in "+view.ShortName(s.Name), fmt.Sprintf("From %s to run %d.", c.fromName, run.Number),
		view.Phrase{Text: "Runs", URL: v.PageURL("runs")}, view.Phrase{Text: "Run " + strconv.Itoa(run.Number), URL: runPage})
	v.addTable(key, rows, changesRoute(c, s.Name)+"/changes", func(shown *table.Table, _ []int32) *view.Grid {
		return v.linkHeadings(changeGrid(shown))
	})
	v.AddNote("The largest changes come first. A number's change is measured against the largest value in its column.")
}
