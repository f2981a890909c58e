package perturb

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
)

// SensitivityKind is the "sensitivity" stage.
func SensitivityKind() stage.Kind {
	return stage.Kind{
		Name:    "sensitivity",
		Version: 1,
		Summary: "Test how a rater's ratings respond to the versions that perturb made.",
		Doc: "Compares each segment's rating in a version with the rating that the same segment has in the original, " +
			"wherever it now stands. [Does a rater read structure?](perturb.md#the-tests) defines the statistics.\n\n" +
			"```hcl\nstage \"sensitivity\" \"builtin\" {\n  changes  = perturb.versions.changes\n" +
			"  versions = perturb.versions\n  ratings  = rate.versions\n}\n```",
		New: func() stage.Stage { return &Sensitivity{Column: "suspense", Control: rename} },
	}
}

// Sensitivity holds the stage's parameters.
type Sensitivity struct {
	Changes  stage.Input `flow:"changes,required" doc:"The result changes of a perturb stage that read segments."`
	Versions stage.Input `flow:"versions,required" doc:"That perturb stage."`
	Ratings  stage.Input `flow:"ratings,required" doc:"A table for each version, with a row for each segment: in their order, or numbered in the column segment."`
	Column   string      `flow:"column" doc:"The column of ratings."`
	Control  string      `flow:"control" doc:"The method that should not matter to the rater. The other methods' agreement is tested against its agreement."`
	stage.Related
}

// Spec implements stage.Stage.
func (s *Sensitivity) Spec() stage.Spec {
	return stage.Spec{Gather: true, Whole: []stage.Input{s.Versions, s.Ratings}, Labels: s.RelatedLabels(),
		Results: []stage.Result{
			{Name: "tests", Doc: "A row for each `perturbation` and `statistic`: the `texts` in all, those `unchanged`, " +
				"`n` independent ones with a value, their `mean` with its 95% interval from `low` to `high`, `p`, `p_holm`, and `status`."},
			{Name: "texts", Doc: "A row for each text (`id`) and `version`: `perturbation`, `status`, `agreement`, `shift` and `position`."},
		}}
}

// Validate implements stage.Validator.
func (s *Sensitivity) Validate() error {
	if !slices.Contains(methodNames(), s.Control) {
		return stage.Invalid("control", "there is no method %q (there are %s)", s.Control, strings.Join(methodNames(), ", "))
	}
	return nil
}

// CheckColumns implements stage.ColumnChecker.
func (s *Sensitivity) CheckColumns(inputs stage.Headers) error {
	return inputs(s.Ratings).Columns.Require("column", "column", s.Column)
}

// A comparison sets one version's ratings beside the original's. Its numbers are NaN where they are undefined.
type comparison struct {
	version, method, status string
	// agreement is the correlation of the two ratings, and shift the mean change in rating. position is the slope of a
	// segment's change in rating on how far it moved.
	agreement, shift, position float64
}

// alignedRatings holds a version's ratings and the positions of its segments, both in the order of the original.
type alignedRatings struct{ ratings, positions []float64 }

// A ratingReader reads the ratings of versions.
type ratingReader struct {
	versions, ratings map[string]stage.Value
	column            string
	// These two say whether any version so far has a mean rating other than 0, and whether any has unequal ratings.
	nonzeroMean, varies bool
}

// Run implements stage.Stage.
func (s *Sensitivity) Run(ctx context.Context, t stage.Task) error {
	items := t.Items(s.Changes)
	if s.LacksLabel(items) {
		return fmt.Errorf("together: no text has the label %q", s.Together)
	}
	r := &ratingReader{versions: byID(t.Items(s.Versions)), ratings: byID(t.Items(s.Ratings)), column: s.Column}
	e := experiment{units: stats.NewClusters(s.Units(items)), control: s.Control}
	for _, item := range items {
		comparisons, err := r.compareVersions(item)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		e.texts = append(e.texts, comparisons)
	}
	e.relative = r.varies && !r.nonzeroMean
	texts := stage.NewTable("id", "version", methodLabel, "status", "agreement", "shift", "position")
	for i, comparisons := range e.texts {
		for j := range comparisons {
			c := &comparisons[j]
			if e.relative {
				c.shift = math.NaN()
			}
			texts.Append(items[i].ID, c.version, c.method, c.status, c.agreement, c.shift, c.position)
		}
	}
	return errors.Join(stage.EmitTable(t, "tests", e.tests()), stage.EmitTable(t, "texts", texts))
}

func byID(items []stage.Item) map[string]stage.Value {
	values := make(map[string]stage.Value, len(items))
	for _, item := range items {
		values[item.ID] = item.Value
	}
	return values
}

