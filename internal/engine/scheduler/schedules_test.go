package scheduler_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// clockwork is a node that a test moves through time.
type clockwork struct {
	*fakenode.Node
	t *testing.T
}

func newClockwork(t *testing.T, now, autonomous string) clockwork {
	t.Helper()
	return clockwork{fakenode.New(t, now, autonomous), t}
}

func (c clockwork) schedules() scheduler.Schedules { return scheduler.SchedulesOf(c.Engine) }

func (c clockwork) add(cron, timezone string) {
	schedule := store.Schedule{
		Name: "job", Cron: cron, Timezone: timezone, Path: c.Project().Path, Text: task.Text{Title: "Tidy up"},
	}
	_, err := c.schedules().Add(c.t.Context(), schedule, c.Project(), false)
	c.Must(err)
}

// expectTasks compares the times, in UTC, at which tasks were made.
func (c clockwork) expectTasks(want ...string) {
	c.t.Helper()
	tasks, err := c.Store.Tasks(c.t.Context())
	c.Must(err)
	var got []string
	for _, made := range tasks {
		got = append(got, made.CreatedAt.UTC().Format(fakenode.Minutes))
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("tasks were made at %q, want %q", got, want)
	}
}

func TestAScheduleFiresExactlyOnceOverEitherChangeOfDaylightSaving(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cron, from string
		want       []string
	}{
		"a time that is skipped":  {"30 2 * * *", "2026-03-28 00:00", []string{"2026-03-28 01:30", "2026-03-29 01:00", "2026-03-30 00:30"}},
		"a time that comes twice": {"30 2 * * *", "2026-10-24 00:00", []string{"2026-10-24 00:30", "2026-10-25 00:30", "2026-10-26 01:30"}},
		"a time beside a change":  {"0 3 25 10 *", "2026-10-24 00:00", []string{"2026-10-25 02:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clock := newClockwork(t, c.from, "")
			clock.add(c.cron, "Europe/Berlin")
			for end := clock.Now.Add(52 * time.Hour); clock.Now.Before(end); clock.EndRuns(task.Succeeded) {
				clock.RoundAt(clock.Now.Add(30 * time.Minute).Format(fakenode.Minutes))
			}
			clock.expectTasks(c.want...)
		})
	}
}

func TestAnHourlyScheduleKeepsItsPaceThroughARepeatedHour(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-10-25 00:00", "")
	clock.add("30 * * * *", "Europe/Berlin")
	for _, now := range []string{"2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30"} {
		clock.RoundAt(now)
		clock.EndRuns(task.Succeeded)
	}
	clock.expectTasks("2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30")
}

func TestAScheduleCatchesUpOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", "")
	clock.add("0 3 * * *", "UTC")
	clock.Restart()
	for _, now := range []string{"2026-05-06 09:00", "2026-05-06 09:01", "2026-05-06 02:00", "2026-05-06 03:00", "2026-05-07 03:00"} {
		clock.RoundAt(now) // the third sets the clock back
		clock.EndRuns(task.Succeeded)
	}
	clock.expectTasks("2026-05-06 09:00", "2026-05-07 03:00")
}

func TestAScheduleNeverOverlapsItsLastTaskAndMakesUpNothingAfterAPause(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	clock.RoundAt("2026-05-01 01:00")
	clock.RoundAt("2026-05-01 02:00")
	if _, err := clock.schedules().Run(t.Context(), "JOB", clock.Config); err == nil || !strings.Contains(err.Error(), "has not ended") {
		t.Errorf("running it by hand gave %v", err)
	}
	clock.EndRuns(task.Failed)
	clock.RoundAt("2026-05-01 02:30")
	clock.RoundAt("2026-05-01 03:00")
	clock.EndRuns(task.Succeeded)

	_, err := clock.schedules().Pause(t.Context(), "job", true)
	clock.Must(err)
	clock.RoundAt("2026-05-01 05:30")
	_, err = clock.schedules().Pause(t.Context(), "job", false)
	clock.Must(err)
	clock.RoundAt("2026-05-01 05:31")
	clock.RoundAt("2026-05-01 06:00")
	clock.expectTasks("2026-05-01 01:00", "2026-05-01 03:00", "2026-05-01 06:00")
}

