package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// errSkipped is wrapped by a benchmark that lacks a program or its data.
var errSkipped = errors.New("skipped")

// A runner gives a benchmark its settings and a folder, with methods to measure and report.
type runner struct {
	ctx  context.Context
	out  io.Writer
	flow string
	// dir is this benchmark's own folder. It need not exist.
	dir                                string
	jobs, repeats, coldRepeats, shrink int
	// shortfalls counts the missed targets and the skipped benchmarks.
	shortfalls int
}

// A cost is the time and memory that one command took, including its child processes.
type cost struct {
	wall, cpu time.Duration
	// memory is the peak of the largest process, in bytes.
	memory int64
}

// measure runs a command in a folder, and returns its stdout.
func (s *runner) measure(dir string, args ...string) (cost, []byte, error) {
	cmd := exec.CommandContext(s.ctx, args[0], args[1:]...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	// Every tool gets the locale that flow gives to its commands. DVC's usage reporting is turned off.
	cmd.Env = append(
		cmd.Environ(),
		"LC_ALL=C.UTF-8",
		"FLOW_STORE=",
		"DVC_NO_ANALYTICS=1",
		"DVC_SITE_CACHE_DIR="+filepath.Join(s.dir, "dvc-site"),
	)
	forgetOwnPeak()
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil {
		output := stdout.String() + stderr.String()
		return cost{}, nil, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output[max(0, len(output)-2000):])
	}
	state := cmd.ProcessState
	return cost{wall, state.UserTime() + state.SystemTime(), peakMemory(state)}, stdout.Bytes(), nil
}

// anyTasks tells runFlow not to check the number of tasks.
const anyTasks = -1

// runFlow measures `flow run`. It fails unless that ran the given number of tasks, because a fast run that did other
// work proves nothing.
func (s *runner) runFlow(dir, pipeline string, tasks int) (cost, error) {
	took, stdout, err := s.measure(dir, s.flow, "run", pipeline, "--json", "--jobs", strconv.Itoa(s.jobs))
	if err != nil {
		return cost{}, err
	}
	var summary struct {
		Stages []struct {
			Name string
			Ran  int
		}
	}
	if err := json.Unmarshal(stdout, &summary); err != nil {
		return cost{}, err
	}
	ran := 0
	for _, stage := range summary.Stages {
		if !strings.HasPrefix(stage.Name, "corpus.") {
			ran += stage.Ran
		}
	}
	if ran != tasks && tasks != anyTasks {
		return cost{}, fmt.Errorf("%s ran %d tasks, not %d: %+v", pipeline, ran, tasks, summary.Stages)
	}
	return took, nil
}

// compare interleaves the runs, so that a change in the machine's speed affects them all equally. It returns the
// median times and the highest memory of each.
func compare(repeats int, runs ...func() (cost, error)) ([]cost, error) {
	samples := make([][]cost, len(runs))
	for round := range repeats {
		for turn := range runs {
			i := (round + turn) % len(runs)
			took, err := runs[i]()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], took)
		}
	}
	costs := make([]cost, len(runs))
	for i, sample := range samples {
		var walls, cpus []time.Duration
		for _, took := range sample {
			walls = append(walls, took.wall)
			cpus = append(cpus, took.cpu)
			costs[i].memory = max(costs[i].memory, took.memory)
		}
		costs[i].wall, costs[i].cpu = median(walls), median(cpus)
	}
	return costs, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

// size returns n, scaled down if this is a quick trial of the benchmarks.
func (s *runner) size(n int) int { return max(n/s.shrink, 3) }

// waitForDisk flushes earlier writes to disk, and waits for new files to age. flow rereads a file that is too new for
// its modification time to be trusted.
func (s *runner) waitForDisk() {
	syncDisks()
	if s.shrink == 1 {
		time.Sleep(2500 * time.Millisecond)
	}
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}

//go:embed *.hcl
var pipelines embed.FS

// copyPipeline puts one of this package's pipelines in a folder.
func copyPipeline(name, dir string) error {
	content, err := pipelines.ReadFile(name)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, name), string(content))
}

// forgetOwnPeak lowers this process's peak memory to what it needs now. On Linux a child's peak starts at its parent's.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Other systems have no such file, and no need of it.
}
