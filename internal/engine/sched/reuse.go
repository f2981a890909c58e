package sched

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/task"
)

// This file holds the one rule for whether a stored result is still good: its key is the same, and each of the stage's
// conditions holds.
//
// lookUp applies the rule to one task. Two shortcuts apply it to many tasks at once, from the record of an earlier run:
// reusableStage takes a whole stage, and findEarlierParts the chunks of tasks that an edit left unchanged. A forced run
// overwrites stored results, so it raises the store's epoch, and the shortcuts ignore runs of an earlier epoch.

// A condition is something outside a task's key that must still be true for its stored outcome to be reused.
type condition interface {
	// holds reports whether the condition is true of one stored outcome.
	holds(task.Outcome) bool
	// stamp changes whenever holds may have become false for some outcome.
	stamp() string
}

// conditionsOf lists a stage's conditions. A condition that is added here applies to runs, plans and both shortcuts.
func (r *runner) conditionsOf(in installed) []condition {
	var conditions []condition
	if len(r.node.Models) > 0 {
		conditions = append(conditions, sameReplies{r.Models})
	}
	if r.stage.InstalledSummary != nil {
		conditions = append(conditions, sameInstalled{in, r.stage.InstalledSummary})
	}
	return conditions
}

// sameReplies is the condition that no reply which the task used has been retired or replaced.
type sameReplies struct{ models Models }

func (c sameReplies) holds(outcome task.Outcome) bool { return c.models.Current(outcome.Uses) }
func (c sameReplies) stamp() string                   { return c.models.Stamp() }

// sameInstalled is the condition that the programs, packages and passed variables are those that made the outcome. A
// machine that lacks a program cannot make the outcome again. There the software is not compared, and the variables are
// compared only if some are set.
type sameInstalled struct {
	installed
	now *task.InstalledSummary
}

func (c sameInstalled) holds(outcome task.Outcome) bool {
	was := outcome.InstalledSummary
	if was == nil {
		// An earlier release stored this outcome without a summary. It is reused only if it cannot be made again.
		return c.cannotRun
	}
	if c.cannotRun || slices.ContainsFunc(was.Programs, func(name string) bool { return slices.Contains(c.missing, name) }) {
		return was.Variables == c.now.Variables || len(c.Variables) == 0
	}
	return was.Software == c.now.Software && was.Variables == c.now.Variables
}

func (c sameInstalled) stamp() string { return c.now.Key().String() }

// lookUp returns the stored outcome of a task, and whether it is still good.
func (r *runner) lookUp(k key.Key) (task.Outcome, bool) {
	outcome, found, err := history.Get[task.Outcome](r.Store, history.Tasks, k[:])
	if err != nil {
		r.stop(err)
	}
	if !found {
		return outcome, false
	}
	for _, c := range r.conditions {
		if !c.holds(outcome) {
			return outcome, false
		}
	}
	return outcome, true
}

// reusableStage returns the stage of an earlier run that has this stageKey or corpusKey, or nil. A run on selected
// items has to see each item, so it reuses only corpora whole.
func (r *runner) reusableStage(k key.Key) *history.StageRun {
	if r.Selection != nil && r.node.Source == nil {
		return nil
	}
	return r.earlier[k]
}

// stageKey covers everything that the stage's collections depend on. Every input's feed must be closed.
func (r *runner) stageKey() key.Key { return r.keyWith(true) }

// settingsKey covers everything that a part's results depend on, other than its own items.
func (r *runner) settingsKey() key.Key {
	if r.node.Source != nil {
		return key.New("corpus settings").Number(r.epoch).Digest(r.record.Fingerprint.Key()).Key()
	}
	return r.keyWith(false)
}

func (r *runner) keyWith(joinedItems bool) key.Key {
	node := r.node
	b := key.New("stage").Number(r.epoch).Digest(r.stage.FingerprintKey)
	b.Text(node.GroupBy, node.Join, fmt.Sprint(node.AllowMissing, node.Spec.Gather)).Number(len(node.Spec.Results))
	for _, result := range node.Spec.Results {
		b.Text(result.Name)
	}
	b.Number(len(node.Spec.Labels)).Text(node.Spec.Labels...)
	for i, input := range node.Inputs {
		b.Text(input.Param, fmt.Sprint(input.Whole))
		if input.Whole || joinedItems {
			b.Digest(r.inputs[i].result.Digest)
		}
	}
	for _, c := range r.conditions {
		b.Text(c.stamp())
	}
	return b.Key()
}

// corpusKey is the stageKey of a corpus, whose inputs are files.
func (r *runner) corpusKey(files *sourceFiles) key.Key {
	b := key.New("corpus").Number(r.epoch).Digest(r.record.Fingerprint.Key())
	b.Grow(64 * len(files.names)).Text(snapshot.Relative(r.Root, r.node.Dir))
	for i, name := range files.names {
		b.Text(name).Digest(files.refs[i].Digest)
	}
	return b.Key()
}

// findEarlierParts returns the parts that earlier runs made with the stage's present settings, by key.
func (r *runner) findEarlierParts() map[key.Key]history.Part {
	parts, settings := map[key.Key]history.Part{}, r.settingsKey()
	for _, run := range r.Earlier {
		for _, s := range run.Stages {
			if s.Settings == nil || *s.Settings != settings {
				continue
			}
			// If the list cannot be read, the tasks are looked up. The store has already recorded any damage.
			list, _ := s.Parts(r.Store)
			for _, p := range list.Parts {
				parts[p.Key] = p
			}
		}
	}
	delete(parts, key.Key{})
	return parts
}

// RunsInPlan reports whether a plan runs those tasks of a stage that have no good result. It runs a corpus's tasks to
// see what changed, and light tasks because they are cheap. It gives the tasks that call a server a dry run, to count
// their calls. It only counts all other tasks.
func RunsInPlan(node *lang.Node) bool {
	if slices.ContainsFunc(node.Models, lang.ModelUse.IsLocal) {
		return false
	}
	callsServer := len(node.Models) > 0 && !node.Spec.External
	return node.Source != nil || node.Spec.Argument || node.Spec.Light || callsServer
}
