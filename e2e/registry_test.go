package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/registry"
	"github.com/openswarm/openswarm/pkg/task"
)

func newCodeWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.repo.Commit(files{
		"shop/__init__.py":   "",
		"shop/tax.py":        "@deprecated\ndef old_rate(): pass\n\ndef add_tax(price):\n    return price or 0\n",
		"shop/cart.py":       "from .tax import add_tax\n",
		"shop/cli.py":        "from shop import cart\n\ndef main():\n" + strings.Repeat("    if a: pass\n", 9) + "\ndef usage(): pass\n",
		"tests/test_cart.py": "import shop.cart\n",
	})
	return w
}

func compact(w *world, text string) string {
	encoded, err := json.Marshal(json.RawMessage(text))
	w.check(err)
	return string(encoded)
}

func TestImpact(t *testing.T) {
	t.Parallel()
	w := newCodeWorld(t)
	w.dir.Write(files{".openswarm/config.yaml": "not: [a config"})
	w.repo.Write(files{"shop/uncommitted.py": "from . import tax\n"})

	const want = `{"files":["shop/tax.py"],"dependents":["shop/cart.py","shop/cli.py"],"tests":["tests/test_cart.py"],"scope":"small"}`
	equal(w, "JSON", compact(w, w.cli("impact", "add_tax rounds down", "--json")), want)
	equal(w, "from standard input", compact(w, w.feed("\uFEFFIt fails in\r\nshop\\tax.py\r\n", "impact", "-", "--json").stdout), want)
	equal(w, "text", w.cli("impact", "-v shows that add_tax rounds down"),
		"Scope: small\n\nFiles (1)\n  shop/tax.py\n\nDependents (2)\n  shop/cart.py\n  shop/cli.py\n\nTests (1)\n  tests/test_cart.py")
	equal(w, "nothing", compact(w, w.cli("impact", "Zebras", "--json")), `{"files":[],"dependents":[],"tests":[],"scope":"small"}`)
	w.contains(w.cli("impact", "Zebras"), "No committed file fits")

	linked := filepath.Join(w.dir.Dir, "linked")
	w.repo.Git("worktree", "add", "--detach", linked)
	w.repo.Commit(nil)
	w.contains(w.cli("impact", "add_tax"), "shop/uncommitted.py")
	equal(w, "another checkout", compact(w, w.cli("impact", "add_tax", "--json", "--path", filepath.Join(linked, "shop"))), want)
}

func TestRegistry(t *testing.T) {
	t.Parallel()
	w := newCodeWorld(t)
	w.contains(w.cli("registry"), "Python: files 5, lines 21, symbols 4", "Symbols: 4 (deprecated 1, untested 2, risky 1)")
	equal(w, "totals", compact(w, w.cli("registry", "--json")), `{"files":7,"languages":[{"name":"Python","files":5,"lines":21,"symbols":4}],`+
		`"symbols":4,"tests":1,"deprecated":1,"untested":2,"risky":1,"skipped":0,"unparsed":0,"goOnly":false}`)
	equal(w, "a symbol", compact(w, w.cli("registry", "ADD_", "--json")),
		`[{"name":"add_tax","kind":"function","path":"shop/tax.py","line":4,"lines":2,"complexity":2,"deprecated":false,"untested":false,"risky":false}]`)
	for flag, want := range map[string]string{"--deprecated": "old_rate", "--untested": "main usage", "--risky": "main"} {
		var names []string
		for _, symbol := range decode[[]registry.Symbol](w, w.cli("registry", flag, "--json")) {
			names = append(names, symbol.Name)
		}
		equal(w, flag, strings.Join(names, " "), want)
	}
	w.contains(w.cli("registry", "--risky"), "main    function  shop/cli.py:3  10     10          untested, risky")
	equal(w, "no symbol", w.cli("registry", "zebra", "--json"), "[]")
}

func TestCodeCommandsRefuseClearly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fails(2, []string{"impact", " "}, "the task is empty")
	w.fails(2, []string{"registry", "--path", w.dir.Dir}, "is not in a git repository")
	w.dir.Git("init", "--quiet", "unborn")
	w.fails(2, []string{"impact", "anything", "--path", filepath.Join(w.dir.Dir, "unborn")}, "has no commits yet")
	tooLong := w.feed(strings.Repeat("x", task.MaxTextBytes+1), "impact", "-")
	equal(w, "exit status", tooLong.code, 2)
	w.contains(tooLong.stderr, "MiB")
}

func TestCodeCommandsKeepNamesInertAndListsShort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	content := files{"hub.go": "package p\nvar hub = 1\n", "a\x1b]0;title\a\nb.go": "package p\nfunc Odd() { _ = hub }\n"}
	for i := range 60 {
		content[fmt.Sprint("user", i, ".go")] = fmt.Sprintf("package p\nvar user%d = hub\n", i)
	}
	w.repo.Commit(content)
	w.contains(w.cli("impact", "hub.go"), "Scope: small", `a\x1b]0;title\a\nb.go`, "and 41 more")
	w.contains(w.cli("registry", "Odd"), `a\x1b]0;title\a\nb.go:2`)
	w.contains(w.cli("registry", "user"), "and 10 more")
	equal(w, "dependents in JSON", len(decode[registry.Impact](w, w.cli("impact", "hub.go", "--json")).Dependents), 61)
}

func TestAKilledIndexerLeavesNoParserAndNoLock(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ends a child with its parent")
	}
	w := newCodeWorld(t)
	// A git that waits keeps the build, and its parser, at work.
	w.check(os.Rename(filepath.Join(w.dir.Dir, "bin/git"), filepath.Join(w.dir.Dir, "git")))
	w.dir.Write(files{"waits": "", "bin/git": fmt.Sprintf("#!/bin/sh\ncase $* in *cat-file*) [ -e '%[1]s/waits' ] && exec sleep 600; esac\nexec '%[1]s/git' \"$@\"\n", w.dir.Dir)})
	indexer := w.spawn("openswarm", "registry")
	isParser := func(pid string) bool { return strings.Contains(procText(pid, "cmdline"), "parser") }
	var children []string
	w.waitFor("the parser", func() bool {
		children = indexer.children()
		return slices.ContainsFunc(children, isParser)
	})
	indexer.signal(syscall.SIGKILL)
	w.waitFor("the parser to be gone", func() bool { return !slices.ContainsFunc(children, isParser) })
	w.check(os.Remove(filepath.Join(w.dir.Dir, "waits")))
	w.contains(w.cli("impact", "add_tax"), "shop/cli.py")
}

// procText is empty for a process that has ended.
func procText(pid, file string) string {
	content, _ := os.ReadFile(filepath.Join("/proc", pid, file))
	return string(content)
}

func (p *process) children() []string {
	entries, err := os.ReadDir("/proc")
	p.world.check(err)
	var pids []string
	for _, entry := range entries {
		if strings.Contains(procText(entry.Name(), "status"), fmt.Sprintf("\nPPid:\t%d\n", p.cmd.Process.Pid)) {
			pids = append(pids, entry.Name())
		}
	}
	return pids
}
