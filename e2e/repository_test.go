package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/pkg/task"
)

func (w *world) expectPublished(branch, files string) {
	w.t.Helper()
	equal(w, "published files", strings.Join(strings.Fields(w.repo.Git("diff", "--name-only", "HEAD", branch)), " "), files)
}

// confined demands the sandbox, and opens nothing in it. Scripts can then only tell the test by failing the task.
func (w *world) confined() *world {
	w.t.Helper()
	fakerepo.Need(w.t, "bwrap")
	w.needsDefaultSandbox()
	w.set("sandbox", "{mode: required}")
	return w
}

// gitWorks fails a script unless git finds nothing changed, and can then commit the fix.
const gitWorks = `set -e; changed=$(git status --porcelain); test -z "$changed"; git log --stat >/dev/null
	echo 42 >answer.txt; git commit --quiet --all --message=Fix; `

func TestAFileOfSetupsIsPublishedOnceTheWorkerChangesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.project(`test: ~/test.sh, setup: "echo one >deps.lock; echo cold >cache"`)
	w.script(script{worker: `echo "try $i" >answer.txt; [ $i = 2 ] || echo two >>deps.lock`, tests: "echo warm >>cache; " + redOnlyForTry1})
	done := w.run(task.Succeeded, "")
	w.expectPublished(done.Branch, "answer.txt deps.lock")
	equal(w, "the lock file", w.repo.Git("show", done.Branch+":deps.lock"), "one\ntwo")
}

func TestWhatTheUsersGitIgnoresIsNotPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir.Write(files{".gitconfig": "[core]\nexcludesFile = ~/ignores", "ignores": ".env"})
	w.repo.Write(files{".git/info/exclude": "*.local"})
	w.script(script{worker: "touch .env secret.local; " + fixes})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "answer.txt")
}

func TestASecretGoesBackToTheWorkerAndReachesOnlyTheCommandThatNamesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.env = append(w.env, "MY_API_KEY=key-of-the-agent", "DB_PASSWORD=password-of-the-tests")
	w.set("adapters", `{command: {argv: [~/agent.sh], env: [MY_API_KEY]}}`)
	w.project(`test: "PASSWORD=${DB_PASSWORD} ~/test.sh"`)
	w.script(script{
		worker: `if [ $i = 1 ]; then echo "key = $MY_API_KEY" >settings.ini; else rm settings.ini; fi; ` + fixes,
		tests:  `test "$PASSWORD" = password-of-the-tests`,
	})
	done := w.run(task.Succeeded, "", "--pr")
	w.expectCalls("draft1 worker1 worker2 reviewer2 tests")
	w.contains(w.prompt("worker", 2), "real credential", "settings.ini")
	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", done.Branch), "answer.txt")
	w.lacks(w.github.PullRequests()[0].Body+w.prompt("worker", 1)+w.cli("logs", done.ID)+w.cli("show", done.ID), "password-of-the-tests")
}

func TestRunInALinkedWorktreeUsesItsProjectsSettingsAndTags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Git("tag", "--annotate", "--message=Release", "v1.0")
	w.repo.Git("worktree", "add", "--quiet", "--detach", "../linked")
	w.script(script{tests: "git describe | grep v1.0"})
	w.run(task.Succeeded, "", "--path", "../linked")
	w.expectCalls("draft1 worker1 reviewer1 tests")
}

func TestRunInAPartialClone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"answer.txt": "40\n"})
	w.repo.Git("config", "uploadpack.allowFilter", "true")
	clone := w.repo.Clone("--filter=blob:none")
	w.check(os.RemoveAll(w.repo.Dir + "/.git/objects"))
	done := w.run(task.Succeeded, "", "--path", clone.Dir)
	equal(w, "the change", clone.Git("show", done.Branch+":answer.txt"), "42")
}

