package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"unicode"

	"gonum.org/v1/gonum/floats"
)

// An answer is what an encoder gave for one text.
type answer struct {
	// Labels holds the text's label or, for entities, the type at the first letter of each word, which is "" for none.
	Labels []string
	Vector []float64
	// spans holds where each entity starts and ends. Only flow's answers have it.
	spans []int
}

// readAnswers reads flow's output for some texts.
func (e encoder) readAnswers(path string, texts []string) ([]answer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	answers := make([]answer, len(texts))
	for i := range answers {
		if e.output == "entities" {
			answers[i] = answer{Labels: make([]string, len(firstLetters(texts[i]))), spans: []int{}}
		}
	}
	for line := range bytes.Lines(data) {
		var row struct {
			Number    int
			Label     string
			Embedding []float64
			Start     int `json:"char_start"`
			End       int `json:"char_end"`
		}
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, err
		}
		switch a := &answers[row.Number]; e.output {
		case "embedding":
			a.Vector = row.Embedding
		case "label":
			a.Labels = []string{row.Label}
		default:
			a.spans = append(a.spans, row.Start, row.End)
			for word, at := range firstLetters(texts[row.Number]) {
				if row.Start <= at && at < row.End {
					a.Labels[word] = row.Label
				}
			}
		}
	}
	return answers, nil
}

// firstLetters returns the character at which each run of letters starts.
func firstLetters(text string) []int {
	var starts []int
	characters := []rune(text)
	for i, c := range characters {
		if unicode.IsLetter(c) && (i == 0 || !unicode.IsLetter(characters[i-1])) {
			starts = append(starts, i)
		}
	}
	return starts
}

// An agreement says how two tools' answers differ.
type agreement struct {
	texts, otherTexts, labels, otherLabels int
	leastCosine                            float64
}

func compareAnswers(ours, theirs []answer) agreement {
	a := agreement{texts: len(ours), leastCosine: 1}
	for i, our := range ours {
		their := theirs[i]
		if our.Vector != nil {
			a.leastCosine = min(a.leastCosine, floats.Dot(our.Vector, their.Vector))
		}
		if !slices.Equal(our.Labels, their.Labels) || (their.spans != nil && !slices.Equal(our.spans, their.spans)) {
			a.otherTexts++
		}
		for j, label := range our.Labels {
			a.labels++
			if label != their.Labels[j] {
				a.otherLabels++
			}
		}
	}
	return a
}

func (a agreement) isExact() bool { return a.otherTexts == 0 && a.leastCosine > 1-1e-5 }

func (a agreement) String() string {
	if a.labels == 0 {
		return fmt.Sprintf("cosines of at least %.4f", a.leastCosine)
	}
	return fmt.Sprintf("%d of %d labels differ", a.otherLabels, a.labels)
}
