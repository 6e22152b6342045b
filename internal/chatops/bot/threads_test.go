package bot_test

import (
	"slices"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// wantEvents compares the texts of T1's events of one kind.
func (f *fixture) wantEvents(kind task.EventKind, want ...string) {
	f.t.Helper()
	detail, err := f.control.Show(f.t.Context(), "T1")
	must(f.t, err)
	var got []string
	for _, event := range detail.Events {
		if event.Kind == kind {
			got = append(got, event.Text)
		}
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("got the events %q, want %q", got, want)
	}
}

func TestAReplyInTheThreadSteersOrAnswers(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	thread := f.card().ID
	f.fake.SayIn(thread, fakechat.User{ID: "2", Name: "stranger"}, "Delete it all")
	f.fake.SayIn(thread, alice, "Keep it small")
	f.message("will get that")
	outcomes <- question
	wantAll(t, f.message("</b> needs input").Content, "<link "+thread+">")
	f.fake.SayIn(thread, alice, "Euros")
	f.message("goes on")
	f.fake.SayIn(thread, alice, "!cancel")
	f.message("was cancelled")
	f.fake.SayIn(thread, alice, "One more thing")
	f.message("too late to steer")

	f.wantMessages(thread, "has started", "will get that", "goes on", "is being stopped", "Nothing was done")
	f.wantEvents(task.EventSteered, "Steered by alice on Memory: Keep it small")
	f.wantEvents(task.EventResumed, "Resumed by alice on Memory. Euros")
}

func TestARemarkResumesNothingButAQuestion(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	outcomes <- flow.Outcome{
		Kind: flow.Ask, Stage: "work", Reason: task.Reason{Code: task.ReasonRedBase, Text: "The base is red."},
	}
	f.message("</b> needs input")
	f.fake.SayIn(f.card().ID, alice, "Hm, why?")
	wantAll(t, f.message("will get that").Content, "The base is red.")
	f.wantStatus("T1", task.NeedsInput)
}

func TestMissedMessagesCountOnce(t *testing.T) {
	t.Parallel()
	f, _ := underWay(t)
	thread := f.card().ID
	f.disconnect()
	f.fake.SayIn(thread, alice, "first")
	f.fake.Say(alice, "!steer T1 second")
	f.fake.SayIn(thread, alice, "third")
	for _, last := range [][2]string{{"!repos", f.repo}, {"!turbo", "Turbo: off"}} {
		f.connect().fake.Say(alice, last[0])
		f.message(last[1])
		f.disconnect()
	}
	const by = "Steered by alice on Memory: "
	f.wantEvents(task.EventSteered, by+"first", by+"second", by+"third")
}

// nextMillisecond keeps what came before from having the time of what follows.
func nextMillisecond() { <-time.After(2 * time.Millisecond) }

func TestAMissedMessageDoesNotAnswerWhatCameAfterIt(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	thread := f.card().ID
	f.disconnect()
	f.fake.Say(alice, "!approve")
	f.fake.Say(alice, "!approve all")
	f.fake.SayIn(thread, alice, "Yes")
	nextMillisecond()
	f.add(task.Text{Title: "Unseen"})
	outcomes <- question
	f.message("</b> needs input")

	f.connect().message("will get that")
	wantAll(t, f.message("Nothing was done").Content, "T2 is new or has changed", "`!approve T2`")
	f.wantStatus("T1", task.NeedsInput)
	f.wantStatus("T2", task.AwaitingApproval)
}

func TestAMissedOrderDoesNotReachWhatCameAfterIt(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	f.disconnect()
	f.fake.Say(alice, "!resume T1 Yes")
	f.fake.Say(alice, "!reject")
	f.fake.Say(alice, "!turbo")
	nextMillisecond()
	f.add(task.Text{Title: "Unseen"})
	outcomes <- question
	f.message("</b> needs input")

	f.connect().message("Turbo: off")
	f.wantEvents(task.EventResumed)
	f.wantStatus("T2", task.AwaitingApproval)
}

func TestAMissedApprovalDoesNotCoverATaskThatWasNotYetShown(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	f.disconnect()
	f.add(task.Text{Title: "Added while the daemon is down"})
	nextMillisecond()
	f.fake.Say(alice, "!approve")
	f.fake.Say(alice, "!turbo")
	nextMillisecond()
	f.drive(ending(finished)).connect().message("Turbo: off")
	f.wantEvents(task.EventApproved)
}
