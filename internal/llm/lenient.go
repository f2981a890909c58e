package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// FindLenient is like Find, but also accepts a name or a choice in another letter case, and a number or a boolean in
// quotes. It returns a document that meets the schema.
func (s *Schema) FindLenient(text string) (json.RawMessage, error) {
	return s.find(text, func(document []byte) []byte {
		var value any
		if json.Unmarshal(document, &value) != nil {
			return document
		}
		normalized, _ := json.Marshal(s.normalize(value, s.source)) // it was JSON
		return normalized
	})
}

// HasMiscasedField reports whether a document writes the name of one of the schema's fields in another letter case. If
// the field is optional, such a document meets the schema, and its answer would be lost.
func (s *Schema) HasMiscasedField(document []byte) bool {
	for name := range gjson.ParseBytes(document).ForEach {
		if !slices.Contains(s.fields, any(name.Str)) && soleMatch(name.Str, s.fields) != nil {
			return true
		}
	}
	return false
}

// LacksAllFields reports whether the schema names fields, and a document has none of them.
func (s *Schema) LacksAllFields(document []byte) bool {
	parsed := gjson.ParseBytes(document)
	if !parsed.IsObject() {
		return len(s.fields) > 0 && s.source.Get("properties").Exists() // a branch of anyOf may allow something else
	}
	for name := range parsed.ForEach {
		if slices.Contains(s.fields, any(name.Str)) {
			return false
		}
	}
	return len(s.fields) > 0
}

func (s *Schema) normalize(value any, schemas ...gjson.Result) any {
	schemas = s.branches(nil, schemas)
	switch value := value.(type) {
	case map[string]any:
		properties, names := map[string][]gjson.Result{}, []any{}
		for _, schema := range schemas {
			for name, property := range schema.Get("properties").Map() {
				properties[name], names = append(properties[name], property), append(names, name)
			}
		}
		normalized := map[string]any{}
		for name, member := range value {
			if meant, ok := soleMatch(name, names).(string); ok {
				name = meant
			}
			if _, twice := normalized[name]; twice {
				return value
			}
			normalized[name] = s.normalize(member, properties[name]...)
		}
		return normalized
	case []any:
		items, normalized := each(schemas, "items"), make([]any, len(value))
		for i, element := range value {
			normalized[i] = s.normalize(element, items...)
		}
		return normalized
	case string:
		var choices []any
		for _, choice := range append(each(schemas, "enum"), each(schemas, "const")...) {
			choices = append(choices, choice.Value())
		}
		if meant := soleMatch(value, choices); meant != nil {
			return meant
		}
		types := each(schemas, "type")
		takesText := len(types)+len(choices) == 0 || slices.ContainsFunc(types, func(t gjson.Result) bool {
			return t.Str == "string"
		})
		var bare any
		if !takesText && json.Unmarshal([]byte(strings.ToLower(value)), &bare) == nil {
			switch bare.(type) {
			case float64, bool:
				return bare
			}
		}
	}
	return value
}

// branches adds to known the schemas and all that they refer to or combine.
func (s *Schema) branches(known, schemas []gjson.Result) []gjson.Result {
	for _, schema := range schemas {
		if slices.ContainsFunc(known, func(other gjson.Result) bool { return other.Raw == schema.Raw }) {
			continue
		}
		known = append(known, schema)
		if target, ok := follow(s.source, schema.Get("$ref").Str); ok {
			known = s.branches(known, []gjson.Result{target})
		}
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			known = s.branches(known, schema.Get(keyword).Array())
		}
	}
	return known
}

// each lists the schemas' values for a keyword, with a list's elements in its place.
func each(schemas []gjson.Result, keyword string) (values []gjson.Result) {
	for _, schema := range schemas {
		values = append(values, schema.Get(keyword).Array()...)
	}
	return values
}

// soleMatch returns the one choice that text spells, whatever its case and the space around it, or else nil.
func soleMatch(text string, choices []any) (match any) {
	for _, choice := range choices {
		if spelt, ok := choice.(string); ok && strings.EqualFold(strings.TrimSpace(text), spelt) {
			if match != nil && match != choice {
				return nil
			}
			match = choice
		}
	}
	return match
}
