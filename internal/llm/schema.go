package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// A Schema checks replies. It never fetches a $ref.
type Schema struct {
	resolved *jsonschema.Resolved
	source   gjson.Result
	// fields holds the names of the properties that a document may have at its top level.
	fields []any
	// valid holds some short documents that met the schema, since a model that labels texts repeats a few replies.
	valid      sync.Map
	validCount atomic.Int64
}

// These limit Schema.valid.
const (
	maxRemembered      = 4096
	maxRememberedBytes = 256
)

// CompileSchema reads a JSON Schema of draft 2020-12 or 7.
func CompileSchema(source []byte) (*Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(source, &schema); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if hasLoop(gjson.ParseBytes(source)) {
		return nil, errors.New(`each $ref must be "#" or "#/PATH", and none may lead back to itself but through a property or an item`)
	}
	if name, found := unknownType(gjson.ParseBytes(source)); found {
		return nil, fmt.Errorf("JSON Schema has no type %q: the types are %s", name, typeNames)
	}
	s := &Schema{resolved: resolved, source: gjson.ParseBytes(source)}
	for _, name := range each(s.branches(nil, []gjson.Result{s.source}), "properties.@keys") {
		s.fields = append(s.fields, name.Str)
	}
	return s, nil
}

const typeNames = "string, integer, number, boolean, array, object, null"

// unknownType finds a type name that JSON Schema does not define, which would make every reply invalid.
func unknownType(schema gjson.Result) (name string, found bool) {
	schema.ForEach(func(keyword, value gjson.Result) bool {
		switch {
		case keyword.Str == "type":
			for _, each := range value.Array() {
				if !slices.Contains(strings.Split(typeNames, ", "), each.Str) {
					name, found = each.Str, true
				}
			}
		case holdsOneSchema(keyword.Str):
			name, found = unknownType(value)
		case holdsSchemas(keyword.Str):
			value.ForEach(func(_, inner gjson.Result) bool {
				name, found = unknownType(inner)
				return !found
			})
		}
		return !found
	})
	return name, found
}

// hasLoop finds references that a validator would follow for ever without reading any further into a document.
func hasLoop(root gjson.Result) bool {
	const open, cleared = 1, 2
	state := map[string]int{}
	var leadsBack, anywhere func(gjson.Result) bool
	leadsBack = func(schema gjson.Result) bool {
		if ref := schema.Get("$ref"); ref.Type == gjson.String && state[ref.Str] != cleared {
			target, ok := follow(root, ref.Str)
			if !ok || state[ref.Str] == open {
				return true
			}
			state[ref.Str] = open
			if leadsBack(target) {
				return true
			}
			state[ref.Str] = cleared
		}
		for _, inPlace := range []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
			"dependentSchemas|@values", "dependencies|@values"} {
			if inner := schema.Get(inPlace); inner.Type == gjson.JSON && slices.ContainsFunc(inner.Array(), leadsBack) {
				return true
			}
		}
		return schema.Get("$dynamicRef").Type == gjson.String
	}
	anywhere = func(value gjson.Result) (found bool) {
		if value.Type == gjson.JSON {
			value.ForEach(func(_, inner gjson.Result) bool {
				found = anywhere(inner)
				return !found
			})
		}
		return found || (value.IsObject() && leadsBack(value))
	}
	return anywhere(root)
}

// follow returns what a $ref of the form "#" or "#/PATH" leads to.
func follow(root gjson.Result, ref string) (target gjson.Result, ok bool) {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return target, false
	}
	target = root
	for _, step := range steps[1:] {
		target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
	}
	return target, true
}

// Check says how a document fails the schema.
func (s *Schema) Check(document []byte) error {
	short := len(document) <= maxRememberedBytes
	if short {
		if _, known := s.valid.Load(string(document)); known {
			return nil
		}
	}
	var value any
	if err := json.Unmarshal(document, &value); err != nil {
		return err
	}
	if err := s.resolved.Validate(value); err != nil {
		problem := strings.NewReplacer("validating root: ", "", "validating /properties/", "", "/properties/",
			".").Replace(err.Error())
		return errors.New(Clip(plainNumbers(problem), maxErrorText))
	}
	if short && s.validCount.Add(1) <= maxRemembered {
		s.valid.Store(string(document), true)
	}
	return nil
}

var boundErrorPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-?\d+/\d+)( is (?:greater|less) than (?:or equal to )?)(-?\d+\.\d+)`)
})

// plainNumbers rewrites the validator's "3/2 is greater than 1.000000", which the user and the model both read.
func plainNumbers(problem string) string {
	parts := boundErrorPattern().FindStringSubmatch(problem)
	if parts == nil {
		return problem
	}
	plain := func(number string) string {
		exact, ok := new(big.Rat).SetString(number)
		if !ok {
			return number
		}
		value, _ := exact.Float64()
		return fmt.Sprint(value)
	}
	return strings.Replace(problem, parts[0], plain(parts[1])+parts[2]+plain(parts[3]), 1)
}

// isJSON also bounds the nesting, which gjson does not.
func isJSON(text string) bool { return json.Valid([]byte(text)) }

// holdsOneSchema reports whether a keyword's value is a schema.
func holdsOneSchema(keyword string) bool { return keyword == "items" }

// holdsSchemas reports whether a keyword's value is a list or an object of schemas.
func holdsSchemas(keyword string) bool {
	return slices.Contains([]string{"properties", "$defs", "definitions", "anyOf", "oneOf", "allOf"}, keyword)
}
