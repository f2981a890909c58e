package tabular

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/table"
)

const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
)

// A cellExample is a cell's text and line, kept to show in a message.
type cellExample struct {
	line int
	text string
}

func (p *cellExample) keepFirst(line int, text string) {
	if p.line == 0 {
		*p = cellExample{line, shorten(text, 60)}
	}
}

// A typeGuess is one possible type for a column, with a count of the cells that parse as that type.
type typeGuess struct {
	fits int
	// firstFailure is the first cell that did not parse.
	firstFailure cellExample
}

func (r *typeGuess) count(line int, text string, fits bool) {
	if fits {
		r.fits++
	} else {
		r.firstFailure.keepFirst(line, text)
	}
}

func (r *typeGuess) failed() bool  { return r.firstFailure.line > 0 }
func (r *typeGuess) fitsAll() bool { return r.fits > 0 && !r.failed() }

// A column infers the type of one column: number, boolean or date if every cell parses as that, and otherwise
// text.
type column struct {
	name string
	at   int
	// keepText and mustBeNumber say that the user or the caller has chosen the type.
	keepText, mustBeNumber bool
	missing                missingCodes
	filled, values         int // cells that are not blank, and those that do not mean missing either

	// point and comma are numbers with that decimal mark.
	point, comma, boolean, dayFirst, monthFirst typeGuess
	// ambiguousNumber and ambiguousDate are the first cells for which two formats gave different values.
	ambiguousNumber, ambiguousDate cellExample
	// hasCodes is true if a cell such as 007 or 12E3 shows that the column holds identifiers, not quantities.
	hasCodes bool
	// numbering detects apparent decimals that are pairs of integers, such as section 1.10.
	numbering numbering
	// suspectedMissingCode is the first cell that holds a common missing-value code, such as -99. hasNegatives says whether any
	// other cell is below 0.
	suspectedMissingCode cellExample
	hasNegatives         bool
	// convert gives a cell the chosen type. It is nil for text.
	convert func(text string) any
	// decimalMark is 0 unless the chosen type is number.
	decimalMark byte
	isBoolean   bool
}

func (g *grid) newColumn(at int, names []string) *column {
	c := &column{at: at}
	if at < len(names) {
		c.name = names[at]
	}
	c.keepText = slices.Contains(g.Strings, c.name) || g.ignores(c.name)
	c.mustBeNumber = slices.Contains(g.Numbers, c.name)
	c.missing = g.missingIn(c.name)
	return c
}

func parseDayFirst(text string) (string, bool) {
	return parseDate(text, "2/1/2006", "2-1-2006", "2.1.2006")
}

func parseMonthFirst(text string) (string, bool) { return parseDate(text, "1/2/2006", "1-2-2006") }

// parseDate returns a date as 2006-01-02, if it has one of the given layouts or an unambiguous one.
func parseDate(text string, layouts ...string) (string, bool) {
	if len(text) < len("1/2/2006") || len(text) > len("September 30, 2006") {
		return "", false
	}
	if _, err := time.Parse(time.DateOnly, text); err == nil {
		return strings.Clone(text), true
	}
	for _, layout := range append(layouts, "2006/1/2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006",
		"January 2, 2006") {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format(time.DateOnly), true
		}
	}
	return "", false
}

// observe tries one cell against each possible type of the column.
func (c *column) observe(line int, text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	c.filled++
	if c.keepText || MeansMissing(text) || c.missing.match(text) {
		return
	}
	c.values++
	c.observeNumber(line, text)
	if !c.boolean.failed() {
		_, ok := parseBool(text)
		c.boolean.count(line, text, ok)
	}
	if !c.dayFirst.failed() || !c.monthFirst.failed() {
		day, isDay := parseDayFirst(text)
		month, isMonth := day, isDay
		if day != text {
			month, isMonth = parseMonthFirst(text)
		}
		c.dayFirst.count(line, text, isDay)
		c.monthFirst.count(line, text, isMonth)
		if day != month {
			c.ambiguousDate.keepFirst(line, text)
		}
	}
}

func (c *column) observeNumber(line int, text string) {
	var point, comma float64
	var isPoint, isComma bool
	switch first := text[0]; {
	case 'A' <= first && first <= 'z':
	case !c.mustBeNumber && isCode(text):
		c.hasCodes = true
	case isDigits(text):
		point, isPoint = parseNumber(text, '.')
		comma, isComma = point, isPoint
		c.hasCodes = c.hasCodes || !isPoint
	default:
		// Only a point that three digits follow can separate thousands.
		if point, isPoint = parseShort(text, '.'); isPoint && isPlainDecimal(text) {
			break
		}
		point, isPoint = parseNumber(text, '.')
		comma, isComma = parseNumber(text, ',')
	}
	c.point.count(line, text, isPoint)
	c.comma.count(line, text, isComma)
	if !isPoint && !isComma {
		return
	}
	if point != comma {
		c.ambiguousNumber.keepFirst(line, text)
	}
	if isUsualMissingCode(point) || isUsualMissingCode(comma) {
		c.suspectedMissingCode.keepFirst(line, text)
		return
	}
	c.hasNegatives = c.hasNegatives || min(point, comma) < 0
	c.numbering.observe(line, text)
}

// read converts a cell to the column's chosen type.
func (c *column) read(text string) any {
	text = strings.TrimSpace(text)
	switch {
	case text == "" || c.isMissingCode(text):
		return nil
	case c.convert == nil:
		return strings.Clone(text) // not to hold on to the rest of the file
	case MeansMissing(text):
		return nil
	}
	return c.convert(text)
}

