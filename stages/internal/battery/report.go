package battery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/tabular"
)

type results struct{ conditions, coverage, histogram, cues *stage.Table }

// markdown returns the tables as a report, with a note that explains each.
func (r results) markdown(title string, main *condition) (string, error) {
	var page strings.Builder
	rated := stats.Present(main.suspense)
	fmt.Fprintf(&page, "# %s\n\nThe main condition rated %d of %d segments.", tabular.EscapeMarkdown(title),
		len(rated), len(main.segments))
	if main.constant() {
		page.WriteString(" **No verdict: its ratings never vary, so they say nothing of the text, " +
			"and agreeing with them is no sign of reliability.**")
	}
	page.WriteString("\n")

	counts := stage.NewTable("condition", "1", "2", "3", "4", "5", "6", "7")
	for rows := range slices.Chunk(r.histogram.Rows, topRating) {
		cells := []any{rows[0][0]}
		for _, row := range rows {
			cells = append(cells, row[2])
		}
		counts.Append(cells...)
	}
	for _, section := range []struct {
		heading, note string
		rows          *stage.Table
	}{
		{"Conditions", "Over the `n` segments that both rated: Spearman's `rho`, the share of `exact` agreement after rounding, and the mean `shift` in points. " +
			"`slope` is how much the shift grows as the stated position goes from start to end, and `displacement_r` is its correlation " +
			"with the stated less the true position. A margin is half the width of a 95% interval, which takes the segments as independent. " +
			"A dash is a figure that does not apply.", r.conditions},
		{"Coverage", "`parse_failures` counts replies that were invalid or cut off, also where a later attempt worked. " +
			"`declined` counts refusals and content filters, and `constant` the segments of stories whose ratings never varied. " +
			"`outside_scale` is the mean share of probability that fell on other answers than 1 to 7.", r.coverage},
		{"Ratings", "Segments at each rating of suspense, rounded.", counts},
		{"Cue words", "The commonest words in the cues of the first condition that has any.", r.cues},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", section.heading, section.note)
		if err := tabular.Write(&page, tabular.Markdown, section.rows,
			tabular.Style{Digits: new(2), Missing: "–"}); err != nil {
			return "", err
		}
	}
	return page.String(), nil
}
