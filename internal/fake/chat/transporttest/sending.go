package transporttest

import (
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

// hangUp has each post fail, before or after it has landed.
func (r *rig) hangUp(landed bool) {
	r.server.OnPost(func(post fakechat.Post) fakechat.Fate {
		if post.Applied == landed {
			return fakechat.HangUp
		}
		return fakechat.Proceed
	})
}

func postLandsOnce(r *rig) {
	for _, threadID := range []string{"", r.startThread()} {
		for key, landed := range map[string]bool{"lost": false, "unconfirmed": true} {
			before, firstTry := len(r.server.Messages()), time.Now()
			once := chatops.Once{Key: key + threadID}
			post := chatops.Post{Message: chatops.Message{Head: "first words"}, ThreadID: threadID, Once: once}
			r.hangUp(landed)
			_, err := r.chat.Send(r.Context(), post)
			_ = r.wantKind(err, chatops.Outage)

			r.server.OnPost(nil)
			r.server.ExpireNonces()
			post.Message.Head, post.Once.FirstTry = "later words", firstTry
			id, err := r.open().Send(r.Context(), post)
			r.must(err)
			if got := r.server.Messages()[before:]; len(got) != 1 || got[0].ID != id {
				r.Errorf("%s in %q: got %+v, want only the message %s", key, threadID, got, id)
			}
		}
	}
}

func replyLandsOnce(r *rig) {
	for words, landed := range map[string]bool{"lost": false, "unconfirmed": true} {
		began, before := r.chat.PositionBefore(time.Now().Add(-time.Minute)), len(r.server.Messages())
		r.server.Say(alice, words)
		history, err := r.chat.History(r.Context(), "", began)
		r.must(err)
		asked := history[slices.IndexFunc(history, func(in chatops.Incoming) bool { return in.Text == words })]
		reply := chatops.Reply{
			Message: chatops.Message{Head: "answer to " + words}, To: asked.ID, Position: asked.Position,
		}

		r.hangUp(landed)
		_ = r.wantKind(r.chat.Reply(r.Context(), reply), chatops.Outage)
		r.server.OnPost(nil)
		r.must(r.chat.Reply(r.Context(), reply))
		r.server.ExpireNonces()
		reply.MayHaveLanded = true
		r.must(r.open().Reply(r.Context(), reply))
		if got := r.server.Messages()[before:]; len(got) != 1 {
			r.Errorf("%s: got %+v, want one reply", words, got)
		}
		reply.To, reply.Message.Head = asked.ID+"0", "owed for "+words
		r.must(r.open().Reply(r.Context(), reply))
		if got := r.server.Messages()[before:]; len(got) != 2 {
			r.Errorf("%s: got %+v, want a reply that had not landed too", words, got)
		}
	}
}

func longBodyIsNotLost(r *rig) {
	body := strings.Repeat("日本語 word ", 20_000) + "END"
	r.send(chatops.Message{Head: "HEAD", Body: body, Tail: "TAIL"})
	got := r.server.Messages()[0]
	if !strings.Contains(got.Content, "HEAD") || !strings.Contains(got.Content, "TAIL") {
		r.Errorf("the head or the tail is not visible in %.200q", got.Content)
	}
	if !strings.Contains(got.Text(), body) {
		r.Error("the body is neither shown whole nor attached")
	}
}

func outsideTextStaysText(r *rig) {
	markups := []string{r.chat.Bold("bold"), r.chat.Link(""), r.chat.Time(time.Now()), r.chat.DateTime(time.Now())}
	hostile := "@everyone @here <!channel> <@1001> <@&77> " + strings.Join(markups, " ")
	r.send(chatops.Message{Head: r.chat.Escape(hostile), Body: hostile, Tail: r.chat.Prose(hostile)})
	got := r.server.Messages()[0]
	for _, markup := range markups {
		if strings.Contains(got.Content, " "+markup) {
			r.Errorf("%q is still markup in %q", markup, got.Content)
		}
	}
	if got.Pings {
		r.Errorf("%q has notified someone", got.Content)
	}
}

func editReplacesAll(r *rig) {
	id := r.send(chatops.Message{
		Head: "before", Buttons: []chatops.Button{{ID: "stop T1", Label: "Stop", Danger: true}},
	})
	if got := r.server.Messages()[0].Buttons; !slices.Equal(got, []fakechat.Button{{ID: "stop T1", Label: "Stop"}}) {
		r.Errorf("got the buttons %+v", got)
	}
	r.must(r.open().Edit(r.Context(), id, chatops.Message{Head: "after"}))
	if got := r.server.Messages(); len(got) != 1 || got[0].Content != "after" || len(got[0].Buttons) != 0 {
		r.Errorf("got %+v, want the one message with new words and no buttons", got)
	}
}

func threadIsStartedOnce(r *rig) {
	thread := r.startThread()
	r.must(r.open().StartThread(r.Context(), thread, strings.Repeat("長", 300)))
	id, err := r.chat.Send(r.Context(), chatops.Post{Message: chatops.Message{Head: "detail"}, ThreadID: thread})
	r.must(err)
	if got := r.server.MessagesIn(thread); len(got) != 1 || got[0].ID != id || len(r.server.Threads()) != 1 {
		r.Errorf("got %+v in the threads %v, want the message %s in one", got, r.server.Threads(), id)
	}
}

// wantOnlyTheChannel checks that all to do with a thread and its message fails, and that the channel works.
func (r *rig) wantOnlyTheChannel(thread string) {
	r.Helper()
	hello := chatops.Message{Head: "hello"}
	_, err := r.chat.Send(r.Context(), chatops.Post{Message: hello, ThreadID: thread})
	_ = r.wantKind(err, chatops.Unavailable)
	_ = r.wantKind(r.chat.Reply(r.Context(), chatops.Reply{Message: hello, To: "1", ThreadID: thread}),
		chatops.Unavailable)
	_ = r.wantKind(r.chat.Edit(r.Context(), thread, hello), chatops.Unavailable)
	r.send(hello)
}

func withheldIsUnavailable(r *rig) {
	thread := r.startThread()
	r.server.Withhold(fakechat.PostInThreads, fakechat.EditMessages)
	r.wantOnlyTheChannel(thread)
}

func deletedIsUnavailable(r *rig) {
	thread := r.startThread()
	r.server.Delete(thread)
	r.wantOnlyTheChannel(thread)
	_, err := r.chat.History(r.Context(), thread, 1)
	_ = r.wantKind(err, chatops.Unavailable)
}

func failuresAreClassified(r *rig) {
	try := func() error {
		_, err := r.chat.Send(r.Context(), chatops.Post{Message: chatops.Message{Head: "hello"}})
		return err
	}
	r.server.OnPost(func(fakechat.Post) fakechat.Fate { return fakechat.Refuse })
	_ = r.wantKind(try(), chatops.Refused)
	r.server.OnPost(nil)

	r.server.SetDown(true)
	_ = r.wantKind(try(), chatops.Outage)
	_, err := r.chat.History(r.Context(), "", 1)
	_ = r.wantKind(err, chatops.Outage)
	r.server.SetDown(false)

	r.server.RateLimitFor(time.Hour)
	wait := time.Until(r.wantKind(try(), chatops.RateLimited).RetryAt)
	if wait < 59*time.Minute || wait > 61*time.Minute {
		r.Errorf("got a wait of %s, want an hour", wait)
	}
}
