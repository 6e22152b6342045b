package conformance_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/agent"
)

// watchedProvider is a server of the test's own. It is also the node's proxy, so that no request can go further.
type watchedProvider struct {
	url   string
	asked *proc.Capture
}

func (b *bench) watchProvider() watchedProvider {
	asked := proc.NewCapture(1 << 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodConnect:
			for _, found := range madeUpKey.FindAllString(fmt.Sprint(r.Header), -1) {
				fmt.Fprintln(asked, found)
			}
		case strings.HasPrefix(r.UserAgent(), "Go-http-client"):
			fmt.Fprintln(asked, r.Host, "by the gateway")
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	b.t.Cleanup(server.Close)
	b.site.Env["HTTPS_PROXY"] = server.URL
	return watchedProvider{url: server.URL, asked: asked}
}

var (
	madeUpKey    = regexp.MustCompile(`made-up-secret-(\w+)`)
	placeOfURL   = regexp.MustCompile(`\bURL\b`)
	gatewayToken = regexp.MustCompile(`openswarm-call-\w+`)
)

func secret(name string) string { return "made-up-secret-" + name }

// secretsIn names those that a text has.
func secretsIn(text string) string {
	var names []string
	for _, found := range madeUpKey.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1])
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// routeCase is a user's set-up, in which URL stands for the provider's, and HOME in a variable for the home.
type routeCase struct {
	billing, model string
	named          []string
	env            config.Env
	home           files
	// gateway names the secrets that reach the provider through it, or else the host that it asks for.
	// inside names the secrets that the program can find, and hosts are some that it may reach by itself.
	gateway, inside, hosts string
}

// checkRoutes plays each case with env in the user's environment.
func checkRoutes(t *testing.T, s subject, env config.Env, cases map[string]routeCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newStandIn(t, s, s.samples.success)
			provider := b.watchProvider()
			b.site.Sandboxed, b.settings = true, config.AgentAdapter{Billing: c.billing, Env: c.named}
			delete(b.site.Env, s.keyVariable)
			for _, variables := range []config.Env{env, c.env} {
				for name, value := range variables {
					b.site.Env[name] = strings.NewReplacer("URL", provider.url, "HOME", b.home.Dir).Replace(value)
				}
			}
			for name, content := range c.home {
				b.home.Write(files{name: placeOfURL.ReplaceAllString(content, provider.url)})
			}
			var inside, hosts string
			run := b.site.Run
			b.site.Run = func(ctx context.Context, spec proc.Spec) error {
				inside, hosts = fmt.Sprint(
					spec.Argv,
					spec.Env,
					b.textIn(b.site.StateDir),
				), strings.Join(
					spec.Hosts,
					" ",
				)
				if token := gatewayToken.FindString(inside); token != "" {
					b.contains("what the program is given", inside, hosts) // which is then the gateway alone
					b.listModels(hosts, token)
				}
				return run(ctx, spec)
			}
			b.mustRun(agent.Request{Model: c.model})

			asked := provider.asked.String()
			host, _, _ := strings.Cut(asked, ":443 by the gateway")
			if got := cmp.Or(secretsIn(asked), host); got != c.gateway || secretsIn(inside) != c.inside {
				t.Errorf(
					"through the gateway %q and inside %q, want %q and %q",
					got,
					secretsIn(inside),
					c.gateway,
					c.inside,
				)
			}
			b.contains("the hosts", hosts, strings.Fields(strings.ReplaceAll(c.hosts, "URL", provider.url))...)
		})
	}
}

// listModels asks a gateway as a program would, below each base path that the cases have.
func (b *bench) listModels(origin, token string) {
	for _, path := range []string{"/v1/models", "/v1beta/models"} {
		request, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, origin+path, http.NoBody)
		if err != nil {
			b.t.Fatal(err)
		}
		request.Header.Set("X-Api-Key", token)
		reply, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			b.t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		_ = reply.Body.Close()
	}
}

