package perturb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
)

// A source is the text that a task alters. Its passages are its segments, or else the whole text as one.
type source struct {
	*Perturb
	*resources
	passages  []string
	segmented bool
	language  text.Language
	// analyzed caches the result of analyze.
	analyzed []text.Passage
}

// resources are what all of a stage's tasks share.
type resources struct {
	sceneBreak *regexp.Regexp
	deletion   *deletion
	cues       text.NameCues
}

// A version is an altered text.
type version struct {
	passages []string
	// order holds the index that each passage has in the source.
	order []int
	// count is how many things were moved, deleted or renamed, and names lists the new names.
	count int
	names string
}

func (p *Perturb) loadResources(t stage.Task) (r *resources, err error) {
	r = &resources{cues: text.NameCues{Title: text.BuiltinLexicon("title"), Place: text.BuiltinLexicon("place"),
		NotName: text.BuiltinLexicon("not_name"), Speech: text.BuiltinLexicon("speech")}}
	if r.sceneBreak, err = regexp.Compile("(?m)" + cmp.Or(p.ScenePattern, defaultScenePattern)); err != nil {
		return nil, err
	}
	r.deletion, err = p.loadDeletion(t)
	return r, err
}

func (p *Perturb) newSource(t stage.Task, item stage.Item) (*source, error) {
	shared, err := stage.Once(t, func() (*resources, error) { return p.loadResources(t) })
	if err != nil {
		return nil, err
	}
	s := &source{Perturb: p, resources: shared, segmented: item.Value.Type() == stage.TableType}
	if s.segmented {
		s.passages, err = segmentTexts(item.Value)
	} else {
		s.passages = make([]string, 1)
		s.passages[0], err = item.Value.Text()
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.passages, text.HasLetters) {
		return nil, errors.New("the text has no words")
	}
	s.language = text.LanguageOf(item.Labels[text.LanguageLabel], s.passages...)
	return s, nil
}

func segmentTexts(value stage.Value) ([]string, error) {
	rows, err := value.Table()
	if err != nil {
		return nil, err
	}
	segments, err := text.ReadSegments(rows)
	if err != nil {
		return nil, fmt.Errorf("%w: input must be texts or a segment stage", err)
	}
	texts := make([]string, len(segments))
	for i, segment := range segments {
		if i > 0 && segment.Start < segments[i-1].End {
			return nil, errors.New("the segments overlap, so they cannot be altered one by one: " +
				"cut the text into bins, or set stride equal to words")
		}
		texts[i] = segment.Text
	}
	return texts, nil
}

// analyze returns the passages with their tagged tokens.
func (s *source) analyze() []text.Passage {
	for _, passage := range s.passages[len(s.analyzed):] {
		s.analyzed = append(s.analyzed, s.language.Analyze(passage))
	}
	return s.analyzed
}

// inOrder returns a version whose passages have not moved.
func (s *source) inOrder(passages []string) version {
	return version{passages: passages, order: indices(0, len(s.passages))}
}

// rewrite returns a version in which alter has replaced each passage. alter also counts what it changed.
func (s *source) rewrite(alter func(i int, passage string) (string, int)) version {
	v := s.inOrder(make([]string, len(s.passages)))
	for i, passage := range s.passages {
		var count int
		v.passages[i], count = alter(i, passage)
		v.count += count
	}
	return v
}

// indices returns the numbers from start up to end, without end.
func indices(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

// cumulativeWords returns the number of words before each passage, and then the total.
func cumulativeWords(passages []string) []int {
	before := make([]int, len(passages)+1)
	for i, passage := range passages {
		before[i+1] = before[i] + len(text.Words(passage))
	}
	return before
}

// value returns a version in the form that the source had.
func (s *source) value(v version) stage.Value {
	if !s.segmented {
		return stage.FromText(v.passages[0])
	}
	before := cumulativeWords(v.passages)
	total := float64(before[len(v.passages)])
	rows := text.SegmentTable("words", "text", originalColumn)
	for i, passage := range v.passages {
		start, end := float64(before[i]), float64(before[i+1])
		rows.Append(i+1, start/total, end/total, (start+end)/(2*total), end-start, passage, v.order[i]+1)
	}
	return stage.FromTable(rows)
}
