package text

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Norms give words a score.
type Norms struct {
	words  Lexicon
	scores []float64
}

// ParseArousal reads the arousal scores of an NRC-VAD file: term, valence,
// arousal and dominance, or term and arousal, with or without a header. Phrases are left out.
func ParseArousal(data []byte) (*Norms, error) {
	lines, err := decodeLines(data)
	if err != nil {
		return nil, err
	}
	norms, column := &Norms{}, -1
	for i, line := range lines {
		cells := splitCells(line)
		if len(cells) == 0 {
			continue
		}
		if column < 0 {
			var isHeader bool
			if column, isHeader = arousalColumn(cells); isHeader {
				continue
			}
		}
		score, err := strconv.ParseFloat(strings.Replace(cells[min(column, len(cells)-1)], ",", ".", 1), 64)
		if column >= len(cells) || err != nil || !(score >= -1 && score <= 1) {
			return nil, fmt.Errorf("line %d: expected a term, and in column %d its arousal between -1 and 1", i+1, column+1)
		}
		if phrase := phraseOf(Fold(cells[0])); len(phrase) == 1 {
			norms.words.add(phrase, false)
			norms.scores = append(norms.scores, score)
		}
	}
	if len(norms.scores) == 0 {
		return nil, errors.New("the file has no scores")
	}
	return norms, nil
}

// splitCells splits a line at its tabs, or else its semicolons, or else its commas. A blank row has no cells.
func splitCells(line string) []string {
	if !HasLetters(line) {
		return nil
	}
	for _, separator := range []string{"\t", ";", ","} {
		if cells := strings.Split(line, separator); len(cells) > 1 {
			for i, cell := range cells {
				cells[i] = strings.Trim(cell, `" `)
			}
			return cells
		}
	}
	return []string{line}
}

func arousalColumn(cells []string) (column int, isHeader bool) {
	for i, cell := range cells {
		if i > 0 && strings.EqualFold(cell, "arousal") {
			return i, true
		}
	}
	if len(cells) == 2 {
		return 1, false
	}
	return 2, false
}

// Scores returns the score of each listed word among the tokens, in order.
func (n *Norms) Scores(tokens []Token) []float64 {
	var scores []float64
	for _, match := range n.words.Find(tokens) {
		scores = append(scores, n.scores[match.Entry])
	}
	return scores
}
