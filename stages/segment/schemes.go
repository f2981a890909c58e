package segment

import (
	"fmt"
	"sort"

	"github.com/flow/flow/internal/text"
)

// maxWindowedWords bounds the words of all of one text's windows together, which a small stride multiplies.
const maxWindowedWords = 50_000_000

// bins tiles a text, given by its sentence ends, with count pieces.
func bins(sentenceEnds []int, count int) ([]piece, error) {
	total := sentenceEnds[len(sentenceEnds)-1]
	if total < count {
		return nil, fmt.Errorf("the text has %d words, too few for %d bins: lower bins, or leave this text out", total, count)
	}
	pieces, start := make([]piece, count), 0
	for i := range pieces {
		end := total
		if i < count-1 {
			end = cut(sentenceEnds, i+1, count, total)
		}
		pieces[i], start = piece{start: start, end: end}, end
	}
	return pieces, nil
}

// cut places the nth cut. Each may move within a range of one bin's width, open
// below and closed above. The ranges do not meet and each holds a word's end, so no bin is empty.
func cut(sentenceEnds []int, n, count, total int) int {
	// In units of 1/(2*count) words, half a bin is total, and the arithmetic is exact.
	halfBin, scale := int64(total), 2*int64(count)
	ideal := 2 * int64(n) * halfBin
	offset := func(end int) int64 { return scale*int64(end) - ideal }

	next := sort.Search(len(sentenceEnds), func(i int) bool { return offset(sentenceEnds[i]) >= 0 })
	after := offset(sentenceEnds[next])
	if next > 0 {
		if before := -offset(sentenceEnds[next-1]); before < halfBin && before <= after {
			return sentenceEnds[next-1]
		}
	}
	if after <= halfBin {
		return sentenceEnds[next]
	}
	return int((ideal + scale/2) / scale)
}

// windows slides until one reaches the end of the text. That last one may be short.
func windows(total, size, stride int) ([]piece, error) {
	if int64(max(0, total-size)/stride)*int64(size) > maxWindowedWords {
		return nil, fmt.Errorf("windows of %d words every %d would hold over %d words in all: raise stride", size, stride, maxWindowedWords)
	}
	var pieces []piece
	for start := 0; ; start += stride {
		pieces = append(pieces, piece{start: start, end: min(start+size, total)})
		if start+size >= total {
			return pieces, nil
		}
	}
}

// units gives a piece for each sentence or paragraph. One that has nothing to
// measure, such as "* * *", joins the one before it, or at the start the one after.
func units(story string, words []text.Span, ends []int) []piece {
	var pieces []piece
	start, from := 0, 0
	for _, end := range ends {
		switch {
		case text.HasLetters(story[words[from].Start:words[end-1].End]):
			pieces, start = append(pieces, piece{start: start, end: end}), end
		case len(pieces) > 0:
			pieces[len(pieces)-1].end, start = end, end
		}
		from = end
	}
	return pieces
}
