package conformance_test

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// patience is how long a call may take before a test gives up. It measures nothing.
const patience = 4 * time.Minute

type files = fakerepo.Files

// bench is one role of one task: a runtime with a worktree, a state folder and a user's home.
type bench struct {
	t              *testing.T
	subject        subject
	worktree, home fakerepo.Repo
	site           harness.Site
	settings       config.AgentAdapter
	secrets        *redact.Secrets
	log            *proc.Capture
	// records holds what a stand-in saw.
	records fakerepo.Repo
}

func newBench(t *testing.T, s subject) *bench {
	t.Helper()
	folder := func() fakerepo.Repo { return fakerepo.At(t, fakerepo.TempDir(t)) }
	b := &bench{t: t, subject: s, worktree: folder(), home: folder(), records: folder(), secrets: redact.New(), log: proc.NewCapture(1 << 16)}
	b.site = harness.Site{
		Run:      proc.NewRunner(filepath.Base(filepath.Dir(b.home.Dir)), b.secrets).Run,
		Secrets:  b.secrets,
		StateDir: folder().Dir,
		Env:      config.Env{"PATH": os.Getenv("PATH"), "HOME": b.home.Dir, s.keyVariable: fakemodel.APIKey},
	}
	return b
}

// newStandIn returns a bench on which a script plays the sample in place of the program.
func newStandIn(t *testing.T, s subject, played sample) *bench {
	t.Helper()
	b := newBench(t, s)
	b.play(played)
	run := b.site.Run
	b.site.Run = func(ctx context.Context, spec proc.Spec) error {
		spec.Argv = slices.Concat([]string{"sh", filepath.Join(b.records.Dir, "script")}, spec.Argv[1:])
		return run(ctx, spec)
	}
	return b
}

// play sets what the stand-in does from now on. Its commands may use the folder $records.
func (b *bench) play(played sample) {
	b.records.Write(files{"stdout": played.stdout + "\n", "script": `records=$(dirname "$0")
printf '%s\n' "$@" >"$records/args"; env >"$records/env"; cat >"$records/prompt"; cat "$records/stdout"
` + played.then})
}

// recorded returns the lines of what the stand-in saw: "args", "env" or "prompt".
func (b *bench) recorded(what string) []string { return strings.Split(b.records.Read(what), "\n") }

// runAsIs fills in only what no request can do without.
func (b *bench) runAsIs(ctx context.Context, req agent.Request) (agent.Result, error) {
	req.Dir, req.Prompt = b.worktree.Dir, cmp.Or(req.Prompt, "Do the task.")
	if req.Log == nil {
		req.Log = b.log
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cfg := config.Location{Integrations: builtin.Integrations()}.WithoutFiles()
	*cfg.Adapters.Agents[b.subject.adapter] = b.settings
	return runtimes.New(b.subject.adapter, cfg, b.site).Run(ctx, req)
}

func (b *bench) run(req agent.Request) (agent.Result, error) {
	req.Model, req.Role = cmp.Or(req.Model, b.subject.model), cmp.Or(req.Role, "worker")
	return b.runAsIs(b.t.Context(), req)
}

func (b *bench) mustRun(req agent.Request) agent.Result {
	b.t.Helper()
	result, err := b.run(req)
	if err != nil {
		b.t.Fatalf("%v\nlog:\n%s", err, b.log)
	}
	return result
}

// runAtOnce makes several calls of one user together, each with a state folder of its own. All must succeed.
func (b *bench) runAtOnce(calls int) {
	b.t.Helper()
	var running sync.WaitGroup
	for range calls {
		own := *b
		own.site.StateDir = fakerepo.TempDir(b.t)
		running.Go(func() {
			if _, err := own.run(agent.Request{}); err != nil {
				b.t.Errorf("%v\nlog:\n%s", err, b.log)
			}
		})
	}
	running.Wait()
}

// mustFail demands a failure of this kind whose message has the words.
func (b *bench) mustFail(req agent.Request, kind agent.FailureKind, words string) (agent.Result, agent.Failure) {
	b.t.Helper()
	result, err := b.run(req)
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, words) {
		b.t.Fatalf("got %#v, want a failure of kind %s that says %q; log:\n%s", err, kind, words, b.log)
	}
	return result, *failure
}

func (b *bench) contains(what, text string, want ...string) {
	b.t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			b.t.Errorf("%s lacks %q:\n%.4000s", what, part, text)
		}
	}
}

func (b *bench) lacks(what, text string, unwanted ...string) {
	b.t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			b.t.Errorf("%s has %q:\n%.4000s", what, part, text)
		}
	}
}

func (b *bench) filesIn(dir string) (names []string) {
	b.t.Helper()
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}); err != nil {
		b.t.Fatal(err)
	}
	return names
}

// textIn joins all the files in a folder.
func (b *bench) textIn(dir string) string {
	b.t.Helper()
	var text strings.Builder
	for _, name := range b.filesIn(dir) {
		text.WriteString(fakerepo.At(b.t, dir).Read(name))
	}
	return text.String()
}

// tokens leaves out the cost.
func tokens(usage agent.Usage) agent.Usage {
	return agent.Usage{InputTokens: usage.InputTokens, CachedTokens: usage.CachedTokens, OutputTokens: usage.OutputTokens}
}
