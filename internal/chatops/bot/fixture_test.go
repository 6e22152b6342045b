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
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
	"go.uber.org/zap/zaptest/observer"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/bot"
	"github.com/openswarm/openswarm/internal/chatops/discord"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/codehost/github"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	fakekind "github.com/openswarm/openswarm/internal/fake/kind"
	"github.com/openswarm/openswarm/internal/integration"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/runtimes/command"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var alice = fakechat.User{ID: "1001", Name: "alice"}

// fixture is a bot on a fake chat service, over a real store, engine and control service.
type fixture struct {
	t    *testing.T
	fake fakechat.Server
	// discord is the same fake, if that is Discord.
	discord *fakediscord.Server
	// name, title and channelID are the service's.
	name, title, channelID string
	markup                 chatops.Markup
	logger                 *zap.Logger
	home                   string
	repo                   string
	config                 *config.Config
	store                  *store.Store
	engine                 *engine.Engine
	control                *control.Service
	bot                    *bot.Bot
	logs                   *observer.ObservedLogs
	logged                 chan struct{}
	// stopAtCommand has the bot stop, as in a crash, when it is next about to carry out a command.
	stopAtCommand atomic.Bool
	stop          context.CancelFunc
	// disconnect stops what connect has started.
	disconnect func()
}

// setup returns a bot on the in-memory chat, which alice and those with the role 77 may command.
func setup(t *testing.T) *fixture {
	t.Helper()
	memory := fakechat.NewMemory()
	return newFixture(t, memory, func(*zap.Logger) chatops.Transport { return memory.Transport() })
}

// setupDiscord is setup on the fake Discord.
func setupDiscord(t *testing.T, edits ...func(*discord.Options)) *fixture {
	t.Helper()
	fake := fakediscord.New(t)
	f := newFixture(t, fake, func(logger *zap.Logger) chatops.Transport {
		opts := discord.Options{Token: fake.Token, ChannelID: fake.ChannelID, APIURL: fake.URL, Logger: logger}
		for _, edit := range edits {
			edit(&opts)
		}
		transport, err := discord.New(opts)
		must(t, err)
		return transport
	}, fake.Token)
	f.discord = fake
	return f
}

// forEachService runs a test in which the transport has a large part on each fake.
func forEachService(t *testing.T, test func(t *testing.T, setup func(*testing.T) *fixture)) {
	t.Helper()
	onDiscord := func(t *testing.T) *fixture {
		t.Helper()
		return setupDiscord(t)
	}
	for name, setup := range map[string]func(*testing.T) *fixture{"memory": setup, "discord": onDiscord} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, setup)
		})
	}
}

func newFixture(
	t *testing.T, fake fakechat.Server, open func(*zap.Logger) chatops.Transport, tokens ...string,
) *fixture {
	t.Helper()
	f := &fixture{t: t, fake: fake, home: t.TempDir()}
	transport := open(f.newLogger())
	service := transport.Service()
	f.name, f.title, f.channelID, f.markup = service.Name, service.Title, service.ChannelID, transport
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	f.repo = filepath.Join(dir, "shop")
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	git := exec.CommandContext(t.Context(), "sh", "-c",
		"git init -qb main shop && git -C shop -c user.name=Test -c user.email=test@example.com commit -q "+
			"--allow-empty -m First")
	git.Dir, git.Env = dir, environ
	must(t, git.Run())

	file := filepath.Join(f.home, "config.yaml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `
adapter: command
adapters: {command: {argv: ["true"]}}
autonomous: {allowedProjects: [%q], pairMode: false, schedule: "0 3 * * *"}
`, f.repo), 0o600))
	// The engine queues reports for each chat service that is on, as one without a section always is.
	chat := integration.Spec{Name: f.name, Title: f.title}
	chat.OpenChat = func(integration.Deps) (chatops.Transport, chatops.Commanders, error) {
		return transport, chatops.Commanders{}, nil
	}
	integrations := []config.Integration{command.Spec(), chat}
	f.config, err = config.Location{Home: f.home, File: file, Environ: environ, Integrations: integrations}.Load()
	must(t, err)
	f.store, err = store.Open(t.Context(), f.home, store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, f.store.Close()) })

	secrets := redact.New(tokens...)
	f.engine = engine.New(f.store, f.home, secrets)
	noGitHub, err := github.NewClient(github.Options{Token: func() string { return "" }})
	must(t, err)
	f.control = control.New(f.store, f.engine, codehost.Hosts{noGitHub}, f.home, f.config)
	f.bot = bot.New(bot.Options{
		Transport: transport, Commanders: chatops.Commanders{Users: []string{alice.ID}, Roles: []string{"77"}},
		Control: f.control, Engine: f.engine, Store: f.store, Secrets: secrets, Logger: f.logger,
	})
	f.bot.SetEditInterval(10 * time.Millisecond)
	return f
}

func (f *fixture) newLogger() *zap.Logger {
	core, logs := observer.New(zap.InfoLevel)
	f.logged = make(chan struct{}, 1)
	f.logger = zap.New(core, zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == f.title+" command" && f.stopAtCommand.Swap(false) {
			f.stop()
		}
		select {
		case f.logged <- struct{}{}:
		default:
		}
		return nil
	}))
	f.logs = logs
	return f.logger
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
	f.stop = stop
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
	fakekind.Follow(f.config, func() flow.Flow { return steps })
	daemon, err := node.Join(f.t.Context(), f.engine, node.Options{
		Config: f.config, Logger: zaptest.NewLogger(f.t), Role: scheduler.Daemon,
	})
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, daemon.Leave()) })
	must(f.t, daemon.Adopt(f.t.Context()))
	f.background(func(ctx context.Context) {
		if err := daemon.Run(ctx); err != nil {
			f.t.Error(err)
		}
	})
	f.background(func(ctx context.Context) {
		daemon.Deliver(ctx, map[store.Destination]outbox.Sender{store.Destination(f.name): f.bot.Deliver})
	})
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
func (f *fixture) message(words string) fakechat.Message {
	f.t.Helper()
	has := func(m fakechat.Message) bool { return strings.Contains(m.Content, words) }
	f.fake.Await(f.t, words, func() bool { return slices.ContainsFunc(f.fake.Messages(), has) })
	messages := f.fake.Messages()
	return messages[slices.IndexFunc(messages, has)]
}

// card waits for T1's status message.
func (f *fixture) card() fakechat.Message {
	f.t.Helper()
	return f.message(f.markup.Bold("T1") + " · ")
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
		condition, err := f.store.Condition(f.t.Context(), chatops.ConnectionSubject(f.name))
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
