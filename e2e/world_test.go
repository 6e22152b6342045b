package e2e_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/confinement"
	"github.com/openswarm/openswarm/internal/control"
	fakedatabase "github.com/openswarm/openswarm/internal/fake/database"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

// patience is how long anything may take before a test gives up. It measures nothing.
const patience = 2 * time.Minute

type files = fakerepo.Files

// world is one user's machine: a home, a data directory, a repository and a scripted agent.
type world struct {
	t testing.TB
	// dir is the home directory, and holds everything else.
	dir  home
	repo fakerepo.Repo
	env  []string
	// user is nil for the one who runs the tests.
	user *syscall.SysProcAttr
	// sections are the config's top-level blocks, by name.
	sections map[string]string
	// database is the URL of the world's own, or empty for SQLite.
	database string
	services

	mu sync.Mutex
	// stirred is closed when a process prints or an agent reaches a hold.
	stirred chan struct{}
	holds   []hold
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	w := &world{t: tb, dir: newHome(tb), stirred: make(chan struct{}), sections: map[string]string{}}
	dir := w.dir.Dir
	w.repo = fakerepo.NewIn(tb, filepath.Join(dir, "my app"), files{"answer.txt": "41\n"})
	w.env = []string{
		"HOME=" + dir, "PATH=" + w.toolsOnly(), "TMPDIR=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	w.listenForHolds()
	w.script(script{})
	w.set("adapter", "command")
	w.set("web", `{listen: "127.0.0.1:0"}`)
	if _, isBenchmark := tb.(*testing.B); isBenchmark {
		w.set("sandbox", "{mode: off}") // docs/performance.md gives the sandbox's cost apart from the other figures
	} else {
		w.useSandbox()
	}
	w.set("adapters", `{command: {argv: [~/agent.sh]}}`)
	w.project("test: ~/test.sh")
	w.auto("")
	w.useDatabase(fakedatabase.URL(tb))
	tb.Cleanup(w.expectNoProcesses)
	return w
}

const shellTools = "git awk cat chmod date env grep head mkdir mkfifo mktemp mv rm sed sleep sort touch tr yes"

// toolsOnly returns a PATH with git and the shell's tools, on which no real agent can be.
func (w *world) toolsOnly() string {
	bin := filepath.Join(w.dir.Dir, "bin")
	w.check(os.Mkdir(bin, 0o700))
	for tool := range strings.FieldsSeq(shellTools) {
		path, err := exec.LookPath(tool)
		w.check(errors.Join(err, os.Symlink(path, filepath.Join(bin, tool))))
	}
	// OpenSwarm runs a project's commands with this shell, so that ~ is to them what it is to a script.
	w.dir.Write(files{"bin/sh": "#!/bin/sh\n" + enterExchange + `exec /bin/sh "$@"` + "\n"})
	return bin
}

// useSandbox leaves the mode at its default, and lets OpenSwarm find whichever sandbox this machine has.
func (w *world) useSandbox() {
	w.openForWriting()
	bwrap, err := exec.LookPath("bwrap")
	if err == nil {
		// A test that replaces this file would write through a link, into the machine's own program.
		w.dir.Write(files{"bin/bwrap": "#!/bin/sh\nexec '" + bwrap + `' "$@"` + "\n"})
	}
}

// openForWriting opens the exchange and the given paths in the sandbox, and nothing else.
func (w *world) openForWriting(paths ...string) {
	opened := []string{"~/" + exchangeName}
	for _, path := range paths {
		opened = append(opened, strconv.Quote(path))
	}
	w.set("sandbox", "{write: ["+strings.Join(opened, ", ")+"]}")
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// machineLacks returns what this machine cannot confine, or nil.
func machineLacks() *confinement.Shortfall { return confinement.Lacking(&config.Config{}) }

// needsDefaultSandbox skips a test whose config is not the world's, where that could start no agent. In CI it fails.
func (w *world) needsDefaultSandbox() {
	w.t.Helper()
	shortfall := machineLacks()
	if shortfall != nil && os.Getenv("CI") != "" {
		w.t.Fatal(shortfall)
	} else if shortfall != nil {
		w.t.Skip(shortfall)
	}
}

// set replaces a top-level key of the config.
func (w *world) set(key, value string) {
	shortfall := machineLacks()
	if key == "sandbox" && shortfall != nil {
		// The tests run on any machine, with as much of a sandbox as it has.
		accepted := strings.TrimPrefix(shortfall.Concession.Line(), "sandbox: ")
		value = "{<<: " + accepted + ", " + strings.TrimPrefix(cmp.Or(value, "{}"), "{")
	}
	w.sections[key] = value
	var text strings.Builder
	for key, value := range w.sections {
		text.WriteString(key + ": " + value + "\n")
	}
	w.dir.Write(files{".openswarm/config.yaml": text.String()})
}

// project sets the keys of the only project.
func (w *world) project(keys string) { w.set("projects", "[{name: app, path: ~/my app, "+keys+"}]") }

// auto sets keys under autonomous. By default heartbeats come only when asked
// for, and backoff is over at once.
func (w *world) auto(keys string) {
	w.set("autonomous", `{<<: {schedule: "@every 24h", backoff: {initial: 20ms, max: 50ms}}, `+keys+"}")
}

func (w *world) stir() {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.stirred)
	w.stirred = make(chan struct{})
}

// recheckInterval is the longest that a wait goes without a check, since not every change to the database is logged.
const recheckInterval = 250 * time.Millisecond

// waitFor looks at done again whenever a process prints or a service changes.
func (w *world) waitFor(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.After(patience); ; {
		w.mu.Lock()
		stirred := w.stirred
		w.mu.Unlock()
		linear, discord := w.changes()
		began := time.Now()
		if done() {
			return
		}
		recheck := time.After(recheckInterval)
		if _, isBenchmark := w.t.(*testing.B); !isBenchmark {
			// Most checks start a program. One for each line of a daemon's log would take the CPU from the daemon.
			time.Sleep(min(4*time.Since(began), recheckInterval))
		}
		select {
		case <-stirred:
		case <-linear:
		case <-discord:
		case <-recheck:
		case <-deadline:
			w.t.Fatalf("gave up waiting for %s; the tasks are:\n%s", what, w.try("tasks").stdout)
		}
	}
}

// output collects what a process prints.
type output struct {
	world *world
	mu    sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	defer o.world.stir()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (w *world) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, programPath(program, args), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.repo.Dir, w.env, w.user
	return cmd
}

type result struct {
	stdout, stderr string
	code           int
}

// feed runs openswarm with the given standard input.
func (w *world) feed(stdin string, args ...string) result {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := w.command(ctx, "openswarm", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return result{stdout: stdout.String(), stderr: stderr.String(), code: cmd.ProcessState.ExitCode()}
}

func (w *world) try(args ...string) result {
	w.t.Helper()
	return w.feed("", args...)
}

// cli runs openswarm, which must succeed, and returns its output.
func (w *world) cli(args ...string) string {
	w.t.Helper()
	r := w.try(args...)
	if r.code != 0 {
		w.t.Fatalf("openswarm %q exited %d:\n%s%s", args, r.code, r.stdout, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

// fails runs openswarm, which must exit with code and say all of want.
func (w *world) fails(code int, args []string, want ...string) {
	w.t.Helper()
	r := w.try(args...)
	if r.code != code {
		w.t.Errorf("openswarm %q exited %d, want %d:\n%s%s", args, r.code, code, r.stdout, r.stderr)
	}
	w.contains(r.stdout+r.stderr, want...)
}

func decode[T any](w *world, text string) T {
	w.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		w.t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func (w *world) show(id string) control.Detail {
	w.t.Helper()
	return decode[control.Detail](w, w.cli("show", id, "--json"))
}

func (w *world) tasks() []task.Task {
	w.t.Helper()
	return decode[[]task.Task](w, w.cli("tasks", "--json"))
}

func (w *world) status() control.Status {
	w.t.Helper()
	return decode[control.Status](w, w.cli("status", "--json"))
}

// run makes one attempt, which must end in the given status and reason.
func (w *world) run(status task.Status, code task.ReasonCode, args ...string) control.Detail {
	w.t.Helper()
	return w.attend(status, code, append([]string{"run", "Fix the answer"}, args...)...)
}

// attend gives a command that does a task in the foreground.
func (w *world) attend(status task.Status, code task.ReasonCode, args ...string) control.Detail {
	w.t.Helper()
	r := w.try(append(args, "--json")...)
	wantExit := map[bool]int{true: 0, false: 1}[status == task.Succeeded]
	if r.code != wantExit {
		w.t.Fatalf("run exited %d, want %d:\n%s", r.code, wantExit, r.stderr)
	}
	detail := decode[control.Detail](w, r.stdout)
	if detail.Status != status || detail.Code != code {
		w.t.Fatalf("run ended %s (%s), want %s (%s):\n%s", detail.Status, detail.Code, status, code, r.stderr)
	}
	return detail
}

// await waits until a task has the given status and reason.
func (w *world) await(id string, status task.Status, code task.ReasonCode) control.Detail {
	w.t.Helper()
	w.waitFor(id+" to be "+string(status)+" "+string(code), func() bool {
		return slices.ContainsFunc(w.tasks(), func(t task.Task) bool { return t.ID == id && t.Status == status && t.Code == code })
	})
	return w.show(id)
}

func (w *world) contains(text string, want ...string) {
	w.t.Helper()
	for _, part := range want {
		if !strings.Contains(text, part) {
			w.t.Errorf("want %q in:\n%.6000s", part, text)
		}
	}
}

func (w *world) lacks(text string, unwanted ...string) {
	w.t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			w.t.Errorf("want no %q in:\n%.6000s", part, text)
		}
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.t.Helper()
	if got != want {
		w.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func countEvents(detail control.Detail, kind task.EventKind) int {
	return len(slices.DeleteFunc(slices.Clone(detail.Events), func(e task.Event) bool { return e.Kind != kind }))
}

// process is a program that runs beside the test.
type process struct {
	world  *world
	cmd    *exec.Cmd
	output *output
	exited chan struct{}
}

func (w *world) spawn(program string, args ...string) *process {
	w.t.Helper()
	return w.watch(w.command(context.Background(), program, args...))
}

// watch starts a command, and collects whatever output of it goes nowhere else.
func (w *world) watch(cmd *exec.Cmd) *process {
	w.t.Helper()
	p := &process{world: w, cmd: cmd, output: &output{world: w}, exited: make(chan struct{})}
	if cmd.Stderr = p.output; cmd.Stdout == nil {
		cmd.Stdout = p.output
	}
	w.check(p.cmd.Start())
	go func() {
		defer w.stir()
		defer close(p.exited)
		_ = p.cmd.Wait() // its status is in ProcessState
	}()
	w.t.Cleanup(func() {
		p.signal(syscall.SIGKILL)
		if log := p.output.String(); w.t.Failed() || strings.Contains(log, "DATA RACE") {
			w.t.Errorf("%q printed:\n%s", cmd.Args, log)
		}
	})
	return p
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// signal returns the exit status that follows it.
func (p *process) signal(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have exited
	return p.wait()
}

func (p *process) wait() int {
	p.world.waitFor("a process to exit", p.hasExited)
	return p.cmd.ProcessState.ExitCode()
}

// start starts the daemon, and waits until it is up.
func (w *world) start() *process {
	w.t.Helper()
	p := w.spawn("openswarm", "start")
	w.waitFor("the daemon to start", func() bool { return p.hasExited() || strings.Contains(p.output.String(), "OpenSwarm is running") })
	return p
}

// beat has the daemon go through whole heartbeats that begin after the call.
func (p *process) beat(times int) {
	w := p.world
	w.t.Helper()
	beats := func() int { return strings.Count(p.output.String(), "\theartbeat\t") }
	if w.status().Auto.Enabled {
		w.waitFor("the heartbeat at start-up", func() bool { return beats() > 0 })
	}
	for range times {
		before := beats()
		w.cli("auto", "run")
		w.waitFor("a heartbeat", func() bool { return beats() > before })
	}
}

// processes lists the processes whose HOME is this world's or lies in it, as the sandbox's stand-ins do.
// Each is its id, as the test sees it, and its command line.
func (w *world) processes() []string {
	var found []string
	entries, _ := os.ReadDir("/proc") // elsewhere than on Linux, there is nothing to see
	for _, entry := range entries {
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if _, err := strconv.Atoi(entry.Name()); err == nil && w.isAtHome(string(environ)) {
			cmdline, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			found = append(found, entry.Name()+" "+string(cmdline))
		}
	}
	return found
}

func (w *world) isAtHome(environ string) bool {
	return slices.ContainsFunc(strings.Split(environ, "\x00"), func(variable string) bool {
		return strings.HasPrefix(variable+"/", "HOME="+w.dir.Dir+"/")
	})
}

func (w *world) expectNoProcesses() {
	w.t.Helper()
	w.waitFor("every process to be gone", func() bool { return len(w.processes()) == 0 })
}
