package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

func TestAFallbackStandsInOnlyWhileTheRolesOwnRuntimeIsPaused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withSpender(fmt.Sprintf(`echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}'
		result '"subtype":"success","is_error":true,"result":"limit"'`, time.Now().Add(time.Hour).Unix()))
	w.set("worker", "{model: sonnet, fallback: {adapter: command, model: spare}}")
	w.set("reviewer", "{adapter: command}")
	w.auto("autoApprove: true")
	w.start()
	for range 2 {
		id := w.cli("task", "add", "Fix the answer")
		equal(w, "attempts", w.await(id, task.Succeeded, "").Attempts, 0)
		w.contains(w.cli("logs", id), "claude is paused, so command stands in")
	}
	equal(w, "requests to the paused runtime", w.requests(), 1)

	w.withSpender("finish")
	w.cli("auto", "resume")
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	w.expectCalls("worker1:spare reviewer1 tests worker1:spare reviewer1 tests reviewer1 tests")
}

// newConversationWorld has a Worker that notes its conversations and loses the second, and a Reviewer that objects twice.
func newConversationWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.withSpender("")
	w.dir.Write(files{"bin/claude": shellHelpers + `cat >~/prompt
		session=fresh; for arg; do case $arg in --resume=*) session=${arg#*=} ;; esac; done
		echo "$session" >>~/sessions; turn=$(grep -c '' ~/sessions); echo "try $turn" >answer.txt
		case $session in
		s2) echo '{"type":"result","subtype":"error_during_execution","is_error":true,"startup_failure_reason":"resume_not_found"}'; exit 1 ;;
		*) echo '{"type":"result","subtype":"success","result":"Done.","session_id":"s'"$turn"'"}' ;;
		esac`})
	w.set("reviewer", "{adapter: command}")
	w.script(script{reviewer: `if [ $i -lt 3 ]; then verdict REVISE "Objection $i."; else ` + approves + "; fi"})
	return w
}

func TestADeadConversationIsDroppedAndTheWorkerStartsAfreshOnce(t *testing.T) {
	t.Parallel()
	w := newConversationWorld(t)
	done := w.run(task.Succeeded, "")
	equal(w, "conversations", strings.Join(strings.Fields(w.dir.Read("sessions")), " "), "fresh s1 s2 fresh")
	equal(w, "attempts", done.Attempts, 0)
	w.contains(w.dir.Read("prompt"), "Fix the answer", "Objection 2.")
}

func TestAFallbackContinuesItsConversation(t *testing.T) {
	t.Parallel()
	w := newConversationWorld(t)
	w.set("worker", "{adapter: codex, fallback: {adapter: claude}}") // which is not on PATH
	w.auto("autoApprove: true")
	w.start()
	w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "")
	equal(w, "conversations", strings.Join(strings.Fields(w.dir.Read("sessions")), " "), "fresh s1 s2 fresh")
}

func TestAnMCPServerReachesOnlyTheRolesThatListIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withSpender(`for arg; do case $arg in --mcp-config=*) { cat "${arg#*=}"; echo; } >>~/servers ;; esac; done; finish`)
	w.set("mcpServers", `{docs: {url: "https://docs.example.com/mcp"}, tickets: {command: sh}, unused: {command: sh}}`)
	w.set("worker", "{mcpServers: [docs, tickets]}")
	w.set("reviewer", "{mcpServers: docs}")
	w.run(task.Succeeded, "")
	worker, reviewer, _ := strings.Cut(w.dir.Read("servers"), "\n")
	w.contains(worker, "docs.example.com", "tickets")
	w.contains(reviewer, "docs.example.com")
	w.lacks(reviewer, "tickets")
	w.lacks(worker+reviewer, "unused")
}
