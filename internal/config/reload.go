package config

import (
	"maps"
	"reflect"
	"slices"
)

// KeepConnections makes c, a config that was just read, fit to replace running, which must have the same integrations.
// The parts that a daemon reads only at start-up are taken from running,
// and the keys of the parts that differ are returned.
func (c *Config) KeepConnections(running *Config) (needRestart []string) {
	note := func(key string, changed bool) {
		if changed && !slices.Contains(needRestart, key) {
			needRestart = append(needRestart, key)
		}
	}
	note("adapters", keep(&c.Adapters, &running.Adapters))
	for i, service := range c.Services {
		was := running.Services[i]
		switch {
		case service.CodeHost() != nil:
			needRestart = append(needRestart, service.keepHostConnection(was)...)
		case service.Section != nil:
			note(service.block(), keep(service.Section, was.Section))
		}
	}
	note("webhooks", keep(&c.Webhooks, &running.Webhooks))
	note("web", keep(&c.Web, &running.Web))
	note("database", keep(&c.Database, &running.Database))
	note("log", keep(&c.Log, &running.Log))
	needRestart = append(needRestart, c.changedVariables(running.Env)...)
	c.Env = running.Env
	return needRestart
}

// changedVariables names the variables that differ from a daemon's, and that it would not read again.
// It reads again those that the config refers to.
func (c *Config) changedVariables(running Env) []string {
	names := slices.Concat(slices.Collect(maps.Keys(c.Env)), slices.Collect(maps.Keys(running)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return c.Env[name] == running[name] || slices.Contains(c.referenced, name)
	})
}

// keepHostConnection is [Config.KeepConnections] for a code host.
// Its token can be replaced while it runs, and so can its watched repositories, unless the service is also a tracker.
func (s Service) keepHostConnection(running Service) (needRestart []string) {
	if !running.On() && s.On() {
		needRestart = append(needRestart, s.Name+".token")
	}
	read, was := s.keys(), running.keys()
	for _, name := range slices.Sorted(maps.Keys(read)) {
		live := name == "token" || (name == "repos" && !s.Is(KindTracker))
		if !live && keepValue(read[name].value, was[name].value) {
			needRestart = append(needRestart, s.Name+"."+name)
		}
	}
	return needRestart
}

// SameHost reports whether two readings of a code host's section differ in no more than the keys of [CodeHost].
// Only then may the token of one reading be used with the other, which might otherwise send it to another server.
func (s Service) SameHost(other Service) bool {
	others := other.keys()
	for name, setting := range s.keys() {
		if !hasKey[CodeHost](name) && !reflect.DeepEqual(setting.value.Interface(), others[name].value.Interface()) {
			return false
		}
	}
	return true
}

func (s Service) keys() map[string]setting { return fieldsOf(reflect.ValueOf(s.Section).Elem()) }

// keep copies *running into *read, and reports whether the two differed.
func keep[Pointer any](read, running Pointer) (changed bool) {
	return keepValue(reflect.ValueOf(read).Elem(), reflect.ValueOf(running).Elem())
}

func keepValue(read, running reflect.Value) (changed bool) {
	changed = !reflect.DeepEqual(read.Interface(), running.Interface())
	read.Set(running)
	return changed
}
