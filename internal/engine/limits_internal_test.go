package engine

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"pgregory.net/rapid"

	"github.com/openswarm/openswarm/internal/config"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestMain(m *testing.M) {
	// These are defaults: `go test -rapid.seed=0 -rapid.checks=1000` searches further.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.steps": "60", "rapid.nofailfile": "true"} {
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

// simulation is a real store and scheduler on a clock of its own. It judges them
// by its own record of what it has seen start.
type simulation struct {
	home, database string
	config         *config.Config
	now            time.Time
	db             *store.Store
	node           *Node

	turboSince time.Time
	runs       map[int64]bool
	starts     []ratelimit.Start
}

// tester is a [*testing.T] or a [*rapid.T].
type tester interface {
	Context() context.Context
	Helper()
	Fatal(args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *simulation) start(t tester) {
	var err error
	s.db, err = store.Open(t.Context(), s.home, store.Options{URL: s.database})
	must(t, err)
	eng := New(s.db, s.home, redact.New())
	eng.now = func() time.Time { return s.now }
	s.node, err = eng.Join(NodeOptions{
		Config: s.config, Logger: zap.NewNop(), Daemon: true,
	})
	must(t, err)
	must(t, s.node.Adopt(t.Context()))
}

// die ends the node without letting it put anything in order.
func (s *simulation) die(t tester) {
	must(t, s.node.Leave())
	must(t, s.db.Close())
}

func (s *simulation) addTasks(t *rapid.T) {
	for range rapid.IntRange(1, 3).Draw(t, "tasks") {
		_, err := s.node.engine.AddToBacklog(t.Context(), rapid.SampledFrom(s.config.AllowedProjects()).Draw(t, "project"), task.Text{Title: "x"}, store.Order{})
		must(t, err)
	}
}

// endRun ends a running task's run, either for good or to be tried again.
func (s *simulation) endRun(t *rapid.T) {
	again := rapid.Bool().Draw(t, "again")
	must(t, s.node.engine.update(t.Context(), func(c *change) error {
		running, err := c.TasksIn(t.Context(), task.Running)
		if len(running) == 0 {
			return err
		}
		ended := &running[0]
		ended.Node, ended.JobID = "", 0
		if closeRun(ended); again {
			return c.enqueue(t.Context(), ended)
		}
		return c.end(t.Context(), ended, task.Succeeded, task.Reason{}, "")
	}))
}

func (s *simulation) switchTurbo(t *rapid.T) {
	var turbo ratelimit.Turbo
	if s.turboSince = (time.Time{}); rapid.IntRange(0, 3).Draw(t, "off") > 0 {
		s.turboSince, turbo = s.now, ratelimit.Turbo{Since: s.now, Until: s.now.Add(turboLasts)}
	}
	must(t, s.node.engine.ChangeSettings(t.Context(), func(settings *store.Settings) { settings.Turbo = turbo }))
}

// allowance says whether a start is allowed now, and whether it takes turbo.
func (s *simulation) allowance(project string) (allowed, turbo bool) {
	var overall, own, boosted int
	for _, start := range s.starts {
		if s.now.Sub(start.At) < window {
			if overall++; start.Project == project {
				own++
			}
		}
		if start.Turbo && s.now.Sub(start.At) < 24*time.Hour {
			boosted++
		}
	}
	if overall < maxTasks && own < maxPerProject {
		return true, false
	}
	turboOn := !s.turboSince.IsZero() && !s.now.Before(s.turboSince) && s.now.Sub(s.turboSince) < turboLasts
	return turboOn && boosted < maxTurboStarts, true
}

// scheduleAndJudge fails on a start over a limit, and on a task held without cause.
func (s *simulation) scheduleAndJudge(t *rapid.T) {
	s.node.schedule(t.Context(), context.Background())
	running, err := s.db.TasksIn(t.Context(), task.Running)
	must(t, err)
	if len(running) > maxConcurrent {
		t.Fatalf("%d tasks run at once", len(running))
	}
	for _, started := range running {
		if s.runs[started.Progress.RunID] {
			continue
		}
		allowed, turbo := s.allowance(started.Path)
		if !allowed {
			t.Fatalf("%s started over a limit at %v, after %v", started.ID, s.now, s.starts)
		}
		s.runs[started.Progress.RunID], s.starts = true, append(s.starts, ratelimit.Start{At: s.now, Project: started.Path, Turbo: turbo})
	}
	queued, err := s.db.TasksIn(t.Context(), task.Queued)
	must(t, err)
	for _, held := range queued {
		if allowed, _ := s.allowance(held.Path); allowed && len(running) < maxConcurrent {
			t.Fatalf("%s is held without cause: %s", held.ID, held.Text)
		}
	}
}

func TestNoHistoryExceedsALimit(t *testing.T) {
	t.Parallel()
	dir := fakerepo.At(t, fakerepo.TempDir(t))
	dir.Write(fakerepo.Files{"a/.git": "", "b/.git": "", "config.yaml": fmt.Sprintf(`autonomous: {autoApprove: true, allowedProjects: [a, b],
  maxConcurrentTasks: %d, rateLimit: {window: %s, maxTasks: %d, maxTasksPerProject: %d}, turbo: {dailyCap: %d}}`,
		maxConcurrent, window, maxTasks, maxPerProject, maxTurboStarts)})
	cfg, err := config.Location{File: filepath.Join(dir.Dir, "config.yaml")}.Load()
	if err != nil {
		t.Fatal(err)
	}

	turboStarts := 0
	newDatabase := func() string { return fakedatabase.URL(t) }
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{home: filepath.Join(dir.Dir, "home"), database: newDatabase(), config: cfg, now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), runs: map[int64]bool{}}
		must(t, os.RemoveAll(s.home))
		s.start(t)
		defer s.die(t)
		t.Repeat(map[string]func(*rapid.T){
			"":        s.scheduleAndJudge,
			"add":     s.addTasks,
			"end":     s.endRun,
			"end too": s.endRun,
			"turbo":   s.switchTurbo,
			"restart": func(t *rapid.T) { s.die(t); s.start(t) },
			"clock": func(t *rapid.T) {
				s.now = s.now.Add(time.Duration(rapid.IntRange(-8, 26).Draw(t, "hours")) * time.Hour)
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
