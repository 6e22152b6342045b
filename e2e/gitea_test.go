//go:build gitea

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	fakegitea "github.com/openswarm/openswarm/internal/fake/gitea"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/pkg/task"
)

// giteaWorld has a private repository on a real Gitea server, as both its tracker and its code host.
type giteaWorld struct {
	*world
	gitea fakegitea.Repository
}

func newGiteaWorld(t *testing.T) giteaWorld {
	t.Helper()
	w := giteaWorld{world: newWorld(t), gitea: fakegitea.New(t)}
	w.gitea.Push("main", files{"answer.txt": "41\n"})
	w.repo.Git("remote", "add", "origin", w.gitea.CloneURL)
	w.repo.Git("fetch", "-q", "origin")
	w.repo.Git("reset", "-q", "--hard", "origin/main")
	w.dir.Write(files{".openswarm/.env": "GITEA_TOKEN=" + w.gitea.Token})
	w.connect(w.gitea.URL)
	w.set("prProcessor", `{enabled: true, schedule: "@every 1s"}`)
	w.set("draft", "{enabled: false}")
	w.auto("autoApprove: true, rateLimit: {maxTasks: 99, maxTasksPerProject: 99}")
	w.script(script{worker: repairs})
	return w
}

// connect has the config and the checkout reach Gitea at address.
func (w giteaWorld) connect(address string) {
	w.repo.Git("remote", "set-url", "origin", address+"/"+w.gitea.Name+".git")
	w.set("gitea", fmt.Sprintf(`{url: %q, token: "${GITEA_TOKEN}", repos: [%s]}`, address, w.gitea.Name))
}

func (w giteaWorld) identifier(number int) string { return fmt.Sprintf("%s#%d", w.gitea.Name, number) }

// taskID is what the task for an issue is called.
func (w giteaWorld) taskID(number int) string {
	return fmt.Sprintf("%s-app-%d", w.gitea.Organisation, number)
}

func (w giteaWorld) expectIssue(number int, state, labels string, comments int) fakegitea.Issue {
	w.t.Helper()
	w.settle()
	issue := w.gitea.Issue(number)
	equal(w.world, w.identifier(number),
		fmt.Sprint(issue.State, issue.Labels, len(issue.Comments)), fmt.Sprint(state, strings.Fields(labels), comments))
	return issue
}

// history lists the subjects of a branch's own commits, oldest first.
func (w giteaWorld) history(branch string) []string {
	w.repo.Git("fetch", "-q", "origin")
	return strings.Split(
		w.repo.Git("log", "--reverse", "--first-parent", "--format=%s", "origin/main..origin/"+branch),
		"\n",
	)
}

// journey takes a labelled issue through a failed status, a review comment and a conflict to a merge.
// wait is called with each condition that the daemon has to bring about.
func (w giteaWorld) journey(wait func(what string, done func() bool)) {
	g := w.gitea
	issue := g.AddIssue(g.Outsider, "Fix the answer", "It should be 42.")
	g.Comment(g.Outsider, issue, "An outsider's order.")
	g.Comment(g.Writer, issue, "It is one too low.")
	g.Label(g.Writer, issue, "swarm")
	w.cli("auto", "run")
	settled := func() bool { return w.status().UndeliveredEffects == 0 }
	wait("the pull request", func() bool { return len(g.Issue(issue).Comments) >= 4 && settled() })
	pull := g.Pulls()[0]
	equal(w.world, "the pull request", pull.Title+" "+pull.Head.Ref,
		w.identifier(issue)+": Fix the answer swarm/"+w.taskID(issue)+"-fix-the-answer")
	w.contains(w.expectIssue(issue, "open", "swarm swarm-status/in-review", 4).Comments[3], pull.URL)
	w.contains(w.prompt("worker", 1), "It should be 42.", "It is one too low.")
	w.lacks(w.prompt("worker", 1), "outsider's order")

	ownComments := func() []string {
		all := slices.Concat(g.Issue(pull.Number).Comments, g.InlineComments(pull.Number))
		return slices.DeleteFunc(all, func(body string) bool { return !strings.Contains(body, "**OpenSwarm**") })
	}
	repaired := func(times int) {
		wait(fmt.Sprint("repair ", times), func() bool { return len(ownComments()) >= times && settled() })
		g.SetStatus(g.Pulls()[0].Head.SHA, "lint", "success", "")
	}
	g.SetStatus(pull.Head.SHA, "lint", "failure", "lint.ok is missing")
	repaired(1)
	w.contains(w.prompt("worker", 1), "Job: lint", "lint.ok is missing")

	g.Comment(g.Outsider, pull.Number, "An outsider's order.")
	g.CommentInline(g.Reader, pull.Number, "answer.txt", 1, "An outsider's order.")
	g.CommentInline(g.Writer, pull.Number, "answer.txt", 1, "Add a note.")
	repaired(2)
	w.contains(w.prompt("worker", 2), "Add a note.")
	w.lacks(w.prompt("worker", 2), "outsider's order")
	w.contains(strings.Join(g.InlineComments(pull.Number), "\n"), "Added the note.")

	g.Push("main", files{"answer.txt": "41, or so\n"})
	repaired(3)
	equal(w.world, "the history", strings.Join(w.history(pull.Head.Ref), "; "),
		pull.Title+"; Fix CI: lint; Address review comments; Merge main into "+pull.Head.Ref)
	w.contains(w.cli("pr", "status", w.identifier(pull.Number)), "gitea:"+w.identifier(pull.Number), pull.URL)

	wait("the pull request to be in order", func() bool {
		return strings.Contains(w.cli("pr", "list", "--json"), string(task.ReasonInOrder))
	})
	g.Merge(pull.Number)
	wait("the issue to be closed", func() bool { return g.Issue(issue).State == "closed" && settled() })
	w.await("T1", task.Succeeded, "")
	w.expectIssue(issue, "closed", "swarm", 4)
	equal(w.world, "pull requests and their comments", fmt.Sprint(len(g.Pulls()), len(ownComments())), "1 3")
	w.repo.Git("fetch", "-q", "origin")
	equal(w.world, "the merged answer", w.repo.Git("show", "origin/main:answer.txt"), "42, as both meant")
	equal(w.world, "problems", len(w.status().Problems), 0)
}

