package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/sandbox"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAWorldUsesTheSandboxThatTheMachineHas(t *testing.T) {
	t.Parallel()
	box, err := sandbox.Find()
	if err != nil {
		t.Skip(err)
	}
	w := newWorld(t)
	readsCheckout := fmt.Sprintf("cat '%s/answer.txt' >>~/reached || true; ", w.repo.Dir)
	w.script(script{worker: readsCheckout + fixes, tests: readsCheckout})
	w.run(task.Succeeded, "")
	equal(w, "the sandbox", w.status().Sandbox.Backend, box.Name())
	equal(w, "the scripts tried", w.dir.Has("reached"), true)
	equal(w, "what they read of the user's checkout", w.dir.Read("reached"), "")
}

// The check for leaks, and a hold's for its script's end, would pass if they saw nothing.
func TestAWorldSeesTheProcessesInItsSandbox(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: "sleep 601 & HOME=$OWN_HOME sleep 602 & hold working"})
	w.start()
	id := w.cli("task", "add", "Fix the answer")
	working := w.held("working")
	w.waitFor("the agent's children to be listed", func() bool {
		return strings.Count(fmt.Sprint(w.processes()), " sleep\x0060") == 2
	})
	equal(w, "the agent is alive", working.lifeline.isAlive(), true)
	w.cli("cancel", id)
	working.expectDead()
}
