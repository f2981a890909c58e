package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/study"
)

// IsPrivate reports whether a stage holds a study's answer keys and completion code, or individual answers. A report
// must not publish these.
func (v *View) IsPrivate(s *history.StageRun) bool {
	return privateByKind(s) || slices.ContainsFunc(v.Upstream(s), privateByKind) && v.containsRaterIDs(s)
}

func privateByKind(s *history.StageRun) bool {
	return HasRole(s, "study", "study-answers", "study-validity-answers") || s.Kind == history.Corpus &&
		Param(s, "responses", "") != ""
}

// containsRaterIDs reports whether a rater's id appears anywhere in a stage's results. This finds stages that pass
// individual answers on, in any form.
func (v *View) containsRaterIDs(s *history.StageRun) bool {
	return Cached(v, "names raters "+v.RunDigest.String()+s.Name, func() (bool, int64) {
		// A Replacer searches for all of the ids in one pass. A text that it changes holds one of them.
		var pairs []string
		for _, r := range v.ResultsWithRole(study.RatersRole) {
			for _, rater := range Distinct(v.Table(r), "rater") {
				pairs = append(pairs, rater, "")
			}
		}
		removeIDs := strings.NewReplacer(pairs...)
		for _, r := range ResultsOf(s) {
			for _, it := range v.Items(r) {
				if text := fmt.Sprint(it.ID, it.Labels, string(v.Bytes(it.Ref))); removeIDs.Replace(text) != text {
					return true, 0
				}
			}
		}
		return false, 0
	})
}

// WithholdIfPrivate reports whether a report must leave out a stage's rows, and if so adds a notice that says why.
func (v *View) WithholdIfPrivate(s *history.StageRun) bool {
	if !v.InReport() || !v.IsPrivate(s) {
		return false
	}
	v.AddParagraph("notice", Textf("This stage holds what a study's participants gave, or its answer keys, so a report leaves its rows out."))
	return true
}
