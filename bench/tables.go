package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// tablePeers runs bench/tables/peer.py.
type tablePeers struct {
	*runner
	python, script string
}

func (s *runner) tablePeers() (tablePeers, error) {
	python := cmp.Or(os.Getenv("FLOW_BENCH_PYTHON"), "python3")
	if _, _, err := s.measure(".", python, "-c", "import duckdb, pandas, pyarrow"); err != nil {
		return tablePeers{}, fmt.Errorf("%w: install bench/tables/requirements.txt for %s, or set FLOW_BENCH_PYTHON",
			errSkipped, python)
	}
	script, err := filepath.Abs("bench/tables/peer.py")
	return tablePeers{s, python, script}, err
}

// compareCold times flow from an empty store, then pandas and DuckDB, and checks that they give the same rows.
func (s tablePeers) compareCold(p *tableProject, name string, repeats int, args ...string) ([]cost, error) {
	peer := func(tool string) func() (cost, error) {
		return func() (cost, error) {
			syncDisks()
			took, _, err := s.measure(p.dir, append([]string{s.python, s.script, tool}, args...)...)
			return took, err
		}
	}
	costs, err := compare(repeats, func() (cost, error) {
		for _, name := range []string{".flow", "flow.csv", "flow.xlsx", "flow.parquet"} {
			if err := os.RemoveAll(p.path(name)); err != nil {
				return cost{}, err
			}
		}
		syncDisks()
		return s.runFlow(p.dir, "tables.hcl", anyTasks)
	}, peer("pandas"), peer("duckdb"))
	if err != nil {
		return nil, err
	}
	s.row(name+": flow, cold", costs[0])
	s.row(name+": pandas", costs[1])
	s.row(name+": DuckDB", costs[2])
	return costs, p.checkSame("flow.csv", "pandas.csv", "duckdb.csv")
}

// timeEdit times flow after an edit to one cell.
func (s *runner) timeEdit(p *tableProject, repeats int) (cost, error) {
	costs, err := compare(repeats, func() (cost, error) {
		if err := p.edit(); err != nil {
			return cost{}, err
		}
		syncDisks()
		return s.runFlow(p.dir, "tables.hcl", anyTasks)
	})
	if err != nil {
		return cost{}, err
	}
	return costs[0], nil
}

const moreOutputs = `
output "more" {
  for_each = toset(["xlsx", "parquet"])
  value    = table.all
  path     = "flow.${each.key}"
}
`

// tables passes a million rows through select, label and table, and has pandas and DuckDB do the same.
func tables(s *runner) error {
	peers, err := s.tablePeers()
	if err != nil {
		return err
	}
	repeats := min(s.repeats, 3)
	p, err := newTableProject(filepath.Join(s.dir, "sorted"), s.size(1_000_000), tableShape{})
	if err != nil {
		return err
	}
	s.waitForDisk()
	s.header()
	name := fmt.Sprint(p.rows, " rows")
	cold, err := peers.compareCold(p, name, repeats)
	if err != nil {
		return err
	}
	idle, err := compare(s.repeats, func() (cost, error) { return s.runFlow(p.dir, "tables.hcl", 0) })
	if err != nil {
		return err
	}
	s.row(name+": flow, nothing changed", idle[0])
	edited, err := s.timeEdit(p, repeats)
	if err != nil {
		return err
	}
	s.row(name+": flow, one cell edited", edited)
	if _, _, err := s.measure(p.dir, peers.python, peers.script, "duckdb"); err != nil {
		return err
	}
	if err := cmp.Or(p.checkSame("flow.csv", "duckdb.csv"), os.RemoveAll(p.dir), peers.otherShapes()); err != nil {
		return err
	}
	s.checkTargets(
		atMost("cold: flow's time over pandas's", ratio(cold[0].wall, cold[1].wall), 1),
		atMost("cold: memory, in MB", megabytes(cold[0].memory), 1000),
		atLeast("one cell edited: pandas's time over flow's", ratio(cold[1].wall, edited.wall), 2),
		atMost("nothing changed, in ms", 1000*idle[0].wall.Seconds(), 100))
	return nil
}

// otherShapes times a table whose rows are out of order, and one that is written in three formats.
func (s tablePeers) otherShapes() error {
	p, err := newTableProject(filepath.Join(s.dir, "shuffled"), s.size(1_000_000), tableShape{shuffled: true})
	if err != nil {
		return err
	}
	name := fmt.Sprint(p.rows, " shuffled rows")
	if _, err := s.compareCold(p, name, 1); err != nil {
		return err
	}
	edited, err := s.timeEdit(p, 1)
	if err := cmp.Or(err, os.RemoveAll(p.dir)); err != nil {
		return err
	}
	s.row(name+": flow, one cell edited", edited)

	p, err = newTableProject(filepath.Join(s.dir, "formats"), s.size(300_000), tableShape{blocks: moreOutputs})
	if err != nil {
		return err
	}
	name = fmt.Sprint(p.rows, " rows to CSV, Parquet and, in flow alone, xlsx")
	if _, err := s.compareCold(p, name, 1, "parquet"); err != nil {
		return err
	}
	if err := p.checkSame("flow.csv", "flow.xlsx", "flow.parquet", "pandas.parquet", "duckdb.parquet"); err != nil {
		return err
	}
	if edited, err = s.timeEdit(p, 1); err == nil {
		s.row(name+": flow, one cell edited", edited)
	}
	return err
}
