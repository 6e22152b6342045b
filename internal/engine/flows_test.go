package engine_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// careless writes one answer and passes its gate, then writes another and publishes that.
type careless struct {
	file, checked, published string
	worktree                 fakerepo.Repo
}

func (careless) First() string { return "check" }

func (c careless) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	content := map[string]string{"check": c.checked, "publish": c.published}[run.Stage]
	if content == "panic" {
		panic("a bug in the flow")
	}
	c.worktree.Write(fakerepo.Files{cmp.Or(c.file, "answer.txt"): content})
	tree, err := run.Snapshot(ctx)
	if err != nil || run.Stage == "check" {
		return flow.Outcome{Kind: flow.Next, Stage: "publish", Passed: []flow.Gate{{Name: "tests", Tree: tree}}}, err
	}
	return flow.Outcome{Kind: flow.Done}, run.Publish(ctx, flow.Publication{Tree: tree, Gates: []string{"tests"}})
}

// follow drives one task through a flow on a real node, until it ends or needs input.
func follow(t *testing.T, repo fakerepo.Repo, f careless) store.Task {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	f.worktree = fakerepo.At(t, filepath.Join(workspace.TaskDir(home, "T1"), "work"))
	cfg := config.Location{Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}}.WithoutFiles()
	db, err := store.Open(t.Context(), home, store.Options{URL: fakedatabase.URL(t)})
	check(err)
	defer db.Close()
	eng := engine.New(db, home, redact.New("the-secret"))
	node, err := eng.Join(engine.NodeOptions{
		Config: cfg, Logger: zap.NewNop(),
		Flow: func(engine.Assignment) flow.Flow { return f },
	})
	check(err)
	defer func() { check(node.Leave()) }()
	ordered, err := node.Attend(t.Context(), cfg.ProjectAt(repo.Dir), task.Text{Title: "x"}, store.Order{Commit: repo.Git("rev-parse", "HEAD")})
	check(err)

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- node.Run(ctx) }()
	err = eng.Follow(ctx, ordered.ID, 0, func(e task.Event) bool { return e.Kind != task.EventSucceeded && e.Kind != task.EventNeedsInput })
	stop()
	check(<-stopped)
	check(err)
	ended, err := db.Task(t.Context(), ordered.ID)
	check(err)
	return ended
}

func TestTheEnginePublishesOnlyCheckedWorkWhateverTheFlowDoes(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 10_000_001)
	for refusal, f := range map[string]careless{
		"":                                   {checked: "42", published: "42"},
		"has not passed its tests gate":      {checked: "42", published: "43"},
		"an empty change":                    {checked: "41", published: "41"},
		"answer.txt holds a real credential": {checked: "the-secret", published: "the-secret"},
		"over the limit of 10 MB":            {checked: large, published: large},
		".mcp.json was added":                {file: ".mcp.json", checked: "{}", published: "{}"},
		"panic: a bug in the flow":           {checked: "42", published: "panic"},
	} {
		repo := fakerepo.New(t, fakerepo.Files{"answer.txt": "41"})
		ended := follow(t, repo, f)
		if !strings.Contains(ended.Text, refusal) || (len(repo.Branches()) == 1) != (refusal == "") || ended.Attempts != 0 {
			t.Errorf("it ended %s (%s) with the branches %q, want the refusal %q", ended.Status, ended.Text, repo.Branches(), refusal)
		}
	}
}
