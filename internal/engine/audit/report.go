package audit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
)

// A Verdict says whether a recomputed result is the one that was pinned.
type Verdict string

// Identical and Close pass, Skipped is counted apart, and the rest fail.
const (
	Identical     Verdict = "identical"
	Close         Verdict = "close"
	Skipped       Verdict = "skipped"
	Differs       Verdict = "differs"
	InputChanged  Verdict = "input-changed"
	OutputEdited  Verdict = "output-edited"
	RecordMissing Verdict = "record-missing"
)

// Verdicts lists them all.
var Verdicts = []Verdict{Identical, Close, Differs, InputChanged, OutputEdited, RecordMissing, Skipped}

// Fails reports whether the verdict fails an audit.
func (v Verdict) Fails() bool { return v != Identical && v != Close && v != Skipped }

// A Finding is the verdict on one stage or output.
type Finding struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Follows names the earlier stage where the difference began, if there is one.
	Follows string `json:"follows,omitempty"`
	// Result, Item and Cell locate the first difference.
	Result string `json:"result,omitempty"`
	Item   string `json:"item,omitempty"`
	Cell   *Cell  `json:"cell,omitempty"`
	// Checked counts the items that were recomputed and compared, and Differing those among them that differ.
	Checked   int `json:"checked"`
	Differing int `json:"differing"`
	Skipped   int `json:"skipped"`
	// AtLeast means that more items may differ, in groups whose items could not be compared one by one.
	AtLeast bool `json:"at_least,omitempty"`
	// Sandboxed means that the stage failed, and that the sandbox seems to be the cause.
	Sandboxed bool `json:"-"`
}

// Where names the first item that differs, and its cell.
func (f *Finding) Where() string {
	var parts []string
	for _, part := range []string{f.Result, f.Item} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	if f.Cell != nil {
		parts = append(parts, f.Cell.String())
	}
	return strings.Join(parts, ", ")
}

// A Report is the outcome of an audit.
type Report struct {
	Passed bool `json:"passed"`
	// Against names the baseline: a lock file or, if there is none, a run.
	Against string `json:"against"`
	// Results is the baseline's ResultsDigest, by which a saved report is matched with a run.
	Results string `json:"results"`
	// Locked and Flow are the versions of flow that made the baseline and the audit.
	Locked string            `json:"locked_by"`
	Flow   string            `json:"flow"`
	Vars   map[string]string `json:"vars"`
	Sample *Sample           `json:"sample,omitempty"`
	// Withheld is set if the audit could not start from the source files.
	Withheld *Withheld        `json:"withheld,omitempty"`
	Stages   []*Finding       `json:"stages"`
	Checks   []*history.Check `json:"checks"`
	Calls    calls.Counts     `json:"calls"`
	// Note says what the baseline does not pin.
	Note string `json:"note,omitempty"`
	// Drift says how live replies differ from the recorded ones. It does not affect the verdict.
	Drift *calls.Drift `json:"drift,omitempty"`
}

// A Sample is how many of each stage's items were recomputed, and the seed that drew them.
type Sample struct {
	Size int `json:"size"`
	Seed int `json:"seed"`
}

// First returns the first finding that fails, or nil.
func (r *Report) First() *Finding {
	for _, f := range r.Stages {
		if f.Verdict.Fails() {
			return f
		}
	}
	return nil
}

// Tally counts the verdicts and checks: "5 identical, 1 skipped; 2 of 2 checks hold".
func (r *Report) Tally() string {
	counts := map[Verdict]int{}
	for _, f := range r.Stages {
		counts[f.Verdict]++
	}
	var parts []string
	for _, verdict := range Verdicts {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	tally := cmp.Or(strings.Join(parts, ", "), "nothing to compare")
	if len(r.Checks) == 0 {
		return tally
	}
	return tally + "; checks: " + history.TallyChecks(r.Checks)
}

// Version formats a version of flow and its commit for a report.
func Version(flow, commit string) string {
	if commit == "" {
		return flow
	}
	return fmt.Sprintf("%s (%s)", flow, commit)
}
