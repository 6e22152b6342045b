package sandbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/internal/proc/limit"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/sandbox"
)

type files = fakerepo.Files

// machine is a scratch home, with a worktree in a hidden data directory.
type machine struct {
	tb     testing.TB
	box    sandbox.Sandbox
	home   fakerepo.Repo
	work   string
	env    []string
	policy sandbox.Policy
	cell   *sandbox.Cell
}

func newMachine(tb testing.TB, box sandbox.Sandbox) *machine {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	m := &machine{tb: tb, box: box, home: fakerepo.At(tb, filepath.Join(fakerepo.TempDir(tb), "a user"))}
	m.home.Write(files{"data/work/file": "work\n", "data/database": "secret", "secret": "secret"})
	m.work = m.at("data/work")
	m.env = []string{
		"HOME=" + m.home.Dir, "PATH=/usr/bin:/bin", "USERS=" + m.home.Dir, "SELF=" + self, "GORACE=atexit_sleep_ms=0",
	}
	m.policy = sandbox.Policy{
		Write: []string{m.work}, Programs: []string{self}, Hidden: []string{m.at("data")},
		Home: m.at("data/home"), Tmp: m.at("data/tmp"), Cache: m.at("data/cache"),
	}
	return m
}

func (m *machine) at(name string) string { return filepath.Join(m.home.Dir, name) }

func (m *machine) check(err error) {
	m.tb.Helper()
	if err != nil {
		m.tb.Fatal(err)
	}
}

// program writes a script that may have any name.
func (m *machine) program(name, script string) {
	m.tb.Helper()
	m.home.Write(files{name: "#!/bin/sh\n" + script + "\n"})
	m.check(os.Chmod(m.at(name), 0o700))
}

func (m *machine) link(name, target string) {
	m.tb.Helper()
	m.check(os.MkdirAll(filepath.Dir(m.at(name)), 0o700))
	m.check(os.Symlink(target, m.at(name)))
}

func (m *machine) run(ctx context.Context, output io.Writer, argv ...string) error {
	m.cell = m.box.Cell(proc.NewRunner("sandbox-test-"+filepath.Base(filepath.Dir(m.home.Dir)), redact.New()), m.policy)
	return m.cell.Run(ctx, proc.Spec{
		Argv: argv, Dir: m.work, Env: m.env, Stdout: output, Stderr: output, Timeout: time.Minute,
	})
}

func (m *machine) sh(script string) (string, error) {
	var output strings.Builder
	err := m.run(m.tb.Context(), &output, "sh", "-ec", script)
	return strings.TrimSpace(output.String()), err
}

func (m *machine) can(scripts ...string) {
	m.tb.Helper()
	for _, script := range scripts {
		if output, err := m.sh(script); err != nil {
			m.tb.Errorf("%s: %v\n%s", script, err, output)
		}
	}
}

func (m *machine) cannot(scripts ...string) {
	m.tb.Helper()
	for _, script := range scripts {
		output, err := m.sh(script)
		if _, refused := errors.AsType[*proc.ExitError](err); !refused {
			m.tb.Errorf("%s: got %v, want a failure\n%s", script, err, output)
		}
	}
}

// underEach runs test with each backend.
func underEach(t *testing.T, test func(*machine)) {
	t.Helper()
	for _, name := range []string{sandbox.Bubblewrap, sandbox.Landlock, sandbox.OldestLandlock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newMachine(t, sandbox.Backend(t, name)))
		})
	}
}

