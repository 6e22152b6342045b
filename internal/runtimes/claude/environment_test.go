package claude_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestEnvironmentIsAnAllowList(t *testing.T) {
	c := newFakeClaude(t, "", successLine)
	t.Setenv("INHERITED", "withheld")
	maps.Copy(c.env, config.Env{"GITHUB_TOKEN": "withheld", "ANTHROPIC_MODEL": "withheld", "NAMED": "yes", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"})
	c.settings.Env = []string{"NAMED"}
	c.mustRun(agent.Request{})

	env := c.recorded("env")
	for _, want := range []string{"NAMED=yes", "ANTHROPIC_BASE_URL=http://127.0.0.1:1", "HOME=" + c.env["HOME"], "CLAUDE_CODE_MAX_RETRIES=3", "DISABLE_AUTOUPDATER=1"} {
		if !slices.Contains(env, want) {
			t.Errorf("%q lacks %s", env, want)
		}
	}
	if strings.Contains(strings.Join(env, "\n"), "withheld") {
		t.Errorf("%q has a variable that is not allowed", env)
	}

	c.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
	c.mustRun(agent.Request{})
	if env := c.recorded("env"); !slices.Contains(env, "CLAUDE_CODE_MAX_RETRIES=0") {
		t.Errorf("%q lacks the user's number of retries", env)
	}
}

func TestBillingDecidesWhichCredentialsPass(t *testing.T) {
	const account = `{"oauthAccount":{"accountUuid":"1"}}`
	keys, token := []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}, []string{"CLAUDE_CODE_OAUTH_TOKEN"}
	for name, test := range map[string]struct {
		settings      config.AgentAdapter
		file, content string // in HOME
		configDir     string
		hasToken      bool
		want          []string
	}{
		"api, though logged in":        {settings: config.AgentAdapter{Billing: "api"}, hasToken: true, want: keys},
		"subscription":                 {settings: config.AgentAdapter{Billing: "subscription"}},
		"subscription, keys named":     {settings: config.AgentAdapter{Billing: "subscription", Env: keys}, hasToken: true, want: token},
		"unset, never logged in":       {want: keys},
		"unset, logged out":            {file: ".claude.json", content: `{"oauthAccount":null}`, want: keys},
		"unset, a token":               {hasToken: true, want: token},
		"unset, credentials":           {file: ".claude/.credentials.json"},
		"unset, an account":            {file: ".claude.json", content: account},
		"unset, moved credentials":     {configDir: "moved", file: "moved/.credentials.json"},
		"unset, a moved account":       {configDir: "moved", file: "moved/.claude.json", content: account},
		"unset, moved away from login": {configDir: "moved", file: ".claude/.credentials.json", want: keys},
	} {
		t.Run(name, func(t *testing.T) {
			c := newFakeClaude(t, "", successLine)
			c.settings = test.settings
			c.env[keys[0]], c.env[keys[1]] = "dummy", "dummy"
			if test.hasToken {
				c.env[token[0]] = "dummy"
			}
			if test.configDir != "" {
				c.env["CLAUDE_CONFIG_DIR"] = filepath.Join(c.env["HOME"], test.configDir)
			}
			if test.file != "" {
				writeFile(t, filepath.Join(c.env["HOME"], test.file), test.content)
			}
			c.mustRun(agent.Request{})

			env := c.recorded("env")
			got := slices.DeleteFunc(slices.Concat(keys, token), func(name string) bool { return !slices.Contains(env, name+"=dummy") })
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}
