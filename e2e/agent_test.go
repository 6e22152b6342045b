package e2e_test

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// script says what the agent does in each role, and what the tests do, in shell.
// An empty part behaves well. Each may use $i, the iteration, and these:
//
//	hold NAME       tells the test, and waits until it releases the hold
//	first NAME      is true only the first time
//	verdict V TEXT  prints a verdict
//
// To a script, and to a project's commands, ~ is the exchange: every task, role and gate shares it with the test, as
// [home] says. The home that OpenSwarm gave the process is $OWN_HOME. In bubblewrap, $$ is the same in every call.
type script struct {
	draft, planner, worker, reviewer, documenter, scout, tests string
	// preflight stands in for tests, and counts as no call, when the recipe is tried on the base before any agent.
	preflight string
	// lessons is the call after a pull request has ended. It is counted apart, in ~/lesson-calls.
	lessons string
}

const shellHelpers = "#!/bin/sh\n" + enterExchange + `i=$OPENSWARM_ITERATION
open_lifeline() { lifeline=$(mktemp -u lifeline-XXXXXXXX); mkfifo ~/"$lifeline"; exec 9<>~/"$lifeline"; }
hold() { open_lifeline; echo "$1 $lifeline" >~/holds; read -r _ <&9; }
first() { mkdir ~/"first-$1" 2>/dev/null; }
verdict() { printf '{"verdict": "%s", "feedback": "%s"}\n' "$1" "$2"; }
`

const (
	fixes    = `echo 42 >answer.txt; echo "Changed the answer to 42."`
	approves = `verdict APPROVE "Looks right."`
	drafts   = `echo '{"intent": "Correct the answer.", "relevantFiles": ["answer.txt"], "approach": "Add one.", "completionCriteria": ["It is 42."]}'`
)

func (w *world) script(s script) {
	keepPrompt := `cat >~/"prompt-$OPENSWARM_ROLE-$i"`
	if s.planner != "" { // subtasks would overwrite each other's
		keepPrompt = `own=~/"prompt-$OPENSWARM_TASK_ID-$OPENSWARM_ROLE-$i"; cat >"$own"; <"$own" ` + keepPrompt
	}
	w.dir.Write(files{
		"agent.sh": shellHelpers + keepPrompt + fmt.Sprintf(`
if [ $OPENSWARM_ROLE = lessons ]; then echo call >>~/lesson-calls; %s; exit; fi
echo "$OPENSWARM_ROLE$i${OPENSWARM_MODEL:+:$OPENSWARM_MODEL}" >>~/calls
case $OPENSWARM_ROLE in
draft) %s ;;
planner) %s ;;
worker) %s ;;
reviewer) %s ;;
documenter) %s ;;
scout) %s ;;
esac
`, cmp.Or(s.lessons, `echo '{"lessons": []}'`), cmp.Or(s.draft, drafts), s.planner, cmp.Or(s.worker, fixes), cmp.Or(s.reviewer, approves), cmp.Or(s.documenter, "echo 'It is 42.' >>README.md"), s.scout),
		"test.sh": shellHelpers + `if [ "$OPENSWARM_STAGE" = preflight ]; then ` + cmp.Or(s.preflight, "true") + "; exit; fi\n" +
			"echo tests >>~/calls\n" + cmp.Or(s.tests, "true") + "\n",
	})
}

// expectCalls compares every call so far, such as "worker1:model tests".
func (w *world) expectCalls(want string) {
	w.t.Helper()
	equal(w, "calls", strings.Join(strings.Fields(w.dir.Read("calls")), " "), want)
}

func (w *world) prompt(role string, iteration int) string {
	return w.dir.Read(fmt.Sprintf("prompt-%s-%d", role, iteration))
}

// promptOf needs a script with a Planner.
func (w *world) promptOf(id, role string, iteration int) string {
	return w.prompt(id+"-"+role, iteration)
}

// lifeline is the path of a named pipe that a script, and what it starts, keeps open until it ends.
// It identifies a script where a process id cannot, since bubblewrap gives each its own numbering.
type lifeline string

func (w *world) lifeline(name string) lifeline {
	return lifeline(filepath.Join(w.dir.exchange.Dir, name))
}

// open fails if the script has ended.
func (l lifeline) open() (*os.File, error) {
	return os.OpenFile(string(l), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

func (l lifeline) isAlive() bool {
	pipe, err := l.open()
	if err == nil {
		_ = pipe.Close() // nothing was written
	}
	return !errors.Is(err, syscall.ENXIO)
}

// hold is a script that waits for the test.
type hold struct {
	world    *world
	name     string
	lifeline lifeline
}

func (w *world) listenForHolds() {
	path := w.dir.exchange.Dir + "/holds"
	w.check(syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	w.check(err)
	w.t.Cleanup(func() { _ = pipe.Close() })
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); w.stir() {
			name, pipeName, _ := strings.Cut(lines.Text(), " ")
			w.mu.Lock()
			w.holds = append(w.holds, hold{world: w, name: name, lifeline: w.lifeline(pipeName)})
			w.mu.Unlock()
		}
	}()
}

// held waits until a script reaches the hold with that name.
func (w *world) held(name string) hold {
	w.t.Helper()
	var reached hold
	w.waitFor("the hold "+name, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.IndexFunc(w.holds, func(h hold) bool { return h.name == name })
		if i >= 0 {
			reached, w.holds = w.holds[i], slices.Concat(w.holds[:i], w.holds[i+1:])
		}
		return i >= 0
	})
	return reached
}

func (h hold) release() {
	h.world.t.Helper()
	pipe, err := h.lifeline.open()
	h.world.check(err)
	defer pipe.Close()
	_, err = pipe.WriteString("go\n")
	h.world.check(err)
}

// pid returns the id of the script's process, as the test sees it.
func (h hold) pid() string {
	h.world.t.Helper()
	for _, process := range h.world.processes() {
		pid, _, _ := strings.Cut(process, " ")
		opened, _ := os.Readlink("/proc/" + pid + "/fd/9") // most have no such file
		if opened == string(h.lifeline) {
			return pid
		}
	}
	h.world.t.Fatalf("no process waits at the hold %s", h.name)
	return ""
}

// expectDead waits until the script has been killed.
func (h hold) expectDead() {
	h.world.t.Helper()
	h.world.waitFor("the agent to be stopped", func() bool { return !h.lifeline.isAlive() })
}
