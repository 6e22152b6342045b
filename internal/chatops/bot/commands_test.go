package bot_test

import (
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAutoCommands(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	type switches struct {
		enabled, pair, approve bool
		schedule               string
	}
	for _, step := range []struct {
		command, reply string
		want           switches
	}{
		{"!auto", "on, schedule 0 3 * * *", switches{true, false, false, "0 3 * * *"}},
		{"!auto stop", "stopped", switches{false, false, false, "0 3 * * *"}},
		{"!auto start", "Reviewer: off", switches{true, false, false, "0 3 * * *"}},
		{
			"!auto start */15 * * * * --pair", "<pre>Autonomous mode: on, schedule */15 * * * *\n",
			switches{true, true, false, "*/15 * * * *"},
		},
		{"!AUTO  Start @every 30s", "@every 30s", switches{true, true, false, "@every 30s"}},
		{"!auto start --PAIR", "Reviewer: on", switches{true, true, false, "@every 30s"}},
		{"!auto start `5 * * * *`", "5 * * * *", switches{true, true, false, "5 * * * *"}},
		{
			`!auto start --pair "CRON_TZ=Asia/Seoul 0 9 * * *"`, "Asia/Seoul",
			switches{true, true, false, "CRON_TZ=Asia/Seoul 0 9 * * *"},
		},
		{"!Auto  start  “@Every 1h”  —pair", "@every 1h", switches{true, true, false, "@every 1h"}},
		{"!auto start @hourly", "@hourly", switches{true, true, false, "@hourly"}},
		{"!auto start */15", "not a usable cron expression", switches{true, true, false, "@hourly"}},
		{"!auto start 0 0 30 2 *", "never fires", switches{true, true, false, "@hourly"}},
		{"!auto start @daily --no-pair", "Usage", switches{true, true, false, "@hourly"}},
		{"!auto approve ON", "Auto-approve: on", switches{true, true, true, "@hourly"}},
		{"!auto approve", "`!auto approve off`", switches{true, true, true, "@hourly"}},
		{"!auto approve off", "Auto-approve: off", switches{true, true, false, "@hourly"}},
		{"!auto stop now", "Usage", switches{true, true, false, "@hourly"}},
		{"!auto status", "on, schedule @hourly", switches{true, true, false, "@hourly"}},
	} {
		wantAll(t, f.ask(step.command), step.reply)
		auto := f.status().Auto
		if got := (switches{auto.Enabled, auto.PairMode, auto.AutoApprove, auto.Schedule}); got != step.want {
			t.Errorf("after %s: got %+v, want %+v", step.command, got, step.want)
		}
	}
}

func TestAutoRun(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	wantAll(t, f.ask("!auto run"), "no daemon is running")
	lock, err := presence.In(f.home).LockDaemon(t.Context())
	must(t, err)
	defer func() { must(t, lock.Release()) }()
	wantAll(t, f.ask("!auto run"), "looking for work")
	if settings, err := f.store.Settings(t.Context()); err != nil || !settings.BeatRequested {
		t.Errorf("got %+v, %v; want a heartbeat requested", settings, err)
	}
}

func TestTurboCommands(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	for _, step := range []struct {
		command, reply string
		active         bool
	}{
		{"!turbo", "Turbo: off", false},
		{"!turbo on", "Turbo: on until", true},
		{"!turbo status", "0 of 20 extra starts", true},
		{"!turbo max", "`!turbo off`", true},
		{"!Turbo OFF", "Turbo: off", false},
	} {
		wantAll(t, f.ask(step.command), step.reply)
		if got := f.status().Turbo.Active; got != step.active {
			t.Errorf("after %s: active is %t", step.command, got)
		}
	}
}

func TestOrdersToTasks(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	wantAll(t, f.ask("!approve"), "no task awaits approval")
	f.add(task.Text{Title: "First <one>"})
	f.add(task.Text{Title: "Second"})

	wantAll(t, f.ask("!approve"), "2 tasks await approval", "`!approve T1`", "T1 First &lt;one>", "T2 Second")
	wantAll(t, f.ask("!reject"), "`!reject T1`")
	wantAll(t, f.ask("!approve T1 T2"), "Usage", "`!approve [ID]`")
	wantAll(t, f.ask("!approve T9"), "there is no task T9", "`!why T9`", "`!tasks`")
	wantAll(t, f.ask("!status"), "2 awaiting_approval", "Slots: 0 of 4")
	wantAll(t, f.ask("!why t1"), "<b>T1</b>", "awaits approval", "`!approve T1`")

	wantAll(t, f.ask("!reject t2"), "<b>T2</b> is rejected", "Rejected by alice on Memory", "`!retry T2`")
	f.wantStatus("T2", task.Rejected)
	wantAll(t, f.ask("!Approve"), "<b>T1</b> is approved")
	f.wantStatus("T1", task.Queued)
	wantAll(t, f.ask("!approve T1"), "nothing to approve")
	wantAll(t, f.ask("!reject T1"), "`!cancel T1`")
	wantAll(t, f.ask("!resume T1"), "only a task that needs input")
	for _, bare := range []string{"!cancel", "!retry", "!resume", "!why"} {
		wantAll(t, f.ask(bare), "Usage", "`"+bare+" ID")
	}
	wantAll(t, f.ask("!cancel T1"), "Cancelled by alice on Memory")
	f.wantStatus("T1", task.Cancelled)
	wantAll(t, f.ask("!retry T2"), "tried again", "`!approve T2`")
	wantAll(t, f.ask("!reject"), "<b>T2</b> is rejected")

	detail, err := f.control.Show(t.Context(), "T1")
	must(t, err)
	if got := detail.Events[1]; got.Kind != task.EventApproved || got.Text != "Approved by alice on Memory." {
		t.Errorf("got the event %+v, want alice's approval", got)
	}
}

func TestWhyExplainsAnIssueThatWasPassedOver(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	wantAll(t, f.ask("!why ENG-7"), "no such task", "no heartbeat has seen ENG-7", "`!tasks`", "`!auto run`")
	must(t, f.store.Update(t.Context(), func(tx *store.Tx) error {
		return tx.SaveDecision(t.Context(), store.Decision{
			Identifier: "ENG-7", Title: "Later",
			Reason: task.Reason{Code: task.ReasonBlocked, Text: "It is blocked by ENG-6."},
		})
	}))
	wantAll(t, f.ask("!why ENG-7"), "<b>ENG-7</b> is not a task", "blocked by ENG-6")
}

func TestAFailureOfTheDatabaseIsExplained(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	must(t, f.store.Close())
	wantAll(t, f.ask("!turbo on"), "failed inside OpenSwarm", "database is closed")
}

func TestOnlyAllowedPeopleInTheChannelHaveAnEffect(t *testing.T) {
	t.Parallel()
	f := setup(t).connect()
	f.add(task.Text{Title: "Guarded"})
	f.fake.Say(fakechat.User{ID: "2", Name: "alice", Roles: []string{"78"}}, "!approve")
	f.fake.SayIn("42", alice, "!approve")
	wantAll(t, f.ask("!status"), "1 awaiting_approval")

	f.fake.Say(fakechat.User{ID: "3", Name: "bob", Roles: []string{"77"}}, "!reject")
	f.message("Rejected by bob on Memory")
}