func TestSkippedFiringsAreNotedOnce(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	for _, now := range []string{"2026-05-01 01:00", "2026-05-01 02:00", "2026-05-01 03:00", "2026-05-01 04:00"} {
		clock.RoundAt(now)
	}
	if notes := clock.Events(task.EventNote); len(notes) != 1 || !strings.Contains(notes[0].Text, "skipped a firing") {
		t.Errorf("got the notes %v, want one", notes)
	}
}

func TestAScheduleWhoseZoneIsGoneHoldsNothingUp(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	clock.Must(clock.Store.Update(t.Context(), func(tx *store.Tx) error {
		return tx.SaveSchedule(t.Context(), store.Schedule{Name: "a", Cron: "@daily", Timezone: "Gone/Away", NextAt: clock.Now})
	}))
	clock.RoundAt("2026-05-01 01:00")
	clock.RoundAt("2026-05-01 01:01")
	clock.expectTasks("2026-05-01 01:00")
	if alerts := clock.Events(task.EventAlert); len(alerts) != 1 || !strings.Contains(alerts[0].Text, "The schedule a is paused") {
		t.Errorf("got the alerts %v, want one", alerts)
	}
}

func (c clockwork) spend(id string, usd float64) {
	c.Must(c.Store.Update(c.t.Context(), func(tx *store.Tx) error {
		return tx.AddAgentCall(c.t.Context(), &store.AgentCall{TaskID: id, Usage: agent.Usage{CostUSD: usd, CostKnown: true}, EndedAt: c.Now})
	}))
}

func (c clockwork) expectStanding(id, want string) {
	c.t.Helper()
	found, err := c.Store.Task(c.t.Context(), id)
	c.Must(err)
	got := string(found.Status)
	if !found.Until.IsZero() {
		got = string(found.Code) + " until " + found.Until.UTC().Format(fakenode.Minutes)
	}
	if got != want {
		c.t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func TestTheTimeWindowAndTheDailyBudgetHoldWorkUntilTheyLift(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", `autoApprove: true, budget: {dailyUsd: 5}, timeWindow: {start: "22:00", end: "06:00", timezone: Asia/Seoul}`)
	first := clock.AddTask()
	ordered, err := clock.Engine.AddOrder(t.Context(), clock.Project(), task.Text{Title: "Now"}, store.RunOptions{}, "a person")
	clock.Must(err)
	clock.RoundAt("2026-05-01 12:00")
	clock.expectStanding(first, "time_window until 2026-05-01 13:00")
	clock.expectStanding(ordered.ID, "running")
	clock.RoundAt("2026-05-01 13:00")
	clock.expectStanding(first, "running")

	clock.RoundAt("2026-05-01 14:00")
	clock.spend(first, 5)
	second := clock.AddTask()
	clock.RoundAt("2026-05-02 13:59")
	clock.expectStanding(second, "daily_budget until 2026-05-02 14:00")
	clock.RoundAt("2026-05-02 14:00")
	clock.expectStanding(second, "running")
}

func TestTheDigestComesOnceADayAndOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", `digest: {enabled: true, schedule: "0 9 * * *", timezone: Asia/Seoul}`)
	for _, status := range []task.Status{task.Succeeded, task.Failed} {
		id := clock.AddTask()
		_, err := clock.Engine.Approve(t.Context(), id, "a person", "")
		clock.Must(err)
		clock.RoundAt("2026-05-01 12:00")
		clock.spend(id, 1.25)
		clock.EndRuns(status)
	}
	clock.AddTask()
	for _, now := range []string{"2026-05-01 23:59", "2026-05-02 00:00", "2026-05-02 00:01", "2026-05-09 05:00", "2026-05-09 06:00"} {
		clock.RoundAt(now)
	}

	var digests []string
	for _, event := range clock.Events(task.EventDigest) {
		digests = append(digests, event.Time.UTC().Format(fakenode.Minutes)+" "+strings.Join(strings.Fields(event.Text), " "))
	}
	want := []string{
		"2026-05-02 00:00 Done: 1 T1 Something Failed: 1 T2 Something Waiting for you: 1 T3 Something approval_required Spent: $2.50",
		"2026-05-09 05:00 Done: 0 Failed: 0 Waiting for you: 1 T3 Something approval_required Spent: $0.00",
	}
	for i := range digests {
		digests[i] = strings.NewReplacer(" ()", "", "(", "", ")", "").Replace(digests[i])
	}
	if !slices.Equal(digests, want) {
		t.Errorf("got the digests %q, want %q", digests, want)
	}
}
