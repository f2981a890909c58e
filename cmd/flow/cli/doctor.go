package cli

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/internal/engine/models"
	"github.com/flow/flow/internal/engine/remote"
	"github.com/flow/flow/internal/engine/sched/slurm"
	"github.com/flow/flow/internal/install"
	"github.com/flow/flow/internal/sandbox"
)

func (a *app) doctorCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "doctor [FILE]",
		Short: "Try a pipeline's models, and check this machine",
		Long: `Make one or two small calls to each model block, and say what works: the key, schemas, probabilities, the
context's length and thinking. The calls cost a few hundred tokens, and are not recorded. Then check the sandbox,
the tools that build environments, Slurm and the remote. In a folder with no pipeline, only those are checked.

"no" marks what is missing and may not be needed. "failed" marks what would stop a run, and gives exit status 1.`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			findings, err := a.diagnoseModels(cmd.Context(), args, yes)
			if err != nil {
				return err
			}
			findings = append(findings, a.diagnoseMachine(cmd.Context())...)
			ok := !slices.ContainsFunc(findings, func(f models.Finding) bool { return f.Verdict == models.Broken })
			return failedUnless(ok, a.print(map[string]any{"ok": ok, "findings": findings}, func() {
				a.printFindings(findings)
			}))
		},
	}
	a.addVarFlags(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "send the API keys that the pipeline names, without asking")
	a.addExecutorFlags(cmd)
	a.addRemoteFlag(cmd)
	return cmd
}

func (a *app) diagnoseModels(ctx context.Context, args []string, yes bool) ([]models.Finding, error) {
	if pipelines, _ := filepath.Glob("*.hcl"); len(args)+len(pipelines) == 0 { // the pattern is valid
		return nil, nil
	}
	paths, err := a.onlyPaths(args)
	if err != nil {
		return nil, err
	}
	project, err := a.load(paths)
	if err != nil {
		return nil, err
	}
	return project.DiagnoseModels(ctx, models.Options{Warn: a.err.Warnf, Note: a.err.Printf, SendKey: a.confirmKey(ctx, yes)})
}

func (a *app) diagnoseMachine(ctx context.Context) (findings []models.Finding) {
	// add reports a check, whose error counts as a failure only if the user has asked for what was checked.
	add := func(check, detail string, wanted bool, err error) {
		f := models.Finding{Subject: "this machine", Check: check, Verdict: models.Works, Detail: detail}
		if err != nil {
			f.Verdict, f.Detail = models.Lacking, err.Error()
			if wanted {
				f.Verdict = models.Broken
			}
		}
		findings = append(findings, f)
	}
	add("sandbox", "scripts are confined", false, sandbox.Check())
	for _, tool := range install.Tools() {
		var err error
		if tool.Path == "" {
			err = errors.New("an environment block may need it; to install it: " + tool.Command)
		}
		add(tool.Name, tool.Path, false, err)
	}
	if a.executor == "slurm" || a.profile != "" {
		add("Slurm", "the cluster answers", true, a.checkSlurm())
	} else {
		path, err := exec.LookPath("sbatch")
		add("Slurm", path+" is installed; with --executor slurm, doctor asks the cluster", false, err)
	}

	err := errors.New("none is set with --remote or FLOW_REMOTE")
	if a.remote != "" {
		var bucket remote.Bucket
		if bucket, err = remote.Open(a.remote); err == nil {
			err = remote.Check(ctx, bucket)
		}
	}
	add("remote", "it can be read", a.remote != "", err)
	return findings
}

func (a *app) checkSlurm() error {
	profile, err := slurm.ReadProfile(a.profile)
	if err == nil {
		_, err = slurm.New(profile, slurm.Options{}) // it submits nothing
	}
	return err
}

func (a *app) printFindings(findings []models.Finding) {
	width := console.Widest(findings, func(f models.Finding) string { return f.Check })
	for i, f := range findings {
		if i == 0 || f.Subject != findings[i-1].Subject {
			a.out.Printf("%s", a.out.Paint(console.Bold, console.Printable(f.Subject)))
		}
		color := console.Yellow
		switch f.Verdict {
		case models.Works:
			color = console.Green
		case models.Broken:
			color = console.Red
		}
		a.out.Printf("  %s  %s  %s", console.Pad(f.Check, width), a.out.Paint(color, console.Pad(f.Verdict, len(models.Broken))),
			console.Printable(strings.Join(strings.Fields(f.Detail), " ")))
	}
}
