package daemoncmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/spf13/cobra"

	"github.com/openswarm/openswarm/internal/cli/terminal"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/daemon"
	"github.com/openswarm/openswarm/internal/liveconfig"
	"github.com/openswarm/openswarm/internal/logfile"
	"github.com/openswarm/openswarm/internal/presence"
	"github.com/openswarm/openswarm/internal/proc"
)

const (
	// daemonPatience bounds the wait for a daemon to start or to stop.
	daemonPatience = 30 * time.Second
	pollInterval   = 20 * time.Millisecond
	// daemonGCPercent is below Go's own, since a daemon's heap is small and it mostly waits.
	daemonGCPercent = 40
)

// StartCommand returns `openswarm start`.
func (s Commands) StartCommand() *cobra.Command {
	var detach bool
	command := &cobra.Command{
		Use: "start", Short: "Run the daemon", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if detach {
				return s.detach(cmd.Context())
			}
			return s.Serve(cmd.Context())
		},
	}
	command.Flags().BoolVar(&detach, "detach", false,
		"run in the background, logging to daemon.log in the data directory")
	return command
}

// Serve runs the daemon in the foreground, until ctx ends or a signal comes.
func (s Commands) Serve(ctx context.Context) error {
	ctx, stop := terminal.UntilSignalled(ctx, false)
	defer stop()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(daemonGCPercent)
	}
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	location, err := s.Locate()
	if err != nil {
		return err
	}
	watcher, err := liveconfig.NewWatcher(location)
	if err != nil {
		return err
	}
	cfg, err := location.Load()
	if err != nil {
		return err
	}
	toJournal, _ := journal.StdoutIsJournalStream() // in doubt it is not
	opts := daemon.Options{
		Location: location, Config: cfg, Out: s.Out, Err: s.Err, Journal: toJournal, Watcher: watcher, Reload: reload,
	}
	if log, isDetached := logfile.Rotating(location.Home); isDetached {
		opts.Out, opts.Err = log, log
	}
	err = daemon.Serve(ctx, opts)
	if errors.Is(err, liveconfig.ErrRestart) {
		if ctx.Err() != nil {
			return nil // it was told to stop meanwhile
		}
		return fmt.Errorf("restart %s: %w", watcher.Program(), proc.Replace(watcher.Program()))
	}
	if ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.Canceled)) {
		return nil // it was told to stop while it was starting
	}
	return err
}

func (s Commands) detach(ctx context.Context) error {
	location, cfg, err := s.LoadConfig()
	if err != nil {
		return err
	}
	if err := confinement.Check(cfg); err != nil {
		return err
	}
	if err := os.MkdirAll(location.Home, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(logfile.Path(location.Home), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	earlier, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}

	args := []string{"start"}
	if location.Named {
		args = append(args, "--config", location.File)
	}
	pid, exited, err := proc.Detach(args, log)
	if err != nil {
		return fmt.Errorf("start the daemon: %w", err)
	}
	registry := presence.In(location.Home)
	if poll(ctx, exited, func() bool { return registry.Daemon().PID == pid }) {
		s.Out.Printf("OpenSwarm is running (pid %d). Its log is %s.\n", pid, log.Name())
		return nil
	}
	_, _ = io.Copy(s.Err, io.NewSectionReader(log, earlier, 1<<20)) // the error below stands without it
	return fmt.Errorf("the daemon did not start; see %s", log.Name())
}

// poll reports whether done comes true before ctx ends, giveUp is closed or patience runs out.
func poll(ctx context.Context, giveUp <-chan struct{}, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, daemonPatience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-giveUp:
			return false
		case <-time.After(pollInterval):
		}
	}
	return true
}

// StopCommand returns `openswarm stop`.
func (s Commands) StopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon; its runs resume at the next start", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.stop(cmd.Context()) },
	}
}

func (s Commands) stop(ctx context.Context) error {
	location, err := s.Locate()
	if err != nil {
		return err
	}
	registry := presence.In(location.Home)
	var running presence.Daemon
	if !poll(ctx, nil, func() bool { running = registry.Daemon(); return !running.Running || running.PID > 0 }) {
		return errors.New("the daemon is still starting; try again")
	}
	if !running.Running {
		s.Out.Printf("OpenSwarm is not running.\n")
		return nil
	}
	if err := syscall.Kill(running.PID, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("signal the daemon (pid %d): %w", running.PID, err)
	}
	if !poll(ctx, nil, func() bool { return registry.Daemon().PID != running.PID }) {
		return fmt.Errorf("the daemon has not stopped; `kill -9 %d` ends it, and loses nothing", running.PID)
	}
	s.Out.Printf("OpenSwarm has stopped.\n")
	return nil
}
