package proc_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/redact"
)

// ownerVariable makes the test binary a node that runs its first argument.
const ownerVariable = "PROC_TEST_OWNER"

func TestMain(m *testing.M) {
	if owner := os.Getenv(ownerVariable); owner != "" {
		spec := shell(os.Args[1])
		spec.Stdout = os.Stdout
		_ = proc.NewRunner(owner, redact.New()).Run(context.Background(), spec)
		return
	}
	goleak.VerifyTestMain(m)
}

func shell(script string) proc.Spec {
	return proc.Spec{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func run(ctx context.Context, spec proc.Spec) (string, error) {
	output := proc.NewCapture(1 << 20)
	if spec.Stdout == nil {
		spec.Stdout, spec.Stderr = output, output
	}
	err := proc.NewRunner("test", redact.New("the-secret")).Run(ctx, spec)
	return output.String(), err
}

// onWrite calls a function whenever a process prints.
type onWrite struct {
	call func()
}

func (w *onWrite) Write(p []byte) (int, error) {
	w.call()
	return len(p), nil
}

func TestRunReportsOutputAndStatus(t *testing.T) {
	t.Setenv("INHERITED", "leak")
	for _, trusted := range []bool{false, true} {
		spec := shell(`cat; echo "[$INHERITED]"; printf the-se; printf 'cret\n' >&2; exit 3`)
		spec.Stdin, spec.Trusted = strings.NewReader("in\n"), trusted
		output, err := run(t.Context(), spec)
		if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != 3 {
			t.Errorf("trusted %t: got %v, want exit status 3", trusted, err)
		}
		if want := "in\n[]\n[redacted]\n"; output != want {
			t.Errorf("trusted %t: got %q, want %q", trusted, output, want)
		}
	}
}

func TestAProgramNeedNotReadItsInput(t *testing.T) {
	t.Parallel()
	spec := shell("echo done")
	spec.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	if output, err := run(t.Context(), spec); err != nil || output != "done\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestAProgramThatCannotStart(t *testing.T) {
	t.Parallel()
	badInterpreter := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(badInterpreter, []byte("#!/no/such/shell\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"no-such-program", "/no/such/program", badInterpreter} {
		_, err := run(t.Context(), proc.Spec{Argv: []string{program}})
		if _, ok := errors.AsType[*proc.StartError](err); !ok || !strings.Contains(err.Error(), program) {
			t.Errorf("%s: got %v, want a StartError that names it", program, err)
		}
	}
	if _, err := run(t.Context(), proc.Spec{Argv: []string{"/no/such/program"}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want the cause to show", err)
	}
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	silent, chatty := shell("sleep 600"), shell("while :; do echo tick; sleep 0.01; done")
	silent.Silence, silent.Timeout = 50*time.Millisecond, time.Hour
	chatty.Silence, chatty.Timeout = time.Hour, 50*time.Millisecond
	for wantSilent, spec := range map[bool]proc.Spec{true: silent, false: chatty} {
		_, err := run(t.Context(), spec)
		if timeout, ok := errors.AsType[*proc.TimeoutError](err); !ok || timeout.Silent != wantSilent {
			t.Errorf("got %v, want a timeout with Silent %t", err, wantSilent)
		}
	}
}

func TestOutputPutsOffTheSilenceTimeout(t *testing.T) {
	t.Parallel()
	spec := shell("while :; do echo tick; sleep 0.05; done")
	spec.Silence, spec.Timeout = 2*time.Second, 3*time.Second
	_, err := run(t.Context(), spec)
	if timeout, ok := errors.AsType[*proc.TimeoutError](err); !ok || timeout.Silent {
		t.Errorf("got %v, want the total timeout", err)
	}
}

func TestAProcessThatStaysAfterFinishingIsStoppedWithoutError(t *testing.T) {
	t.Parallel()
	finished := make(chan struct{})
	spec := shell("echo result; sleep 600")
	spec.Finished, spec.Stdout = finished, &onWrite{func() { close(finished) }}
	if _, err := run(t.Context(), spec); err != nil {
		t.Errorf("got %v, want no error", err)
	}
}

func TestCancelReturnsItsCauseEvenIfSIGTERMIsIgnored(t *testing.T) {
	t.Parallel()
	cause := errors.New("shutting down")
	ctx, cancel := context.WithCancelCause(t.Context())
	spec := shell("trap '' TERM; echo ready; sleep 600")
	spec.Stdout = &onWrite{func() { cancel(cause) }}
	if _, err := run(ctx, spec); !errors.Is(err, cause) {
		t.Errorf("got %v, want %v", err, cause)
	}
}

func TestCaptureKeepsBothEnds(t *testing.T) {
	t.Parallel()
	capture := proc.NewCapture(8)
	for _, part := range []string{"ab", "cdef", "gh"} {
		_, _ = capture.Write([]byte(part))
	}
	if got := capture.String(); got != "abcdefgh" || capture.Truncated() {
		t.Errorf("got %q, want all of it", got)
	}
	_, _ = capture.Write([]byte(strings.Repeat("-", 100) + "wxyz"))
	if got, want := capture.String(), "abcd\n[… 104 bytes left out …]\nwxyz"; got != want || !capture.Truncated() {
		t.Errorf("got %q, want %q", got, want)
	}
}
