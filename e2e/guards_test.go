package e2e_test

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/pkg/task"
)

func madeUpToken() string { return "ghp_" + rand.Text() + rand.Text() }

func TestACredentialIsInNoPushedCommitAndReachesNoReviewer(t *testing.T) {
	t.Parallel()
	w, token := newWorld(t).withGitHub(), madeUpToken()
	w.script(script{worker: `if [ $i = 1 ]; then printf '\ntoken = ` + token + `' >settings.ini; else echo 'token = $TOKEN' >settings.ini; fi
		git add --all; git commit --quiet --message=Try; echo "Took out ` + token + `."`})
	done := w.run(task.Succeeded, "", "--pr")
	w.expectCalls("draft1 worker1 worker2 reviewer2 tests")
	w.contains(w.prompt("worker", 2), "settings.ini holds a GitHub token on line 2")
	w.contains(w.origin.Git("show", done.Branch+":settings.ini"), "$TOKEN")
	w.lacks(w.origin.Git("cat-file", "--batch-all-objects", "--batch")+w.github.PullRequests()[0].Body+w.prompt("reviewer", 2), token)
}

func TestACredentialInUTF16GoesBackToTheWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	utf16 := `\377\376` + strings.Join(strings.Split("a\r\n"+madeUpToken(), ""), `\000`) + `\000`
	w.script(script{worker: `if [ $i = 1 ]; then printf '` + utf16 + `' >deploy.ps1; else rm deploy.ps1; fi; ` + fixes})
	w.expectPublished(w.run(task.Succeeded, "").Branch, "answer.txt")
	w.contains(w.prompt("worker", 2), "deploy.ps1 holds a GitHub token on line 2")
}

func TestLargeFilesAndLinksOutGoBackToTheWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withTools("ln")
	w.script(script{worker: `rm -f link; if [ $i = 1 ]; then yes | head -c 10000001 >big; ln -s ../git link; else yes | head -c 10000000 >big; ln -s big link; fi`})
	done := w.run(task.Succeeded, "")
	w.expectCalls("draft1 worker1 worker2 reviewer2 tests")
	w.contains(w.prompt("worker", 2), "big has 10000001 bytes", `link is a link to "../git"`)
	w.expectPublished(done.Branch, "big link")
}

func TestWhatIsSuspectIsShownToTheReviewerAndInThePullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Commit(files{"check": "#!/bin/sh\n", "a_test.go": "func TestA(t *testing.T) {}\n", "test_b.py": "def test_b(): pass\n"})
	w.withGitHub().project("test: ./check")
	w.script(script{worker: `rm a_test.go; echo 'pytest.skip("later")' >>test_b.py; echo true >>check; printf 'a\0' >@team.bin; echo '<<<<<<< ours' >answer.txt`})
	done := w.run(task.Succeeded, "", "--pr")
	for _, text := range []string{w.prompt("reviewer", 1), w.github.PullRequests()[0].Body, w.cli("show", done.ID)} {
		w.contains(text, "a_test.go no longer has 1 test", "test_b.py skips tests", "check changes how the tests are run", "@team.bin is binary", "answer.txt has new conflict markers")
	}
	w.contains(w.github.PullRequests()[0].Body, "```\n- @team.bin")
}

const editsWorkflow = `mkdir -p .github/workflows; echo "try $i" >.github/workflows/ci.yml; `

