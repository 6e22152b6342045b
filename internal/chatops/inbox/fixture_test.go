package inbox_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var alice = fakechat.User{ID: "1001", Name: "alice"}

// fixture is an inbox on the in-memory chat and a real store. As its handler it records each command, but
// answers "echo" with its arguments, panics at "panic" and blocks at "hang".
type fixture struct {
	*fakechat.Memory
	t       *testing.T
	opts    inbox.Options
	channel store.ChatChannel
	logs    *observer.ObservedLogs
	// thread is the bot's only thread, if it has one.
	thread   string
	commands chan inbox.Command
	health   chan *chatops.Error
	// stop ends what start has started, and waits for it.
	stop func()
}

func setup(t *testing.T) *fixture {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir(), store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	core, logs := observer.New(zap.InfoLevel)
	f := &fixture{Memory: fakechat.NewMemory(), t: t, logs: logs, commands: make(chan inbox.Command, 500)}
	f.opts = inbox.Options{
		Transport: f.Transport(), Commanders: chatops.Commanders{Users: []string{alice.ID}}, Handler: f,
		Menu:  []chatops.SlashCommand{{Name: "ping", Description: "Ping"}, {Name: "set mode", Description: "Set"}},
		Store: db, Secrets: redact.New("a-secret-token"), Logger: zap.New(core),
	}
	f.channel = inbox.ChannelOf(f.Transport().Service())
	return f
}

func (f *fixture) Handle(ctx context.Context, command inbox.Command) chatops.Message {
	switch command.Name {
	case "echo":
		return chatops.Message{Head: command.Args}
	case "panic":
		panic("boom")
	}
	f.commands <- command
	if command.Name == "hang" {
		<-ctx.Done()
	}
	return chatops.Message{}
}

func (f *fixture) OwnsThread(_ context.Context, id string) (bool, error) { return id == f.thread, nil }

func (f *fixture) ActiveThreads(context.Context) ([]string, error) {
	if f.thread == "" {
		return nil, nil
	}
	return []string{"a deleted one", f.thread}, nil
}

func (f *fixture) NoteHealth(_ context.Context, problem *chatops.Error) { f.health <- problem }

// start runs an inbox, as a new process would, and returns once it is connected.
func (f *fixture) start() *fixture {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	f.health = make(chan *chatops.Error, 500)
	var running sync.WaitGroup
	opts := f.opts
	running.Go(func() {
		if err := inbox.Run(ctx, opts); err != nil {
			f.t.Error(err)
		}
	})
	f.stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(f.stop)
	f.awaitConnection()
	return f
}

func (f *fixture) awaitConnection() {
	f.t.Helper()
	for problem := next(f.t, f.health); problem != nil; problem = next(f.t, f.health) {
		f.t.Log(problem)
	}
}

// withThread gives the bot a thread. It must come before start.
func (f *fixture) withThread() *fixture {
	f.t.Helper()
	post := chatops.Post{Message: chatops.Message{Head: "status", Buttons: []chatops.Button{{ID: "go:1", Label: "Go"}}}}
	id, err := f.Transport().Send(f.t.Context(), post)
	must(f.t, err)
	must(f.t, f.Transport().StartThread(f.t.Context(), id, "details"))
	f.thread = id
	return f
}

// longAgo has the bot last listen before anything was said.
func (f *fixture) longAgo() *fixture {
	f.t.Helper()
	f.write(func(tx *store.Tx) error { return tx.SaveBookmark(f.t.Context(), f.channel, 1) })
	return f
}

func (f *fixture) write(change func(*store.Tx) error) {
	f.t.Helper()
	must(f.t, f.opts.Store.Update(f.t.Context(), change))
}

// wantCommands relies on their order: had another been handled, it would have come first.
func (f *fixture) wantCommands(names ...string) {
	f.t.Helper()
	for _, want := range names {
		if got := next(f.t, f.commands); got.Name != want {
			f.t.Fatalf("got the command %+v, want %s", got, want)
		}
	}
}

func (f *fixture) awaitMessages(count int) []fakechat.Message {
	f.t.Helper()
	f.Await(f.t, "the bot's messages", func() bool { return len(f.Messages()) >= count })
	return f.Messages()
}

// settle returns once all that was said so far has been handled and answered. It adds one message of the bot's.
func (f *fixture) settle() {
	f.t.Helper()
	marker := "settled " + time.Now().String()
	f.Say(alice, "!echo "+marker)
	f.Await(f.t, marker, func() bool {
		messages := f.Messages()
		return len(messages) > 0 && messages[len(messages)-1].Content == marker
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func next[Item any](t *testing.T, from <-chan Item) Item {
	t.Helper()
	select {
	case item := <-from:
		return item
	case <-time.After(30 * time.Second):
		t.Fatal("nothing arrived in time")
		panic("unreachable")
	}
}

// awaitBookmarkPast polls, since to pass over a stranger's message has no other effect.
func (f *fixture) awaitBookmarkPast(position int64) {
	f.t.Helper()
	for timeout := time.After(30 * time.Second); ; {
		bookmark, err := f.opts.Store.Bookmark(f.t.Context(), f.channel)
		must(f.t, err)
		if bookmark > position {
			return
		}
		select {
		case <-time.After(time.Millisecond):
		case <-timeout:
			f.t.Fatal("the messages were never marked as read")
		}
	}
}
