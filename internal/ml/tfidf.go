package ml

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// TFIDF is the Encoder for texts. It uses sublinear term frequency, 1 + ln(count), and smoothed inverse document
// frequency, 1 + ln((1 + texts) / (1 + texts with the word)). Each row is scaled to length 1.
type TFIDF struct {
	// counts has a column for each word of any text, in alphabetical order, so that
	// held-out texts cannot change even the order of a sum.
	counts   sparse
	words    int
	minTexts int
}

// NewTFIDF counts the words of each text. A fold uses those that are in at least minTexts of its training texts.
func NewTFIDF(texts []string, minTexts int) *TFIDF {
	numbers, found := map[string]int32{}, make([][]int32, len(texts))
	for i, text := range texts {
		eachWord(strings.ToLower(text), func(word string) {
			number, ok := numbers[word]
			if !ok {
				number = int32(len(numbers))
				numbers[strings.Clone(word)] = number
			}
			found[i] = append(found[i], number)
		})
	}
	indices := make([]int32, len(numbers))
	for index, word := range slices.Sorted(maps.Keys(numbers)) {
		indices[numbers[word]] = int32(index)
	}
	t := &TFIDF{words: len(numbers), minTexts: max(minTexts, 1)}
	for _, words := range found {
		for i, number := range words {
			words[i] = indices[number]
		}
		slices.Sort(words)
		for len(words) > 0 {
			count := 1
			for count < len(words) && words[count] == words[0] {
				count++
			}
			t.counts.add(words[0], 1+stats.Log(float64(count)))
			words = words[count:]
		}
		t.counts.endRow()
	}
	return t
}

// eachWord finds runs of two or more letters, digits or underscores. Chinese and Japanese have no
// spaces, so each of their characters is a word.
func eachWord(passage string, found func(string)) {
	start, length := 0, 0
	for i, r := range passage + " " {
		alone := text.IsIdeograph(r)
		if !alone && (unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' ||
			r > unicode.MaxLatin1 && unicode.IsMark(r)) {
			length++
			if length == 1 {
				start = i
			}
			continue
		}
		if length > 1 {
			found(passage[start:i])
		}
		length = 0
		if alone {
			found(string(r))
		}
	}
}

func (t *TFIDF) encode(fold Fold) (train, test design) {
	texts := make([]int, t.words)
	for _, row := range fold.Train {
		words, _ := t.counts.row(row)
		for _, word := range words {
			texts[word]++
		}
	}
	columns, idf := make([]int32, t.words), []float64(nil)
	for word, n := range texts {
		columns[word] = -1
		if n >= t.minTexts {
			columns[word] = int32(len(idf))
			idf = append(idf, 1+stats.Log(float64(1+len(fold.Train))/float64(1+n)))
		}
	}
	fit, heldOut := t.weigh(fold.Train, columns, idf), t.weigh(fold.Test, columns, idf)
	fit.means = make([]float64, len(idf))
	for i, column := range fit.columns {
		fit.means[column] += fit.values[i]
	}
	for j := range fit.means {
		fit.means[j] /= float64(len(fold.Train))
	}
	heldOut.means = fit.means
	return fit, heldOut
}

func (t *TFIDF) weigh(rows []int, columns []int32, idf []float64) *sparse {
	capacity := 0
	for _, row := range rows {
		words, _ := t.counts.row(row)
		capacity += len(words)
	}
	weighed := &sparse{columns: make([]int32, 0, capacity), values: make([]float64, 0, capacity)}
	for i, row := range rows {
		words, counts := t.counts.row(row)
		for k, word := range words {
			if column := columns[word]; column >= 0 {
				weighed.add(column, counts[k]*idf[column])
			}
		}
		weighed.endRow()
		_, values := weighed.row(i)
		length := math.Sqrt(dot(values, values))
		for k := range values {
			values[k] /= length
		}
	}
	return weighed
}
