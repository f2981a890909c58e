package audit

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// A Comparison holds a run and the baseline that it is compared with.
type Comparison struct {
	Baseline *Lock
	// Run's collections and values are in Store.
	Run   *history.Run
	Store store.Reader
	// Tolerance, if set, replaces Tight and Loose.
	Tolerance *Tolerance
	// Repeats, if set, reruns the task that made an item, and reports whether the result was the same.
	Repeats func(s *history.StageRun, id string) bool
	// OnDisk returns an output's file as it is on disk. With IgnoreEdits, one that was edited is no failure.
	OnDisk      func(o *history.Output, name string) DiskFile
	IgnoreEdits bool
	// Rendered returns an output's recomputed files by name.
	Rendered func(o *history.Output) map[string]stage.Value
	// Withheld, if set, says what the run could not recompute.
	Withheld *Withheld
}

// A comparer holds the state of one comparison. It visits the stages in order, so that a difference can be blamed on
// the earlier stage where it began.
type comparer struct {
	Comparison
	now     *Lock
	inexact map[string]bool // It holds the stages that depend on a neural network.
	// belowWithheld holds the stages that depend on a withheld one. Their items may lack labels.
	belowWithheld map[string]bool
	// explanations holds, for each collection that differs from the baseline, the finding that explains why.
	explanations map[history.Input]*Finding
	// relabelled holds the collections whose labels differ from the baseline.
	relabelled map[history.Input]bool
	matched    map[*LockedStage]bool // It holds the baseline's stages that the run has too.
	// baselineNames maps each stage's name to its name in the baseline, which differs if it was renamed.
	baselineNames map[string]string
	// outputFiles finds the baseline's output files on disk by their digests. It is made when it is first needed.
	outputFiles map[Pin][]func() DiskFile
}

// Compare gives a verdict on every stage and output.
func (in Comparison) Compare() (*Report, error) {
	now, err := FromRun(in.Run, in.Store)
	if err != nil {
		return nil, err
	}
	c := &comparer{
		Comparison:    in,
		now:           now,
		explanations:  map[history.Input]*Finding{},
		matched:       map[*LockedStage]bool{},
		baselineNames: map[string]string{},
		relabelled:    map[history.Input]bool{},
		inexact:       downstreamOf(in.Run, func(s *history.StageRun) bool { return s.Inexact }),
		belowWithheld: downstreamOf(in.Run, func(s *history.StageRun) bool { return in.Withheld.Skips(s.Name) }),
	}
	report := &Report{
		Locked:   Version(in.Baseline.Flow, in.Baseline.Commit),
		Flow:     Version(in.Run.Flow, in.Run.Commit),
		Vars:     in.Run.Vars,
		Checks:   append([]*history.Check{}, in.Run.Checks...),
		Stages:   []*Finding{},
		Withheld: in.Withheld,
	}
	for i, s := range in.Run.Stages {
		report.Stages = append(report.Stages, c.stage(s, now.Stages[i])...)
	}
	for _, s := range in.Baseline.Stages {
		if !c.matched[s] {
			report.Stages = append(
				report.Stages,
				&Finding{Name: s.Name, Verdict: InputChanged, Reason: "it is no longer in the pipeline"},
			)
		}
	}
	report.Stages = slices.Concat(report.Stages, c.outputs(), c.changedChecks())
	if in.Baseline.Format == 1 && len(in.Baseline.Checks) > 0 {
		report.Note = "The lock is of version 1, which does not record the conditions of checks, so read them."
	}
	report.Passed = report.First() == nil &&
		!slices.ContainsFunc(report.Checks, func(check *history.Check) bool { return check.Outcome == history.CheckFailed })
	if !report.confirms() {
		report.Passed = false
	}
	return report, nil
}

// changedChecks reports the checks of the lock that are no longer in the pipeline, or that claim something else.
func (c *comparer) changedChecks() []*Finding {
	var findings []*Finding
	for _, name := range slices.Sorted(maps.Keys(c.Baseline.Checks)) {
		reason := "it is no longer in the pipeline"
		if now, made := c.now.Checks[name]; made {
			reason = conditionChange(c.Baseline.Checks[name].Condition, c.withBaselineNames(now.Condition))
		}
		if reason != "" {
			findings = append(findings, &Finding{Name: "check." + name, Verdict: InputChanged, Reason: reason})
		}
	}
	return findings
}

// withBaselineNames undoes the renaming of stages in a condition.
func (c *comparer) withBaselineNames(condition string) string {
	var renamed []string
	for name, was := range c.baselineNames {
		if name != was {
			renamed = append(renamed, regexp.QuoteMeta(name))
		}
	}
	if len(renamed) == 0 {
		return condition
	}
	reference := regexp.MustCompile(`(^|[( \[])(` + strings.Join(renamed, "|") + `)([.,)\]}]|$)`)
	return reference.ReplaceAllStringFunc(condition, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		return parts[1] + c.baselineNames[parts[2]] + parts[3]
	})
}

