package discord_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

func inThread(id string) func(*discord.Handlers) {
	return func(h *discord.Handlers) {
		h.Reply = h.Unknown
		h.IsThread = func(_ context.Context, channelID string) (bool, error) { return channelID == id, nil }
		h.ActiveThreads = func(context.Context) ([]string, error) { return []string{"a deleted one", id}, nil }
	}
}

func remembering(bookmark *atomic.Int64) func(*discord.Handlers) {
	return func(h *discord.Handlers) {
		h.Bookmark = bookmark.Load()
		h.SaveBookmark = func(_ context.Context, saved int64) error { bookmark.Store(saved); return nil }
	}
}

func TestWhatALostSessionMissedIsCaughtUpOn(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	l := connected(t, fake)
	fake.Say(alice, "!before")
	l.wantCommands(t, "before")
	fake.SetGreeting(fakediscord.AskToReconnect)
	fake.ForgetSessions()
	fake.Say(alice, "!meanwhile")
	fake.SetGreeting(fakediscord.Normal)
	l.awaitConnection(t)
	fake.Say(alice, "!after")
	l.wantCommands(t, "meanwhile", "after")
}

func TestARestartCatchesUpOnceAndInOrder(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.SetLag(time.Minute)
	fake.Say(alice, "!before-the-first-start")
	fake.SetLag(0)
	client := newClient(t, fake, func(o *discord.Options) { o.AllowedRoles = []string{"77"} })
	thread := openThread(t, client)
	var bookmark atomic.Int64
	session := func(want ...string) {
		t.Helper()
		l := listen(t, client, inThread(thread), remembering(&bookmark))
		l.awaitConnection(t)
		fake.Say(alice, "!live")
		l.wantCommands(t, append(want, "live")...)
		l.wantPromptStop(t)
	}
	session()

	fake.Say(alice, "!first")
	fake.SayIn(thread, alice, "a reply")
	fake.Say(fakediscord.User{ID: "2", Roles: []string{"78"}}, "!stranger")
	for range 250 {
		fake.Say(alice, "talk")
	}
	fake.Say(fakediscord.User{ID: "3", Roles: []string{"77"}}, "!role")
	session("first", "", "role")
	session()
}

func TestOldCommandsOnlyGetANoticeAndThatOnce(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	fake.SetLag(11 * time.Minute)
	thread := openThread(t, client)
	fake.Say(alice, "!old")
	fake.SayIn(thread, alice, "an old reply")
	fake.Say(alice, "!older")
	fake.SetLag(9 * time.Minute)
	fake.Say(alice, "!recent")

	var bookmark atomic.Int64
	bookmark.Store(1)
	for i, want := range [][]string{{"recent", "live"}, {"live"}} {
		l := listen(t, client, inThread(thread), remembering(&bookmark))
		l.awaitConnection(t)
		fake.Say(alice, "!live")
		l.wantCommands(t, want...)
		fake.Say(alice, "!echo last")
		fake.Await(t, "the last reply", func() bool { return len(fake.Messages()) >= 4+i })
		l.wantPromptStop(t)
		fake.ExpireNonces()
	}
	got := fake.Messages()
	if len(got) != 5 || got[4].Content != "last" || !strings.Contains(got[1].Content, "Ignored 2 messages older than ten minutes") ||
		!strings.Contains(got[2].Content, "Ignored 1 message ") || got[2].ChannelID != thread {
		t.Errorf("got %+v, want a notice in the channel and one in the thread", got)
	}
}

func TestOnlyAMissedCommandCanBeTooOld(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.SetLag(time.Hour) // as if this machine's clock were ahead
	l := connected(t, fake)
	fake.Say(alice, "!live")
	l.wantCommands(t, "live")

	fake.SetGreeting(fakediscord.AskToReconnect)
	fake.Drop()
	fake.Say(alice, "!replayed")
	fake.SetGreeting(fakediscord.Normal)
	l.awaitConnection(t)
	fake.Say(alice, "!after")
	l.wantCommands(t, "after")
	fake.Await(t, "a notice", func() bool { return len(fake.Messages()) == 1 })
}

func TestACommandThatIsSentAgainAfterAFailedCatchUpCountsOnce(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	client.SetCatchUpPatience(time.Second)
	var bookmark atomic.Int64
	bookmark.Store(1)
	fake.Say(alice, "!ping")
	fake.SetHistoryDown(true)
	l := listen(t, client, interactive, remembering(&bookmark))
	fake.Await(t, "a notice", func() bool { return len(fake.Messages()) == 1 })
	if got := fake.Messages()[0].Content; !strings.Contains(got, "could not look for commands") {
		t.Errorf("got %q", got)
	}
	fake.Slash(t, fake.ChannelID, alice, "ping")
	l.wantCommands(t, "ping")
	l.wantPromptStop(t)

	fake.SetHistoryDown(false)
	l = listen(t, newClient(t, fake), remembering(&bookmark))
	fake.Say(alice, "!last")
	l.wantCommands(t, "last")
}

func TestWhatWasIgnoredStaysIgnoredOnceItsAuthorIsAllowed(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client, bob := newClient(t, fake), fakediscord.User{ID: "2"}
	thread := openThread(t, client)
	saved := make(chan int64, 10)
	l := listen(t, client, inThread(thread), func(h *discord.Handlers) {
		h.Bookmark = 1
		h.SaveBookmark = func(_ context.Context, bookmark int64) error { saved <- bookmark; return nil }
	})
	l.awaitConnection(t)
	fake.Say(alice, "!first")
	l.wantCommands(t, "first")
	fake.Say(bob, "!ignored")
	fake.SayIn(thread, bob, "an ignored reply")
	var bookmark atomic.Int64
	for range 3 {
		bookmark.Store(next(t, saved))
	}
	l.wantPromptStop(t)

	l = listen(t, newClient(t, fake, func(o *discord.Options) { o.AllowedUsers = []string{bob.ID} }), inThread(thread), remembering(&bookmark))
	fake.Say(bob, "!allowed")
	l.wantCommands(t, "allowed")
}