func TestOnlyWhatIsOpenedCanBeReached(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"docs/page": "page", "out/old": "old", "one": "one"})
		m.policy.Read, m.policy.Write = []string{m.at("docs"), m.at("one"), m.at("missing")}, []string{
			m.work, m.at("out"),
		}
		m.can(`echo x >new; mkdir a b; mv new a; mv a/new b; ln b/new a/hard; rm -r a b`,
			`cat "$USERS/docs/page" ~/docs/page ~/one /etc/passwd /proc/self/status; echo new >~/out/new`,
			`touch ~/own "$XDG_CACHE_HOME/cached"; echo kept >"$TMPDIR/lasting"`,
			`grep kept "$TMPDIR/lasting"; test -e ~/own; echo x >/dev/null`)
		m.cannot(`cat "$USERS/secret"`, `cat ~/secret`, `cat ../database`, `echo x >../new`, `echo x >"$USERS/new"`,
			`echo x >~/docs/page`, `truncate -s 0 ~/one`, `rm "$USERS/one"`, `echo x >/etc/openswarm-test`,
			`cat /etc/shadow`,
			`ln -s "$USERS/secret" soft; cat soft`, `ln "$USERS/secret" hard`, `ln ~/docs/page page; echo x >page`,
			fmt.Sprintf("cat /proc/%d/environ", os.Getpid()),
			fmt.Sprintf(`cat "/proc/%d/root$USERS/secret"`, os.Getpid()),
			`grep 'CapEff.*[1-9a-e]$\|CapEff.*ff' /proc/self/status`)
		if got := m.home.Read("out/new") + m.home.Read("docs/page") + m.home.Read("one"); got != "new\npageone" {
			m.tb.Errorf("the user's files hold %q", got)
		}
	})
}

func TestHiddenPathsStayClosedInsideOpenedOnes(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"etc/config.yaml": "secret", "etc/other": "other", "dev/app/code": "code"})
		m.link("etc/shortcut", "../data")
		m.policy.Hidden = append(m.policy.Hidden, m.at("etc/config.yaml"))
		m.policy.Private = []string{m.at("dev/app")}
		for opened, reads := range map[string]string{
			m.home.Dir: `cat "$USERS/secret" "$USERS/etc/other" "$USERS/dev/app/code"`, "/": "ls /var/lib",
		} {
			m.policy.Read, m.policy.Write = []string{opened, m.work}, nil
			m.can(reads, "cat file")
			m.cannot(`cat "$USERS/etc/config.yaml"`, `cat ../database`, `cat "$USERS/etc/shortcut/database"`,
				`echo x >file`)
		}
		m.policy.Read, m.policy.Write = []string{m.work}, []string{m.home.Dir}
		m.can(`echo x >"$USERS/dev/app/code"`)
		m.cannot(`echo x >"$USERS/etc/config.yaml"`, `echo x >../database`, `echo x >file`)
	})
}

func TestToolchainsUnderHomeWorkAndKeepTheirLogins(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		const nvm, pipx = ".nvm/versions/node/v24", ".local/share/pipx/venvs/poetry"
		m.home.Write(files{
			nvm + "/lib/node_modules/npm/data": "", ".pyenv/versions/3/data": "", ".rustup/toolchains/data": "",
			"sdk/go/pkg/tool/data": "",
			"sdk/go/src/data":      "", pipx + "/lib/data": "", "app/.venv/lib/data": "",
			"tools/node_modules/dependency/data": "",
			".cargo/credentials.toml":            "", ".local/share/keyrings/login": "", "app/lib/code": "",
			"go/src/code": "",
			".ssh/key":    "",
		})
		for program, needs := range map[string]string{
			nvm + "/bin/npm":      `"$USERS/` + nvm + `/lib/node_modules/npm/data"`,
			".pyenv/shims/python": "~/.pyenv/versions/3/data",
			".cargo/bin/cargo":    "~/.rustup/toolchains/data", "sdk/go/bin/go": `"$USERS/sdk/go/src/data"`,
			"go/bin/lint":                     "/dev/null",
			pipx + "/bin/poetry":              `"$USERS/` + pipx + `/lib/data"`,
			"app/.venv/bin/pytest":            `"$USERS/app/.venv/lib/data"`,
			"app/bin/rails":                   "/dev/null",
			"tools/node_modules/agent/cli.js": `"$USERS/tools/node_modules/dependency/data"`,
		} {
			m.program(program, "cat "+needs)
		}
		m.link(".local/bin/poetry", "../share/pipx/venvs/poetry/bin/poetry")
		m.link(".local/bin/agent", m.at("tools/node_modules/agent/cli.js"))
		m.link(".local/bin/key", m.at(".ssh/key"))
		m.link("current", nvm)
		var path []string
		for dir := range strings.FieldsSeq("current/bin .pyenv/shims .cargo/bin sdk/go/bin go/bin .local/bin " +
			"app/.venv/bin app/bin data . ..") {
			path = append(path, m.at(dir))
		}
		m.env, m.policy.Private = append(m.env,
			"PATH="+strings.Join(path, ":")+":/usr/bin:/bin:."), []string{m.at("app")}

		m.can(`npm; python; cargo; go; lint; poetry; pytest; rails; agent`)
		for closed := range strings.FieldsSeq(".cargo/credentials.toml .local/share/keyrings/login app/lib/code " +
			"go/src/code .ssh/key secret data/database") {
			m.cannot(`cat "$USERS/` + closed + `"`)
		}
		m.cannot(`echo x >~/.cargo/bin/cargo`)
	})
}

