package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// storyWords gives GPT-2 ten windows, and MiniLM about 600 passages.
const storyWords = 6000

const gpt2Stages = `
stage "segment" "all" {
  input = corpus.story
  bins  = 1
}
stage "surprisal" "all" {
  input  = segment.all
  model  = model.local
  tokens = true
}
output "tokens" {
  value = surprisal.all.tokens
  path  = "out/tokens.jsonl"
}`

const minilmStages = `
stage "segment" "all" {
  input  = corpus.story
  scheme = "window"
  words  = 150
  stride = 10
}
stage "embed" "all" {
  input = segment.all
  model = model.local
}
output "files" {
  for_each = { segments = segment.all, embeddings = embed.all }
  value    = each.value
  path     = "out/${each.key}.jsonl"
}`

func gpt2(s *runner) error {
	return s.besidePyTorch(
		"gpt2",
		"openai-community/gpt2",
		gpt2Stages,
		1.2,
		"thousandths of a nat between the two, at most",
		1e-3,
	)
}

func minilm(s *runner) error {
	return s.besidePyTorch(
		"minilm",
		"sentence-transformers/all-MiniLM-L6-v2",
		minilmStages,
		1,
		"ten-thousandths by which a cosine is below 1, at most",
		1e-4,
	)
}

// A peerRun is what a peer.py script reports about one computation. Times are in seconds, Flop counts
// floating-point operations, and Error is the largest difference from flow's results.
type peerRun struct {
	Name                           string
	Wall, CPU, Tokens, Flop, Error float64
}

func (r peerRun) cost(memory int64) cost {
	return cost{time.Duration(r.Wall * 1e9), time.Duration(r.CPU * 1e9), memory}
}

// pythonWith returns the peers' interpreter, if it has these packages.
func (s *runner) pythonWith(packages ...string) (string, error) {
	const check = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	python := cmp.Or(os.Getenv("FLOW_BENCH_PYTHON"), "python3")
	if _, _, err := s.measure(".", append([]string{python, "-c", check}, packages...)...); err != nil {
		return "", fmt.Errorf("%w: install bench/neural/requirements.txt for %s, or set FLOW_BENCH_PYTHON",
			errSkipped, python)
	}
	return python, nil
}

// besidePyTorch times the whole of a cold `flow run`, loading included, against PyTorch's computation alone.
// speedup is the target ratio of their times, and errorUnit the largest difference in results that is allowed.
func (s *runner) besidePyTorch(task, model, stages string, speedup float64, errorName string, errorUnit float64) error {
	python, err := s.pythonWith("torch", "sentence_transformers", "threadpoolctl")
	if err != nil {
		return err
	}
	script, err := filepath.Abs("bench/neural/peer.py")
	if err != nil {
		return err
	}
	words, err := starterWords()
	if err != nil {
		return err
	}
	pipeline := fmt.Sprintf(
		"corpus \"story\" {\n  files = \"*.txt\"\n}\nmodel \"local\" {\n  provider = \"local\"\n  name = %q\n}%s\n",
		model,
		stages,
	)
	runOn := func(words []string) (cost, error) {
		if err := errors.Join(os.RemoveAll(s.dir), writeFile(filepath.Join(s.dir, "story.txt"), strings.Join(words, " ")),
			writeFile(filepath.Join(s.dir, "main.hcl"), pipeline)); err != nil {
			return cost{}, err
		}
		return s.runFlow(s.dir, "main.hcl", 2)
	}
	if _, err := runOn(words[:10]); err != nil { // This first run downloads the weights.
		return err
	}
	var peer struct{ Torch, BLAS peerRun }
	costs, err := compare(
		s.coldRepeats,
		func() (cost, error) { return runOn(words[:s.size(storyWords)]) },
		func() (cost, error) {
			whole, stdout, err := s.measure(s.dir, python, script, task, strconv.Itoa(s.jobs))
			if err == nil {
				err = json.Unmarshal(stdout, &peer)
			}
			return peer.Torch.cost(whole.memory), err
		},
	)
	if err != nil {
		return err
	}
	ours, theirs := costs[0], costs[1]
	s.header()
	s.row("flow, the whole run", ours)
	s.row(peer.Torch.Name+", the computation alone", theirs)
	s.printf("\n| %.0f tokens | GFLOP/s | GFLOP per CPU second |\n|---|--:|--:|\n", peer.Torch.Tokens)
	rate := func(name string, flop float64, took cost) {
		s.printf("| %s | %.0f | %.0f |\n", name, flop/1e9/took.wall.Seconds(), flop/1e9/took.cpu.Seconds())
	}
	rate("flow", peer.Torch.Flop, ours)
	rate(peer.Torch.Name, peer.Torch.Flop, theirs)
	rate(peer.BLAS.Name+", one matrix product", peer.BLAS.Flop, peer.BLAS.cost(0))
	s.checkTargets(
		atLeast("PyTorch's time over flow's", ratio(theirs.wall, ours.wall), speedup),
		atLeast("PyTorch's CPU time over flow's", ratio(theirs.cpu, ours.cpu), speedup),
		atMost("flow's memory, in MB", megabytes(ours.memory), 1000),
		atMost(errorName, peer.Torch.Error/errorUnit, 1))
	return nil
}

func starterWords() ([]string, error) {
	paths, err := filepath.Glob("corpus/starter/*.txt")
	if err != nil || len(paths) == 0 {
		return nil, cmp.Or(err, errors.New("there are no stories in corpus/starter"))
	}
	var words []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		words = append(words, strings.Fields(string(text))...)
	}
	if len(words) < storyWords {
		return nil, fmt.Errorf("corpus/starter has %d words, not %d", len(words), storyWords)
	}
	return words, nil
}