func TestTheDaemonReachesOriginAsTheCheckoutDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	origin := w.repo.Clone()
	newest := origin.Commit(files{"new.txt": "new"})
	w.dir.Write(files{"my-ssh": "#!/bin/sh\nfor last; do :; done; eval \"git ${last#git-}\""})
	w.repo.Git("remote", "add", "origin", "somewhere:"+origin.Dir)
	w.repo.Git("config", "core.sshCommand", w.dir.Dir+"/my-ssh")
	w.repo.Git("config", "ssh.variant", "simple")
	w.auto("autoApprove: true")
	w.start()
	equal(w, "the base", w.await(w.cli("task", "add", "Fix the answer"), task.Succeeded, "").BaseCommit, newest)
}

func TestAnOriginBehindInsteadOfIsOnGitHub(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	host, _, _ := strings.Cut(w.repo.Git("remote", "get-url", "origin"), "acme/")
	w.repo.Git("config", "url."+host+".insteadOf", "gh:")
	w.repo.Git("remote", "set-url", "origin", "gh:acme/app.git")
	w.run(task.Succeeded, "", "--pr")
	equal(w, "pull requests", len(w.github.PullRequests()), 1)
}

func TestRepositoriesThatCannotWorkSayWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Git("branch", "swarm")
	w.contains(w.run(task.NeedsInput, task.ReasonRepository).Text, "a branch called swarm", "rename it")

	other := fakerepo.At(t, fakerepo.TempDir(t))
	other.Git("init", "--quiet", "--object-format=sha256")
	other.Commit(nil)
	w.contains(w.run(task.NeedsInput, task.ReasonRepository, "--path", other.Dir).Text, "sha256")
}

// withTools puts further programs on the world's PATH.
func (w *world) withTools(programs ...string) *world {
	w.t.Helper()
	for _, program := range programs {
		w.check(os.Symlink(fakerepo.Need(w.t, program), filepath.Join(w.dir.Dir, "bin", program)))
	}
	return w
}

func TestWorkCountsHoweverManyFilesSetupAndTheTestsLeave(t *testing.T) {
	t.Parallel()
	const leavesMany = "mkdir -p $dir; n=0; while [ $n -le 1000 ]; do n=$((n+1)); : >$dir/$n; done"
	w := newWorld(t)
	w.dir.Write(files{"setup.sh": "#!/bin/sh\nmkdir -p gen; [ -e gen/stub ] || echo stub >gen/stub; dir=deps; " + leavesMany})
	w.project("setup: ~/setup.sh, test: ~/test.sh")
	w.script(script{worker: "echo mine >gen/mine; echo edited >gen/stub", tests: "dir=reports; " + leavesMany + "; grep mine gen/mine && grep edited gen/stub"})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "gen/mine gen/stub")
}

func TestCopiedFilesReachSetupAndTheTestsAndAreNeverPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{".gitignore": ".env.test\n"})
	w.project("copy: .env.test, setup: grep PORT .env.test, test: grep PORT .env.test")
	w.script(script{worker: "rm .gitignore; echo MORE=1 >>.env.test; git add --all; " + fixes})
	w.contains(w.run(task.NeedsInput, task.ReasonRepository).Text, "copy names .env.test", "create it")

	w.repo.Write(files{".env.test": "PORT=1\n"})
	w.expectPublished(w.run(task.Succeeded, "").Branch, ".gitignore answer.txt")
	equal(w, "the user's file", w.repo.Read(".env.test"), "PORT=1\n")
}

func TestARetryOnFilesThatWereRemovedCopiesAndSetsUpAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Write(files{".env.test": "PORT=1\n"})
	w.project("copy: .env.test, setup: touch built, test: cat built .env.test")
	w.script(script{reviewer: `if first review; then verdict REJECT No.; else ` + approves + `; fi`})
	failed := w.run(task.Failed, task.ReasonReviewRejected)
	w.check(os.RemoveAll(filepath.Join(w.dir.Dir, ".openswarm", "tasks", failed.ID, "work")))
	w.start()
	w.cli("retry", failed.ID)
	w.expectPublished(w.await(failed.ID, task.Succeeded, "").Branch, "answer.txt")
}
