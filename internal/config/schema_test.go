package config_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"github.com/openswarm/openswarm/internal/config"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

func readSchema(t *testing.T) (schema *jsonschema.Schema, judge func(text string) error) {
	t.Helper()
	if err := json.Unmarshal(config.Schema(integrations), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return schema, func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		return resolved.Validate(document)
	}
}

func TestTheSchemaAndTheReaderAgree(t *testing.T) {
	t.Parallel()
	_, judge := readSchema(t)
	for text, valid := range map[string]bool{
		"":        true,
		"linear:": true,
		`autonomous: {maxAttempts: "${N:-2}", enabled: "${ON:-true}", rateLimit: {window: 1h30m}}`: true,
		"worker: {adapter: codex, timeoutMs: 0, fallback: {adapter: claude}}":                      true,
		"decomposition: {enabled: true}":                                                           true,
		"discord: {channelId: 12, allowedUsers: 3, allowedRoles: [4]}":                             true,
		"projects: [{path: dev/api, proof: required, budget: {dailyUsd: 2.5}}]":                    true,
		"pricing: {small: {input: 0, output: 1.5}}":                                                true,
		`sandbox: {mode: "${MODE:-off}"}`:                                                          true,

		"adaptor: claude":                         false,
		"log: {format: xml}":                      false,
		"adapter: clod":                           false,
		"worker: {mdl: x}":                        false,
		"sandbox: {mode: sometimes}":              false,
		"adapters: {codex: {billing: free}}":      false,
		"autonomous: {maxAttempts: 0}":            false,
		"autonomous: {maxAttempts: 2.5}":          false,
		"autonomous: {enabled: perhaps}":          false,
		"autonomous: {backoff: {max: 2 hours}}":   false,
		"projects: {path: dev/api}":               false,
		"mcpServers: {a: {command: b, args: no}}": false,
	} {
		_, loadErr := newFolder(t).load(text)
		if schemaErr := judge(text); (loadErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("%s: the reader says %v and the schema %v, want valid = %t", text, loadErr, schemaErr, valid)
		}
	}
}

func TestTheSchemaHasTheDefaultsAndTakesAllOfTheExample(t *testing.T) {
	t.Parallel()
	schema, judge := readSchema(t)
	limit := schema.Properties["autonomous"].Properties["rateLimit"].Properties
	if got := string(limit["window"].Default) + string(limit["maxTasks"].Default); got != `"5h"10` {
		t.Errorf("got the defaults %s", got)
	}
	example, err := os.ReadFile("../../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	commentedKey := regexp.MustCompile(`(?m)^( *)# ( *(- )?[a-z][\w-]*:( |$))`)
	modeline := regexp.MustCompile(`(?m)^# yaml-language-server.*`)
	if err := judge(commentedKey.ReplaceAllString(modeline.ReplaceAllString(string(example), ""), "$1$2")); err != nil {
		t.Error(err)
	}
}

func TestTheManualNamesEveryKey(t *testing.T) {
	t.Parallel()
	var manual strings.Builder
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		manual.WriteString(fakerepo.At(t, ".").Read(page))
	}
	for _, key := range regexp.MustCompile(`"(\w+)": \{\n`).FindAllStringSubmatch(string(config.Schema(integrations)), -1) {
		ofTheSchema := slices.Contains(strings.Fields("properties additionalProperties items definitions Role"), key[1])
		if text := manual.String(); !ofTheSchema && !strings.Contains(text, key[1]+"`") && !strings.Contains(text, key[1]+":") {
			t.Errorf("no page names the key %s", key[1])
		}
	}
}
