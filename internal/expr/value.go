package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/table"
)

// A Set is a list whose elements are distinct and sorted. In a for, each is its own key.
type Set []any

// NewSet returns a list's distinct elements as a Set.
func NewSet(list []any) Set { return sorted(distinct(list)) }

// An Opaque is a value that expressions only pass around, such as a collection. It must be comparable.
type Opaque interface {
	// Describe says what it is, as in "a collection".
	Describe() string
}

// A Namespace is an Opaque with attributes.
type Namespace interface {
	Opaque
	Attr(name string) (any, error)
}

// Absent is what a Namespace returns for a disabled block, which counts as null. The rest of the same
// reference is then null too.
type Absent struct{}

// Describe says what a value is, for a message.
func Describe(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return "the number " + table.Format(v)
	case string:
		if runes := []rune(v); len(runes) > 40 {
			v = string(runes[:40]) + "..."
		}
		return "the string " + strconv.Quote(v)
	case []any:
		return "a list"
	case Set:
		return "a set"
	case Opaque:
		return v.Describe()
	}
	return "an object"
}

// Expected returns the error for a value of the wrong type.
func Expected(what string, got any) error {
	return fmt.Errorf("expected %s, got %s", what, Describe(got))
}

// Number reads a number, or a string that spells one, as labels do.
func Number(value any) (float64, error) {
	if number, ok := asNumber(value); ok {
		return number, nil
	}
	return 0, Expected("a number", value)
}

func asNumber(value any) (float64, bool) {
	switch v := value.(type) {
	case float64:
		return v, true
	case string:
		for i := range len(v) {
			// ParseFloat would also take "Inf", "0x1p2" and "1_000".
			if c := v[i]; (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
				return 0, false
			}
		}
		number, err := strconv.ParseFloat(v, 64)
		return number, err == nil
	}
	return 0, false
}

// Int reads a whole number.
func Int(value any) (int, error) {
	number, ok := asNumber(value)
	if !ok || number != math.Trunc(number) {
		return 0, Expected("a whole number", value)
	}
	if math.Abs(number) >= 1<<53 {
		return 0, Expected("a whole number of at most 15 digits", value)
	}
	return int(number), nil
}

// String reads a string, or writes a number or bool as one.
func String(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case float64, bool:
		return table.Format(v), nil
	}
	return "", Expected("a string", value)
}

// Bool reads a bool, or a string that spells one in any letter case.
func Bool(value any) (bool, error) {
	switch v := value.(type) {
	case bool:
		return v, nil
	case string:
		if isTrue := strings.EqualFold(v, "true"); isTrue || strings.EqualFold(v, "false") {
			return isTrue, nil
		}
	}
	return false, Expected("true or false", value)
}

// List reads a list or a set.
func List(value any) ([]any, bool) {
	switch v := value.(type) {
	case []any:
		return v, true
	case Set:
		return v, true
	}
	return nil, false
}

// Cell turns a value into a table cell.
func Cell(value any) (any, error) {
	switch value.(type) {
	case nil, bool, string:
		return value, nil
	case float64:
		return table.Cell(value), nil
	}
	if list, ok := List(value); ok {
		return mapList(list, Cell)
	}
	object, ok := AsObject(value)
	if !ok {
		return nil, Expected("plain data", value)
	}
	cells := make(map[string]any, len(object.values))
	for name, element := range object.All() {
		cell, err := Cell(element)
		if err != nil {
			return nil, err
		}
		cells[name] = cell
	}
	return cells, nil
}

func mapList[T any](list []any, f func(any) (T, error)) ([]T, error) {
	mapped := make([]T, len(list))
	for i, element := range list {
		var err error
		if mapped[i], err = f(element); err != nil {
			return nil, err
		}
	}
	return mapped, nil
}

// equal compares deeply. Labels are strings, so a string equals the number or bool that it spells.
func equal(a, b any) bool {
	switch x := a.(type) {
	case nil:
		return b == nil
	case float64:
		y, ok := asNumber(b)
		return ok && x == y
	case bool:
		y, err := Bool(b)
		return err == nil && x == y
	case string:
		if y, ok := b.(string); ok {
			return x == y
		}
		return equal(b, a)
	case Opaque:
		return a == b
	}
	if x, ok := List(a); ok {
		y, ok := List(b)
		return ok && slices.EqualFunc(x, y, equal)
	}
	x, _ := AsObject(a)
	y, ok := AsObject(b)
	if !ok || x == nil || len(x.values) != len(y.values) {
		return false
	}
	for name, element := range x.All() {
		if other, ok := y.Get(name); !ok || !equal(element, other) {
			return false
		}
	}
	return true
}

// identity returns a map key that equal values of one type share.
func identity(value any) any {
	switch value.(type) {
	case nil, bool, float64, string, Opaque:
		return value
	}
	type composite string
	cell, err := Cell(value)
	if err != nil {
		return new(byte)
	}
	return composite(table.Format(cell))
}

// order sorts numbers by size and strings by their bytes, as Terraform does.
func order(a, b any) int {
	x, aIsString := a.(string)
	y, bIsString := b.(string)
	if aIsString || bIsString {
		if aIsString == bIsString {
			return cmp.Compare(x, y)
		}
		if aIsString {
			return 1
		}
		return -1
	}
	a, _ = Cell(a)
	b, _ = Cell(b)
	return table.Compare(a, b)
}
