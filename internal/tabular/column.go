package tabular

import (
	"slices"
	"strings"
	"time"
)

const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
)

// A place is a cell, kept for a message.
type place struct {
	line int
	text string
}

func (p *place) keepFirst(line int, text string) {
	if p.line == 0 {
		*p = place{line, shorten(text, 60)}
	}
}

// A reading is one way to read a column's cells, and how well it has fitted them.
type reading struct {
	parse func(text string) (any, bool)
	fits  int
	// misfit is the first cell that it could not read.
	misfit place
}

func (r *reading) see(line int, text string) any {
	value, ok := r.parse(text)
	if !ok {
		r.misfit.keepFirst(line, text)
		return nil
	}
	r.fits++
	return value
}

func (r *reading) holds() bool { return r.fits > 0 && r.misfit.line == 0 }

// A column has one type: numbers, truth values or dates if every cell is one, and otherwise text.
type column struct {
	name           string
	at             int
	keepText       bool
	filled, values int // cells that are not blank, and those that do not mean missing either

	point, comma, truth, dayFirst, monthFirst reading
	// twoNumbers and twoDates are the first cells that two readings understood differently.
	twoNumbers, twoDates place
	// coded says that a cell such as 007 shows the column to hold codes.
	coded  bool
	chosen *reading
}

func (g *grid) newColumn(at int, names []string) *column {
	c := &column{at: at}
	if at < len(names) {
		c.name = names[at]
	}
	c.keepText = slices.Contains(g.Strings, c.name) || g.ignores(c.name)
	c.point.parse = func(text string) (any, bool) { return parseNumber(text, '.') }
	c.comma.parse = func(text string) (any, bool) { return parseNumber(text, ',') }
	c.truth.parse = func(text string) (any, bool) { return parseBool(text) }
	c.dayFirst.parse = func(text string) (any, bool) { return parseDate(text, "2/1/2006", "2-1-2006", "2.1.2006") }
	c.monthFirst.parse = func(text string) (any, bool) { return parseDate(text, "1/2/2006", "1-2-2006") }
	return c
}

// parseDate gives a date as 2006-01-02, if it has one of the layouts or one that cannot be misread.
func parseDate(text string, layouts ...string) (string, bool) {
	if len(text) < len("1/2/2006") || len(text) > len("September 30, 2006") {
		return "", false
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return strings.Clone(text), true
	}
	for _, layout := range append(layouts, "2006/1/2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "January 2, 2006") {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format(time.DateOnly), true
		}
	}
	return "", false
}

func (c *column) see(line int, text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if c.filled++; c.keepText || MeansMissing(text) {
		return
	}
	c.values++
	point, comma := c.point.see(line, text), c.comma.see(line, text)
	if point != comma {
		c.twoNumbers.keepFirst(line, text)
	}
	c.coded = c.coded || point == nil && isDigits(text)
	c.truth.see(line, text)
	if c.dayFirst.misfit.line == 0 || c.monthFirst.misfit.line == 0 {
		if c.dayFirst.see(line, text) != c.monthFirst.see(line, text) {
			c.twoDates.keepFirst(line, text)
		}
	}
}

func (c *column) read(text string) any {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return nil
	case c.chosen == nil:
		return strings.Clone(text) // not to hold on to the rest of its line
	case MeansMissing(text):
		return nil
	}
	value, _ := c.chosen.parse(text)
	return value
}

// settle chooses each column's reading.
func (g *grid) settle(columns []*column) error {
	mark := g.decimalMark(columns)
	for _, c := range columns {
		if c.keepText {
			continue
		}
		if err := g.settleNumbers(c, mark); err != nil {
			return err
		}
		switch {
		case c.chosen != nil:
		case c.truth.holds():
			c.chosen = &c.truth
		default:
			g.settleDates(c)
		}
	}
	return nil
}

// decimalMark returns the mark that the user named or that the file's numbers agree on, if any.
func (g *grid) decimalMark(columns []*column) string {
	points := slices.ContainsFunc(columns, func(c *column) bool { return c.point.holds() && !c.comma.holds() })
	commas := slices.ContainsFunc(columns, func(c *column) bool { return c.comma.holds() && !c.point.holds() })
	switch {
	case g.Decimal != "":
		return g.Decimal
	case points && (!commas || g.separator == ','):
		return "."
	case commas && !points:
		return ","
	}
	return ""
}

func (g *grid) settleNumbers(c *column, mark string) error {
	best := &c.point
	if mark == "," || mark == "" && c.comma.fits > c.point.fits {
		best = &c.comma
	}
	if c.point.holds() && c.comma.holds() && c.twoNumbers.line > 0 && g.Decimal == "" {
		// A sheet's numbers always have a point, and between commas or tabs it is the rule.
		pointIsUsual := g.separator == 0 || g.separator == ',' || g.separator == '\t' && mark == ""
		switch {
		case pointIsUsual && strings.Contains(c.twoNumbers.text, "."):
			best = &c.point
		case mark == "":
			return g.errorf(c.twoNumbers.line, `%q in column %q could have a decimal mark or a thousands separator; set decimal = "," or decimal = "."`, c.twoNumbers.text, c.name)
		}
	}
	switch {
	case best.misfit.line == 0:
		c.chosen = best
	case slices.Contains(g.Numbers, c.name):
		return g.errorf(best.misfit.line, "%q in column %q is not a number", best.misfit.text, c.name)
	case best.fits*2 > c.values && !c.coded:
		g.warnf(best.misfit.line, "%q is not a number, so all of column %q is read as text", best.misfit.text, c.name)
	}
	return nil
}

func (g *grid) settleDates(c *column) {
	day := c.dayFirst.holds() && g.Dates != monthFirst
	month := c.monthFirst.holds() && g.Dates != dayFirst
	switch {
	case day && month && c.twoDates.line > 0:
		g.warnf(c.twoDates.line, `%q could have the day or the month first, so column %q is read as text; set dates = "day-first" or "month-first"`, c.twoDates.text, c.name)
	case day:
		c.chosen = &c.dayFirst
	case month:
		c.chosen = &c.monthFirst
	}
}