func TestClaudesRoute(t *testing.T) {
	const account, anthropic = `{"oauthAccount":{"accountUuid":"1"}}`, "api.anthropic.com platform.claude.com"
	login := `{"claudeAiOauth":{"accessToken":"` + secret("login") + `"}}`
	keys, token := []string{
		"ANTHROPIC_API_KEY",
		"ANTHROPIC_AUTH_TOKEN",
	}, config.Env{
		"CLAUDE_CODE_OAUTH_TOKEN": secret("token"),
	}
	cloud := func(variables string) files { return files{".claude/settings.json": `{"env":{` + variables + `}}`} }
	checkRoutes(t, claude, config.Env{keys[0]: secret("key"), "ANTHROPIC_BASE_URL": "URL"}, map[string]routeCase{
		"never logged in":       {gateway: "key"},
		"Anthropic itself":      {env: config.Env{"ANTHROPIC_BASE_URL": ""}, gateway: "api.anthropic.com"},
		"api, though logged in": {billing: "api", env: token, gateway: "key"},
		"keys named, and copied": {
			named: append([]string{"COPY"}, keys...), gateway: "bearer key",
			env: config.Env{keys[1]: secret("bearer"), "COPY": "Bearer " + secret("key")},
		},
		"a key in a header": {
			named: []string{"ANTHROPIC_CUSTOM_HEADERS"}, gateway: "header key",
			env: config.Env{"ANTHROPIC_CUSTOM_HEADERS": "X-Team: ours\nX-Key: " + secret("header")},
		},
		"a base URL in its settings": {
			env: config.Env{"ANTHROPIC_BASE_URL": ""}, home: cloud(`"ANTHROPIC_BASE_URL":"URL"`), gateway: "key",
		},
		"a Console account": {
			env: config.Env{keys[0]: ""}, gateway: "console",
			home: files{".claude.json": `{"primaryApiKey":"` + secret("console") + `",` + account[1:]},
		},
		"logged out": {
			home: files{
				".claude.json":              `{"oauthAccount":null}`,
				".claude/.credentials.json": `{"mcpOAuth":{}}`,
			},
			gateway: "key",
		},
		"moved away from its login": {
			env: config.Env{
				"CLAUDE_CONFIG_DIR": "/nowhere",
			},
			home:    files{".claude/.credentials.json": login},
			gateway: "key",
		},
		"subscription, keys named": {
			billing: "subscription", named: keys, env: token, inside: "token", hosts: anthropic,
		},
		"a token": {env: token, inside: "token", hosts: anthropic + " URL"},
		"a login": {
			home: files{".claude/.credentials.json": login}, inside: "login", hosts: anthropic,
		},
		"an account": {home: files{".claude.json": account}, hosts: anthropic},
		"a moved login": {
			env: config.Env{
				"CLAUDE_CONFIG_DIR": "HOME/moved",
			},
			home:   files{"moved/.credentials.json": login},
			inside: "login",
		},
		"a moved account": {
			env: config.Env{
				"CLAUDE_CONFIG_DIR": "HOME/moved",
			},
			home:  files{"moved/.claude.json": account},
			hosts: anthropic,
		},
		"Bedrock": {
			home:  cloud(`"CLAUDE_CODE_USE_BEDROCK":1,"AWS_REGION":"eu-west-1"`),
			hosts: "bedrock-runtime.eu-west-1.amazonaws.com sts.eu-west-1.amazonaws.com",
		},
		"Vertex": {
			home:  cloud(`"CLAUDE_CODE_USE_VERTEX":"1","CLOUD_ML_REGION":"europe-west1"`),
			hosts: "europe-west1-aiplatform.googleapis.com oauth2.googleapis.com",
		},
		"Foundry": {
			home:  cloud(`"CLAUDE_CODE_USE_FOUNDRY":"true","ANTHROPIC_FOUNDRY_RESOURCE":"ours"`),
			hosts: "ours.services.ai.azure.com login.microsoftonline.com",
		},
	})
}

func TestCodexsRoute(t *testing.T) {
	const auth, settings = ".codex/auth.json", ".codex/config.toml"
	provider := func(keys string) string {
		return "model_provider = 'own'\nmodel_providers.own = {name = 'Own', base_url = 'URL/v1', " + keys + "}"
	}
	login := strings.NewReplacer(loginToken, secret("login"), "sk-stored-key", secret("stored")).
		Replace(codexLogin(time.Now()))
	other, withOther := []string{"OTHER"}, provider("env_key = 'OTHER'")
	env := config.Env{"OPENAI_API_KEY": secret("common"), "OTHER": secret("other"), "OPENAI_BASE_URL": "URL/v1"}
	checkRoutes(t, codex, env, map[string]routeCase{
		"OpenAI itself": {env: config.Env{"OPENAI_BASE_URL": ""}, gateway: "api.openai.com"},
		"logged in": {
			home: files{auth: login}, inside: "login", hosts: "chatgpt.com auth.openai.com URL",
		},
		"logged in elsewhere": {
			home: files{auth: login}, env: config.Env{"CODEX_HOME": "/nowhere"}, gateway: "common",
		},
		"Codex's own variable": {
			env: config.Env{"CODEX_API_KEY": secret("own")}, named: []string{"OPENAI_API_KEY"}, gateway: "own",
		},
		"a stored key": {
			billing: "api", home: files{auth: login}, env: config.Env{"OPENAI_API_KEY": ""}, gateway: "stored",
		},
		"a provider's key, not named": {home: files{settings: withOther}},
		"a provider with OpenAI's key": {
			home: files{settings: provider("env_key = 'OPENAI_API_KEY'")}, gateway: "common",
		},
		"a provider's key, and logged in": {
			home: files{settings: withOther, auth: login}, named: other, gateway: "other",
		},
		"a provider's key, subscription": {
			billing: "subscription", home: files{settings: withOther}, named: other,
		},
		"a provider's token and headers": {
			named: other, gateway: "bearer fixed other", home: files{settings: provider(
				"experimental_bearer_token = '" + secret("bearer") + "', http_headers = {A = '" + secret("fixed") +
					"'}, env_http_headers = {B = 'OTHER'}")},
		},
	})
}

