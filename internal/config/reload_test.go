package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/config"
)

func TestWhichChangesNeedARestart(t *testing.T) {
	t.Parallel()
	const github = "github: {token: one, repos: a/b}"
	for _, c := range []struct{ before, after, want string }{
		{github, github + "\nautonomous: {maxAttempts: 9}", ""},
		{github, "github: {token: two, repos: c/d}", ""},
		{github, "", ""},
		{"", github, "github.token"},
		{github, "github: {token: one, apiUrl: 'https://git.example.com'}", "github.apiUrl"},
		{"linear: {apiKey: k, teamId: A}", "linear: {apiKey: k, teamId: B}", "linear"},
		{"", "discord: {token: t, channelId: 1}", "discord"},
		{"", "notifications: {webhookUrl: 'https://a.test', slackWebhookUrl: 'https://b.test'}", "notifications"},
		{"webhooks: {linearSecret: a}", "webhooks: {linearSecret: b}", "webhooks"},
		{"", "{adapters: {codex: {billing: api}}, log: {format: json}}", "adapters log"},
	} {
		f := newFolder(t)
		running, read := f.mustLoad(t, c.before), f.mustLoad(t, c.after)
		if got := strings.Join(read.KeepConnections(running), " "); got != c.want {
			t.Errorf("from %q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
		if left := read.KeepConnections(running); len(left) > 0 && c.want != "github.token" {
			t.Errorf("from %q to %q: %q are not as in the running config", c.before, c.after, left)
		}
	}
}

func TestACodeHostsTokenAndRepositoriesChangeWithAReload(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	running := f.mustLoad(t, "github: {token: one, repos: a/b}")
	for text, sameHost := range map[string]bool{
		"github: {token: two, repos: c/d}":                                    true,
		"github: {token: two, repos: c/d, apiUrl: 'https://git.example.com'}": false,
	} {
		read := f.mustLoad(t, text)
		if got := read.Service("github").SameHost(running.Service("github")); got != sameHost {
			t.Errorf("%s: SameHost is %t", text, got)
		}
		read.KeepConnections(running)
		if got := fmt.Sprint(*read.Service("github").CodeHost()); got != "{two [c/d]}" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestEveryServicesSecretsAreKnownWithoutWhatWasPastedAlong(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `
linear: {apiKey: " secret-1", teamId: ENG}
discord: {token: "secret-2\n", channelId: 1}
github: {token: "secret-3 "}
webhooks: {githubSecret: " secret-4", linearSecret: secret-5}
notifications: {slackWebhookUrl: "https://a.test/6 ", webhookUrl: "https://a.test/7"}`,
		"GH_TOKEN=secret-8", "CODEX_API_KEY=secret-9", "COPILOT_GITHUB_TOKEN=secret-3")
	for secret := range strings.FieldsSeq(`secret-1 secret-2 secret-3 secret-4 secret-5
		https://a.test/6 https://a.test/7 secret-8 secret-9`) {
		if !slices.Contains(cfg.Secrets(), secret) {
			t.Errorf("%s is not among %q", secret, cfg.Secrets())
		}
	}
	if got, want := cfg.AgentEnv(), (config.Env{"CODEX_API_KEY": "secret-9"}); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("agents may get %v, want %v", got, want)
	}
	if got := fmt.Sprint(cfg.ReportsTo(), cfg.Chats(), cfg.Operations.Notify); got != "[discord slack webhook] [discord]desktop" {
		t.Errorf("got the destinations %s", got)
	}
}
