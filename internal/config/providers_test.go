package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhichProvidersOfAProgramAreBehindTheGateway(t *testing.T) {
	t.Parallel()
	environ := []string{
		"OPENAI_API_KEY=made-up",
		"XAI_API_KEY=made-up",
		"XAI_API_BASE=https://x.example.com",
		"OWN=made-up",
	}
	const own = `providers: {ours: {url: "https://llm.example.com", keyVariable: OPENAI_API_KEY, urlVariable: LLM}}`
	for keys, want := range map[string]string{
		"env: [OWN, ANTHROPIC_API_KEY]": "map[]",
		"env: [OPENAI_API_KEY]": "map[openai:{https://api.openai.com/v1 " +
			"OPENAI_API_KEY [OPENAI_BASE_URL OPENAI_API_BASE]}]",
		"env: [XAI_API_KEY]": "map[xai:{https://x.example.com " +
			"XAI_API_KEY [XAI_BASE_URL XAI_API_BASE]}]",
		"env: [OPENAI_API_KEY], direct: true": "map[]",
		"env: [OPENAI_API_KEY], " + own:       "map[ours:{https://llm.example.com OPENAI_API_KEY [LLM]}]",
	} {
		cfg := newFolder(t).mustLoad(t, "adapters: {command: {argv: [agent], "+keys+"}}", environ...)
		if got := fmt.Sprint(cfg.Adapters.Command.ProvidersIn(cfg.Env)); got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
		if got := cfg.CountsUsage("command"); got != (want != "map[]") {
			t.Errorf("%s: CountsUsage is %v", keys, got)
		}
	}
}

func TestAProviderThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	const variables = "keyVariable: OWN, urlVariable: LLM"
	for keys, want := range map[string]string{
		`providers: {ours: {url: "https://llm.example.com"}}`:                                  "urlVariable",
		`providers: {ours: {url: "http://llm.example.com", ` + variables + `}}`:                "plain http",
		`direct: true, providers: {ours: {url: "https://llm.example.com", ` + variables + `}}`: "remove them",
	} {
		_, err := newFolder(t).load("adapters: {command: {argv: [agent], "+keys+"}}", "OWN=made-up")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
