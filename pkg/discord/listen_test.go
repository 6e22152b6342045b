package discord_test

import (
	"context"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

// listening is a call of Listen whose handlers record what they get. The command
// "echo" is answered with its arguments, "panic" panics, and "hang" blocks.
type listening struct {
	commands chan discord.Command
	health   chan *discord.Error
	result   chan error
	stop     context.CancelFunc
}

func listen(t *testing.T, client *discord.Client, edits ...func(*discord.Handlers)) *listening {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	l := &listening{commands: make(chan discord.Command, 500), health: make(chan *discord.Error, 500), result: make(chan error, 1), stop: stop}
	handlers := discord.Handlers{
		Commands: map[string]discord.Handler{
			"echo":  func(_ context.Context, c discord.Command) discord.Message { return discord.Message{Head: c.Args} },
			"panic": func(context.Context, discord.Command) discord.Message { panic("boom") },
			"hang": func(ctx context.Context, command discord.Command) discord.Message {
				l.commands <- command
				<-ctx.Done()
				return discord.Message{}
			},
		},
		Unknown: func(_ context.Context, command discord.Command) discord.Message {
			l.commands <- command
			return discord.Message{}
		},
		Health: func(_ context.Context, problem *discord.Error) { l.health <- problem },
	}
	for _, edit := range edits {
		edit(&handlers)
	}
	var running sync.WaitGroup
	running.Go(func() { l.result <- client.Listen(ctx, handlers) })
	t.Cleanup(running.Wait)
	return l
}

func (l *listening) awaitConnection(t *testing.T) {
	t.Helper()
	for problem := next(t, l.health); problem != nil; problem = next(t, l.health) {
		t.Log(problem)
	}
}

func (l *listening) awaitOutage(t *testing.T, mentions string) {
	t.Helper()
	for {
		if problem := next(t, l.health); problem != nil && strings.Contains(problem.Message, mentions) {
			_ = wantError(t, problem, discord.Outage, mentions)
			return
		}
	}
}

// wantCommands relies on their order: had another been handled, it would have come first.
func (l *listening) wantCommands(t *testing.T, names ...string) {
	t.Helper()
	for _, want := range names {
		if got := next(t, l.commands); got.Name != want {
			t.Fatalf("got the command %+v, want %s", got, want)
		}
	}
}

func (l *listening) wantPromptStop(t *testing.T) {
	t.Helper()
	began := time.Now()
	l.stop()
	if err := next(t, l.result); err != nil || time.Since(began) > 2*time.Second {
		t.Errorf("Listen returned %v after %s, want nil within 2s", err, time.Since(began))
	}
}

func connected(t *testing.T, fake *fakediscord.Server, edits ...func(*discord.Options)) *listening {
	t.Helper()
	l := listen(t, newClient(t, fake, edits...))
	l.awaitConnection(t)
	return l
}

func TestCommandSyntax(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	for _, chatter := range []string{"hello", "!", "!!!", "! status", "say !status", "!1"} {
		fake.Say(alice, chatter)
	}
	fake.Say(alice, " !ReSuMe\u00a0 T1  Two\nLines ")
	got := next(t, l.commands)
	if got.Name != "resume" || got.Args != "T1  Two\nLines" || got.UserID != alice.ID || got.UserName != "alice" {
		t.Errorf("got %+v", got)
	}
}

func TestWhoMayCommand(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	core, logs := observer.New(zap.InfoLevel)
	l := connected(t, fake, func(o *discord.Options) { o.AllowedRoles, o.Logger = []string{"77"}, zap.New(core) })

	fake.Say(fakediscord.User{ID: "2", Name: alice.ID, Roles: []string{"78", alice.ID}}, "!stranger")
	fake.Say(fakediscord.User{ID: "3", Roles: []string{"77"}, Bot: true}, "!bot")
	fake.SayIn("42", alice, "!elsewhere")
	fake.Say(fakediscord.User{ID: "4", Roles: []string{"76", "77"}}, "!role")
	fake.Say(alice, "!user")
	l.wantCommands(t, "role", "user")
	if got := logs.FilterMessageSnippet("allowedUsers").Len(); got != 1 {
		t.Errorf("logged %d ignored commands, want the stranger's", got)
	}
}

func TestTheBotNeverCommandsItself(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	if err := trySend(t.Context(), newClient(t, fake), discord.Message{Head: "hello"}, discord.Once{}); err != nil {
		t.Fatal(err)
	}
	l := connected(t, fake, func(o *discord.Options) { o.AllowedUsers = append(o.AllowedUsers, fake.Messages()[0].Author.ID) })
	fake.Say(alice, "!echo !loop")
	fake.Await(t, "the echo", func() bool { return len(fake.Messages()) == 2 })
	fake.Say(alice, "!last")
	l.wantCommands(t, "last")
}

func TestCommandsComeInOrderAndOnce(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	var names []string
	for i := range 200 {
		names = append(names, "c"+strconv.Itoa(i))
		fake.Say(alice, "!"+names[i])
	}
	fake.Repeat()
	fake.Say(alice, "!c0")
	fake.Say(alice, "!last")
	l.wantCommands(t, append(names, "c0", "last")...)
}

func TestAPanicIsContained(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	connected(t, fake)
	fake.Say(alice, "!panic")
	fake.Say(alice, "!echo alive")
	fake.Await(t, "two replies", func() bool { return len(fake.Messages()) == 2 })
	if got := fake.Messages(); !strings.Contains(got[0].Content, "fault") || got[1].Content != "alive" {
		t.Errorf("got %+v", got)
	}
}

func TestRepliesOutlastTroubleAndHoldUpNoCommand(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	release := make(chan struct{})
	var lost atomic.Bool
	fake.OnPost(func(post fakediscord.Post) fakediscord.Fate {
		if post.Applied && !lost.Swap(true) {
			select {
			case <-release:
			case <-t.Context().Done():
			}
			fake.RateLimitFor(600 * time.Millisecond)
			return fakediscord.HangUp
		}
		return fakediscord.Proceed
	})
	fake.Say(alice, "!echo one")
	fake.Say(alice, "!echo two")
	fake.Say(alice, "!urgent")
	l.wantCommands(t, "urgent")
	close(release)
	fake.Await(t, "two replies", func() bool { return len(fake.Messages()) == 2 })
	if got := fake.Messages(); got[0].Content != "one" || got[1].Content != "two" || fake.Counts().RateLimited > 1 {
		t.Errorf("got %+v after %+v, want each reply once and the limit heeded", got, fake.Counts())
	}
}

func TestASlowHandlerDoesNotBlockTheGateway(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	fake.Say(alice, "!hang")
	l.wantCommands(t, "hang")
	fake.Drop()
	l.awaitConnection(t)
	l.wantPromptStop(t)
}

func TestResumingLosesNoCommand(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault    func(*fakediscord.Server)
		mentions string
	}{
		"dropped": {(*fakediscord.Server).Drop, "cannot be reached"},
		"frozen":  {(*fakediscord.Server).Freeze, "heartbeats"},
		"closed":  {func(s *fakediscord.Server) { s.CloseWith(4000) }, "4000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			if name == "frozen" {
				fake.SetHeartbeatInterval(500 * time.Millisecond)
			}
			l := connected(t, fake)
			fake.Say(alice, "!before")
			l.wantCommands(t, "before")
			test.fault(fake)
			fake.Say(alice, "!meanwhile")
			l.awaitOutage(t, test.mentions)
			l.awaitConnection(t)
			fake.Say(alice, "!after")
			l.wantCommands(t, "meanwhile", "after")
			if got := fake.Counts(); got.Identifies != 1 {
				t.Errorf("got %+v, want the first session resumed", got)
			}
		})
	}
}

