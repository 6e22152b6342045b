package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/chatops/discord"
	"github.com/openswarm/openswarm/internal/config"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/tracker/linear"
)

// integrations is shared, so that two configs that were loaded with it can be equal.
var integrations = builtin.Integrations()

// folder holds a config, beside the repositories dev/api and dev/web.
type folder struct {
	fakerepo.Repo
}

func newFolder(t *testing.T) folder {
	t.Helper()
	f := folder{fakerepo.At(t, fakerepo.TempDir(t))}
	f.Write(fakerepo.Files{"dev/api/.git/HEAD": "", "dev/web/.git/HEAD": "", "dev/notes/todo": ""})
	return f
}

func (f folder) load(text string, environ ...string) (*config.Config, error) {
	f.Write(fakerepo.Files{"config.yaml": text})
	file := filepath.Join(f.Dir, "config.yaml")
	return config.Location{Home: f.Dir, File: file, Environ: environ, Integrations: integrations}.Load()
}

func (f folder) mustLoad(t *testing.T, text string, environ ...string) *config.Config {
	t.Helper()
	cfg, err := f.load(text, environ...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func linearOf(cfg *config.Config) *linear.Config   { return config.SectionOf[*linear.Config](cfg) }
func discordOf(cfg *config.Config) *discord.Config { return config.SectionOf[*discord.Config](cfg) }

func TestTheExampleShowsTheDefaults(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile("../../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	f := newFolder(t)
	got, want := f.mustLoad(t, string(example)), f.mustLoad(t, "{}")
	if !reflect.DeepEqual(got.ResolveRoles(config.Project{}, config.Choice{}), want.ResolveRoles(config.Project{}, config.Choice{})) {
		t.Error("the example's roles are not the defaults")
	}
	got.Autonomous.DefaultRoles = config.Roles{}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAFileLoadsHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const clean = "discord:\n  token: abc\n  channelId: \"123456789012345678\"\n  allowedUsers: [\"7\"]\n  allowedRoles: [8]\nautonomous:\n  autoApprove: true\n  maxAttempts: 2\n  rateLimit:\n    window: 1h\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	f := newFolder(t)
	want := f.mustLoad(t, clean)
	if !slices.Equal(discordOf(want).AllowedRoles, []string{"8"}) || want.Autonomous.RateLimit != (config.RateLimit{Window: time.Hour, MaxTasks: 10, MaxTasksPerProject: 6}) {
		t.Fatalf("got %+v, want the window changed and the rest kept", want.Autonomous.RateLimit)
	}
	for name, text := range map[string]string{
		"BOM":              "\uFEFF" + clean,
		"BOM and comment":  "\uFEFF# Mine\n" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           utf16,
		"one space":        strings.ReplaceAll(clean, "  ", " "),
		"document markers": "---\n" + clean + "---\n",
		"unquoted ids":     strings.ReplaceAll(clean, `"`, ""),
		"one, not a list":  strings.Replace(clean, `["7"]`, "7", 1),
		"yes and quotes":   strings.NewReplacer("true", "yes", ": 2", `: "2"`).Replace(clean),
		"empty blocks":     clean + "linear:\nprojects:\n",
		"a merge":          strings.Replace(clean, "autoApprove: true", "<<: {autoApprove: true, maxAttempts: 9}", 1),
	} {
		if got, err := f.load(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, err, want)
		}
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for text, want := range map[string]string{
		"autonomous:\n  maxAtempts: 2":                                                  "line 2: autonomous.maxAtempts: unknown key; did you mean maxAttempts?",
		"\n\nautonomus:\n  enabled: true":                                               "line 3: autonomus: unknown key; did you mean autonomous?",
		"projects: [{path: dev/api, proof: yes}]":                                       `"yes" is not one of: off, report, required`,
		"{decomposition: {plannerModel: a}, planner: {model: b}}":                       "planner.model sets the same thing",
		"autoApprove: true":                                                             "indent it under autonomous",
		"adapters: {openclaw: {billing: subscription}}":                                 "set it to api",
		"{projects: [{path: dev/api}], protectedPaths: '" + f.Dir + "/dev/api/deploy'}": "write /deploy",
		"web: {listen: 3847}":                                                           "want an address with a port",
		"web: {hosts: 'https://swarm.example.com'}":                                     "leave out the scheme",
		"operations: {notify: discord}":                                                 "set discord.token",
		"squads: {a: {read: nowhere}}":                                                  "squads.a.read[0]",
		"squads: {a: {env: 'A = b'}}":                                                   "NAME or NAME=value",
		"{github: {token: '${GITHUB_TOKEN}'}, squads: {a: {env: GITHUB_TOKEN}}}":        "one of OpenSwarm's own tokens",
		"web: {lisen: x}":                                                               "did you mean listen?",
		"autonomous: {schedule: 0 0 30 2 *}":                                            `line 1: autonomous.schedule: "0 0 30 2 *" is not a usable cron expression: it never fires`,
		"autonomous:\n  schedule: */15 * * * *":                                         "put quotes around",
		"autonomous:\n\tenabled: true":                                                  "line 2",
		"linear:\n  apiKey: ${NOT_SET}":                                                 "line 2: linear.apiKey: the variable NOT_SET is not set",
		"linear: {app: {clientId: a}}":                                                  "both clientId and clientSecret",
		"linear: {app: {clientId: a, clientSecret: b}}":                                 "teamId is missing",
		"linear: {allowedUsers: Ada}":                                                   "people can change their names",
		"linear: {apiKey: k}":                                                           "teamId is missing",
		"discord: {token: t}":                                                           "channelId is missing",
		"autonomous: {allowedProjects: [nowhere]}":                                      filepath.Join(f.Dir, "nowhere") + " does not exist",
		"projects: [{path: dev/notes}]":                                                 "not the root of a git repository",
		"projects: [{name: a}]":                                                         "path is missing",
		"projects: [{path: dev/api}, {path: dev/api/}]":                                 "same name or path",
		"autonomous: {maxAttempts: 0}":                                                  "want a whole number from 1",
		"autonomous: {maxAttempts: 2.5}":                                                "want a whole number from 1",
		"autonomous: {rateLimit: {window: 5}}":                                          "want a duration",
		"autonomous: {backoff: {max: -1h}}":                                             "want a duration",
		"autonomous: {enabled: maybe}":                                                  "want true or false",
		"autonomous: {budget: {dailyUsd: 0}}":                                           "want dollars above 0",
		"autonomous: {budget: {dailyUsd: $50}}":                                         "want dollars above 0",
		"autonomous: {budget: {dailyUsd: .nan}}":                                        "want dollars above 0",
		"pricing: {big: {input: 3}}":                                                    "pricing.big: set both input and output",
		"pricing: {big: {input: -3, output: 1}}":                                        "want a number",
		"autonomous: {timeWindow: {start: 22:00}}":                                      "set both start and end",
		"autonomous: {timeWindow: {start: 10pm, end: 6am}}":                             "want a time such as 22:00",
		"autonomous: {timeWindow: {days: [funday]}}":                                    "want days such as",
		"autonomous: {timeWindow: {days: mon, timezone: Mars}}":                         "is not a time zone",
		"autonomous: {digest: {schedule: daily}}":                                       "not a usable cron expression",
		"notifications: {webhookUrl: 'http://example.com'}":                             "loopback only",
		"autonomous: on":                                                                "want a block",
		"adapter: [claude]":                                                             "want text",
		"adapter: a\nadapter: b":                                                        "line 2: adapter: this key is also on line 1",
		"adapter: hal":                                                                  "use claude, codex, gemini, copilot, openclaw or command",
		"worker: {adapter: command}":                                                    "adapters.command.argv",
		"worker: {enabled: false}":                                                      "nothing gets done",
		"adapters: {command: {argv: my-agent --quiet}}":                                 "want a list",
		"adapters: {claude: {billing: free}}":                                           "subscription, api",
		"adapters: {command: {env: [GITHUB_TOKEN]}}":                                    "agents never get",
		"log: {format: xml}":                                                            "text, json",
		"retention: {logDays: 0}":                                                       "a whole number from 1",
		"github: {apiUrl: 'http://git.example.com'}":                                    "loopback only",
		"database: {url: 'mysql://db'}":                                                 "postgres://",
		"node: {maxConcurrentTasks: 0}":                                                 "a whole number from 1",
		"projects: [{url: app}]":                                                        "want an address",
		"projects: [{url: 'https://me:secret@example.com/app.git'}]":                    "password",
		"projects: [{url: 'https://example.com/app.git', path: .}]":                     "keep one",
		"projects: [{url: 'https://example.com/app.git', copy: .env}]":                  "no checkout",
		"sandbox: {mode: on}":                                                           "auto, required, off",
		"sandbox: {read: [nowhere]}":                                                    "sandbox.read[0]: " + filepath.Join(f.Dir, "nowhere") + " does not exist",
		"sandbox: {mode: off, testNetwork: false}":                                      "only the sandbox can close the network",
		"sandbox: {mode: off, network: closed}":                                         "only the sandbox can close the network",
		"sandbox: {allow: [a.test, github.com/acme]}":                                   `sandbox.allow[1]: "github.com/acme": only a whole host`,
		"sandbox: {web: true}":                                                          "list roles",
		"projects: [{path: dev/api, sandbox: {allow: 'db:99999'}}]":                     "projects[0].sandbox.allow[0]",
		"projects: [{path: dev/api, copy: ../web/.env}]":                                "is not inside the project",
		"worker: {fallback: {model: big}}":                                              "adapter is missing",
		"worker: {adapter: codex, fallback: {adapter: codex}}":                          "name another than the role's own",
		"worker: {mcpServers: docs}":                                                    `there is no server "docs"`,
		"mcpServers: {'a b': {command: sh}}":                                            "a server's name has",
		"mcpServers: {a: {}}":                                                           "set either command",
		"mcpServers: {a: {command: sh, headers: {X: y}}}":                               "headers with url",
		"mcpServers: {a: {url: 'http://example.com'}}":                                  "loopback only",
		"mcpServers: {a: {command: sh, env: {T: '${GITHUB_TOKEN}'}}}":                   "one of OpenSwarm's own tokens",
		"prProcessor: {scope: mine}":                                                    "own, all",
		"prProcessor: {cooldownHours: 0}":                                               "want hours above 0",
		"prProcessor: {schedule: hourly}":                                               "not a usable cron expression",
		"github: {repos: [https://github.com/acme/app]}":                                "write it as owner/name",
		"webhooks: {listen: ':3848'}":                                                   "githubSecret or linearSecret",
		"webhooks: {listen: ':3848', githubSecret: ' ', linearSecret: x}":               "webhooks.githubSecret: it is empty",
		"webhooks: {listen: 3848, githubSecret: x}":                                     "want an address with a port",
		"adapter: claude\n---\nadapter: claude":                                         "second document",
		"# " + strings.Repeat("x", 1<<20):                                               "over the limit of 1 MiB",
		"worker: {model: a}\nautonomous: {defaultRoles: {worker: {model: b}}}":          "line 2: autonomous.defaultRoles.worker.model: it is set in two places, here and on line 1",
	} {
		_, err := f.load(text, "GITHUB_TOKEN=ghp_example")
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want it to say %q", text, err, want)
		}
	}
}

func TestVariables(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.Write(fakerepo.Files{".env": "\uFEFFKEY='from: the # file'\r\nexport SLOTS=2\r\nTEAM=FILE\r\nEXTRA_TOKEN=extra-secret\r\nOTHER=x\r\n"})
	cfg := f.mustLoad(t, `
linear: {apiKey: "${KEY}", teamId: ["${TEAM}", "${SECOND:-OPS}"]}
adapters: {command: {argv: [./agent], env: [EXTRA_TOKEN]}}
autonomous: {maxConcurrentTasks: "${SLOTS}"}
projects: [{path: dev/api, test: 'echo $HOME $${LATER}'}]`, "TEAM=ENG", "PATH=/bin", "AWS_SECRET_ACCESS_KEY=aws")

	if linearOf(cfg).APIKey != "from: the # file" || !slices.Equal(linearOf(cfg).Teams, []string{"ENG", "OPS"}) || cfg.Autonomous.MaxConcurrentTasks != 2 {
		t.Errorf("got %+v and %d slots", linearOf(cfg), cfg.Autonomous.MaxConcurrentTasks)
	}
	if cfg.Projects[0].Test != "echo $HOME ${LATER}" || cfg.Adapters.Command.Argv[0] != filepath.Join(f.Dir, "agent") {
		t.Errorf("got %q and %q", cfg.Projects[0].Test, cfg.Adapters.Command.Argv)
	}
	if got, want := cfg.Env.ForChild("EXTRA_TOKEN"), []string{"PATH=/bin", "EXTRA_TOKEN=extra-secret"}; !slices.Equal(got, want) {
		t.Errorf("a child gets %q, want %q", got, want)
	}
	cfg.Env["COPILOT_GITHUB_TOKEN"] = string(linearOf(cfg).APIKey)
	if got, want := cfg.AgentEnv().ForChild("COPILOT_GITHUB_TOKEN"), []string{"PATH=/bin"}; !slices.Equal(got, want) {
		t.Errorf("an agent gets %q, want no token of ours", got)
	}
	if secrets := cfg.Secrets(); !slices.Contains(secrets, "extra-secret") || !slices.Contains(secrets, "from: the # file") {
		t.Errorf("the secrets are %q", secrets)
	}

	f.Write(fakerepo.Files{".env": `KEY="unclosed-secret`})
	if _, err := f.load(""); err == nil || strings.Contains(err.Error(), "unclosed-secret") || !strings.Contains(err.Error(), ".env") {
		t.Errorf("got %v, want an error that names .env and does not quote it", err)
	}
}

func TestKeysWithoutAnEffectWarn(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `
decomposition: {enabled: true}
draft: {enabled: false}
database: {url: ""}
tester: {model: haiku}`)
	warnings := strings.Join(cfg.Warnings, "\n")
	for _, key := range []string{"decomposition", "tester.model"} {
		if !strings.Contains(warnings, key+": has no effect") {
			t.Errorf("no warning about %s in:\n%s", key, warnings)
		}
	}
}

func TestKeysOfTheTypeScriptOpenSwarm(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	cfg := f.mustLoad(t, `
language: ko
agents: [{name: a, projectPath: dev/api, heartbeatInterval: 5}, {name: b, projectPath: dev/web, paused: true}]
autonomous:
  dailyTaskCap: 2
  maxConcurrentPerProject: 3
  workerTimeoutMs: 1000
  reviewerTimeoutMs: 0
  draftModel: small
  decomposition: {enabled: true, plannerTimeoutMs: 2000}
  budget: {perIssueUsd: 2, perProjectDailyUsd: 7}
  guards: {qualityGate: true}
  defaultRoles: {worker: {maxTurns: 9}}`)
	projects := cfg.AllowedProjects()
	if len(projects) != 1 || projects[0].Name != "api" {
		t.Fatalf("got the projects %+v, want only api", projects)
	}
	limits, roles := cfg.Limits(projects[0]), cfg.ResolveRoles(projects[0], config.Choice{})
	if limits.MaxTasksPerProject != 2 || limits.MaxConcurrentPerProject != 3 || roles.Worker.Timeout != time.Second || roles.Reviewer.Timeout == 0 || roles.Draft.Model != "small" ||
		!roles.Planner.Enabled || roles.Planner.Timeout != 2*time.Second {
		t.Errorf("got %+v and %+v", limits, roles)
	}
	if budget := projects[0].Budget; budget.PerTaskUSD != 2 || budget.DailyUSD != 7 {
		t.Errorf("got the budget %+v", budget)
	}
	if len(cfg.Warnings) != 1 || !strings.HasSuffix(cfg.Warnings[0], "language, autonomous.guards, autonomous.defaultRoles.worker.maxTurns") {
		t.Errorf("got the warnings %q, want one", cfg.Warnings)
	}
}

func TestAFullConfigOfTheTypeScriptOpenSwarmLoads(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/typescript.yaml")
	if err != nil {
		t.Fatal(err)
	}
	cfg := newFolder(t).mustLoad(t, string(text), "DISCORD_TOKEN=bot-token", "LINEAR_API_KEY=lin_api_1", "DISCORD_ALLOWED_USERS=11, 22,")
	roles := cfg.ResolveRoles(config.Project{}, config.Choice{})
	got := fmt.Sprint(linearOf(cfg).Teams, discordOf(cfg).AllowedUsers, roles.Worker.Adapter, roles.Worker.Timeout, roles.Reviewer.Adapter, roles.Reviewer.Timeout, len(cfg.AllowedProjects()))
	if want := "[ENG OPS] [11 22]codex30m0slmstudio2m0s 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	warnings := strings.Join(cfg.Warnings, "\n")
	if strings.Count(warnings, "have no effect here") != 1 || !strings.Contains(warnings, "autonomous.workerTimeoutMs") || !strings.Contains(warnings, "codex-responses is taken as codex") {
		t.Errorf("got the warnings:\n%s", warnings)
	}
	if err := cfg.CheckAdapter(roles.Reviewer.Adapter); err == nil || !strings.Contains(err.Error(), "only in the TypeScript OpenSwarm") {
		t.Errorf("a local Reviewer must not work through another provider, but got %v", err)
	}
}

func TestTheConfigsAllowedUsersOverruleTheVariable(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{"[]": "[]", "[33]": "[33]", `"${DISCORD_ALLOWED_USERS}"`: "[11 22]"} {
		cfg := newFolder(t).mustLoad(t, "discord: {allowedUsers: "+written+"}", "DISCORD_ALLOWED_USERS=11,22")
		if got := fmt.Sprint(discordOf(cfg).AllowedUsers); got != want {
			t.Errorf("%s allows %s, want %s", written, got, want)
		}
	}
}

func TestProjectsAreAllowedByResolvedPath(t *testing.T) {
	t.Parallel()
	f, outside := newFolder(t), newFolder(t)
	if err := errors.Join(os.Symlink(f.Dir+"/dev", f.Dir+"/link"), os.Symlink(outside.Dir+"/dev/api", f.Dir+"/dev/escape")); err != nil {
		t.Fatal(err)
	}
	cfg := f.mustLoad(t, `
autonomous: {allowedProjects: link, maxAttempts: 7}
projects: [{name: site, path: link/web, maxIterations: 2, maxConcurrentTasks: 1, rateLimit: {maxTasksPerProject: 3}}]`)
	f.Write(fakerepo.Files{"dev/later/.git": "", "dev-2/api/.git": ""})
	for path, want := range map[string]bool{"dev/api": true, "link/web": true, "dev/later": true, "dev/escape": false, "dev/../dev-2/api": false} {
		root, err := config.RepositoryAround(f.Dir + "/" + path)
		if err != nil || cfg.Allows(root) != want {
			t.Errorf("%s: allowed is not %t (%v)", path, want, err)
		}
	}
	site := cfg.AllowedProjects()[0]
	if limits := cfg.Limits(site); site.Name != "site" || site.MaxAttempts != 7 || site.MaxIterations != 2 || limits.MaxTasksPerProject != 3 || limits.MaxConcurrentPerProject != 1 {
		t.Errorf("got %+v", site)
	}
}

func TestAModelGoesOnlyToTheRuntimeThatItWasSetFor(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `
adapter: claude
adapters: {command: {argv: [agent]}}
worker: {model: sonnet, escalateModel: opus}
autonomous: {defaultRoles: {worker: {escalateAfterIteration: 2}, reviewer: {adapter: command, model: mine}}}
projects: [{path: dev/api, roles: {worker: {adapter: command}, reviewer: {escalateModel: bigger}}}]`)
	describe := func(project config.Project, choice config.Choice) string {
		roles := cfg.ResolveRoles(project, choice)
		if roles.Reviewer.EscalateAfter != 2 {
			t.Errorf("the Reviewer escalates after %d, want the Worker's 2", roles.Reviewer.EscalateAfter)
		}
		w, r := roles.Worker, roles.Reviewer
		return strings.Join([]string{w.Adapter, w.Model, w.EscalateModel, r.Adapter, r.Model, r.EscalateModel}, ",")
	}
	for got, want := range map[string]string{
		describe(config.Project{}, config.Choice{}):                               "claude,sonnet,opus,command,mine,",
		describe(cfg.Projects[0], config.Choice{}):                                "command,,,command,mine,bigger",
		describe(config.Project{}, config.Choice{Adapter: "command", Model: "m"}): "command,m,,command,mine,",
		describe(config.Project{}, config.Choice{Adapter: "claude"}):              "claude,sonnet,opus,claude,,",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPlainWordIsNoModelKeyAndADoubtfulSecret(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `projects: [{path: dev/api, test: "check ${DB_PASSWORD}"}]`, "DB_PASSWORD=postgres", "OPENAI_API_KEY=ollama")
	if secrets := cfg.Secrets(); slices.Contains(secrets, "ollama") || !slices.Contains(secrets, "postgres") {
		t.Errorf("the secrets are %q", secrets)
	}
	if len(cfg.Warnings) != 1 || !strings.HasPrefix(cfg.Warnings[0], "DB_PASSWORD: its value looks like a plain word") {
		t.Errorf("got the warnings %q", cfg.Warnings)
	}
}

func TestAProgramsArgumentsMayStartAtHome(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `{adapters: {command: {argv: [sh, ~/agent.sh, a/b]}}, mcpServers: {docs: {command: node, args: [~/server.js]}}}`)
	home, _ := os.UserHomeDir()
	got, want := slices.Concat(cfg.Adapters.Command.Argv, cfg.MCPServers["docs"].Args), []string{"sh", filepath.Join(home, "agent.sh"), "a/b", filepath.Join(home, "server.js")}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANameInPlaceOfADiscordIDWarns(t *testing.T) {
	t.Parallel()
	cfg := newFolder(t).mustLoad(t, `discord: {token: t, channelId: "#builds", allowedUsers: [1, alice, 2], allowedRoles: "3, 4"}`)
	if got := fmt.Sprint(len(cfg.Warnings), discordOf(cfg).AllowedRoles); got != "2 [3 4]" ||
		!strings.Contains(cfg.Warnings[0], "channelId: a name has no effect") || !strings.Contains(cfg.Warnings[1], "allowedUsers: a name has no effect") {
		t.Errorf("got %s and %q", got, cfg.Warnings)
	}
}

func TestAHugeTimeoutIsALongOne(t *testing.T) {
	t.Parallel()
	worker := newFolder(t).mustLoad(t, "worker: {timeoutMs: 9999999999999, silenceTimeoutMs: 9007199254740991}").ResolveRoles(config.Project{}, config.Choice{}).Worker
	if year := 365 * 24 * time.Hour; worker.Timeout < year || worker.Silence < year {
		t.Errorf("got %s and %s", worker.Timeout, worker.Silence)
	}
}

func TestWhichFoldersOpenCode(t *testing.T) {
	t.Parallel()
	dir := fakerepo.At(t, fakerepo.TempDir(t))
	dir.Write(fakerepo.Files{"src/host/acme/app/.git/HEAD": "", "src/host/acme/app/lib/a.go": "", "logs/a/b.log": "", "deep/a/b/c/d/x": ""})
	cfg := config.Config{Projects: []config.Project{{Path: filepath.Join(dir.Dir, "deep/a/b/c/d")}}}
	for path, want := range map[string]bool{"src": true, "src/host/acme/app/lib/a.go": true, "deep": true, "logs": false, "gone": false} {
		if got := cfg.OpensCode(filepath.Join(dir.Dir, path)); got != want {
			t.Errorf("%s: got %t, want %t", path, got, want)
		}
	}
}
