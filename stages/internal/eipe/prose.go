package eipe

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/text"
)

func countWords(prose string) int { return len(text.Words(prose)) }

// splitEvenly divides a non-empty text into at most n spans of about equal length, which together cover it. A span
// ends at the end of a sentence if one is near enough.
func splitEvenly(prose string, n int) []text.Span {
	words := text.Words(prose)
	ends := text.SentenceEnds(prose, words)
	n = max(1, min(n, len(words)))
	var spans []text.Span
	for i, first := 1, 0; i <= n; i++ {
		even := i * len(words) / n
		end, tolerance := even, len(words)/n/2
		at, _ := slices.BinarySearch(ends, even)
		for _, near := range ends[max(0, at-1):min(len(ends), at+1)] {
			if distance := max(near-even, even-near); distance < tolerance && i < n {
				end, tolerance = near, distance
			}
		}
		if end > first {
			spans = append(spans, text.Span{Start: words[first].Start, End: words[end-1].End})
			first = end
		}
	}
	return spans
}

// wholeSentences drops what follows the last sentence of a text that was cut off. It is empty if none ended.
func wholeSentences(prose string) string {
	for _, word := range slices.Backward(text.Words(prose)) {
		if last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(word.In(prose),
			`"')”’*」`)); strings.ContainsRune(".!?…。！？", last) {
			return prose[:word.End]
		}
	}
	return ""
}

// firstSentence returns the first sentence of a text, or all of it if none ends.
func firstSentence(prose string) string {
	words := text.Words(prose)
	if ends := text.SentenceEnds(prose, words); len(ends) > 0 && ends[0] > 0 {
		return prose[:words[ends[0]-1].End]
	}
	return prose
}

// trimField tidies a string field that a schema limited to the given number of characters. If the field reached
// that limit, it is cut back to a whole sentence or word.
func trimField(field string, characters int) string {
	if utf8.RuneCountInString(field) >= characters {
		if whole := wholeSentences(field); whole != "" {
			field = whole
		} else if space := strings.LastIndexByte(field, ' '); space > 0 {
			field = field[:space]
		}
	}
	return outline.Tidy(field)
}

// terms returns a text's words in lower case, without their punctuation.
func terms(prose string) []string {
	var found []string
	for _, word := range text.Words(prose) {
		if term := strings.TrimFunc(word.In(prose),
			func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }); term != "" {
			found = append(found, strings.ToLower(term))
		}
	}
	return found
}

// normalise removes differences of case, spacing and punctuation.
func normalise(prose string) string { return strings.Join(terms(prose), " ") }

// repetition is the share of a passage's word 4-grams that occur earlier in it, or in the text before it.
func repetition(before, passage string) float64 {
	const run = 4
	seen := map[[run]string]bool{}
	count := func(prose string) (repeated, all int) {
		for words := terms(prose); len(words) >= run; words = words[1:] {
			all++
			if seen[[run]string(words)] {
				repeated++
			}
			seen[[run]string(words)] = true
		}
		return repeated, all
	}
	count(before)
	repeated, all := count(passage)
	return float64(repeated) / float64(max(1, all))
}
