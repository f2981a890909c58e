package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/text"
)

// An encoder is a model to be measured.
type encoder struct {
	model string
	// output is label, entities or embedding.
	output string
	// The two precisions are compared on this many texts. It takes hundreds of labels to measure a share of 1%.
	sentences, passages int
}

var (
	sentiment = encoder{"distilbert/distilbert-base-uncased-finetuned-sst-2-english", "label", 1000, 500}
	entities  = encoder{"dslim/bert-base-NER", "entities", 1000, 100}
	mpnet     = encoder{"sentence-transformers/all-mpnet-base-v2", "embedding", 300, 30}
)

// A textSample is texts of one length from the 92 stories. The two precisions are compared on all of them, and every
// tool is timed on the first few, which have about 5,000 tokens.
type textSample struct {
	name         string
	texts, timed []string
}

const passageWords = 240

func (e encoder) textSamples(s *runner) ([]textSample, error) {
	stories, err := s.exportStories()
	if err != nil {
		return nil, err
	}
	var sentences, passages []string
	for _, path := range stories {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		story := strings.Join(strings.Fields(string(data)), " ")
		words, from := text.Words(story), 0
		between := func(from, to int) string { return story[words[from].Start:words[to-1].End] }
		for _, to := range text.SentenceEnds(story, words) {
			if 12 <= to-from && to-from <= 24 {
				sentences = append(sentences, between(from, to))
			}
			from = to
		}
		for to := passageWords; to <= len(words); to += passageWords {
			passages = append(passages, between(to-passageWords, to))
		}
	}
	draw := func(name string, texts []string, count, timed int) textSample {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		return textSample{name, texts[:s.size(count)], texts[:s.size(timed)]}
	}
	return []textSample{draw("sentences", sentences, e.sentences, 200), draw("passages", passages, e.passages, 16)}, nil
}

func writeTexts(path string, texts []string) error {
	var lines strings.Builder
	for i, one := range texts {
		if err := json.NewEncoder(&lines).Encode(map[string]any{"number": i, "text": one}); err != nil {
			return err
		}
	}
	return writeFile(path, lines.String())
}

const encoderPipeline = `corpus "texts" {
  table = "texts.jsonl"
  whole = true
}
model "local" {
  provider  = "local"
  name      = %q
  precision = %q
}
stage %q "all" {
  input = corpus.texts
  model = model.local
}
output "all" {
  value = %[3]s.all
  path  = "out.jsonl"
}
`

// runFlow measures a cold run on some texts.
func (e encoder) runFlow(s *runner, precision string, texts []string) (cost, []answer, error) {
	dir, kind := filepath.Join(s.dir, "flow"), "classify"
	if e.output == "embedding" {
		kind = "embed"
	}
	if err := errors.Join(os.RemoveAll(dir), writeTexts(filepath.Join(dir, "texts.jsonl"), texts),
		writeFile(filepath.Join(dir, "main.hcl"), fmt.Sprintf(encoderPipeline, e.model, precision, kind))); err != nil {
		return cost{}, nil, err
	}
	took, err := s.runFlow(dir, "main.hcl", 1)
	if err != nil {
		return cost{}, nil, err
	}
	answers, err := e.readAnswers(filepath.Join(dir, "out.jsonl"), texts)
	return took, answers, err
}

// A timing is one tool's cost for the timed texts of a sample, with what it answered.
type timing struct {
	peerRun
	Answers []answer
}

// timeFlow leaves out the cost of a run on one word, which is that of starting and of loading the model.
func (e encoder) timeFlow(s *runner, precision string, samples []textSample) (loading cost, _ []timing, _ error) {
	answers := make([][]answer, len(samples)+1)
	var runs []func() (cost, error)
	add := func(texts []string) {
		i := len(runs)
		runs = append(runs, func() (took cost, err error) {
			took, answers[i], err = e.runFlow(s, precision, texts)
			return took, err
		})
	}
	add([]string{"Yes"})
	for _, sample := range samples {
		add(sample.timed)
	}
	costs, err := compare(s.coldRepeats, runs...)
	if err != nil {
		return cost{}, nil, err
	}
	var timings []timing
	for i, took := range costs[1:] {
		run := peerRun{Name: "flow, " + precision, CPU: (took.cpu - costs[0].cpu).Seconds()}
		timings = append(timings, timing{run, answers[i+1]})
	}
	return costs[0], timings, nil
}