// baseline finds a stage in the baseline by its name or, if it was renamed, by its fingerprint.
func (c *comparer) baseline(now *LockedStage) *LockedStage {
	was := c.Baseline.stage(now.Name)
	for _, other := range c.Baseline.Stages {
		if was == nil && !c.matched[other] && c.now.stage(other.Name) == nil &&
			other.Fingerprint.Key() == now.Fingerprint.Key() {
			was = other
		}
	}
	if was != nil {
		c.matched[was], c.baselineNames[now.Name] = true, was.Name
	}
	return was
}

// evidence is what comparing a stage's items showed.
type evidence struct {
	StageDiff
	// far is the first item that differs beyond the tolerance. farCell and nearCell are the first cells that differ
	// beyond it and within it.
	far               *ItemDiff
	farCell, nearCell *Cell
	// opaque means that only figures and other binary values differ. summarized means that an item was compared by its
	// FloatSummary, because the lock lacks its value.
	opaque, summarized bool
	// repacked means that a file holds the same in other bytes, and grouped that the lock pins a result in groups.
	repacked, grouped bool
	// relabelled means that a result has the same items with different labels, and relabelledItem may name one.
	relabelled     bool
	relabelledItem string
	changedResults []string
	changes        []key.Change
}

// stage returns the finding on a stage, followed by one for each of its results that cannot be compared.
func (c *comparer) stage(s *history.StageRun, now *LockedStage) []*Finding {
	f := &Finding{Name: s.Name}
	was := c.baseline(now)
	if was == nil {
		f.Verdict, f.Reason = InputChanged, "it is new since the baseline"
		for _, result := range s.Results {
			c.explanations[history.Input{Stage: s.Name, Result: result.Name}] = f
		}
		return []*Finding{f}
	}
	findings := []*Finding{f}
	if c.Withheld.Skips(s.Name) {
		c.withheld(f, s, was, now)
		return findings
	}
	e := evidence{opaque: true, changes: c.changes(s, was, now)}
	for i, result := range s.Results {
		old := cmp.Or(was.result(result.Name), &LockedResult{})
		reason := "it is declared not to repeat"
		if !result.Unrepeatable {
			if c.compareResult(&e, s, result, old, now.Results[i]) {
				continue
			}
			reason = noContentDigest
		}
		skipped := &Finding{Name: s.Name + "." + result.Name, Verdict: Skipped, Reason: reason, Skipped: old.Len()}
		skipped.failOnEdits(e.changes)
		c.explanations[history.Input{Stage: s.Name, Result: result.Name}] = skipped
		findings = append(findings, skipped)
	}
	if len(findings) > len(s.Results) && s.Failed == 0 { // Every result is skipped, so one finding covers all.
		*f = *findings[1]
		f.Name = s.Name
		return findings[:1]
	}
	f.Checked, f.Differing, f.Skipped = e.Compared(), len(e.Items), e.Unknown
	f.AtLeast = e.Unnamed > 0
	cause := c.cause(s.Inputs)
	c.decide(f, s, was, now, &e, cause)
	if s.Skipped > 0 {
		f.failOnEdits(e.changes)
	}
	f.failOnEditedLock(was)
	explains := f
	if f.Verdict == Identical || f.Verdict == Skipped && cause != nil {
		explains = cause // The stage only passed changed labels along, or did not run.
	}
	if c.setsOtherLabels(s) && !f.Verdict.Fails() && (cause == nil || !cause.Verdict.Fails()) {
		// Stages that read these labels are still compared within the tolerance, so they get a copy of the finding
		// from before the label check.
		if before := *f; explains == f {
			explains = &before
		}
		f.failOnLabels(e.changes, cause)
		if f.Verdict.Fails() {
			explains = f
		}
	}
	for _, result := range e.changedResults {
		c.explanations[history.Input{Stage: s.Name, Result: result}] = explains
	}
	return findings
}

// setsOtherLabels reports whether a stage's labels differ although the labels of its inputs do not.
func (c *comparer) setsOtherLabels(s *history.StageRun) bool {
	return slices.ContainsFunc(
		s.Results,
		func(r history.Result) bool { return c.relabelled[history.Input{Stage: s.Name, Result: r.Name}] },
	) &&
		!slices.ContainsFunc(s.Inputs, func(in history.Input) bool {
			return c.relabelled[history.Input{Stage: in.Stage, Result: in.Result}]
		})
}

// failOnLabels adjusts a finding whose values pass but whose labels differ. A lock holds only a digest of the labels,
// so no tolerance can be applied to them.
func (f *Finding) failOnLabels(changes []key.Change, cause *Finding) {
	f.failOnEdits(changes)
	switch {
	case f.Verdict.Fails(), f.Verdict == Skipped:
	case cause == nil:
		f.Verdict, f.Reason = Differs, otherLabels
	case cause.Verdict == Skipped:
		f.skip(cause, "its labels come from %s, which was not confirmed")
	default:
		f.skip(cause, "its labels differ, and cannot be compared where their numbers, from %s, are only close")
	}
}

const otherLabels = "its items have other labels"

