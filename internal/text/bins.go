package text

import "sort"

// BinEnds cuts a text, given by its SentenceEnds, into equal shares of its words, and returns
// how many words lie before the end of each. The text must have at least count words.
func BinEnds(sentenceEnds []int, count int) []int {
	total, ends := sentenceEnds[len(sentenceEnds)-1], make([]int, count)
	for i := range count - 1 {
		ends[i] = cut(sentenceEnds, i+1, count, total)
	}
	ends[count-1] = total
	return ends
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
