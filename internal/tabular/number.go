package tabular

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// maxExact is the size from which a float64 no longer tells whole numbers apart.
const maxExact = 1 << 53

// maxNumeral is longer than any float64 written out with no exponent.
const maxNumeral = 350

// parsePlain parses a number as programs write it. It rejects text that a float would not preserve: a leading zero
// ("007"), or an integer that is too long (a tweet's id).
func parsePlain(text string) (float64, bool) {
	digits := strings.TrimLeft(text, "+-")
	if digits == "" || strings.Trim(digits, "0123456789.eE+-") != "" || strings.Contains(digits, "_") {
		return 0, false
	}
	if len(digits) > 1 && digits[0] == '0' && isDigits(digits[1:2]) {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || isDigits(digits) && (value >= maxExact || value <= -maxExact) {
		return 0, false
	}
	return value + 0, true // -0 + 0 is 0
}

func isDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

// countDigits returns how many digits text starts with.
func countDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// parseShort reads the most common numbers quickly, such as 12 and -0.25. With up to 15 digits, one division gives the
// nearest float64.
func parseShort(text string, decimalMark byte) (float64, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	whole := countDigits(digits)
	if whole == 0 || len(digits) > 15 || whole > 1 && digits[0] == '0' ||
		whole < len(digits) && (digits[whole] != decimalMark || !isDigits(digits[whole+1:])) {
		return 0, false
	}
	var n int64
	for i := range len(digits) {
		if i != whole {
			n = 10*n + int64(digits[i]-'0')
		}
	}
	if negative {
		n = -n
	}
	return float64(n) / math.Pow10(max(0, len(digits)-whole-1)), true
}

// isPlainDecimal reports whether a number that parseShort reads has a point that can only be a decimal mark.
func isPlainDecimal(text string) bool {
	point := strings.IndexByte(text, '.')
	return point >= 0 && len(text)-point-1 != 3
}

// isShortest reports whether text is a number that table.Format would write in the same way. It is false for some that
// are. With up to 15 digits, no shorter text reads as the same float64.
func isShortest(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	whole := countDigits(digits)
	switch {
	case whole == 0 || len(digits) > 15 || whole > 1 && digits[0] == '0':
		return false
	case whole == len(digits):
		return text != "-0"
	}
	return digits[whole] == '.' && isDigits(digits[whole+1:]) && digits[len(digits)-1] != '0' &&
		!strings.HasPrefix(digits, "0.000000") // Format gives a smaller number an exponent.
}

// parseNumber reads a number as people write it, with this decimal mark and any separator of thousands.
func parseNumber(text string, decimalMark byte) (float64, bool) {
	if value, ok := parseShort(text, decimalMark); ok {
		return value, true
	}
	text = strings.TrimSpace(text)
	if len(text) > maxNumeral {
		return 0, false
	}
	if text != "" && text[0] >= utf8.RuneSelf {
		text = width.Fold.String(text) // digits typed on a Chinese or Japanese keyboard
	}
	sign := ""
	for _, prefix := range []string{"-", "−", "+"} {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			text = rest
			if prefix != "+" {
				sign = "-"
			}
			break
		}
	}
	if text == "" || text[0] != decimalMark && !isDigits(text[:1]) {
		return 0, false
	}
	whole, fraction, marked := strings.Cut(text, string(decimalMark))
	whole = ungroup(whole)
	if strings.ContainsAny(whole, ".,") {
		return 0, false
	}
	if marked {
		whole += "." + fraction
	}
	return parsePlain(sign + whole)
}

// ungroup takes the separators out of "1,234,567", if every group has its three digits.
func ungroup(whole string) string {
	first := countDigits(whole)
	if first == 0 || first > 3 || whole[0] == '0' {
		return whole
	}
	r, size := utf8.DecodeRuneInString(whole[first:])
	if !strings.ContainsRune(",. \u00a0\u202f'’", r) {
		return whole
	}
	separator := whole[first : first+size]
	for group := range strings.SplitSeq(whole[first+size:], separator) {
		if len(group) != 3 || !isDigits(group) {
			return whole
		}
	}
	return strings.ReplaceAll(whole, separator, "")
}

// MeansMissing reports whether text is one of the ways in which programs and spreadsheets write a missing value.
func MeansMissing(text string) bool {
	if len(text) > 9 || text != "" && strings.IndexByte("nNiI#+-", text[0]) < 0 {
		return false
	}
	switch strings.ToLower(text) {
	case "", "na", "n/a", "nan", "null", "inf", "-inf", "+inf", "infinity", "-infinity",
		"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

// MayMeanMissing reports whether a word that stands among the names of classes may be a missing value. Infinity is
// missing only among numbers.
func MayMeanMissing(word string) bool {
	return MeansMissing(word) && !strings.Contains(strings.ToLower(word), "inf")
}

// parseBool reads true or false, in any letter case.
func parseBool(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}
