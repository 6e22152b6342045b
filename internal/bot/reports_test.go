package bot_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/engine"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

func ending(outcome flow.Outcome) script {
	return func(context.Context, flow.Run) (flow.Outcome, error) { return outcome, nil }
}

// start adds a task and approves it from Discord.
func (f *fixture) start(title string) {
	f.t.Helper()
	f.add(task.Text{Title: title})
	f.message("needs approval")
	f.fake.Say(alice, "!approve")
}

func firstTry(t task.Task, kind task.EventKind, text string) engine.Delivery {
	return engine.Delivery{
		Effect: store.Effect{UUID: uuid.NewString(), Tries: 1, FirstTriedAt: time.Now()},
		Event:  task.Event{TaskID: t.ID, Kind: kind, Text: text, Time: time.Now()}, Task: store.Task{Task: t},
	}
}

// report delivers an event by hand, and returns its message.
func (f *fixture) report(t task.Task, kind task.EventKind, text string) fakediscord.Message {
	f.t.Helper()
	must(f.t, f.bot.Deliver(f.t.Context(), firstTry(t, kind, text)))
	messages := f.fake.Messages()
	return messages[len(messages)-1]
}

func TestATaskFromRequestToSuccess(t *testing.T) {
	t.Parallel()
	f := setup(t).drive(func(_ context.Context, run flow.Run) (flow.Outcome, error) {
		if run.Answer == "" {
			return flow.Outcome{
				Kind: flow.Ask, Stage: run.Stage, Reason: task.Reason{Code: task.ReasonQuestion, Text: "Which currency?"},
				Events: []task.Event{{Kind: task.EventFeedback, Text: "Round `total` *once*."}, {Kind: task.EventStuck, Text: "The same tree came back."}},
			}, nil
		}
		return flow.Outcome{Kind: flow.Done, Summary: "Used " + run.Answer + ".", Checks: []task.Check{
			{Gate: "review", Passed: true, Detail: "APPROVE. Clear.\n\nWell tested."}, {Gate: "tests", Passed: true, Detail: "`make test` passed"},
		}}, nil
	}).connect()

	f.add(task.Text{Title: "Fix the total", Body: "It is a cent off.", Comments: []task.Comment{{Author: "bob", Body: "Only in EUR."}}})
	wantAll(t, f.message("needs approval").Content,
		"**T1**", "shop", "Fix the total", "It is a cent off.", "Comment by bob", "Only in EUR.", "`!approve T1`", "`!reject T1`")
	f.fake.Say(alice, "!approve T1")
	f.message("**T1** is approved")
	wantAll(t, f.message("**T1** has started").Content, "Fix the total", "Working in shop")
	wantAll(t, f.message("**T1** has feedback").Content, "> Round `total` \\*once\\*.")
	wantAll(t, f.message("**T1** is stuck").Content, "The same tree came back.")
	wantAll(t, f.message("**T1** needs input").Content, "Which currency?", "`!resume T1 \"…\"`")

	wantAll(t, f.ask("!resume T1"), "an answer is missing")
	f.fake.Say(alice, "!resume T1 “Euros,  please”")
	wantAll(t, f.message("**T1** is done").Content,
		"> Used Euros,  please.\n✔️ Review: APPROVE. Clear. Well tested.\n✔️ Tests: `make test` passed\n")
}

func TestALongSummaryLeavesTheChecksVisible(t *testing.T) {
	t.Parallel()
	summary, verdict := strings.Repeat("Tests: passed. 日本語 ", 2000)+"End.", "APPROVE. "+strings.Repeat("fine ", 250)+"indeed"
	f := setup(t).drive(ending(flow.Outcome{Kind: flow.Done, Summary: summary, Checks: []task.Check{
		{Gate: "review", Passed: true, Detail: verdict}, {Gate: "tests", Detail: "not tested (no test command)"},
	}})).connect()
	f.start("Long")
	done := f.message("**T1** is done")
	wantAll(t, done.Content, "\n✔️ Review: APPROVE. fine", "\n⚠️ Tests: not tested (no test command)", "attached")
	wantAll(t, done.Text(), summary, verdict)
}

