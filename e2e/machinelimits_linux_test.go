package e2e_test

import (
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

// These runaways are small, and end by themselves if nothing stops them.
const (
	takesMemory    = `big=$(yes | head -c 100000000); sleep 20`
	takesProcesses = `n=0; while [ $((n += 1)) -le 150 ]; do sleep 20 & done; wait`
	takesDisk      = `yes | head -c 40000000 >junk; sleep 20`

	lowLimits = "limits: {memoryMb: 80, processes: 100, diskMb: 40}"
)

func TestARunawayFailsItsIterationAndTheWorkerIsToldTheKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.confine(sandbox.Bubblewrap, openExchange+lowLimits)
	w.repo.Commit(files{"model.bin": strings.Repeat("x", 11<<20)})
	const rewritesModel = `cat model.bin >copy; mv copy model.bin; `
	w.script(script{
		worker: `case $i in 1) ` + takesProcesses + `;; 2) ` + rewritesModel + takesDisk + `;; esac; echo $i >answer.txt`,
		tests:  `if grep 3 answer.txt; then ` + takesMemory + `; fi`,
	})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "answer.txt")
	w.contains(w.prompt("worker", 2), "more than 100 processes", "sandbox.limits.processes")
	w.contains(w.prompt("worker", 3), "more than 40 MB of disk", "sandbox.limits.diskMb", `deleted to make room: ["junk"]`)
	w.contains(w.prompt("worker", 4), "more than 80 MB of memory", "sandbox.limits.memoryMb")
}

func TestLimitsHoldWithoutASandboxAndTheReasonNamesTheKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.set("sandbox", "{mode: off, "+lowLimits+"}")
	w.script(script{preflight: takesMemory})
	held := w.run(task.NeedsInput, task.ReasonCannotTest)
	w.contains(held.Text, "even without a change", "sandbox.limits.memoryMb", "Raise that limit")
	w.expectCalls("")

	w.auto("maxIterations: 1")
	w.script(script{worker: takesProcesses})
	w.try("run", "Fix the answer")
	w.contains(w.show("T2").Text, "sandbox.limits.processes")
}