func TestOnlyAJavaToolsConfIsOpenedBesideItsBin(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{
			"maven/lib/core.jar": "", "maven/boot/loader.jar": "", "maven/conf/logging": "", "site/lib/code": "",
			"site/conf/passwords": "",
		})
		m.program("maven/bin/mvn", "cat ~/maven/boot/loader.jar ~/maven/conf/logging")
		m.program("site/bin/deploy", "cat ~/site/lib/code")
		m.link("bin/deploy", "../site/bin/deploy")
		m.env = append(m.env, "PATH="+m.at("bin")+":"+m.at("maven/bin")+":/usr/bin:/bin")
		m.can("mvn; deploy")
		m.cannot(`cat "$USERS/site/conf/passwords"`)
	})
}

func TestWhatIsOpenedLaterTakesThePlaceOfAToolsOwnFolder(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{".cache/browsers/one": "", ".m2/settings": ""})
		m.can(`mkdir -p "$XDG_CACHE_HOME/browsers/lock" ~/.m2/repository`)
		m.policy.Read = []string{m.at(".cache/browsers"), m.at(".m2")}
		m.can(`cat "$XDG_CACHE_HOME/browsers/one" ~/.m2/settings`, `cat ~/.m2/settings`)
	})
}

func TestOpeningTheHomeLinksItsFilesButNotItsSettings(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"docs/page": "", ".config/tool": ""})
		m.policy.Read = []string{m.home.Dir}
		m.can(`cat ~/docs/page; mkdir ~/.config`)
		m.cannot(`cat ~/data/database`, `echo x >~/docs/page`)
	})
}

func TestSharedMemoryIsPrivateAndCounted(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		name := "/dev/shm/openswarm-test-" + rand.Text()
		m.tb.Cleanup(func() { _ = os.RemoveAll(name) })
		ourIPC, err := os.Readlink("/proc/self/ns/ipc")
		m.check(err)
		m.can("echo x >"+name, "test ! -e "+name, "mkdir "+name+"; ls /dev/shm; rmdir "+name,
			`test "$(readlink /proc/self/ns/ipc)" != '`+ourIPC+`'`)

		err = m.cell.Run(m.tb.Context(), proc.Spec{
			Argv: []string{"sh", "-c", "head -c 48M /dev/zero >" + name + "; sleep 10"},
			Dir:  m.work, Env: m.env, Limits: limit.Limits{MemoryMB: 32},
		})
		exceeded, _ := errors.AsType[*limit.ExceededError](err)
		if exceeded == nil || exceeded.Breach != limit.Memory {
			m.tb.Errorf("got %v, want it stopped for its memory", err)
		}
	})
}

func TestSharedMemoryThatIsOpenedIsTheMachines(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		dir, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // The place is the point.
		m.check(err)
		m.tb.Cleanup(func() { _ = os.RemoveAll(dir) })
		m.policy.Write = append(m.policy.Write, dir)
		m.can("touch " + dir + "/new")
		_, err = os.Stat(dir + "/new")
		m.check(err)
	})
}

// Landlock then shares all of /dev/shm.
func TestSharedMemoryThatIsOpenedForReadingCannotBeWritten(t *testing.T) {
	t.Parallel()
	m := newMachine(t, sandbox.Backend(t, sandbox.Bubblewrap))
	dir, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // The place is the point.
	m.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	m.policy.Read = []string{dir}
	m.can("ls " + dir)
	m.cannot("touch " + dir + "/new")
}

