package team

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/userfile"
)

const (
	maxPrefixBytes = 64

	defaultMentionDepth = 3
	defaultHistoryChars = 200_000
	defaultTimeoutMs    = 120_000
	// maxNumber keeps any setting from overflowing as a duration.
	maxNumber = 1 << 40
)

// document is the top level of the file. An optional value of the wrong type gives way to its default.
type document struct {
	Agents          json.RawMessage `json:"agents"`
	Master          string          `json:"master"`
	MaxMentionDepth json.RawMessage `json:"maxMentionDepth"`
	MaxHistoryChars json.RawMessage `json:"maxHistoryChars"`
	Timeout         json.RawMessage `json:"timeout"`
	SessionPrefix   json.RawMessage `json:"sessionPrefix"`
	Gateway         json.RawMessage `json:"gateway"`
}

// loader gathers a team, and all that is wrong with it.
type loader struct {
	team Team
	// dir is the current directory.
	dir      string
	env      config.Env
	gateway  sharedGateway
	problems []string
	// unknown names the keys that mean nothing. They stop no chat, since openswarm-cli's configs may have any.
	unknown []string
}

// Load reads the config at path, and the keys in env and dir's .env. Relative
// paths start at dir. Its error is a [*config.Error].
func Load(path, dir string, env config.Env) (*Team, error) {
	l := &loader{team: Team{Path: Locate(path, dir)}, dir: dir, env: env}
	doc, err := l.readDocument()
	if err != nil {
		return nil, &config.Error{Path: path, Problems: []string{err.Error()}}
	}
	l.team.Keys, err = readKeys(filepath.Join(dir, ".env"), env)
	if err != nil {
		return nil, &config.Error{Path: ".env", Problems: []string{err.Error()}}
	}
	l.readSettings(doc)
	l.readAgents(doc.Agents)
	if len(l.problems) == 0 {
		l.readMaster(doc.Master)
	}
	if len(l.problems) > 0 { // a misspelt key may be their cause
		return nil, &config.Error{Path: path, Problems: append(l.problems, l.unknown...)}
	}
	for _, note := range l.unknown {
		l.warn("%s: %s", path, note)
	}
	return &l.team, nil
}

// Locate returns the one name of a path that starts at dir, whichever links lead to it.
func Locate(path, dir string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func (l *loader) fail(format string, args ...any) {
	l.problems = append(l.problems, fmt.Sprintf(format, args...))
}

func (l *loader) warn(format string, args ...any) {
	l.team.Warnings = append(l.team.Warnings, fmt.Sprintf(format, args...))
}

func (l *loader) readDocument() (document, error) {
	var doc document
	path := l.team.Path
	if strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml") {
		return doc, errors.New("the chat's --config names a team's " + FileName +
			"; for the daemon's config, add a command, such as `start`, or set OPENSWARM_CONFIG")
	}
	text, err := userfile.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return doc, errors.New("there is no such file; write one with `openswarm init --chat`, " +
			"or name another with --config")
	} else if err != nil {
		return doc, err
	}
	err = userfile.DecodeJSON(text, &doc)
	if err != nil && json.Valid(text) { // The syntax is right, so the shape is wrong.
		return doc, errors.New(`write it as {"agents": {"NAME": {…}}, "master": "NAME"}`)
	}
	l.unknown = unknownKeys[document]("", text)
	return doc, err
}

func (l *loader) readSettings(doc document) {
	l.team.MaxMentionDepth = l.number("maxMentionDepth", doc.MaxMentionDepth, 0, defaultMentionDepth)
	l.team.MaxHistoryChars = l.number("maxHistoryChars", doc.MaxHistoryChars, 1, defaultHistoryChars)
	l.team.Timeout = time.Duration(l.number("timeout", doc.Timeout, 1, defaultTimeoutMs)) * time.Millisecond

	prefix := &l.team.SessionPrefix
	if doc.SessionPrefix != nil && json.Unmarshal(doc.SessionPrefix, prefix) != nil {
		l.warn("sessionPrefix is not text, so there is none; put it in quotes")
	}
	if len(*prefix) > maxPrefixBytes || strings.HasPrefix(*prefix, ".") || strings.ContainsAny(*prefix, `/\`) ||
		strings.ContainsFunc(*prefix, unicode.IsControl) {
		l.fail("sessionPrefix starts a file's name: give it up to %d characters, with no slash and no dot in front",
			maxPrefixBytes)
	}
	if doc.Gateway != nil && json.Unmarshal(doc.Gateway, &l.gateway) != nil {
		l.warn(`part of gateway is ignored; write it as {"port": 18789, "token": "auto"}`)
	}
	l.unknown = append(l.unknown, unknownKeys[sharedGateway]("gateway.", doc.Gateway)...)
}

func (l *loader) number(key string, raw json.RawMessage, least, fallback int) int {
	value := float64(fallback)
	if raw != nil && (json.Unmarshal(raw, &value) != nil || value < float64(least)) {
		l.warn("%s is %s, so %d is used; write a number from %d, without quotes", key, raw, fallback, least)
		return fallback
	}
	return int(min(value, maxNumber))
}

// readAgents goes by tokens, since a map would lose the order and hide a name that is given twice.
func (l *loader) readAgents(raw json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := decoder.Token(); opening != json.Delim('{') || !decoder.More() {
		l.fail(`there are no agents; write "agents": {"NAME": {"url": "…"}}`)
		return
	}
	for decoder.More() {
		key, _ := decoder.Token() // the whole file is valid JSON
		name, _ := key.(string)
		var object json.RawMessage
		_ = decoder.Decode(&object) // as above
		l.unknown = append(l.unknown, unknownKeys[entry]("agents."+name+".", object)...)
		var written entry
		if err := json.Unmarshal(object, &written); err != nil {
			l.failOnType(name, err)
			continue
		}
		if len(l.team.Agents) == MaxAgents {
			l.fail("there are more than %d agents; split the team", MaxAgents)
			return
		}
		if _, taken := l.team.Agent(name); taken {
			l.fail("agents.%s is there twice; rename or remove one", name)
		}
		l.team.Agents = append(l.team.Agents, l.agent(name, written))
	}
}

func (l *loader) failOnType(name string, err error) {
	switch wrong, _ := errors.AsType[*json.UnmarshalTypeError](err); {
	case wrong == nil || wrong.Field == "":
		l.fail(`agents.%s: write it as an object, such as {"url": "…"}`, name)
	case wrong.Field == "port":
		l.fail("agents.%s.port: write a number up to 65535, without quotes", name)
	default:
		l.fail("agents.%s.%s: write it as text in quotes", name, wrong.Field)
	}
}

func (l *loader) readMaster(name string) {
	l.team.Master = name
	if _, ok := l.team.Agent(name); !ok {
		l.fail("master is %q, which is no agent; set it to one of: %s", name, strings.Join(l.team.Names(), ", "))
	}
}
