package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/atomicfile"
	"github.com/flow/flow/internal/engine/archive"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
)

type verifyFlags struct {
	engine.VerifyOptions
	sample    audit.Sample
	tolerance float64
	storeOnly bool
	yes       bool
	maxSize   int64
	report    string
}

func (a *app) verifyCommand() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [FILE | ARCHIVE]",
		Short: "Recompute a pipeline's results, and check that they match its lock",
		Long: `Recompute every stage from the source files, and compare the results with the lock or, if there is none, with the
last complete run. The cache is not used, and the replies of models are replayed from the record. The audit needs no
store and no API key, and changes nothing.
Scripts run in a sandbox. flow asks before it runs one without the sandbox or with the network.
With no FILE, each pipeline that has a lock is audited, in this folder and below.
An archive from "flow export" is audited offline. Its commands are shown first, and run only if you agree.`,
		Example: `  flow verify
  flow verify study.hcl --sample 10 --report audit.html
  flow verify study.zip`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.FixedCompletions([]string{"hcl", "zip"},
			cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if flags.sample.Size > 0 {
				flags.Sample = &flags.sample
			}
			if cmd.Flags().Changed("tolerance") {
				if !(flags.tolerance >= 0 && flags.tolerance < 1) {
					return engine.Usagef("--tolerance is a share, from 0 to below 1")
				}
				flags.Tolerance = (*audit.Tolerance)(&flags.tolerance)
			}
			flags.Consent = a.consent(cmd.Context(), flags.yes)
			flags.Calls.SendKey = a.confirmKey(cmd.Context(), flags.yes)
			if len(args) == 1 && (archive.IsArchive(args[0]) || strings.EqualFold(filepath.Ext(args[0]), ".zip")) {
				flags.InstallOnline = !flags.Offline // the user is asked first
				flags.Offline = flags.Offline || !cmd.Flags().Changed("offline") && flags.Calls.Recheck == 0
				return a.verifyArchive(cmd.Context(), args[0], flags)
			}
			if len(args) == 0 {
				args = a.lockedPipelines()
			}
			if len(args) > 1 && (a.json || flags.report != "" || flags.storeOnly) {
				return engine.Usagef("name one pipeline: there are %s", strings.Join(args, ", "))
			}
			if len(args) <= 1 {
				return a.verify(cmd.Context(), args, flags)
			}
			return a.verifyAll(cmd.Context(), args, flags)
		},
	}
	a.addVarFlags(cmd)
	addExecFlags(cmd, &flags.ExecOptions)
	cmd.Flags().Var((*positive)(&flags.sample.Size), "sample", "recompute only a seeded sample of `N` items in each stage")
	cmd.Flags().IntVar(&flags.sample.Seed, "seed", 1, "the seed that draws the sample")
	cmd.Flags().Float64Var(&flags.tolerance, "tolerance", 0,
		"the `share` by which numbers may differ and still pass (by default 1e-6, or 1e-4 after a neural network)")
	cmd.Flags().BoolVar(&flags.storeOnly, "store-only", false, "recompute nothing, and re-hash all that the store holds")
	cmd.Flags().StringVar(&flags.report, "report", "", "also write the verdicts as a page, to this HTML `file`")
	cmd.Flags().Var((*positive)(&flags.Calls.Recheck), "live",
		"also send `N` recorded calls to the model again, and report changed replies; the verdict is not affected")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "run commands, and send keys for --live, without asking")
	cmd.Flags().BoolVar(&flags.NoSandbox, "no-sandbox", false, "run scripts that need more than they declare, after asking")
	addMaxSizeFlag(cmd, &flags.maxSize)
	cmd.MarkFlagsMutuallyExclusive("live", "offline")
	cmd.MarkFlagsMutuallyExclusive("live", "store-only")
	cmd.MarkFlagsMutuallyExclusive("store-only", "sample")
	cmd.MarkFlagsMutuallyExclusive("store-only", "report")
	return cmd
}

// lockedPipelines finds the pipelines that have a lock, at any depth outside hidden folders. It warns of locks and
// pipelines that it skips.
func (a *app) lockedPipelines() []string {
	var files []string
	locks, _ := doublestar.Glob(os.DirFS("."), "**/*.lock", doublestar.WithNoHidden(), doublestar.WithNoFollow()) // the pattern is valid
	for _, lock := range locks {
		file := filepath.FromSlash(strings.TrimSuffix(lock, ".lock") + ".hcl")
		if _, err := os.Stat(file); err == nil {
			files = append(files, file)
		} else if _, err := audit.Read(lock); err == nil { // other programs have locks too
			a.err.Warnf("%s is not audited, since there is no %s", lock, file)
		}
	}
	if own, err := onlyPipeline("."); err == nil && len(files) > 0 && !slices.Contains(files, own) {
		a.err.Warnf("%s is not audited, since it has no lock; the audit is of %s", own, audit.Brief(files))
	}
	return files
}

func (a *app) verifyAll(ctx context.Context, files []string, flags verifyFlags) error {
	var failed []string
	for _, file := range files {
		a.out.Printf("%s", a.out.Paint(console.Bold, file))
		if err := a.verify(ctx, []string{file}, flags); ctx.Err() != nil {
			return err
		} else if err != nil {
			a.report(err)
			failed = append(failed, file)
		}
		a.out.Printf("")
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d pipelines did not pass: %s", len(failed), len(files), strings.Join(failed, ", "))
	}
	a.out.Printf("All %d pipelines passed.", len(files))
	return nil
}

