package agree

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/shape"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

const maxRaters = 1000

// A part is the rows that one rater gave one item, and their ratings.
type part struct {
	rater string
	rows  *stage.Table
	cells []any
	// column names the column of the ratings.
	column string
}

// A source is one input, while it is being read.
type source struct {
	name, column string
	byID         map[string]stage.Item
	// labelled says that some item has the column as a label.
	labelled bool
	// spellings holds the spelling in which each rater's name first appeared.
	spellings map[string]string
}

func (a *Agree) newSource(name string, items []stage.Item) *source {
	s := &source{name: name, column: cmp.Or(a.Columns[name], a.Column), byID: make(map[string]stage.Item, len(items)),
		spellings: map[string]string{a.fold(a.Reference): a.Reference}}
	for _, item := range items {
		_, labelled := item.Labels[s.column]
		s.byID[item.ID], s.labelled = item, s.labelled || labelled
	}
	return s
}

// read reads every input, and matches the raters' ratings to units, one item at a time.
func (a *Agree) read(t stage.Task) (*ratingSet, error) {
	inputs := a.inputs()
	sources := make([]*source, len(inputs))
	var ids []string
	for i, input := range inputs {
		items := t.Items(input.Input)
		sources[i] = a.newSource(input.Key, items)
		for _, item := range items {
			ids = append(ids, item.ID)
		}
	}
	slices.SortFunc(ids, table.Natural)
	s := newRatingSet(a, slices.Compact(ids))
	// An item's labels may be on any rater's copy of it.
	merged := make([]stage.Item, len(s.items))
	for item, id := range s.items {
		merged[item] = stage.Item{ID: id, Labels: map[string]string{}}
		for _, from := range slices.Backward(sources) {
			maps.Copy(merged[item].Labels, from.byID[id].Labels)
		}
	}
	if a.LacksLabel(merged) {
		return nil, expr.Unknown(a.Together, nil, "together: no item has the label %q", a.Together)
	}
	warnOfUnequalChances(t, merged)
	s.texts = stats.NewClusters(a.Units(merged))
	for item, id := range s.items {
		var parts []part
		for i, input := range inputs {
			added, err := a.parts(sources[i], id)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", location(input.Key, id), err)
			}
			for _, p := range added {
				if err := s.addRater(p.rater, i); err != nil {
					return nil, err
				}
			}
			parts = append(parts, added...)
		}
		if err := a.match(s, item, parts); err != nil {
			return nil, err
		}
	}
	for i, input := range inputs {
		if !slices.ContainsFunc(s.raters, func(r *rater) bool { return r.input == i }) {
			s.raters = append(s.raters, &rater{name: input.Key, input: i})
		}
	}
	s.finish()
	return s, s.checkMissingWord()
}

// warnOfUnequalChances warns if the items were drawn by uncertainty, since the figures do not weight them.
func warnOfUnequalChances(t stage.Task, items []stage.Item) {
	first := ""
	for _, item := range items {
		chance := item.Labels[stage.SamplingProbabilityLabel]
		if first = cmp.Or(first, chance); chance != "" && chance != first {
			t.Warn("the items were drawn with unequal chances, so the figures describe this sample and not all items")
			return
		}
	}
}

func location(rater, id string) string {
	if id == "" {
		return rater
	}
	return rater + ", item " + id
}

// parts divides an input's rows for one item among its raters.
func (a *Agree) parts(from *source, id string) ([]part, error) {
	item, ok := from.byID[id]
	if !ok {
		return nil, nil
	}
	rows, err := item.Value.AsTable()
	if err != nil || len(rows.Rows) == 0 {
		return nil, err
	}
	column, spellings := from.column, from.spellings
	at, err := rows.Require(column)
	label, labelled := item.Labels[column]
	if err != nil && !labelled {
		// A text whose label was left empty has no such label, and is unrated.
		if a.Optional || item.Value.Type() == stage.BytesType && from.labelled {
			return nil, nil
		}
		return nil, err
	}
	var parts []part
	raterColumn, partOf := -1, map[string]int{}
	if a.RaterColumn != "" {
		raterColumn = rows.Index(a.RaterColumn)
	}
	for r, row := range rows.Rows {
		rater, cell := from.name, any(label)
		if raterColumn >= 0 {
			rater = strings.TrimSpace(table.Format(row[raterColumn]))
			if rater == "" {
				return nil, fmt.Errorf("column %q, row %d: the cell is empty", a.RaterColumn, r+1)
			}
			rater = cmp.Or(spellings[a.fold(rater)], rater)
			spellings[a.fold(rater)] = rater
		}
		if at >= 0 {
			cell = row[at]
		}
		if _, ok := partOf[rater]; !ok {
			partOf[rater] = len(parts)
			parts = append(parts, part{rater: rater, column: column, rows: &stage.Table{Columns: rows.Columns}})
		}
		p := &parts[partOf[rater]]
		p.rows.Rows, p.cells = append(p.rows.Rows, row), append(p.cells, cell)
	}
	return parts, nil
}

