package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
)

func (a *app) planCommand() *cobra.Command {
	var options engine.PlanOptions
	cmd := &cobra.Command{
		Use:   "plan [FILE] [STAGE...]",
		Short: "Say what a run would do, and why",
		Long: `Say which tasks a run would do, and which edit causes each of them. A plan changes nothing.
A stage whose inputs have yet to be recomputed is counted as "up to" so many tasks, because it does not rerun for an
input that comes out the same.`,
		ValidArgsFunction: a.completeStages,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, targets, err := a.paths(args)
			if err != nil {
				return err
			}
			project, err := a.load(paths)
			if err != nil {
				return err
			}
			options.Targets, options.Consent = targets, a.consent(cmd.Context(), false)
			if err := a.useRemote(&options.ExecOptions); err != nil {
				return err
			}
			progress := console.NewProgress(a.err, nil)
			options.Observer, progress.Quiet = progress, true
			plan, err := a.plan(cmd.Context(), project, options)
			progress.Close()
			if err != nil {
				return err
			}
			return a.print(plan, func() { a.printPlan(a.out, plan) })
		},
	}
	a.addVarFlags(cmd)
	a.addRemoteFlag(cmd)
	addScopeFlags(cmd, &options.Scope)
	addExecFlags(cmd, &options.ExecOptions)
	addRetryFlag(cmd, &options.Calls)
	return cmd
}

func (a *app) plan(ctx context.Context, project *engine.Project, options engine.PlanOptions) (*engine.Plan, error) {
	hist, err := project.OpenHistory(ctx)
	if err != nil {
		return nil, err
	}
	defer hist.Store.Close()
	return project.Plan(ctx, hist, options)
}

func (a *app) printPlan(to *console.Stream, plan *engine.Plan) {
	var sum history.Counts
	for _, s := range plan.Stages {
		sum.ToRun += s.Run
		sum.Waiting += s.UpTo
		sum.Cached += s.Cached
		sum.Failed += s.Failed
		sum.Uncounted = sum.Uncounted || s.Uncounted
		if s.Run+s.UpTo > 0 {
			to.Printf("%s %s", to.Paint(console.Bold, s.Name), console.Printable(describePlanned(s)))
			printStageCalls(to, s)
		}
		for _, failure := range s.Failures {
			to.Printf("%s would fail: %s", to.Paint(console.Red, item.Name(s.Name, failure.Item)),
				console.Printable(failure.Message))
		}
	}
	if sum.ToRun+sum.Waiting == 0 {
		to.Printf("Nothing to run: %s cached.", console.Count(sum.Cached, "task"))
	} else {
		parts := []string{console.Count(sum.ToRun, "task") + " to run"}
		if sum.Uncounted {
			parts = append(parts, "more once their items are known")
		} else if sum.Waiting > 0 {
			parts = append(parts, "up to "+console.Number(sum.Waiting)+" more")
		}
		to.Printf("Plan: %s; %s cached.", strings.Join(parts, ", and "), console.Number(sum.Cached))
	}
	printPlanCalls(to, plan)
	if len(plan.Outputs) > 0 {
		to.Printf("Outputs that may change: %s.", audit.Brief(plan.Outputs))
	}
}

// describePlanned returns, for example, "reruns for 1 of 92: the-signal-man.txt changed".
func describePlanned(s *engine.PlannedStage) string {
	verb := "reruns"
	if s.New {
		verb = "runs"
	}
	var count string
	switch {
	case s.Uncounted:
		count = "a number of items that is not known yet"
	case s.UpTo > 0:
		count = fmt.Sprintf("up to %s of %s", console.Number(s.Run+s.UpTo), console.Number(s.Total()))
	default:
		count = fmt.Sprintf("%s of %s", console.Number(s.Run), console.Number(s.Total()))
	}
	return fmt.Sprintf("%s for %s: %s", verb, count, audit.Brief(s.Reasons))
}
