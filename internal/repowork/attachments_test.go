package repowork_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/attachment"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakekind "github.com/openswarm/openswarm/internal/fake/kind"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// asking is a flow that ends each run with a question.
type asking struct{}

func (asking) First() string { return "ask" }

func (asking) Step(context.Context, flow.Run) (flow.Outcome, error) {
	return flow.Outcome{Kind: flow.Ask, Reason: task.Reasonf(task.ReasonQuestion, "Well?")}, nil
}

func TestARunWaitsOnlySoLongForUploadsAndReportsThoseLeftOutOnce(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	repo, home := fakerepo.New(t, fakerepo.Files{"answer.txt": "41"}), t.TempDir()
	cfg := config.Location{Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}}.WithoutFiles()
	if shortfall := confinement.Lacking(cfg); shortfall != nil { // the tests run on any machine
		shortfall.Concession.Apply(cfg)
	}
	cfg.Projects = []config.Project{{Path: repo.Dir, Recipe: config.Recipe{Test: "true"}}}
	cfg.Autonomous.Backoff.Initial, cfg.Autonomous.Backoff.Max = time.Millisecond, time.Millisecond
	fakekind.Follow(cfg, func() flow.Flow { return asking{} })
	db, err := store.Open(t.Context(), home, store.Options{URL: fakedatabase.URL(t)})
	check(err)
	defer db.Close()

	var mu sync.Mutex
	requests := map[string]int{}
	download := func(_ context.Context, _ task.Source, url string) (io.ReadCloser, error) {
		mu.Lock()
		defer mu.Unlock()
		requests[url]++
		switch {
		case url == "down", url == "slow" && requests[url] < 3:
			return nil, fmt.Errorf("%w: 503", attachment.ErrUnavailable)
		case url == "gone":
			return nil, errors.New("it was deleted")
		}
		return io.NopCloser(strings.NewReader(url)), nil
	}
	eng := engine.New(db, home, redact.New())
	options := node.Options{Config: cfg, Logger: zap.NewNop(), Role: scheduler.Daemon, Download: download}
	joined, err := node.Join(t.Context(), eng, options)
	check(err)
	defer func() { check(joined.Leave()) }()
	check(joined.Adopt(t.Context()))
	text := task.Text{Title: "x", Attachments: []task.Attachment{{URL: "slow"}, {URL: "down"}, {URL: "gone", Name: "a.png"}}}
	added, err := eng.AddRun(t.Context(), cfg.ProjectAt(repo.Dir), text, store.RunOptions{}, "")
	check(err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	stopped := make(chan error)
	go func() { stopped <- joined.Run(ctx) }()
	defer func() { stop(); check(<-stopped) }()

	var reports []string
	var seen int64
	untilItAsks := func(event task.Event) bool {
		seen = event.ID
		if event.Kind == task.EventLeftOut {
			reports = append(reports, event.Text)
		}
		return event.Kind != task.EventNeedsInput
	}
	check(eng.Follow(ctx, added.ID, seen, untilItAsks))
	_, err = eng.Resume(ctx, added.ID, engine.GoAhead{By: "ada", Text: "Go on."})
	check(err)
	check(eng.Follow(ctx, added.ID, seen, untilItAsks))

	want := "The agents work without these files:\n- down: the tracker is unavailable: 503\n- a.png: it was deleted"
	if len(reports) != 1 || reports[0] != want {
		t.Errorf("the reports are %q, want only %q", reports, want)
	}
	ended, err := db.Task(ctx, added.ID)
	check(err)
	mu.Lock()
	defer mu.Unlock()
	// Of the eight waits, slow takes two. The second run tries each file that is left out once.
	if got := fmt.Sprint(requests); got != "map[down:8 gone:2 slow:3]" || ended.Attempts != 0 || ended.Code != task.ReasonQuestion {
		t.Errorf("the requests are %s, and the task has %d attempts and says %q", got, ended.Attempts, ended.Text)
	}
}
