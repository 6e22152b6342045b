package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// clockwork is a [simulation] that a test moves through time.
type clockwork struct {
	*simulation
	t *testing.T
}

func newClockwork(t *testing.T, now, autonomous string) clockwork {
	t.Helper()
	dir := fakerepo.At(t, fakerepo.TempDir(t))
	dir.Write(fakerepo.Files{"a/.git": "", "config.yaml": "autonomous: {allowedProjects: [a], rateLimit: {window: 1m}, " + autonomous + "}"})
	cfg, err := config.Location{File: filepath.Join(dir.Dir, "config.yaml")}.Load()
	must(t, err)
	c := clockwork{&simulation{home: filepath.Join(dir.Dir, "home"), database: fakedatabase.URL(t), config: cfg}, t}
	c.setClock(now)
	c.start(t)
	t.Cleanup(func() { c.die(t) })
	return c
}

const minutes = "2006-01-02 15:04"

func (c clockwork) setClock(utc string) {
	var err error
	c.now, err = time.Parse(minutes, utc)
	must(c.t, err)
}

// at moves the clock, and lets the scheduler have one round.
func (c clockwork) at(utc string) {
	c.setClock(utc)
	c.node.schedule(c.t.Context(), context.Background())
}

func (c clockwork) add(cron, timezone string) {
	schedule := store.Schedule{Name: "job", Cron: cron, Timezone: timezone, Path: c.config.AllowedProjects()[0].Path, Text: task.Text{Title: "Tidy up"}}
	_, err := c.node.engine.AddSchedule(c.t.Context(), schedule, c.config.AllowedProjects()[0], false)
	must(c.t, err)
}

func (c clockwork) finishAll(status task.Status) {
	must(c.t, c.node.engine.update(c.t.Context(), func(change *change) error {
		running, err := change.TasksIn(c.t.Context(), task.Running)
		for i := range running {
			running[i].Node, running[i].JobID = "", 0
			must(c.t, change.end(c.t.Context(), &running[i], status, task.Reason{}, ""))
		}
		return err
	}))
}

// expectTasks compares the times, in UTC, at which tasks were made.
func (c clockwork) expectTasks(want ...string) {
	c.t.Helper()
	tasks, err := c.db.Tasks(c.t.Context())
	must(c.t, err)
	var got []string
	for _, made := range tasks {
		got = append(got, made.CreatedAt.UTC().Format(minutes))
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
			for end := clock.now.Add(52 * time.Hour); clock.now.Before(end); clock.finishAll(task.Succeeded) {
				clock.at(clock.now.Add(30 * time.Minute).Format(minutes))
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
		clock.at(now)
		clock.finishAll(task.Succeeded)
	}
	clock.expectTasks("2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30")
}

func TestAScheduleCatchesUpOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", "")
	clock.add("0 3 * * *", "UTC")
	clock.die(t)
	clock.start(t)
	for _, now := range []string{"2026-05-06 09:00", "2026-05-06 09:01", "2026-05-06 02:00", "2026-05-06 03:00", "2026-05-07 03:00"} {
		clock.at(now) // the third sets the clock back
		clock.finishAll(task.Succeeded)
	}
	clock.expectTasks("2026-05-06 09:00", "2026-05-07 03:00")
}

func TestAScheduleNeverOverlapsItsLastTaskAndMakesUpNothingAfterAPause(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	clock.at("2026-05-01 01:00")
	clock.at("2026-05-01 02:00")
	if _, err := clock.node.engine.RunSchedule(t.Context(), "JOB", clock.config); err == nil || !strings.Contains(err.Error(), "has not ended") {
		t.Errorf("running it by hand gave %v", err)
	}
	clock.finishAll(task.Failed)
	clock.at("2026-05-01 02:30")
	clock.at("2026-05-01 03:00")
	clock.finishAll(task.Succeeded)

	_, err := clock.node.engine.PauseSchedule(t.Context(), "job", true)
	must(t, err)
	clock.at("2026-05-01 05:30")
	_, err = clock.node.engine.PauseSchedule(t.Context(), "job", false)
	must(t, err)
	clock.at("2026-05-01 05:31")
	clock.at("2026-05-01 06:00")
	clock.expectTasks("2026-05-01 01:00", "2026-05-01 03:00", "2026-05-01 06:00")
}

func (c clockwork) eventsOf(kind task.EventKind) []task.Event {
	events, err := c.db.EventsAfter(c.t.Context(), 0)
	must(c.t, err)
	return slices.DeleteFunc(events, func(e task.Event) bool { return e.Kind != kind })
}

