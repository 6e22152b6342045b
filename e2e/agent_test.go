package e2e_test

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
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
type script struct {
	draft, planner, worker, reviewer, documenter, tests string
}

const shellHelpers = `#!/bin/sh
i=$OPENSWARM_ITERATION
hold() { mkfifo ~/"gate-$$"; echo "$1 $$" >~/holds; read -r _ <~/"gate-$$"; rm ~/"gate-$$"; }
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
echo "$OPENSWARM_ROLE$i${OPENSWARM_MODEL:+:$OPENSWARM_MODEL}" >>~/calls
case $OPENSWARM_ROLE in
draft) %s ;;
planner) %s ;;
worker) %s ;;
reviewer) %s ;;
documenter) %s ;;
esac
`, cmp.Or(s.draft, drafts), s.planner, cmp.Or(s.worker, fixes), cmp.Or(s.reviewer, approves), cmp.Or(s.documenter, "echo 'It is 42.' >>README.md")),
		"test.sh": shellHelpers + "echo tests >>~/calls\n" + cmp.Or(s.tests, "true") + "\n",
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

// hold is a script that waits for the test.
type hold struct {
	world     *world
	name, pid string
}

func (w *world) listenForHolds() {
	path := w.dir.Dir + "/holds"
	w.check(syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	w.check(err)
	w.t.Cleanup(func() { _ = pipe.Close() })
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); w.stir() {
			name, pid, _ := strings.Cut(lines.Text(), " ")
			w.mu.Lock()
			w.holds = append(w.holds, hold{world: w, name: name, pid: pid})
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
	h.world.check(os.WriteFile(h.world.dir.Dir+"/gate-"+h.pid, []byte("go\n"), 0o600))
}

// expectDead waits until the script has been killed.
func (h hold) expectDead() {
	h.world.t.Helper()
	h.world.waitFor("the agent to be stopped", func() bool {
		return !slices.ContainsFunc(h.world.processes(), func(p string) bool { return strings.HasPrefix(p, h.pid+" ") })
	})
}
