// Package exec is the stage kind that runs any program. Start at Exec.Run. inputs.go prepares the program's folder,
// results.go reads what it wrote, worker.go talks to a program that stays running, and confine.go sets up the sandbox.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/proc"
)

const stdoutResult = "stdout"

// Kind is the "exec" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "exec",
		Version: 1,
		Summary: "Run any program, on each item or on all of them.",
		Doc: "The program runs in an empty folder with a fixed environment, and sees only what the stage declares. " +
			"By default it runs once for each item. It reads the item from stdin, and what it prints is the result. " +
			"[Your own scripts](scripts.md) explains the other ways to use it.\n\n" +
			"```hcl\nstage \"exec\" \"score\" {\n  input   = corpus.stories\n  command = [\"python3\", \"score.py\"]\n" +
			"  files   = [\"score.py\"]\n  format  = \"csv\"\n}\n```",
		New: func() stage.Stage { return &Exec{InputFormat: "csv", CPUs: 1, Sandbox: true} },
	}
}

// Exec holds the stage's parameters.
type Exec struct {
	Command []string `flow:"command,required" doc:"The program and its arguments. They are passed as they are, without a shell."`

	Input       stage.Input            `flow:"input" doc:"The items to run on. The program reads its item from stdin. With gather, each item is a file named inputs/ID."`
	Inputs      map[string]stage.Input `flow:"inputs" doc:"Further collections, by name. A table is written to inputs/NAME.csv, and a text to inputs/NAME. Items are matched by id, unless gather is set."`
	Whole       map[string]stage.Input `flow:"whole" doc:"Like inputs, but every task gets all the items of each collection."`
	InputFormat string                 `flow:"input_format" enum:"csv,tsv,json,jsonl,parquet" doc:"The file format in which the program gets tables."`
	Gather      bool                   `flow:"gather" doc:"Run the program once on all items, instead of once for each item. Setting group_by turns this on."`
	Labels      []string               `flow:"labels" doc:"The labels that the program sees, each in an environment variable FLOW_LABEL_NAME. \"id\" gives FLOW_ID, and \"*\" gives all labels."`
	Worker      bool                   `flow:"worker" doc:"Keep the program running, and send it a line of JSON for each task."`

	Format       string            `flow:"format" doc:"What stdout holds: \"bytes\", a \"json\" document, or a table as \"csv\", \"tsv\", \"jsonl\" or \"parquet\". If this is unset, stdout is kept as bytes, or goes to the log when outputs is set."`
	Outputs      map[string]string `flow:"outputs" doc:"The files that the program writes, by the name of the result that each becomes. A file's extension says whether it is a table, JSON or bytes."`
	TextColumns  []string          `flow:"text_columns" doc:"Columns of a CSV or TSV result that stay text even if they look like numbers. The column id always stays text."`
	Unrepeatable []string          `flow:"unrepeatable" doc:"Results whose bytes differ from run to run, such as a dated PDF. flow verify skips them."`

	Files          []stage.File      `flow:"files,named" doc:"Scripts, data and folders to put in the program's folder. Changing their names or contents reruns the stage."`
	Environment    stage.Environment `flow:"environment" doc:"An environment block. flow installs its packages, and the program runs among them."`
	Env            map[string]string `flow:"env" doc:"Environment variables for the program. Changing one reruns the stage."`
	PassEnv        []string          `flow:"pass_env" doc:"Variables to pass on from flow's own environment, such as a setting. Changing a value reruns the stage, unless its name marks it as a secret, as in HF_TOKEN or MY_KEY. Logs mask the values."`
	Secrets        []string          `flow:"secrets" doc:"Like pass_env, but the values are never stored in any form, and changing one reruns nothing."`
	Network        bool              `flow:"network" doc:"Let the program use the network. flow verify asks before it runs such a stage."`
	Sandbox        bool              `flow:"sandbox" doc:"Confine the program to its files, its inputs and installed software. If this is false, the audit says so, and flow verify asks before it runs the stage."`
	Path           []stage.Path      `flow:"path,unkeyed" doc:"Folders searched for programs before PATH, such as .venv/bin."`
	VersionCommand []string          `flow:"version_command,unkeyed" doc:"A command that prints the program's version. It runs once in every run, and the stage reruns when its output changes."`
	Timeout        string            `flow:"timeout,unkeyed" doc:"How long one task may take, such as \"30s\" or \"2h\". If this is unset, there is no limit."`
	CPUs           int               `flow:"cpus,unkeyed" min:"1" max:"4096" doc:"How many processors one task counts for. Raise it for a program that uses several threads."`

	// dir is the folder that the stage's paths start from, and project is the pipeline's.
	dir, project string
}

