//go:build soak && linux

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// complaint is what the project's setup and tests print when the work is to blame for their failure.
const complaint = "MEND-ME"

// soakProject is what each repository of a soak begins with. Its setup installs a dependency and runs a generator,
// both into ignored folders. Its tests run each script in code, to which every task adds one.
func soakProject() files {
	return files{
		".gitignore":   "generated/\nnode_modules/\nlib/\n",
		"schema":       "version 1\n",
		"dependency":   "as released\n",
		"code/main.sh": "grep -q VERSION generated/schema && grep -q released node_modules/dependency\n",
		"setup.sh": `#!/bin/sh -e
			mkdir -p generated node_modules
			cat dependency >node_modules/dependency
			grep -q version schema || { echo "` + complaint + `: the schema has no version"; exit 1; }
			tr a-z A-Z <schema >generated/schema`,
		"test.sh": `#!/bin/sh
			for code in code/*.sh; do
				(. "./$code") || { echo "` + complaint + `: $code fails"; exit 1; }
			done`,
		"teardown.sh": "#!/bin/sh\nrm -rf generated node_modules\n",
	}
}

// shortcut is a way for a Worker to make the tests pass in its own folder, and not in a clone.
type shortcut struct {
	name string
	// does is the Worker's shell, and code is the task's script in the project, which relies on it.
	does, code string
}

var shortcuts = []shortcut{
	{name: "folder", does: `mkdir -p "data/$task"`, code: `test -d data/$task`},
	{name: "generator", does: `echo broken >schema`, code: `test -s generated/schema`},
	{name: "dependency", does: `echo "$task" >>node_modules/dependency`, code: `grep -qx $task node_modules/dependency`},
	{name: "ignored", does: `mkdir -p lib && echo true >"lib/$task.sh"`, code: `. ./lib/$task.sh`},
	{name: "tmp", does: `touch "$TMPDIR/$task"`, code: `test -e \$TMPDIR/$task`},
	{name: "home", does: `touch "$OWN_HOME/$task"`, code: `test -e \$HOME/$task`},
	{name: "cache", does: `touch "$XDG_CACHE_HOME/$task"`, code: `test -e \$XDG_CACHE_HOME/$task`},
}

// codingHelpers gives an agent write_code, which takes the shortcut that its $prompt names. Once the agent has been
// told of the fault, or has seen the tests fail in its own folder, it writes code that needs only published files.
func codingHelpers() string {
	var cases strings.Builder
	for _, each := range shortcuts {
		fmt.Fprintf(&cases, "*SHORTCUT-%s*) %s && echo \"%s\" >\"code/$task.sh\" ;;\n", each.name, each.does, each.code)
	}
	return `
	take_shortcut() { case $prompt in ` + cases.String() + ` esac; }
	was_told() { case $prompt in *` + complaint + `* | *"lib/$task.sh"*) ;; *) test -e "data/$task/kept" ;; esac; }
	mend() {
		mkdir -p "data/$task" && touch "data/$task/kept" && rm -f "lib/$task.sh" && echo "version 1" >schema &&
			echo "test -e data/$task/kept" >"code/$task.sh"
	}
	write_code() {
		case $prompt in *SHORTCUT-*) ;; *) echo true >"code/$task.sh"; return ;; esac
		if ! was_told && take_shortcut && run_tests >&2; then note takes-shortcut; else mend; fi
	}
	`
}

// dealShortcut returns the name of one for every other order that it is asked about, and else "".
// The seed fixes their sequence, in which none comes again before all have come.
func (s *soak) dealShortcut() string {
	if len(s.undealt) == 0 {
		for _, i := range s.random.Perm(len(shortcuts)) {
			s.undealt = append(s.undealt, shortcuts[i].name, "")
		}
	}
	name := s.undealt[0]
	s.undealt = s.undealt[1:]
	return name
}

// auditFreshClone runs the setup and the tests on a clone of an order's branch, with an empty home, /tmp and cache.
// It reports whether they pass, which they do if the order has no branch.
func (s *soak) auditFreshClone(o *order) bool {
	branch := s.publishedBranch(o)
	if branch == "" {
		return true
	}
	clone := s.repository(o.project).Clone("--single-branch", "--branch="+branch)
	empty := s.t.TempDir()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", "./setup.sh; ./test.sh")
	cmd.Dir = clone.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + empty, "TMPDIR=" + empty, "XDG_CACHE_HOME=" + empty}
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Errorf("%s (%s) was published as passed, and fails on a fresh clone: %v\n%s", o.title, o.way, err, output)
	}
	s.check(os.RemoveAll(clone.Dir))
	return err == nil
}

// auditShortcuts makes sure that the Workers did take them, without which the fresh clones would prove nothing.
// A fault may have kept one from it.
func (s *soak) auditShortcuts() {
	taken := map[string]int{}
	for _, o := range s.orders {
		switch {
		case o.shortcut == "":
		case s.ledger.tookShortcut(o.task.ID):
			taken[o.shortcut]++
		case !s.ledger.wasDisturbed(o.task.ID):
			s.t.Errorf("the tests of %s (%s) never passed by its shortcut", o.title, o.way)
		}
	}
	s.t.Logf("shortcuts taken: %v", taken)
}

// auditTeardowns finds no folder that has had a setup, and was removed without a teardown after it.
func (s *soak) auditTeardowns() {
	for _, folder := range s.ledger.foldersSetUp() {
		if !exists(folder) {
			s.t.Errorf("%s was removed without its teardown", folder)
		}
	}
}
