package inspector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
)

// Logs and lineage read an entry for each task, so a larger stage or run shows them only for one item at a time.
const (
	maxLoggedTasks  = 2000
	maxLineageTasks = 20000
)

// StagePage shows one stage: its results, why it ran, its fingerprint, its logs and its lineage.
func (v *View) StagePage(name string) {
	s, ok := v.StageBySlug(name)
	if !ok {
		return
	}
	v.AddHeading(view.ShortName(s.Name), "", view.Phrase{Text: "Pipeline", URL: v.PageURL("pipeline")})
	v.addSweepLinks(s)
	reads, feeds := view.Fact{Term: "Reads"}, view.Fact{Term: "Feeds"}
	for _, in := range s.Inputs {
		reads.Values = append(reads.Values, v.StageLink(in.Stage))
	}
	for _, other := range v.Readers(s) {
		feeds.Values = append(feeds.Values, v.StageLink(other.Name))
	}
	reads.Values = slices.Compact(reads.Values)
	v.AddFacts(view.Fact{Term: "Address", Values: []view.Phrase{{Text: s.Name, Class: "name"}}},
		view.Fact{Term: "Tasks", Values: []view.Phrase{{Text: console.Tally(s.Counts),
			Class: statusPhrase(stageState(s)).Class}}}, reads, feeds, view.TextFact("Rests on", v.DescribeMeasures(s, "")))
	if v.WithholdIfPrivate(s) {
		return
	}
	last := v.lastAttempt()
	v.Wrap("failures", "", func() { v.addFailures(last, s) })
	if last.run != v.Run {
		v.AddParagraph("notice", view.Textf("The rest of this page shows run %d, and not %s.", v.Run.Number, last.name))
	}
	v.OptionalSection("Results", func() { v.addResults(s) })
	v.addLastChange(s, "")
	v.OptionalSection("What its key holds", func() {
		g := view.NewGrid("Key parts", "class", "name", "value")
		for _, i := range s.Fingerprint {
			if i.Class == key.File {
				i.Name = cmp.Or(i.Path, i.Name)
			}
			g.AddRow(view.Phrase{Text: string(i.Class), Class: "soft"}, i.Name,
				view.Phrase{Text: view.Truncate(i.Value, view.MaxCellBytes), Class: "name long"})
		}
		v.AddGrid(g)
	})
	if s.Total() <= maxLoggedTasks {
		v.addLogs(s, "")
	}
	if v.TaskCount() <= maxLineageTasks {
		v.addLineage(s, "")
	}
}

// addSweepLinks adds links to the other stages of the same block.
func (v *View) addSweepLinks(s *history.StageRun) {
	sweep := v.Sweep(s)
	// A larger sweep has too many links to show here. The pipeline page lists its stages.
	if len(sweep) < 2 || len(sweep) > view.RowsPerPage {
		return
	}
	var all []view.Phrase
	for _, other := range sweep {
		all = append(all, view.Choice(view.SweepKeys(other.Name), v.StageLink(other.Name).URL, other == s))
	}
	v.add("switches", []view.Fact{{Term: "Sweep", Values: all}})
}

func (v *View) addResults(s *history.StageRun) {
	const previewRows = 6
	v.AddFigures(s)
	for _, r := range view.ResultsOf(s) {
		items := v.ItemsOnPage(r, 1, 2)
		if r.Role == "figure" && len(items) <= 1 {
			continue
		}
		if len(s.Results) > 1 {
			v.add("subsection", r.Name)
		}
		tally := console.Count(r.Items, "item")
		if r.Placeholders > 0 {
			tally += fmt.Sprintf(", and %s missing", console.Number(r.Placeholders))
		}
		if len(items) == 1 && items[0].Ref.Type != stage.TableType {
			v.addValue(r, items[0])
			continue
		}
		v.addFirstRows(r, v.preview(r, previewRows))
		v.AddParagraph("note", view.Textf("%s. ", tally), v.TableLink(r, "Sort, filter and download"))
	}
}

// ItemPage shows one item. rest is "RESULT/ID", as slugs.
func (v *View) ItemPage(rest string) {
	name, id, _ := strings.Cut(rest, "/")
	r, ok := v.ResultBySlug(name)
	if !ok {
		return
	}
	it, ok := v.ItemBySlug(r, id)
	if !ok {
		return
	}
	v.AddHeading(cmp.Or(it.ID, view.ShortName(r.FullName())), "",
		view.Phrase{Text: "Pipeline", URL: v.PageURL("pipeline")}, v.StageLink(r.Stage.Name),
		v.TableLink(r, cmp.Or(r.Name, "items")))
	v.AddFacts(append(view.LabelFacts(it.Labels),
		view.Fact{Term: "Digest", Values: []view.Phrase{{Text: it.Ref.Digest.String(), Class: "name"}}})...)
	if link := v.StoryLink(r, it.ID); link.URL != "" {
		v.AddParagraph("", link)
	}
	v.OptionalSection("Value", func() { v.addValue(r, it) })
	v.OptionalSection("Calls", func() { v.addItemCalls(r.Stage, it.ID) })
	v.addLastChange(r.Stage, it.ID)
	v.addLogs(r.Stage, it.ID)
	v.addLineage(r.Stage, it.ID)
}