// changes is like keyChanges, but ignores inputs that differ only because a stage was renamed.
func (c *comparer) changes(s *history.StageRun, was, now *LockedStage) []key.Change {
	wired := *now
	wired.Inputs = map[string]string{}
	for _, input := range s.Inputs {
		input.Stage = cmp.Or(c.baselineNames[input.Stage], input.Stage)
		wired.Inputs[input.Param] = input.String()
	}
	return keyChanges(was, &wired)
}

// failOnEdits fails the finding if the stage was edited. It is used when some results were not compared, so nothing
// shows that the edit was harmless. Versions and probed facts may differ between machines, and do not count as edits.
func (f *Finding) failOnEdits(changes []key.Change) {
	edits := slices.DeleteFunc(
		slices.Clone(changes),
		func(change key.Change) bool { return change.Class == key.Version || change.Class == key.Fact },
	)
	if len(edits) > 0 && !f.Verdict.Fails() {
		f.Verdict, f.Reason, f.Follows = InputChanged, Brief(key.Texts(edits)), ""
	}
}

const editedLock = "the lock was edited: the value that it shows is not the one that it pins"

// failOnEditedLock fails the finding if a value written in the lock does not match its digest. This also covers items
// that were not recomputed.
func (f *Finding) failOnEditedLock(was *LockedStage) {
	for _, result := range was.Results {
		i := slices.IndexFunc(result.Items, func(it LockedItem) bool { return it.Edited })
		if i >= 0 && !f.Verdict.Fails() {
			f.Verdict = Differs
			f.Reason = editedLock
			f.Follows = ""
			f.Item = result.Items[i].ID
			f.Cell = nil
		}
	}
}

// compareResult compares one result's items with the baseline, and adds what it finds to the evidence. It reports
// false, and adds nothing, for figures that a new version of their kind may merely have compressed otherwise.
func (c *comparer) compareResult(e *evidence, s *history.StageRun, result history.Result, was, now *LockedResult) bool {
	from, before := len(e.Items), e.StageDiff
	e.addResult(was, now)
	e.grouped = e.grouped || was.Groups != nil
	if s.Kind != history.Corpus && now.Type == stage.BytesType {
		dropped, unknown := c.dropSameContent(&e.StageDiff, from, func(it *ItemDiff) (stage.Value, bool) {
			return c.now.value(now, it.now)
		})
		allUnknown := unknown > 0 && unknown == len(e.Items)-from
		if allUnknown && result.Role == figureRole && slices.ContainsFunc(e.changes, isVersionChange) {
			e.StageDiff = before
			return false
		}
		e.repacked = e.repacked || dropped > 0
	}
	relabelled := result.Placeholders == 0 && was.Labels != now.Labels && !c.belowWithheld[s.Name]
	c.relabelled[history.Input{Stage: s.Name, Result: result.Name}] = relabelled
	relabelled = relabelled && len(e.Items) == from
	e.relabelled = e.relabelled || relabelled
	if relabelled {
		e.relabelledItem = cmp.Or(e.relabelledItem, relabelledItem(was, now))
	}
	if len(e.Items) > from || relabelled || now.failed {
		e.changedResults = append(e.changedResults, result.Name)
	}
	tolerance := c.tolerance(s.Name)
	near := sync.OnceValue(func() groupSet { return nearGroups(was, now, tolerance) })
	for _, it := range e.Items[from:] {
		if e.far != nil && !e.opaque {
			break
		}
		cells, compared := compareItems(c.Baseline, was, c.now, now, &it, tolerance, 1)
		switch {
		case it.Change == Changed && it.was != nil && it.was.Edited: // An edited lock is never within the tolerance.
		case compared && cells.farCount == 0:
			e.nearCell = cmp.Or(e.nearCell, &cells.near[0])
			continue
		case !compared && c.nearBySummary(&it, now, tolerance),
			!compared && it.Change == Changed && was.Groups != nil && near()[it.groupIndex()]:
			e.summarized = true
			continue
		}
		e.opaque = e.opaque && it.Change == Changed && (result.Role == figureRole || c.binary(&it, now))
		if e.far == nil {
			e.far = &it
			if compared && cells.farCount > 0 {
				e.farCell = &cells.far[0]
			}
		}
	}
	return true
}

func (c *comparer) tolerance(stageName string) Tolerance {
	switch {
	case c.Tolerance != nil:
		return *c.Tolerance
	case c.inexact[stageName]:
		return Loose
	}
	return Tight
}

func (c *comparer) nearBySummary(it *ItemDiff, now *LockedResult, tolerance Tolerance) bool {
	if it.Change != Changed || it.was == nil || it.was.Floats == nil {
		return false
	}
	value, found := c.now.value(now, it.now)
	return found && it.was.Floats.near(summarizeFloats(value), tolerance)
}

func (c *comparer) binary(it *ItemDiff, now *LockedResult) bool {
	value, found := c.now.value(now, it.now)
	if !found {
		return false
	}
	_, err := contents(value)
	return err != nil
}