func TestPlantedLinksOpenNothingLater(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"docs/deep/page": "page", "victim/file": "secret", "out/inner/file": ""})
		m.policy.Read, m.policy.Write = []string{m.at("docs/deep")}, []string{m.work, m.at("out"), m.at("out/inner")}
		m.can(`rm -r ~/docs "$USERS/out/inner"; ln -s "$USERS/victim" ~/docs; ln -s "$USERS/victim" "$USERS/out/inner"`)
		// A mount point for the scratch home, which is in /tmp.
		first, _, _ := strings.Cut(strings.TrimPrefix(m.home.Dir, "/tmp/"), "/")
		m.check(os.RemoveAll(m.at("data/tmp/" + first)))
		m.link("data/tmp/"+first, "/oldroot"+m.at("victim"))

		m.cannot(`cat "$USERS/out/inner/file"`, `echo x >"$USERS/victim/file"`)
		m.can(`cat "$USERS/docs/deep/page"`)
		if entries, _ := os.ReadDir(m.at("victim")); len(entries) != 1 {
			m.tb.Errorf("the sandbox wrote through a link: %v", entries)
		}
	})
}

func TestCachesAreTheProjectsUnlessTheUsersAreOpened(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{
			".npm/x": "", ".cache/browsers/x": "", "modules/cache/download/x": "",
			".config/go/env": "GOMODCACHE=" + m.at("modules") + "\n",
		})
		m.policy.Read, m.policy.Write = []string{m.at(".cache/browsers")}, []string{m.work, m.at(".npm")}
		m.can(`test "$npm_config_cache" = "$USERS/.npm"; cat "$XDG_CACHE_HOME/browsers/x" "$GOENV" ~/modules/cache/download/x`,
			`mkdir -p "$GOCACHE" "$GOMODCACHE" "$GOPATH" "$CARGO_HOME" "$PNPM_HOME" "$YARN_GLOBAL_FOLDER" "$GRADLE_USER_HOME"`)

		downloads := "file://" + strings.ReplaceAll(m.at("modules/cache/download"), " ", "%20")
		for users, want := range map[string]string{
			"": "https://proxy.golang.org|" + downloads + ",direct", "off": downloads + ",off",
			"https://a,https://b": "https://a,https://b|" + downloads,
		} {
			m.env = append(m.env, "GOPROXY="+users)
			if got, _ := m.sh(`echo "$GOPROXY"`); got != want {
				m.tb.Errorf("GOPROXY=%s became %s, want %s", users, got, want)
			}
		}
	})
}

func TestAFailureNamesTheKeyThatOpensItsPath(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"my data/set one.csv": "", "docs/page": ""})
		m.program("run tests", "")
		m.policy.Read = []string{m.at("docs")}
		read, write := "The sandbox hides %s; if it should not, add it to sandbox.read.", "The sandbox does not let "+
			"%s be written; if it should, add it to sandbox.write."
		for script, want := range map[string]string{
			`cat "$USERS/my data/set one.csv"`: fmt.Sprintf(read, m.at("my data/set one.csv")),
			`cat ~/secret`:                     fmt.Sprintf(read, m.at("secret")),
			`~/"run tests"`:                    fmt.Sprintf(read, m.at("run tests")),
			`echo x >"$USERS/docs/new"`:        fmt.Sprintf(write, m.at("docs")),
			`touch "$USERS/my data/new"`:       fmt.Sprintf(write, m.at("my data")),
			`cat "$USERS/data/database"`:       "",
			`cat "$USERS/my data/mistyped"`:    "",
			`cat "$PWD/mistyped" /usr/none`:    "",
		} {
			output, err := m.sh(script)
			if got := m.cell.Explain(output); err == nil || got != want {
				m.tb.Errorf("%s printed %q, explained as %q, want %q", script, output, got, want)
			}
		}
	})
}

