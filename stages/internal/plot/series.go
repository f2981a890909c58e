package plot

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/flow/flow/internal/chart"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/table"
)

// A series is one group's values in one panel.
type series struct {
	group                      int
	rows                       []int
	x, y, low, high, reference []float64
	text                       []string
}

// A seriesPlot draws lines, bars or points. Its slices have one element for each row of the table.
type seriesPlot struct {
	*drawing
	x, y, low, high, reference []float64
	summary                    *summary
	categorical                bool
	// referencePerGroup is true if the reference differs between groups, and so is drawn in each group's colour.
	referencePerGroup bool
	// summarised and hasInterval record what was drawn, for the axis's label.
	summarised, hasInterval bool
	format                  func(float64) string
}

// seriesPainter prepares the axes and legend of a line, bar or point plot.
func (d *drawing) seriesPainter() (painter, error) {
	s := &seriesPlot{drawing: d, summary: d.newSummary(d.y == "")}
	d.figure.X.Dates = d.Type != "bar" && !d.Horizontal && len(d.Settings) == 0 && d.readDates(d.X)
	if d.figure.X.Dates && (d.XLog || d.XRange != nil || d.VLines != nil || d.Diagonal) {
		return nil, fmt.Errorf("%q holds dates, so x_log, x_range, vlines and diagonal have no meaning", d.X)
	}
	_, err := d.numbers(d.X)
	s.categorical = err != nil || d.Type == "bar" || d.X == "id" || d.Horizontal && d.XRange == nil && !d.XLog ||
		d.holdsBooleans(d.X) || len(d.Settings) > 0
	if !s.categorical {
		if err := d.dropMissing(d.X); err != nil {
			return nil, err
		}
	}
	if err != nil && d.Type != "bar" && d.X != "id" && d.mostlyNumbers(d.X) {
		d.warn("%v, so its values are drawn as categories, and not to scale", err)
	}
	if err := s.read(); err != nil {
		return nil, err
	}
	if s.categorical {
		if d.figure.X.Categories, err = s.placeCategories(d.everyRow()); err != nil {
			return nil, err
		}
		if err := s.addSettings(); err != nil {
			return nil, err
		}
	}
	d.figure.X.Whole, d.figure.Y.Whole = allWhole(s.x), s.summary.statistic == "count"
	s.format = d.numberFormatter(s.y)
	s.referencePerGroup = d.Group != "" && s.referenceDiffers()
	s.addKeys()
	return s.paint, nil
}

// readDates converts a column to day numbers if all its cells are dates, so that they are drawn to scale.
func (d *drawing) readDates(column string) bool {
	parts, days := d.split(column, d.everyRow()), map[string]float64{}
	delete(parts, "")
	for text := range parts {
		var ok bool
		days[text], ok = chart.Day(text)
		if !ok || column == "id" {
			return false
		}
	}
	at := d.rows.Index(column)
	for text, rows := range parts {
		for _, r := range rows {
			d.rows.Rows[r][at] = days[text]
		}
	}
	return len(parts) > 0
}

func (d *drawing) mostlyNumbers(column string) bool {
	numbersMinusWords := 0
	for text := range d.split(column, d.everyRow()) {
		if _, ok := asNumber(text); ok {
			numbersMinusWords++
		} else if text != "" {
			numbersMinusWords--
		}
	}
	return numbersMinusWords > 0
}

func (d *drawing) holdsBooleans(column string) bool {
	at := d.rows.Index(column)
	return slices.ContainsFunc(d.rows.Rows, func(row []any) bool { _, ok := row[at].(bool); return ok })
}

func (s *seriesPlot) read() (err error) {
	x := s.X
	if s.categorical {
		x = ""
	}
	for _, c := range []struct {
		name   string
		values *[]float64
	}{{x, &s.x}, {s.drawing.y, &s.y}, {s.Low, &s.low}, {s.High, &s.high}, {s.Reference, &s.reference}} {
		if *c.values, err = s.numbers(c.name); err != nil {
			return err
		}
	}
	switch present := stats.Count(s.y); {
	case s.drawing.y == "":
		clear(s.y) // every row counts
	case present == 0:
		return emptyError{fmt.Errorf("column %q has no values to draw", s.heading(s.drawing.y))}
	case present < len(s.y):
		s.warn("%d of %d rows have no %s, and are not drawn", len(s.y)-present, len(s.y), s.heading(s.drawing.y))
	}
	return nil
}

