package eipe

import (
	"encoding/json"
	"fmt"
	"strings"
)

// objectSchema returns the JSON schema of an object with exactly the given fields. The arguments alternate between a
// field's name and its schema, and a model writes the fields in that order.
func objectSchema(pairs ...string) string {
	var properties, required []string
	for i := 0; i < len(pairs); i += 2 {
		name := toJSON(pairs[i])
		properties = append(properties, name+":"+pairs[i+1])
		required = append(required, name)
	}
	return fmt.Sprintf(`{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(required, ","))
}

func arraySchema(items string, least, most int) string {
	return fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, items, least, most)
}

// stringSchema returns the JSON schema of a string with a maximum length. The limit stops a small model that would
// otherwise never end the string.
func stringSchema(characters int) string {
	return fmt.Sprintf(`{"type":"string","maxLength":%d}`, characters)
}

func integerSchema(least, most int) string {
	return fmt.Sprintf(`{"type":"integer","minimum":%d,"maximum":%d}`, least, most)
}

func enumSchema(choices ...string) string { return `{"type":"string","enum":` + toJSON(choices) + `}` }

// toJSON returns a value as JSON.
func toJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, and lists and structs of them, come here
	return strings.TrimSpace(text.String())
}
