package tracker_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/scheduler"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakekind "github.com/openswarm/openswarm/internal/fake/kind"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/internal/node"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/internal/tracker/linear"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const patience = 30 * time.Second

var (
	success = flow.Outcome{Kind: flow.Done, Summary: "Fixed it for @everyone.", Checks: []task.Check{{Gate: "tests", Passed: true, Detail: "go test passed"}}}
	failure = flow.Outcome{Kind: flow.FailTask, Reason: task.Reason{Code: task.ReasonReviewRejected, Text: "The Reviewer rejected it."}}
)

// scriptedFlow has one stage, which lasts until the test says how it ends.
type scriptedFlow chan flow.Outcome

func (scriptedFlow) First() string { return "work" }

func (f scriptedFlow) Step(ctx context.Context, _ flow.Run) (flow.Outcome, error) {
	select {
	case outcome := <-f:
		return outcome, nil
	case <-ctx.Done():
		return flow.Outcome{}, context.Cause(ctx)
	}
}

// rig is a tracker between the fake Linear and a running node.
type rig struct {
	t       *testing.T
	linear  *fakelinear.Server
	cfg     *config.Config
	db      *store.Store
	engine  *engine.Engine
	node    *node.Node
	tracker *tracker.Syncer
	flow    scriptedFlow
}

type options struct {
	// linear is the config's linear block without its key and address.
	linear        string
	needsApproval bool
	// app gives OpenSwarm a user of its own, and sessions turns its sessions on.
	app, sessions bool
	// sender, if set, stands between the node and the tracker.
	sender func(*rig) outbox.Sender
}

func setup(t *testing.T, opts options) *rig {
	t.Helper()
	t.Parallel()
	r, home := &rig{t: t, linear: fakelinear.New(t), flow: make(scriptedFlow)}, t.TempDir()
	if opts.app {
		r.linear.EnableApp(opts.sessions)
		opts.linear = cmp.Or(opts.linear, "teamId: ENG, label: swarm, allowedUsers: ann@example.com") +
			", app: {clientId: " + r.linear.ClientID + ", clientSecret: " + r.linear.ClientSecret + "}"
	}
	r.cfg = loadConfig(t, home, r.linear, opts)
	fakekind.Follow(r.cfg, func() flow.Flow { return r.flow })

	var err error
	r.db, err = store.Open(t.Context(), home, store.Options{URL: fakedatabase.URL(t)})
	r.must(err)
	t.Cleanup(func() { r.must(r.db.Close()) })
	r.engine = engine.New(r.db, home, redact.New(r.linear.APIKey))
	r.tracker = r.newSyncer()
	r.node, err = node.Join(t.Context(), r.engine, node.Options{
		Config: r.cfg, Logger: zap.NewNop(), Role: scheduler.Daemon, Reread: tracker.Syncers{r.tracker}.Reread,
	})
	r.must(err)
	t.Cleanup(func() { r.must(r.node.Leave()) })
	r.must(r.node.Adopt(t.Context()))

	sender := outbox.Sender(r.tracker.Deliver)
	if opts.sender != nil {
		sender = opts.sender(r)
	}
	r.background(func(ctx context.Context) {
		r.node.Deliver(ctx, map[store.Destination]outbox.Sender{linear.Name: sender})
	})
	r.background(func(ctx context.Context) {
		if err := r.node.Run(ctx); err != nil {
			t.Errorf("run the node: %v", err)
		}
	})
	return r
}

func (r *rig) newSyncer() *tracker.Syncer {
	adapter, err := linear.Spec().OpenTracker(linear.Spec().Deps(r.cfg, r.engine.Secrets, zap.NewNop()))
	r.must(err)
	track := func(context.Context, string) ([]string, int, error) {
		return []string{"prepare", "work", "publish"}, 1, nil
	}
	return tracker.NewSyncer(tracker.Options{Tracker: adapter, Engine: r.engine, Track: track})
}

func loadConfig(t *testing.T, home string, server *fakelinear.Server, opts options) *config.Config {
	t.Helper()
	repository, environ := t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	git := exec.CommandContext(t.Context(), "sh", "-c", "git init -q -b main && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m Start")
	git.Dir, git.Env = repository, environ
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("create a repository: %v\n%s", err, output)
	}
	autoApprove := "true"
	if opts.needsApproval {
		autoApprove = "false"
	}
	file := filepath.Join(home, "config.yaml")
	text := "adapter: command\nadapters: {command: {argv: [sh]}}\n" +
		"linear: {apiKey: " + server.APIKey + ", apiUrl: '" + server.URL + "', " + cmp.Or(opts.linear, "teamId: eng") + "}\n" +
		"autonomous: {autoApprove: " + autoApprove + ", allowedProjects: ['" + repository + "']}\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Location{Home: home, File: file, Named: true, Environ: environ, Integrations: builtin.Integrations()}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func (r *rig) background(run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(r.t.Context()) })
	r.t.Cleanup(running.Wait)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// await looks again at each change. Settling an effect signals none, hence the ticker.
