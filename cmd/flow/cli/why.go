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
	"github.com/flow/flow/internal/engine/query"
)

type whyDocument struct {
	Stage string `json:"stage"`
	Item  string `json:"item,omitempty"`
	// Next is what the next run would do with it, and Last when it last changed.
	Next    *engine.PlannedStage `json:"next"`
	Last    *query.LastChange    `json:"last"`
	Lineage []*query.Step        `json:"lineage"`
}

func (a *app) whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why [FILE] STAGE [ITEM]",
		Short: "Say why a stage reruns or last ran, and what its result came from",
		Long: `Say which edit will make a stage, or one of its items, run next time, and which edit made it run last time.
Then trace the result back through the earlier stages to the source files. The variables of the last run are used.`,
		Example: "  flow why study.hcl rate.main the-signal-man",
		Args:    cobra.RangeArgs(1, 3), ValidArgsFunction: a.completeStages,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, args, err := a.paths(args)
			if err != nil {
				return err
			}
			if len(args) == 0 || len(args) > 2 {
				return engine.Usagef("name a stage, and perhaps one of its items")
			}
			why := &whyDocument{Stage: args[0], Item: strings.Join(args[1:], ""), Lineage: []*query.Step{}}
			if err := withHistory(cmd, paths,
				func(hist *history.History) error { return a.explain(cmd.Context(), paths, hist, why) }); err != nil {
				return err
			}
			return a.print(why, func() { a.printWhy(why) })
		},
	}
	a.addVarFlags(cmd)
	return cmd
}

// explain fills in why, from the last run and from a plan of the next. It fails only if neither gives an answer.
func (a *app) explain(ctx context.Context, paths engine.Paths, hist *history.History, why *whyDocument) error {
	runs, err := query.Latest(hist)
	if err != nil {
		return err
	}
	found, pastErr := query.Find(runs, why.Stage)
	if pastErr == nil {
		why.Stage = found.Stage.Name
		pastErr = explainLastRun(hist, found, why)
	}
	nextErr := a.explainNextRun(ctx, paths, hist, runs, why)
	switch {
	case pastErr == nil && nextErr != nil:
		a.err.Warnf("the next run cannot be planned: %v", nextErr)
	case pastErr != nil && nextErr != nil && found.Stage == nil:
		return nextErr
	case pastErr != nil && (why.Next == nil || len(why.Next.Tasks) == 0):
		return pastErr
	}
	return nil
}

func explainLastRun(hist *history.History, found query.StoredResult, why *whyDocument) error {
	if why.Item != "" {
		if _, err := query.Items(hist.Store, found.Result, why.Item); err != nil {
			return err
		}
	}
	var err error
	if why.Last, err = query.FindLastChange(hist.Store, hist.Run, found, why.Item); err != nil {
		return err
	}
	why.Lineage, err = query.Lineage(hist.Store, found, why.Item)
	return err
}

func (a *app) explainNextRun(
	ctx context.Context, paths engine.Paths, hist *history.History, runs []*history.Run, why *whyDocument,
) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	if len(runs) > 0 {
		config.Pinned = runs[0].GivenVars()
	}
	project, err := paths.Load(config)
	if err != nil {
		return err
	}
	plan, err := project.Plan(ctx, hist, engine.PlanOptions{
		Scope: engine.Scope{Targets: []string{why.Stage}}, Item: why.Item,
	})
	if err != nil {
		return err
	}
	why.Next = plan.Stages[len(plan.Stages)-1]
	why.Stage = why.Next.Name
	return nil
}

func (a *app) printWhy(why *whyDocument) {
	name := a.out.Paint(console.Bold, item.Name(why.Stage, why.Item))
	switch next := why.Next; {
	case next == nil:
		a.out.Printf("%s", name)
	case len(next.Tasks) > 0 && why.Item == "":
		a.out.Printf("%s %s", name, console.Printable(describePlanned(next)))
	case len(next.Tasks) > 0:
		verb := map[bool]string{true: "may rerun", false: "reruns"}[next.UpTo > 0]
		a.out.Printf("%s %s: %s", name, verb, console.Printable(audit.Brief(next.Reasons)))
	case next.Failed+next.Skipped > 0 && why.Item == "":
		a.out.Printf("%s cannot run for %s: `flow plan` says what fails.", name,
			console.Count(next.Failed+next.Skipped, "item"))
	default:
		a.out.Printf("%s has nothing to run.", name)
	}
	if last := why.Last; last != nil {
		did, count := last.Summary()
		a.out.Printf("%s in run %d (%s), for %s of %s:", did, last.Run, last.Started.Local().Format(timeLayout),
			console.Number(count), console.Number(last.Total))
		for _, reason := range firstOf(last.Reasons, 10) {
			a.out.Printf("  %s", console.Printable(reason))
		}
	}
	if len(why.Lineage) > 0 {
		a.out.Printf("\nIt comes from:")
	}
	for _, step := range why.Lineage {
		a.printStep(step)
	}
}

func (a *app) printStep(step *query.Step) {
	which := console.Count(len(step.Tasks), "task")
	if len(step.Tasks) == 1 {
		which = step.Tasks[0]
	}
	a.out.Printf("%s", strings.TrimRight("  "+a.out.Paint(console.Bold, step.Stage)+"  "+which, " "))
	var details []string
	for _, part := range firstOf(step.KeyParts, 6) {
		details = append(details, fmt.Sprintf("%.100s", part))
	}
	for _, file := range firstOf(append(step.Files, step.Sources...), 5) {
		details = append(details, "reads "+file)
	}
	if len(step.Calls) > 0 {
		var ids []string
		for _, digest := range step.Calls {
			ids = append(ids, digest[:12])
		}
		details = append(details, fmt.Sprintf("uses %s (`flow calls show`): %s",
			console.Count(len(ids), "recorded call"), strings.Join(firstOf(ids, 3), ", ")))
	}
	for _, detail := range details {
		a.out.Printf("      %s", console.Printable(detail))
	}
}

// firstOf returns the first n texts, and then a count of the rest, such as "3 more".
func firstOf(texts []string, n int) []string {
	if len(texts) <= n+1 {
		return texts
	}
	return append(texts[:n:n], console.Number(len(texts)-n)+" more")
}
