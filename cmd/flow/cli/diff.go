package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
)

type diffDocument struct {
	From string `json:"from"`
	To   string `json:"to"`
	audit.Difference
}

func (a *app) diffCommand() *cobra.Command {
	items, cells := positive(5), positive(3)
	cmd := &cobra.Command{
		Use:   "diff [FILE] [FROM [TO]]",
		Short: "Show what differs between two runs or locks, down to the cell",
		Long: `Compare two runs or locks. FROM and TO are each a run number from "flow log", a lock file, or the word "lock" for the
pipeline's own lock. By default, TO is the last run, and FROM is the complete run before it.
Changed cells are shown if the store or the lock still has both the old and the new value.`,
		Example: `  flow diff study.hcl
  flow diff study.hcl 3 7
  flow diff study.hcl lock
  flow diff submitted.lock revised.lock`,
		Args: cobra.MaximumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, sides, err := a.diffPaths(args)
			if err != nil {
				return err
			}
			var diff diffDocument
			if err := withHistory(cmd, paths, func(hist *history.History) error {
				from, to, err := diffSides(paths, hist, sides, &diff)
				if err != nil {
					return err
				}
				diff.Difference = audit.Diff(from, to)
				for i := range diff.Stages {
					diff.Stages[i].KeepLargest(int(items), int(cells))
				}
				return nil
			}); err != nil {
				return err
			}
			return a.print(diff, func() { a.printDiff(diff, int(items)) })
		},
	}
	cmd.Flags().Var(&items, "items", "show the `N` items of each stage that changed most")
	cmd.Flags().Var(&cells, "cells", "show the `N` cells of each item that changed most")
	return cmd
}

// diffPaths finds the pipeline for flow diff. Two lock files need none, though a store beside the second may hold
// their values.
func (a *app) diffPaths(args []string) (engine.Paths, []string, error) {
	if len(args) > 0 && filepath.Ext(args[0]) == ".lock" {
		paths, err := a.locate(strings.TrimSuffix(args[len(args)-1], ".lock") + ".hcl")
		if len(args) == 1 {
			paths, _, err = a.paths(nil)
		}
		return paths, args, err
	}
	return a.paths(args)
}

// diffSides returns the two runs or locks to compare, both as locks, and puts their names in diff.
func diffSides(
	paths engine.Paths, hist *history.History, sides []string, diff *diffDocument,
) (from, to *audit.Lock, err error) {
	if len(sides) > 2 {
		return nil, nil, engine.Usagef("name at most two runs or locks")
	}
	// An empty side was not given, and gets its default.
	sides = append(sides, "", "")
	if sides[0] == "" {
		if err := hist.Backwards(func(run *history.Run) bool {
			if run.Number < hist.Last && run.Status == history.Complete {
				sides[0] = strconv.Itoa(run.Number)
			}
			return sides[0] == ""
		}); err != nil {
			return nil, nil, err
		}
		if _, err := os.Stat(paths.LockFile()); err == nil {
			sides[0] = cmp.Or(sides[0], "lock")
		}
		if sides[0] == "" {
			return nil, nil, engine.Usagef("there is no earlier run or lock to compare with")
		}
	}
	sides[1] = cmp.Or(sides[1], strconv.Itoa(hist.Last))
	if before, after := namedRun(hist, sides[0]), namedRun(hist, sides[1]); before != nil && after != nil {
		diff.From, diff.To = "run "+sides[0], "run "+sides[1]
		return audit.FromRuns(before, after, hist.Store)
	}
	if from, diff.From, err = diffSide(paths, hist, sides[0]); err != nil {
		return nil, nil, err
	}
	to, diff.To, err = diffSide(paths, hist, sides[1])
	return from, to, err
}

// namedRun returns the run that a side names, or nil. diffSide says what is wrong with a side that names none.
func namedRun(hist *history.History, side string) *history.Run {
	number, _ := strconv.Atoi(side)
	run, _ := hist.Run(number)
	return run
}

func diffSide(paths engine.Paths, hist *history.History, side string) (_ *audit.Lock, name string, _ error) {
	if number, err := strconv.Atoi(side); err == nil {
		run, err := runByNumber(hist, number)
		if err != nil {
			return nil, "", err
		}
		lock, err := audit.FromRun(run, hist.Store)
		return lock, "run " + side, err
	}
	if side == "lock" {
		side = displayPath(paths.LockFile())
	}
	lock, err := audit.Read(side)
	if err != nil {
		return nil, "", engine.Usagef("%w", err)
	}
	lock.UseStore(hist, hist.Store)
	return lock, side, nil
}

func (a *app) printDiff(diff diffDocument, shownItems int) {
	if diff.Incomplete {
		a.err.Warnf("not all of the pipeline was run, so only what both %s and %s have is compared", diff.From, diff.To)
	}
	if diff.Empty() {
		a.out.Printf("Nothing differs between %s and %s.", diff.From, diff.To)
		return
	}
	line := func(format string, args ...any) { a.out.Printf("%s", console.Printable(fmt.Sprintf(format, args...))) }
	a.out.Printf("From %s to %s:", diff.From, diff.To)
	for _, change := range diff.Vars {
		line("var.%s", change)
	}
	for _, s := range diff.Stages {
		name := a.out.Paint(console.Bold, s.Name)
		if s.Change != audit.Changed {
			a.out.Printf("%s %s", name, s.Change)
			continue
		}
		a.out.Printf("%s: %s", name, console.Differing(len(s.Items), s.Compared(), s.Unnamed > 0))
		for _, change := range s.KeyChanges {
			line("  %s", change)
		}
		for _, it := range s.Items[:min(shownItems, len(s.Items))] {
			line("  %s", strings.Join(strings.Fields(it.Result+" "+it.ID+" "+string(it.Change)), " "))
			for _, cell := range it.Cells {
				line("    %s", cell)
			}
			if more := it.CellCount - len(it.Cells); more > 0 {
				line("    and %s more (--cells)", console.Number(more))
			}
		}
		if more := len(s.Items) - shownItems; more > 0 {
			line("  and %s more (--items)", console.Number(more))
		}
	}
	for _, change := range diff.Outputs {
		line("output %s", change)
	}
	for _, change := range diff.Checks {
		line("check %s", change)
	}
}
