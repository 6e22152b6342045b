// Package demo takes a scratch repository with a real bug through the real
// daemon. Only the agent is scripted.
package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/task"
)

// Introduction says what the demo is, and is not.
const Introduction = `A scratch repository has a script, median.sh, that says the median of 9, 10 and 200 is 200.
The agent here is scripted, so this needs no account and costs nothing. The rest is real:
the daemon, its database, git and the tests. It all happens in a temporary folder.
`

//go:embed files
var files embed.FS

var bugReport = task.Text{
	Title: "median.sh gives wrong answers",
	Body:  "`sh median.sh 9 10 200` prints 200, but the median is 10. It should be right for any list of numbers.",
}

// Options are the options of [Run].
type Options struct {
	// Watch is told each of the task's events.
	Watch func(task.Event)
	// Unhurried makes the agent take long enough for a person to follow.
	Unhurried bool
	// Log takes the daemon's errors.
	Log io.Writer
}

// Result is the fix.
type Result struct {
	Branch, Diff string
}

// Run plays the demo, and leaves nothing behind.
func Run(ctx context.Context, integrations []config.Integration, opts Options) (result Result, err error) {
	pause := 0
	if opts.Unhurried {
		pause = 1
	}
	demo := scenario{integrations: integrations, pause: pause, log: opts.Log}
	err = demo.withDaemon(ctx, func(ctx context.Context, app *daemon.App, repository string) (err error) {
		result, err = play(ctx, app, repository, opts.Watch)
		return err
	})
	return result, err
}

// scenario is how the demo's daemon is run.
type scenario struct {
	integrations []config.Integration
	// pause is the seconds that the agent takes for each turn.
	pause int
	log   io.Writer
}

// withDaemon calls use while a daemon works on a scratch repository.
func (s scenario) withDaemon(
	ctx context.Context, use func(ctx context.Context, app *daemon.App, repository string) error,
) (err error) {
	dir, err := os.MkdirTemp("", "openswarm-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	location, cfg, err := s.setUp(ctx, dir)
	if err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}

	serving, stop := context.WithCancel(ctx)
	defer stop()
	ready, served := make(chan *daemon.App, 1), make(chan error, 1)
	go func() {
		defer stop()
		served <- daemon.Serve(serving, daemon.Options{
			Location: location, Config: cfg, Out: io.Discard, Err: s.log, Ready: func(app *daemon.App) { ready <- app },
		})
	}()
	select {
	case app := <-ready:
		err = use(serving, app, cfg.Projects[0].Path)
	case <-serving.Done():
		err = context.Cause(serving)
	}
	stop()
	return cmp.Or(<-served, err)
}

// setUp writes the repository, the agent and their config into dir. None of the
// user's own settings apply there.
func (s scenario) setUp(ctx context.Context, dir string) (config.Location, *config.Config, error) {
	location := config.Location{
		Home: filepath.Join(dir, "data"), File: filepath.Join(dir, "config.yaml"), Named: true,
		Environ: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "DEMO_DIR=" + dir, fmt.Sprint("DEMO_PAUSE=", s.pause),
		},
		Integrations: s.integrations,
	}
	content, err := fs.Sub(files, "files")
	err = cmp.Or(err, os.CopyFS(dir, content))
	if err != nil {
		return location, nil, err
	}

	output := proc.NewCapture(4 << 10)
	if err := proc.NewRunner("demo", redact.New()).Run(ctx, proc.Spec{
		Argv: []string{"sh", "-ec", `git init -q; git symbolic-ref HEAD refs/heads/main; git add .
			git -c user.name=Demo -c user.email=demo@localhost commit -qm "Add median.sh"`},
		Dir: filepath.Join(dir, "median"), Env: location.Environ, Stdout: output, Stderr: output, Timeout: time.Minute,
	}); err != nil {
		return location, nil, fmt.Errorf("%w: %s; the demo needs git", err, output)
	}
	cfg, err := location.Load()
	if err != nil {
		return location, nil, err
	}
	// The only agent is our own script, so it needs no more confinement than the machine has.
	if shortfall := confinement.Lacking(cfg); shortfall != nil {
		shortfall.Concession.Apply(cfg)
	}
	return location, cfg, nil
}

// play does what a user would: it adds the task, approves it when asked, and waits.
func play(ctx context.Context, app *daemon.App, repository string, watch func(task.Event)) (Result, error) {
	t, err := app.Control.Add(ctx, control.Work{Text: bugReport, Path: repository})
	if err != nil {
		return Result{}, err
	}
	var approveErr error
	err = app.Engine.Follow(ctx, t.ID, 0, func(event task.Event) bool {
		watch(event)
		if event.Kind == task.EventApprovalRequested {
			_, approveErr = app.Control.Approve(ctx, t.ID, "the demo, on your behalf")
		}
		return approveErr == nil && !control.Settles(event)
	})
	err = cmp.Or(err, approveErr)
	if err != nil {
		return Result{}, err
	}
	t, err = app.Control.Task(ctx, t.ID)
	if err == nil && t.Status != task.Succeeded {
		return Result{}, fmt.Errorf("the demo's task is %s: %s", t.Status, t.Text)
	}
	diff, diffErr := app.Control.Diff(ctx, t.ID)
	return Result{Branch: t.Branch, Diff: diff}, cmp.Or(err, diffErr)
}
