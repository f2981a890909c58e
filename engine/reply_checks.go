package engine

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/models"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/store"
)

// This file checks a stage's replies or results as a whole, which none of its tasks can do alone.

// checkSchema returns an error if a stage's model cannot be asked for replies in the stage's schema.
func checkSchema(node *lang.Node) error {
	sender, ok := node.Stage.(stage.SchemaSender)
	if !ok {
		return nil
	}
	schema := sender.ReplySchema(func(handle stage.File) ([]byte, error) {
		for _, file := range node.Files {
			if file.Handle == handle {
				return os.ReadFile(file.Path)
			}
		}
		return nil, fs.ErrNotExist
	})
	for _, use := range node.Models {
		if err := models.CheckSchema(use.Model.Config, schema); err != nil {
			return err
		}
	}
	return nil
}

// changedModelStages returns the run's stages that make recorded calls, except those that are as in the last complete
// run, and so have been checked.
func (r *runState) changedModelStages(run *history.Run) []*lang.Node {
	return slices.DeleteFunc(slices.Clone(r.scope.nodes), func(node *lang.Node) bool {
		return !makesRecordedCalls(node) || r.inBaseline(run.Stage(node.Name))
	})
}

// inBaseline reports whether a stage is as it was in the last complete run.
func (r *runState) inBaseline(now *history.StageRun) bool {
	return now.Key != key.Key{} && r.baseline != nil &&
		slices.ContainsFunc(r.baseline.Stages, func(s *history.StageRun) bool { return s.Key == now.Key })
}

// checkResults fails each stage that is a stage.ResultChecker and rejects its results.
func (r *runState) checkResults(run *history.Run) {
	if r.scope.selection != nil {
		return // a few of the items say nothing about them all
	}
	for _, node := range r.scope.nodes {
		checker, ok := node.Stage.(stage.ResultChecker)
		conditional, isConditional := checker.(stage.ConditionalChecker)
		if !ok || isConditional && !conditional.ChecksResults() {
			continue
		}
		labels := []string{stage.AllLabels}
		if isConditional {
			labels = node.Spec.Labels
		}
		s := run.Stage(node.Name)
		if s == nil || s.Failed > 0 || len(s.Results) == 0 {
			continue
		}
		results := make([]stage.FinishedResult, len(s.Results))
		for i := range results {
			results[i].Used = r.isUsed(node, node.Spec.Results[i].Name)
		}
		// A stage's key does not say which of its further results are used, so that may be new.
		if r.inBaseline(s) && !slices.ContainsFunc(results[1:], func(f stage.FinishedResult) bool { return f.Used }) {
			continue
		}
		complete := true
		for i := range s.Results {
			stored, openErr := s.Results[i].Open(r.Store)
			items, err := stored.LoadVisible(r.Store, labels)
			complete = complete && cmp.Or(openErr, err) == nil // a lost result is reported by whatever needs it
			for _, it := range items {
				complete = complete && it.State == item.Ready
				results[i].Items = append(results[i].Items, stage.Item{ID: it.ID, Labels: it.Labels})
			}
		}
		if !complete {
			continue
		}
		if err := checker.CheckResults(results); err != nil {
			r.failStage(s, err.Error())
		}
	}
}

// isUsed reports whether a stage or an output of the pipeline takes this result.
func (r *runState) isUsed(node *lang.Node, result string) bool {
	for _, other := range r.Pipeline.Nodes {
		for _, input := range other.Inputs {
			if input.Ref.Node == node && input.Ref.Result == result {
				return true
			}
		}
	}
	for _, output := range r.Pipeline.Outputs {
		if output.Ref != nil && output.Ref.Node == node && output.Ref.Result == result {
			return true
		}
	}
	return false
}

// failStage marks all of a finished stage's tasks as failed.
func (r *runState) failStage(s *history.StageRun, message string) {
	failure := history.Failure{Message: message}
	s.Failed, s.Ran, s.Cached, s.Key = s.Ran+s.Cached, 0, 0, key.Key{}
	s.Failures = append(s.Failures, failure)
	r.Observer.Failed(s.Name, failure)
}

// checkOneModel returns an error if a stage mixes the replies of two models.
func (r *runState) checkOneModel(run *history.Run) error {
	// A damaged store may have forgotten which models it has seen.
	if r.Client == nil || !r.Client.MayMixModels() && !r.store.Suspect() {
		return nil
	}
	for _, node := range r.changedModelStages(run) {
		// A result that the store has lost is reported by whatever needs it.
		uses, _ := query.Uses(r.Store, &history.Run{Stages: []*history.StageRun{run.Stage(node.Name)}})
		if err := r.Client.CheckOneModel(node, uses); err != nil {
			return err
		}
	}
	return nil
}

// failUnusableStages fails each stage in which no row has a usable reply. Its results stay, since they say why.
func (r *runState) failUnusableStages(run *history.Run) {
	for _, node := range r.changedModelStages(run) {
		s := run.Stage(node.Name)
		if s.Failed > 0 || len(s.Results) == 0 {
			continue
		}
		status := onlyUnusable(s.Results[0], r.Store)
		if status == "" {
			continue
		}
		r.failStage(s, fmt.Sprintf(
			"no row has a usable reply, and the first is %s; `flow calls show --stage '%s'` has the replies", status, s.Name))
	}
}

// onlyUnusable returns the first row's status if the items are tables of replies, none of which could be used.
// Otherwise it returns "".
func onlyUnusable(result history.Result, st store.Reader) (first stage.Status) {
	for it, err := range result.All(st) {
		if err != nil {
			return "" // a lost result is reported by whatever needs it
		} else if it.State != item.Ready {
			continue
		}
		rows, err := it.Ref.Value(st).AsTable()
		if err != nil || rows.Index("status") < 0 {
			return ""
		}
		statusAt, textAt := rows.Index("status"), rows.Index("reply")
		for _, row := range rows.Rows {
			cell, _ := row[statusAt].(string)
			switch status := stage.Status(cell); {
			case textAt >= 0 && row[textAt] != nil: // free text is kept even if it was truncated
				return ""
			case status == stage.StatusInvalid, status == stage.StatusTruncated, status == stage.StatusRefused,
				status == stage.StatusFiltered, status == stage.StatusPromptCut:
				first = cmp.Or(first, status)
			case status != "blank":
				return ""
			}
		}
	}
	return first
}
