package prompt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/table"
)

const (
	replyColumn  = "reply"
	statusColumn = "status"
)

// A replyFormat is the shape of a reply. With no schema, the reply is free text.
type replyFormat struct {
	schema   []byte
	compiled *llm.Schema
	// description puts the schema in words, for the prompt.
	description string
	// columns names the reply's fields, in order.
	columns []string
	// singleCell is true if the schema lists no properties, so that the whole reply goes in one cell.
	singleCell bool
}

// formatOfFields builds a JSON Schema from the parameter fields.
func formatOfFields(source stage.Expr) (replyFormat, error) {
	parsed, err := expr.Parse(source)
	if err != nil {
		return replyFormat{}, err
	}
	value, err := parsed.Value(nil)
	if err != nil {
		return replyFormat{}, err
	}
	fields, ok := expr.AsObject(value)
	if !ok || len(fields.Names()) == 0 {
		return replyFormat{}, errors.New(`must name each field and its type, as in { topic = ["a", "b"], reason = "string" }`)
	}
	properties, required := expr.NewObject(), []any{}
	for name, kind := range fields.All() {
		property, err := schemaOfField(kind)
		if err != nil {
			return replyFormat{}, fmt.Errorf("%s: %w", name, err)
		}
		properties.Put(name, property)
		required = append(required, name)
	}
	schema, err := appendJSON(nil,
		object("type", "object", "properties", properties, "required", required, "additionalProperties", false))
	if err != nil {
		return replyFormat{}, err
	}
	return formatOfSchema(schema)
}

// object makes an object from alternating names and values.
func object(pairs ...any) *expr.Object {
	o := expr.NewObject()
	for pair := range slices.Chunk(pairs, 2) {
		o.Put(pair[0].(string), pair[1])
	}
	return o
}

// schemaOfField converts one value of the parameter fields: a type's name, a list of values or a JSON Schema.
func schemaOfField(kind any) (*expr.Object, error) {
	if name, ok := kind.(string); ok {
		types := []string{"string", "integer", "number", "boolean"}
		name = strings.ToLower(name)
		if usual, ok := map[string]string{"int": "integer", "float": "number", "bool": "boolean"}[name]; ok {
			name = usual
		}
		if !slices.Contains(types, name) {
			return nil, expr.Unknown(name, types, "there is no type %q", name)
		}
		return object("type", name), nil
	}
	if choices, ok := expr.List(kind); ok {
		var types []string
		for _, choice := range choices {
			switch choice.(type) {
			case string:
				types = append(types, "string")
			case float64:
				types = append(types, "number")
			case bool:
				types = append(types, "boolean")
			default:
				types = append(types, "")
			}
		}
		types = slices.Compact(types)
		if len(types) != 1 || types[0] == "" {
			return nil, errors.New("the values allowed must be one or more strings, or else all numbers")
		}
		return object("type", types[0], "enum", choices), nil
	}
	schema, ok := expr.AsObject(kind)
	if !ok {
		return nil, expr.Expected("a type, a list of values or a JSON Schema", kind)
	}
	// A validator ignores a keyword that it does not know, which would hide a typing error.
	keywords := strings.Fields(`type description title enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
		pattern format items prefixItems minItems maxItems uniqueItems properties required additionalProperties anyOf oneOf allOf not default examples`)
	for _, name := range schema.Names() {
		if !slices.Contains(keywords, name) {
			return nil, expr.Unknown(name, keywords, "JSON Schema has no keyword %q", name)
		}
	}
	return schema, nil
}

