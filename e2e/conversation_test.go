package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// colleague is what a person with no terminal can do and see, on one issue at a tracker and its code host.
type colleague struct {
	// handOver files the issue with a screenshot, and returns the id of its task.
	handOver func(screenshot []byte) string
	comment  func(body string)
	// heard returns all that OpenSwarm has said to them.
	heard    func() []string
	pulls    func() int
	merge    func(pull int)
	merged   func(file string) string
	isClosed func() bool
	sendBack func()
}

// converse takes an issue through a question and a merge, sends it back, and has its second pull request merged.
// wait is called with each condition that the daemon has to bring about.
func (w *world) converse(person colleague, wait func(what string, done func() bool)) {
	w.t.Helper()
	count := func(text string) int {
		return len(slices.DeleteFunc(person.heard(), func(said string) bool { return !strings.Contains(said, text) }))
	}
	awaitSaid := func(text string, times int) {
		wait(text, func() bool { return count(text) >= times && w.status().UndeliveredEffects == 0 })
	}
	merge := func(pull int) {
		equal(w, "pull requests", person.pulls(), pull)
		person.merge(pull)
		wait("the issue to be closed", func() bool { return person.isClosed() && w.status().UndeliveredEffects == 0 })
	}

	id := person.handOver(w.screenshot())
	awaitSaid("Which number?", 1)
	equal(w, "the Worker's image", w.dir.Read("shown") == string(w.screenshot()), true)
	person.comment("Use 42.")
	awaitSaid("has finished", 1)
	merge(1)

	person.comment("Also add a line.")
	person.sendBack()
	awaitSaid("has finished", 2)
	w.contains(w.prompt("worker", 1), "sent its issue back", "Use 42.", "Also add a line.", "/01-shot.png")
	merge(2)

	equal(w, "what was said", fmt.Sprint(count("has started"), count("Which number?"), count("has finished")), "2 1 2")
	var ended []string
	for _, t := range w.tasks() {
		if t.Source.IsTracker() {
			ended = append(ended, t.ID+" "+string(t.Status))
			equal(w, "how often "+t.ID+" was steered", countEvents(w.show(t.ID), task.EventSteered), 0)
		}
	}
	equal(w, "the issue's tasks", strings.Join(ended, ", "), id+" succeeded, "+id+"-2 succeeded")
	equal(w, "what was merged", person.merged(id+".txt")+" "+person.merged(id+"-2.txt"), id+" "+id+"-2")
}

// asksOnce is a Worker that keeps the image that it is shown, and asks until it has been told what to do.
const asksOnce = `cat "$OPENSWARM_IMAGES" >~/shown
if grep -qe 'Use 42' -e 'Also add' ~/"prompt-worker-$i"; then echo "$OPENSWARM_TASK_ID" >"$OPENSWARM_TASK_ID.txt"; else echo 'QUESTION: Which number?'; fi`

func TestAColleagueDoesItAllFromLinearThroughAKillAroundEachWrite(t *testing.T) {
	t.Parallel()
	for _, sessions := range []bool{true, false} {
		t.Run(fmt.Sprint("sessions=", sessions), func(t *testing.T) {
			t.Parallel()
			w := newStackWorld(t, "")
			w.linear = fakelinear.New(t)
			linear, issue := w.linear, "ENG-1"
			linear.EnableApp(sessions)
			w.set("linear", fmt.Sprintf(`{app: {clientId: %s, clientSecret: %s}, teamId: ENG, label: swarm, allowedUsers: ann@example.com, apiUrl: %q}`,
				linear.ClientID, linear.ClientSecret, linear.URL))
			w.auto(`schedule: "@every 1s"`)
			w.script(script{worker: asksOnce})

			daemon := phoenix{world: w.world}
			var killedAt sync.Map
			var progressKills atomic.Int32
			linear.OnMutation(func(write fakelinear.Mutation) fakelinear.Verdict {
				// Each kill is itself progress to tell of, so only the first writes of progress get one.
				isProgress := strings.Contains(write.Variables, `"ephemeral":true`) || strings.Contains(write.Variables, `"plan"`)
				round := strings.Count(strings.Join(heardOn(linear, issue), ""), "has finished")
				if _, isRepeat := killedAt.LoadOrStore(fmt.Sprint(round, write), true); isRepeat || (isProgress && progressKills.Add(1) > 2) {
					return fakelinear.Proceed
				}
				daemon.kill()
				return fakelinear.Drop
			})
			daemon.start()
			person := colleague{
				handOver: func(screenshot []byte) string {
					linear.AddIssue(fakelinear.Issue{Title: "Fix the answer", State: "Backlog", Description: linear.Upload("shot.png", screenshot)})
					linear.Delegate(issue, "ann")
					return issue
				},
				comment:  func(body string) { linear.Comment(issue, "ann", body) },
				heard:    func() []string { return heardOn(linear, issue) },
				pulls:    func() int { return len(w.github.PullRequests()) },
				merge:    func(pull int) { w.hub.Squash(pull) },
				merged:   func(file string) string { return w.origin.Git("show", "main:"+file) },
				isClosed: func() bool { return linear.Issue(issue).State == "Done" },
				sendBack: func() { linear.MoveBy(issue, "ann", "Todo") },
			}
			w.converse(person, daemon.waitFor)
			equal(w.world, "the tokens that all those starts have asked for", linear.Mints(), 1)
			// Each round has three moves, a link and two reports, and the first has a question too.
			if kills := daemon.kills.Load(); kills < 24 {
				t.Errorf("got %d kills, want two for each write", kills)
			}
		})
	}
}

// heardOn returns what OpenSwarm has said on an issue, in comments and for good in its session.
func heardOn(linear *fakelinear.Server, issue string) []string {
	var said []string
	for _, comment := range linear.Issue(issue).Comments {
		said = append(said, comment.Body)
	}
	for _, activity := range linear.Session(issue).Activities {
		if !activity.Ephemeral {
			said = append(said, activity.Body)
		}
	}
	return said
}

func TestAnOperatorSeesWhatOutsidersAndOtherMembersWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear().withDiscord()
	w.script(script{worker: asksOnce})
	id := w.addIssue()
	w.linear.CommentByOutsider(id, "Eve", "It is wrong on my phone.")
	files := w.linear.Upload("film.mov", make([]byte, task.MaxAttachmentBytes+1)) + " " + w.linear.Upload("shot.png", w.screenshot())
	w.linear.Edit(id, func(issue *fakelinear.Issue) { issue.Description, issue.Labels = files, []string{"mobile"} })
	daemon := w.start()
	w.contains(w.message("needs approval"), "Eve (outside the team)", "on my phone", "Labels: mobile", "shot.png")
	w.cli("approve", id)
	w.await(id, task.NeedsInput, task.ReasonQuestion)
	w.contains(w.prompt("worker", 1), "Eve (outside the team) wrote", "Labels: mobile", "film.mov")
	w.settle()
	w.contains(strings.Join(heardOn(w.linear, id), "\n"), "film.mov: it is over the limit of 25 MB")

	w.linear.Comment(id, "bob", "Use 42.")
	daemon.beat(1)
	w.contains(w.message("has a comment that needs approval"), "Use 42.", "!approve "+id)
	w.contains(w.cli("show", id), "bob wrote on the issue", "approve "+id)
	w.contains(w.site().get("/tasks/"+id), "Use 42.", "Pass on to the agents", "on my phone")
	w.say("!approve " + id)
	w.await(id, task.Succeeded, "")
}