// placeCategories sets x for these rows, and returns the names along the axis.
func (s *seriesPlot) placeCategories(rows []int) ([]string, error) {
	levels, err := s.categories(s.X, rows, func(rows []int) float64 { return s.summary.centre(stats.Pick(s.y, rows)) })
	parts := s.split(s.X, rows)
	for i, level := range levels {
		for _, r := range parts[level] {
			s.x[r] = float64(i)
		}
	}
	return s.displayValues(levels), err
}

func (s *seriesPlot) referenceDiffers() bool {
	for _, row := range s.split(s.FacetRow, s.everyRow()) {
		for _, panel := range s.split(s.Facet, row) {
			for _, rows := range s.rowsByX(panel) {
				if values := stats.Present(stats.Pick(s.reference, rows)); len(values) > 1 && !stats.Flat(values) {
					return true
				}
			}
		}
	}
	return false
}

// rowsByX groups rows that have the same x, in ascending order of x.
func (s *seriesPlot) rowsByX(rows []int) [][]int {
	sorted := slices.Clone(rows)
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(s.x[a], s.x[b]) })
	var groups [][]int
	for start, i := 0, 1; i <= len(sorted); i++ {
		if i == len(sorted) || s.x[sorted[i]] != s.x[sorted[start]] {
			groups = append(groups, sorted[start:i])
			start = i
		}
	}
	return groups
}

// collect builds one group's series. Rows with the same x are summarised, unless every point is drawn.
func (s *seriesPlot) collect(group int, rows []int) (series, error) {
	one := series{group: group, rows: rows}
	if s.Type == "point" && s.Summary == "" && s.Each == "" {
		one.x, one.y, one.reference = stats.Pick(s.x, rows), stats.Pick(s.y, rows), stats.Pick(s.reference, rows)
		one.low, one.high = stats.Pick(s.low, rows), stats.Pick(s.high, rows)
		if at := s.rows.Index(s.Text); at >= 0 {
			for _, r := range rows {
				one.text = append(one.text, s.displayValue(table.Format(s.rows.Rows[r][at])))
			}
		}
		return one, nil
	}
	for _, rowsAtX := range s.rowsByX(rows) {
		first, values := rowsAtX[0], stats.Pick(s.y, rowsAtX)
		centre := s.summary.centre(values)
		low, high := s.summary.ends(values, centre, func() [][]float64 { return s.byText(s.y, rowsAtX) })
		if s.Low != "" {
			if len(rowsAtX) > 1 {
				return one, s.ambiguity(rowsAtX)
			}
			low, high = s.low[first], s.high[first]
		} else {
			s.summarised = s.summarised || len(rowsAtX) > 1
			s.hasInterval = s.hasInterval || !math.IsNaN(low)
		}
		one.x = append(one.x, s.x[first])
		one.y = append(one.y, centre)
		one.low = append(one.low, low)
		one.high = append(one.high, high)
		one.reference = append(one.reference, stats.Mean(stats.Present(stats.Pick(s.reference, rowsAtX))))
	}
	return one, nil
}

// ambiguity returns the error for rows that share an x but each have their own interval. It suggests a column that
// tells them apart.
func (s *seriesPlot) ambiguity(rows []int) error {
	a, b := s.rows.Rows[rows[0]], s.rows.Rows[rows[1]]
	problem := fmt.Sprintf("%d rows with low and high share %s = %s", len(rows), s.X, table.Format(a[s.rows.Index(s.X)]))
	for c, name := range s.rows.Columns {
		if table.Compare(a[c], b[c]) != 0 && !slices.Contains([]string{s.drawing.y, s.Low, s.High}, name) {
			return fmt.Errorf("%s; they differ in %q: name it in group, facet or where", problem, name)
		}
	}
	return fmt.Errorf("%s: tell them apart with group, facet or where", problem)
}

func (s *seriesPlot) paint(panel *chart.Panel, rows []int) (err error) {
	if s.categorical && s.FreeX {
		if panel.Categories, err = s.placeCategories(rows); err != nil {
			return err
		}
	}
	var all []series
	byGroup := s.split(s.Group, rows)
	for g, group := range s.groups {
		if len(byGroup[group]) == 0 {
			continue
		}
		one, err := s.collect(g, byGroup[group])
		if err != nil {
			return err
		}
		all = append(all, one)
	}
	if s.Type == "bar" || s.Type == "point" {
		panel.Marks = s.sideBySide(all)
	} else {
		panel.Marks = s.lines(all)
	}
	s.nameY()
	return nil
}

func (s *seriesPlot) nameY() {
	switch name := s.heading(s.drawing.y); {
	case s.summary.statistic == "count":
		s.figure.Y.Label = "Count"
	case s.summarised:
		s.figure.Y.Label = name + " (" + s.summary.caption(s.hasInterval) + ")"
	}
}

