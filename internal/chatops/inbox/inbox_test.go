package inbox_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

func TestCommandSyntax(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	for _, chatter := range []string{"hello", "!", "!!!", "! status", "say !status", "!1"} {
		f.Say(alice, chatter)
	}
	f.Say(alice, " !ReSuMe\u00a0 T1  Two\nLines ")
	got := next(t, f.commands)
	if got.Name != "resume" || got.Args != "T1  Two\nLines" || got.UserID != alice.ID || got.UserName != "alice" {
		t.Errorf("got %+v", got)
	}

	answer := f.Slash(t, fakechat.MemoryChannel, alice, "set mode", "loud:true")
	got = next(t, f.commands)
	if got.Name != "set" || got.Args != "mode" || got.Option("loud") != "true" || got.IsClick() {
		t.Errorf("got %+v, want the slash command", got)
	}
	if answer.Content != "There is no reply." {
		t.Errorf("got %+v, want the slash command answered though the handler had no reply", answer)
	}
}

func TestWhoMayCommand(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.opts.Commanders.Roles = []string{"77"}
	f.start()
	f.Say(fakechat.User{ID: "2", Name: alice.ID, Roles: []string{"78", alice.ID}}, "!stranger")
	f.SayIn("42", alice, "!elsewhere")
	f.Say(fakechat.User{ID: "4", Roles: []string{"76", "77"}}, "!role")
	f.Say(alice, "!user")
	f.wantCommands("role", "user")
	if got := f.logs.FilterMessageSnippet("memory.allowedUsers").Len(); got != 1 || len(f.Messages()) != 0 {
		t.Errorf("logged %d ignored commands and sent %+v, want the stranger's and nothing", got, f.Messages())
	}
}

func TestAChatWithoutCommandersObeysNobody(t *testing.T) {
	t.Parallel()
	f := setup(t).withThread().longAgo()
	f.opts.Commanders = chatops.Commanders{}
	f.Say(alice, "!missed")
	f.start()
	f.Say(alice, "!live")
	f.SayIn(f.thread, alice, "a reply")
	for _, answer := range []fakechat.Answer{
		f.Click(t, alice, f.Messages()[0], "Go"), f.Slash(t, fakechat.MemoryChannel, alice, "ping"),
	} {
		if !answer.Private || !strings.Contains(answer.Content, "`memory.allowedUsers`") {
			t.Errorf("got %+v, want a refusal in private that names the setting", answer)
		}
	}
	// The bookmark reaches this message once the inbox has passed over all that came before.
	marked := int64(f.Transport().PositionBefore(time.Now()))
	f.Say(alice, "!last")
	f.awaitBookmarkPast(marked)
	if len(f.commands) > 0 {
		t.Errorf("carried out %+v", <-f.commands)
	}
}

func TestAnInteractionCountsOnlyFromACommanderInTheChannel(t *testing.T) {
	t.Parallel()
	f := setup(t).withThread()
	f.opts.Commanders.Roles = []string{"77"}
	f.start()
	stranger, message := fakechat.User{ID: "2", Roles: []string{"78"}}, f.Messages()[0]
	for _, test := range []struct {
		got  fakechat.Answer
		want string
	}{
		{f.Click(t, stranger, message, "Go"), "memory.allowedRoles"},
		{f.Slash(t, "42", alice, "ping"), "only in <link general>"},
		{f.Click(t, fakechat.User{ID: "3", Name: "bob", Roles: []string{"77"}}, message, "Go"), "no reply"},
	} {
		if !test.got.Private || !strings.Contains(test.got.Content, test.want) {
			t.Errorf("got %+v, want %q in private", test.got, test.want)
		}
	}
	if got := next(t, f.commands); got.UserName != "bob" || !got.IsClick() || got.Args != "go:1" {
		t.Errorf("got %+v, want bob's click alone", got)
	}
}

