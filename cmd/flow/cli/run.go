package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/sched"
)

func (a *app) runCommand() *cobra.Command {
	var options engine.RunOptions
	var watch, yes bool
	cmd := &cobra.Command{
		Use:   "run [FILE] [STAGE...]",
		Short: "Bring a pipeline's results and outputs up to date",
		Long: `Run the tasks whose inputs have changed, and write the outputs. If you name stages, sweeps, modules or outputs,
only those and the stages that they need are run. Finished work is kept however the run ends, so run again to resume.`,
		Example: `  flow run study.hcl
  flow run study.hcl rate.main --var bins=20
  flow run study.hcl --limit 3`,
		ValidArgsFunction: a.completeStages,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, targets, err := a.paths(args)
			if err != nil {
				return err
			}
			options.Targets = targets
			if options.Locked && (len(options.Only) > 0 || options.Limit > 0) {
				return engine.Usagef("--locked compares whole results, and so does not go with --only or --limit")
			}
			options.Consent, options.Calls.SendKey = a.consent(cmd.Context(), yes), a.confirmKey(cmd.Context(), yes)
			switch budgeted := options.Calls.Budget.IsSet(); {
			case watch && !budgeted && !options.Offline:
				options.Calls.Forbidden = "--watch makes no live call without a --budget"
			case !yes && !budgeted:
				options.Confirm = a.confirmCalls(cmd.Context())
			}
			if watch {
				return a.watch(cmd.Context(), paths, options)
			}
			project, err := a.load(paths)
			if err != nil {
				return err
			}
			return a.run(cmd.Context(), project, &options)
		},
	}
	a.addVarFlags(cmd)
	addScopeFlags(cmd, &options.Scope)
	addExecFlags(cmd, &options.ExecOptions)
	cmd.Flags().Var(&options.Calls.Budget, "budget",
		"a hard cap on live calls, such as 5usd, 200ktokens or 1000calls; repeat the flag to cap several of these")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false,
		"make more than 1,000 live calls, run an archive's commands, and send the API keys that the pipeline names, without asking")
	addRetryFlag(cmd, &options.Calls)
	a.addExecutorFlags(cmd)
	a.addRemoteFlag(cmd)
	cmd.Flags().BoolVar(&options.Locked, "locked", false,
		"fail, and leave the outputs alone, if a result, output or check differs from the lock")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "run again whenever the pipeline or a file that it reads is saved")
	return cmd
}

func addScopeFlags(cmd *cobra.Command, scope *engine.Scope) {
	cmd.Flags().StringArrayVar(&scope.Only, "only", nil,
		"try only the items whose ids match a `glob`; outputs are left alone")
	cmd.Flags().Var((*positive)(&scope.Limit), "limit",
		"try only the first `N` items of each stage; outputs are left alone")
	cmd.Flags().StringArrayVar(&scope.Force, "force", nil, "recompute a `stage` even where it is cached")
}

func addExecFlags(cmd *cobra.Command, execOptions *engine.ExecOptions) {
	cmd.Flags().VarP((*positive)(&execOptions.Jobs), "jobs", "j",
		"run `N` tasks at once (by default, one for each processor)")
	cmd.Flags().Var((*size)(&execOptions.Memory), "memory",
		"the total `size` of memory for tasks that declare how much they need (by default, the machine's)")
	cmd.Flags().BoolVar(&execOptions.Offline, "offline", false, "download nothing and call no model")
}

// run runs the pipeline once, and subtracts what it spent from the budget in options.
func (a *app) run(ctx context.Context, project *engine.Project, options *engine.RunOptions) error {
	if err := a.useRemote(&options.ExecOptions); err != nil {
		return err
	}
	closeExecutor, err := a.useExecutor(project, &options.ExecOptions)
	if err != nil {
		return err
	}
	progress := console.NewProgress(a.err, stageNames(project))
	options.Observer, options.Calls.Note = progress, a.err.Printf
	report, err := project.Run(ctx, *options)
	closeExecutor(report)
	progress.Close()
	if err != nil {
		return err
	}
	if report.BudgetLeft.IsSet() {
		options.Calls.Budget = report.BudgetLeft
	}
	a.reportProblems(report)
	return failedUnless(report.OK(), a.print(newRunDocument(report), func() { a.summarise(project, report) }))
}

func (a *app) reportProblems(report *engine.Report) {
	for _, o := range report.Outputs {
		if o.Error != "" && !o.Waiting {
			a.err.Errorf("%s: %s", o.Name, o.Error)
		}
	}
	for _, check := range report.Checks {
		if check.Outcome == history.CheckFailed {
			a.err.Errorf("the check %s failed: %s", check.Name, check.Message)
		}
	}
	if report.Audit != nil && report.Audit.First() != nil {
		first := report.Audit.First()
		text := findingDetails(first)
		if len(report.OtherVars) > 0 {
			text += "\nthe variables are not the lock's, and --var sets them: " + console.Printable(audit.Brief(report.OtherVars))
		}
		a.err.Errorf("%s is not as it is locked (%s), so no output was written\n%s", first.Name, first.Verdict, text)
	}
	if report.Stopped != nil && !errors.Is(report.Stopped, errInterrupted) {
		a.err.Errorf("%v", report.Stopped)
	}
}

