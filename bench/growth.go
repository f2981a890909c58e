package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/llm/llmtest"
)

// maxGrowth is the most that a job's CPU time and memory may grow when its input grows tenfold.
const maxGrowth = 12

// growthStages are the blocks of growth.hcl that are timed, each after those that it reads.
var growthStages = strings.Fields(`corpus.posts corpus.xlsx corpus.parquet select.count select.uncertainty
	estimate.clusters agree.paired agree.crowd best.wording table.answers vote.topic concat.twice table.by table.join
	table.pivot plot.points corpus.epub corpus.docx corpus.pdf split.chapters segment.bins feature.lexicon
	perturb.versions sensitivity.length`)

// growthCommands run on a table with a replayed prompt stage, after a first run, a lock and an edit.
var growthCommands = []string{
	"validate", "plan", "why table.topics", "run", "show prompt.topic", "diff", "log", "calls", "lock", "verify",
	"export --out ../study.zip", "import ../study.zip --out ../imported", "push ../remote",
	"pull ../remote --store ../pulled", "gc", "report --methods", "report --out ../site",
}

// growth times the commands and stages that no other benchmark does, at two sizes.
func growth(s *runner) error {
	server := llmtest.New(func(llmtest.Call) llmtest.Answer { return llmtest.Answer{Content: `{"topic":"weather"}`} })
	defer server.Close()
	shape := tableShape{shuffled: true, forPrompts: true, blocks: fmt.Sprintf(promptBlocks, server.URL)}
	model, err := s.recordOneCall(shape)
	if err != nil {
		return err
	}
	rows := []int{max(s.size(5000), 1000), max(s.size(50_000), 2000)} // estimate refuses a smaller gold sample
	var costs [2][]cost
	for i := range costs {
		dir := filepath.Join(s.dir, strconv.Itoa(rows[i]))
		stages, err := s.timeStages(filepath.Join(dir, "stages"), rows[i])
		if err != nil {
			return err
		}
		commands, err := s.timeCommands(filepath.Join(dir, "commands"), rows[i], shape, model)
		if err != nil {
			return err
		}
		costs[i] = slices.Concat(stages, commands)
	}
	s.printf("| job | CPU, %d rows | CPU, %d rows | growth | memory at each size |\n|---|--:|--:|--:|--:|\n",
		rows[0], rows[1])
	var time, memory target
	for i, job := range slices.Concat(growthStages, growthCommands) {
		small, large := costs[0][i], costs[1][i]
		s.printf("| %s | %s | %s | %.1f | %.0f and %.0f MB |\n", job, seconds(small.cpu), seconds(large.cpu),
			ratio(large.cpu, small.cpu), megabytes(small.memory), megabytes(large.memory))
		if grew := ratio(large.cpu, small.cpu); grew > time.value {
			time = atMost("the most growth in CPU time ("+job+")", grew, maxGrowth)
		}
		if grew := float64(large.memory) / float64(small.memory); grew > memory.value {
			memory = atMost("the most growth in memory ("+job+")", grew, maxGrowth)
		}
	}
	s.checkTargets(time, memory)
	return nil
}

// timeStages runs each of growthStages by itself, and fails unless that stage did some work.
func (s *runner) timeStages(dir string, rows int) (costs []cost, _ error) {
	if err := writeGrowthProject(dir, rows); err != nil {
		return nil, err
	}
	s.waitForDisk()
	type counts struct {
		Name      string
		Ran, Read int
	}
	for _, name := range growthStages {
		took, stdout, err := s.measure(dir, s.flow, "run", "growth.hcl", name, "--json", "--jobs", strconv.Itoa(s.jobs))
		if err != nil {
			return nil, err
		}
		var summary struct{ Stages []counts }
		worked := func(c counts) bool { return c.Name == name && c.Ran+c.Read > 0 }
		if json.Unmarshal(stdout, &summary) != nil || !slices.ContainsFunc(summary.Stages, worked) {
			return nil, fmt.Errorf("%s did not run: %s", name, stdout)
		}
		costs = append(costs, took)
	}
	return costs, nil
}

func (s *runner) timeCommands(dir string, rows int, shape tableShape, model modelCall) (costs []cost, _ error) {
	p, err := newTableProject(dir, rows, shape)
	if err != nil {
		return nil, err
	}
	if err := model.writeCalls(p); err != nil {
		return nil, err
	}
	if _, err := s.runCalls(dir, 0, len(p.kept), "run"); err != nil {
		return nil, err
	}
	if _, _, err := s.measure(dir, s.flow, "lock"); err != nil {
		return nil, err
	}
	if err := p.edit(); err != nil {
		return nil, err
	}
	s.waitForDisk()
	for _, command := range growthCommands {
		took, _, err := s.measure(dir, append([]string{s.flow}, strings.Fields(command)...)...)
		if err != nil {
			return nil, err
		}
		costs = append(costs, took)
	}
	return costs, nil
}
