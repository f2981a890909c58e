package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
)

// This file turns the evidence about a stage into a verdict, with a reason for people to read.

// cause returns the most serious finding that explains one of the inputs, or nil. A failure outranks a skip, which
// outranks a close result.
func (c *comparer) cause(inputs []history.Input) *Finding {
	var worst *Finding
	severity := func(f *Finding) int {
		switch {
		case f == nil:
			return 0
		case f.Verdict.Fails():
			return 3
		case f.Verdict == Skipped:
			return 2
		}
		return 1
	}
	for _, input := range inputs {
		if f := c.explanations[history.Input{Stage: input.Stage, Result: input.Result}]; severity(f) > severity(worst) {
			worst = f
		}
	}
	return worst
}

// decide sets the finding's verdict and reason. The first case that applies wins.
func (c *comparer) decide(f *Finding, s *history.StageRun, was, now *LockedStage, e *evidence, cause *Finding) {
	var edits, versions []string
	for _, change := range e.changes {
		if change.Class == key.Version {
			versions = append(versions, "a new "+change.Text)
		} else {
			edits = append(edits, change.Text)
		}
	}
	if first := e.first(); first != nil {
		f.Item, f.Cell = first.ID, e.farCell
		if len(s.Results) > 1 {
			f.Result = first.Result
		}
	} else {
		f.Item = e.relabelledItem
	}
	switch {
	case s.Failed > 0:
		c.failed(f, s, edits, cause, otherSoftware(was, now))
	case len(e.Items) == 0 && (!e.relabelled || cause != nil):
		c.unchanged(f, s, e, append(versions, edits...), cause)
	case s.Kind == history.Corpus:
		f.Verdict = InputChanged
		f.Reason = Brief(append(edits, c.sources(s, e.Items)...))
		if len(versions) > 0 {
			f.Reason += "; " + versions[0] + " of flow reads corpora"
		}
	case e.far == nil && len(e.Items) > 0:
		f.Verdict, f.Cell = Close, e.nearCell
		f.Reason = fmt.Sprintf("floats differ within a tolerance of %g", c.tolerance(s.Name))
		if e.summarized {
			f.Reason += ", going by the lock's sketches of them"
		}
		if changes := append(versions, edits...); len(changes) > 0 {
			f.Reason += ", despite: " + Brief(changes)
		}
	case len(edits) > 0:
		f.Verdict, f.Reason = InputChanged, Brief(edits)
	case cause != nil && cause.Verdict.Fails():
		f.follow(cause, cause.Verdict, "follows from %s")
	case len(versions) > 0:
		f.Verdict, f.Reason = Differs, versions[0]+" of the stage gives another result"
	case cause != nil && cause.Verdict == Skipped:
		f.skip(cause, "it reads %s, which was not confirmed")
	case cause != nil && e.opaque:
		f.skip(cause, "a figure cannot be compared where its numbers, from %s, are only close")
	case cause != nil:
		f.follow(cause, Differs, "the floats of %s are within tolerance, and here the difference has grown past it")
	default:
		f.Verdict, f.Reason = Differs, c.diagnose(s, was, now, e)
	}
}

func (e *evidence) first() *ItemDiff {
	if e.far == nil && len(e.Items) > 0 {
		return &e.Items[0]
	}
	return e.far
}

// follow sets a verdict that is caused by an earlier stage. format has a %s for that stage's name.
func (f *Finding) follow(cause *Finding, verdict Verdict, format string) {
	f.Verdict, f.Follows = verdict, cmp.Or(cause.Follows, cause.Name)
	f.Reason = fmt.Sprintf(format, f.Follows)
}

func (f *Finding) skip(cause *Finding, format string) {
	f.follow(cause, Skipped, format)
	f.Skipped = f.Skipped + f.Checked
	f.Checked = 0
	f.Differing, f.AtLeast = 0, false
	f.Item = ""
	f.Result = ""
	f.Cell = nil
}