func (a *app) verify(ctx context.Context, args []string, flags verifyFlags) error {
	paths, err := a.onlyPaths(args)
	if err != nil {
		return err
	}
	if flags.storeOnly {
		return a.verifyStore(ctx, paths)
	}
	return a.audit(ctx, paths, flags)
}

func (a *app) audit(ctx context.Context, paths engine.Paths, flags verifyFlags) error {
	report, err := a.recompute(ctx, paths, flags.VerifyOptions)
	if err != nil {
		return err
	}
	err = a.print(report, func() { a.printAudit(report) })
	if flags.report != "" {
		err = errors.Join(err, a.writeAuditPage(report, paths, flags.report))
	}
	return failedUnless(report.Passed, err)
}

func (a *app) recompute(ctx context.Context, paths engine.Paths, options engine.VerifyOptions) (*audit.Report, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	progress := console.NewProgress(a.err, nil)
	defer progress.Close()
	progress.Quiet, options.Observer = true, progress
	return paths.Verify(ctx, config, options)
}

func (a *app) writeAuditPage(report *audit.Report, paths engine.Paths, path string) error {
	var page bytes.Buffer
	if err := report.WritePage(&page, filepath.Base(paths.File), time.Now()); err != nil {
		return err
	}
	if err := atomicfile.Write(path, &page); err != nil {
		return err
	}
	a.err.Printf("The report is in %s.", path)
	return nil
}

func (a *app) printAudit(report *audit.Report) {
	width := console.Widest(report.Stages, func(f *audit.Finding) string { return f.Name })
	width = max(width, console.Widest(report.Checks, func(c *history.Check) string { return "check." + c.Name }))
	verdictWidth := console.Widest(report.Stages, func(f *audit.Finding) string { return string(f.Verdict) })
	for _, f := range report.Stages {
		style, note := console.Green, console.Count(f.Checked, "item")
		switch {
		case f.Verdict.Fails():
			style = console.Red
		case f.Verdict == audit.Skipped:
			style = console.Yellow
		}
		if f.Reason != "" {
			note, _, _ = strings.Cut(console.Printable(f.Reason), "\n")
		}
		a.out.Printf("%s  %s  %s", console.Pad(f.Name, width),
			a.out.Paint(style, console.Pad(string(f.Verdict), verdictWidth)), note)
	}
	for _, check := range report.Checks {
		style := map[history.CheckOutcome]console.Style{
			history.CheckPassed: console.Green, history.CheckFailed: console.Red, history.CheckSkipped: console.Yellow,
		}[check.Outcome]
		a.out.Printf("%s  %s  %s", console.Pad("check."+check.Name, width),
			a.out.Paint(style, console.Pad(string(check.Outcome), verdictWidth)), console.Printable(check.Message))
	}
	if first := report.First(); first != nil {
		a.out.Printf("\nThe first difference is in %s:\n%s", a.out.Paint(console.Bold, first.Name),
			console.Indent(findingDetails(first)))
	}
	if first := report.First(); first != nil && first.Sandboxed {
		a.out.Printf("If you trust its scripts, `flow verify --no-sandbox` lets them use what they do not declare.")
	}
	outcome, scope := a.out.Paint(console.Green, "Verified"), ""
	if !report.Passed {
		outcome = a.out.Paint(console.Red, "Not verified")
	}
	if report.Sample != nil {
		scope = fmt.Sprintf(", on a sample of %s a stage (seed %d)", console.Count(report.Sample.Size, "item"),
			report.Sample.Seed)
	}
	if report.Withheld != nil && report.Passed {
		outcome += " in part,"
	}
	a.out.Printf("\n%s against %s%s: %s.", outcome, report.Against, scope, report.Tally())
	if report.Withheld != nil {
		a.out.Printf("%s", a.out.Paint(console.Yellow, console.Printable(report.Withheld.String())))
	}
	if report.Note != "" {
		a.out.Printf("%s", report.Note)
	}
	a.printDrift(report.Drift)
}

func findingDetails(f *audit.Finding) string {
	text := f.Reason
	if where := f.Where(); where != "" {
		text += "\nat " + where
	}
	if f.Differing > 1 {
		text += "\n" + console.Differing(f.Differing, f.Checked, f.AtLeast)
	}
	return console.Printable(text)
}

func (a *app) verifyStore(ctx context.Context, paths engine.Paths) error {
	report, err := paths.CheckStore(ctx)
	if err != nil {
		return err
	}
	intact := len(report.Damaged) == 0
	document := map[string]any{
		"passed": intact, "stages": []any{}, "values": report.Blobs, "entries": report.Entries,
		"records": report.Records, "bytes": report.Bytes, "damaged": append([]string{}, report.Damaged...),
	}
	return failedUnless(intact, a.print(document, func() {
		for _, damage := range firstOf(report.Damaged, 20) {
			a.out.Printf("%s %s", a.out.Paint(console.Red, "damaged:"), damage)
		}
		a.out.Printf("%s and %s are sound (%s). Nothing was recomputed.", console.Count(report.Blobs, "value"),
			console.Count(report.Records, "record"), humanize.Bytes(uint64(report.Bytes)))
		if !intact {
			a.out.Printf("`flow run` recomputes damaged results.")
		}
	}))
}