// SetDirs implements stage.Located.
func (e *Exec) SetDirs(block, pipeline string) { e.dir, e.project = block, pipeline }

// Spec implements stage.Stage.
func (e *Exec) Spec() stage.Spec {
	spec := stage.Spec{Gather: e.Gather, Labels: e.Labels, External: true, CPUs: e.CPUs}
	for _, name := range sortedKeys(e.Whole) {
		spec.Whole = append(spec.Whole, e.Whole[name])
	}
	if e.keepsStdout() {
		spec.Results = []stage.Result{
			{Name: stdoutResult, Doc: "What the program printed. Each of `outputs` is a result too."},
		}
	}
	for _, name := range sortedKeys(e.Outputs) {
		spec.Results = append(spec.Results, stage.Result{Name: name})
	}
	for i, result := range spec.Results {
		spec.Results[i].Unrepeatable = slices.Contains(e.Unrepeatable, result.Name)
	}
	return spec
}

func (e *Exec) keepsStdout() bool { return len(e.Outputs) == 0 || e.Format != "" }

// Run implements stage.Stage.
func (e *Exec) Run(ctx context.Context, t stage.Task) error {
	shared, err := stage.Once(t, func() (*pool, error) { return newPool(e, t) })
	if err != nil {
		return err
	}
	s, err := shared.take(t)
	if err != nil {
		return err
	}
	defer shared.release(s)
	if gpus := stage.GPUs(ctx); gpus != s.gpus {
		s.gpus = gpus
		if s.worker != nil {
			s.killWorker() // The worker was started with another task's GPUs.
		}
	}

	limit, _ := parseTimeout(e.Timeout) // Validate has already checked it.
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
		defer cancel()
	}
	r := &taskRun{Exec: e, setup: shared.setup, slot: s, task: t}
	r.checkLabels()
	if e.Worker {
		err = r.askWorker(ctx)
	} else {
		err = r.runProgram(ctx)
	}
	log := s.log.Take()
	if err == nil {
		err = r.checkRefusals(log)
	}
	if len(log) > 0 {
		_, logErr := t.Log().Write(log)
		err = errors.Join(err, logErr)
	}
	if err != nil {
		return shared.failure(e.Command, err, s, log)
	}
	return nil
}

// A taskRun is one task, with the slot that it runs in.
type taskRun struct {
	*Exec
	*setup
	*slot
	task stage.Task
}

// runProgram starts the program for this task alone.
func (r *taskRun) runProgram(ctx context.Context) (err error) {
	if err := r.prepareFolder(); err != nil {
		return err
	}
	if r.keepsFolder() {
		var saving errgroup.Group // The program need not wait for the list of its files.
		saving.Go(r.work.Save)
		defer func() { err = cmp.Or(err, saving.Wait()) }()
	}
	printed := &spool{folder: r.task.Temp()}
	defer printed.remove()
	streams := proc.Streams{Stdout: printed, Stderr: r.log}
	if !r.keepsStdout() {
		streams.Stdout = r.log
	}
	if items := r.task.Items(r.Input); !r.Gather && len(items) > 0 {
		stdin, err := r.open(items[0].Value)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stdin.Close()) }()
		streams.Stdin = stdin
	}
	command, err := r.command(r.Command, r.slot, labelVariables(r.visibleItem()))
	if err != nil {
		return err
	}
	if err := proc.Run(ctx, command, streams); errors.Is(err, proc.ErrStragglers) {
		r.task.Warn("the program ended, and %v", err)
	} else if err != nil {
		return err
	}
	if r.keepsStdout() {
		if err := r.emit(stdoutResult, printed.value(), r.Format); err != nil {
			return fmt.Errorf("stdout: %w", err)
		}
	}
	return r.emitOutputs()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
