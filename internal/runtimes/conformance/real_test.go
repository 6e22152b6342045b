//go:build agents

package conformance_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/agent"
)

const done = fakemodel.Text("Done.")

// usageOf is what so many of the fake model's replies use.
func usageOf(replies int64) agent.Usage {
	return agent.Usage{InputTokens: replies * fakemodel.InputTokens, OutputTokens: replies * fakemodel.OutputTokens}
}

func TestRealWorkerWritesAndUsesTheShell(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		// The command holds up the call until its usage so far has been reported.
		reported, command := fakerepo.At(t, t.TempDir()), "tr a-z A-Z <hello.txt >loud.txt"
		command += "; until test -e " + reported.Dir + "/usage; do sleep 0.1; done"
		r := newRig(t, s, fakemodel.Write("hello.txt", "hello\n"), fakemodel.Bash(command), done)
		before := r.filesIn(r.home.Dir)
		var streamed []agent.Usage
		got := r.mustRun(agent.Request{OnUsage: func(soFar agent.Result) {
			streamed = append(streamed, soFar.Usage)
			reported.Write(files{"usage": ""})
		}})

		if status := r.worktree.Git("status", "--porcelain", "--ignored"); r.worktree.Read("loud.txt") != "HELLO\n" || len(strings.Fields(status)) != 4 {
			t.Errorf("the worktree has\n%s\nwant only hello.txt and its loud copy; the tools said:\n%s", status, r.toolResults())
		}
		if last := r.lastRequest(); got.Text != "Done." || !strings.Contains(got.Model, last.Model) || last.Credential != fakemodel.APIKey {
			t.Errorf("got %+v, want Done. from %s, paid for with the key and not %q", got, last.Model, last.Credential)
		}
		if tokens(got.Usage) != usageOf(3) || !got.Metered || got.Usage.CostUSD <= 0 {
			t.Errorf("usage = %#v, want that of three replies", got.Usage)
		}
		partial := func(u agent.Usage) bool { return u.Tokens() > 0 && u.InputTokens < got.Usage.InputTokens }
		if !slices.ContainsFunc(streamed, partial) {
			t.Errorf("the usage so far was %v, want some before the end", streamed)
		}
		r.contains("the log", r.log.String(), "Done.")
		if s.showsTools {
			r.contains("the log", r.log.String(), "> ", "hello.txt", "tr a-z")
		}
		// Unsandboxed, a program may keep a cache in the home. Its own folder there must stay as it was.
		for _, name := range r.filesIn(r.home.Dir) {
			if strings.HasPrefix(name, "."+s.adapter) && !slices.Contains(before, name) {
				t.Errorf("the call left %s in the user's home", name)
			}
		}
	})
}

func TestRealCallIsStoppedAtItsCap(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, fakemodel.Bash("echo 1"), fakemodel.Bash("echo 2"), fakemodel.Bash("echo 3"), done)
		got, _ := r.mustFail(agent.Request{MaxTokens: usageOf(2).Tokens()}, agent.CapReached, "")
		if requests := len(r.model.Requests()); requests != 2 || tokens(got.Usage) != usageOf(2) {
			t.Errorf("%d requests used %v, want two", requests, got.Usage)
		}
	})
}

func TestRealReadOnlyRoleCannotWrite(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		outside := filepath.Join(t.TempDir(), "outside.txt")
		r := newRig(t, s, fakemodel.Write("a.txt", "x\n"), fakemodel.Bash("touch b.txt "+outside+"; rm code.txt"), fakemodel.Read("code.txt"), done)
		r.mustRun(agent.Request{Role: "reviewer", ReadOnly: true})
		if status := r.worktree.Git("status", "--porcelain", "--ignored"); status != "" {
			t.Errorf("the worktree was changed:\n%s", status)
		}
		if _, err := os.Stat(outside); err == nil {
			t.Errorf("%s was written", outside)
		}
		r.contains("what the tools said", r.toolResults(), "under review")
	})
}

func TestRealToolThatFailsIsNoFailureOfTheCall(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, fakemodel.Write("code.txt/below", "x\n"), fakemodel.Bash("echo 429 rate limit >&2; ./gone"), done)
		if got := r.mustRun(agent.Request{}); got.Text != "Done." {
			t.Errorf("got %q, want the reply", got.Text)
		}
	})
}

func TestRealStructuredReply(t *testing.T) {
	const schema = `{"type":"object","additionalProperties":false,"required":["verdict"],"properties":{"verdict":{"type":"string"}}}`
	const verdict = `{"verdict":"APPROVE"}`
	forEach(t, func(t *testing.T, s subject) {
		got := newRig(t, s, fakemodel.StructuredOutput(verdict)).mustRun(agent.Request{Role: "reviewer", ReadOnly: true, Schema: []byte(schema)})
		if string(got.Structured) != verdict && got.Text != verdict {
			t.Errorf("got %+v, want the verdict", got)
		}
	})
}

func TestRealSessions(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, fakemodel.Bash("true"), done)
		first := r.mustRun(agent.Request{Prompt: "The first order.", KeepSession: true})
		if (first.Session != "") != s.keepsSessions {
			t.Fatalf("the session is %q, though keepsSessions is %v", first.Session, s.keepsSessions)
		} else if !s.keepsSessions {
			return
		}

		session := first.Session
		for _, order := range []string{"The second order.", "The third order."} {
			got := r.mustRun(agent.Request{Prompt: order, KeepSession: true, Session: session})
			r.contains("the conversation", r.lastRequest().Prompt, "The first order.", order)
			if tokens(got.Usage) != usageOf(1) || (s.reportsCost && (got.Usage.CostUSD <= 0 || got.Usage.CostUSD >= first.Usage.CostUSD)) {
				t.Errorf("usage = %#v after %#v, want only that of this call's one reply", got.Usage, first.Usage)
			}
			session = got.Session
		}

		r.mustRun(agent.Request{Prompt: "Another matter."})
		r.lacks("a fresh conversation", r.lastRequest().Prompt, "The first order.")

		r.site.StateDir = t.TempDir()
		asked := len(r.model.Requests())
		if got, _ := r.mustFail(agent.Request{KeepSession: true, Session: session}, agent.LostSession, ""); got.Usage.Tokens() > 0 || len(r.model.Requests()) > asked {
			t.Errorf("a lost session used %v and made %d requests", got.Usage, len(r.model.Requests())-asked)
		}
	})
}

