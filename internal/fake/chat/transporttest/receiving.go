package transporttest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/chatops"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

func messagesArriveInOrder(r *rig) {
	thread := r.startThread()
	l := r.listen()
	began := time.Now()
	r.send(chatops.Message{Head: "!the bot's own"})
	r.server.Say(fakechat.User{ID: "3", Bot: true}, "!another bot's")
	r.server.Say(alice, "!first <&> *as typed*")
	r.server.SayIn(thread, alice, "second")

	first, second := next(r, l.received), next(r, l.received)
	if first.Text != "!first <&> *as typed*" || first.Kind != chatops.Written || first.ThreadID != "" || first.Missed {
		r.Errorf("got %+v, want alice's message in the channel", first)
	}
	if first.User.ID != alice.ID || first.User.Name != alice.Name || !slices.Equal(first.User.Roles, alice.Roles) {
		r.Errorf("got the author %+v, want %+v", first.User, alice)
	}
	if second.Text != "second" || second.ThreadID != thread || second.ID == first.ID ||
		second.Position <= first.Position {
		r.Errorf("got %+v after %+v, want a later message in the thread", second, first)
	}
	written := r.chat.TimeOf(first.Position)
	if first.Position <= r.chat.PositionBefore(began) || written.Sub(began).Abs() > time.Minute {
		r.Errorf("a message from %s has the position %d, which is %s", began, first.Position, written)
	}
}

func historyHasWhatWasMissed(r *rig) {
	thread := r.startThread()
	l := r.listen()
	r.server.Say(alice, "read")
	r.server.Say(alice, "missed")
	read, missed := next(r, l.received), next(r, l.received)
	r.send(chatops.Message{Head: "the bot's own"})
	r.server.SayIn(thread, alice, "in the thread")
	const talk = 250 // more than a page
	for range talk {
		r.server.Say(alice, "talk")
	}

	history, err := r.open().History(r.Context(), "", read.Position)
	r.must(err)
	slices.SortFunc(history, func(a, b chatops.Incoming) int { return cmp.Compare(a.Position, b.Position) })
	if len(history) != 1+talk {
		r.Fatalf("got %d messages, want %d", len(history), 1+talk)
	}
	if got := history[0]; got.ID != missed.ID || got.Position != missed.Position || got.User.ID != alice.ID ||
		!got.Missed {
		r.Errorf("got %+v, want %+v as missed", got, missed)
	}
	history, err = r.chat.History(r.Context(), thread, read.Position)
	if err != nil || len(history) != 1 || history[0].ThreadID != thread || history[0].Text != "in the thread" {
		r.Errorf("got %+v (%v), want the message in the thread", history, err)
	}
	for userID, want := range map[string][]string{alice.ID: alice.Roles, "404": nil} {
		if got, err := r.chat.Roles(r.Context(), userID); err != nil || !slices.Equal(got, want) {
			r.Errorf("%s has the roles %q (%v), want %q", userID, got, err, want)
		}
	}
}

func lostSessionIsReplaced(r *rig) {
	l := r.listen()
	r.server.ForgetSessions()
	if problem := next(r, l.health); problem == nil || problem.Kind != chatops.Outage {
		r.Fatalf("got the problem %v, want an outage", problem)
	}
	next(r, l.sessions)
	for next(r, l.health) != nil {
		r.Log("still reconnecting")
	}
	r.server.Say(alice, "after")
	if got := next(r, l.received); got.Text != "after" || got.Missed {
		r.Errorf("got %+v, want the message after the new session", got)
	}
}

// await starts what a person does, and returns a channel for the answer that they get.
func (r *rig) await(act func() fakechat.Answer) <-chan fakechat.Answer {
	answer := make(chan fakechat.Answer, 1)
	r.background(func(context.Context) { answer <- act() })
	return answer
}

func clickIsAnsweredInPrivate(r *rig) {
	r.send(chatops.Message{Head: "Go?", Buttons: []chatops.Button{{ID: "Go T1 1 2", Label: "Go"}}})
	l := r.listen()
	answer := r.await(func() fakechat.Answer { return r.server.Click(r, alice, r.server.Messages()[0], "Go") })
	click := next(r, l.received)
	if click.Kind != chatops.Clicked || click.Text != "Go T1 1 2" || click.Elsewhere || click.ThreadID != "" ||
		click.Position <= 0 || click.User.ID != alice.ID || !slices.Equal(click.User.Roles, alice.Roles) {
		r.Fatalf("got %+v, want alice's click in the channel", click)
	}
	r.must(click.Interaction.Acknowledge(r.Context()))
	r.must(click.Interaction.Respond(r.Context(), chatops.Message{Head: "gone"}))
	if got := next(r, answer); got.Content != "gone" || !got.Private {
		r.Errorf("got %+v, want the response in private", got)
	}
}

var setMode = chatops.SlashCommand{Name: "set mode on", Description: "On", Options: []chatops.SlashOption{
	{Name: "text", Description: "Text", Required: true},
	{Name: "loud", Description: "Loud", Switch: true},
	{Name: "unused", Description: "Unused"},
}}

func (r *rig) needSlashCommands() {
	if !r.chat.Service().HasSlashCommands {
		r.Skip("the service has no slash commands")
	}
}

func slashCommandOutlastsRestart(r *rig) {
	r.needSlashCommands()
	l := r.listen(setMode)
	answer := r.await(func() fakechat.Answer {
		return r.server.Slash(r, r.channelID, alice, setMode.Name, `text:a "b"`, "loud:true")
	})
	used := next(r, l.received)
	if used.Kind != chatops.Slashed || used.Text != setMode.Name || used.Elsewhere {
		r.Fatalf("got %+v, want the slash command", used)
	}
	stored, err := used.Interaction.MarshalJSON()
	r.must(err)
	restored, err := r.open().DecodeInteraction(stored)
	r.must(err)
	options := []string{restored.Option("text"), restored.Option("loud"), restored.Option("unused")}
	if want := []string{`a "b"`, "true", ""}; !slices.Equal(options, want) {
		r.Errorf("got the options %q, want %q", options, want)
	}

	wantAcknowledged := func(want bool) {
		if got, err := restored.WasAcknowledged(r.Context()); err != nil || got != want {
			r.Errorf("acknowledged is %t (%v), want %t", got, err, want)
		}
	}
	wantAcknowledged(false)
	r.must(used.Interaction.Acknowledge(r.Context()))
	r.must(used.Interaction.Acknowledge(r.Context()))
	wantAcknowledged(true)
	r.must(restored.Respond(r.Context(), chatops.Message{Head: "set"}))
	if got := next(r, answer); got.Content != "set" || got.Private {
		r.Errorf("got %+v, want the response for all to see", got)
	}
}

func interactionElsewhereIsRefused(r *rig) {
	r.needSlashCommands()
	l := r.listen(setMode)
	answer := r.await(func() fakechat.Answer { return r.server.Slash(r, "42", alice, setMode.Name, "text:x") })
	used := next(r, l.received)
	if !used.Elsewhere {
		r.Errorf("got %+v, want it marked as made elsewhere", used)
	}
	r.must(used.Interaction.Refuse(r.Context(), "only in "+r.chat.Link("")))
	if got := next(r, answer); !strings.Contains(got.Content, r.channelID) || !got.Private {
		r.Errorf("got %+v, want a link to the channel in private", got)
	}
}
