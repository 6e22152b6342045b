package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFile is the schema's usual name, beside the config.
const SchemaFile = "config.schema.json"

const (
	variablePattern = `\$\{`
	durationPattern = `^(\d+(\.\d+)?(ms|s|m|h))+$|` + variablePattern
)

// Schema returns a JSON Schema of the config, for editors. It is made from the same
// types and tags as the reader follows, and leaves out the TypeScript OpenSwarm's keys.
func Schema(integrations []Integration) []byte {
	c, role := newConfig(integrations), reflect.TypeFor[Role]()
	root := c.describe(reflect.ValueOf(c).Elem())
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "OpenSwarm's config"
	root.Definitions = map[string]*jsonschema.Schema{role.Name(): c.describeBlock(zero(role))}
	for short, key := range movedKeys {
		moved := root
		for name := range strings.SplitSeq(key, ".") {
			moved = moved.Properties[name]
		}
		root.Properties[short] = moved.CloneSchemas()
	}
	text, _ := json.MarshalIndent(root, "", "  ") // it holds nothing that JSON cannot
	return append(text, '\n')
}

// describe returns the schema of a key whose default is value.
// Whatever the type, a ${VARIABLE} may stand for the value.
func (c *Config) describe(value reflect.Value) *jsonschema.Schema {
	switch t := value.Type(); {
	case t == reflect.TypeFor[Role]():
		return &jsonschema.Schema{Ref: "#/definitions/" + t.Name()}
	case t.Kind() == reflect.Struct:
		return c.describeBlock(value)
	case t.Kind() == reflect.Pointer:
		return c.describe(zero(t.Elem()))
	case t.Kind() == reflect.Map:
		return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: c.describe(zero(t.Elem()))}
	case t == reflect.TypeFor[OneOrMany]():
		return &jsonschema.Schema{Types: []string{"array", "string", "number", "null"}, Items: c.describe(zero(t.Elem()))}
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Types: []string{"array", "null"}, Items: c.describe(zero(t.Elem()))}
	}
	schema := describeScalar(value)
	if duration, ok := reflect.TypeAssert[time.Duration](value); ok && duration != 0 {
		value = reflect.ValueOf(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String()))
	}
	if !value.IsZero() {
		schema.Default, _ = json.Marshal(value.Interface()) // a scalar
	}
	return schema
}

func describeScalar(value reflect.Value) *jsonschema.Schema {
	schema := &jsonschema.Schema{Description: expectation(value.Type()), Pattern: variablePattern}
	switch {
	case value.Kind() == reflect.String:
		return &jsonschema.Schema{Types: []string{"string", "number"}}
	case value.Type() == reflect.TypeFor[time.Duration]():
		schema.Type, schema.Pattern = "string", durationPattern
		return schema
	case value.Kind() == reflect.Bool:
		schema.Types = []string{"boolean", "string"}
		return schema
	case value.CanInt():
		schema.Types = []string{"integer", "string"}
	default:
		schema.Types = []string{"number", "string"}
	}
	if mayBeZero(value.Type()) {
		schema.Minimum = new(0.0)
	} else {
		schema.ExclusiveMinimum = new(0.0)
	}
	return schema
}

func (c *Config) describeBlock(block reflect.Value) *jsonschema.Schema {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	schema := &jsonschema.Schema{
		Types: []string{"object", "null"}, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing,
	}
	for name, setting := range c.keysOf(block) {
		property, choices := c.describe(setting.value), setting.choices
		if name == adapterKey {
			choices = c.AdapterNames()
		}
		if len(choices) > 0 {
			listed := &jsonschema.Schema{}
			for _, choice := range choices {
				listed.Enum = append(listed.Enum, choice)
			}
			property.Types, property.AnyOf = nil, []*jsonschema.Schema{listed, {Type: "string", Pattern: variablePattern}}
		}
		schema.Properties[name] = property
	}
	return schema
}

// zero returns an addressable zero value.
func zero(t reflect.Type) reflect.Value { return reflect.New(t).Elem() }
