package scheduler_test

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakenode "github.com/openswarm/openswarm/internal/fake/node"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestMain(m *testing.M) {
	// These are defaults: `go test -rapid.seed=0 -rapid.checks=1000` searches further.
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.steps": "60", "rapid.nofailfile": "true"}
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

const (
	window, turboLasts            = 5 * time.Hour, 4 * time.Hour
	maxTasks, maxPerProject       = 3, 2
	maxConcurrent, maxTurboStarts = 2, 2
)

// simulation judges a real store and scheduler by its own record of what it has seen start.
type simulation struct {
	*fakenode.Node
	turboSince time.Time
	runs       map[int64]bool
	starts     []ratelimit.Start
}

func (s *simulation) addTasks(t *rapid.T) {
	for range rapid.IntRange(1, 3).Draw(t, "tasks") {
		project := s.Config.AllowedProjects()[rapid.IntRange(0, 1).Draw(t, "project")]
		_, err := s.Engine.AddToBacklog(t.Context(), project, task.Text{Title: "x"}, store.RunOptions{})
		s.Must(err)
	}
}

// endRun ends a running task's run, either for good or to be tried again.
func (s *simulation) endRun(t *rapid.T) {
	again := rapid.Bool().Draw(t, "again")
	s.Update(func(ctx context.Context, tx *engine.Txn) error {
		running, err := tx.TasksIn(ctx, task.Running)
		if len(running) == 0 {
			return err
		}
		ended := &running[0]
		ended.Node, ended.JobID = "", 0
		engine.CloseRun(ended)
		if again {
			return tx.Enqueue(ctx, ended)
		}
		return tx.End(ctx, ended, task.Succeeded, task.Reason{}, "")
	})
}

func (s *simulation) switchTurbo(t *rapid.T) {
	var turbo ratelimit.Turbo
	if rapid.IntRange(0, 3).Draw(t, "off") > 0 {
		turbo = ratelimit.Turbo{Since: s.Now, Until: s.Now.Add(turboLasts)}
	}
	s.turboSince = turbo.Since
	s.Must(s.Engine.ChangeSettings(t.Context(), func(settings *store.Settings) { settings.Turbo = turbo }))
}

// allowance says whether a start is allowed now, and whether it takes turbo.
func (s *simulation) allowance(project string) (allowed, turbo bool) {
	var overall, own, boosted int
	for _, start := range s.starts {
		age := s.Now.Sub(start.At)
		if age < window {
			overall++
		}
		if age < window && start.Project == project {
			own++
		}
		if start.Turbo && age < 24*time.Hour {
			boosted++
		}
	}
	if overall < maxTasks && own < maxPerProject {
		return true, false
	}
	turboOn := !s.turboSince.IsZero() && !s.Now.Before(s.turboSince) && s.Now.Sub(s.turboSince) < turboLasts
	return turboOn && boosted < maxTurboStarts, true
}

// scheduleAndJudge fails on a start over a limit, and on a task held without cause.
func (s *simulation) scheduleAndJudge(t *rapid.T) {
	s.Scheduler.Round(t.Context())
	running, err := s.Store.TasksIn(t.Context(), task.Running)
	s.Must(err)
	if len(running) > maxConcurrent {
		t.Fatalf("%d tasks run at once", len(running))
	}
	for _, started := range running {
		if s.runs[started.Progress.RunID] {
			continue
		}
		allowed, turbo := s.allowance(started.Path)
		if !allowed {
			t.Fatalf("%s started over a limit at %v, after %v", started.ID, s.Now, s.starts)
		}
		s.runs[started.Progress.RunID] = true
		s.starts = append(s.starts, ratelimit.Start{At: s.Now, Project: started.Path, Turbo: turbo})
	}
	queued, err := s.Store.TasksIn(t.Context(), task.Queued)
	s.Must(err)
	for _, held := range queued {
		if allowed, _ := s.allowance(held.Path); allowed && len(running) < maxConcurrent {
			t.Fatalf("%s is held without cause: %s", held.ID, held.Text)
		}
	}
}

func TestNoHistoryExceedsALimit(t *testing.T) {
	t.Parallel()
	cfg := fakenode.LoadConfig(t, fmt.Sprintf(`autoApprove: true, maxConcurrentTasks: %d, turbo: {dailyCap: %d},
  rateLimit: {window: %s, maxTasks: %d, maxTasksPerProject: %d}`,
		maxConcurrent, maxTurboStarts, window, maxTasks, maxPerProject))
	turboStarts := 0
	newPlace := func() (home, database string) { return t.TempDir(), fakedatabase.URL(t) }
	rapid.Check(t, func(t *rapid.T) {
		home, database := newPlace()
		s := &simulation{Node: fakenode.At(t, home, database, cfg), runs: map[int64]bool{}}
		defer s.Kill()
		s.SetClock("2026-03-02 12:00")
		t.Repeat(map[string]func(*rapid.T){
			"":        s.scheduleAndJudge,
			"add":     s.addTasks,
			"end":     s.endRun,
			"end too": s.endRun,
			"turbo":   s.switchTurbo,
			"restart": func(*rapid.T) { s.Restart() },
			"clock": func(t *rapid.T) {
				s.Now = s.Now.Add(time.Duration(rapid.IntRange(-8, 26).Draw(t, "hours")) * time.Hour)
			},
		})
		for _, start := range s.starts {
			if start.Turbo {
				turboStarts++
			}
		}
	})
	if turboStarts == 0 {
		t.Error("no history reached a limit, so nothing was shown")
	}
}

func TestALongQueueLeavesNoSlotFreeAndNoReasonStaleForLong(t *testing.T) {
	t.Parallel()
	n := fakenode.New(t, "2026-03-02 12:00", "autoApprove: true, maxConcurrentTasks: 1")
	expectAt := func(utc, id string, status task.Status, code task.ReasonCode) {
		t.Helper()
		n.RoundAt(utc)
		if got := n.Task(id); got.Status != status || got.Code != code {
			t.Errorf("at %s, %s is %s (%s), want %s (%s)", utc, id, got.Status, got.Code, status, code)
		}
	}
	for range 3 * scheduler.QueueHead {
		n.AddTask()
	}
	expectAt("2026-03-02 12:00", fmt.Sprint("T", 3*scheduler.QueueHead), task.Queued, task.ReasonConcurrency)
	last := n.AddTask()
	expectAt("2026-03-02 12:00", last, task.Queued, task.ReasonReady)
	expectAt("2026-03-02 12:01", last, task.Queued, task.ReasonConcurrency)

	n.EndRuns(task.Succeeded)
	n.Update(func(ctx context.Context, tx *engine.Txn) error {
		head, err := tx.Queue(ctx, true, scheduler.QueueHead)
		for i := 0; err == nil && i < len(head); i++ {
			err = tx.SetStatus(ctx, &head[i], task.Waiting, task.Reason{Code: task.ReasonBackoff, Until: tx.Now.Add(time.Hour)})
		}
		return err
	})
	expectAt("2026-03-02 12:01", fmt.Sprint("T", scheduler.QueueHead+2), task.Running, "")
}

func TestAStageThatKeepsKillingItsNodeEndsUpWithAPerson(t *testing.T) {
	t.Parallel()
	n := fakenode.New(t, "2026-03-02 12:00", "autoApprove: true")
	id := n.AddTask()
	for crashes := range 10 {
		n.RoundAt("2026-03-02 12:00")
		if got := n.Task(id); got.Status != task.Running {
			t.Fatalf("after %d crashes it is %s: %s", crashes, got.Status, got.Text)
		}
		n.Restart()
	}
	n.RoundAt("2026-03-02 12:00")
	if got := n.Task(id); got.Code != task.ReasonCrashLoop || got.Attempts != 0 {
		t.Errorf("it is %s (%s) after %d attempts", got.Status, got.Code, got.Attempts)
	}
}