func (s *seriesPlot) addKeys() {
	reference := chart.Key{Label: s.heading(s.Reference), Shapes: []chart.Shape{chart.Line},
		Style: referenceLine(chart.Ink())}
	switch s.Type {
	case "bar":
		s.addGroupKeys(s.palette.Area, chart.Bars)
	case "point":
		s.addGroupKeys(s.palette.Series, chart.Dots)
	default:
		s.addGroupKeys(s.palette.Series, chart.Line)
	}
	if s.categorical && (s.Type == "bar" || s.Type == "point") {
		reference.Style, reference.Shapes = referenceTick(), []chart.Shape{chart.Ticks}
		if s.Horizontal {
			reference.Shapes = []chart.Shape{chart.RulesAtX}
		}
	}
	if s.Reference != "" {
		s.figure.Legend = append(s.figure.Legend, reference)
	}
}

func referenceLine(style chart.Style) chart.Style {
	style.Dash = []float64{4, 2}
	return style.Sized(0.9)
}

func referenceTick() chart.Style { return chart.Ink().Sized(1.3) }

func (s *seriesPlot) referenceMark(one series) chart.Mark {
	mark := chart.Mark{Shape: chart.Line, Style: referenceLine(chart.Ink())}
	if s.referencePerGroup {
		mark.Style = referenceLine(s.palette.Series(one.group))
	}
	for _, rowsAtX := range s.rowsByX(one.rows) {
		mark.X = append(mark.X, s.x[rowsAtX[0]])
		mark.Y = append(mark.Y, stats.Mean(stats.Present(stats.Pick(s.reference, rowsAtX))))
	}
	return mark
}

// lines draws bands below all lines, so that none hides another group's.
func (s *seriesPlot) lines(all []series) []chart.Mark {
	var behind, bands, front []chart.Mark
	for _, one := range all {
		style := s.palette.Series(one.group)
		if s.Each != "" {
			behind = append(behind, s.faintLines(one, len(all) > 1)...)
			style.Size = 1.8
		}
		opacity := 0.22
		if len(all) > 3 {
			opacity = 0.12
		}
		bands = append(bands, chart.Mark{Shape: chart.Band, X: one.x, Y: one.low, Y2: one.high,
			Style: style.Faded(opacity)})
		if s.Reference != "" {
			bands = append(bands, s.referenceMark(one))
		}
		front = append(front, chart.Mark{Shape: chart.Line, X: one.x, Y: one.y, Style: style})
		if len(one.x) <= 12 && s.Type == "line" {
			front = append(front, chart.Mark{Shape: chart.Dots, X: one.x, Y: one.y, Style: style.Sized(2.2)})
		}
		front = append(front, s.values(one.x, one.y, one.y, 2)...)
	}
	return slices.Concat(behind, bands, front)
}

func (s *seriesPlot) faintLines(one series, coloured bool) []chart.Mark {
	members := s.split(s.Each, one.rows)
	if len(members) < 2 {
		return nil
	}
	style := chart.Guide()
	if coloured {
		style = s.palette.Series(one.group)
	}
	style = style.Solid().Sized(0.45).Faded(max(0.06, min(0.4, 1.7/math.Sqrt(float64(len(members))))))
	var marks []chart.Mark
	for _, name := range slices.Sorted(maps.Keys(members)) {
		mark := chart.Mark{Shape: chart.Line, Style: style}
		for _, rowsAtX := range s.rowsByX(members[name]) {
			mark.X = append(mark.X, s.x[rowsAtX[0]])
			mark.Y = append(mark.Y, s.summary.centre(stats.Pick(s.y, rowsAtX)))
		}
		marks = append(marks, mark)
	}
	return marks
}

// values returns a mark that prints each y, at a distance of gap beyond the matching element of ends.
func (s *seriesPlot) values(x, y, ends []float64, gap float64) []chart.Mark {
	if !valueOr(s.ShowValues, false) {
		return nil
	}
	mark := chart.Mark{Shape: chart.Values, X: x, Y: ends, Y2: ends, Style: chart.Style{Size: gap}}
	if s.Type == "bar" {
		mark.Y2 = make([]float64, len(x))
	}
	format := s.format
	if !allWhole(y) && allWhole(s.y) { // means of whole numbers
		format = s.numberFormatter(y)
	}
	for _, value := range y {
		mark.Text = append(mark.Text, format(value))
	}
	return []chart.Mark{mark}
}