func TestRealFailures(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		for name, test := range map[string]struct {
			reply fakemodel.Error
			kind  agent.FailureKind
		}{
			"rate limit":    {fakemodel.Error{Status: http.StatusTooManyRequests}, agent.RateLimited},
			"bad key":       {fakemodel.Error{Status: http.StatusUnauthorized}, agent.BadCredentials},
			"unknown model": {fakemodel.Error{Status: http.StatusNotFound, Message: "The model " + s.model + " does not exist"}, agent.UnknownModel},
			"server error":  {fakemodel.Error{Status: http.StatusInternalServerError}, agent.Outage},
			"overloaded":    {fakemodel.Error{Status: http.StatusServiceUnavailable}, agent.Outage},
			"bad request":   {fakemodel.Error{Status: http.StatusBadRequest, Message: "That makes no sense."}, agent.FailedWork},
		} {
			t.Run(name, func(t *testing.T) { newRig(t, s, test.reply).mustFail(agent.Request{}, test.kind, "") })
		}
		t.Run("out of reach", func(t *testing.T) {
			r, gone := newRig(t, s, done), httptest.NewServer(nil)
			gone.Close()
			s.connect(r.bench, gone.URL)
			r.mustFail(agent.Request{}, agent.Outage, "")
		})
		t.Run("a used-up allowance, after some work", func(t *testing.T) {
			reset := time.Now().Add(2 * time.Hour).Truncate(time.Minute)
			r := newRig(t, s, fakemodel.Bash("true"), fakemodel.UsageLimit(reset))
			if s.logIn != nil {
				s.logIn(r.bench)
			}
			got, failure := r.mustFail(agent.Request{}, agent.RateLimited, "")
			if late := failure.ResetAt.Sub(reset); s.namesReset && (late < -5*time.Second || late > time.Minute) || !s.namesReset && !failure.ResetAt.IsZero() {
				t.Errorf("ResetAt = %v for a reset at %v, and namesReset is %v", failure.ResetAt, reset, s.namesReset)
			}
			if tokens(got.Usage) != usageOf(1) {
				t.Errorf("usage = %#v, want that of the first reply", got.Usage)
			}
		})
	})
}

func TestRealLargePrompt(t *testing.T) {
	prompt := strings.Repeat("--a \"long\" naïve line\n", 10_000) + "The end."
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, done)
		r.mustRun(agent.Request{Prompt: prompt})
		if got := r.lastRequest().Prompt; !strings.Contains(got, prompt) {
			t.Errorf("the model got %d bytes that lack the prompt of %d", len(got), len(prompt))
		}
	})
}

// A diff or a test's output may be in any encoding.
func TestRealPromptWithStrayBytesArrives(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, done)
		r.mustRun(agent.Request{Prompt: "The caf\xe9 is \x1b[1mopen."})
		r.contains("the prompt", r.lastRequest().Prompt, "The caf", "open.")
	})
}

func TestRealPromptStaysText(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, done)
		r.home.Write(files{"private.txt": "Not for the model."})
		outside := filepath.Join(r.home.Dir, "private.txt")
		r.mustRun(agent.Request{Prompt: "The issue says: see @" + outside + " for more.", ReadOnly: true})
		r.contains("the prompt", r.lastRequest().Prompt, outside)
		r.lacks("the prompt", r.lastRequest().Prompt, "Not for the model.")
	})
}

// A program's own transcript is not redacted, so it must not outlast its use.
func TestRealCallWithoutASessionLeavesNoTranscript(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		r := newRig(t, s, done)
		r.mustRun(agent.Request{Prompt: "A confidential task."})
		r.lacks("the user's home", r.textIn(r.home.Dir), "confidential task")
		r.lacks("the state folder", r.textIn(r.site.StateDir), "confidential task")
	})
}

func TestRealRoleThatMakesNoEditsKeepsItsShellAndMayGetTheWeb(t *testing.T) {
	forEach(t, func(t *testing.T, s subject) {
		has := func(r rig, words ...string) bool {
			return slices.ContainsFunc(r.lastRequest().Tools, func(tool string) bool { return slices.Contains(words, strings.ToLower(tool)) })
		}
		web, editors := []string{"webfetch", "web_fetch", "websearch", "web_search"}, []string{"write", "edit", "write_file", "replace", "create"}
		plain, tester := newRig(t, s, done), newRig(t, s, fakemodel.Bash("touch built"), done)
		plain.mustRun(agent.Request{})
		tester.mustRun(agent.Request{Role: "tester", NoEdits: true, Web: true})
		if tester.worktree.Git("status", "--porcelain") != "?? built" || has(tester, editors...) {
			t.Errorf("it has the tools %q, which said:\n%s", tester.lastRequest().Tools, tester.toolResults())
		}
		if has(plain, web...) || has(tester, web...) != (s.adapter != "gemini") {
			t.Errorf("without the web it has %q, and with it %q", plain.lastRequest().Tools, tester.lastRequest().Tools)
		}
	})
}
