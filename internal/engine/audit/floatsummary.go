package audit

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/table"
)

// A FloatSummary, which messages call a sketch, lets an audit tell that a value's floats are close, although the lock
// does not hold them. Shape is a digest of everything in the value except its fractional numbers. Each of Sums adds up
// the logarithms of those numbers with fixed random weights, so it changes by about as much as their relative error.
type FloatSummary struct {
	Shape string
	Sums  [2]float64
	// count is the number of floats. The lock omits it, because equal shapes have equal counts.
	count int
}

func (s *FloatSummary) String() string {
	return fmt.Sprintf("%s,%.8f,%.8f", s.Shape, s.Sums[0], s.Sums[1])
}

func parseFloatSummary(text string) (*FloatSummary, error) {
	var s FloatSummary
	if _, err := fmt.Sscanf(strings.ReplaceAll(text, ",", " "), "%s %f %f", &s.Shape, &s.Sums[0], &s.Sums[1]); err != nil {
		return nil, fmt.Errorf("%.60q is no sketch of floats", text)
	}
	return &s, nil
}

// near compares a lock's summary with the summary of a recomputed value. Small errors in n floats add up as √n. Only a
// tenth of that is allowed, so that a single wrong cell still shows.
func (s *FloatSummary) near(now *FloatSummary, tolerance Tolerance) bool {
	if now == nil || s.Shape != now.Shape {
		return false
	}
	const printed = 1e-8 // A lock holds the sums with eight decimals.
	allowed := float64(tolerance)*max(1, math.Sqrt(float64(now.count))/10) + printed
	return tolerance > 0 && math.Abs(s.Sums[0]-now.Sums[0]) <= allowed && math.Abs(s.Sums[1]-now.Sums[1]) <= allowed
}

type floatSummarizer struct {
	FloatSummary
	shape   *blake3.Hasher
	weights *rand.PCG
}

// summarizeFloats returns a value's summary, or nil if the value holds no fractional number.
func summarizeFloats(value stage.Value) *FloatSummary {
	document, err := contents(value)
	if err != nil {
		return nil
	}
	s := newFloatSummarizer()
	s.add(document)
	return s.finish()
}

func newFloatSummarizer() *floatSummarizer {
	return &floatSummarizer{shape: blake3.New(), weights: rand.NewPCG(1, 2)}
}

func (s *floatSummarizer) finish() *FloatSummary {
	if s == nil || s.count == 0 {
		return nil
	}
	summary := s.FloatSummary
	summary.Shape = hex.EncodeToString(s.shape.Sum(nil)[:8])
	return &summary
}

// summarizeGroups gives each wanted group of a run's result the summary of all its items, as if they were one value.
func (r *LockedResult) summarizeGroups(wanted func(group int) bool) error {
	var summarizers [groupCount]*floatSummarizer
	err := r.stored.each(func(it *storedItem) error {
		group, _ := hashID(it.ID)
		if !wanted(group) || it.State != item.Ready {
			return nil
		}
		if summarizers[group] == nil {
			summarizers[group] = newFloatSummarizer()
		}
		s := summarizers[group]
		fmt.Fprintf(s.shape, "\n%q", it.ID)
		if it.ref.Size <= maxCompared {
			data, err := it.ref.Value(r.stored.store).Bytes()
			if err != nil {
				return err
			}
			if document, err := contents(inMemory(it.ref.Type, data)); err == nil {
				s.add(document)
				return nil
			}
		}
		fmt.Fprint(s.shape, it.Digest) // A value that is binary or too large must be the same.
		return nil
	})
	for group, s := range summarizers {
		r.Groups[group].Floats = s.finish()
	}
	return err
}

// summaryFloor is the magnitude below which a float's absolute error counts, instead of its relative error.
const summaryFloor = 0.01

// float adds x to each sum, with a random sign and a random weight between 0.5 and 1.
func (s *floatSummarizer) float(x float64) {
	s.count++
	for i := range s.Sums {
		bits := s.weights.Uint64()
		weight := 0.5 + float64(bits>>11)/(1<<54)
		if bits&1 == 1 {
			weight = -weight
		}
		s.Sums[i] += weight * math.Asinh(x/summaryFloor)
	}
}

func (s *floatSummarizer) add(part any) {
	switch part := part.(type) {
	case *table.Table:
		fmt.Fprintf(s.shape, "%q", part.Columns)
		for _, row := range part.Rows {
			s.add(row)
		}
	case []line:
		for _, l := range part {
			rest, floats := l.split()
			fmt.Fprintf(s.shape, "%q", rest)
			for _, x := range floats {
				s.float(x)
			}
		}
	case []any:
		fmt.Fprintf(s.shape, "[%d", len(part))
		for _, element := range part {
			s.add(element)
		}
	case map[string]any:
		fmt.Fprintf(s.shape, "{%d", len(part))
		for _, name := range slices.Sorted(maps.Keys(part)) {
			s.add(name)
			s.add(part[name])
		}
	case float64:
		if isWhole(part) {
			fmt.Fprintf(s.shape, " %.0f", part)
			return
		}
		fmt.Fprint(s.shape, " ~")
		s.float(part)
	default:
		fmt.Fprint(s.shape, " ", formatCell(part))
	}
}
