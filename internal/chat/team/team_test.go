package team_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/internal/config"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
)

type files = fakerepo.Files

// load reads a team from a folder that is also the user's home.
func load(t *testing.T, text string, others files, env config.Env) (*team.Team, error) {
	t.Helper()
	dir := fakerepo.At(t, fakerepo.TempDir(t))
	dir.Write(files{team.FileName: text, "agents/a/openclaw.json": "{}"})
	dir.Write(others)
	all := config.Env{"HOME": dir.Dir}
	maps.Copy(all, env)
	return team.Load(team.FileName, dir.Dir, all)
}

func mustLoad(t *testing.T, text string, others files, env config.Env) *team.Team {
	t.Helper()
	loaded, err := load(t, text, others, env)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func only(agent string) string { return `{"master": "a", "agents": {"a": ` + agent + `}}` }

func reach(t *team.Team) string {
	var lines []string
	for _, a := range t.Agents {
		lines = append(lines,
			strings.Join(strings.Fields(fmt.Sprint(a.Name, " ", a.Kind, " ", a.URL, " ", a.Target, " ", a.Model, " ",
				a.Token)), " "))
	}
	return strings.Join(lines, "\n")
}

func TestAConfigLoadsHoweverItIsSaved(t *testing.T) {
	const text = `{"$schema": "x", "master": "z", "timeout": 5000, "maxMentionDepth": 1, "maxHistoryChars": 9, "agents": {
		"z": {"label": "Zoë", "color": "pink", "url": "http://localhost:11434/v1", "model": "m", "token": "t", "future": 1},
		"a": {"label": "A", "color": "red", "workspace": "./agents/a", "url": "http://ignored", "model": "default"},
		"p": {"label": "P", "color": "blue", "port": 19002}}}`
	const want = "z url http://localhost:11434/v1 m t\na workspace openclaw\np gateway " +
		"http://127.0.0.1:19002/v1 openclaw"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		got := mustLoad(t, saved, nil, nil)
		if reach(got) != want || got.Label("z") != "Zoë" || got.Timeout != 5*time.Second || got.MaxMentionDepth != 1 ||
			got.MaxHistoryChars != 9 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "agents.z.future") {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAConfigWithASharedGatewayLoads(t *testing.T) {
	const agents = `"master": "a", "agents": {"a": {"agentId": "main", "workspace": "gone"}, "b": {"model": "x/y"}, "c": {"url": "https://elsewhere.example/v1"}}`
	own := files{".openclaw/openclaw.json": `{gateway: {port: 7000, auth: {token: "own"}}}`}
	for gateway, want := range map[string]string{
		``: "7000/v1 openclaw/main own",
		`"gateway": {"port": 8000, "token": "auto"},`:  "8000/v1 openclaw/main own",
		`"gateway": {"port": 8000, "token": "given"},`: "8000/v1 openclaw/main given",
	} {
		got := reach(mustLoad(t, "{"+gateway+agents+"}", own, nil))
		if !strings.Contains(got, want) || !strings.Contains(got, "openclaw/b x/y") ||
			!strings.HasSuffix(got, "c url https://elsewhere.example/v1") {
			t.Errorf("with %s got:\n%s", gateway, got)
		}
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"master\": \"a\",\n}": "line 3",
		"{\n“master”: 1}":          "line 2",
		"":                         "line 1",
		"[]":                       "write it as",
		`{"master": "a"}`:          "there are no agents",
		`{"master": "b", "agents": {"a": {}, "c": {}}}`:                 "set it to one of: a, c",
		`{"master": "a", "agents": {"a": {}, "a": {}}}`:                 "there twice",
		`{"master": "@a", "agents": {"@a": {}}}`:                        "cannot be mentioned",
		`{"master": "a", "sessionPrefix": "../x", "agents": {"a": {}}}`: "sessionPrefix",
		only(`"text"`):                                                 "as an object",
		only(`{"port": "80"}`):                                         "agents.a.port",
		only(`{"model": 4}`):                                           "agents.a.model",
		only(`{"url": "localhost:11434"}`):                             "whole address",
		only(`{"workspace": "nowhere"}`):                               "there is no openclaw.json",
		only(`{"adapter": "claude", "url": "http://localhost"}`):       "keep one",
		only(`{"systemPrompt": "` + strings.Repeat("x", 1<<20) + `"}`): "over the limit of 1 MiB",
	} {
		if _, err := load(t, text, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestABadOptionalValueGivesWayWithAWarning(t *testing.T) {
	got := mustLoad(t,
		`{"master": "a", "timeout": "5000", "maxMentionDepth": -1, "agents": {"a": {"url": "http://localhost", "color": "mauve"}}}`, nil, nil)
	warnings := strings.Join(got.Warnings, "\n")
	if got.Timeout != 2*time.Minute || got.MaxMentionDepth != 3 || len(got.Warnings) != 3 ||
		!strings.Contains(warnings, "use one of: indigo, green") {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnknownKeyIsNamedAndStopsNothing(t *testing.T) {
	got := mustLoad(t, `{"master": "a", "timout": 5, "gateway": {"prot": 1}, "Timeout": 7000,
		"agents": {"a": {"URL": "http://localhost", "colour": "red", "temperature\n": 1}}}`, nil, nil)
	want := []string{
		`swarm.config.json: unknown key "timout" is ignored; did you mean timeout?`,
		`swarm.config.json: unknown key "gateway.prot" is ignored; did you mean port?`,
		`swarm.config.json: unknown key "agents.a.colour" is ignored; did you mean color?`,
		`swarm.config.json: unknown key "agents.a.temperature\n" is ignored; the nearest of the keys here (label, `,
	}
	if !slices.EqualFunc(got.Warnings, want, strings.HasPrefix) || got.Timeout != 7*time.Second {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnknownKeyIsNamedBesideTheFaultThatItCauses(t *testing.T) {
	_, err := load(t, `{"master": "a", "agent": {"a": {"url": "http://localhost"}}}`, nil, nil)
	if want := `unknown key "agent" is ignored; did you mean agents?`; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestEachKeyGoesOnlyToItsOwnHost(t *testing.T) {
	env := config.Env{}
	for _, name := range append(team.ProviderVariables(), "OPENCLAW_GATEWAY_TOKEN") {
		env[name] = strings.Split(name, "_")[0]
	}
	for url, want := range map[string]string{
		"https://generativelanguage.googleapis.com/v1beta/openai": "GOOGLE",
		"https://api.openai.com/v1":                               "OPENAI",
		"https://API.OpenAI.com:443/v1":                           "OPENAI",
		"https://api.groq.com/openai/v1":                          "GROQ",
		"https://api.anthropic.com/v1":                            "ANTHROPIC",
		"https://api.together.xyz/v1":                             "TOGETHER",
		"https://api.fireworks.ai/inference/v1":                   "FIREWORKS",
		"https://api.deepseek.com/v1":                             "DEEPSEEK",
		"https://api.mistral.ai/v1":                               "MISTRAL",
		"http://localhost:18789/v1":                               "OPENCLAW",

		"http://localhost:11434/v1":                "",
		"http://other.example:18789/v1":            "",
		"http://api.openai.com/v1":                 "",
		"https://api.openai.com:8443/v1":           "",
		"https://api.openai.com.other.example/v1":  "",
		"https://api.openai.com@other.example/v1":  "",
		"https://other.example/api.openai.com/v1/": "",
	} {
		if got := mustLoad(t, only(`{"url": "`+url+`"}`), nil, env).Agents[0].Token; got != want {
			t.Errorf("%s gets %q, want %q", url, got, want)
		}
	}
}

func TestOnlyKeysAreTakenFromTheEnvFile(t *testing.T) {
	const text = "\ufeffexport OPENAI_API_KEY=\"one\"\r\n# " +
		"MISTRAL_API_KEY=no\r\n'GROQ_API_KEY=t$WO'\r\nPATH=/planted\r\nnot a \"variable\r\n" +
		"GOOGLE_API_KEY = three # mine\r\nDEEPSEEK_API_KEY=overruled\r\nTOGETHER_API_KEY= # optional"
	got := mustLoad(t, only(`{}`), files{".env": text}, config.Env{"DEEPSEEK_API_KEY": "four"}).Keys
	if want := "map[DEEPSEEK_API_KEY:four GOOGLE_API_KEY:three GROQ_API_KEY:t$WO OPENAI_API_KEY:one]"; fmt.Sprint(
		got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	_, err := load(t, only(`{}`), files{".env": "\nOPENAI_API_KEY=\"secret"}, nil)
	if err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want the line and not the key", err)
	}
}

func TestTrustIsNeededForWhatRunsHere(t *testing.T) {
	env := config.Env{"OPENCLAW_GATEWAY_TOKEN": "own"}
	for agents, needed := range map[string]bool{
		`"a": {"url": "https://other.example", "systemPrompt": "x"}`: false,
		`"a": {"agentId": "main", "label": "Run ./x.sh first."}`:     true,
		`"a": {"url": "http://localhost:18789/v1"}`:                  true,
		`"a": {"url": "http://localhost:11434/v1"}`:                  false,
		`"a": {"agentId": "main", "systemPrompt": "x"}`:              true,
		`"a": {"url": "https://other.example"}, "main": {}`:          true,
		`"a": {"workspace": "agents/a"}`:                             true,
		`"a": {"adapter": "claude"}`:                                 true,
	} {
		loaded, home := mustLoad(t, `{"master": "a", "agents": {`+agents+`}}`, nil, env), t.TempDir()
		if loaded.Trusted(home, "/repository") == needed {
			t.Errorf("%s: want trust to be needed: %v", agents, needed)
		}
		if err := loaded.Trust(home, "/repository"); err != nil || !loaded.Trusted(home, "/repository") {
			t.Errorf("%s: trust was not kept (%v)", agents, err)
		}
		loaded.Agents = append(loaded.Agents, team.Agent{Name: "new", Kind: team.KindAdapter})
		if loaded.Trusted(home, "/repository") {
			t.Errorf("%s: trust covers an agent that came later", agents)
		}
	}
}
