package discord_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/pkg/discord"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openThread(t *testing.T, client *discord.Client) string {
	t.Helper()
	id, err := client.Post(t.Context(), discord.Post{Message: discord.Message{Head: "status"}})
	must(t, err)
	must(t, client.OpenThread(t.Context(), id, strings.Repeat("長", 300)))
	return id
}

func TestAThreadAndAPostInItLandOnce(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	thread := openThread(t, client)
	must(t, client.OpenThread(t.Context(), thread, "again"))

	post := discord.Post{Message: discord.Message{Head: "detail"}, ThreadID: thread, Once: discord.Once{Key: "key"}}
	first, err := client.Post(t.Context(), post)
	must(t, err)
	fake.ExpireNonces()
	post.Once.FirstTry = time.Now()
	second, err := client.Post(t.Context(), post)
	must(t, err)
	got := fake.MessagesIn(thread)
	if len(got) != 1 || got[0].ID != first || second != first || fake.Threads()[thread] != strings.Repeat("長", 100) {
		t.Errorf("got the ids %s and %s for %+v in %v", first, second, got, fake.Threads())
	}
}

func TestAnEditReplacesTextAndButtonsAndPingsNobody(t *testing.T) {
	t.Parallel()
	fake := fakediscord.New(t)
	client := newClient(t, fake)
	id, err := client.Post(t.Context(), discord.Post{
		Message: discord.Message{Head: "before", Buttons: []discord.Button{{ID: "a", Label: "Stop", Danger: true}}},
	})
	must(t, err)
	if got := fake.Messages()[0].Buttons; !slices.Equal(got, []fakechat.Button{{ID: "a", Label: "Stop"}}) {
		t.Errorf("got the buttons %+v", got)
	}
	must(t, client.Edit(t.Context(), id, discord.Message{Head: "@everyone"}))
	if got := fake.Messages(); len(got) != 1 || got[0].Content != "@everyone" || got[0].Pings || got[0].Buttons != nil {
		t.Errorf("got %+v", got)
	}
}

func TestWhatTheChannelCanDoWithoutIsUnavailable(t *testing.T) {
	t.Parallel()
	for mentions, fault := range map[string]func(*fakediscord.Server, string){
		"Missing Permissions": func(s *fakediscord.Server, _ string) {
			s.Withhold(fakechat.OpenThreads, fakechat.PostInThreads, fakechat.EditMessages)
		},
		"Unknown": (*fakediscord.Server).Delete,
	} {
		fake := fakediscord.New(t)
		client, hello := newClient(t, fake), discord.Message{Head: "hello"}
		thread := openThread(t, client)
		fault(fake, thread)
		_, postErr := client.Post(t.Context(), discord.Post{Message: hello, ThreadID: thread})
		for _, err := range []error{
			postErr, client.OpenThread(t.Context(), thread, "name"), client.Edit(t.Context(), thread, hello),
		} {
			_ = wantError(t, err, discord.Unavailable, mentions)
		}
		send(t, client, hello, discord.Once{})
	}
}
