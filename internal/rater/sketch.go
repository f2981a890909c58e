package rater

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/flow/flow/internal/text"
)

// A story's sketch is the least hashes of its runs of words. It finds the story
// again in another edition, after edits, or in an excerpt of a good part of it.
const (
	sketchSize = 16
	runLength  = 6
)

// runHashes returns the distinct hashes of a story's runs of words, sorted.
func runHashes(passages [][]text.Token) []uint32 {
	var words []string
	for _, tokens := range passages {
		for _, token := range tokens {
			if token.Class == text.Word {
				words = append(words, token.Folded)
			}
		}
	}
	var hashes []uint32
	for i := runLength; i <= len(words); i++ {
		hashes = append(hashes, crc32.ChecksumIEEE([]byte(strings.Join(words[i-runLength:i], " "))))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func sketchOf(passages [][]text.Token) []uint32 {
	hashes := runHashes(passages)
	return slices.Clone(hashes[:min(len(hashes), sketchSize)])
}

// recognise returns the training story of which the text holds most, if that is a quarter or more.
func (r *Rater) recognise(passages [][]text.Token) (found trainingStory, ok bool) {
	hashes, most := runHashes(passages), 0
	for _, story := range r.stories {
		hits := 0
		for _, hash := range story.Sketch {
			if _, held := slices.BinarySearch(hashes, hash); held {
				hits++
			}
		}
		if hits > most && 4*hits >= len(story.Sketch) {
			found, most = story, hits
		}
	}
	return found, most > 0
}