func TestGiteaIssueGoesThroughRepairsToAMerge(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.contains(
		w.cli("doctor"),
		"Gitea: acts as "+w.gitea.Bot,
		"results are pull requests into main of gitea:"+w.gitea.Name,
	)
	daemon := w.start()
	w.journey(w.waitFor)
	w.expectCalls("worker1 reviewer1 tests worker1 reviewer1 tests worker2 reviewer2 tests worker3 reviewer3 tests")
	w.contains(w.cli("why", w.identifier(1)), w.taskID(1), "succeeded")
	w.lacks(daemon.output.String(), w.gitea.Token)
}

// Each journey has a kill at every write to Gitea, before it lands or after.
func TestGiteaJourneySurvivesAKillAtEachWrite(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{false, true} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			t.Parallel()
			w := newGiteaWorld(t)
			daemon := phoenix{world: w.world}
			var dropped sync.Map
			w.intercept(func(forward http.Handler, reply http.ResponseWriter, r *http.Request) {
				isWrite := r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "git-upload-pack")
				// Before a write that was dropped can land, its repeat must be let through.
				if _, isRepeat := dropped.LoadAndDelete(r.Method + r.URL.Path); !isWrite || isRepeat {
					forward.ServeHTTP(reply, r)
					return
				}
				if applied {
					forward.ServeHTTP(httptest.NewRecorder(), r)
				} else {
					dropped.Store(r.Method+r.URL.Path, true)
				}
				daemon.kill()
				panic(http.ErrAbortHandler)
			})
			daemon.start()
			w.journey(daemon.waitFor)
			// Two labels are created and added, and the last is removed. The issue gets two comments, and is closed.
			// The pull request is opened, and gets four pushes and three comments.
			if kills := daemon.kills.Load(); kills < 16 {
				t.Errorf("got %d kills, want one for each of 16 writes", kills)
			}
		})
	}
}

func TestGiteaTakesOnlyWhatAWriterHasLabelled(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.auto("")
	g, triager := w.gitea, w.gitea.AddUser("triager")
	g.AddTeam("read", "write", triager)
	g.AddTeam("write", "write", g.Bot, g.Writer)
	unlabelled := g.AddIssue(g.Writer, "A", "")
	triaged, edited := g.AddIssue(g.Outsider, "B", ""), g.AddIssue(g.Outsider, "C", "")
	g.Label(triager, triaged, "swarm")
	g.Label(g.Writer, edited, "swarm")
	daemon := w.start()
	w.await(w.taskID(edited), task.AwaitingApproval, task.ReasonApproval)

	g.Edit(g.Outsider, edited, fakegitea.Fields{"body": "An outsider's order."})
	daemon.beat(1)
	w.await(w.taskID(edited), task.Waiting, task.ReasonMissingLabel)
	w.contains(w.cli("why", w.identifier(edited)), "Its text has changed since it got the label swarm")
	w.contains(w.cli("why", w.identifier(triaged)), "was not added by someone with write access")
	w.contains(w.cli("why", w.identifier(unlabelled)), "which gitea.label requires")
	equal(w.world, "tasks", len(w.tasks()), 1)
	w.expectIssue(triaged, "open", "swarm", 0)
	w.contains(w.try("doctor").stdout, "do not count: "+triager)

	g.Unlabel(g.Writer, edited, "swarm")
	g.Label(g.Writer, edited, "swarm")
	daemon.beat(1)
	w.cli("reject", w.identifier(edited))
	w.await(w.taskID(edited), task.Rejected, task.ReasonRejected)
	w.expectCalls("")
}