// match finds the unit of each rating of one item, and enters it in the rating set.
func (a *Agree) match(s *ratingSet, item int, parts []part) error {
	id := s.items[item]
	on, err := a.matchColumns(parts)
	if err != nil {
		return fmt.Errorf("%s: %w", location("the ratings", id), err)
	}
	if len(on) == 0 && a.Bins == 0 {
		if column := a.reordered(parts); column != "" {
			return fmt.Errorf("%s: raters have the values of %q in different orders, so rows cannot be matched in order: "+
				"set on = [%[2]q] if it names what was rated, or else drop that column", location("the ratings", id), column)
		}
	}
	byRater := make([]map[string]rating, len(parts))
	var keys []string
	for i, p := range parts {
		if byRater[i], err = a.keyed(s, p, on); err != nil {
			return fmt.Errorf("%s: %w", location(p.rater, id), err)
		}
		for key := range byRater[i] {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, table.Natural)
	keys = slices.Compact(keys)
	for _, key := range keys {
		for i, p := range parts {
			if own, ok := byRater[i][key]; ok && !math.IsNaN(own.value) {
				own.unit = len(s.itemOf)
				r := s.byName[p.rater]
				r.ratings = append(r.ratings, own)
			}
		}
		s.itemOf = append(s.itemOf, item)
	}
	return nil
}

// matchColumns chooses the columns that name a unit. With none, rows are matched in order.
func (a *Agree) matchColumns(parts []part) ([]string, error) {
	if len(a.On) > 0 || a.Bins > 0 || len(parts) == 0 {
		return a.On, nil
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return p.rows.Index("segment") < 0 }) {
		return []string{"segment"}, checkSameSegments(parts)
	}
	for _, p := range parts[1:] {
		if len(p.cells) != len(parts[0].cells) {
			return nil, fmt.Errorf("%s has %d rows and %s has %d: set on to the columns that match them, or rater_column if they are several raters'",
				parts[0].rater, len(parts[0].cells), p.rater, len(p.cells))
		}
	}
	return nil, nil
}

// reordered returns a column that has the same unique values for two raters in a different order, or "". Such a
// column suggests that matching rows by order is wrong.
func (a *Agree) reordered(parts []part) string {
	if len(parts) < 2 || len(parts[0].cells) < 2 {
		return ""
	}
	for _, column := range parts[0].rows.Columns {
		first, _ := parts[0].rows.Strings(column)
		sorted := slices.Compact(slices.Sorted(slices.Values(first)))
		if len(sorted) < len(first) || slices.Contains(a.ratingColumns(), column) {
			continue
		}
		for _, p := range parts[1:] {
			if other, _ := p.rows.Strings(column); !slices.Equal(first, other) &&
				slices.Equal(sorted, slices.Sorted(slices.Values(other))) {
				return column
			}
		}
	}
	return ""
}

// checkSameSegments returns an error if two raters' segments have the same number but different bounds.
func checkSameSegments(parts []part) error {
	const rounding = 0.005
	type cut struct {
		rater      string
		start, end float64
	}
	cuts := map[string]cut{}
	for _, p := range parts {
		segments, _ := p.rows.Strings("segment")
		starts, _ := p.rows.Floats("start")
		ends, _ := p.rows.Floats("end")
		for r := range min(len(starts), len(ends)) {
			if first, ok := cuts[segments[r]]; !ok {
				cuts[segments[r]] = cut{p.rater, starts[r], ends[r]}
			} else if math.Abs(first.start-starts[r]) > rounding || math.Abs(first.end-ends[r]) > rounding {
				return fmt.Errorf(`%s and %s cut segment %s differently: set bins to compare them by place, or on = ["segment"] to go by number`, first.rater, p.rater, segments[r])
			}
		}
	}
	return nil
}

// keyed returns a part's ratings as numbers, by a key that identifies their unit: its cells in on, or else its row
// number.
func (a *Agree) keyed(s *ratingSet, p part, on []string) (map[string]rating, error) {
	values := make([]float64, len(p.cells))
	for r, cell := range p.cells {
		var err error
		if values[r], err = s.number(cell); err != nil {
			return nil, fmt.Errorf("row %d: %w", r+1, err)
		}
	}
	if a.Bins > 0 {
		spans, err := shape.Spans(p.rows, values)
		if err != nil {
			return nil, err
		}
		values = stats.Rebin(spans, a.Bins)
	}
	keys := make([]string, len(values))
	for _, column := range on {
		cells, err := p.rows.Strings(column)
		if err != nil {
			return nil, fmt.Errorf("on: %w", err)
		}
		for r, cell := range cells {
			keys[r] += fmt.Sprintf(" %s %q", column, strings.TrimSpace(cell))
		}
	}
	byKey := make(map[string]rating, len(values))
	confidenceAt := p.rows.Index(p.column + confidenceSuffix)
	for r, value := range values {
		if len(on) == 0 {
			keys[r] = strconv.Itoa(r)
		}
		if earlier, ok := byKey[keys[r]]; !ok || math.IsNaN(earlier.value) {
			own := rating{value: value, confidence: math.NaN()}
			if confidenceAt >= 0 && a.Bins == 0 {
				if x, ok := p.rows.Rows[r][confidenceAt].(float64); ok && x >= 0 && x <= 1 {
					own.confidence = x
				}
			}
			byKey[keys[r]] = own
		} else if earlier.value != value && !math.IsNaN(value) {
			return nil, fmt.Errorf("two rows rate%s differently: add a column to on, or set rater_column", keys[r])
		}
	}
	return byKey, nil
}
