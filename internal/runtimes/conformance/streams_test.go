package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/agent"
)

func TestReplyUsageAndProgress(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		got := b.mustRun(agent.Request{})
		if got.Text != "Done." || got.Model == "" || tokens(got.Usage) != sampleUsage || got.Usage.CostKnown != s.reportsCost || got.Session != "" {
			t.Errorf("got %+v, want Done. from a model for %+v, and no session", got, sampleUsage)
		}
		b.contains("the log", b.log.String(), "Done.")
		if s.showsTools {
			b.contains("the log", b.log.String(), "> ", "go test")
		}
	})
}

// watchingLog shows pieces as <piece>, and tools as [tool].
type watchingLog struct {
	io.Writer
	steps strings.Builder
}

func (l *watchingLog) Wrote(piece string) { l.steps.WriteString("<" + piece + ">") }
func (l *watchingLog) Used(tool string)   { l.steps.WriteString("[" + tool + "]") }

func TestAWatcherSeesPiecesAndTools(t *testing.T) {
	pieces := map[string]string{
		"claude":  `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":"text_delta","text":"Hm"}}}`,
		"copilot": `{"type":"assistant.message_delta","data":{"deltaContent":"Hm"}}`,
		"gemini":  `{"type":"message","role":"assistant","content":"Hm","delta":true}`,
	}
	forEach(t, func(t *testing.T, s subject) {
		played, log := s.samples.success, &watchingLog{Writer: io.Discard}
		piece, streams := pieces[s.adapter]
		played.stdout = piece + "\n" + played.stdout
		newStandIn(t, s, played).mustRun(agent.Request{Log: log})
		if steps := log.steps.String(); strings.HasPrefix(steps, "<Hm>") != streams || (s.showsTools && !strings.Contains(steps, "[")) {
			t.Errorf("got the steps %q", steps)
		}
	})
}

func TestFailures(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		unsampled := []agent.FailureKind{agent.RateLimited, agent.BadCredentials, agent.Outage, agent.UnknownModel, agent.FailedWork}
		if s.keepsSessions {
			unsampled = append(unsampled, agent.LostSession)
		}
		for name, want := range s.samples.failures {
			unsampled = slices.DeleteFunc(unsampled, func(kind agent.FailureKind) bool { return kind == want.kind })
			t.Run(name, func(t *testing.T) {
				var req agent.Request
				if want.kind == agent.LostSession {
					req = agent.Request{KeepSession: true, Session: "gone"}
				}
				if _, got := newStandIn(t, s, want.sample).mustFail(req, want.kind, want.words); !got.ResetAt.Equal(want.reset) {
					t.Errorf("ResetAt = %v, want %v", got.ResetAt, want.reset)
				}
			})
		}
		if len(unsampled) > 0 {
			t.Errorf("there is no sample of %v", unsampled)
		}
	})
}

func TestConversationContinues(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		session := b.mustRun(agent.Request{KeepSession: true}).Session
		if (session != "") != s.keepsSessions {
			t.Fatalf("the session is %q, though keepsSessions is %v", session, s.keepsSessions)
		} else if !s.keepsSessions {
			return
		}
		b.mustRun(agent.Request{KeepSession: true, Session: session})
		id, _, _ := strings.Cut(session, " ") // a runtime may keep notes after it
		b.contains("the command line", b.records.Read("args"), id)
	})
}

func TestLoginRefreshedInASandboxStaysValidOutside(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		if s.logIn == nil {
			t.Skip("the program has no login that the suite can make")
		}
		b := newStandIn(t, s, s.samples.success)
		s.logIn(b)
		b.site.Sandboxed = true
		b.play(sample{s.samples.success.stdout, fmt.Sprintf(`grep -rl %s '%s' | while read -r file; do
			sed s/%[1]s/refreshed-token/ "$file" >"$records/login"; mv "$records/login" "$file"; done`, loginToken, b.site.StateDir)})
		b.mustRun(agent.Request{})
		b.contains("the user's home", b.textIn(b.home.Dir), "refreshed-token")
		b.lacks("the user's home", b.textIn(b.home.Dir), loginToken)
	})
}

func TestFailuresOfTheProcess(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		for name, test := range map[string]struct {
			played sample
			req    agent.Request
			kind   agent.FailureKind
			words  string
		}{
			"no output":              {kind: agent.FailedWork, words: "without a result"},
			"killed":                 {played: sample{`{"type":"res`, "echo out of memory >&2; kill -9 $$"}, kind: agent.FailedWork, words: "out of memory"},
			"a success that exits 3": {played: sample{s.samples.success.stdout, "exit 3"}, kind: agent.FailedWork, words: "exit status 3"},
			"a broken launcher":      {played: sample{then: "exec ./gone"}, kind: agent.MissingProgram, words: "npm install"},
			"too long":               {sample{then: "exec sleep 600"}, agent.Request{Timeout: 100 * time.Millisecond}, agent.FailedWork, "timeoutMs"},
		} {
			t.Run(name, func(t *testing.T) { newStandIn(t, s, test.played).mustFail(test.req, test.kind, test.words) })
		}
		if s.showsTools { // a program that shows nothing as it works is always silent
			t.Run("silent", func(t *testing.T) {
				newStandIn(t, s, sample{then: "exec sleep 600"}).mustFail(agent.Request{Silence: 100 * time.Millisecond}, agent.FailedWork, "without output")
			})
		}
		t.Run("not installed", func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			newBench(t, s).mustFail(agent.Request{}, agent.MissingProgram, "npm install")
		})
	})
}