func TestAHealthyConnectionIsKept(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.SetHeartbeatInterval(time.Second)
	connected(t, fake)
	fake.Await(t, "three heartbeats", func() bool { return fake.Counts().Heartbeats >= 3 })
	if got := fake.Counts(); got.Connections != 1 {
		t.Errorf("got %+v, want one connection", got)
	}
}

func TestALostSessionIsReplaced(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fakediscord.Server){
		"forgotten": (*fakediscord.Server).ForgetSessions,
		"timed out": func(s *fakediscord.Server) { s.CloseWith(4009) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			l := connected(t, fake)
			fault(fake)
			l.awaitConnection(t)
			fake.Say(alice, "!after")
			l.wantCommands(t, "after")
			if got := fake.Counts(); got.Identifies != 2 {
				t.Errorf("got %+v, want a second session", got)
			}
		})
	}
}

func TestAGatewayThatMisbehavesAtFirstIsTriedAgain(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		greeting fakediscord.Greeting
		down     bool
		mentions string
	}{
		"down":              {down: true, mentions: "503"},
		"silent":            {greeting: fakediscord.Silent, mentions: "no session in time"},
		"never ready":       {greeting: fakediscord.NeverReady, mentions: "no session in time"},
		"asks to reconnect": {greeting: fakediscord.AskToReconnect, mentions: "new connection"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			fake.SetDown(test.down)
			fake.SetGreeting(test.greeting)
			client := newClient(t, fake)
			client.SetHandshakeTimeout(500 * time.Millisecond)
			l := listen(t, client)
			l.awaitOutage(t, test.mentions)
			fake.SetDown(false)
			fake.SetGreeting(fakediscord.Normal)
			l.awaitConnection(t)
			fake.Say(alice, "!after")
			l.wantCommands(t, "after")
		})
	}
}

