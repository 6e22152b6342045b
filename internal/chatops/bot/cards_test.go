package bot_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// fed is a flow whose stages end as the test says.
func fed(outcomes <-chan flow.Outcome) script {
	return func(ctx context.Context, _ flow.Run) (flow.Outcome, error) {
		select {
		case outcome := <-outcomes:
			return outcome, nil
		case <-ctx.Done():
			return flow.Outcome{}, context.Cause(ctx)
		}
	}
}

var (
	revised = flow.Outcome{
		Kind: flow.Next, Stage: "rework", Events: []task.Event{{Kind: task.EventFeedback, Text: "Round once."}},
	}
	question = flow.Outcome{
		Kind: flow.Ask, Stage: "work", Reason: task.Reason{Code: task.ReasonQuestion, Text: "Which currency?"},
	}
	finished = flow.Outcome{Kind: flow.Done, Summary: "Fixed."}
)

// underWay returns a fixture in which T1 has been approved by a click, and has started.
func underWay(t *testing.T, withheld ...fakechat.Ability) (*fixture, chan<- flow.Outcome) {
	t.Helper()
	outcomes := make(chan flow.Outcome, 1)
	f := setup(t)
	f.fake.Withhold(withheld...)
	f.drive(fed(outcomes)).connect().add(task.Text{Title: "Fix the total"})
	wantAll(t, f.fake.Click(t, alice, f.message("needs approval"), "Approve").Content, "<b>T1</b> is approved")
	f.message("has started")
	return f, outcomes
}

// wantMessages compares, by some of their words, all the bot's messages in a channel or thread.
func (f *fixture) wantMessages(channelID string, words ...string) {
	f.t.Helper()
	got := f.fake.MessagesIn(channelID)
	if len(got) != len(words) {
		f.t.Fatalf("got %+v, want %q", got, words)
	}
	for i, message := range got {
		wantAll(f.t, message.Content, words[i])
	}
}

func TestOneCardFollowsATaskAndItsDetailsGoToItsThread(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	wantAll(t, f.card().Content, "`running` in shop", "Fix the total", "Approved by alice on Memory.")
	outcomes <- revised
	f.message("`running` in shop · rework")
	outcomes <- finished
	card := f.message("· `succeeded`")
	f.message("is done")

	f.wantMessages(f.channelID, "needs approval", "`succeeded`", "is done")
	f.wantMessages(card.ID, "has started", "Round once.")
	if name := f.fake.Threads()[card.ID]; name != "T1 Fix the total" || card.Buttons != nil {
		t.Errorf("got the thread %q and the buttons %+v", name, card.Buttons)
	}
}

func TestTheChannelAloneWillDo(t *testing.T) {
	t.Parallel()
	for name, withheld := range map[string][]fakechat.Ability{
		"no threads":          {fakechat.OpenThreads, fakechat.EditMessages},
		"no posts in threads": {fakechat.PostInThreads, fakechat.EditMessages},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, outcomes := underWay(t, withheld...)
			outcomes <- question
			wantNone(t, f.message("</b> needs input").Content, "<link")
			f.ask("!resume T1 Euros")
			outcomes <- finished
			f.message("is done")
			f.wantMessages(f.channelID, "needs approval", "`running`", "has started", "needs input", "goes on",
				"is done")
			f.awaitLog("stop withholding threads")
			f.awaitLog("cannot edit")
		})
	}
}

func TestADeletedCardLosesNoReport(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	f.fake.Delete(f.card().ID)
	outcomes <- revised
	outcomes <- finished
	f.message("is done")
	f.wantMessages(f.channelID, "needs approval", "Round once.", "is done")
}

func TestACardCatchesUpAfterARestartAndAnOutage(t *testing.T) {
	t.Parallel()
	f, outcomes := underWay(t)
	f.disconnect()
	outcomes <- revised
	f.message("Round once.")
	f.connect().message("· rework")

	f.fake.SetDown(true)
	outcomes <- finished
	f.awaitLog("status messages are behind")
	f.fake.SetDown(false)
	f.message("· `succeeded`")
}

func TestManyChangesMakeFewEdits(t *testing.T) {
	t.Parallel()
	const interval = 200 * time.Millisecond
	var stages atomic.Int32
	f := setup(t)
	f.bot.SetEditInterval(interval)
	f.drive(func(context.Context, flow.Run) (flow.Outcome, error) {
		isEditedOften := func(m fakechat.Message) bool { return len(m.EditedAt) >= 3 }
		if slices.ContainsFunc(f.fake.Messages(), isEditedOften) {
			return finished, nil
		}
		return flow.Outcome{Kind: flow.Next, Stage: "stage" + strings.Repeat("s", int(stages.Add(1))%150)}, nil
	}).connect().start("Busy")
	edits := f.message("· `succeeded`").EditedAt
	for i := 1; i < len(edits); i++ {
		if gap := edits[i].Sub(edits[i-1]); gap < interval {
			t.Errorf("edit %d of %d came after %s", i+1, len(edits), gap)
		}
	}
}