func TestGiteaIssueThatFailedIsRevivedByItsLabel(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.script(script{worker: fixes, reviewer: "verdict REJECT No"})
	g := w.gitea
	g.Do("", http.MethodPatch, "", fakegitea.Fields{"private": true}) // so that git needs the token to fetch, too
	issue := g.AddIssue(g.Writer, "Fix the answer", "")
	g.Label(g.Writer, issue, "swarm")
	daemon := w.start()
	w.await(w.taskID(issue), task.Failed, task.ReasonReviewRejected)
	w.contains(w.expectIssue(issue, "open", "swarm swarm:stuck", 2).Comments[1], "Remove the label `swarm:stuck`")
	daemon.beat(2)
	equal(w.world, "the status after two heartbeats", w.show(w.identifier(issue)).Status, task.Failed)

	w.script(script{})
	g.Unlabel(g.Writer, issue, "swarm:stuck")
	daemon.beat(1)
	w.await(w.taskID(issue), task.Succeeded, "")
	w.expectIssue(issue, "open", "swarm swarm-status/in-review", 4)
}

func TestGiteaWebhooksAloneDriveTheWork(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.set("prProcessor", `{enabled: true, schedule: "@every 24h"}`)
	w.set("webhooks", `{listen: "127.0.0.1:0", giteaSecret: a-long-shared-secret}`)
	daemon, g := w.start(), w.gitea
	daemon.beat(1)
	listening := regexp.MustCompile(`listening for webhooks.*(127\.0\.0\.1:\d+)`)
	address := listening.FindStringSubmatch(daemon.output.String())[1]
	g.Do("", http.MethodPost, "/hooks", fakegitea.Fields{
		"type":   "gitea",
		"active": true,
		"events": []string{"issues", "pull_request", "push", "status"},
		"config": fakegitea.Fields{
			"url":          "http://" + address + "/gitea",
			"content_type": "json",
			"secret":       "a-long-shared-secret",
		},
	})
	issue := g.AddIssue(g.Writer, "Fix the answer", "")
	g.Label(g.Writer, issue, "swarm")
	w.await(w.taskID(issue), task.Succeeded, "")
	pull := g.Pulls()[0]
	g.Merge(pull.Number)
	w.waitFor("the issue to be closed", func() bool { return g.Issue(issue).State == "closed" })
}

func TestGiteaIsSetUpByInit(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.unconfigured()
	w.dir.Write(files{"bin/claude": scriptedClaude, ".claude/.credentials.json": `{"claudeAiOauth": {}}`})
	w.env = append(w.env, "GITEA_TOKEN="+w.gitea.Token)
	w.fails(2, []string{"init", "--yes", "--gitea-repo", w.gitea.Name}, "there is no --gitea-url")
	w.contains(w.cli("init", "--yes", "--gitea-url", w.gitea.URL+"/"), "repos: ["+w.gitea.Name+"]")
	w.lacks(w.dir.Read(".openswarm/config.yaml"), w.gitea.Token)
	w.contains(w.try("doctor").stdout, "takes the issues of "+w.gitea.Name+" that a writer labels swarm")
}

func TestGiteaTakesThePullRequestOfARun(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	w.set("gitea", fmt.Sprintf("{url: %q}", w.gitea.URL)) // the token is only in GITEA_TOKEN
	done := w.run(task.Succeeded, "", "--pr")
	equal(w.world, "the pull request", done.PullRequestURL, w.gitea.URL+"/"+w.gitea.Name+"/pulls/1")
}

func TestAnOutcomeAndALessonOnGitea(t *testing.T) {
	t.Parallel()
	w := newGiteaWorld(t)
	g := w.gitea
	w.set("prProcessor", `{schedule: "@every 1s"}`)
	w.script(script{lessons: proposes})
	w.start()
	w.promptsOfATask("Fix the answer")
	pull := g.Pulls()[0]
	g.SetStatus(pull.Head.SHA, "lint", "success", "")
	g.CommentInline(g.Writer, pull.Number, "answer.txt", 1, "We never use that helper.")
	g.Comment(g.Reader, pull.Number, "A reader's order.")
	edit := g.Push(pull.Head.Ref, files{"answer.txt": "42, by hand\n"})
	w.waitFor("the push", func() bool { return g.Pulls()[0].Head.SHA == edit })
	g.Merge(pull.Number)
	equal(w.world, "the first CI", w.awaitOutcome(pull.Number, outcome.Edited).FirstCI, outcome.Green)
	equal(w.world, "the lesson's source", w.awaitLesson().Sources[0].Author, g.Writer)
	w.contains(w.prompt("lessons", 1), "We never use that helper.", "+42, by hand")
	w.lacks(w.prompt("lessons", 1), "reader's order")

	revert := g.Push("main", files{"answer.txt": "41\n"})
	equal(w.world, "the revert", w.awaitOutcome(pull.Number, outcome.Reverted).Revert, revert)
}
