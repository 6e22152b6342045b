package config

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Section is a service's part of the config: a pointer to a struct whose `yaml` tags name its keys. The
// values that it holds before it is read are the defaults. A tag `oneOf:"a b"` limits a key to those words.
//
// A tracker, code host or chat service has its keys in a block with its name. Any other service has them
// in the block notifications, which it shares.
type Section interface {
	// On reports whether the service is to be used.
	On() bool
	// Validate checks what the keys' types cannot show, and may tidy the values. It is called whether or not
	// the service is on, and only if every key could be read.
	Validate(check Checker)
}

// Secret is the type of a [Section]'s key that holds a token, or an address that anyone could post to.
// Its value is read without the spaces around it, redacted everywhere, and never given to an agent.
type Secret string

// SectionOf returns the section with the type S. It panics if cfg was loaded without that service.
func SectionOf[S Section](cfg *Config) S {
	for _, service := range cfg.Services {
		if section, ok := service.Section.(S); ok {
			return section
		}
	}
	panic(fmt.Sprintf("the config was loaded without a service whose section is a %s", reflect.TypeFor[S]()))
}

// CodeHost has the keys that every code host has, and is embedded in its [Section].
type CodeHost struct {
	Token Secret `yaml:"token"`
	// Repos are the repositories whose default branch is watched, each as owner/name.
	Repos OneOrMany `yaml:"repos"`
}

// On reports whether there is a token.
func (h *CodeHost) On() bool { return h.Token != "" }

func (h *CodeHost) codeHost() *CodeHost { return h }

// CodeHost returns the keys of a code host, or nil if the service's section does not embed them.
func (s Service) CodeHost() *CodeHost {
	if host, ok := s.Section.(interface{ codeHost() *CodeHost }); ok {
		return host.codeHost()
	}
	return nil
}

// Checker takes the problems of a [Section]. Each key is written as in the section's tags, or is
// empty for its whole block. The message then begins with the full key and its line.
type Checker struct {
	reader *reader
	block  string
}

func (c Checker) full(key string) string { return strings.TrimSuffix(c.block+"."+key, ".") }

// Fail keeps the config from loading. Its text should say what to do.
func (c Checker) Fail(key, format string, args ...any) { c.reader.fail(c.full(key), format, args...) }

// Warn tells the user of something that does not stop OpenSwarm.
func (c Checker) Warn(key, text string) { c.reader.warn(c.full(key), text) }

// URL fails for an address that secrets must not go to. It accepts an empty one.
func (c Checker) URL(key, address string) { c.reader.validateURL(c.full(key), address) }

// Path returns a path of the section as an absolute one. It may begin with ~, or be relative to the config's folder.
// The path need not exist. An empty one gives the config's folder, so skip a key that is not set.
func (c Checker) Path(key, path string) string {
	resolved, err := absolute(path, c.reader.dir)
	if err != nil {
		c.Fail(key, "%v", err)
	}
	return resolved
}

// IsWritten reports whether the file has the key, even with an empty value.
func (c Checker) IsWritten(key string) bool { return c.reader.lines[c.full(key)] != 0 }

// Env returns the process's environment together with the .env file.
func (c Checker) Env() Env { return c.reader.cfg.Env }

// SplitAtCommas takes "a, b" as two ids.
func SplitAtCommas(ids ...string) OneOrMany {
	return strings.Fields(strings.ReplaceAll(strings.Join(ids, " "), ",", " "))
}

// secretsOf returns the secrets in a section, which may be nil, by their keys.
func secretsOf(section Section) map[string]*Secret {
	secrets := map[string]*Secret{}
	if section != nil {
		collectSecrets(reflect.ValueOf(section).Elem(), "", secrets)
	}
	return secrets
}

func collectSecrets(value reflect.Value, key string, secrets map[string]*Secret) {
	switch {
	case value.Type() == reflect.TypeFor[Secret]():
		secrets[key], _ = reflect.TypeAssert[*Secret](value.Addr())
	case value.Kind() == reflect.Struct:
		for name, setting := range fieldsOf(value) {
			collectSecrets(setting.value, strings.TrimPrefix(key+"."+name, "."), secrets)
		}
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			collectSecrets(value.Index(i), fmt.Sprintf("%s[%d]", key, i), secrets)
		}
	}
}

// trimSecrets removes the space or line break that a pasted token often brings with it.
func (r *reader) trimSecrets() {
	for _, secret := range r.cfg.serviceSecrets() {
		*secret = Secret(strings.TrimSpace(string(*secret)))
	}
}

func (r *reader) validateServices() {
	for _, service := range r.cfg.Services {
		check := Checker{reader: r, block: service.block()}
		if service.Section != nil {
			service.Section.Validate(check)
		}
		if host := service.CodeHost(); host != nil {
			host.validateRepos(check)
		}
	}
}

var repositoryName = lazyregexp.New(`^[\w-]+/[\w.-]+$`)

func (h *CodeHost) validateRepos(check Checker) {
	for i, name := range h.Repos {
		if !repositoryName().MatchString(name) {
			check.Fail(fmt.Sprintf("repos[%d]", i), "%q is no repository; write it as owner/name", name)
		}
	}
	if h.Token == "" && len(h.Repos) > 0 {
		check.Warn("repos", check.full("token")+" is empty, so their CI is not watched")
	}
}
