package classify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
)

const segmentColumn = "segment"

var (
	characterColumns = []string{"character", "mentions", "first", "last", "names"}
	mentionColumns   = []string{"character", "name", "position"}
)

func isPerson(entityType string) bool {
	return slices.Contains([]string{"PER", "PERS", "PERSON"}, strings.ToUpper(entityType))
}

func findsPersons(model stage.Classifier) bool {
	return model.Head() == stage.TokenLabels && slices.ContainsFunc(model.Labels(), func(label string) bool {
		return isPerson(label[strings.Index(label, "-")+1:])
	})
}

// A mention is one place where a text names a person.
type mention struct {
	name
	row int
	// position is the share of the whole text's words that come before the middle of the name's first word.
	position float64
}

// emitCharacters gives the results characters and mentions. The rows of a table are the parts of one text.
func (c *Classify) emitCharacters(t stage.Task, rows *stage.Table, texts []string, entities [][]stage.Entity) error {
	mentions, err := findMentions(rows, texts, entities)
	if err != nil {
		return err
	}
	aliases, _ := readAliases(c.Aliases) // Validate has read them without error
	characterOf := mergeNames(mentions, aliases)

	mentionRows, segment := stage.NewTable(mentionColumns...), rows.Index(segmentColumn)
	if segment >= 0 {
		mentionRows = stage.NewTable(append(slices.Clone(mentionColumns), segmentColumn)...)
	}
	byCharacter := map[string][]mention{}
	for _, m := range mentions {
		character := characterOf[m.key()]
		byCharacter[character] = append(byCharacter[character], m)
		cells := []any{character, m.written, m.position}
		if segment >= 0 {
			cells = append(cells, rows.Rows[m.row][segment])
		}
		mentionRows.Append(cells...)
	}
	characters := stage.NewTable(characterColumns...)
	for _, character := range slices.SortedFunc(maps.Keys(byCharacter), func(a, b string) int {
		x, y := byCharacter[a], byCharacter[b]
		return cmp.Or(len(y)-len(x), cmp.Compare(x[0].position, y[0].position), cmp.Compare(a, b))
	}) {
		named := byCharacter[character]
		characters.Append(character, len(named), named[0].position, named[len(named)-1].position, listNames(named))
	}
	return errors.Join(stage.EmitTable(t, charactersResult, characters), stage.EmitTable(t, mentionsResult, mentionRows))
}

// listNames shows what was merged, such as "Holmes (40); Mr. Holmes (9)".
func listNames(mentions []mention) string {
	var parts []string
	for _, n := range countNames(mentions) {
		parts = append(parts, fmt.Sprintf("%s (%d)", n.written, n.count))
	}
	return strings.Join(parts, "; ")
}

func findMentions(rows *stage.Table, texts []string, entities [][]stage.Entity) ([]mention, error) {
	words := make([][]text.Span, len(texts))
	for r, passage := range texts {
		words[r] = text.Words(passage)
	}
	starts, ends, err := rowPositions(rows, words)
	if err != nil {
		return nil, err
	}
	var mentions []mention
	for r, passage := range texts {
		for _, e := range entities[r] {
			n := readName(passage[:e.Start], passage[e.Start:e.End])
			if !isPerson(e.Type) || len(n.words) == 0 {
				continue
			}
			word := sort.Search(len(words[r])-1, func(i int) bool { return words[r][i].End > e.Start })
			share := (float64(word) + 0.5) / float64(len(words[r]))
			mentions = append(mentions, mention{n, r, starts[r] + float64(share*(ends[r]-starts[r]))})
		}
	}
	return mentions, nil
}

// rowPositions returns where each row starts and ends, as shares of the whole text. Segments say so themselves.
func rowPositions(rows *stage.Table, words [][]text.Span) (starts, ends []float64, err error) {
	if rows.Index(segmentColumn) >= 0 && rows.Index("start") >= 0 && rows.Index("end") >= 0 {
		if starts, err = rows.Numbers("start"); err == nil {
			ends, err = rows.Numbers("end")
		}
		for r := 1; r < len(ends); r++ {
			if starts[r] < ends[r-1] {
				return nil, nil, errors.New("the segments overlap or are out of order, so characters would miscount their " +
					"mentions: give it the texts themselves, or bins, paragraphs or sentences")
			}
		}
		return starts, ends, err
	}
	total, before := 0, 0
	for _, rowWords := range words {
		total += len(rowWords)
	}
	for _, rowWords := range words {
		starts = append(starts, float64(before)/float64(total))
		before += len(rowWords)
		ends = append(ends, float64(before)/float64(total))
	}
	return starts, ends, nil
}