func TestGeminisRoute(t *testing.T) {
	const auth, google = ".gemini/oauth_creds.json", "cloudcode-pa.googleapis.com oauth2.googleapis.com"
	login, noKey := `{"access_token":"`+secret("login")+`"}`, config.Env{"GEMINI_API_KEY": ""}
	licence := config.Env{"GOOGLE_CLOUD_PROJECT": "ours"}
	chose := func(auth string) string { return `{"security":{"auth":{"selectedType":"` + auth + `"}}}` }
	env := config.Env{
		"GEMINI_API_KEY":         secret("exported"),
		"GOOGLE_GEMINI_BASE_URL": "URL",
		"GOOGLE_VERTEX_BASE_URL": "URL",
	}
	checkRoutes(t, gemini, env, map[string]routeCase{
		"only a key": {named: []string{"GEMINI_API_KEY"}, gateway: "exported"},
		"Google itself": {
			env: config.Env{"GOOGLE_GEMINI_BASE_URL": ""}, gateway: "generativelanguage.googleapis.com",
		},
		"an individual's login and a key": {
			home: files{auth: login, settingsOfGemini: chose("oauth-personal")}, gateway: "exported",
		},
		"only an individual's login": {
			home: files{auth: login}, env: noKey, inside: "login", hosts: google,
		},
		"a licence": {
			home: files{auth: login}, env: licence, inside: "login", hosts: google,
		},
		"a licence, api billing": {
			billing: "api", home: files{auth: login}, env: licence, gateway: "exported",
		},
		"a licence, chose a key": {
			home: files{auth: login, settingsOfGemini: chose("gemini-api-key")}, env: licence, gateway: "exported",
		},
		"logged in elsewhere": {
			home: files{auth: login}, gateway: "exported",
			env: config.Env{"GEMINI_CLI_HOME": "/nowhere", "GOOGLE_CLOUD_PROJECT": "ours"},
		},
		"Vertex AI's key, from its .env": {gateway: "stored", home: files{
			".gemini/.env": "\ufeffGOOGLE_GENAI_USE_VERTEXAI=true\r\nGOOGLE_API_KEY=" +
				secret("stored") + "\r\nOTHER=" + secret("other"),
		}},
		"Vertex AI's service account": {
			home: files{settingsOfGemini: chose("vertex-ai")}, env: config.Env{"GOOGLE_CLOUD_LOCATION": "eu"},
			hosts: "aiplatform.eu.rep.googleapis.com oauth2.googleapis.com URL",
		},
	})
}

func TestCopilotsRoute(t *testing.T) {
	const github = "api.github.com *.githubcopilot.com"
	loggedIn := files{".copilot/config.json": strings.ReplaceAll(copilotLogin, "gho_login", secret("login"))}
	provider, token := config.Env{
		"COPILOT_PROVIDER_BASE_URL": "URL/v1",
	}, config.Env{
		"COPILOT_GITHUB_TOKEN": secret("token"),
	}
	with := func(env config.Env, name, value string) config.Env {
		env = maps.Clone(env)
		env[name] = value
		return env
	}
	checkRoutes(t, copilot, config.Env{copilot.keyVariable: secret("key")}, map[string]routeCase{
		"logged in":           {home: loggedIn, inside: "login", hosts: github},
		"logged in elsewhere": {home: loggedIn, env: config.Env{"COPILOT_HOME": "/nowhere"}},
		"a token":             {env: token, inside: "token", hosts: github},
		"a company's GitHub": {
			env: with(token, "GH_HOST", "ours.ghe.com"), inside: "token", hosts: "*.ours.ghe.com",
		},
		"a token, api billing": {
			billing: "api", env: with(token, "COPILOT_PROVIDER_BASE_URL", "URL"), gateway: "key",
		},
		"a provider, and logged in": {
			home: loggedIn, env: provider, named: []string{copilot.keyVariable}, gateway: "key",
		},
		"a provider's bearer token": {
			env: with(provider, "COPILOT_PROVIDER_BEARER_TOKEN", secret("bearer")), gateway: "bearer",
		},
		"a provider, a subscription": {billing: "subscription", home: loggedIn, env: provider, inside: "login"},
	})
}