func TestReplyThatSpeaksOfFailureIsNone(t *testing.T) {
	const text = "Fixed the 429 rate limit, the 401 Unauthorized and the model that does not exist."
	forEach(t, func(t *testing.T, s subject) {
		if got := newStandIn(t, s, s.samples.reply(text)).mustRun(agent.Request{}); got.Text != text {
			t.Errorf("got %q, want %q", got.Text, text)
		}
	})
}

func TestCancelledCallReturnsTheCause(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, sample{then: "exec sleep 600"})
		shutdown := errors.New("shutdown")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, shutdown)
		defer cancel()
		if _, err := b.runAsIs(ctx, agent.Request{Model: s.model}); !errors.Is(err, shutdown) {
			t.Errorf("got %v, want the cause", err)
		}
	})
}

func TestLargePromptArrivesWhole(t *testing.T) {
	prompt := strings.Repeat("naïve $(prompt) ", 1<<16)
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		b.mustRun(agent.Request{Prompt: prompt})
		if got := b.records.Read("prompt"); !strings.Contains(got, prompt) {
			t.Errorf("got %d bytes that lack the %d that were sent", len(got), len(prompt))
		}
	})
}

func TestHugeOutputTakesBoundedMemory(t *testing.T) {
	const printed, allowed = 64 << 20, 20 << 20
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		var before, after runtime.MemStats
		run := b.site.Run
		b.site.Run = func(ctx context.Context, spec proc.Spec) error {
			runtime.GC()
			runtime.ReadMemStats(&before)
			piece := []byte(strings.Repeat("x", 32<<10))
			_, _ = spec.Stdout.Write([]byte(`{"type":"noise","text":"`))
			for range printed / len(piece) {
				_, _ = spec.Stdout.Write(piece)
			}
			runtime.GC()
			runtime.ReadMemStats(&after)
			_, _ = spec.Stdout.Write([]byte("\"}\n"))
			return run(ctx, spec)
		}
		if got := b.mustRun(agent.Request{}); got.Text != "Done." {
			t.Errorf("got %.100q, want the reply that follows the huge line", got.Text)
		}
		if held := int64(after.HeapAlloc) - int64(before.HeapAlloc); held > allowed {
			t.Errorf("holds %d MiB amid a line of %d MiB", held>>20, printed>>20)
		}
	})
}

func TestEscapedSecretIsHidden(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.reply(`It is pass\"wo\\rd.`))
		b.secrets.Add(`pass"wo\rd`)
		if got := b.mustRun(agent.Request{}); got.Text != "It is [redacted]." {
			t.Errorf("got %q, want the secret hidden", got.Text)
		}
		b.lacks("the log", b.log.String(), `wo\`)
	})
}

func TestEnvironmentIsAnAllowList(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		t.Setenv("INHERITED", "withheld")
		for _, other := range subjects {
			if other.keyVariable != s.keyVariable && s.adapter != "openclaw" { // it pays with any provider's key
				b.site.Env[other.keyVariable] = "withheld"
			}
		}
		maps.Copy(b.site.Env, config.Env{"GITHUB_TOKEN": "withheld", "GH_TOKEN": "withheld", "LINEAR_API_KEY": "withheld", "SSH_AUTH_SOCK": "withheld", "NAMED": "yes"})
		b.settings.Env = []string{"NAMED"}
		b.mustRun(agent.Request{})
		b.contains("the environment", b.records.Read("env"), "NAMED=yes")
		b.lacks("the environment", b.records.Read("env"), "withheld", fakemodel.APIKey)
	})
}

func TestSubscriptionIsNeverGivenAKey(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		b.settings = config.AgentAdapter{Billing: config.BillingSubscription, Env: []string{s.keyVariable}}
		// A runtime may see for itself that nobody is logged in.
		if _, err := b.run(agent.Request{}); err != nil {
			b.mustFail(agent.Request{}, agent.BadCredentials, "")
		}
		b.lacks("the environment", b.records.Read("env"), fakemodel.APIKey)
	})
}

func TestSecretsStayOffTheCommandLine(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		b := newStandIn(t, s, s.samples.success)
		b.site.MCPServers = map[string]config.MCPServer{
			"local":  {Command: "server", Env: config.Env{"TOKEN": "confidential"}},
			"remote": {URL: "http://127.0.0.1:1/mcp", Headers: config.Headers{"Authorization": "Bearer confidential"}},
		}
		b.mustRun(agent.Request{Prompt: "A confidential task."})
		b.lacks("the command line", b.records.Read("args"), "confidential", fakemodel.APIKey)
	})
}

func TestAKeyInTheUsersOwnFilesIsRedacted(t *testing.T) {
	t.Parallel()
	const key = "made-up-key-in-a-file"
	for name, test := range map[string]struct {
		subject
		home files
	}{
		"Gemini's .env":       {gemini, files{".gemini/.env": "GEMINI_API_KEY=" + key}},
		"OpenClaw's .env":     {openClaw, files{".openclaw/.env": "OPENAI_API_KEY=" + key}},
		"OpenClaw's settings": {openClaw, files{settingsOfOpenClaw: "{models: {providers: {openai: {apiKey: '" + key + "'}}}}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newStandIn(t, test.subject, test.samples.reply("The key is "+key))
			delete(b.site.Env, test.keyVariable)
			b.home.Write(test.home)
			said := b.mustRun(agent.Request{}).Text + b.log.String()
			b.contains("what it said", said, "The key is ")
			b.lacks("what it said", said, key)
		})
	}
}
