package discord_test

import (
	"context"
	"strings"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

func trySend(ctx context.Context, client *discord.Client, message discord.Message, once discord.Once) error {
	_, err := client.Post(ctx, discord.Post{Message: message, Once: once})
	return err
}

func send(t *testing.T, client *discord.Client, message discord.Message, once discord.Once) {
	t.Helper()
	if err := trySend(t.Context(), client, message, once); err != nil {
		t.Fatal(err)
	}
}

func TestSendNeverPings(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	const mentions = "@everyone @here <@1001> <@&77>"
	send(t, client, discord.Message{Head: mentions}, discord.Once{})
	send(t, client, discord.Message{Head: mentions, Body: strings.Repeat("long ", 1000)}, discord.Once{Key: "key"})
	for _, message := range fake.Messages() {
		if message.Pings || !strings.HasPrefix(message.Content, mentions) {
			t.Errorf("got %+v, want the mentions without a ping", message)
		}
	}
}

func TestAMessageLandsOnce(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		applied bool
		fate    fakechat.Fate
		// forgetful has the second try pass for a first, so that only the nonce can help.
		forgetful bool
		chatter   int
	}{
		"lost before it landed":   {fate: fakechat.HangUp},
		"answer lost":             {applied: true, fate: fakechat.HangUp},
		"502 after it landed":     {applied: true, fate: fakechat.Fail},
		"by its nonce alone":      {applied: true, fate: fakechat.HangUp, forgetful: true},
		"buried under much talk":  {applied: true, fate: fakechat.HangUp, chatter: 250},
		"lost, then a busy hour":  {fate: fakechat.HangUp, chatter: 250},
		"on the edge of one page": {applied: true, fate: fakechat.HangUp, chatter: 100},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			fake.OnPost(func(post fakechat.Post) fakechat.Fate {
				if post.Applied == test.applied {
					return test.fate
				}
				return fakechat.Proceed
			})
			// This machine's clock is ahead of Discord's.
			once, firstTry := discord.Once{Key: "effect"}, time.Now().Add(10*time.Minute)
			err := trySend(t.Context(), newClient(t, fake), discord.Message{Body: strings.Repeat("long ", 1000)}, once)
			_ = wantError(t, err, discord.Outage, "Discord")
			if got := fake.Counts().Posts; got != 1 {
				t.Errorf("one try made %d posts", got)
			}

			fake.OnPost(nil)
			for range test.chatter {
				fake.Say(alice, "talk")
			}
			if !test.forgetful {
				fake.ExpireNonces()
				once.FirstTry = firstTry
			}
			send(t, newClient(t, fake), discord.Message{Head: "worded otherwise by now"}, once)
			if got := fake.Messages(); len(got) != 1 {
				t.Errorf("got %d messages, want 1", len(got))
			}
		})
	}
}

func TestTheSameWordsUnderTwoKeysAreTwoMessages(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client, began := newClient(t, fake), time.Now()
	send(t, client, discord.Message{Head: "same"}, discord.Once{Key: "first"})
	send(t, client, discord.Message{Head: "same"}, discord.Once{Key: "second", FirstTry: began})
	if got := fake.Messages(); len(got) != 2 {
		t.Errorf("got %+v, want two messages", got)
	}
}

func TestSendClassifiesFailures(t *testing.T) {
	t.Parallel()
	refuse := func(fakechat.Post) fakechat.Fate { return fakechat.Refuse }
	for name, test := range map[string]struct {
		arrange  func(*fakediscord.Server, *discord.Options)
		kind     discord.ErrorKind
		mentions string
	}{
		"token": {
			func(_ *fakediscord.Server, o *discord.Options) { o.Token = "wrong" }, discord.Misconfigured,
			"discord.token",
		},
		"channel": {
			func(_ *fakediscord.Server, o *discord.Options) { o.ChannelID = "42" }, discord.Misconfigured,
			"discord.channelId",
		},
		"permissions": {
			func(s *fakediscord.Server, _ *discord.Options) { s.SetDenied(true) }, discord.Misconfigured,
			"Send Messages",
		},
		"down": {func(s *fakediscord.Server, _ *discord.Options) { s.SetDown(true) }, discord.Outage, "503"},
		"wrong path": {
			func(_ *fakediscord.Server, o *discord.Options) { o.APIURL += "/nothing" }, discord.Outage, "404",
		},
		"moderated": {
			func(s *fakediscord.Server, _ *discord.Options) { s.OnPost(refuse) }, discord.Refused, "moderation",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := fakediscord.New(t)
			client := newClient(t, fake, func(o *discord.Options) { test.arrange(fake, o) })
			for _, once := range []discord.Once{{Key: "first try"}, {Key: "later try", FirstTry: time.Now()}} {
				_ = wantError(t, trySend(t.Context(), client, discord.Message{Head: "hello"}, once), test.kind,
					test.mentions)
			}
		})
	}
}

func TestALongRateLimitIsTheCallersToWaitOut(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]func(*fakediscord.Server){
		"told by a 429":   func(s *fakediscord.Server) { s.RateLimitFor(time.Hour) },
		"told by headers": func(s *fakediscord.Server) { s.LimitPosts(1, time.Hour) },
	} {
		fake := fakediscord.New(t)
		client := newClient(t, fake)
		limit(fake)
		_ = trySend(t.Context(), client, discord.Message{Head: "uses up the limit"}, discord.Once{})
		failure := wantError(t, trySend(t.Context(), client, discord.Message{Head: "hello"}, discord.Once{}),
			discord.RateLimited, "limit")
		if wait := time.Until(failure.RetryAt); wait < 59*time.Minute || wait > 61*time.Minute {
			t.Errorf("%s: got a wait of %s, want an hour", name, wait)
		}
	}
}

func TestSendKeepsWithinTheAnnouncedLimit(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.LimitPosts(2, 100*time.Millisecond)
	client := newClient(t, fake)
	for range 7 {
		send(t, client, discord.Message{Head: "hello"}, discord.Once{})
	}
	if got := fake.Counts(); got.Posts != 7 || got.RateLimited != 0 {
		t.Errorf("got %+v, want seven posts and no 429", got)
	}
}

func TestWaitingForTheLimitEndsWithTheContext(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	fake.LimitPosts(1, 4*time.Second)
	client := newClient(t, fake)
	send(t, client, discord.Message{Head: "uses up the limit"}, discord.Once{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	began := time.Now()
	_ = wantError(t, trySend(ctx, client, discord.Message{Head: "hello"}, discord.Once{}), discord.Outage, "deadline")
	if took := time.Since(began); took > 2*time.Second {
		t.Errorf("took %s", took)
	}
}
