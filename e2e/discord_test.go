package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakediscord "github.com/openswarm/openswarm/internal/fake/discord"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// posted waits for a message that contains text, and returns the last.
func (w *world) posted(text string) fakechat.Message {
	w.t.Helper()
	var found []fakechat.Message
	w.waitFor("a message with "+text, func() bool { found = w.messages(text); return len(found) > 0 })
	return found[len(found)-1]
}

// card waits until a task's status message shows the status.
func (w *world) card(id string, status task.Status) fakechat.Message {
	w.t.Helper()
	return w.posted(fmt.Sprintf("**%s** · `%s`", id, status))
}

func (w *world) click(message fakechat.Message, label string) string {
	w.t.Helper()
	return w.discord.Click(w.t, owner, message, label).Content
}

// crash kills the daemon, and returns once Discord has noticed.
func (p *process) crash() {
	p.signal(syscall.SIGKILL)
	p.world.discord.ForgetSessions()
}

func TestAWholeDayFromDiscordAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.auto("budget: {perTaskUsd: 1}, defaultRoles: {draft: {adapter: claude}}")
	w.dir.Write(files{"bin/claude": shellHelpers + `cost=0.25
if grep -q costly && first spree; then cost=1.5; fi
echo '{"type":"result","subtype":"success","is_error":false,"result":"A plan.","total_cost_usd":'$cost'}'`})
	w.script(script{worker: `case $OPENSWARM_TASK_ID in
		ENG-1) if first steered; then hold steerable; elif first question; then echo "QUESTION: In which base?"; exit; fi ;;
		T2) if first cancelled; then hold cancellable; fi ;;
		esac; ` + fixes + "; echo $i >turn.txt; cat ~/prompt-worker-$i >~/last-prompt"})
	id := w.addIssue()

	// An issue is approved by a button that is older than the daemon.
	daemon := w.start()
	request := w.posted("**ENG-1** needs approval")
	daemon.crash()
	daemon = w.start()
	w.contains(w.discord.Click(t, fakechat.User{ID: "666", Name: "stranger"}, request, "Approve").Content, "Nothing was done")
	w.contains(w.click(request, "Approve"), "is approved")
	w.contains(w.click(request, "Approve"), "Nothing was done")

	// It is steered in its thread, and its question is answered there while the daemon is down.
	working := w.held("steerable")
	thread := w.posted("**ENG-1** has started").ChannelID
	w.discord.SayIn(thread, owner, "Keep the newline.")
	equal(w, "where steering is confirmed", w.posted("will get that").ChannelID, thread)
	working.release()
	w.contains(w.posted("**ENG-1** needs input").Content, "In which base?", "<#"+thread+">")
	daemon.crash()
	w.discord.SayIn(thread, owner, "Base ten.")
	w.start()
	done := w.posted("**ENG-1** is done")
	w.contains(done.Content, w.github.PullRequests()[0].URL)
	equal(w, "where the result is", done.ChannelID, w.discord.ChannelID)
	card := w.card(id, task.Succeeded)
	w.contains(card.Content, "Approved by owner on Discord.")
	equal(w, "the thread", thread, card.ID)
	w.contains(w.dir.Read("last-prompt"), "Keep the newline.", "Base ten.")

	// An order spends its budget, and is granted another.
	w.say("!Dev app  “Do something costly”")
	w.contains(w.posted("**T1** needs input").Content, "spent its budget", "!resume T1")
	w.contains(w.discord.Slash(t, w.discord.ChannelID, owner, "resume", "id:t1").Content, "goes on")
	w.message("**T1** is done")

	// Another is cancelled from its status message, and retried.
	w.say("!dev app Change your mind")
	working = w.held("cancellable")
	w.click(w.card("T2", task.Running), "Cancel")
	working.expectDead()
	w.click(w.posted("**T2** was cancelled"), "Retry")
	w.message("**T2** is done")

	w.say("!diff T2")
	w.contains(w.message("has this change"), "+42")
	w.say("!logs T2")
	w.contains(w.message("has this output"), "Changed the answer to 42.")
	w.say("!cost —by task")
	w.contains(w.message("Cost by task"), "ENG-1: ", "$0.25", "T1: ", "$1.", "Succeeded tasks: 3")
	equal(w, "status messages", len(w.messages("** · `")), 3)
	equal(w, "threads", len(w.discord.Threads()), 3)
	equal(w, "answers to the question", len(w.messages("**ENG-1** goes on")), 1)
}