// timePeers returns, for each sample, the timings of PyTorch, ONNX Runtime and ONNX Runtime in int8.
func (e encoder) timePeers(s *runner, python string, samples []textSample) (timings [][3]timing, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	command := []string{python, "bench/neural/encoders.py", e.model, e.output, strconv.Itoa(s.jobs),
		strconv.Itoa(s.coldRepeats), filepath.Join(cache, "flow-bench")}
	for _, sample := range samples {
		path := filepath.Join(s.dir, sample.name+".jsonl")
		if err := writeTexts(path, sample.timed); err != nil {
			return nil, err
		}
		command = append(command, path)
	}
	_, stdout, err := s.measure(".", command...)
	if err == nil {
		err = json.Unmarshal(stdout, &timings)
	}
	return timings, err
}

// besidePeers compares CPU times, with loading left out for every tool.
func (e encoder) besidePeers(s *runner) error {
	python, err := s.pythonWith("torch", "transformers", "onnx", "onnxruntime")
	if err != nil {
		return err
	}
	samples, err := e.textSamples(s)
	if err != nil {
		return err
	}
	// These runs come first, since they may have to download the weights.
	var targets []target
	for _, sample := range samples {
		_, exact, exactErr := e.runFlow(s, "float32", sample.texts)
		_, rounded, roundedErr := e.runFlow(s, "int8", sample.texts)
		if err := errors.Join(exactErr, roundedErr); err != nil {
			return err
		}
		targets = append(targets, e.int8Targets(sample, compareAnswers(exact, rounded))...)
	}
	exactLoading, exact, exactErr := e.timeFlow(s, "float32", samples)
	roundedLoading, rounded, roundedErr := e.timeFlow(s, "int8", samples)
	peers, peersErr := e.timePeers(s, python, samples)
	if err := errors.Join(exactErr, roundedErr, peersErr); err != nil {
		return err
	}

	s.header()
	s.row("flow loading, float32", exactLoading)
	s.row("flow loading, int8", roundedLoading)
	s.printf("\n| texts | tool | tokens per CPU second | beside flow in float32 |\n|---|---|--:|---|\n")
	for i, sample := range samples {
		torch, onnx, onnxInt8 := peers[i][0], peers[i][1], peers[i][2]
		for _, tool := range []timing{exact[i], rounded[i], torch, onnx, onnxInt8} {
			s.printf("| %d %s | %s | %.0f | %s |\n", len(sample.timed), sample.name, tool.Name, torch.Tokens/tool.CPU,
				compareAnswers(exact[i].Answers, tool.Answers))
		}
		for _, peer := range []timing{torch, onnx} {
			if a := compareAnswers(exact[i].Answers, peer.Answers); !a.isExact() {
				return fmt.Errorf("%s and flow differ in float32: %s", peer.Name, a)
			}
		}
		faster := min(torch.CPU, onnx.CPU)
		targets = append(targets,
			atLeast(sample.name+": float32's speed over the faster peer's", faster/exact[i].CPU, 1),
			atLeast(sample.name+": int8's speed over the faster peer's in float32", faster/rounded[i].CPU, 2),
			atLeast(sample.name+": int8's speed over ONNX Runtime's in int8", onnxInt8.CPU/rounded[i].CPU, 1))
	}
	s.checkTargets(targets...)
	return nil
}

func (e encoder) int8Targets(sample textSample, a agreement) []target {
	of := fmt.Sprintf("%d %s in int8: ", len(sample.texts), sample.name)
	if e.output == "embedding" {
		return []target{atMost(of+"thousandths by which a cosine is below 1, at most", 1000*(1-a.leastCosine), 5)}
	}
	targets := []target{atMost(of+"percent with another result", 100*float64(a.otherTexts)/float64(a.texts), 1)}
	if e.output == "entities" {
		share := float64(a.otherLabels) / float64(a.labels)
		targets = append(targets, atMost(of+"percent of words with another label", 100*share, 1))
	}
	return targets
}
