package inspector

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/query"
)

// addLastChange says in which run a stage, or one of its items, last changed, and why.
func (v *View) addLastChange(s *history.StageRun, id string) {
	if v.InReport() && slices.ContainsFunc(v.Upstream(s), v.IsPrivate) {
		return
	}
	var change *query.LastChange
	v.ReadHistory(func(hist *history.History) (err error) {
		load := func(number int) (*history.Run, error) { return v.RunIn(hist, number) }
		change, err = query.FindLastChange(hist.Store, load, query.StoredResult{Run: v.Run, Stage: s}, id)
		return err
	})
	if change == nil || change.Changed == 0 {
		return
	}
	v.AddSection("Why it ran")
	did, tasks := change.Summary()
	v.AddParagraph("", view.Textf("%s in ", did),
		view.Phrase{Text: "run " + strconv.Itoa(change.Run), URL: v.runURL(change.Run)},
		view.Textf(" (%s), for %s of %s:", change.Started.UTC().Format(view.TimeLayout), console.Number(tasks),
			console.Count(change.Total, "task")))
	v.add("list", view.TruncateList(change.Reasons, 20))
}

func (v *View) addLogs(s *history.StageRun, id string) {
	// A report is meant to be published, and a script's log may contain anything, so a report has no logs.
	if v.InReport() {
		return
	}
	var logs []query.TaskLog
	v.ReadHistory(func(hist *history.History) (err error) {
		logs, err = query.Logs(hist.Store, s, id)
		return err
	})
	v.Wrap("details", "Logs and warnings of "+console.Count(len(logs), "task"), func() {
		for _, log := range view.Paginate(logs, 1, 50) {
			v.AddVerbatim(log.ID, strings.TrimSpace(strings.Join(append(log.Warnings, view.Truncate(log.Log, 16<<10),
				log.Error), "\n")))
		}
	})
}

// addLineage lists the stages, files and calls that a stage, or one of its items, was computed from.
func (v *View) addLineage(s *history.StageRun, id string) {
	var steps []*query.Step
	v.ReadHistory(func(hist *history.History) (err error) {
		steps, err = query.LineageUpTo(hist.Store, query.StoredResult{Run: v.Run, Stage: s}, id, maxLineageTasks)
		if errors.Is(err, query.ErrLongLineage) {
			return nil
		}
		return err
	})
	type shownStep struct {
		Stage, Tasks, Calls view.Phrase
		Details             []string
	}
	var shown []shownStep
	for _, step := range steps {
		producer := v.Run.Stage(step.Stage)
		one := shownStep{Stage: v.StageLink(step.Stage), Tasks: view.Textf("%s", console.Count(len(step.Tasks), "task"))}
		shown = append(shown, one)
		if v.InReport() && v.IsPrivate(producer) {
			continue
		}
		if len(step.Tasks) == 1 && len(producer.Results) > 0 {
			if it, found := v.Item(view.ResultsOf(producer)[0], step.Tasks[0]); found && it.ID != "" {
				one.Tasks = view.Phrase{Text: it.ID, URL: v.ItemURL(view.ResultsOf(producer)[0], it.ID)}
			}
		}
		for _, i := range producer.Fingerprint {
			if i.Class == key.Param || i.Class == key.Model {
				one.Details = append(one.Details, view.Truncate(i.Name+" = "+i.Value, 120))
			}
		}
		one.Details = view.TruncateList(one.Details, 6)
		if sources := slices.Compact(slices.Concat(step.Files, step.Sources)); len(sources) > 0 {
			one.Details = append(one.Details, "reads "+strings.Join(view.TruncateList(sources, 3), ", "))
		}
		if len(step.Calls) > 0 {
			one.Calls = view.Phrase{Text: console.Count(len(step.Calls), "call"), URL: v.PageURL("calls")}
			if one.Tasks.URL != "" {
				one.Calls.URL = one.Tasks.URL + "#calls"
			}
		}
		shown[len(shown)-1] = one
	}
	if len(shown) > 0 {
		v.AddSection("Where it comes from")
		v.add("lineage", shown)
	}
}
