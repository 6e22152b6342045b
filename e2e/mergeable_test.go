package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/control"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestCopilotsFindingsCountUnderEitherOfItsNames(t *testing.T) {
	t.Parallel()
	for _, listed := range []string{"copilot", fakegithub.CopilotReviewer} {
		t.Run(listed, func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, fmt.Sprintf("reviewBots: [%q]", listed))
			number := w.open("topic", green)
			w.hub.AddComment(number, fakegithub.PullComment{Author: fakegithub.CopilotReviewer, State: "COMMENTED", Body: "One finding."})
			w.hub.AddComment(number, fakegithub.PullComment{Author: fakegithub.Copilot, Body: "Add a note.", Path: "answer.txt", Line: 1})
			w.hub.AddComment(number, fakegithub.PullComment{Author: "other[bot]", Body: "Unlisted.", Path: "answer.txt", Line: 1})
			w.start()
			w.awaitCommits(number, 2)
			w.contains(w.prompt("worker", 1), "One finding.", "Add a note.")
			w.lacks(w.prompt("worker", 1), "Unlisted.")
		})
	}
}

func TestAResolvedThreadAsksForNothingAndWhoWantedChangesIsAskedAgain(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("topic", green)
	for _, login := range []string{"strict", "content"} {
		w.hub.SetPermission(login, "write")
	}
	say := func(login, state, body string) fakegithub.PullComment {
		return w.hub.AddComment(number, fakegithub.PullComment{Author: login, State: state, Body: body, Path: "answer.txt", Line: 1})
	}
	w.hub.Resolve(say("content", "", "Never mind.").ID)
	say("content", "", "A thought.")
	say("strict", "CHANGES_REQUESTED", "Add a note.")
	w.start()
	w.awaitCommits(number, 2)
	w.contains(w.prompt("worker", 1), "A thought.", "Add a note.")
	w.lacks(w.prompt("worker", 1), "Never mind.")
	equal(w.world, "who is asked again", strings.Join(w.hub.PullRequest(number).Reviewers, " "), "strict")
	w.expectCalls("worker1 reviewer1 tests")
}

func TestABranchThatMustBeUpToDateGetsTheBaseAndACheckCanAskForAPerson(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	number := w.open("topic", green)
	w.hub.RequireUpToDate()
	w.hub.Push("main", files{"other.txt": "new\n"})
	w.start()
	w.awaitCommits(number, 2)
	equal(w.world, "the new commit", w.history(number)[1], "Merge main into topic")

	w.hub.AddCheckRun(w.hub.Head("topic"), fakegithub.CheckRun{Name: "DCO", Conclusion: "action_required", Summary: "Sign off."})
	w.contains(w.awaitPull(number, task.ReasonActionRequired).Text, "DCO", "Sign off.")
	w.expectCalls("tests")
}

func TestWorkCatchesUpWithWorkflowsThatTheTokenMayNotTurnBack(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.hub.WithholdWorkflowScope()
	w.script(script{worker: "hold worker; " + fixes})
	w.start()
	w.cli("task", "add", "Fix the answer")
	worker := w.held("worker")
	tip := w.hub.Push("main", files{".github/workflows/ci.yml": "on: push\n"})
	worker.release()
	done := w.await("T1", task.Succeeded, "")
	equal(w.world, "the commit's parent", w.origin.Git("rev-parse", done.Branch+"^"), tip)
	w.expectCalls("worker1 reviewer1 tests reviewer1 tests")

	w.script(script{worker: "echo 'on: pull_request' >.github/workflows/ci.yml; " + fixes})
	w.cli("task", "add", "Change CI")
	w.await("T2", task.NeedsInput, task.ReasonProtectedPath)
	w.cli("resume", "T2")
	w.contains(w.await("T2", task.NeedsInput, task.ReasonRepository).Text, "Give github.token the scope workflow")
}

func TestAPullRequestOfARenamedRepositoryIsRepairedOnce(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "scope: all")
	number := w.open("topic", red)
	daemon := w.start()
	repairedBy := w.awaitCommits(number, 2).RepairedBy

	w.hub.Rename("acme/renamed")
	w.script(script{})
	w.cli("task", "add", "Fix the answer") // its pull request has only ever had the new name
	w.await("T2", task.Succeeded, "")
	w.script(script{worker: repairs})
	w.awaitCommits(2, 2)
	w.hub.AddComment(number, fakegithub.PullComment{Author: "maintainer", Body: "Add a note."})
	w.awaitCommits(number, 3)
	daemon.passes(2)

	equal(w.world, "commits and comments", fmt.Sprint(len(w.history(number)), len(w.ownComments(number)), len(w.ownComments(2))), "3 2 1")
	equal(w.world, "watched", len(decode[control.Pulls](w.world, w.cli("pr", "list", "--json"))), 2)
	pull := decode[control.Pull](w.world, w.cli("pr", "fix", "acme/app#1", "--json"))
	equal(w.world, "the pull request", pull.Repository+" "+pull.RepairedBy, "acme/renamed "+repairedBy)
}

func TestDoctorFollowsAnSSHAliasAndSaysWhyAProjectGetsNoPullRequest(t *testing.T) {
	t.Parallel()
	ssh := fakerepo.Need(t, "ssh")
	w := newWorld(t).withGitHub()
	// The real ssh reads the config. A stand-in serves each connection from the fake's own folder.
	w.dir.Write(files{
		"ssh-config": "Host work\n  HostName 127.0.0.1\n",
		"bin/ssh": fmt.Sprintf("#!/bin/sh\ncase $* in *-G*) exec %q \"$@\" ;; *upload-pack*) exec git upload-pack %[2]q ;; "+
			"*) exec git receive-pack %[2]q ;; esac\n", ssh, w.origin.Dir),
	})
	w.repo.Git("config", "core.sshCommand", "ssh -F ~/ssh-config")
	for origin, want := range map[string]string{
		"git@work:acme/app.git":      "results are pull requests into main of acme/app",
		"git@elsewhere:acme/app.git": "no pull requests, since its origin, elsewhere, is no server that the config names",
	} {
		w.repo.Git("remote", "set-url", "origin", origin)
		w.contains(w.try("doctor").stdout, want)
	}
	w.repo.Git("remote", "set-url", "origin", "git@work:acme/app.git")
	w.set("github", fmt.Sprintf("{apiUrl: %q}", w.github.APIURL))
	w.dir.Write(files{".openswarm/.env": ""})
	w.contains(w.try("doctor").stdout, "no pull requests, since there is no token for GitHub", "github.token")
}