// summarise prints how the run ended, and which outputs it wrote.
func (a *app) summarise(project *engine.Project, report *engine.Report) {
	counts := report.Counts()
	tally := console.Tally(counts)
	if report.Calls.Live+report.Calls.Replayed > 0 {
		tally += "; " + formatCallCounts(report.Calls)
	}
	if outcomes := history.TallyChecks(report.Checks); outcomes != "" {
		tally += "; checks: " + outcomes
	}
	took := console.Duration(report.Took)
	switch {
	case report.Status == history.Stopped:
		a.out.Printf("%s after %s: %s. Finished work is kept; run again to go on.",
			a.out.Paint(console.Yellow, "Stopped"), took, tally)
	case !report.OK():
		a.out.Printf("%s in %s: %s.", a.out.Paint(console.Red, "Failed"), took, tally)
	case counts.Ran+counts.Read+len(report.Written) == 0:
		a.out.Printf("%s: %s.", a.out.Paint(console.Green, "Nothing to do"), tally)
	default:
		a.out.Printf("%s in %s: %s.", a.out.Paint(console.Green, "Done"), took, tally)
	}
	if report.Status == history.Partial && counts.Skipped > 0 {
		a.out.Printf("This was a trial, and left the outputs alone. `flow show` has its results, which count towards a full run.")
	}
	a.listOutputs(project, report)
	if report.Unlocked > 0 && report.Status == history.Complete {
		a.out.Printf("This rests on %s not yet in a lock. `flow lock` writes them to %s, to commit.",
			replies(report.Unlocked), displayPath(project.CallsFile()))
	}
}

// Up to manyOutputs outputs are listed one by one. More are counted by folder.
const manyOutputs = 12

func (a *app) listOutputs(project *engine.Project, report *engine.Report) {
	type line struct {
		path, state string
		count       int
	}
	var lines []*line
	for _, o := range report.Outputs {
		l := &line{path: o.Path, state: outputState(report, o), count: 1}
		if len(report.Outputs) > manyOutputs {
			l.path = path.Dir(o.Path)
		}
		if i := slices.IndexFunc(lines,
			func(other *line) bool { return other.path == l.path && other.state == l.state }); i >= 0 {
			lines[i].count++
		} else {
			lines = append(lines, l)
		}
	}
	for _, l := range lines {
		l.path = displayPath(sched.ResolvePath(project.Dir(), l.path))
		if len(report.Outputs) > manyOutputs {
			l.path, l.state = l.path+"/", fmt.Sprintf("%d %s", l.count, l.state)
		}
	}
	width := console.Widest(lines, func(l *line) string { return l.path })
	for _, l := range lines {
		a.out.Printf("  %s  %s", console.Pad(console.Printable(l.path), width), a.out.Paint(console.Dim, l.state))
	}
}

func outputState(report *engine.Report, o *history.Output) string {
	switch {
	case o.Error != "":
		return "not updated"
	case slices.Contains(report.Written, o.Path):
		return "written"
	}
	return "unchanged"
}

type runDocument struct {
	Run     int             `json:"run"`
	Status  history.Status  `json:"status"`
	Seconds float64         `json:"seconds"`
	Stages  []stageDocument `json:"stages"`
	Calls   calls.Counts    `json:"calls"`
	// Unlocked counts the replies in use that the calls file lacks.
	Unlocked int              `json:"unlocked_replies,omitempty"`
	Outputs  []outputDocument `json:"outputs"`
	Checks   []*history.Check `json:"checks"`
	Locked   *audit.Report    `json:"locked,omitempty"`
	Error    string           `json:"error,omitempty"`
}

type stageDocument struct {
	Name string `json:"name"`
	history.Counts
	Failures []history.Failure `json:"failures,omitempty"`
}

type outputDocument struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	State string `json:"state"`
	Error string `json:"error,omitempty"`
}

func newRunDocument(report *engine.Report) runDocument {
	document := runDocument{
		Run: report.Number, Status: report.Status, Seconds: report.Took.Seconds(), Stages: stageDocuments(report.Run),
		Calls: report.Calls, Unlocked: report.Unlocked, Outputs: []outputDocument{},
		Checks: append([]*history.Check{}, report.Checks...), Locked: report.Audit,
	}
	for _, o := range report.Outputs {
		document.Outputs = append(document.Outputs, outputDocument{o.Name, o.Path, outputState(report, o), o.Error})
	}
	if report.Stopped != nil {
		document.Error = report.Stopped.Error()
	}
	return document
}

func stageDocuments(run *history.Run) []stageDocument {
	documents := make([]stageDocument, len(run.Stages))
	for i, s := range run.Stages {
		documents[i] = stageDocument{s.Name, s.Counts, s.Failures}
	}
	return documents
}
