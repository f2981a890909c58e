package items

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/shape"
)

// drawLabels returns the labels that drawUnit reads.
func drawLabels(together string) []string {
	if together != "" {
		return []string{together}
	}
	return append(stage.Related{}.RelatedLabels(), stage.IDLabel, shape.PartStart)
}

// drawUnit returns the name from which an item's random number is made. The parts of a text share one, so that no
// book is in both a training set and a test set.
func drawUnit(item stage.Item, together string) (string, error) {
	switch together {
	case "":
		return wholeText(item), nil
	case stage.IDLabel:
		return item.ID, nil
	}
	unit, ok := groupOf(item, together)
	if !ok {
		return "", fmt.Errorf("together: %w", noLabel(together))
	}
	return unit, nil
}

// wholeText returns the id of the text that an item is a part of, or else the item's own id. The rows that were split
// from a table are not parts of a text.
func wholeText(item stage.Item) string {
	if item.Labels[shape.PartStart] == "" {
		return item.ID
	}
	return stage.Related{}.Units([]stage.Item{item})[0]
}

// checkSeveralTexts returns an error if all the items are parts of one text, and so got the same random number.
func checkSeveralTexts(items []stage.Item) error {
	if len(items) < 2 {
		return nil
	}
	first := wholeText(items[0])
	if slices.ContainsFunc(items, func(item stage.Item) bool { return wholeText(item) != first }) {
		return nil
	}
	return fmt.Errorf(`all items are parts of %q, and the parts of a text are drawn together; `+
		`to draw them one by one, set together = "id"`, first)
}

// sharesTexts reports whether an exact share is to be taken in whole texts. It is not if each group is a single text,
// as in a fifth of each book's chapters.
func (s *Select) sharesTexts(groups map[string][]*candidate) bool {
	if s.Share == nil || s.Rank != "" || s.Uncertainty != "" || s.Together != "" {
		return false
	}
	for _, group := range groups {
		if slices.ContainsFunc(group, func(c *candidate) bool { return wholeText(c.Item) != wholeText(group[0].Item) }) {
			return true
		}
	}
	return false
}

// takeTexts takes whole texts from a group in the order of their draws, for as long as each brings the number of items
// nearer to the share. A text that an earlier group decided on stays on its side.
func (s *Select) takeTexts(group []*candidate, decided map[string]bool) {
	sizes, draws := map[string]float64{}, map[string]float64{}
	var open []string
	wanted := math.Round(*s.Share * float64(len(group)))
	for _, c := range group {
		text := wholeText(c.Item)
		if chosen, known := decided[text]; chosen {
			wanted--
		} else if !known {
			if sizes[text]++; sizes[text] == 1 {
				open, draws[text] = append(open, text), stage.Draw(s.Seed, text)
			}
		}
	}
	slices.SortStableFunc(open, func(a, b string) int { return cmp.Compare(draws[a], draws[b]) })
	for _, text := range open {
		decided[text] = wanted >= sizes[text]/2
		wanted -= sizes[text]
	}
	for _, c := range group {
		c.chosen = decided[wholeText(c.Item)]
	}
}

// ChecksResults implements stage.ConditionalChecker.
func (s *Select) ChecksResults() bool {
	return s.Together == "" && s.Rank == "" && s.Uncertainty == "" && s.draws(newScope(parse(s.Where)))
}

// CheckResults implements stage.ResultChecker. It refuses a random draw of parts that cannot be what was meant.
func (s *Select) CheckResults(results []stage.FinishedResult) error {
	if !s.ChecksResults() {
		return nil
	}
	chosen, rest := results[0].Items, results[1].Items
	all := slices.Concat(chosen, rest)
	samples := s.Share != nil && *s.Share > 0 && *s.Share < 1
	if samples && !s.ranks() || newScope(parse(s.Where)).draw {
		if err := checkSeveralTexts(all); err != nil {
			return err
		}
	}
	if s.Where != "" || s.In != "" || s.IDs != nil {
		return nil // these may empty a side, or divide a text, by themselves
	}
	if samples && (len(chosen) == 0 || len(rest) == 0) &&
		slices.ContainsFunc(all, func(item stage.Item) bool { return wholeText(item) != item.ID }) {
		return errors.New(`the parts of a text are drawn together, and all texts fell on one side; ` +
			`change share or seed, or set together = "id" to draw the parts one by one`)
	}
	if s.Count != nil && results[1].Used && checkSeveralTexts(all) == nil {
		return checkUndivided(chosen, rest)
	}
	return nil
}

// checkUndivided returns an error if a text has parts on both sides. A sample whose rest is used too may be a test set.
func checkUndivided(chosen, rest []stage.Item) error {
	texts := map[string]bool{}
	for _, item := range chosen {
		texts[wholeText(item)] = true
	}
	for _, item := range rest {
		if text := wholeText(item); texts[text] {
			return fmt.Errorf(`count put parts of %q in both the sample and the rest; for a test set, use share, `+
				`which keeps a text on one side, and otherwise set together = "id"`, text)
		}
	}
	return nil
}
