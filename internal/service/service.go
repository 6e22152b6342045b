package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/proc"
)

// Service is this user's, whether or not it is installed.
type Service struct {
	// Name is the unit's name, and File is where Install puts the unit.
	Name, File string
	system     bool
}

// Find returns the service in the user's own systemd or, with system, the machine's.
func Find(system bool) (Service, error) {
	if !system {
		dir, err := os.UserConfigDir()
		return Service{Name: "openswarm.service", File: filepath.Join(dir, "systemd", "user", "openswarm.service")}, err
	}
	if os.Geteuid() == 0 {
		return Service{}, errors.New("run this without sudo, as the user whose repositories and logins the daemon is " +
			"to have; it calls sudo itself")
	}
	me, err := user.Current()
	if err != nil {
		return Service{}, err
	}
	instance := me.Username
	if strings.ContainsAny(instance, `@\ $`) { // a domain's user names have these, and a unit's name may not
		instance = me.Uid
	}
	name := "openswarm@" + instance + ".service"
	return Service{Name: name, File: "/etc/systemd/system/" + name, system: true}, nil
}

func run(ctx context.Context, stdout io.Writer, argv ...string) error {
	err := proc.Attend(ctx, stdout, argv...)
	if _, missing := errors.AsType[*proc.StartError](err); missing {
		return fmt.Errorf("%w; where there is no systemd, use `openswarm start --detach`", err)
	} else if err != nil {
		return fmt.Errorf("`%s` failed: %w", strings.Join(argv, " "), err)
	}
	return nil
}

// order has systemctl change something.
func (s Service) order(ctx context.Context, args ...string) error {
	if s.system {
		return run(ctx, nil, slices.Concat([]string{"sudo", "systemctl", "--quiet"}, args)...)
	}
	return run(ctx, nil, slices.Concat([]string{"systemctl", "--user", "--quiet"}, args)...)
}

// checkOurs refuses to touch a unit that a person has written.
func (s Service) checkOurs() error {
	content, err := os.ReadFile(s.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !strings.HasPrefix(string(content), heading):
		return fmt.Errorf("%s was not written by `service install`, and was left untouched; move it away first", s.File)
	}
	return err
}

// Install has systemd run program with env from now on, and returns once the daemon is ready.
// It replaces and restarts a service that is there.
func (s Service) Install(ctx context.Context, program string, env []string) error {
	text, err := unitFor(s.system, program, env).text()
	if err != nil {
		return err
	}
	if err := s.checkOurs(); err != nil {
		return err
	}
	if err := s.write(ctx, text); err != nil {
		return err
	}
	for _, args := range [][]string{{"daemon-reload"}, {"enable", s.Name}} {
		if err := s.order(ctx, args...); err != nil {
			return err
		}
	}
	if err := s.order(ctx, "restart", s.Name); err != nil {
		return fmt.Errorf("the service is installed, but did not start; `%s` says why: %w", s.Command("errors"), err)
	}
	return nil
}

// Command returns the command line of one of the subcommands, for this service.
func (s Service) Command(name string) string {
	if s.system {
		name += " --system"
	}
	return "openswarm service " + name
}

func (s Service) write(ctx context.Context, text string) error {
	if !s.system {
		return atomicfile.Write(s.File, []byte(text))
	}
	dir, err := os.MkdirTemp("", "openswarm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, s.Name)
	if err := atomicfile.Write(draft, []byte(text)); err != nil {
		return err
	}
	return run(ctx, nil, "sudo", "install", "-m", "644", draft, s.File)
}

// Linger keeps a user's service running while they are logged out. One of the system's needs nothing.
func (s Service) Linger(ctx context.Context) error {
	if s.system {
		return nil
	}
	return proc.Attend(ctx, nil, "loginctl", "enable-linger")
}

// Uninstall stops the service and removes its unit. A unit that came with a package is only disabled.
func (s Service) Uninstall(ctx context.Context) error {
	if err := s.checkOurs(); err != nil {
		return err
	}
	if err := s.order(ctx, "disable", "--now", s.Name); err != nil {
		return err
	}
	var err error
	if s.system {
		err = run(ctx, nil, "sudo", "rm", "-f", s.File)
	} else {
		err = os.RemoveAll(s.File)
	}
	if err != nil {
		return err
	}
	return s.order(ctx, "daemon-reload")
}

// Status is what systemd knows of the service.
type Status struct {
	Unit string `json:"unit"`
	// Enabled says that it starts by itself.
	Enabled bool `json:"enabled"`
	// State is systemd's word: active, activating, inactive, failed and so on.
	State    string `json:"state"`
	PID      int    `json:"pid,omitempty"`
	Restarts int    `json:"restarts"`
}

// Running reports whether the daemon is ready.
func (s Status) Running() bool { return s.State == "active" }

// Absent reports whether there is nothing to uninstall.
func (s Status) Absent() bool { return !s.Enabled && s.State == "inactive" }

// Status asks systemd.
func (s Service) Status(ctx context.Context) (Status, error) {
	scope, hint := "--user", "; log in as this user, not through su or sudo, or use --system"
	if s.system {
		scope, hint = "--system", "; where there is no systemd, use `openswarm start --detach`"
	}
	var shown strings.Builder
	err := run(ctx, &shown, "systemctl", scope, "show", "--property=UnitFileState,ActiveState,MainPID,NRestarts",
		s.Name)
	if _, refused := errors.AsType[*proc.ExitError](err); refused {
		return Status{}, errors.New("systemd cannot be reached" + hint)
	}
	status := Status{Unit: s.Name}
	for line := range strings.Lines(shown.String()) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		number, _ := strconv.Atoi(value) // which only some are
		switch name {
		case "UnitFileState":
			status.Enabled = value == "enabled"
		case "ActiveState":
			status.State = value
		case "MainPID":
			status.PID = number
		case "NRestarts":
			status.Restarts = number
		}
	}
	return status, err
}

// LogQuery selects from the journal.
type LogQuery struct {
	Lines                    uint
	OnlyErrors, Follow, JSON bool
}

// PrintLog has journalctl write the service's log to standard output.
func (s Service) PrintLog(ctx context.Context, query LogQuery) error {
	selector := "--user-unit="
	if s.system {
		selector = "--unit="
	}
	argv := []string{"journalctl", "--no-pager", selector + s.Name, fmt.Sprint("--lines=", query.Lines)}
	if query.OnlyErrors {
		argv = append(argv, "--priority=err")
	}
	if query.Follow {
		argv = append(argv, "--follow")
	}
	if query.JSON {
		argv = append(argv, "--output=json")
	}
	return run(ctx, os.Stdout, argv...)
}
