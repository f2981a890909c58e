package query

import (
	"errors"
	"math"
	"slices"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// A Step is one stage's contribution to a result.
type Step struct {
	Stage string `json:"stage"`
	// Tasks holds the ids of the tasks that contributed.
	Tasks []string `json:"tasks"`
	// KeyParts lists the parameters, models and facts in those tasks' keys. Files lists the files that the stage
	// declares.
	KeyParts []string `json:"ingredients,omitempty"`
	Files    []string `json:"files,omitempty"`
	// Sources are where a corpus's items came from.
	Sources []string `json:"sources,omitempty"`
	// Calls are the digests of the requests whose replies were used.
	Calls []string `json:"calls,omitempty"`
}

// Lineage traces a stage, or one of its items, back to the source files.
func Lineage(st store.Reader, from StoredResult, id string) ([]*Step, error) {
	return LineageUpTo(st, from, id, math.MaxInt)
}

// ErrLongLineage means that a lineage has more items than the caller wants to wait for.
var ErrLongLineage = errors.New("it comes from too many items to list")

// LineageUpTo is like Lineage, but gives ErrLongLineage rather than read over limit items of a large input.
func LineageUpTo(st store.Reader, from StoredResult, id string, limit int) ([]*Step, error) {
	t := tasksByStage{from.Stage.Name: producers(from.Stage, id)}
	var steps []*Step
	for _, s := range slices.Backward(from.Run.Stages) {
		tasks := t[s.Name]
		if tasks == nil {
			continue
		}
		step, err := describe(st, s, tasks)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
		for _, input := range s.Inputs {
			producer := from.Run.Stage(input.Stage)
			read := tasksOf(step.Tasks)
			all, err := producer.Result(input.Result).Open(st)
			if err != nil {
				return nil, err
			}
			if !input.Whole && !s.Gather && !read.ids[""] {
				all = read.near(all)
			}
			if ready, _ := all.Count(); all.Chunks != nil && ready > limit {
				return nil, ErrLongLineage
			}
			items, err := all.Load(st)
			if err != nil {
				return nil, err
			}
			for i := range items {
				if read.reads(s, input, &items[i]) {
					t.add(producer, items[i].ID)
				}
			}
		}
	}
	return steps, nil
}

func describe(st store.Reader, s *history.StageRun, tasks *taskSet) (*Step, error) {
	step := &Step{Stage: s.Name, Tasks: []string{}}
	var facts []string
	callsModel := false
	for _, part := range s.Fingerprint {
		switch part.Class {
		case key.File:
			step.Files = append(step.Files, part.Path)
		case key.Fact:
			facts = append(facts, part.Name+" = "+part.Value)
		case key.Param, key.Model:
			callsModel = callsModel || part.Class == key.Model
			step.KeyParts = append(step.KeyParts, part.Name+" = "+s.Fingerprint.Shown(part))
		}
	}
	step.KeyParts = append(step.KeyParts, facts...)
	taskList, err := s.TasksOfParts(st, tasks.mayBeIn)
	if err != nil {
		return nil, err
	}
	for _, t := range taskList {
		if !tasks.has(t.ID) {
			continue
		}
		step.Tasks = append(step.Tasks, t.ID)
		if t.Origin != "" {
			step.Sources = append(step.Sources, t.Origin)
		}
		if callsModel {
			outcome, err := Outcome(st, t)
			if err != nil {
				return nil, err
			}
			for _, use := range outcome.Uses {
				if use.Reply != (calls.ReplyID{}) {
					step.Calls = append(step.Calls, use.Request.String())
				}
			}
		}
	}
	return step, nil
}

// Outcome returns a task's stored outcome, with its log, warnings and calls. It is empty if the task failed or is no
// longer in the store.
func Outcome(st store.Reader, t history.Task) (task.Outcome, error) {
	outcome, _, err := history.Get[task.Outcome](st, history.Tasks, t.Key[:])
	return outcome, err
}

// A TaskLog holds a task's error, warnings and log.
type TaskLog struct {
	ID       string   `json:"id"`
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Log      string   `json:"log"`
}

// Logs returns the logs of a stage's tasks, or of the tasks that made one item. Tasks that logged nothing are left
// out.
func Logs(st store.Reader, s *history.StageRun, id string) ([]TaskLog, error) {
	tasks := producers(s, id)
	taskList, err := s.TasksOfParts(st, func(p *history.Part) bool { return p.Tasks != nil && tasks.mayBeIn(p) })
	if err != nil {
		return nil, err
	}
	logs := []TaskLog{}
	for _, t := range taskList {
		if !tasks.has(t.ID) {
			continue
		}
		outcome, err := Outcome(st, t)
		if err != nil {
			return nil, err
		}
		log := TaskLog{ID: t.ID, Warnings: outcome.Warnings}
		i := slices.IndexFunc(s.Failures, func(f history.Failure) bool { return f.Item == t.ID })
		if i >= 0 && t.State == item.Failed {
			log.Error, outcome.Log = s.Failures[i].Message, s.Failures[i].Log
		}
		if outcome.Log != nil {
			text, err := st.Blob(outcome.Log.Digest)
			if err != nil {
				return nil, err
			}
			log.Log = string(text)
		}
		if log.Log != "" || log.Error != "" || len(log.Warnings) > 0 {
			logs = append(logs, log)
		}
	}
	return logs, nil
}
