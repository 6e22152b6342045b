package discord_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var alice = fakechat.User{ID: "1001", Name: "alice"}

// newClient returns a client of the fake.
func newClient(t *testing.T, fake *fakediscord.Server, edits ...func(*discord.Options)) *discord.Client {
	t.Helper()
	opts := discord.Options{Token: fake.Token, ChannelID: fake.ChannelID, APIURL: fake.URL}
	for _, edit := range edits {
		edit(&opts)
	}
	client, err := discord.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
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

func wantError(t *testing.T, err error, kind discord.ErrorKind, mentions string) *discord.Error {
	t.Helper()
	failure, ok := errors.AsType[*discord.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, mentions) {
		t.Fatalf("got the error %#v, want one of kind %s that mentions %q", err, kind, mentions)
	}
	return failure
}

func TestNewRefusesUnusableOptions(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]discord.Options{
		"no token":   {ChannelID: "1"},
		"no channel": {Token: "token"},
		"no host":    {Token: "token", ChannelID: "1", APIURL: "discord.example"},
	} {
		if _, err := discord.New(opts); err == nil {
			t.Errorf("%s: got no error", name)
		}
	}
}

func TestOptionsAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake, func(o *discord.Options) { o.Token, o.APIURL = "Bot "+fake.Token+"\n", fake.URL+"/" })
	if err := trySend(t.Context(), client, discord.Message{Head: "hello"}, discord.Once{}); err != nil {
		t.Fatal(err)
	}
	if got := fake.Messages(); len(got) != 1 || got[0].Content != "hello" {
		t.Errorf("got %+v, want one hello", got)
	}
}
