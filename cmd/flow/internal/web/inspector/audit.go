package inspector

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
)

// AuditPage shows the saved audit's verdict, and whether the run matches the lock.
func (v *View) AuditPage() {
	results := view.Cached(v.View, "results "+v.RunDigest.String(), func() (string, int64) {
		if now := v.lockOf(v.Run); now != nil {
			return now.ResultsDigest(), 0
		}
		v.Fail(view.ErrNotFound)
		return "", 0
	})
	if v.Err != nil {
		return
	}
	v.AddHeading("Audit", "flow verify recomputes every result from its sources, with the cache off and recorded replies replayed. It needs a clone, and no key.")
	lock, err := audit.Read(v.Paths.LockFile())
	pinned := err == nil && lock.ResultsDigest() == results
	v.addAudit(results, !pinned && !errors.Is(err, fs.ErrNotExist), err == nil)
	v.OptionalSection("Checks", func() { v.addChecks(v.Run.Checks) })
	v.AddSection("The lock")
	switch name := filepath.Base(v.Paths.LockFile()); {
	case errors.Is(err, fs.ErrNotExist):
		v.AddNote("There is no %s. flow lock pins a run, so that others can check it.", name)
	case err != nil:
		v.AddParagraph("notice bad", view.Textf("%s cannot be read.", name))
	case pinned:
		v.AddParagraph("good", view.Textf("The results shown here are those that %s pins.", name))
	default:
		v.AddParagraph("notice", view.Textf("The results shown here are not those that %s pins.", name))
		if c, ok := v.compare("lock", v.Run); ok && !v.InReport() {
			v.addDifference(c)
		}
	}
}

// savedAudit returns the audit that the site was given, or else the one beside the pipeline, or nil.
func (v *View) savedAudit() *audit.Report {
	data, err := os.ReadFile(v.Paths.AuditFile())
	if v.Audit != nil || err != nil {
		return v.Audit
	}
	var report audit.Report
	if json.Unmarshal(data, &report) != nil || report.Results == "" {
		v.AddParagraph("notice bad",
			view.Textf("%s is not what flow verify --json prints.", filepath.Base(v.Paths.AuditFile())))
		return nil
	}
	return &report
}

// addAudit shows the audit's verdict if flow verify would still give it, and otherwise the commands that make a new
// one. results is the digest of the results that are shown.
func (v *View) addAudit(results string, lockDiffers, hasLock bool) {
	report := v.savedAudit()
	var edits []string
	if v.Audit == nil {
		v.ReadHistory(func(hist *history.History) error {
			edits = v.Paths.EditsSince(v.Context, v.Config, hist, v.Run)
			return nil
		})
	}
	switch {
	case report == nil:
		v.AddParagraph("notice", view.Textf("These results have not been audited."))
	case report.Results != results:
		v.AddParagraph("notice",
			view.Textf("The audit that was kept is of other results than these, so its verdict is not shown."))
	case report.Passed && (len(edits) > 0 || lockDiffers):
		v.AddParagraph("notice", view.Textf("Files have changed since the audit, so its verdict is not shown."))
	default:
		v.addVerdict(report)
		return
	}
	if len(edits) > 0 && !v.InReport() {
		v.add("list", edits)
	}
	file := filepath.Base(v.Paths.File)
	var commands []string
	mustRun := len(edits) > 0 || v.Run.Status != history.Complete
	if mustRun {
		commands = append(commands, "flow run "+file)
	}
	// flow verify audits the lock if there is one, so the lock must pin these results first.
	if lockDiffers || hasLock && mustRun {
		commands = append(commands, "flow lock "+file)
	}
	commands = append(commands, fmt.Sprintf("flow verify %s --json > %s", file, filepath.Base(v.Paths.AuditFile())))
	v.AddVerbatim("To audit them, and show the verdict here", strings.Join(commands, "\n"))
	if mustRun && len(v.Run.Given) > 0 {
		v.AddNote("Give flow run the variables that this run had: %s.", strings.Join(v.Run.Given, ", "))
	}
}

func (v *View) addVerdict(report *audit.Report) {
	verdict, scope := view.Phrase{Text: "Verified", Class: "good"}, ""
	if !report.Passed {
		verdict = view.Phrase{Text: "Not verified", Class: "bad"}
	}
	if report.Sample != nil {
		scope = fmt.Sprintf(", on a sample of %s a stage", console.Count(report.Sample.Size, "item"))
	}
	v.AddParagraph("verdict card", verdict,
		view.Textf(" against %s%s, by flow %s: %s.", report.Against, scope, report.Flow, report.Tally()))
	g := view.NewGrid("Verdicts", "stage or output", "verdict", "items checked", "reason")
	for _, f := range report.Stages {
		if f == nil {
			continue
		}
		name, reason := view.Phrase{Text: view.ShortName(f.Name), Class: "name"}, strings.TrimSpace(f.Reason+" "+f.Where())
		if v.Run.Stage(f.Name) != nil {
			name = v.StageLink(f.Name)
		}
		if v.InReport() && v.HasPrivate() {
			reason = ""
		}
		g.AddRow(name, statusPhrase(f.Verdict), view.NumberPhrase(f.Checked), reason)
	}
	v.AddGrid(g)
}