// Python, Node and Go do not say that it was a write which failed.
func TestAFailureIsExplainedWhateverItsWords(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"docs/page": "", "connectors/writer": "", "tools/lib/x": ""})
		m.program("tools/bin/pip", "")
		m.policy.Read, m.env = []string{m.at("docs")}, append(m.env, "PATH="+m.at("tools/bin")+":/usr/bin:/bin")
		m.can("true")
		inTmp := map[string]string{sandbox.Landlock: "Landlock keeps /tmp closed"}[m.box.Name()]
		for output, want := range map[string]string{
			"PermissionError: [Errno 13] Permission denied: '" + m.at("docs/new") + "'": m.at("docs") + " be written",
			"open " + m.at("docs/page") + ": permission denied": m.at("docs/page") +
				" be written",
			"EACCES: permission denied, open '" + m.at("connectors/new") + "'": m.at("connectors") +
				" be written",
			"cat: " + m.at("connectors/writer") + ": No such file or directory": "add it to sandbox.read",
			"[Errno 30] Read-only file system: '" + m.at("tools/lib/new") + "'": "install into the worktree",
			"pyenv: cannot rehash: " + m.at("tools/bin") + " isn't writable":    "install into the worktree",
			"open /tmp/openswarm-no-such-file: permission denied":               inTmp,
			"open " + m.at("docs/mistyped") + ": no such file or directory":     "",
		} {
			if got := m.cell.Explain(output); !strings.Contains(got, want) || (want == "" && got != "") {
				m.tb.Errorf("%q is explained as %q, want %q", output, got, want)
			}
		}
	})
}

func TestAProgramThatCannotStartIsNoFailureOfItsOwn(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		m.home.Write(files{"broken": "#!/no/interpreter\n"})
		m.check(os.Chmod(m.at("broken"), 0o700))
		for _, program := range []string{"no-such-program", m.at("broken")} {
			start, ok := errors.AsType[*proc.StartError](m.run(m.tb.Context(), nil, program))
			if !ok || start.Program != program {
				m.tb.Errorf("%s: got %v, want that it cannot start", program, start)
			}
		}
		if _, err := m.sh("exit 7"); !errors.As(err, new(*proc.ExitError)) || err.Error() != "exit status 7" {
			m.tb.Errorf("got %v, want exit status 7", err)
		}
	})
}

// cancelOn cancels once a process has printed anything.
type cancelOn struct{ cancel func() }

func (c *cancelOn) Write(p []byte) (int, error) {
	c.cancel()
	return len(p), nil
}

func TestAStoppedProcessGetsTimeToCleanUp(t *testing.T) {
	t.Parallel()
	underEach(t, func(m *machine) {
		ctx, cancel := context.WithCancel(m.tb.Context())
		defer cancel()
		err := m.run(ctx, &cancelOn{cancel}, "sh", "-c",
			`trap 'sleep 0.1; echo done >cleaned; exit' TERM; sleep 600 & echo ready; wait`)
		if got := m.home.Read("data/work/cleaned"); !errors.Is(err, context.Canceled) || got != "done\n" {
			m.tb.Errorf("it ended with %v, having written %q", err, got)
		}
	})
}

// BenchmarkOverhead reports the median time that a sandbox adds to a process, with the toolchains on this PATH.
func BenchmarkOverhead(b *testing.B) {
	for _, name := range []string{sandbox.Bubblewrap, sandbox.Landlock} {
		b.Run(name, func(b *testing.B) {
			m := newMachine(b, sandbox.Backend(b, name))
			m.env = append(m.env, "PATH="+os.Getenv("PATH"))
			plain := proc.NewRunner("plain", redact.New())
			var added []time.Duration
			for b.Loop() {
				start := time.Now()
				m.check(plain.Run(b.Context(), proc.Spec{Argv: []string{"true"}, Dir: m.work, Env: m.env}))
				between := time.Now()
				m.check(m.run(b.Context(), nil, "true"))
				added = append(added, time.Since(between)-between.Sub(start))
			}
			slices.Sort(added)
			b.ReportMetric(added[len(added)/2].Seconds()*1000, "ms-added")
		})
	}
}
