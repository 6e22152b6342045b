package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	faketerminal "github.com/openswarm/openswarm/internal/fake/terminal"
)

type (
	request = fakemodel.Request
	reply   = fakemodel.Reply
	said    = fakemodel.Text
)

// chatWorld has a team of url agents in its repository. Each has its own name for a model.
type chatWorld struct {
	*world
	model *fakemodel.Server
}

// newChatWorld makes the first of names the master. settings are further keys of the config.
func newChatWorld(tb testing.TB, names, settings string, script func(request) reply) chatWorld {
	tb.Helper()
	w := chatWorld{world: newWorld(tb), model: fakemodel.New(tb, script)}
	var agents []string
	for name := range strings.FieldsSeq(names) {
		agents = append(agents, fmt.Sprintf(`%q: {"label": %q, "url": "%s/v1", "model": %[1]q}`, name, strings.ToUpper(name[:1])+name[1:], w.model.URL))
	}
	w.repo.Write(files{"swarm.config.json": fmt.Sprintf(`{%s "master": %q, "agents": {%s}}`, settings, strings.Fields(names)[0], strings.Join(agents, ", "))})
	return w
}

func (w chatWorld) requestsOf(agent string) []request {
	return slices.DeleteFunc(w.model.Requests(), func(r request) bool { return r.Model != agent })
}

// memoryOf returns all that an agent was sent with its last request.
func (w chatWorld) memoryOf(agent string) string {
	w.t.Helper()
	requests := w.requestsOf(agent)
	if len(requests) == 0 {
		w.t.Fatalf("%s was never asked", agent)
	}
	var memory strings.Builder
	for _, message := range requests[len(requests)-1].Messages {
		memory.WriteString(message.Role + ": " + message.Text + "\n")
	}
	return memory.String()
}

// talk pipes lines into a chat, which must exit with code.
func (w *world) talk(code int, lines string, args ...string) result {
	w.t.Helper()
	r := w.feed(lines, append([]string{"chat"}, args...)...)
	if r.code != code {
		w.t.Fatalf("the chat exited %d, want %d:\n%s%s", r.code, code, r.stdout, r.stderr)
	}
	return r
}

// onlySession returns the id and the path of the one saved conversation.
func (w *world) onlySession() (id, path string) {
	w.t.Helper()
	paths, _ := filepath.Glob(w.dir.Dir + "/.openswarm/sessions/[^.]*.json")
	if len(paths) != 1 {
		w.t.Fatalf("the sessions are %q, want one", paths)
	}
	return regexp.MustCompile(`(\d{8}-[0-9a-z]{8})\.json$`).FindStringSubmatch(paths[0])[1], paths[0]
}

// latch holds a model's reply back until the test opens it, or ends.
type latch struct {
	opened chan struct{}
	ended  <-chan struct{}
}

func newLatch(tb testing.TB) latch {
	tb.Helper()
	return latch{opened: make(chan struct{}), ended: tb.Context().Done()}
}

func (l latch) open() { close(l.opened) }

func (l latch) wait() {
	select {
	case <-l.opened:
	case <-l.ended:
	}
}

// terminal is openswarm in a real pseudo-terminal.
type terminal struct {
	*process
	keys     *os.File
	emulator *faketerminal.Terminal
}

func (w *world) inTerminal(columns, height int, args ...string) *terminal {
	w.t.Helper()
	p := &process{world: w, cmd: w.command(w.t.Context(), "openswarm", args...), output: &output{world: w}, exited: make(chan struct{})}
	keys, err := pty.StartWithSize(p.cmd, &pty.Winsize{Cols: uint16(columns), Rows: uint16(height)})
	w.check(err)
	t := &terminal{process: p, keys: keys, emulator: faketerminal.New(w.t, columns, height, keys)}
	go func() {
		defer w.stir()
		defer close(p.exited)
		_, _ = io.Copy(io.MultiWriter(t.emulator, p.output), keys) // it ends with an error when the other side is closed
		_ = p.cmd.Wait()                                           // its status is in ProcessState
	}()
	w.t.Cleanup(func() {
		p.signal(syscall.SIGKILL)
		w.check(keys.Close())
		if w.t.Failed() || strings.Contains(p.output.String(), "DATA RACE") {
			w.t.Errorf("the terminal shows:\n%s", t.text())
		}
	})
	return t
}

// openChat returns once the prompt is there.
func (w *world) openChat(args ...string) *terminal {
	w.t.Helper()
	t := w.inTerminal(120, 50, append([]string{"chat"}, args...)...)
	t.awaitIdle()
	return t
}

func (t *terminal) text() string { return t.emulator.Text() }

func (t *terminal) resize(columns, height int) {
	t.world.t.Helper()
	t.emulator.Resize(columns, height)
	t.world.check(pty.Setsize(t.keys, &pty.Winsize{Cols: uint16(columns), Rows: uint16(height)}))
}

// echoes reports whether what is typed would be shown.
func (t *terminal) echoes() bool {
	settings, err := unix.IoctlGetTermios(int(t.keys.Fd()), getTerminalSettings)
	return err != nil || settings.Lflag&unix.ECHO != 0
}

func (t *terminal) press(keys string) {
	t.world.t.Helper()
	_, err := io.WriteString(t.keys, keys)
	t.world.check(err)
}

func (t *terminal) enter(line string) {
	t.world.t.Helper()
	t.press(line + "\r")
}

// await waits until the terminal shows all of want at once, wherever its lines are broken.
func (t *terminal) await(want ...string) {
	t.world.t.Helper()
	unbroken := func(text string) string { return strings.Join(strings.Fields(text), "") }
	t.awaitText(fmt.Sprintf("%q", want), func(text string) bool {
		return !slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(unbroken(text), unbroken(part)) })
	})
}

var statusLine = regexp.MustCompile(`(?m)^  \S \S+ (thinking|writing|done|failed|stopped) \d+s$`)

// awaitIdle waits for want, and for an empty prompt with no status line above it.
func (t *terminal) awaitIdle(want ...string) {
	t.world.t.Helper()
	t.await(want...)
	t.awaitText("an idle prompt", func(text string) bool { return strings.HasSuffix(text, "\nyou >") && !statusLine.MatchString(text) })
}

func (t *terminal) awaitText(what string, done func(text string) bool) {
	t.world.t.Helper()
	t.world.waitFor(what, func() bool { return t.hasExited() || done(t.text()) })
	if t.hasExited() && !done(t.text()) {
		t.world.t.Fatalf("it exited before it showed %s", what)
	}
}

// installFakeOpenClaw has this test program play it.
func (w *world) installFakeOpenClaw() {
	self, err := os.Executable()
	w.check(err)
	w.check(os.Symlink(self, w.dir.Dir+"/bin/openclaw"))
}
