package repowork_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/engine"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakekind "github.com/openswarm/openswarm/internal/fake/kind"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// careless writes one answer and passes its gates, then writes another and publishes that.
type careless struct {
	file, checked, published string
	// skipped is a gate that it leaves out. It claims to have passed the tests all the same.
	skipped  string
	worktree fakerepo.Repo
}

func (careless) First() string { return "check" }

func (c careless) Step(ctx context.Context, run flow.Run) (flow.Outcome, error) {
	content := map[string]string{"check": c.checked, "publish": c.published}[run.Stage]
	if content == "panic" {
		panic("a bug in the flow")
	}
	c.worktree.Write(fakerepo.Files{cmp.Or(c.file, "answer.txt"): content})
	tree, err := run.Snapshot(ctx)
	if err != nil {
		return flow.Outcome{}, err
	}
	if run.Stage == "publish" {
		return flow.Outcome{Kind: flow.Done}, run.Publish(ctx, flow.Publication{Tree: tree})
	}
	outcome := flow.Outcome{Kind: flow.Next, Stage: "publish", Passed: []flow.Gate{{Name: flow.GateTests, Tree: tree, Judge: run.Tests.Command}}}
	if c.skipped != flow.GateReview {
		outcome.Passed = append(outcome.Passed, flow.Gate{Name: flow.GateReview, Tree: tree})
	}
	if c.skipped != flow.GateTests {
		_, err = run.TestGate(ctx, tree)
	}
	return outcome, err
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
	if shortfall := confinement.Lacking(cfg); shortfall != nil { // the tests run on any machine
		shortfall.Concession.Apply(cfg)
	}
	cfg.Projects = []config.Project{{Path: repo.Dir, Recipe: config.Recipe{Test: "! grep -q fails answer.txt"}}}
	db, err := store.Open(t.Context(), home, store.Options{URL: fakedatabase.URL(t)})
	check(err)
	defer db.Close()
	fakekind.Follow(cfg, func() flow.Flow { return f })
	eng := engine.New(db, home, redact.New("the-secret"))
	joined, err := node.Join(t.Context(), eng, node.Options{Config: cfg, Logger: zap.NewNop()})
	check(err)
	defer func() { check(joined.Leave()) }()
	options := store.RunOptions{Commit: repo.Git("rev-parse", "HEAD")}
	ordered, err := eng.AddRun(t.Context(), cfg.ProjectAt(repo.Dir), task.Text{Title: "x"}, options, joined.Member.ID)
	check(err)

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- joined.Run(ctx) }()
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
		"has not passed its review gate":     {checked: "42", published: "43"},
		"not passed its review gate":         {checked: "42", published: "42", skipped: flow.GateReview},
		"has not passed its tests gate":      {checked: "42", published: "42", skipped: flow.GateTests},
		"not passed its tests gate":          {checked: "fails", published: "fails"},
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