func TestWhatNeedsAPersonIsNotRetried(t *testing.T) {
	t.Parallel()
	wantGivenUp := func(t *testing.T, fake *fakediscord.Server, l *listening, mentions string) {
		t.Helper()
		_ = wantError(t, next(t, l.result), discord.Misconfigured, mentions)
		_ = wantError(t, next(t, l.health), discord.Misconfigured, mentions)
		if got := fake.Counts(); got.Connections != 1 {
			t.Errorf("got %+v, want one connection", got)
		}
	}
	t.Run("bad token", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		wantGivenUp(t, fake, listen(t, newClient(t, fake, func(o *discord.Options) { o.Token = "wrong" })), "discord.token")
	})
	t.Run("missing intent", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		fake.RefuseIntent()
		wantGivenUp(t, fake, listen(t, newClient(t, fake)), "Message Content Intent")
	})
	for code, mentions := range map[int]string{4004: "discord.token", 4011: "4011", 4014: "Message Content Intent"} {
		t.Run("closed later with "+strconv.Itoa(code), func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			l := connected(t, fake)
			fake.CloseWith(code)
			wantGivenUp(t, fake, l, mentions)
		})
	}
}

func TestStoppingIsPrompt(t *testing.T) {
	t.Parallel()
	t.Run("frozen", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		l := connected(t, fake)
		fake.Freeze()
		l.wantPromptStop(t)
	})
	t.Run("awaiting hello", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		fake.SetGreeting(fakediscord.Silent)
		l := listen(t, newClient(t, fake))
		fake.Await(t, "a connection", func() bool { return fake.Counts().Connections == 1 })
		l.wantPromptStop(t)
	})
	t.Run("awaiting the upgrade", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		fake.SetGreeting(fakediscord.NeverUpgrade)
		l := listen(t, newClient(t, fake))
		fake.Await(t, "a connection", func() bool { return fake.Counts().Connections == 1 })
		l.wantPromptStop(t)
	})
	t.Run("awaiting the gateway's address", func(t *testing.T) {
		t.Parallel()
		mute, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer mute.Close()
		l := listen(t, newClient(t, fakediscord.New(t), func(o *discord.Options) { o.APIURL = "http://" + mute.Addr().String() }))
		conn, err := mute.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		l.wantPromptStop(t)
	})
	t.Run("with a reply that waits out a rate limit", func(t *testing.T) {
		t.Parallel()
		fake := fakediscord.New(t)
		l := connected(t, fake)
		fake.RateLimitFor(time.Hour)
		fake.Say(alice, "!echo late")
		fake.Await(t, "a 429", func() bool { return fake.Counts().RateLimited == 1 })
		l.wantPromptStop(t)
	})
}

func TestARefusedReplyIsNotMetWithSilence(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.OnPost(func(post fakediscord.Post) fakediscord.Fate {
		if post.Content == "a blocked word" {
			return fakediscord.Refuse
		}
		return fakediscord.Proceed
	})
	connected(t, fake)
	fake.Say(alice, "!echo a blocked word")
	fake.Say(alice, "!echo last")
	fake.Await(t, "a reply", func() bool { return len(fake.Messages()) > 0 })
	if got := fake.Messages()[0].Content; !strings.Contains(got, "was handled") || !strings.Contains(got, "automatic moderation") {
		t.Errorf("got %q, want to hear why the reply is missing", got)
	}
}