func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	ticker, deadline := time.NewTicker(5*time.Millisecond), time.After(patience)
	defer ticker.Stop()
	for {
		changed := r.engine.Changed()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-ticker.C:
		case <-deadline:
			tasks, _ := r.db.Tasks(r.t.Context())
			r.t.Fatalf("gave up waiting for %s; condition %+v, tasks %+v", what, r.condition(), tasks)
		}
	}
}

// settle waits until all effects count as settled for a fetch that begins now.
func (r *rig) settle() {
	r.t.Helper()
	r.await("the effects to settle", func() bool {
		unsettled, err := r.db.TasksUnsettledAt(r.t.Context(), linear.Name, time.Now())
		r.must(err)
		return len(unsettled) == 0
	})
}

// beat is one heartbeat. It returns the candidates by identifier.
func (r *rig) beat() map[string]runner.Candidate {
	r.t.Helper()
	candidates, err := r.tracker.Candidates(r.t.Context())
	r.must(err)
	byIdentifier := map[string]runner.Candidate{}
	for _, candidate := range candidates {
		byIdentifier[candidate.Identifier] = candidate
	}
	r.must(r.engine.Consider(r.t.Context(), r.cfg, engine.Findings{Candidates: candidates, Complete: []task.Source{linear.Name}}))
	return byIdentifier
}

func (r *rig) task(id string) store.Task {
	r.t.Helper()
	found, err := r.db.Task(r.t.Context(), id)
	r.must(err)
	return found
}

func (r *rig) condition() store.Condition {
	r.t.Helper()
	condition, err := r.db.Condition(r.t.Context(), "linear")
	r.must(err)
	return condition
}

func (r *rig) events(kind task.EventKind) []task.Event {
	r.t.Helper()
	events, err := r.db.EventsAfter(r.t.Context(), 0)
	r.must(err)
	return slices.DeleteFunc(events, func(event task.Event) bool { return event.Kind != kind })
}

func (r *rig) awaitWorking(id string) {
	r.t.Helper()
	r.await(id+" to be worked on", func() bool { t := r.task(id); return t.Status == task.Running && t.Stage == r.flow.First() })
}

// start adds an issue, and returns its identifier once work on it has been reported.
func (r *rig) start(issue fakelinear.Issue) string {
	r.t.Helper()
	issue.Title = "Fix the thing"
	id := r.linear.AddIssue(issue).Identifier
	r.beat()
	r.awaitWorking(id)
	r.settle()
	return id
}

// end ends the task's run, and does not wait for its effects.
func (r *rig) end(id string, outcome flow.Outcome) {
	r.t.Helper()
	r.awaitWorking(id)
	r.flow <- outcome
	r.await(id+" to end", func() bool { return r.task(id).Status.Ended() })
}

func (r *rig) finish(id string, outcome flow.Outcome) {
	r.t.Helper()
	r.end(id, outcome)
	r.settle()
}

func (r *rig) wantIssue(id, state string, labels ...string) {
	r.t.Helper()
	if issue := r.linear.Issue(id); issue.State != state || !slices.Equal(issue.Labels, labels) {
		r.t.Fatalf("%s is in %q with the labels %q, want %q with %q", id, issue.State, issue.Labels, state, labels)
	}
}

// wantComments checks that the issue has one comment for each part, which contains it.
func (r *rig) wantComments(id string, parts ...string) {
	r.t.Helper()
	comments := r.linear.Issue(id).Comments
	if !slices.EqualFunc(comments, parts, func(comment fakelinear.Comment, part string) bool { return strings.Contains(comment.Body, part) }) {
		r.t.Fatalf("%s has the comments %+v, want one for each of %q", id, comments, parts)
	}
}

// wantAtRest checks that ten heartbeats leave the task with that status, and write nothing.
func (r *rig) wantAtRest(id string, status task.Status) {
	r.t.Helper()
	retries, writes := len(r.events(task.EventRetried)), r.linear.Writes()
	for range 10 {
		r.beat()
	}
	if got, more := r.task(id).Status, len(r.events(task.EventRetried))-retries; got != status || more != 0 || r.linear.Writes() != writes {
		r.t.Fatalf("after ten heartbeats %s is %s, with %d more starts and %d more writes; want %s and none", id, got, more, r.linear.Writes()-writes, status)
	}
}
