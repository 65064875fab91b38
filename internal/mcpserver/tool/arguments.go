package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

// jsonEscape matches each escape in JSON text. Its group is a surrogate that
// lacks its partner, which decoding would turn silently into U+FFFD.
var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

func validUnicode(text []byte) bool {
	if !strings.Contains(strings.ToLower(string(text)), `\ud`) { // the usual case, which needs no search for escapes
		return utf8.Valid(text)
	}
	return utf8.Valid(text) && !slices.ContainsFunc(jsonEscape.FindAllSubmatchIndex(text, -1), func(m []int) bool { return m[2] >= 0 })
}

// decode reads arguments into the struct that schema describes, over its defaults.
func decode(arguments json.RawMessage, schema *jsonschema.Schema, into any) error {
	const most = 1 << 20 // past any text that the core takes, even with every character escaped
	var given map[string]any
	switch {
	case len(arguments) > most:
		return fmt.Errorf("the arguments are %d bytes, and text is limited to 120000", len(arguments))
	case !validUnicode(arguments):
		return errors.New("the arguments are not valid UTF-8")
	case len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil:
		return errors.New("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property, known := schema.Properties[name]
		if !known {
			names := cmp.Or(strings.Join(schema.PropertyOrder, ", "), "none")
			return fmt.Errorf("unknown argument %.40q; the arguments are: %s", name, names)
		}
		if given[name] == nil {
			delete(given, name)
			continue
		}
		value, ok := coerce(given[name], property)
		given[name] = value
		if !ok {
			return fmt.Errorf("%s must be %s", name, typeNames[property.Type])
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return fmt.Errorf("%s is required", name)
		}
	}
	return json.Unmarshal(JSON(given), into)
}

var typeNames = map[string]string{
	"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list of strings", "object": "an object whose values are strings",
}

// coerce returns value as the schema's type, taking the other spellings that models use.
func coerce(value any, schema *jsonschema.Schema) (any, bool) {
	if text, ok := value.(string); ok && schema.Type != "string" {
		if schema.Type == "boolean" {
			text = strings.ToLower(text)
		}
		var parsed any
		isJSON := json.Unmarshal([]byte(text), &parsed) == nil
		if _, isList := parsed.([]any); schema.Type == "array" && !isList {
			value = []any{text}
		} else if isJSON {
			value = parsed
		}
	}
	switch v := value.(type) {
	case string:
		return v, schema.Type == "string"
	case bool:
		return v, schema.Type == "boolean"
	case float64:
		if schema.Type == "string" && v == math.Trunc(v) && math.Abs(v) < 1e15 {
			return strconv.FormatFloat(v, 'f', -1, 64), true
		}
		if schema.Type == "integer" {
			return int64(min(max(v, math.MinInt32), math.MaxInt32)), v == math.Trunc(v)
		}
		return v, schema.Type == "number"
	case []any:
		ok := schema.Type == "array"
		for i := 0; ok && i < len(v); i++ {
			v[i], ok = coerce(v[i], schema.Items)
		}
		return v, ok
	case map[string]any:
		ok := schema.Type == "object"
		for key := range v {
			if ok {
				v[key], ok = coerce(v[key], schema.AdditionalProperties)
			}
		}
		return v, ok
	}
	return nil, false
}
