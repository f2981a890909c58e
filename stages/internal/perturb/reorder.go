package perturb

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// defaultScenePattern matches a line that is a row of ornaments, a number, a Markdown heading or a chapter's heading.
const defaultScenePattern = `^[ \t]*(?:(?:[*＊#~•·⁂§※◇◆☆★] *)+|(?:[-—–_=] *){2,}|(?:\. *){5,}|` +
	`(?:[IVXL]+|\d{1,3})\.?|#{1,6} .*|第.{1,6}[章回](?:[ 　].{0,40})?|` +
	`(?i:chapter|part|book|kapitel|chapitre|cap[ií]tulo|глава) (?:[IVXLC]+|\d+)(?:[.:].{0,80})?)[ \t\r]*$`

// newOrder draws an order of n things. If there are several, it is never the order that they had.
func newOrder(random *stats.Rand, n int) []int {
	for {
		if order := random.Perm(n); n < 2 || !slices.IsSorted(order) {
			return order
		}
	}
}

// rearrange puts spans[order[i]] in the place of spans[i]. What lies between the spans stays where it is, so that
// paragraph breaks do not give a version away. It also counts the spans that moved.
func rearrange(passage string, spans []text.Span, order []int) (string, int) {
	var b strings.Builder
	b.Grow(len(passage))
	at, previous := 0, ""
	for i, place := range spans {
		gap, next := passage[at:place.Start], spans[order[i]].In(passage)
		if gap == "" && i > 0 && !strings.ContainsFunc(previous+next, text.IsUnspaced) {
			gap = " " // Two foreign words in a Chinese text would run together.
		}
		b.WriteString(gap)
		b.WriteString(next)
		at, previous = place.End, next
	}
	b.WriteString(passage[at:])
	return b.String(), countMoved(order)
}

func (s *source) shuffleWords(random randomness) (version, error) {
	return s.rewrite(func(i int, passage string) (string, int) {
		words := text.Words(passage)
		ends := []int{len(words)}
		switch s.WordsWithin {
		case "sentence":
			ends = s.language.SentenceEnds(passage, words)
		case "paragraph":
			ends = text.ParagraphEnds(passage, words)
		}
		r, order := random(i), make([]int, 0, len(words))
		for _, end := range ends {
			first := len(order)
			for _, word := range newOrder(r, end-first) {
				order = append(order, first+word)
			}
		}
		return rearrange(passage, words, order)
	}), nil
}

func (s *source) sentences(passage string) []text.Span {
	var sentences []text.Span
	words, first := text.Words(passage), 0
	for _, end := range s.language.SentenceEnds(passage, words) {
		sentences, first = append(sentences, text.Span{Start: words[first].Start, End: words[end-1].End}), end
	}
	return sentences
}

func (s *source) shuffleSentences(random randomness) (version, error) {
	return s.rewrite(func(i int, passage string) (string, int) {
		sentences := s.sentences(passage)
		return rearrange(passage, sentences, newOrder(random(i), len(sentences)))
	}), nil
}

// reordered returns a version that has the source's segments in this order.
func (s *source) reordered(order []int, count int) version {
	return version{passages: stats.Pick(s.passages, order), order: order, count: count}
}

func countMoved(order []int) (moved int) {
	for i, from := range order {
		if from != i {
			moved++
		}
	}
	return moved
}

func (s *source) shuffleSegments(random randomness) (version, error) {
	if !s.segmented {
		return version{}, errors.New("input must be a segment stage")
	}
	order := newOrder(random(0), len(s.passages))
	return s.reordered(order, countMoved(order)), nil
}

const noScenes = noChangeError("no scenes")

func (s *source) shuffleScenes(random randomness) (version, error) {
	if s.segmented {
		return s.shuffleScenesOfSegments(random(0))
	}
	whole := s.passages[0]
	var scenes []text.Span
	start := 0
	for _, line := range append(s.sceneBreak.FindAllStringIndex(whole, -1), []int{len(whole), len(whole)}) {
		if between := whole[start:line[0]]; text.HasLetters(between) {
			scene := strings.TrimSpace(between)
			start += strings.Index(between, scene)
			scenes = append(scenes, text.Span{Start: start, End: start + len(scene)})
		}
		start = line[1]
	}
	if len(scenes) < 2 {
		return version{}, noScenes
	}
	return s.rewrite(func(int, string) (string, int) {
		return rearrange(whole, scenes, newOrder(random(0), len(scenes)))
	}), nil
}

// shuffleScenesOfSegments moves each scene break to the nearer end of its segment, so that segments stay whole.
func (s *source) shuffleScenesOfSegments(random *stats.Rand) (version, error) {
	bounds := []int{0}
	for i, passage := range s.passages {
		for _, line := range s.sceneBreak.FindAllStringIndex(passage, -1) {
			if line[0] <= len(passage)-line[1] {
				bounds = append(bounds, i)
			} else {
				bounds = append(bounds, i+1)
			}
		}
	}
	bounds = slices.Compact(append(bounds, len(s.passages)))
	if len(bounds) < 3 {
		return version{}, noScenes
	}
	var order []int
	scenes := newOrder(random, len(bounds)-1)
	for _, scene := range scenes {
		order = append(order, indices(bounds[scene], bounds[scene+1])...)
	}
	return s.reordered(order, countMoved(scenes)), nil
}

// moveEnding moves whole segments, or a text's whole sentences.
func (s *source) moveEnding(randomness) (version, error) {
	units := s.passages
	var sentences []text.Span
	if !s.segmented {
		units, sentences = nil, s.sentences(s.passages[0])
		for _, sentence := range sentences {
			units = append(units, sentence.In(s.passages[0]))
		}
	}
	n := len(units)
	if n < 2 {
		return s.inOrder(s.passages), nil
	}
	before := cumulativeWords(units)
	// The ending starts at the unit with the index ending, and moves in front of the one with the index to.
	ending := 1 + nearest(before[1:n], float64((1-s.Ending)*float64(before[n])))
	to := nearest(before[:ending], float64(s.MoveTo*float64(before[ending])))
	if s.segmented {
		return s.reordered(slices.Concat(indices(0, to), indices(ending, n), indices(to, ending)), n-ending), nil
	}
	return s.rewrite(func(_ int, whole string) (string, int) {
		blocks := []text.Span{
			{Start: sentences[to].Start, End: sentences[ending-1].End},
			{Start: sentences[ending].Start, End: sentences[n-1].End},
		}
		moved, _ := rearrange(whole, blocks, []int{1, 0})
		return moved, n - ending
	}), nil
}

// nearest returns the index of the first value that is nearest to the target.
func nearest(values []int, target float64) (best int) {
	distance := func(i int) float64 { return math.Abs(float64(values[i]) - target) }
	for i := range values {
		if distance(i) < distance(best) {
			best = i
		}
	}
	return best
}