// appendJSON writes objects in their own order, which is the order in which a model fills them.
func appendJSON(text []byte, value any) (_ []byte, err error) {
	if members, ok := expr.AsObject(value); ok {
		text = append(text, '{')
		for name, member := range members.All() {
			if text, err = appendJSON(text, name); err != nil {
				return nil, err
			}
			if text, err = appendJSON(append(text, ':'), member); err != nil {
				return nil, err
			}
			text = append(text, ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}'), nil
	}
	if elements, ok := expr.List(value); ok {
		text = append(text, '[')
		for _, element := range elements {
			if text, err = appendJSON(text, element); err != nil {
				return nil, err
			}
			text = append(text, ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']'), nil
	}
	plain, err := table.JSON(value)
	return append(text, plain...), err
}

func formatOfSchema(source []byte) (replyFormat, error) {
	source, err := expr.Text(source)
	if err != nil {
		return replyFormat{}, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, source); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(source, new(any))); ok {
			err = fmt.Errorf("line %d: %w", bytes.Count(source[:syntax.Offset], []byte("\n"))+1, err)
		}
		return replyFormat{}, err
	}
	f := replyFormat{schema: compact.Bytes()}
	if f.compiled, err = llm.CompileSchema(f.schema); err != nil {
		return replyFormat{}, err
	}
	schema := gjson.ParseBytes(f.schema)
	if !slices.ContainsFunc([]string{"type", "properties", "enum", "anyOf", "oneOf", "allOf", "$ref"},
		func(keyword string) bool { return schema.Get(keyword).Exists() }) {
		return replyFormat{}, errors.New(`not a JSON Schema: it has no "type" or "properties"`)
	}
	if err := checkRanges(schema); err != nil {
		return replyFormat{}, err
	}
	for _, name := range schema.Get("properties.@keys").Array() {
		if name.Str == statusColumn || name.Str == stage.IDLabel || name.Str == "" {
			return replyFormat{}, fmt.Errorf("no field may be named %q: flow writes id and status itself", name.Str)
		}
		f.columns = append(f.columns, name.Str)
	}
	f.singleCell = f.columns == nil
	if f.singleCell {
		f.columns = []string{replyColumn}
	}
	f.description = llm.Describe(f.schema)
	return f, nil
}

// checkRanges refuses a schema with a range that no reply could meet, since every call would be paid for in vain.
func checkRanges(schema gjson.Result) error {
	for _, pair := range [][2]string{
		{"minimum", "maximum"}, {"minLength", "maxLength"}, {"minItems", "maxItems"},
		{"exclusiveMinimum", "maximum"}, {"minimum", "exclusiveMaximum"}, {"exclusiveMinimum", "exclusiveMaximum"},
	} {
		low, high := schema.Get(pair[0]), schema.Get(pair[1])
		switch {
		case low.Type != gjson.Number || high.Type != gjson.Number:
		case low.Num > high.Num:
			return fmt.Errorf("its %s (%s) is above its %s (%s)", pair[0], low.Raw, pair[1], high.Raw)
		case low.Num == high.Num && strings.Contains(pair[0]+pair[1], "exclusive"):
			return fmt.Errorf("no number is between its %s and its %s, which are both %s", pair[0], pair[1], low.Raw)
		}
	}
	for _, keyword := range []string{"properties", "$defs"} {
		for name, field := range schema.Get(keyword).ForEach {
			if err := checkRanges(field); err != nil {
				return fmt.Errorf("%s: %w", name.Str, err)
			}
		}
	}
	for _, keyword := range []string{"items", "prefixItems", "anyOf", "oneOf", "allOf"} {
		for _, part := range schema.Get(keyword).Array() { // a single schema is read as a list of one
			if err := checkRanges(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// read returns a cell for each of the format's columns.
func (f replyFormat) read(reply stage.Reply) ([]any, error) {
	cells := make([]any, len(f.columns))
	if f.schema == nil {
		// Prose that was cut short is still worth having; its status says so.
		if reply.Usable() || (reply.Status == stage.StatusTruncated && reply.Text != "") {
			cells[0] = reply.Text
		}
		return cells, nil
	}
	if !reply.Usable() {
		return cells, nil
	}
	var document any
	if err := json.Unmarshal(reply.JSON, &document); err != nil {
		return nil, err
	}
	if f.singleCell {
		return []any{document}, nil
	}
	members, _ := document.(map[string]any)
	for i, name := range f.columns {
		cells[i] = members[name]
	}
	return cells, nil
}

// requireSomeField refuses a reply with none of the fields, which a schema that requires none lets through.
func (f replyFormat) requireSomeField(reply stage.Reply) error {
	if f.compiled.LacksAllFields(reply.JSON) {
		return errors.New("it has none of the fields")
	}
	return nil
}