func TestCommandsComeInOrderAndOnce(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	var names []string
	for i := range 50 {
		names = append(names, "c"+strconv.Itoa(i))
		f.Say(alice, "!"+names[i])
	}
	f.Repeat()
	f.Say(alice, "!c0")
	f.Say(alice, "!last")
	f.wantCommands(append(names, "c0", "last")...)
}

func TestAPanicIsContained(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.Say(alice, "!panic")
	f.Say(alice, "!echo alive")
	if got := f.awaitMessages(2); !strings.Contains(got[0].Content, "fault") || got[1].Content != "alive" {
		t.Errorf("got %+v", got)
	}
}

func TestRepliesOutlastTroubleAndHoldUpNoCommand(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	release := make(chan struct{})
	var lost atomic.Bool
	var tries atomic.Int32
	f.OnPost(func(post fakechat.Post) fakechat.Fate {
		if !post.Applied {
			tries.Add(1)
		} else if !lost.Swap(true) {
			select {
			case <-release:
			case <-t.Context().Done():
			}
			f.RateLimitFor(2 * time.Second)
			return fakechat.HangUp
		}
		return fakechat.Proceed
	})
	f.Say(alice, "!echo one")
	f.Say(alice, "!echo two")
	f.Say(alice, "!urgent")
	f.wantCommands("urgent")
	close(release)
	// The first reply is lost, is limited and lands. More tries would mean that the limit was not heeded.
	if got := f.awaitMessages(2); got[0].Content != "one" || got[1].Content != "two" || tries.Load() > 4 {
		t.Errorf("got %+v after %d tries, want each reply once and the limit heeded", got, tries.Load())
	}
}

func TestASlowHandlerHoldsUpNeitherTheConnectionNorAStop(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.Say(alice, "!hang")
	f.wantCommands("hang")
	f.RateLimitFor(time.Hour)
	f.ForgetSessions()
	f.awaitConnection()
	f.stop()
}

func TestAReplyThatWaitsOutALimitHoldsUpNoStop(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.RateLimitFor(time.Hour)
	tried := make(chan fakechat.Post, 10)
	f.OnPost(func(post fakechat.Post) fakechat.Fate {
		tried <- post
		return fakechat.Proceed
	})
	f.Say(alice, "!echo late")
	next(t, tried)
	began := time.Now()
	f.stop()
	if took := time.Since(began); took > 10*time.Second {
		t.Errorf("stopping took %s", took)
	}
}

func TestARefusedReplyIsNotMetWithSilence(t *testing.T) {
	t.Parallel()
	f := setup(t).start()
	f.OnPost(func(post fakechat.Post) fakechat.Fate {
		if post.Content == "a blocked word" {
			return fakechat.Refuse
		}
		return fakechat.Proceed
	})
	f.Say(alice, "!echo a blocked word")
	got := f.awaitMessages(1)[0].Content
	if !strings.Contains(got, "was handled") || !strings.Contains(got, "moderation") {
		t.Errorf("got %q, want to hear why the reply is missing", got)
	}
}

func TestACommandInAThreadIsAnsweredThereIfItMayBe(t *testing.T) {
	t.Parallel()
	f := setup(t).withThread().start()
	f.SayIn(f.thread, fakechat.User{ID: "2"}, "from a stranger")
	f.SayIn("42", alice, "in another channel")
	f.SayIn(f.thread, alice, " use euros ")
	got := next(t, f.commands)
	if got.Name != "" || got.Args != "use euros" || got.ThreadID != f.thread || got.IsClick() {
		t.Errorf("got %+v, want alice's reply", got)
	}

	f.SayIn(f.thread, alice, "!echo here")
	f.Await(t, "a reply in the thread", func() bool { return len(f.MessagesIn(f.thread)) == 1 })
	f.Withhold(fakechat.PostInThreads)
	f.SayIn(f.thread, alice, "!echo there")
	f.Await(t, "a reply in the channel", func() bool { return len(f.MessagesIn(fakechat.MemoryChannel)) == 2 })
}
