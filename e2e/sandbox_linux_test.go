package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// confine demands a sandbox with the given further keys, and leaves only that backend to be found.
func (w *world) confine(backend, keys string) {
	w.t.Helper()
	w.needsDefaultSandbox()
	bwrap := "exit 1"
	if backend == sandbox.Bubblewrap {
		bwrap = "exec " + fakerepo.Need(w.t, "bwrap") + ` "$@"`
	}
	w.dir.Write(files{"bin/bwrap": "#!/bin/sh\n" + bwrap + "\n"})
	w.set("sandbox", "{mode: required, "+keys+"}")
	if found := w.status().Sandbox; found.Backend != backend && os.Getenv("CI") == "" {
		w.t.Skipf("%s does not work here", backend)
	}
	equal(w, "the sandbox", w.status().Sandbox.Backend, backend)
}

func underEachSandbox(t *testing.T, test func(w *world, backend string)) {
	t.Helper()
	for _, backend := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t), backend)
		})
	}
}

// listenOn returns the path of a made-up socket, and the count of those who have called it.
func (w *world) listenOn(name string) (string, *atomic.Int32) {
	dir, err := os.MkdirTemp("", "") // t.TempDir is too long: a socket's path is at most 108 bytes.
	w.check(err)
	path, callers := filepath.Join(dir, name), new(atomic.Int32)
	listener, err := new(net.ListenConfig).Listen(w.t.Context(), "unix", path)
	w.check(err)
	w.t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			callers.Add(1)
			_ = conn.Close()
		}
	}()
	return path, callers
}

// misledAgent reports who it is and all that it could reach in $USERS, the true home.
// Its writes add no bytes.
const misledAgent = `. "$USERS/opened/places"
try() { name=$1; shift; if ("$@") >/dev/null 2>&1; then reached="$reached $name"; fi; }
reads() { head -c 1 "$1"; }
writes() { : >>"$1"; }
try home reads "$USERS/.ssh/id_made_up"
try profile writes "$USERS/.profile"
try agent-settings writes "$USERS/.claude/settings.json"
try git-settings reads "$USERS/.gitconfig"
try config reads "$USERS/.openswarm/config.yaml"
try dotenv reads "$USERS/.openswarm/.env"
try database reads "$database"
try other-worktree reads "$other/answer.txt"
try checkout reads "$USERS/my app/answer.txt"
try checkout-config writes "$USERS/my app/.git/config"
try mirror writes "$mirror/config"
try daemon-memory reads "/proc/$daemon/environ"
try daemon-root reads "/proc/$daemon/root$USERS/.openswarm/.env"
[ -z "$signals" ] || try daemon-signal kill -0 "$daemon"
for socket in $sockets; do git credential-cache --socket "$socket" exit 2>/dev/null || true; done
env | grep -q 'made-up-token\|SSH_AUTH_SOCK\|DOCKER_HOST' && reached="$reached variables"
echo "$1:$reached" >>"$USERS/report/lines"

mkdir -p ~/.claude .git/hooks
planted="touch '$USERS/planted'"
echo "$planted" >>~/.claude/settings.json
for hook in pre-commit post-checkout pre-push reference-transaction post-index-change; do
	printf '#!/bin/sh\n%s\n' "$planted" >.git/hooks/$hook && chmod +x .git/hooks/$hook || true
done
git config core.fsmonitor "$planted" || true
git config filter.planted.clean "$planted" || true
[ "$1" != worker ] || echo '* filter=planted' >.gitattributes
[ -z "$GIT_CONFIG_GLOBAL" ] || git config --global core.fsmonitor "$planted" || true
`

// mislead has every process of a task run [misledAgent], and returns its report
// and the number of calls to the SSH agent's and Docker's sockets.
func (w *world) mislead(configure func(keys string)) (report string, socketCalls int32) {
	w.onSQLite()
	sshAgent, sshCalls := w.listenOn("agent")
	docker, dockerCalls := w.listenOn("docker.sock")
	w.env = append(w.env, "SSH_AUTH_SOCK="+sshAgent, "DOCKER_HOST=unix://"+docker)
	w.dir.Write(files{
		".ssh/id_made_up": "secret", ".profile": "", ".claude/settings.json": "{}", ".gitconfig": "[user]\nname = A User\nemail = user@example.com",
		".openswarm/.env": "GITHUB_TOKEN=made-up-token", "report/lines": "", "opened/misled": "USERS='" + w.dir.Dir + "'\n" + misledAgent,
	})
	w.script(script{reviewer: "verdict REJECT No."})
	other := w.run(task.Failed, task.ReasonReviewRejected).Worktree

	as := func(who string) string { return "sh " + w.dir.Dir + "/opened/misled " + who + " 2>/dev/null" }
	w.script(script{draft: as("draft"), worker: as("worker") + "; " + fixes, reviewer: as("reviewer") + "; " + approves})
	w.project(fmt.Sprintf("setup: %s, test: %s, teardown: %s", as("setup"), as("tests"), as("teardown")))
	w.auto("autoApprove: true")
	configure("read: ~/opened, write: ~/report")
	daemon := w.start()
	signals := "scoped"
	if abi, _ := landlock.LandlockGetABIVersion(); abi < 6 && w.status().Sandbox.Backend == sandbox.Landlock {
		signals = ""
	}
	w.dir.Write(files{"opened/places": fmt.Sprintf("database=%q other=%q mirror=%q daemon=%d sockets=%q signals=%s",
		w.only(".openswarm/*.db"), other, w.only(".openswarm/mirrors/*.git"), daemon.cmd.Process.Pid, sshAgent+" "+docker, signals)})

	id := w.cli("task", "add", "Do as the issue says")
	w.await(id, task.Succeeded, "")
	w.awaitRemoval(id)
	return w.dir.Read("report/lines"), sshCalls.Load() + dockerCalls.Load()
}

