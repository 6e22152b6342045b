package fakediscord_test

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
)

// These tests use discordgo as it comes, so that the fake and OpenSwarm's client cannot share a mistake.

type redirect struct{ to *url.URL }

func (r redirect) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host = r.to.Scheme, r.to.Host
	return http.DefaultTransport.RoundTrip(req)
}

func setup(t *testing.T) (*fakediscord.Server, *discordgo.Session) {
	t.Helper()
	fake := fakediscord.New(t)
	address, addressErr := url.Parse(fake.URL)
	session, err := discordgo.New("Bot " + fake.Token)
	if err := errors.Join(addressErr, err); err != nil {
		t.Fatal(err)
	}
	session.Client.Transport, session.ShouldReconnectOnError, session.LogLevel = redirect{address}, false, -1
	return fake, session
}

func TestContentIsLimitedInCodePoints(t *testing.T) {
	t.Parallel()
	fake, session := setup(t)
	for length, want := range map[int]int{0: 50006, 2000: 0, 2001: 50035} {
		_, err := session.ChannelMessageSend(fake.ChannelID, strings.Repeat("😀", length))
		got := 0
		if refusal, ok := errors.AsType[*discordgo.RESTError](err); ok {
			got = refusal.Message.Code
		}
		if got != want {
			t.Errorf("%d code points: got %v, want the code %d", length, err, want)
		}
	}
}

func TestMentionsPingUnlessForbidden(t *testing.T) {
	t.Parallel()
	fake, session := setup(t)
	none, roles := []discordgo.AllowedMentionType{}, []discordgo.AllowedMentionType{"roles"}
	for i, test := range []struct {
		content string
		allowed *discordgo.MessageAllowedMentions
		want    bool
	}{
		{"hello", nil, false},
		{"@everyone", nil, true},
		{"@here <@1> <@&2>", &discordgo.MessageAllowedMentions{Parse: none}, false},
		{"<@1>", &discordgo.MessageAllowedMentions{Parse: roles}, false},
		{"<@&2>", &discordgo.MessageAllowedMentions{Parse: roles}, true},
		{"<@1>", &discordgo.MessageAllowedMentions{Parse: none, Users: []string{"1"}}, true},
	} {
		if _, err := session.ChannelMessageSendComplex(fake.ChannelID, &discordgo.MessageSend{
			Content: test.content, AllowedMentions: test.allowed,
		}); err != nil {
			t.Fatal(err)
		}
		if got := fake.Messages()[i].Pings; got != test.want {
			t.Errorf("%q with %+v: Pings is %t", test.content, test.allowed, got)
		}
	}
}

func TestANonceHoldsOnlyIfEnforcedAndUntilItExpires(t *testing.T) {
	t.Parallel()
	fake, session := setup(t)
	post := func(enforce bool, want int) {
		t.Helper()
		_, err := session.Request(http.MethodPost, discordgo.EndpointChannelMessages(fake.ChannelID), struct {
			Content string `json:"content"`
			Nonce   string `json:"nonce"`
			Enforce bool   `json:"enforce_nonce"`
		}{"hello", "nonce", enforce})
		if got := len(fake.Messages()); err != nil || got != want {
			t.Fatalf("got %d messages and %v, want %d", got, err, want)
		}
	}
	post(true, 1)
	post(true, 1)
	post(false, 2)
	fake.ExpireNonces()
	post(true, 3)
}

func TestHistoryIsPagedNewestFirst(t *testing.T) {
	t.Parallel()
	fake, session := setup(t)
	for i := range 5 {
		fake.Say(fakechat.User{ID: "1"}, strconv.Itoa(i))
		fake.SayIn("42", fakechat.User{ID: "1"}, "elsewhere")
	}
	page := func(before, after, want string) []*discordgo.Message {
		t.Helper()
		messages, err := session.ChannelMessages(fake.ChannelID, 2, before, after, "")
		if err != nil || len(messages) != 2 || messages[0].Content+messages[1].Content != want {
			t.Fatalf("got %+v and %v, want %s", messages, err, want)
		}
		return messages
	}
	older := page(page("", "", "43")[1].ID, "", "21")
	page("", older[1].ID, "32")
}

func TestTheGatewayEnforcesTheIntent(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		intent discordgo.Intent
		want   string
	}{"with": {discordgo.IntentMessageContent, "!status"}, "without": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, session := setup(t)
			session.Identify.Intents |= test.intent
			heard := make(chan *discordgo.MessageCreate, 1)
			session.AddHandler(func(_ *discordgo.Session, message *discordgo.MessageCreate) { heard <- message })
			if err := session.Open(); err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			fake.Say(fakechat.User{ID: "1", Roles: []string{"77"}}, "!status")
			if got := <-heard; got.Content != test.want || got.Member.Roles[0] != "77" {
				t.Errorf("got %+v, want the content %q", got.Message, test.want)
			}
		})
	}
	fake, session := setup(t)
	fake.RefuseIntent()
	session.Identify.Intents |= discordgo.IntentMessageContent
	if err := session.Open(); !websocket.IsCloseError(err, 4014) {
		t.Errorf("got %v, want the close code 4014", err)
	}
}
