package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/output"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/store"
)

func (a *app) showCommand() *cobra.Command {
	var format string
	var logs bool
	var number positive
	formats := []string{"table", "csv", "json"}
	cmd := &cobra.Command{
		Use:   "show [FILE] [STAGE [ITEM]]",
		Short: "Print a result of the last run",
		Long:  "Print a stage's result, or one item of it, as the last run left it. With no stage, list the results that there are.",
		Example: `  flow show study.hcl rate.main the-signal-man
  flow show study.hcl cluster.shapes.members --format csv
  flow show study.hcl exec.score --log`,
		Args: cobra.MaximumNArgs(3), ValidArgsFunction: a.completeStages,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, args, err := a.paths(args)
			switch {
			case err != nil:
				return err
			case len(args) > 2:
				return engine.Usagef("name a stage, and perhaps one of its items")
			case !slices.Contains(formats, format):
				return engine.Usagef("--format is one of %s", strings.Join(formats, ", "))
			case a.json:
				format = "json"
			}
			a.json = format == "json"
			return withHistory(cmd, paths, func(hist *history.History) error {
				runs, err := runsToShow(hist, int(number))
				if err != nil {
					return err
				}
				if len(args) == 0 {
					return a.listResults(runs[0])
				}
				found, err := query.Find(runs, args[0])
				if err != nil {
					return err
				}
				if found.Run != runs[0] {
					a.err.Warnf("run %d left out %s, so this is from run %d", runs[0].Number, found.Stage.Name,
						found.Run.Number)
				}
				if err = a.show(hist.Store, found, strings.Join(args[1:], ""), format, logs); item.Lost(err) {
					return fmt.Errorf("%w; `flow run` recomputes what the pipeline still needs", err)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	cmd.Flags().BoolVar(&logs, "log", false, "print the tasks' stderr, warnings and errors instead")
	cmd.Flags().Var(&number, "run", "show run `N` of \"flow log\" instead of the last")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func runsToShow(hist *history.History, number int) ([]*history.Run, error) {
	if number > 0 {
		run, err := runByNumber(hist, number)
		return []*history.Run{run}, err
	}
	runs, err := query.Latest(hist)
	if err == nil && len(runs) == 0 {
		err = errors.New("no run of this pipeline has ended yet; `flow run` makes one")
	}
	return runs, err
}

func runByNumber(hist *history.History, number int) (*history.Run, error) {
	run, err := hist.Run(number)
	if err == nil && run == nil {
		err = engine.Usagef("there is no run %d; `flow log` lists those that are kept", number)
	}
	return run, err
}

func (a *app) show(st store.Reader, found query.StoredResult, id, format string, logs bool) error {
	items, err := query.Items(st, found.Result, id)
	if err != nil {
		return err
	}
	if logs {
		return a.showLogs(st, found.Stage, id)
	}
	values := item.Values(items, st)
	if absent := len(items) - len(values); absent > 0 && len(values) == 0 {
		return fmt.Errorf("run %d did not finish %s; --log shows any error", found.Run.Number,
			item.Name(found.Stage.Name, id))
	} else if absent > 0 {
		a.err.Warnf("this leaves out %s that run %d did not finish", console.Count(absent, "item"), found.Run.Number)
	}
	a.printed = true
	if a.out.Terminal {
		return output.Show(a.out.File, format, values)
	}
	buffered := bufio.NewWriter(a.out.File)
	return errors.Join(output.Show(buffered, format, values), buffered.Flush())
}

func (a *app) showLogs(st store.Reader, s *history.StageRun, id string) error {
	logs, err := query.Logs(st, s, id)
	if err != nil {
		return err
	}
	return a.print(logs, func() {
		if len(logs) == 0 {
			a.err.Printf("%s wrote no log.", item.Name(s.Name, id))
		}
		for _, log := range logs {
			a.out.Printf("%s", a.out.Paint(console.Bold, item.Name(s.Name, log.ID)))
			for _, warning := range log.Warnings {
				a.out.Warnf("%s", warning)
			}
			if log.Log != "" {
				_, _ = io.WriteString(a.out, console.Printable(strings.TrimSuffix(log.Log, "\n"))+"\n")
			}
			if log.Error != "" {
				a.out.Errorf("%s", log.Error)
			}
		}
	})
}

func (a *app) listResults(run *history.Run) error {
	type result struct {
		Name  string `json:"name"`
		Role  string `json:"role,omitempty"`
		Items int    `json:"items"`
	}
	var results []result
	for _, s := range run.Stages {
		for _, r := range s.Results {
			name := s.Name
			if len(s.Results) > 1 {
				name += "." + r.Name
			}
			results = append(results, result{name, r.Role, r.Items})
		}
	}
	return a.print(map[string]any{"run": run.Number, "results": results}, func() {
		width := console.Widest(results, func(r result) string { return r.Name })
		for _, r := range results {
			a.out.Printf("%s  %s", console.Pad(r.Name, width), console.Count(r.Items, "item"))
		}
	})
}
