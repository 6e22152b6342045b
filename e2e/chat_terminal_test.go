package e2e_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"

	fakemodel "github.com/openswarm/openswarm/internal/fake/model"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	ctrlC = "\x03"
	ctrlL = "\x0c"
)

func echo(r request) reply { return said("Heard <" + r.Last() + ">") }

func hasResults(r request) bool { return strings.Contains(r.Last(), "[Thread]") }

func TestChatStreamsDelegatesSurvivesAKillAndExports(t *testing.T) {
	t.Parallel()
	midSentence, midTool, midReply := newLatch(t), newLatch(t), newLatch(t)
	w := newChatWorld(t, "lead scout coder critic broken", "", func(r request) reply {
		switch last := r.Last(); {
		case strings.Contains(last, "Remember?"):
			return said(r.Model + " remembers.")
		case r.Model == "lead" && hasResults(r):
			return said("All in all: use a heap.")
		case r.Model == "lead":
			return fakemodel.Live(func(s fakemodel.Stream) {
				s.Text("Let me")
				midSentence.wait()
				s.Text(" ask.\n@scout @broken find prior art\n@coder sketch it")
				s.End()
			})
		case r.Model == "scout":
			return fakemodel.Live(func(s fakemodel.Stream) {
				s.Tool("web_search")
				midTool.wait()
				s.Text("Others use heaps.")
				s.End()
			})
		case r.Model == "coder" && hasResults(r):
			return said("The final sketch.")
		case r.Model == "coder":
			return fakemodel.Live(func(s fakemodel.Stream) {
				s.Text("A first sketch.")
				midReply.wait()
				s.Text("\n@critic check the bounds")
				s.End()
			})
		case r.Model == "critic":
			return said("One off at the end.")
		}
		return fakemodel.Error{Status: http.StatusInternalServerError}
	})
	chat := w.openChat()
	chat.enter("How do I schedule jobs?")
	chat.await("you > How do I schedule jobs?", "● Lead: Let me")
	equal(w.world, "agents asked before their mention", len(w.model.Requests()), 1)

	midSentence.open()
	chat.await("Scout thinking", " web_search", "Coder writing", "Broken failed", "answered 500")
	midTool.open()
	chat.await("Scout done", "● Scout: Others use heaps.", "Coder writing")
	w.lacks(chat.text(), "web_search")

	chat.enter("Keep it simple.")
	chat.await("Lead gets that at its next step.")
	midReply.open()
	chat.awaitIdle("● Critic: One off at the end.", "● Coder: The final sketch.", "● Lead: All in all: use a heap.")
	w.contains(w.memoryOf("critic"), "How do I schedule jobs?", "check the bounds")
	w.contains(w.memoryOf("lead"), "[Thread] @scout replied: Others use heaps.\n\n[Thread] @broken failed: ",
		"[Thread] @coder replied: The final sketch.\n\n[User] Keep it simple.")

	chat.signal(syscall.SIGKILL)
	id, _ := w.onlySession()
	chat = w.openChat("--session", id)
	chat.await("Resumed session "+id, "● Lead: All in all: use a heap.")
	chat.enter("@lead @scout @coder @critic Remember?")
	chat.awaitIdle("lead remembers.", "scout remembers.", "coder remembers.", "critic remembers.")
	for agent, want := range map[string]string{"lead": "All in all", "scout": "Others use heaps.", "coder": "The final sketch.", "critic": "One off"} {
		w.contains(w.memoryOf(agent), "assistant: "+want)
	}

	chat.enter("/export")
	chat.await("Wrote ")
	w.contains(w.repo.Read("openswarm-"+id+".md"), "# OpenSwarm Conversation\n\n**Session**: "+id, "## You\n\nHow do I schedule jobs?",
		"> Thread: Coder → Critic", "> *[web_search]*", "## Scout\n\nOthers use heaps.", "## Critic\n\nOne off", "Broken failed", "## Lead\n\nAll in all")
	chat.enter("/quit")
	equal(w.world, "exit status", chat.wait(), 0)
	w.contains(chat.text(), "openswarm chat --session "+id)
}

func TestChatSaysWhenALimitIsReached(t *testing.T) {
	t.Parallel()
	var crowd []string
	for i := range 22 {
		crowd = append(crowd, fmt.Sprint("n", i))
	}
	w := newChatWorld(t, "lead first second third "+strings.Join(crowd, " "), `"maxMentionDepth": 2,`, func(r request) reply {
		switch last := r.Last(); {
		case hasResults(r):
			return said(fmt.Sprintf("Finished with %d refused.", strings.Count(last, "was not asked")))
		case last == "deep":
			return said("@first go down")
		case last == "wide":
			return said("@" + strings.Join(crowd, " @") + " say hello")
		}
		return said(map[string]string{"first": "@second go on", "second": "@third go on"}[r.Model] + " now")
	})
	chat := w.inTerminal(120, 12, "chat")
	chat.awaitIdle()
	chat.enter("deep")
	chat.awaitIdle("Second has reached the depth limit of 2 (maxMentionDepth). Not asked: @third.", "Lead: Finished")
	chat.enter("wide")
	chat.awaitIdle("Lead has reached the limit of 20 mentions for one message. Not asked: @n20, @n21.", "Lead: Finished with 2 refused.")
	equal(w.world, "requests of those past a limit", len(w.requestsOf("third"))+len(w.requestsOf("n20")), 0)
	equal(w.world, "requests of the last within it", len(w.requestsOf("n19")), 1)
}

