// Package cli is flow's command line, with a file for each command. To link more
// stage kinds into a binary of your own, call Main with them.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	_ "github.com/flow/flow/cmd/flow/internal/heap" // tunes the garbage collector
	"github.com/flow/flow/engine"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/stages"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported ends a command that has already said what failed.
var errReported = errors.New("failed")

var errInterrupted = errors.New("interrupted")

// An app is what all commands share.
type app struct {
	kinds                     []stage.Kind
	out, err                  *console.Stream
	json                      bool
	store                     string
	vars                      []string
	varFiles                  []string
	executor, profile, remote string
	// command is set once the arguments have been accepted.
	command string
	// printed means that the JSON document has been written.
	printed bool
}

// Main runs the command that os.Args name, with the built-in kinds and these, and exits.
func Main(kinds ...stage.Kind) {
	a := &app{kinds: append(stages.Builtin(), kinds...), out: console.Open(os.Stdout), err: console.Open(os.Stderr)}
	os.Exit(a.main())
}

// Commands returns the tree of commands, from which a release's man pages and completions are made.
func Commands() *cobra.Command { return (&app{kinds: stages.Builtin()}).root() }

func (a *app) main() int {
	for i, kind := range a.kinds {
		if slices.ContainsFunc(a.kinds[:i], func(other stage.Kind) bool { return other.Name == kind.Name }) {
			a.err.Errorf("this binary was built with two kinds named %q", kind.Name)
			return exitUsage
		}
	}
	if path := os.Getenv("FLOW_CPUPROFILE"); path != "" {
		file, err := os.Create(path)
		if err != nil || pprof.StartCPUProfile(file) != nil {
			a.err.Warnf("no profile can be written to %s", path)
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop(errInterrupted)
		expr.Interrupt()
		signal.Stop(signals) // a second one kills, which the store survives
	}()
	ran, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if a.command == "" {
		a.json = a.json || slices.Contains(os.Args[1:], "--json") // parsing may have stopped short of it
		err = engine.Usagef("%w\n`%s --help` shows the usage", err, ran.CommandPath())
	} else if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	if code := a.report(err); ctx.Err() == nil {
		return code
	}
	return exitInterrupted
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "flow",
		Short: "Run text and language-model experiments: never twice, never stale, and anyone can check",
		Long: `flow runs experiments that are written as HCL files, and reruns only what an edit changed.

Start with "flow init my-study". FILE may be left out where a folder has one pipeline, or a flow.hcl.
Exit status: 0 if all is well, 1 if a task, check or audit failed, 2 for a mistake in usage or the pipeline.`,
		SilenceUsage: true, SilenceErrors: true, Version: versionLine(),
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.command = cmd.CommandPath() },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().StringVar(&a.store, "store", os.Getenv("FLOW_STORE"),
		"the store's `folder` (FLOW_STORE; by default .flow beside the pipeline)")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Write", a.initCommand(), a.stagesCommand(), a.modulesCommand(), a.validateCommand(), a.fmtCommand(),
		a.graphCommand(), a.lspCommand())
	group("Run", a.planCommand(), a.runCommand())
	group("Look", a.showCommand(), a.whyCommand(), a.logCommand(), a.diffCommand(), a.callsCommand(), a.serveCommand(),
		a.participantsCommand())
	group("Publish", a.lockCommand(), a.verifyCommand(), a.reportCommand(), a.exportCommand(), a.importCommand())
	group("Share", a.pushCommand(), a.pullCommand())
	group("Keep house", a.doctorCommand(), a.gcCommand(), a.versionCommand())
	root.AddCommand(a.workerCommand())
	return root
}

// report is the one place where an error becomes a message and an exit code.
func (a *app) report(err error) int {
	if errors.Is(err, errReported) {
		return exitFailed
	}
	document := map[string]any{"error": err.Error()}
	errs, inPipeline := errors.AsType[*lang.Errors](err)
	if inPipeline {
		errs.Write(a.err, a.err.Color)
		document["mistakes"] = errs.List()
	} else {
		a.err.Errorf("%v", err)
	}
	if a.json && !a.printed {
		_ = a.printJSON(document) // there is nowhere left to say that it failed
	}
	if _, usage := errors.AsType[engine.UsageError](err); usage || inPipeline || errors.Is(err, query.ErrUnknown) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) printJSON(document any) error {
	a.printed = true
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return fmt.Errorf("writing JSON: %w", err)
	}
	return nil
}

// print gives a command's result as JSON, if that was asked for, or else for a person.
func (a *app) print(document any, printText func()) error {
	if a.json {
		return a.printJSON(document)
	}
	printText()
	return nil
}

// failedUnless turns a result that has been printed into an exit status.
func failedUnless(ok bool, err error) error {
	if err == nil && !ok {
		return errReported
	}
	return err
}