// failed sets the verdict on a stage in which a task failed.
func (c *comparer) failed(f *Finding, s *history.StageRun, edits []string, cause *Finding, software string) {
	failure := s.Failures[0]
	f.Item, f.Result, f.Cell, f.Sandboxed = failure.Item, "", nil, failure.Sandboxed
	switch {
	case len(edits) > 0:
		f.Verdict, f.Reason = InputChanged, Brief(edits)+"; "+failure.Message
	case cause != nil && cause.Verdict.Fails():
		f.follow(cause, cause.Verdict, "follows from %s")
		f.Reason += "; " + failure.Message
	case failure.Unrecorded:
		f.Verdict, f.Reason = RecordMissing, failure.Message
	case s.Kind == history.Corpus:
		f.Verdict, f.Reason = InputChanged, failure.Message
	case s.External:
		f.Verdict = Differs
		f.Reason = "it fails now, perhaps because an undeclared dependency is missing" + software + ": " + failure.Message
	default:
		f.Verdict, f.Reason = Differs, "it fails now: "+failure.Message
	}
}

// unchanged sets the verdict on a stage in which no recomputed item differs.
func (c *comparer) unchanged(f *Finding, s *history.StageRun, e *evidence, changes []string, cause *Finding) {
	switch blocked := cause != nil && cause.Verdict.Fails(); {
	case s.Skipped > 0 && blocked:
		f.skip(cause, "it needs items that %s did not give")
	case s.Skipped > 0 && f.Checked == 0 && s.Ran+s.Cached > 0 && e.grouped:
		f.Verdict, f.Reason = Skipped, "the lock pins its items in groups, and the sample holds no whole group"
	case s.Skipped > 0 && f.Checked == 0:
		f.Verdict, f.Reason = Skipped, "it needs items outside the sample"
	case s.Skipped > 0:
		f.Verdict = Identical
		f.Reason = fmt.Sprintf("only a sample: %d of %d items", f.Checked, f.Checked+f.Skipped)
	case len(changes) > 0:
		f.Verdict, f.Reason = Identical, "the same, despite: "+Brief(changes)
	case e.repacked:
		f.Verdict, f.Reason = Identical, repacked
	default:
		f.Verdict = Identical
	}
}

// sources names the files behind a corpus's changed items.
func (c *comparer) sources(s *history.StageRun, items []ItemDiff) []string {
	origins := map[string]string{}
	for _, it := range items {
		origins[it.ID] = ""
	}
	tasks, _ := s.Tasks(c.Store) // If the task list is lost, ids are shown in place of file names.
	for _, t := range tasks {
		if _, changed := origins[t.ID]; changed {
			origins[t.ID] = t.Origin
		}
	}
	texts := make([]string, len(items))
	for i, it := range items {
		texts[i] = fmt.Sprintf("%s %s", cmp.Or(origins[it.ID], it.ID), it.Change)
	}
	return texts
}

// diagnose explains why a result differs although nothing in its key does.
func (c *comparer) diagnose(s *history.StageRun, was, now *LockedStage, e *evidence) string {
	first := e.first()
	switch {
	case first != nil && first.was != nil && first.was.Edited:
		return editedLock
	case first == nil:
		return otherLabels
	case c.Repeats == nil:
		return "nothing in its key changed; `flow verify` can tell why it differs"
	case !c.Repeats(s, cmp.Or(first.example, first.ID)):
		return "not deterministic: it gave yet another result when run again"
	case !s.External:
		return "it repeats here and nothing in its key changed: " +
			"another build of flow or another kind of processor made the baseline, or the baseline was altered"
	}
	reason := "an undeclared dependency: it repeats here, and nothing that it declares has changed"
	if len(s.Variables) > 0 {
		reason += "; it is passed " + Brief(slices.Sorted(maps.Keys(s.Variables))) + ", which the lock does not record"
	}
	return reason + otherSoftware(was, now)
}

// otherSoftware says how this machine's programs and packages differ from the baseline's, as the end of a reason.
func otherSoftware(was, now *LockedStage) string {
	// Only what the baseline had is compared. A package that it lacked is seldom the cause, and older locks list none.
	here := history.Installed{Programs: map[string]string{}, Packages: map[string]string{}}
	for name := range was.Programs {
		here.Programs[name] = now.Programs[name]
	}
	for name := range was.Packages {
		here.Packages[name] = now.Packages[name]
	}
	changes := history.SoftwareChanges(was.Installed, here)
	if len(changes) == 0 || len(now.Programs) == 0 {
		return ""
	}
	return "; the software here is not the baseline's: " + Brief(changes)
}

// Brief joins the first few reasons, and counts the rest.
func Brief(reasons []string) string {
	const shown = 3
	if len(reasons) > shown+1 {
		return fmt.Sprintf("%s, and %d more", strings.Join(reasons[:shown], ", "), len(reasons)-shown)
	}
	return strings.Join(reasons, ", ")
}