func TestCtrlCStopsATurnThenALineThenTheChat(t *testing.T) {
	t.Parallel()
	never := newLatch(t)
	w := newChatWorld(t, "lead slow quick", "", func(r request) reply {
		switch {
		case r.Model == "slow":
			never.wait()
		case r.Last() == "go":
			return said("@slow @quick work")
		}
		return said("Here is " + r.Model + ".")
	})
	chat := w.openChat()
	chat.enter("go")
	chat.await("Slow thinking", "Quick done")
	chat.enter("@quick and you?")
	chat.enter("/status")
	chat.await("Slow @slow: thinking", "Lead @lead (master): done")
	chat.awaitText("a second reply", func(text string) bool { return strings.Count(text, "● Quick: Here is quick.") == 2 })
	equal(w.world, "what goes straight to an agent", w.requestsOf("quick")[1].Last(), "@quick and you?")

	chat.press(ctrlC)
	chat.awaitIdle("Stopped.")
	equal(w.world, "requests of the master", len(w.requestsOf("lead")), 1)
	chat.enter("half a thought" + ctrlC + "what now?")
	chat.awaitIdle("● Lead: Here is lead.")
	w.contains(w.memoryOf("lead"), "@slow was stopped", "@quick replied", "The user wrote to @quick directly", "[User] what now?")
	w.lacks(w.memoryOf("lead"), "half a thought")
	chat.press(ctrlC)
	equal(w.world, "exit status", chat.wait(), 0)
}

func TestChatEditsLines(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead coder copyist", "", func(request) reply { return said("OK") })
	chat := w.openChat()
	long := strings.Repeat("0123456789", 500)
	for i, c := range []struct{ keys, want string }{
		{"wrld\x1b[D\x1b[D\x1b[Do\x01héllo 日本 \x05!", "héllo 日本 world!"},
		{"\x1b[A\x7f?", "héllo 日本 world?"},
		{"\x1b[200~one\r\n\ttwo\rthree\x1b[201~ four", "one\n\ttwo\nthree four"},
		{"one\x1b\rtwo", "one\ntwo"},
		{"ask @cod\tnow", "ask @coder now"},
		{"/etc/hosts is empty", "/etc/hosts is empty"},
		{"\x1b[200~" + long + "\x1b[201~.", long + "."},
		{"\x1b[A!", long + ".!"},
		{"not \x1b[200~" + long + "\x1b[201~\x7fthat", "not that"},
		{"\x1b[200~one\r\ntwo\x1b[201~\x1b[A s\x1b[B.", "one s\ntwo."},
		{"a draft\x1b[A\x1b[B stays", "a draft stays"},
	} {
		chat.enter(c.keys)
		chat.awaitText("a reply", func(text string) bool { return strings.Count(text, "● Lead: OK") > i })
		chat.awaitIdle()
		equal(w.world, "the message", w.requestsOf("lead")[i].Last(), c.want)
	}
	chat.press("@co\t")
	chat.await("@coder  @copyist")
	chat.enter("\x15/cl\t")
	isEmpty := func(string) bool { return chat.emulator.Screen() == "you >" }
	chat.awaitText("an empty screen", isEmpty)
	chat.enter("/help")
	chat.await("Show this list")
	chat.press(ctrlL)
	chat.awaitText("an empty screen", isEmpty)
	chat.press("\x04")
	equal(w.world, "exit status", chat.wait(), 0)
}

func TestChatEndsWithItsTerminalEvenUnderNohup(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", "", echo)
	keys, line, err := pty.Open()
	w.check(err)
	defer line.Close()
	chat := w.command(t.Context(), "openswarm", "chat") // not its controlling terminal, so it gets no SIGHUP
	chat.Stdin, chat.Stdout = line, line
	w.check(chat.Start())
	_, err = bufio.NewReader(keys).ReadString('>')
	w.check(err)
	w.check(keys.Close())
	var exited atomic.Bool
	go func() {
		defer w.stir()
		_ = chat.Wait() // with no terminal to give back, it may report a fault
		exited.Store(true)
	}()
	w.waitFor("the chat to end", exited.Load)
}

func TestChatWorksOnADumbTerminal(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", "", echo)
	w.env = append(w.env, "TERM=dumb")
	chat := w.openChat()
	chat.enter("x")
	chat.awaitIdle("you > x\n● Lead: Heard <x>")
	chat.enter("/exit")
	equal(w.world, "exit status", chat.wait(), 0)
	w.lacks(chat.output.String(), "\x1b")
}

func TestChatMakesABacklogTaskOnceItIsConfirmed(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, "lead", "", func(r request) reply {
		if strings.Contains(r.Last(), "cannot be read") {
			return said("```json\n" + `{"title": "Fix the answer", "description": "It is one short.", "acceptanceCriteria": ["It is 42."]}` + "\n```")
		}
		return said("It should be 42.")
	})
	w.contains(w.talk(1, "/task\n").stderr, "There is no discussion yet")
	w.contains(w.talk(0, "Why 41?\n/task\nn\n/task\nAnother question\n").stderr, "The task was not added.")
	equal(w.world, "tasks", len(w.tasks()), 0)
	w.lacks(w.memoryOf("lead"), "acceptanceCriteria")

	w.set("projects", "[]")
	chat := w.openChat()
	chat.enter("/task only the number")
	chat.await("Fix the answer\n\nIt is one short.\n\n## Acceptance criteria\n\n- It is 42.", "Add it to the backlog?")
	w.contains(w.memoryOf("lead"), "only the number")
	chat.enter("y")
	chat.await("not an allowed project", "The draft is")
	w.project("test: ~/test.sh")
	chat.enter("yes")
	chat.awaitIdle("Added ")
	added := w.show(w.tasks()[0].ID)
	equal(w.world, "the task", added.Title+"|"+added.Body, "Fix the answer|It is one short.\n\n## Acceptance criteria\n\n- It is 42.")
	equal(w.world, "its status", added.Status, task.AwaitingApproval)
}
