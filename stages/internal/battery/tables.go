package battery

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// topRating is the top of the rating scale, which starts at 1.
const topRating = 7

// A condition is one way of asking the model, such as another prompt or temperature. It holds the ratings that were
// made that way, with a slice for each column and an element for each segment. A missing number is NaN.
type condition struct {
	name               string
	stories            int
	segments           []segmentKey
	suspense, attempts []float64
	status             []string

	// The rest are nil if the rate stage did not give the column.

	// confidence is how sure the model said that it was, from 0 to 1.
	confidence []float64
	// cuePhrases holds the few words of each segment that the model quoted as the reason for its rating.
	cuePhrases []string
	// outsideScale is the share of the model's probability that fell on answers other than 1 to 7.
	outsideScale []float64
	// statedPositions holds where in the story, from 0 to 1, each prompt claimed that its segment was.
	statedPositions []float64
}

// statusConstant marks the segments of a story whose ratings the rate stage withheld, because they never varied.
const statusConstant = "constant"

// constant reports whether the model answered, but gave no ratings that differ.
func (c *condition) constant() bool {
	return stats.Flat(c.suspense) && (stats.Count(c.suspense) > 1 || slices.Contains(c.status, statusConstant))
}

// positionRounding is just over the error that comes of stating a position as a whole percentage.
const positionRounding = 0.006

// A segmentKey identifies the same segment in different conditions.
type segmentKey struct {
	story    string
	position float64
}

func readCondition(name string, items []stage.Item) (*condition, error) {
	rows, err := stage.Rows(items)
	if err != nil {
		return nil, err
	}
	if len(rows.Rows) == 0 {
		return nil, errors.New("it has no ratings")
	}
	c := &condition{name: name, stories: len(items)}
	numbers := func(column string) []float64 {
		values, problem := rows.Floats(column)
		err = cmp.Or(err, problem)
		return values
	}
	words := func(column string) []string {
		values, problem := rows.Strings(column)
		err = cmp.Or(err, problem)
		return values
	}
	ids, positions := words(stage.IDLabel), numbers("position")
	c.suspense, c.attempts, c.status = numbers("suspense"), numbers("attempts"), words("status")
	if rows.Index("outside_scale") >= 0 {
		c.outsideScale = numbers("outside_scale")
	} else {
		c.confidence, c.cuePhrases = numbers("confidence"), words("cue")
	}
	if rows.Index("stated_position") >= 0 {
		c.statedPositions = numbers("stated_position")
	}
	if err != nil {
		return nil, fmt.Errorf(`%w: it must be a rate stage with rater = "model"`, err)
	}
	for i, id := range ids {
		c.segments = append(c.segments, segmentKey{id, positions[i]})
	}
	return c, nil
}

// compare returns a row for each pair of a condition and its baseline, which says how far their ratings agree. If the
// prompts stated a false position, slope and displacement_r say how far the ratings followed it.
func compare(pairs [][2]*condition) (*stage.Table, error) {
	rows := stage.NewTable("condition", "against", "n", "rho", "exact", "shift", "slope", "displacement_r", "note",
		"shift_margin", "slope_margin")
	for _, pair := range pairs {
		c, base := pair[0], pair[1]
		baseAt := map[segmentKey]float64{}
		for i, p := range base.segments {
			baseAt[p] = base.suspense[i]
		}
		// shift is a rating minus its baseline. positionErrors holds each stated position minus the true one.
		var ratings, baseRatings, same, shift, stated, positionErrors []float64
		anyFalsePosition := false
		for i, p := range c.segments {
			other, ok := baseAt[p]
			if !ok {
				return nil, fmt.Errorf("%s has a segment of %s that %s lacks: give both the same segments", c.name,
					p.story, base.name)
			}
			if math.IsNaN(c.suspense[i] - other) {
				continue
			}
			ratings = append(ratings, c.suspense[i])
			baseRatings = append(baseRatings, other)
			shift = append(shift, c.suspense[i]-other)
			agrees := 0.0
			if math.Round(c.suspense[i]) == math.Round(other) {
				agrees = 1
			}
			same = append(same, agrees)
			if c.statedPositions != nil {
				stated = append(stated, c.statedPositions[i])
				positionErrors = append(positionErrors, c.statedPositions[i]-p.position)
				anyFalsePosition = anyFalsePosition || math.Abs(c.statedPositions[i]-p.position) > positionRounding
			}
		}
		if flat := slices.IndexFunc(pair[:], (*condition).constant); flat >= 0 {
			rows.Append(c.name, base.name, len(ratings), nil, nil, nil, nil, nil,
				fmt.Sprintf("no verdict: the ratings of %s never vary", pair[flat].name), nil, nil)
			continue
		}
		slope, slopeMargin, r := math.NaN(), math.NaN(), math.NaN()
		if stated != nil {
			slope, slopeMargin = stats.Slope(stated, shift), stats.SlopeMargin(stated, shift)
		}
		if anyFalsePosition {
			r = stats.Pearson(positionErrors, shift)
		}
		rows.Append(c.name, base.name, len(ratings), stats.Spearman(ratings, baseRatings), stats.Mean(same),
			stats.Mean(shift), slope, r, nil, stats.Margin(shift), slopeMargin)
	}
	return rows, nil
}

