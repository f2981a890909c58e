package web

import (
	"slices"

	"github.com/flow/flow/engine/history"
	"github.com/flow/flow/table"
)

// readerSections are the results of a study that hold no one reader's answers.
var readerSections = []struct{ role, title, caption string }{
	{"study-reliability", "Reliability", "ICC(2,1) among the readers who passed, with its 95% interval."},
	{"study-retest", "Test and retest", "How readers' repeated answers agree with their first."},
	{"study-validity", "Readers and machines", "Spearman's ρ between the readers' means and each measure, with its 95% interval."},
	{"study-mixed-fixed", "The mixed model", "Fixed effects."},
	{"study-mixed-random", "Its variance", "Random effects."},
}

func readersRoles() []string {
	roles := []string{"study-summary"}
	for _, section := range readerSections {
		roles = append(roles, section.role)
	}
	return roles
}

func pending(rows *table.Table) bool {
	return len(where(rows, "status", "pending").Rows) == len(rows.Rows)
}

func (v *view) readersPage() {
	v.heading("Readers", "What people made of the same passages, and how far the machine measures agree with them.")
	v.warnOfRun()
	if v.report == nil && len(v.withRole("study")) > 0 {
		v.paragraph("", phrase{Text: "Open the study as a participant", URL: StudyPath})
	}
	for _, r := range v.withRole("study-summary") {
		v.section(shortName(r.stage.Name))
		rows := withoutID(v.stacked(r))
		if pending(rows) {
			v.paragraph("notice", say("Pending: no reader's ratings count yet."))
		}
		var facts []fact
		for _, name := range rows.Columns {
			facts = append(facts, factOf(name, cellPhrase(cellAt(rows, 0, name)).Text))
		}
		v.facts(facts...)
	}
	for _, section := range readerSections {
		v.titled(section.title, func() {
			all := v.withRole(section.role)
			for _, r := range all {
				if len(all) > 1 {
					v.add("subsection", shortName(r.stage.Name))
				}
				if rows := withoutID(v.stacked(r)); pending(rows) {
					v.note("Pending.")
				} else {
					v.summary(section.title, rows)
					v.credit(r, "", section.caption)
				}
			}
		})
	}
	v.gallery(readersRoles()...)
}

// private reports whether a stage holds a study's answer keys and completion code, or single readers' answers.
func (v *view) private(s *history.Stage) bool {
	return has(s, "study", "study-answers", "study-validity-answers") || s.Kind == history.Corpus && param(s, "responses", "") != ""
}

func (v *view) hasPrivate() bool { return slices.ContainsFunc(v.run.Stages, v.private) }

// withheld says so on the page if a report may not show a stage's rows.
func (v *view) withheld(s *history.Stage) bool {
	if v.report == nil || !v.private(s) {
		return false
	}
	v.paragraph("notice", say("This stage holds what a study's participants gave, or its answer keys, so a report leaves its rows out."))
	return true
}
