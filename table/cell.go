package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// Cell converts a Go value to a cell. Every number becomes a float64; NaN and
// the infinities become missing, and -0 becomes 0, so that equal tables have equal bytes.
func Cell(value any) any {
	switch v := value.(type) {
	case nil, bool, string:
		return value
	case float64:
		if isCanonical(v) {
			return value // which spares an allocation
		}
		return number(v)
	case int:
		return float64(v)
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return number(v.Float())
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = Cell(v.Index(i).Interface())
		}
		return list
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		object := make(map[string]any, v.Len())
		for key, element := range v.Seq2() {
			object[key.String()] = Cell(element.Interface())
		}
		return object
	}
	panic(fmt.Sprintf("table: a cell cannot hold a %T", value))
}

// isCanonical reports whether a number is finite, and not -0.
func isCanonical(f float64) bool { return f-f == 0 && (f != 0 || !math.Signbit(f)) }

func number(f float64) any {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return nil
	case f == 0:
		return 0.0
	}
	return f
}

// Format writes a cell as text: missing as nothing, a number in the shortest
// form that reads back the same, a list or object as JSON.
func Format(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case float64:
		if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e21) {
			return strconv.FormatFloat(v, 'e', -1, 64)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	text, err := JSON(cell)
	if err != nil {
		return fmt.Sprint(cell)
	}
	return string(text)
}

// JSON is compact JSON with sorted keys, and with <, > and & left as they are.
func JSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), nil
}

// Vector reads a cell that holds a list of numbers, such as an embedding.
func Vector(cell any) ([]float64, bool) {
	list, ok := cell.([]any)
	if !ok {
		return nil, false
	}
	vector := make([]float64, len(list))
	for i, element := range list {
		vector[i], ok = element.(float64)
		if !ok {
			return nil, false
		}
	}
	return vector, true
}
