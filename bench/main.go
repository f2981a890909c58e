// Command bench measures flow against its targets, and beside other tools. Run it
// from the repository's root, with `make bench`; docs/benchmarks.md has the method.
//
// A benchmark is one file with one function, and a line in the list below.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
)

type benchmark struct {
	name, about string
	run         func(*runner) error
}

var benchmarks = []benchmark{
	{"ninja", "words.hcl on 10,000 files, beside ninja", besideNinja},
	{"snakemake", "words.hcl on 1,000 files, beside Snakemake", besideSnakemake},
	{"dvc", "words.hcl on 100 files, beside DVC", besideDVC},
	{"shapes", "shapes.hcl on the 92 stories", shapes},
	{"scale", "from 10,000 to 100,000 items", scale},
	{"tables", "a million rows, beside pandas and DuckDB", tables},
	{"prompts", "a million rows with replayed prompts, and their pages", tablePrompts},
	{"growth", "the other commands and stages, at two sizes", growth},
	{"stream", "a 1 GB item through exec", stream},
	{"worker", "10,000 items through a worker", worker},
	{"age", "the 500th run on a store, beside the 5th", age},
	{"pages", "the longest story and a table of 100,000 rows, in flow serve", pages},
	{"editor", "diagnostics on atlas.hcl, in flow lsp", editor},
	{"calls", "model calls, live at 100 ms and replayed", modelCalls},
	{"predict", "predict on the 92 stories, beside scikit-learn and shap", predict},
	{"atlas", "the whole Atlas, without GPT-2 and MiniLM", atlas},
	{"llama", "SmolLM3-3B on the server that flow sets up, beside a native llama.cpp", besideNativeLlama},
	{"gpt2", "GPT-2's surprisal, beside PyTorch", gpt2},
	{"minilm", "MiniLM's embeddings, beside sentence-transformers", minilm},
	{"sentiment", "DistilBERT's sentiment in float32 and int8, beside PyTorch and ONNX Runtime", sentiment.besidePeers},
	{"entities", "BERT's named entities, beside the same", entities.besidePeers},
	{"mpnet", "MPNet's embeddings, beside the same", mpnet.besidePeers},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var s runner
	flag.StringVar(&s.flow, "flow", "bin/flow", "the binary to measure")
	flag.IntVar(&s.jobs, "jobs", 2, "how many tasks each tool runs at once")
	flag.IntVar(&s.repeats, "repeats", 11, "how often a short run is timed")
	flag.IntVar(&s.coldRepeats, "cold-repeats", 1, "how often a cold run is timed")
	flag.IntVar(&s.shrink, "shrink", 1, "divide the sizes by this, for a trial; targets are then not judged")
	keep := flag.Bool("keep", false, "leave the projects in place, to profile a run")
	strict := flag.Bool("strict", false, "fail if a target is missed or a benchmark is skipped")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [NAME...]")
		for _, b := range benchmarks {
			fmt.Fprintf(os.Stderr, "  %-10s %s\n", b.name, b.about)
		}
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.name == name }) {
			flag.Usage()
			return fmt.Errorf("there is no benchmark %q", name)
		}
	}
	if min(s.jobs, s.repeats, s.coldRepeats, s.shrink) < 1 {
		return errors.New("counts must be at least 1")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s.ctx, s.out = ctx, os.Stdout
	flow, flowErr := filepath.Abs(s.flow)
	root, rootErr := os.MkdirTemp("", "flow-bench-")
	if err := cmp.Or(flowErr, rootErr); err != nil {
		return err
	}
	s.flow = flow
	if *keep {
		fmt.Fprintln(os.Stderr, "the projects are in", root)
	} else {
		// Files are removed only at the end, because on ext4 creating files is slow for a while after many were
		// deleted.
		defer os.RemoveAll(root)
	}

	s.printf("%s/%s, %d processors, %d jobs. Times are medians.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.jobs)
	for _, b := range benchmarks {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), b.name) {
			continue
		}
		s.printf("\n### %s\n\n", b.about)
		s.dir = filepath.Join(root, b.name)
		if err := b.run(&s); errors.Is(err, errSkipped) {
			s.printf("%v\n", err)
			s.shortfalls++
		} else if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	if *strict && s.shortfalls > 0 {
		return fmt.Errorf("%d targets were missed or skipped", s.shortfalls)
	}
	return nil
}
