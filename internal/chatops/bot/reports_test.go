package bot_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func ending(outcome flow.Outcome) script {
	return func(context.Context, flow.Run) (flow.Outcome, error) { return outcome, nil }
}

// start adds a task and approves it from the chat.
func (f *fixture) start(title string) {
	f.t.Helper()
	f.add(task.Text{Title: title})
	f.message("needs approval")
	f.fake.Say(alice, "!approve")
}

func firstTry(t task.Task, kind task.EventKind, text string) outbox.Delivery {
	return outbox.Delivery{
		Effect: store.Effect{UUID: uuid.NewString(), Tries: 1, FirstTriedAt: time.Now()},
		Event:  task.Event{TaskID: t.ID, Kind: kind, Text: text, Time: time.Now(), Actions: t.Actions},
		Task:   store.Task{Task: t},
	}
}

// report delivers an event by hand, and returns its message.
func (f *fixture) report(t task.Task, kind task.EventKind, text string) fakechat.Message {
	f.t.Helper()
	must(f.t, f.bot.Deliver(f.t.Context(), firstTry(t, kind, text)))
	messages := f.fake.Messages()
	return messages[len(messages)-1]
}

func TestFailureAndCancellation(t *testing.T) {
	t.Parallel()
	outcomes := make(chan flow.OutcomeKind, 2)
	outcomes <- flow.FailTask
	outcomes <- flow.FailAttempt
	f := setup(t).drive(func(context.Context, flow.Run) (flow.Outcome, error) {
		return flow.Outcome{
			Kind: <-outcomes,
			Reason: task.Reason{
				Code: task.ReasonStuck, Text: "The `retry loop` is wrong. " + strings.Repeat("More. ", 500),
			},
			Checks: []task.Check{{Gate: "tests", Detail: "not tested"}},
		}, nil
	}).connect()
	f.start("Doomed")
	wantAll(t, f.message("<b>T1</b> has failed").Content, "`retry loop`", "`!diff T1`", "`!retry T1`",
		"\n⚠️ Tests: not tested")

	f.fake.Say(alice, "!retry T1")
	attempt := f.message("<b>T1</b> failed an attempt")
	waiting, err := f.control.Task(t.Context(), "T1")
	must(t, err)
	wantAll(t, attempt.Content, "Attempt 1 of 3", "\n⚠️ Tests: not tested",
		fmt.Sprintf("next attempt is due at <time %d>", waiting.Until.Unix()))

	f.fake.Say(alice, "!cancel T1")
	wantAll(t, f.message("<b>T1</b> was cancelled").Content, "Cancelled by alice on Memory", "`!retry T1`")
}

func TestAnAlertNeedsNoTask(t *testing.T) {
	t.Parallel()
	f := setup(t).drive(nil)
	must(t, f.engine.ReportProblem(t.Context(), "linear", task.Reason{
		Code: task.ReasonCredentials, Text: "Linear refused the key.",
	}))
	wantAll(t, f.message("<b>Alert</b>").Content, "Linear refused the key.")
}

func TestWarningsNotificationsAndTheDigestGoToTheChannel(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.report(task.Task{ID: "T1"}, task.EventBudgetWarning, "80% is spent.")
	f.report(task.Task{ID: "T1"}, task.EventNotified, "Found it.")
	f.report(task.Task{}, task.EventDigest, "Done: 3")
	f.wantMessages(f.channelID, "<b>T1</b> · ", "<b>T1</b> is close to a budget\n> 80% is spent.",
		"<b>T1</b> says\n> Found it.", "<b>Daily digest</b>\n> Done: 3")
}

func TestALateReportTellsOnlyOfItsEvent(t *testing.T) {
	t.Parallel()
	f := setup(t)
	later := task.Task{
		ID: "T1", Checks: []task.Check{{Gate: "tests", Passed: true, Detail: "passed"}},
		Reason: task.Reason{Code: task.ReasonBackoff, Text: "Attempt 2 of 3 failed.", Until: time.Now().Add(time.Hour)},
	}
	got := f.report(later, task.EventAttemptFailed, "Attempt 1 of 3 failed.\n\nTests: exit status 1").Content
	wantAll(t, got, "Attempt 1 of 3", "Tests: exit status 1")
	wantNone(t, got, "passed", "next attempt")
}