func TestAnApprovalFromBeforeTheTextChangedDoesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	id := w.addIssue()
	daemon := w.start()
	request := w.posted("needs approval")
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.Title = "A new title" })
	daemon.beat(1)
	w.message("A new title")
	w.contains(w.click(request, "Approve"), "out of date", "A newer request", "text has changed")

	// The command is caught up on only after the request that it could be taken to answer.
	daemon.crash()
	w.discord.SetGreeting(fakediscord.AskToReconnect)
	w.discord.Say(owner, "!approve "+id)
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.Title = "A third title" })
	w.start()
	request = w.posted("A third title")
	w.settle()
	w.discord.SetGreeting(fakediscord.Normal)
	w.message("sent while the bot was away")
	equal(w, "approvals", countEvents(w.show(id), task.EventApproved), 0)

	w.click(request, "Approve")
	w.await(id, task.Succeeded, "")
}

func TestTenThousandEventsMakeFewWritesAndMeetNoRateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	w.discord.LimitPosts(5, 5*time.Second)
	w.auto("autoApprove: true, maxIterations: 8, defaultRoles: {worker: {adapter: claude}}")
	w.dir.Write(files{"bin/claude": `#!/bin/sh
echo more >>answer.txt
yes '{"type":"assistant","message":{"content":[{"type":"text","text":"An event."}]}}' | head -n 1250
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0.01}'`})
	w.script(script{reviewer: `set -- units names tabs locks docs types flags
		if [ $i -lt 8 ]; then shift $((i - 1)); verdict REVISE "$1"; else ` + approves + "; fi"})
	id := w.addIssue()
	w.start()
	w.card(id, task.Succeeded)
	w.expectIssue(id, "In Review", "", 2)

	if events := strings.Count(w.cli("logs", id), "An event."); events < 10_000 {
		t.Errorf("the run had only %d events", events)
	}
	equal(w, "writes to Linear", w.linear.Writes(), 5)
	equal(w, "answers with status 429", w.discord.Counts().RateLimited, 0)
	equal(w, "reports of feedback", len(w.messages("has feedback")), 7)
	equal(w, "messages in the channel (status, result)", len(w.discord.MessagesIn(w.discord.ChannelID)), 2)
}

// BenchmarkCommand measures the time from a command to its reply, while four
// agents each print about 5,000 lines a second.
func BenchmarkCommand(b *testing.B) {
	w := newWorld(b).withDiscord()
	w.auto("autoApprove: true")
	w.script(script{worker: `hold $OPENSWARM_TASK_ID; while true; do yes "A line of an agent's output." | head -n 100; sleep 0.02; done`})
	daemon := w.start()
	for range 4 {
		id := w.cli("task", "add", "Stream")
		w.held(id).release()
	}
	w.settle()
	w.waitFor("the bot to connect", w.discord.Connected)
	var typed, slash []time.Duration
	for b.Loop() {
		before := len(w.discord.Messages())
		typed = append(typed, timed(func() {
			w.discord.Say(owner, "!status")
			w.discord.Await(b, "a reply", func() bool { return len(w.discord.Messages()) > before })
		}))
		slash = append(slash, timed(func() { w.contains(w.discord.Slash(b, w.discord.ChannelID, owner, "status").Content, "Slots: 4 of 4") }))
	}
	report(b, "typed", typed)
	report(b, "slash", slash)
	daemon.signal(syscall.SIGTERM)
}
