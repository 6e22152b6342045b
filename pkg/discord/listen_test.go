package discord_test

import (
	"context"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

// listening is a call of Listen whose handlers record what they get.
type listening struct {
	applicationIDs chan string
	messages       chan discord.ChannelMessage
	interactions   chan *discord.Interaction
	health         chan *discord.Error
	result         chan error
	stop           context.CancelFunc
}

func listen(t *testing.T, client *discord.Client) *listening {
	t.Helper()
	const room = 500
	ctx, stop := context.WithCancel(t.Context())
	l := &listening{
		applicationIDs: make(chan string, room), messages: make(chan discord.ChannelMessage, room),
		interactions: make(chan *discord.Interaction, room), health: make(chan *discord.Error, room),
		result: make(chan error, 1), stop: stop,
	}
	handlers := discord.Handlers{
		Session:     func(applicationID string) { l.applicationIDs <- applicationID },
		Message:     func(message discord.ChannelMessage) { l.messages <- message },
		Interaction: func(used *discord.Interaction) { l.interactions <- used },
		Health:      func(problem *discord.Error) { l.health <- problem },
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

// wantMessages relies on their order: had there been another, it would have come first.
func (l *listening) wantMessages(t *testing.T, contents ...string) {
	t.Helper()
	for _, want := range contents {
		if got := next(t, l.messages); got.Content != want {
			t.Fatalf("got the message %+v, want %s", got, want)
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

func connected(t *testing.T, fake *fakediscord.Server) *listening {
	t.Helper()
	l := listen(t, newClient(t, fake))
	l.awaitConnection(t)
	return l
}

func TestResumingLosesNoMessage(t *testing.T) {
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
			fake.Say(alice, "before")
			l.wantMessages(t, "before")
			test.fault(fake)
			fake.Say(alice, "meanwhile")
			l.awaitOutage(t, test.mentions)
			l.awaitConnection(t)
			fake.Say(alice, "after")
			l.wantMessages(t, "meanwhile", "after")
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
			fake.Say(alice, "after")
			l.wantMessages(t, "after")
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
			fake.Say(alice, "after")
			l.wantMessages(t, "after")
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
		wantGivenUp(t, fake, listen(t, newClient(t, fake, func(o *discord.Options) { o.Token = "wrong" })),
			"discord.token")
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
		l := listen(t, newClient(t, fakediscord.New(t), func(o *discord.Options) {
			o.APIURL = "http://" + mute.Addr().String()
		}))
		conn, err := mute.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		l.wantPromptStop(t)
	})
}

func TestOnlyWhatAResumedSessionReplaysIsMarkedSo(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	fake.SetGreeting(fakediscord.AskToReconnect)
	fake.Drop()
	fake.Say(alice, "meanwhile")
	fake.SetGreeting(fakediscord.Normal)
	l.awaitConnection(t)
	fake.Say(alice, "after")
	if first, second := next(t, l.messages), next(t, l.messages); !first.Replayed || second.Replayed {
		t.Errorf("got %+v and %+v, want only the first replayed", first, second)
	}
}
