package config

import (
	"maps"
	"reflect"
	"strings"
)

// setting is a key of a block.
type setting struct {
	// value is where the key is read into.
	value reflect.Value
	// choices are the only values that the key may have, if there are any.
	choices []string
}

// fieldsOf returns the keys that a struct's own tags name.
func fieldsOf(block reflect.Value) map[string]setting {
	settings := map[string]setting{}
	for _, field := range reflect.VisibleFields(block.Type()) {
		name := field.Tag.Get("yaml")
		if name != "" && name != "-" && !field.Anonymous {
			settings[name] = setting{value: block.FieldByIndex(field.Index), choices: strings.Fields(field.Tag.Get("oneOf"))}
		}
	}
	return settings
}

// hasKey reports whether the tags of the struct Block name a key.
func hasKey[Block any](name string) bool {
	_, has := fieldsOf(reflect.Zero(reflect.TypeFor[Block]()))[name]
	return has
}

// IsOwnKey reports whether the config has a top-level key of that name, whatever its integrations are.
func IsOwnKey(name string) bool { return hasKey[Config](name) || movedKeys[name] != "" }

// keysOf returns the keys of one of c's blocks, which must be addressable: its fields, and the keys that
// integrations add to it. The reader and the schema both go by it.
func (c *Config) keysOf(block reflect.Value) map[string]setting {
	settings := fieldsOf(block)
	add := func(name string, pointer any) { settings[name] = setting{value: reflect.ValueOf(pointer).Elem()} }
	switch block := block.Addr().Interface().(type) {
	case *Config:
		for _, service := range c.ServicesOf(KindTwoWay) {
			if service.Section != nil {
				add(service.Name, service.Section)
			}
		}
	case *Notifications:
		for _, service := range c.Services {
			if service.Section != nil && service.block() == notificationsKey {
				maps.Copy(settings, fieldsOf(reflect.ValueOf(service.Section).Elem()))
			}
		}
	case *Webhooks:
		for service, secret := range block.Secrets {
			add(webhookSecretKey(service), secret)
		}
	case *Adapters:
		for name, agent := range block.Agents {
			add(name, agent)
		}
	case *Project:
		for _, service := range c.Services {
			if service.ProjectKey != "" {
				add(service.ProjectKey, &block.TrackerProject)
			}
		}
	case *Operations:
		settings["notify"] = setting{value: settings["notify"].value, choices: c.NotifyChoices()}
	}
	return settings
}
