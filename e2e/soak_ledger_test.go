//go:build soak && linux

package e2e_test

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// ledger is what the agents and tests of a soak say that they do, which OpenSwarm has no hand in.
// Each line on its pipe is "MACHINE TASK LIFELINE VERB [WHAT]".
type ledger struct {
	world *world
	pipe  *os.File
	slots int

	lostReplies atomic.Int64

	mu sync.Mutex
	// calls has each task's, oldest first, and alive those whose process was there when last looked for.
	calls map[string][]*call
	alive []*call
	// passed has the work that has passed each gate.
	passed map[pass]bool
	// setUp has the folders whose latest setup has had no teardown.
	setUp map[string]bool
	// shortcutsTaken has the orders' tasks in which, or in whose subtasks, the tests have passed by a shortcut.
	shortcutsTaken map[string]bool
	// troubled has the machines that are under a fault.
	troubled            map[string]bool
	repeats, mostAtOnce int
}

type call struct {
	machine, task string
	lifeline      lifeline
	// step is the role and the iteration. A step that ends in "*" may come any number of times.
	step  string
	cents int
	// disturbed says that a fault struck its machine before the task's next call.
	disturbed bool
}

type pass struct {
	task, gate, work string
}

func newLedger(w *world, slots int) *ledger {
	path := w.dir.exchange.Dir + "/ledger"
	w.check(syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	w.check(err)
	l := &ledger{
		world: w, pipe: pipe, slots: slots, calls: map[string][]*call{}, passed: map[pass]bool{},
		setUp: map[string]bool{}, shortcutsTaken: map[string]bool{}, troubled: map[string]bool{},
	}
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			l.take(append(strings.Fields(lines.Text()), ""))
		}
	})
	w.t.Cleanup(func() {
		w.check(pipe.Close())
		reader.Wait()
	})
	return l
}

// tell puts a fault in its place among the calls.
func (l *ledger) tell(machine, verb string) {
	_, err := fmt.Fprintln(l.pipe, machine, "- -", verb)
	l.world.check(err)
}

func (l *ledger) take(words []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	machine, id, pipeName, verb, what := words[0], words[1], words[2], words[3], words[4]
	switch verb {
	case "struck", "mended":
		l.troubled[machine] = verb == "struck"
		for _, calls := range l.calls {
			latest := calls[len(calls)-1]
			latest.disturbed = latest.disturbed || (latest.machine == machine && l.troubled[machine])
		}
	case "begins":
		begun := &call{machine: machine, task: id, lifeline: l.world.lifeline(pipeName), step: what, disturbed: l.troubled[machine]}
		l.checkCompany(begun)
		l.checkRepeat(begun)
		l.calls[id] = append(l.calls[id], begun)
	case "spends":
		l.calls[id][len(l.calls[id])-1].cents += centsPerRequest
	case "sets-up":
		l.setUp[what] = true
	case "tears-down":
		delete(l.setUp, what)
	case "takes-shortcut":
		l.shortcutsTaken[rootTask(id)] = true
	default:
		l.passed[pass{task: id, gate: verb, work: what}] = true
	}
}

// checkCompany looks for the earlier calls that still run. Each of them did when this one began.
func (l *ledger) checkCompany(begun *call) {
	l.alive = slices.DeleteFunc(l.alive, func(c *call) bool { return !c.lifeline.isAlive() })
	here := 1
	for _, other := range l.alive {
		if other.task == begun.task {
			l.world.t.Errorf("%+v began while %+v still ran", begun, other)
		}
		if other.machine == begun.machine {
			here++
		}
	}
	l.alive = append(l.alive, begun)
	if l.mostAtOnce = max(l.mostAtOnce, len(l.alive)); len(l.alive) > l.slots || here > slotsOnEach {
		l.world.t.Errorf("with %+v, %d calls run at once, %d of them on its machine", begun, len(l.alive), here)
	}
}

// checkRepeat allows a step again only at once, and only if a fault may have cut it short.
func (l *ledger) checkRepeat(begun *call) {
	earlier := l.calls[begun.task]
	if strings.HasSuffix(begun.step, "*") || !slices.ContainsFunc(earlier, func(c *call) bool { return c.step == begun.step }) {
		return
	}
	l.repeats++
	if latest := earlier[len(earlier)-1]; latest.step != begun.step || !latest.disturbed {
		l.world.t.Errorf("%+v repeats a finished stage, after %+v", begun, latest)
	}
}

func (l *ledger) callsOf(id string) []*call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls[id])
}

func (l *ledger) hasPassed(p pass) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.passed[p]
}

func (l *ledger) foldersSetUp() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.setUp))
}

func (l *ledger) tookShortcut(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.shortcutsTaken[id]
}

// wasDisturbed reports whether a call of a task, or of one of its subtasks, has met a fault.
func (l *ledger) wasDisturbed(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, calls := range l.calls {
		if rootTask(other) == id && slices.ContainsFunc(calls, func(c *call) bool { return c.disturbed }) {
			return true
		}
	}
	return false
}

// rootTask returns the id of a subtask's parent, and any other id as it is.
func rootTask(id string) string {
	root, _, _ := strings.Cut(id, ".")
	return root
}

func (l *ledger) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var calls, moved int
	for _, own := range l.calls {
		if calls += len(own); slices.ContainsFunc(own, func(c *call) bool { return c.machine != own[0].machine }) {
			moved++
		}
	}
	return fmt.Sprintf("%d calls, up to %d at once, %d made again after a fault; %d tasks changed machines; %d replies lost after the write",
		calls, l.mostAtOnce, l.repeats, moved, l.lostReplies.Load())
}