func TestSkippedFiringsAreNotedOnce(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	for _, now := range []string{"2026-05-01 01:00", "2026-05-01 02:00", "2026-05-01 03:00", "2026-05-01 04:00"} {
		clock.at(now)
	}
	if notes := clock.eventsOf(task.EventNote); len(notes) != 1 || !strings.Contains(notes[0].Text, "skipped a firing") {
		t.Errorf("got the notes %v, want one", notes)
	}
}

func TestAScheduleWhoseZoneIsGoneHoldsNothingUp(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 00:30", "")
	clock.add("0 * * * *", "UTC")
	must(t, clock.db.Update(t.Context(), func(tx *store.Tx) error {
		return tx.SaveSchedule(t.Context(), store.Schedule{Name: "a", Cron: "@daily", Timezone: "Gone/Away", NextAt: clock.now})
	}))
	clock.at("2026-05-01 01:00")
	clock.at("2026-05-01 01:01")
	clock.expectTasks("2026-05-01 01:00")
	if alerts := clock.eventsOf(task.EventAlert); len(alerts) != 1 || !strings.Contains(alerts[0].Text, "The schedule a is paused") {
		t.Errorf("got the alerts %v, want one", alerts)
	}
}

func (c clockwork) addTask() string {
	added, err := c.node.engine.AddToBacklog(c.t.Context(), c.config.AllowedProjects()[0], task.Text{Title: "Something"}, store.Order{})
	must(c.t, err)
	return added.ID
}

func (c clockwork) spend(id string, usd float64) {
	must(c.t, c.db.Update(c.t.Context(), func(tx *store.Tx) error {
		return tx.AddAgentCall(c.t.Context(), &store.AgentCall{TaskID: id, Usage: agent.Usage{CostUSD: usd, CostKnown: true}, EndedAt: c.now})
	}))
}

func (c clockwork) expectStanding(id, want string) {
	c.t.Helper()
	found, err := c.db.Task(c.t.Context(), id)
	must(c.t, err)
	got := string(found.Status)
	if !found.Until.IsZero() {
		got = string(found.Code) + " until " + found.Until.UTC().Format(minutes)
	}
	if got != want {
		c.t.Errorf("%s is %s, want %s", id, got, want)
	}
}

func TestTheTimeWindowAndTheDailyBudgetHoldWorkUntilTheyLift(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", `autoApprove: true, budget: {dailyUsd: 5}, timeWindow: {start: "22:00", end: "06:00", timezone: Asia/Seoul}`)
	first := clock.addTask()
	ordered, err := clock.node.engine.AddOrder(t.Context(), clock.config.AllowedProjects()[0], task.Text{Title: "Now"}, store.Order{}, "a person")
	must(t, err)
	clock.at("2026-05-01 12:00")
	clock.expectStanding(first, "time_window until 2026-05-01 13:00")
	clock.expectStanding(ordered.ID, "running")
	clock.at("2026-05-01 13:00")
	clock.expectStanding(first, "running")

	clock.at("2026-05-01 14:00")
	clock.spend(first, 5)
	second := clock.addTask()
	clock.at("2026-05-02 13:59")
	clock.expectStanding(second, "daily_budget until 2026-05-02 14:00")
	clock.at("2026-05-02 14:00")
	clock.expectStanding(second, "running")
}

func TestTheDigestComesOnceADayAndOnceAfterDowntime(t *testing.T) {
	t.Parallel()
	clock := newClockwork(t, "2026-05-01 12:00", `digest: {enabled: true, schedule: "0 9 * * *", timezone: Asia/Seoul}`)
	for _, status := range []task.Status{task.Succeeded, task.Failed} {
		id := clock.addTask()
		_, err := clock.node.engine.Approve(t.Context(), id, "a person", "")
		must(t, err)
		clock.at("2026-05-01 12:00")
		clock.spend(id, 1.25)
		clock.finishAll(status)
	}
	clock.addTask()
	for _, now := range []string{"2026-05-01 23:59", "2026-05-02 00:00", "2026-05-02 00:01", "2026-05-09 05:00", "2026-05-09 06:00"} {
		clock.at(now)
	}

	var digests []string
	for _, event := range clock.eventsOf(task.EventDigest) {
		digests = append(digests, event.Time.UTC().Format(minutes)+" "+strings.Join(strings.Fields(event.Text), " "))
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