// compareVersions returns a comparison for each row of a text's changes.
func (r *ratingReader) compareVersions(changes stage.Item) ([]comparison, error) {
	rows, err := changes.Value.AsTable()
	if err != nil {
		return nil, err
	}
	var columns [3][]string
	for i, name := range []string{"version", methodLabel, "status"} {
		if columns[i], err = rows.Strings(name); err != nil {
			return nil, errors.New("changes must be the result changes of a perturb stage, as in perturb.NAME.changes")
		}
	}
	before, err := r.align(changes.ID, original)
	if err != nil {
		return nil, err
	}
	comparisons := make([]comparison, len(rows.Rows))
	for i := range comparisons {
		c := &comparisons[i]
		*c = comparison{columns[0][i], columns[1][i], columns[2][i], math.NaN(), math.NaN(), math.NaN()}
		if c.status != statusChanged {
			continue
		}
		after, err := r.align(changes.ID, c.version)
		if err != nil {
			return nil, err
		}
		c.measure(before, after)
	}
	return comparisons, nil
}

// align reads the ratings of a text's version.
func (r *ratingReader) align(id, version string) (alignedRatings, error) {
	id = strings.TrimPrefix(id+"/"+version, "/")
	if _, ok := r.ratings[id]; !ok {
		return alignedRatings{}, fmt.Errorf("ratings has no item %q: the rater's input must be the perturb stage", id)
	}
	segments, err := r.versions[id].Table()
	if err != nil || segments.Index(originalColumn) < 0 {
		return alignedRatings{}, fmt.Errorf(
			"versions has no segments of %q: it must be a perturb stage whose input is a segment stage", id)
	}
	origins, originErr := segments.Floats(originalColumn)
	positions, positionErr := segments.Floats("position")
	ratings, err := r.readRatings(id, len(segments.Rows))
	if err = errors.Join(err, originErr, positionErr); err != nil {
		return alignedRatings{}, fmt.Errorf("%s: %w", id, err)
	}
	order, ok := rowsByNumber(origins, len(origins))
	if !ok || slices.Contains(order, -1) {
		return alignedRatings{}, fmt.Errorf("%s: the column %s does not number the segments", id, originalColumn)
	}
	r.varies = r.varies || !stats.Flat(ratings)
	r.nonzeroMean = r.nonzeroMean || math.Abs(stats.Mean(ratings)) > roundingError
	return alignedRatings{stats.Pick(ratings, order), stats.Pick(positions, order)}, nil
}

// readRatings returns a rating, or NaN, for each of a version's segments.
func (r *ratingReader) readRatings(id string, segments int) ([]float64, error) {
	rows, err := r.ratings[id].AsTable()
	if err != nil {
		return nil, err
	}
	values, err := rows.Numbers(r.column)
	if err != nil {
		return nil, fmt.Errorf("column: %w", err)
	}
	if rows.Index("segment") < 0 {
		if len(values) != segments {
			return nil, fmt.Errorf("there are %d ratings for %d segments, and no column segment to match them by",
				len(values), segments)
		}
		return values, nil
	}
	numbers, err := rows.Numbers("segment")
	if err != nil {
		return nil, err
	}
	order, ok := rowsByNumber(numbers, segments)
	if !ok {
		return nil, fmt.Errorf("the ratings' column segment must hold numbers from 1 to %d, each at most once", segments)
	}
	ratings := slices.Repeat([]float64{math.NaN()}, segments)
	for i, row := range order {
		if row >= 0 {
			ratings[i] = values[row]
		}
	}
	return ratings, nil
}

// rowsByNumber returns the row that has each number from 1 to n, or -1. It fails on any other or a repeated number.
func rowsByNumber(numbers []float64, n int) (rows []int, ok bool) {
	rows = slices.Repeat([]int{-1}, n)
	for row, number := range numbers {
		if number != math.Floor(number) || number < 1 || number > float64(n) || rows[int(number)-1] >= 0 {
			return nil, false
		}
		rows[int(number)-1] = row
	}
	return rows, true
}

// roundingError is the size below which a result counts as 0. Summing the same ratings in another order gives such
// results, and a t test would find them significant.
const roundingError = 1e-12

func withoutRoundingError(x, scale float64) float64 {
	if math.Abs(x) <= roundingError*scale {
		return 0
	}
	return x
}

// measure fills in the statistics, from the segments that were rated in both versions.
func (c *comparison) measure(before, after alignedRatings) {
	x, y := stats.Complete(before.ratings, after.ratings)
	if len(x) == 0 {
		c.status = statusUnrated
		return
	}
	least, greatest := stats.Range(x)
	scale := max(-least, greatest)
	differences, moves := make([]float64, len(before.ratings)), make([]float64, len(before.ratings))
	for i := range differences {
		differences[i], moves[i] = after.ratings[i]-before.ratings[i], after.positions[i]-before.positions[i]
	}
	c.shift = withoutRoundingError(stats.Mean(differences), scale)
	if slices.ContainsFunc(methods, func(m method) bool { return m.name == c.method && m.reorders }) {
		c.position = withoutRoundingError(stats.Slope(moves, differences), scale)
	}
	switch {
	case len(x) < 3 || stats.Flat(x):
	case stats.Flat(y):
		c.agreement = 0 // Leaving it undefined would drop the texts on which the method had most effect.
	default:
		c.agreement = 1 - withoutRoundingError(1-stats.Pearson(x, y), 1)
	}
}
