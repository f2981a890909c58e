package audit

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/history"
)

// Withheld describes an audit that lacked some texts, and so started from later results in the pipeline.
type Withheld struct {
	Corpora []string `json:"corpora"`
	// Restored means that the auditor has obtained the texts, and lacks only the models' replies about them.
	Restored bool `json:"restored,omitempty"`
	// Skipped names the stages, outputs and checks that were not recomputed. StartsFrom names the results that were
	// taken from the archive unchecked.
	Skipped    []string `json:"skipped"`
	StartsFrom []string `json:"starts_from"`
}

// Skips reports whether the named stage, output or check was skipped. w may be nil.
func (w *Withheld) Skips(name string) bool { return w != nil && slices.Contains(w.Skipped, name) }

// WithheldReason is why an output or a check is skipped.
const WithheldReason = "it needs what was withheld from the archive"

// String says what the audit does not show.
func (w *Withheld) String() string {
	text := fmt.Sprintf("The texts of %s were withheld from the archive.", Brief(w.Corpora))
	if w.Restored {
		text = fmt.Sprintf(
			"The texts of %s are in place, but replies or ids that may quote them were withheld.",
			Brief(w.Corpora),
		)
	}
	if len(w.StartsFrom) == 0 {
		return text + " Nothing that rests on them was confirmed."
	}
	return text + fmt.Sprintf(
		" The audit starts from %s, and does not show that those results follow from the texts.",
		Brief(w.StartsFrom),
	)
}

// withheld sets the verdict on a stage that did not run. The archive's copy of its results must still match the lock.
func (c *comparer) withheld(f *Finding, s *history.StageRun, was, now *LockedStage) {
	f.Verdict, f.Reason = Skipped, "withheld from the archive"
	for i, result := range s.Results {
		old := was.result(result.Name)
		if old == nil {
			old = &LockedResult{}
		}
		f.Skipped += old.Len()
		if result.Placeholders > 0 {
			continue
		}
		var diff StageDiff
		diff.addResult(old, now.Results[i])
		diff.Items = slices.DeleteFunc(diff.Items, func(it ItemDiff) bool { return it.Change == Relabelled })
		if len(diff.Items) > 0 {
			f.Verdict = InputChanged
			f.Reason = "the archive's copy of its result is not the one that is locked"
			f.Item = diff.Items[0].ID
			c.explanations[history.Input{Stage: s.Name, Result: result.Name}] = f
		} else if f.Verdict == Skipped {
			f.Reason = "it needs withheld texts, so its result is taken from the archive"
		}
	}
}

// confirms reports whether at least one result or check was confirmed.
func (r *Report) confirms() bool {
	return slices.ContainsFunc(r.Stages, func(f *Finding) bool { return f.Verdict == Identical || f.Verdict == Close }) ||
		slices.ContainsFunc(r.Checks, func(check *history.Check) bool { return check.Outcome == history.CheckPassed })
}