// readText returns what table.Format would write for read's cell. Most cells are already written that way.
func (c *column) readText(text string) string {
	text = strings.TrimSpace(text)
	if (c.convert == nil || c.decimalMark == '.' && isShortest(text)) && !c.isMissingCode(text) {
		return text
	}
	return table.Format(c.read(text))
}

// isMissingCode reports whether a cell is one of the column's missing-value codes. With the code 99, the cell 99,000
// is not one if the column holds numbers whose decimal mark is the point.
func (c *column) isMissingCode(text string) bool {
	if !c.missing.match(text) {
		return false
	}
	if c.decimalMark == 0 || slices.Contains(c.missing, any(text)) {
		return true
	}
	number, ok := parseNumber(text, c.decimalMark)
	return !ok || c.missing.match(strconv.FormatFloat(number, 'f', -1, 64))
}

// converter adapts a parser for a column in which every cell is known to parse.
func converter[T any](parse func(string) (T, bool)) func(string) any {
	return func(text string) any {
		value, _ := parse(text)
		return value
	}
}

// chooseTypes chooses each column's type, once all cells have been seen.
func (g *grid) chooseTypes(columns []*column) error {
	mark := g.decimalMark(columns)
	for _, c := range columns {
		if c.keepText {
			continue
		}
		if err := g.chooseNumberType(c, mark); err != nil {
			return err
		}
		switch {
		case c.convert != nil:
		case c.boolean.fitsAll():
			c.convert, c.isBoolean = converter(parseBool), true
		default:
			g.chooseDateType(c)
		}
	}
	return nil
}

// decimalMark returns the mark that the user named or that the file's numbers agree on, if any.
func (g *grid) decimalMark(columns []*column) string {
	points := slices.ContainsFunc(columns, func(c *column) bool { return c.point.fitsAll() && !c.comma.fitsAll() })
	commas := slices.ContainsFunc(columns, func(c *column) bool {
		return c.comma.fitsAll() && !c.point.fitsAll() && !g.mayBeOptionList(c)
	})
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

// mayBeOptionList reports whether a column's commas could separate a survey's ticked options, as in "2,10".
// Programs that write decimal commas mostly put semicolons between cells.
func (g *grid) mayBeOptionList(c *column) bool {
	return g.separator != ';' && !c.mustBeNumber && c.numbering.couldBePairs()
}

// chooseNumberType makes a column numeric if all its cells parse with one decimal mark. It fails if the mark is
// ambiguous.
func (g *grid) chooseNumberType(c *column, mark string) error {
	best := &c.point
	if mark == "," || mark == "" && c.comma.fits > c.point.fits {
		best = &c.comma
	}
	if c.point.fitsAll() && c.comma.fitsAll() && c.ambiguousNumber.line > 0 && g.Decimal == "" {
		// A point is the usual decimal mark in an xlsx sheet, and in a file separated by commas or tabs.
		pointIsUsual := g.separator == 0 || g.separator == ',' || g.separator == '\t' && mark == ""
		switch {
		case pointIsUsual && strings.Contains(c.ambiguousNumber.text, "."):
			best = &c.point
		case mark == "":
			return g.errorf(c.ambiguousNumber.line, `%q in column %q could have a decimal mark or a thousands separator; set decimal = "," or decimal = "."`, c.ambiguousNumber.text, c.name)
		}
	}
	switch {
	case !best.failed() && !c.mustBeNumber && c.numbering.trailingZeroMatters():
		g.warnf(c.numbering.firstZero.line, "%q looks like a code, whose last zero matters, so column %q is kept as "+
			"typed; list the column in strings or in numbers to choose", c.numbering.firstZero.text, c.name)
	case !best.failed() && best == &c.comma && mark == "" && g.mayBeOptionList(c):
		g.warnf(c.numbering.firstPair.line, "%q could be ticked options or a decimal, so column %q is kept as typed; "+
			`list the column in strings, or set decimal = ","`, c.numbering.firstPair.text, c.name)
	case !best.failed():
		c.decimalMark = '.'
		if best == &c.comma {
			c.decimalMark = ','
		}
		c.convert = converter(func(text string) (float64, bool) { return parseNumber(text, c.decimalMark) })
		if c.suspectedMissingCode.line > 0 && !c.hasNegatives && !g.statesMissing(c.name) {
			return g.rejectIfUserFile(c.suspectedMissingCode.line, "%s in column %q may stand for no answer; if it does, set "+
				"missing = [%[1]s], and if it is a number, set missing = []", c.suspectedMissingCode.text, c.name)
		}
	case c.mustBeNumber:
		return g.errorf(best.firstFailure.line, "%q in column %q is not a number", best.firstFailure.text, c.name)
	case best.fits*2 > c.values && !c.hasCodes:
		g.warnf(best.firstFailure.line, "%q is not a number, so all of column %q is read as text",
			best.firstFailure.text, c.name)
	}
	return nil
}

func (g *grid) chooseDateType(c *column) {
	day := c.dayFirst.fitsAll() && g.Dates != monthFirst
	month := c.monthFirst.fitsAll() && g.Dates != dayFirst
	switch {
	case day && month && c.ambiguousDate.line > 0:
		g.warnf(c.ambiguousDate.line, `%q could have the day or the month first, so column %q is read as text; set dates = "day-first" or "month-first"`, c.ambiguousDate.text, c.name)
	case day:
		c.convert = converter(parseDayFirst)
	case month:
		c.convert = converter(parseMonthFirst)
	}
}
