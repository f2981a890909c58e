package explorer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/item"
)

const (
	// maxDrawnCharacters is how many characters are drawn under a curve, and maxCharacters how many a story's page lists.
	maxDrawnCharacters = 8
	maxCharacters      = 30
)

// A presence shows where a story names one character.
type presence struct {
	Name string `json:"name"`
	// Words holds the index of the word at which each mention starts.
	Words []int `json:"words"`
	// Path draws a stroke for each mention, in a box 1000 wide and 1 high.
	Path string `json:"-"`
}

// charactersOf returns the table of characters that was made from the story's text or its segments, if there is one.
func (v *View) charactersOf(s *story) (view.StageResult, bool) {
	storyText, _ := item.Find(v.Items(s.text), s.id)
	for _, r := range v.ResultsWithRole("characters") {
		input := v.Input(r.Stage, "input")
		inputText, found := item.Find(v.Items(input), s.id)
		if _, done := item.Find(v.Items(r), s.id); done &&
			(found && inputText.Ref.Digest == storyText.Ref.Digest || slices.Contains(s.segmenters, input.Stage)) {
			return r, true
		}
	}
	return view.StageResult{}, false
}

// presences returns the characters that a story names most often. words is the story's length.
func (v *View) presences(s *story, words int) []*presence {
	all, byName := []*presence{}, map[string]*presence{}
	r, found := v.charactersOf(s)
	if !found {
		return all
	}
	characters, mentions := v.ItemTable(r, s.id), v.ItemTable(view.FindRole(r.Stage, "mentions"), s.id)
	for row := range min(len(characters.Rows), maxDrawnCharacters) {
		p := &presence{Name: view.TextAt(characters, row, "character")}
		all, byName[p.Name] = append(all, p), p
	}
	for row := range mentions.Rows {
		if p := byName[view.TextAt(mentions, row, "character")]; p != nil {
			p.Words = append(p.Words, int(view.NumberAt(mentions, row, "position")*float64(words)))
		}
	}
	for _, p := range all {
		var path strings.Builder
		for _, word := range p.Words {
			fmt.Fprintf(&path, "M%.1f 0v1", 1000*(float64(word)+0.5)/float64(words))
		}
		p.Path = path.String()
	}
	return all
}

// addCharacters lists a story's characters with the names that were merged, so that a reader can check them.
func (v *View) addCharacters(s *story) {
	r, found := v.charactersOf(s)
	if !found {
		return
	}
	rows := v.ItemTable(r, s.id)
	v.AddSection("Characters")
	g := view.NewGrid("Characters", "character", "mentions", "first at", "last at", "names")
	for row := range min(len(rows.Rows), maxCharacters) {
		share := func(column string) view.Phrase {
			return view.Phrase{Text: fmt.Sprintf("%.0f%%", 100*view.NumberAt(rows, row, column)), Class: "number"}
		}
		g.AddRow(view.CellAt(rows, row, "character"), view.CellAt(rows, row, "mentions"), share("first"), share("last"),
			view.CellAt(rows, row, "names"))
	}
	v.AddGrid(g)
	v.AddParagraph("note", view.Textf("These are %d of the %d names of persons that %s found. Pronouns are not counted. ",
		min(len(rows.Rows), maxCharacters), len(rows.Rows), view.DescribeSource(r.Stage)),
		view.Phrase{Text: "The whole table", URL: v.ItemURL(r, s.id)})
}
