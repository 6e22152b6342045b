package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/sandbox/launcher"
)

// The names of the backends.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
)

const probeTimeout = 10 * time.Second

// Sandbox is a way to confine processes.
type Sandbox struct {
	backend backend
	// bubblewrapErr is why the backend is Landlock.
	bubblewrapErr error
	// checkNamespaces returns an error unless the launcher can have namespaces of its own.
	checkNamespaces func() error
}

// backend confines the file system.
type backend interface {
	name() string
	// wrap returns the arguments that go before a program's own. plan is for the launcher, which it may add to.
	wrap(v view, dir string, plan launcher.Plan) ([]string, error)
	// tmpDir returns the name under which a process sees the folder that is its /tmp.
	tmpDir(private string) string
}

// Find returns the best sandbox that works on this machine, or an [*UnavailableError].
// Only the first call tries them.
func Find() (Sandbox, error) { return find() }

var find = sync.OnceValues(func() (Sandbox, error) {
	box := Sandbox{checkNamespaces: sync.OnceValue(probeNamespaces)}
	box.backend, box.bubblewrapErr = findBubblewrap()
	if box.bubblewrapErr == nil {
		return box, nil
	}
	var landlockErr error
	box.backend, landlockErr = findLandlock()
	if landlockErr != nil {
		return Sandbox{}, thisSystem().unavailable(box.bubblewrapErr, landlockErr)
	}
	return box, nil
})

// Name returns [Bubblewrap] or [Landlock].
func (s Sandbox) Name() string { return s.backend.name() }

// CheckNetwork returns an [*UnavailableError] unless the sandbox can give a process a [FilteredNetwork].
func (s Sandbox) CheckNetwork() error {
	if s.Name() == Bubblewrap || s.checkNamespaces() == nil {
		return nil
	}
	return thisSystem().unavailable(s.bubblewrapErr, s.checkNamespaces())
}

// CheckBubblewrap returns an [*UnavailableError] if bubblewrap is installed but does not work.
func (s Sandbox) CheckBubblewrap() error {
	if s.bubblewrapErr == nil || errors.Is(s.bubblewrapErr, errNoBubblewrap) {
		return nil
	}
	return thisSystem().unavailable(s.bubblewrapErr)
}

// doNothing is the program of a probe.
var doNothing = []string{"/bin/sh", "-c", ":"}

func probeNamespaces() error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	plan := launcher.Plan{Namespaces: &launcher.Namespaces{}}
	err = probe(proc.Spec{Argv: append(plan.Argv(self), doNothing...), Namespaces: true})
	if start, ok := errors.AsType[*proc.StartError](err); ok {
		err = start.Cause
	}
	if err != nil {
		return fmt.Errorf("the system refuses OpenSwarm a user namespace (%w)", err)
	}
	return nil
}

// probe runs a process. If it fails with a complaint, that is the error.
func probe(spec proc.Spec) error {
	complaints := proc.NewCapture(maxComplaintBytes)
	spec.Stderr, spec.Timeout = complaints, probeTimeout
	err := proc.NewRunner("probe", redact.New()).Run(context.Background(), spec)
	if _, exited := errors.AsType[*proc.ExitError](err); exited {
		return errors.New(cmp.Or(strings.TrimSpace(complaints.String()), err.Error()))
	}
	return err
}
