package inbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/store"
)

func TestWhatALostSessionMissedIsCaughtUpOn(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.Say(alice, "!before")
	f.wantCommands("before")

	f.SetDown(true)
	f.Say(alice, "!meanwhile")
	f.SetDown(false)
	f.awaitConnection()
	if got := next(t, f.commands); got.Name != "meanwhile" || time.Since(got.MissedAt) > time.Minute {
		t.Errorf("got %+v, want the command that was just missed", got)
	}
	f.Say(alice, "!after")
	f.wantCommands("after")
}

func TestARestartCatchesUpOnceAndInOrder(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.SetLag(time.Minute)
	f.Say(alice, "!before-the-first-start")
	f.SetLag(0)
	f.withThread().opts.Commanders.Roles = []string{"77"}
	session := func(want ...string) {
		t.Helper()
		f.start().Say(alice, "!live")
		f.wantCommands(append(want, "live")...)
		f.settle()
		f.stop()
	}
	session()

	f.Say(alice, "!first")
	f.SayIn(f.thread, alice, "a reply")
	f.Say(fakechat.User{ID: "2", Roles: []string{"78"}}, "!stranger")
	f.Say(alice, "talk")
	f.Say(fakechat.User{ID: "3", Roles: []string{"77"}}, "!role")
	session("first", "", "role")
	session()
}

func TestOldCommandsOnlyGetANoticeAndThatOnce(t *testing.T) {
	t.Parallel()
	f := setup(t).longAgo()
	f.SetLag(11 * time.Minute)
	f.withThread()
	f.Say(alice, "!old")
	f.SayIn(f.thread, alice, "an old reply")
	f.Say(alice, "!older")
	f.SetLag(9 * time.Minute)
	f.Say(alice, "!recent")
	f.SetLag(0)

	for _, want := range [][]string{{"recent", "live"}, {"live"}} {
		f.start().Say(alice, "!live")
		f.wantCommands(want...)
		f.settle()
		f.stop()
	}
	got := f.Messages()
	if len(got) != 5 ||
		!strings.Contains(got[1].Content, "Ignored 2 messages older than ten minutes, sent from <date ") ||
		!strings.Contains(got[2].Content, "Ignored 1 message ") || got[2].ChannelID != f.thread {
		t.Errorf("got %+v, want a notice in the channel and one in the thread", got)
	}
}

func TestOnlyAMissedCommandCanBeTooOld(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.SetLag(time.Hour) // as if this machine's clock were ahead
	f.start().Say(alice, "!live")
	f.wantCommands("live")
}

func TestACommandThatIsSentAgainAfterAFailedCatchUpCountsOnce(t *testing.T) {
	t.Parallel()
	f := setup(t).longAgo()
	f.opts.CatchUpPatience = time.Millisecond
	f.Say(alice, "!ping")
	f.SetHistoryDown(true)
	if got := f.start().awaitMessages(1)[0].Content; !strings.Contains(got, "could not look for commands") {
		t.Errorf("got %q", got)
	}
	f.Slash(t, fakechat.MemoryChannel, alice, "ping")
	f.wantCommands("ping")
	f.stop()

	f.SetHistoryDown(false)
	f.start().Say(alice, "!last")
	f.wantCommands("last")
}

func TestWhatWasIgnoredStaysIgnoredOnceItsAuthorIsAllowed(t *testing.T) {
	t.Parallel()
	f, bob := setup(t).withThread().start(), fakechat.User{ID: "2"}
	f.settle()
	f.Say(bob, "!ignored")
	marked := int64(f.Transport().PositionBefore(time.Now()))
	f.SayIn(f.thread, bob, "an ignored reply")
	f.awaitBookmarkPast(marked)
	f.stop()

	f.opts.Commanders.Users = []string{bob.ID}
	f.start().Say(bob, "!allowed")
	f.wantCommands("allowed")
}

func TestJournalledCommandsThatNoLongerCountAreNotCarriedOut(t *testing.T) {
	t.Parallel()
	f := setup(t)
	const slash = `{"name": %q, "interaction": {"id": "never-acknowledged"}}`
	for age, entry := range map[time.Duration]store.ChatCommand{
		3 * time.Hour:   {Command: `{"name": "answered"}`, Applied: true, Reply: `{"Head": "It is done."}`},
		2 * time.Hour:   {Command: `{"name": "applied"}`, Applied: true},
		time.Hour:       {Command: fmt.Sprintf(slash, "stale")},
		3 * time.Minute: {Command: `{"name": "damaged"`},
		2 * time.Minute: {Command: fmt.Sprintf(slash, "failed")},
		time.Minute:     {Command: `{"name": "fresh"}`},
	} {
		entry.ID, entry.Position = age.String(), int64(f.Transport().PositionBefore(time.Now().Add(-age)))
		f.write(func(tx *store.Tx) error { return tx.AddChatCommand(t.Context(), f.channel, entry) })
	}
	f.start().wantCommands("fresh")
	f.settle()
	for i, want := range []string{"It is done.", "`!applied` was carried out", "Ignored 1 message"} {
		if got := f.Messages()[i].Content; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	left, err := f.opts.Store.ChatCommands(t.Context(), f.channel)
	isOld := func(c store.ChatCommand) bool { return !strings.Contains(c.Command, "settled") }
	if err != nil || slices.ContainsFunc(left, isOld) {
		t.Errorf("the journal still has %+v (%v)", left, err)
	}
}

func TestTheJournalKeepsNoSecret(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.Say(alice, "!hang a-secret-token")
	f.wantCommands("hang")
	stored, err := f.opts.Store.ChatCommands(t.Context(), f.channel)
	if err != nil || len(stored) != 1 || strings.Contains(stored[0].Command, "a-secret-token") {
		t.Errorf("got %+v (%v), want the command without its secret", stored, err)
	}
}
