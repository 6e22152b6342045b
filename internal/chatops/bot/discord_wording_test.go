package bot_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// These tests pin what people read in Discord, with its markup and its limits.

func TestATaskFromRequestToSuccess(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t).drive(func(_ context.Context, run flow.Run) (flow.Outcome, error) {
		if run.Answer == "" {
			return flow.Outcome{
				Kind: flow.Ask, Stage: run.Stage,
				Reason: task.Reason{Code: task.ReasonQuestion, Text: "Which currency?"},
				Events: []task.Event{
					{Kind: task.EventFeedback, Text: "Round `total` *once*."},
					{Kind: task.EventStuck, Text: "The same tree came back."},
				},
			}, nil
		}
		return flow.Outcome{Kind: flow.Done, Summary: "Used " + run.Answer + ".", Checks: []task.Check{
			{Gate: "review", Passed: true, Detail: "APPROVE. Clear.\n\nWell tested."},
			{Gate: "tests", Passed: true, Detail: "`make test` passed"},
		}}, nil
	}).connect()

	f.add(task.Text{
		Title: "Fix the total", Body: "It is a cent off.",
		Comments: []task.Comment{{Author: "bob", Body: "Only in EUR."}},
	})
	wantAll(t, f.message("needs approval").Content,
		"**T1**", "shop", "Fix the total", "It is a cent off.", "Comment by bob", "Only in EUR.", "`!approve T1`",
		"`!reject T1`")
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

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	hostile := "@everyone <@&77> **bold** [safe](https://evil.example)\n# Heading\n```\n" + f.discord.Token
	stored := f.add(task.Text{Title: hostile, Body: hostile})
	stored.Title, stored.Project, stored.Checks = hostile, hostile, []task.Check{{Gate: "tests", Detail: hostile}}
	for _, kind := range []task.EventKind{
		task.EventApprovalRequested, task.EventStarted, task.EventFeedback, task.EventStuck, task.EventNeedsInput,
		task.EventAttemptFailed,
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

func TestALongSummaryLeavesTheChecksVisible(t *testing.T) {
	t.Parallel()
	summary, verdict := strings.Repeat("Tests: passed. 日本語 ", 2000)+"End.", "APPROVE. "+strings.Repeat("fine ", 250)+
		"indeed"
	f := setupDiscord(t).drive(ending(flow.Outcome{Kind: flow.Done, Summary: summary, Checks: []task.Check{
		{Gate: "review", Passed: true, Detail: verdict}, {Gate: "tests", Detail: "not tested (no test command)"},
	}})).connect()
	f.start("Long")
	done := f.message("**T1** is done")
	wantAll(t, done.Content, "\n✔️ Review: APPROVE. fine", "\n⚠️ Tests: not tested (no test command)", "attached")
	wantAll(t, done.Text(), summary, verdict)
}

func TestSuccessLinksToTheWork(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	done := task.Task{
		ID: "A_B-1", Project: "shop", Branch: "swarm/a_b-1-fix",
		Checks: []task.Check{{Gate: "tests", Detail: "not tested"}},
	}
	wantAll(t, f.report(done, task.EventSucceeded, "Fixed.").Content, "**A_B-1**", "`swarm/a_b-1-fix` in shop",
		"not tested")

	done.PullRequestURL = "https://github.com/acme/my_shop_/pull/7"
	wantAll(t, f.report(done, task.EventSucceeded,
		"Fixed.\n\nTests: not tested\nModels: worker: claude sonnet\nCost: $0.12").Content,
		"\n<https://github.com/acme/my_shop_/pull/7>\n> Fixed.\n⚠️ Tests: not tested\nModels: worker: "+
			"claude sonnet\nCost: $0.12\n")
}

func TestARequestShowsAllThatItCovers(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	text := task.Text{
		Title: "Large", Body: "Keep `retry T1` as typed. " + strings.Repeat("0123456789", 20_000),
		Comments: []task.Comment{{Author: "bob", Body: strings.Repeat("remark ", 500)}},
	}
	pending := f.add(text)
	pending.URL = "https://linear.app/acme/issue/ENG-1/large_one"
	got := f.report(pending, task.EventApprovalRequested, "Its text has changed since it was approved.")
	wantAll(t, got.Content, "<"+pending.URL+">", "> Large", "text has changed", "`!approve T1`", "`!reject T1`")
	wantAll(t, got.Text(), text.Body, text.Comments[0].Body)
}

func TestRepliesKeepSecretsAndPingNobody(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t).connect()
	for _, command := range []string{
		"!" + f.discord.Token, "!why " + f.discord.Token, "!auto start @everyone " + f.discord.Token,
	} {
		reply := f.ask(command)
		wantAll(t, reply, "redacted")
		wantNone(t, reply, "0123456789", "@everyone")
	}
}

func TestHelpFitsOneMessageAndHasEverySlashCommand(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t).connect()
	help := f.fake.Slash(t, f.channelID, alice, "help").Content
	registered := f.fake.SlashCommands()
	for _, name := range registered {
		wantAll(t, help, "\n`!"+strings.ReplaceAll(name, "-", " "))
	}
	if listed := strings.Count(help, "\n`!"); listed != len(registered) || f.ask("!HELP") != help {
		t.Errorf("got %d commands in the help, and the slash commands %q", listed, registered)
	}
	wantAll(t, f.ask("!help Auto"), "`!auto run`: look for work now")
}

func TestTypedCommandsWorkWhereSlashCommandsAreRefused(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	f.fake.Withhold(fakechat.RegisterCommands)
	wantAll(t, f.connect().ask("!status"), "Slots")
	f.awaitLog("applications.commands")
}

func TestOfAHugeLogTheEndIsShown(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t).connect()
	path := filepath.Join(workspace.TaskDir(f.home, f.add(task.Text{Title: "Noisy"}).ID), "log")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("FIRST\n"+strings.Repeat("日本語 ...\n", 200_000)+"LAST\n"), 0o600))
	wantAll(t, f.ask("!logs T1"), "LAST", "`openswarm logs T1`", "attached")
	wantNone(t, f.message("LAST").Text(), "FIRST")
}

func TestTimesAndThreadsAreLinkedInDiscord(t *testing.T) {
	t.Parallel()
	f := setupDiscord(t)
	asking := task.Task{ID: "T1", Reason: task.Reason{Code: task.ReasonQuestion, Until: time.Unix(2e9, 0)}}
	got := f.report(asking, task.EventNeedsInput, "Which currency?")
	wantAll(t, got.Content, "Or answer in <#"+f.card().ID+">.")
	wantAll(t, f.card().Content, "Until <t:2000000000:t> (<t:2000000000:R>) at the earliest.")
}