func TestResumingAllowsAProtectedFileOnlyAsItWasShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.auto("autoApprove: true")
	w.script(script{
		worker:   `[ $i = 3 ] || { ` + editsWorkflow + `}; echo $i >answer.txt`,
		reviewer: `if [ $i = 3 ]; then ` + approves + `; else verdict REVISE "Not yet $i."; fi`,
	})
	w.start()
	id := w.cli("task", "add", "Fix the answer")
	w.contains(w.await(id, task.NeedsInput, task.ReasonProtectedPath).Advised(), ".github/workflows/ci.yml was added", "resume "+id)
	w.expectCalls("draft1 worker1")
	w.contains(w.cli("diff", id), "+try 1")

	w.cli("resume", id)
	w.await(id, task.NeedsInput, task.ReasonProtectedPath)
	w.expectCalls("draft1 worker1 reviewer1 worker2")
	equal(w, "branches", len(w.origin.Branches()), 0)

	w.cli("resume", id)
	done := w.await(id, task.Succeeded, "")
	w.expectCalls("draft1 worker1 reviewer1 worker2 reviewer2 worker3 reviewer3 tests")
	equal(w, "the workflow", w.origin.Git("show", done.Branch+":.github/workflows/ci.yml"), "try 2")
	w.contains(w.github.PullRequests()[0].Body, "ci.yml is protected, and was added with a person's consent")
}

func TestNeitherAnAnswerNorARetryAllowsAProtectedFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.auto("autoApprove: true")
	w.script(script{worker: `case $i in 1) ` + editsWorkflow + `;; 4) rm -r .github;; esac; ` + fixes})
	w.start()
	id := w.cli("task", "add", "Fix the answer")
	w.await(id, task.NeedsInput, task.ReasonProtectedPath)
	w.cli("resume", id, "Leave CI alone.")
	w.await(id, task.NeedsInput, task.ReasonProtectedPath)
	w.contains(w.prompt("worker", 2), "Leave CI alone.")
	w.cli("cancel", id)
	w.cli("retry", id)
	w.await(id, task.NeedsInput, task.ReasonProtectedPath)
	w.cli("resume", id, "I mean it.")
	w.expectPublished(w.await(id, task.Succeeded, "").Branch, "answer.txt")
}

func TestProtectedPathsInTheConfig(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script(script{worker: editsWorkflow + fixes})
	w.set("protectedPaths", `"*.txt"`)
	held := w.run(task.NeedsInput, task.ReasonProtectedPath)
	w.contains(held.Text, "answer.txt was changed")
	w.lacks(held.Text, "ci.yml")

	w.project("protectedPaths: []")
	w.run(task.Succeeded, "")

	w.project(`protectedPaths: ["!docs", "a[", ../x]`)
	w.fails(2, []string{"validate"}, "protectedPaths[0]", "negated", "not closed", "from the repository's root")
}

func TestWhatALinkSuppliesToAProtectedPathIsProtected(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Write(files{"agents/settings.json": "{}", "editor/mcp.json": "{}", "editor/settings.json": "{}"})
	w.check(errors.Join(os.Symlink("agents", w.repo.Dir+"/.claude"), os.Symlink("editor", w.repo.Dir+"/.vscode")))
	w.repo.Commit(files{"agents.txt": ""})
	w.script(script{worker: `for file in .claude/* .vscode/* agents.txt; do echo more >>$file; done`})
	held := w.run(task.NeedsInput, task.ReasonProtectedPath)
	w.contains(held.Text, "agents/settings.json was changed", "editor/mcp.json was changed")
	w.lacks(held.Text, "editor/settings.json", "agents.txt")
}

func TestTheDocumentersEditsAreGuarded(t *testing.T) {
	t.Parallel()
	for why, edit := range map[string]string{
		"README.md holds a GitHub token": "echo " + madeUpToken() + " >>README.md",
		"they touch a protected path":    "echo more >SECURITY.md",
		"notes.md is a link":             "ln -s /etc/passwd notes.md",
		`\"a\\tb.md\" is binary`:         `printf 'a\0' >"$(printf 'a\tb.md')"`,
		"README.md has new conflict":     "echo '>>>>>>> theirs' >>README.md",
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withTools("ln")
			w.project("protectedPaths: SECURITY.md, roles: {documenter: {enabled: true}}")
			w.script(script{documenter: edit})
			done := w.run(task.Succeeded, "")
			w.expectPublished(done.Branch, "answer.txt")
			w.contains(w.cli("show", done.ID, "--json"), "dropped the Documenter's edits: "+why)
		})
	}
}
