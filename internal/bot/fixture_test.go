package bot_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
	"go.uber.org/zap/zaptest/observer"

	"github.com/openswarm/openswarm/internal/bot"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var alice = fakediscord.User{ID: "1001", Name: "alice"}

// fixture is a bot on the fake Discord, over a real store, engine and control service.
type fixture struct {
	t       *testing.T
	fake    *fakediscord.Server
	home    string
	repo    string
	config  *config.Config
	store   *store.Store
	engine  *engine.Engine
	control *control.Service
	bot     *bot.Bot
	logs    *observer.ObservedLogs
	logged  chan struct{}
	// disconnect stops what connect has started.
	disconnect func()
}

func setup(t *testing.T, edits ...func(*config.Discord)) *fixture {
	t.Helper()
	f := &fixture{t: t, fake: fakediscord.New(t), home: t.TempDir()}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f.repo = filepath.Join(dir, "shop")
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	git := exec.CommandContext(t.Context(), "sh", "-c",
		"git init -qb main shop && git -C shop -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m First")
	git.Dir, git.Env = dir, environ
	must(t, git.Run())

	file := filepath.Join(f.home, "config.yaml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `
adapter: command
adapters: {command: {argv: ["true"]}}
discord: {token: %q, channelId: %q, apiUrl: %q, allowedUsers: [%q]}
autonomous: {allowedProjects: [%q], pairMode: false, schedule: "0 3 * * *"}
`, f.fake.Token, f.fake.ChannelID, f.fake.URL, alice.ID, f.repo), 0o600))
	f.config, err = config.Location{Home: f.home, File: file, Environ: environ}.Load()
	must(t, err)
	f.store, err = store.Open(t.Context(), f.home, store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, f.store.Close()) })

	secrets := redact.New(f.config.Secrets()...)
	f.engine = engine.New(f.store, f.home, secrets)
	f.control = control.New(f.store, f.engine, f.home, f.config)
	core, logs := observer.New(zap.InfoLevel)
	f.logged = make(chan struct{}, 1)
	logger := zap.New(core, zap.Hooks(func(zapcore.Entry) error {
		select {
		case f.logged <- struct{}{}:
		default:
		}
		return nil
	}))
	opts := bot.Options{Config: f.config.Discord, Control: f.control, Engine: f.engine, Store: f.store, Secrets: secrets, Logger: logger}
	for _, edit := range edits {
		edit(&opts.Config)
	}
	f.logs = logs
	f.bot, err = bot.New(opts)
	must(t, err)
	f.bot.SetEditInterval(10 * time.Millisecond)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// background runs something until the test ends.
func (f *fixture) background(run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(f.t.Context()) })
	f.t.Cleanup(running.Wait)
}

func (f *fixture) connect() *fixture {
	f.t.Helper()
	ctx, stop := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.bot.Run(ctx) })
	f.disconnect = func() {
		stop()
		running.Wait()
		f.fake.ForgetSessions()
	}
	f.t.Cleanup(f.disconnect)
	f.fake.Await(f.t, "the bot connect", f.fake.Connected)
	return f
}

// script is a flow of one stage.
type script func(context.Context, flow.Run) (flow.Outcome, error)

func (script) First() string { return "work" }

func (s script) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) { return s(ctx, run) }

// drive has a daemon's node run tasks by the script, and deliver their reports. It must come before connect.
func (f *fixture) drive(steps script) *fixture {
	f.t.Helper()
	noGitHub, err := github.NewClient("", func() string { return "" })
	must(f.t, err)
	node, err := f.engine.Join(engine.NodeOptions{
		Config: f.config, Logger: zaptest.NewLogger(f.t), Daemon: true, GitHub: noGitHub,
		Flow: func(engine.Assignment) flow.Flow { return steps },
	})
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, node.Leave()) })
	must(f.t, node.Adopt(f.t.Context()))
	f.background(func(ctx context.Context) {
		if err := node.Run(ctx); err != nil {
			f.t.Error(err)
		}
	})
	f.background(func(ctx context.Context) { node.Deliver(ctx, store.Discord, f.bot.Deliver) })
	return f
}

func (f *fixture) add(text task.Text) task.Task {
	f.t.Helper()
	added, err := f.control.Add(f.t.Context(), control.Work{Text: text, Path: f.repo})
	must(f.t, err)
	return added
}

// ask gives a command as alice and returns the reply. No report may be under way.
func (f *fixture) ask(command string) string {
	f.t.Helper()
	before := len(f.fake.Messages())
	f.fake.Say(alice, command)
	f.fake.Await(f.t, "a reply to "+command, func() bool { return len(f.fake.Messages()) > before })
	return f.fake.Messages()[before].Content
}

// message waits for the bot's first message with the given words.
func (f *fixture) message(words string) fakediscord.Message {
	f.t.Helper()
	has := func(m fakediscord.Message) bool { return strings.Contains(m.Content, words) }
	f.fake.Await(f.t, words, func() bool { return slices.ContainsFunc(f.fake.Messages(), has) })
	messages := f.fake.Messages()
	return messages[slices.IndexFunc(messages, has)]
}

// card waits for T1's status message.
func (f *fixture) card() fakediscord.Message {
	f.t.Helper()
	return f.message("**T1** · ")
}

func (f *fixture) status() control.Status {
	f.t.Helper()
	status, err := f.control.Status(f.t.Context())
	must(f.t, err)
	return status
}

func (f *fixture) wantStatus(id string, want task.Status) {
	f.t.Helper()
	got, err := f.control.Task(f.t.Context(), id)
	must(f.t, err)
	if got.Status != want {
		f.t.Fatalf("%s is %s, want %s", id, got.Status, want)
	}
}

// awaitProblem waits until the gateway's problem has the given code; "" means none.
func (f *fixture) awaitProblem(code task.ReasonCode) task.Reason {
	f.t.Helper()
	timeout := time.After(30 * time.Second)
	for {
		changed := f.engine.Changed()
		condition, err := f.store.Condition(f.t.Context(), "discord gateway")
		must(f.t, err)
		if condition.Code == code {
			return condition.Reason
		}
		select {
		case <-changed:
		case <-timeout:
			f.t.Fatalf("the gateway's problem is %+v, want %q", condition, code)
		}
	}
}

func (f *fixture) awaitLog(words string) {
	f.t.Helper()
	for timeout := time.After(30 * time.Second); f.logs.FilterMessageSnippet(words).Len() == 0; {
		select {
		case <-f.logged:
		case <-timeout:
			f.t.Fatalf("the log never had %q", words)
		}
	}
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantNone(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Errorf("%q should not be in:\n%s", part, got)
		}
	}
}