func TestFailureAndCancellation(t *testing.T) {
	t.Parallel()
	outcomes := make(chan flow.OutcomeKind, 2)
	outcomes <- flow.FailTask
	outcomes <- flow.FailAttempt
	f := setup(t).drive(func(context.Context, flow.Run) (flow.Outcome, error) {
		return flow.Outcome{
			Kind: <-outcomes, Reason: task.Reason{Code: task.ReasonStuck, Text: "The `retry loop` is wrong. " + strings.Repeat("More. ", 500)},
			Checks: []task.Check{{Gate: "tests", Detail: "not tested"}},
		}, nil
	}).connect()
	f.start("Doomed")
	wantAll(t, f.message("**T1** has failed").Content, "`retry loop`", "`!diff T1`", "`!retry T1`", "\n⚠️ Tests: not tested")

	f.fake.Say(alice, "!retry T1")
	attempt := f.message("**T1** failed an attempt")
	waiting, err := f.control.Task(t.Context(), "T1")
	must(t, err)
	wantAll(t, attempt.Content, "Attempt 1 of 3", "\n⚠️ Tests: not tested", fmt.Sprintf("next attempt is due at <t:%d:t>", waiting.Until.Unix()))

	f.fake.Say(alice, "!cancel T1")
	wantAll(t, f.message("**T1** was cancelled").Content, "Cancelled by alice on Discord", "`!retry T1`")
}

func TestAnAlertNeedsNoTask(t *testing.T) {
	t.Parallel()
	f := setup(t).drive(nil)
	must(t, f.engine.ReportProblem(t.Context(), "linear", task.Reason{Code: task.ReasonCredentials, Text: "Linear refused the key."}))
	wantAll(t, f.message("**Alert**").Content, "Linear refused the key.")
}

func TestWarningsNotificationsAndTheDigestGoToTheChannel(t *testing.T) {
	t.Parallel()
	f := setup(t)
	f.report(task.Task{ID: "T1"}, task.EventBudgetWarning, "80% is spent.")
	f.report(task.Task{ID: "T1"}, task.EventNotified, "Found it.")
	f.report(task.Task{}, task.EventDigest, "Done: 3")
	f.wantMessages(f.fake.ChannelID, "**T1** · ", "**T1** is close to a budget\n> 80% is spent.", "**T1** says\n> Found it.", "**Daily digest**\n> Done: 3")
}

func TestSuccessLinksToTheWork(t *testing.T) {
	t.Parallel()
	f := setup(t)
	done := task.Task{ID: "A_B-1", Project: "shop", Branch: "swarm/a_b-1-fix", Checks: []task.Check{{Gate: "tests", Detail: "not tested"}}}
	wantAll(t, f.report(done, task.EventSucceeded, "Fixed.").Content, "**A_B-1**", "`swarm/a_b-1-fix` in shop", "not tested")

	done.PullRequestURL = "https://github.com/acme/my_shop_/pull/7"
	wantAll(t, f.report(done, task.EventSucceeded, "Fixed.\n\nTests: not tested\nModels: worker: claude sonnet\nCost: $0.12").Content,
		"\n<https://github.com/acme/my_shop_/pull/7>\n> Fixed.\n⚠️ Tests: not tested\nModels: worker: claude sonnet\nCost: $0.12\n")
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

func TestARequestShowsAllThatItCovers(t *testing.T) {
	t.Parallel()
	f := setup(t)
	text := task.Text{
		Title: "Large", Body: "Keep `retry T1` as typed. " + strings.Repeat("0123456789", 20_000),
		Comments: []task.Comment{{Author: "bob", Body: strings.Repeat("remark ", 500)}},
	}
	pending := f.add(text)
	pending.URL = "https://linear.app/acme/issue/ENG-1/large_one"
	got := f.report(pending, task.EventApprovalRequested, "Its text has changed since it was approved. Read it again, then `approve T1` or `reject T1`.")
	wantAll(t, got.Content, "<"+pending.URL+">", "> Large", "text has changed", "`!approve T1`", "`!reject T1`")
	wantAll(t, got.Text(), text.Body, text.Comments[0].Body)

	wantAll(t, f.report(pending, task.EventApprovalRequested, "").Content, "`!approve T1` or `!reject T1`")
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	f := setup(t)
	hostile := "@everyone <@&77> **bold** [safe](https://evil.example)\n# Heading\n```\n" + f.fake.Token
	stored := f.add(task.Text{Title: hostile, Body: hostile})
	stored.Title, stored.Project, stored.Checks = hostile, hostile, []task.Check{{Gate: "tests", Detail: hostile}}
	for _, kind := range []task.EventKind{
		task.EventApprovalRequested, task.EventStarted, task.EventFeedback, task.EventStuck, task.EventNeedsInput, task.EventAttemptFailed,
		task.EventSucceeded, task.EventFailed, task.EventCancelled, task.EventAlert, "of_a_later_release",
	} {
		for _, text := range []string{hostile, strings.Repeat(hostile, 100)} {
			got := f.report(stored, kind, text)
			wantAll(t, got.Content, `\*\*bold\*\*`)
			wantNone(t, got.Content, "@everyone", " <@&77>", "**bold", "[safe]", "\n# ", "> # ", "```")
			wantNone(t, got.Text(), "0123456789")
			if got.Pings || (kind != task.EventAlert && !strings.Contains(got.Content, "**T1**")) {
				t.Errorf("the report of %s pings, or lacks its id: %+v", kind, got)
			}
		}
	}
}