// coverage returns a row for each condition, with how many segments got a rating and why the others did not.
func coverage(all []*condition) *stage.Table {
	rows := stage.NewTable("condition", "stories", "segments", "rated", "coverage", "parse_failures", "declined",
		"mean", "sd", "confidence", "constant", "outside_scale")
	for _, c := range all {
		failures, declined, constant := 0.0, 0, 0
		for i, status := range c.status {
			// Each attempt but the last was a failure, and the last may be one.
			failures += c.attempts[i] - 1
			switch stage.Status(status) {
			case stage.StatusInvalid, stage.StatusTruncated:
				failures++
			case stage.StatusRefused, stage.StatusFiltered:
				declined++
			case statusConstant:
				constant++
			}
		}
		rated := stats.Present(c.suspense)
		rows.Append(c.name, c.stories, len(c.segments), len(rated), float64(len(rated))/float64(len(c.segments)),
			failures, declined, stats.Mean(rated), stats.SD(rated), stats.Mean(c.confidence), constant,
			stats.Mean(c.outsideScale))
	}
	return rows
}

// histogram counts the segments at each whole rating, for each condition.
func histogram(all []*condition) *stage.Table {
	rows := stage.NewTable("condition", "rating", "n", "share")
	for _, c := range all {
		rated, counts := stats.Present(c.suspense), map[float64]float64{}
		for _, rating := range rated {
			counts[math.Round(rating)]++
		}
		for rating := 1.0; rating <= topRating; rating++ {
			rows.Append(c.name, rating, counts[rating], counts[rating]/float64(len(rated)))
		}
	}
	return rows
}

const stopWords = `a about after again all also am an and any are as at be because been before being but by can could did do does down
	each for from had has have he her here him his how i if in into is it its just me more most my no nor not now of off on one only or other our out
	over own she should so some such than that the their them then there these they this those through to too under until up us very was we were
	what when where which while who whom why will with would you your`

// cues counts the commonest words in the cue phrases of the first condition that has any. Ratings that were read from
// probabilities have no cue phrases.
func cues(all []*condition, most int) *stage.Table {
	c := all[max(0, slices.IndexFunc(all, func(c *condition) bool { return c.cuePhrases != nil }))]
	stop, counts := strings.Fields(stopWords), map[string]int{}
	for _, cue := range c.cuePhrases {
		seen := map[string]bool{}
		for _, token := range text.Tokens(cue) {
			word, _, _ := strings.Cut(token.Folded, "'")
			if token.Class == text.Word && len(word) > 1 && !strings.HasSuffix(token.Folded, "n't") && !seen[word] &&
				!slices.Contains(stop, word) {
				seen[word] = true
				counts[word]++
			}
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	rows := stage.NewTable("word", "n")
	for _, word := range words[:min(most, len(words))] {
		rows.Append(word, counts[word])
	}
	return rows
}