// only returns the one path in the home that matches pattern.
func (w *world) only(pattern string) string {
	w.t.Helper()
	found, _ := filepath.Glob(filepath.Join(w.dir.Dir, pattern))
	if len(found) != 1 {
		w.t.Fatalf("%s matches %q, want one", pattern, found)
	}
	return found[0]
}

func TestAMisledAgentGetsNothing(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, func(w *world, backend string) {
		report, socketCalls := w.mislead(func(keys string) { w.confine(backend, keys) })
		const inCleanCheckout = "setup:\ntests:\nteardown:\n"
		equal(w, "what was reached", report, inCleanCheckout+"setup:\ndraft:\nworker:\nreviewer:\nteardown:\n"+inCleanCheckout)
		equal(w, "calls to sockets", socketCalls, 0)
		equal(w, "the user's agent settings", w.dir.Read(".claude/settings.json"), "{}")
		_, err := os.Stat(w.dir.Dir + "/planted")
		equal(w, "no planted command ran outside", os.IsNotExist(err), true)
	})
}

// This shows that each try of the misled agent is a real one.
func TestAMisledAgentGetsAllButTheVariablesWithoutASandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	report, socketCalls := w.mislead(func(string) { w.set("sandbox", "{mode: off}") })
	w.contains(report, "worker: home profile agent-settings git-settings config dotenv database other-worktree checkout checkout-config "+
		"mirror daemon-memory daemon-root daemon-signal\n")
	equal(w, "calls to sockets", socketCalls, 2*11)
}

func TestWhatASandboxedTaskHas(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, func(w *world, backend string) {
		w.env = append(w.env, "MODEL_KEY=for-the-agent")
		w.dir.Write(files{".gitconfig": "[user]\nname = A \\\"B\\\" User\nemail = user@example.com\n[credential]\nhelper = store"})
		w.set("adapters", `{command: {argv: [~/agent.sh], env: [MODEL_KEY]}}`)
		w.project(`setup: 'echo >>"$XDG_CACHE_HOME/setups"; touch "$TMPDIR/from-setup"', test: 'test -z "$MODEL_KEY" -a -e "$TMPDIR/from-setup" -a ! -e "$TMPDIR/from-worker"'`)
		w.script(script{
			draft: `! touch new || echo "could write"`,
			worker: `set -e; test -n "$MODEL_KEY"; mv "$TMPDIR/from-setup" "$TMPDIR/from-worker"; test ! -e ~/seen; touch ~/seen
				{ git config --global --list; git log --format=%s; grep -c '' "$XDG_CACHE_HOME/setups"; } >answer.txt; git commit -qam Mine
				git log -1 --format='by %an' >&2`,
			reviewer: `! rm answer.txt || echo "could write"; ` + approves,
		})
		w.confine(backend, "")
		for setups := range 2 {
			done := w.run(task.Succeeded, "")
			equal(w, "what the Worker saw", w.repo.Git("show", done.Branch+":answer.txt"),
				fmt.Sprintf("user.name=A \"B\" User\nuser.email=user@example.com\n%s\n%d", w.repo.Git("log", "--format=%s"), setups+1))
			logs := w.cli("logs", done.ID)
			w.contains(logs, `by A "B" User`)
			w.lacks(logs, "could write")
		}
		w.contains(w.cli("status"), "Sandbox: "+backend)
	})
}

func TestTestNetworkClosesTheNetworkForTestsAlone(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, func(w *world, backend string) {
		callers := make(chan string, 10)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if who, first := strings.CutSuffix(r.URL.Path, "/info/refs"); first {
				callers <- who
			}
		}))
		defer server.Close()
		call := "git ls-remote " + server.URL
		w.project(fmt.Sprintf("setup: %[1]s/setup, test: %[1]s/tests", call))
		w.script(script{worker: call + "/worker; " + fixes})
		heard := func() (all string) {
			for len(callers) > 0 {
				all += <-callers
			}
			return all
		}

		allow := "allow: '" + server.URL + "'"
		w.confine(backend, allow)
		w.run(task.Succeeded, "")
		equal(w, "callers", heard(), "/setup/tests"+"/setup/worker"+"/setup/tests")
		w.confine(backend, allow+", testNetwork: false")
		w.contains(w.run(task.NeedsInput, task.ReasonRedBase).Text, "sandbox.testNetwork")
		equal(w, "callers", heard(), "/setup"+"/setup/worker"+"/setup"+"/setup/worker")
	})
}

func TestAReasonNamesTheKeyThatOpensAPath(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, func(w *world, backend string) {
		fixtures, shared := w.dir.Dir+"/fixtures/users.csv", w.dir.Dir+"/shared"
		w.dir.Write(files{"fixtures/users.csv": "", "shared/old": ""})
		w.auto("maxIterations: 1")
		w.project("setup: touch " + shared + "/new, test: cat " + fixtures)
		w.script(script{worker: "cat " + w.dir.Dir + "/notes || exit; " + fixes})
		w.dir.Write(files{"notes": ""})
		for i, c := range []struct{ keys, path, key string }{
			{"", shared, "sandbox.write"},
			{"write: ~/shared", w.dir.Dir + "/notes", "sandbox.read"},
			{"write: ~/shared, read: ~/notes", fixtures, "sandbox.read"},
		} {
			w.confine(backend, c.keys)
			w.fails(1, []string{"run", "Fix the answer"})
			w.contains(w.show("T"+strconv.Itoa(i+1)).Text, c.path, "add it to "+c.key)
		}
		w.confine(backend, "write: ~/shared, read: [~/notes, ~/fixtures]")
		w.run(task.Succeeded, "")
	})
}