func TestOpenClawsRoute(t *testing.T) {
	own := func(definition string) files {
		return files{settingsOfOpenClaw: "{agents: {defaults: {model: 'own/usual'}}, gateway: {auth: {token: '" +
			secret("gateway") + "'}}, models: {providers: {own: {" + definition + "}}}}"}
	}
	keyed := func(key string) files { return own("baseUrl: 'URL/v1', apiKey: " + key) }
	inline := "'" + secret("inline") + "'"
	env := config.Env{"OPENAI_API_KEY": secret("openai"), "GEMINI_API_KEY": secret("google"), "OWN_KEY": secret("own")}
	usual := openClaw
	usual.model = ""
	checkRoutes(t, usual, env, map[string]routeCase{
		"one that it brings along": {
			model: "google/pro", home: keyed(inline), gateway: "generativelanguage.googleapis.com",
		},
		"the user's model":    {home: keyed(inline), gateway: "inline"},
		"the user's provider": {model: "other", home: keyed(`'${OPENAI_API_KEY}'`), gateway: "openai"},
		"a named variable":    {home: keyed(`'${OWN_KEY}'`), named: []string{"OWN_KEY"}, gateway: "own"},
		"a reference":         {home: keyed(`{source: 'env', id: 'GEMINI_API_KEY'}`), gateway: "google"},
		"any variable":        {home: keyed(`'${OWN_KEY}'`)},
		"a command":           {home: keyed(`{source: 'exec', id: '` + secret("command") + `'}`)},
		"no address":          {home: own("apiKey: " + inline)},
		"a model's headers": {
			home: keyed(inline + ", models: [{id: 'usual', headers: {Key: " + inline + "}}]"), gateway: "inline",
		},
		"Bedrock": {
			home: own("api: 'bedrock-converse-stream'"), hosts: "bedrock-runtime.us-east-1.amazonaws.com",
		},
	})
}

func TestAnMCPServerCannotBringTheKeyIn(t *testing.T) {
	t.Parallel()
	b := newStandIn(t, claude, claude.samples.success)
	b.site.MCPServers = map[string]config.MCPServer{
		"ours": {Command: "server", Env: config.Env{"KEY": b.site.Env[claude.keyVariable]}},
	}
	b.mustFail(agent.Request{}, agent.MissingProgram, "MCP server ours")
}

// The stand-ins refresh an expired login as the programs do, with a token that works once.
func TestCallsOnAnExpiredLoginShareOneRefresh(t *testing.T) {
	t.Parallel()
	claudeLogin := func(token string, expiry time.Time) string {
		return fmt.Sprintf(`{"claudeAiOauth":{"refreshToken":%q,"expiresAt":%d}}`, token, expiry.UnixMilli())
	}
	for _, c := range []struct {
		subject
		usersFile, copied, expired, fresh string
	}{
		{
			claude, ".claude/.credentials.json", "$CLAUDE_CONFIG_DIR/.credentials.json",
			claudeLogin("first", time.Now()), claudeLogin("second", time.Now().Add(time.Hour)),
		},
		{
			codex, ".codex/auth.json", "$CODEX_HOME/auth.json",
			codexLogin(time.Now().AddDate(0, -1, 0)), strings.ReplaceAll(codexLogin(time.Now()), "first", "second"),
		},
	} {
		b := newStandIn(t, c.subject, sample{c.samples.success.stdout, fmt.Sprintf(
			`grep -q first "%s" || exit 0; mkdir "$records/refreshed" && echo '%s' >"%[1]s"`, c.copied, c.fresh)})
		b.site.Sandboxed = true
		b.home.Write(files{c.usersFile: c.expired})
		b.runAtOnce(3)
		b.contains("the user's login", b.home.Read(c.usersFile), "second")
	}
}

func TestALoginThatIsRenewedDuringACallPausesNothing(t *testing.T) {
	t.Parallel()
	refused := codex.samples.failures["a stale login"].sample
	b := newStandIn(t, codex, refused)
	login := codexLogin(time.Now())
	b.home.Write(files{".codex/auth.json": login})
	b.mustFail(agent.Request{}, agent.BadCredentials, "codex login")

	renewed := strings.ReplaceAll(login, "first", "second")
	b.play(sample{refused.stdout, "echo '" + renewed + `' >"$HOME/.codex/auth.json"; ` + refused.then})
	b.mustFail(agent.Request{}, agent.Outage, "renewed")
}
