package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	pullTemplate = "## Why\n<!-- What was wrong? -->\n\n## Testing\n\n- [ ] I have run the tests\n"
	// signedOff is a CI that wants the author's sign-off on each commit of a branch.
	signedOff = `test "$GITHUB_REF_NAME" = main || git log -1 --format=%B | grep -qxF "$(git log -1 --format='Signed-off-by: %an <%ae>')"`
)

var conventionalTitle = regexp.MustCompile(`^(fix|feat)(\(\w+\))?: [a-z]`)

// houseRules are checks of a pull request's title, body and labels.
func houseRules() map[string]func(fakegithub.PullRequest) bool {
	return map[string]func(fakegithub.PullRequest) bool{
		"title": func(pull fakegithub.PullRequest) bool { return conventionalTitle.MatchString(pull.Title) },
		"label": func(pull fakegithub.PullRequest) bool { return slices.Contains(pull.Labels, "semver:patch") },
		"body": func(pull fakegithub.PullRequest) bool {
			return strings.HasPrefix(pull.Body, "## Why\n\nIt was 41") && strings.Contains(pull.Body, "\n## Testing\n")
		},
	}
}

func (w *world) commitMessage(branch string) string {
	return w.origin.Git("log", "-1", "--format=%B", branch)
}

func TestAPullRequestKeepsTheHouseRulesTheFirstTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withLinear()
	w.repo.Write(files{
		".github/pull_request_template.md": pullTemplate, "CONTRIBUTING.md": "Name the scope in each commit.",
		".openswarm.yaml": `pullRequest: {branch: "bot/{id}", labels: "semver:patch", reviewers: [nobody], signOff: true}`,
	})
	w.repo.Git("add", "-A")
	w.repo.Git("commit", "-m", "docs: write the rules down")
	w.repo.Git("commit", "--allow-empty", "-m", "feat(answer): give one")
	w.repo.Git("config", "author.name", "Ann Author")
	p := pullWorld{world: w.withGitHub(), hub: w.github.Repository("acme/app")}
	p.hub.SetCI(signedOff)
	p.hub.CheckPulls(houseRules())
	p.hub.SetBranchRule(fakegithub.BranchRule{Prefix: "bot/"})
	p.hub.SetPermission("maintainer", "write")
	p.hub.SetPermission("acme/core", "write")
	p.processor("")
	w.project(`test: ~/test.sh, pullRequest: {reviewers: [maintainer, "@acme/core"]}`)
	w.auto("autoApprove: true")
	w.script(script{worker: `echo 42 >answer.txt
		printf 'TITLE: fix(answer): count from one\n\n## Why\nIt was 41, says @ann. Fixes ENG-9.\n## Testing\n- [x] I have run the tests'`})
	id := w.addIssue()
	w.start()
	w.cli("auto", "run")
	p.awaitCommitsOfOwn(1)

	pull := p.hub.PullRequest(1)
	title := "fix(answer): count from one (" + id + ")"
	equal(w, "the pull request", [...]string{pull.Head, pull.Title, strings.Join(pull.Reviewers, " ")},
		[...]string{"bot/" + id, title, "acme/core maintainer"})
	equal(w, "the headings", strings.Join(regexp.MustCompile(`(?m)^#.*`).FindAllString(pull.Body, -1), ", "), "## Why, ## Testing")
	w.contains(pull.Body, "- [x] I have run the tests", "- ✅ Tests: ", w.show(id).URL)
	message := w.commitMessage(pull.Head)
	w.contains(message, title+"\n\nIt was 41, says ", "Issue: "+w.show(id).URL+"\nSigned-off-by: Ann Author <")
	w.lacks(pull.Body+message, "@ann", "ENG-9", "What was wrong?", "TITLE")
	w.contains(w.prompt("worker", 1), "feat(answer): give one\ndocs: write", "Name the scope", "What was wrong?", "Conventional Commits")
	equal(w, "red CI", countEvents(w.show(id), task.EventCIFailed), 0)
	w.expectCalls("draft1 worker1 reviewer1 tests")
}

// awaitCommitsOfOwn is [pullWorld.awaitCommits] for the first pull request, which OpenSwarm has yet to open.
func (w pullWorld) awaitCommitsOfOwn(commits int) {
	w.t.Helper()
	w.waitFor("the pull request", func() bool { return len(w.github.PullRequests()) == 1 })
	w.awaitCommits(1, commits)
}

func TestWithoutATitleTheTasksOwnTakesTheRepositorysStyle(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.repo.Git("commit", "--amend", "-m", "chore: begin")
	w.repo.Git("config", "format.signOff", "true")
	w.withGitHub()
	w.project(`test: ~/test.sh, pullRequest: {title: "{title} [{id}]", draft: true, reviewers: nobody, labels: bot}`)
	printed := w.cli("run", "Fix the answer", "--pr", "--path", w.repo.Dir)

	pull := w.github.PullRequests()[0]
	equal(w, "the pull request", [...]any{pull.Title, pull.Draft, pull.Labels[0]}, [...]any{"fix: the answer [T1]", true, "bot"})
	w.contains(w.commitMessage(pull.Head), pull.Title+"\n\nChanged the answer to 42.\n\nOpenSwarm-Task: T1\nSigned-off-by: ")
	w.contains(printed, "without some labels or reviewers", "ask nobody for a review")

	w.project(`test: ~/test.sh, pullRequest: {signOff: false}`)
	w.lacks(w.repo.Git("log", "-1", "--format=%B", w.run(task.Succeeded, "").Branch), "Signed-off-by")
}

func TestAForbiddenBranchCostsNoAgentCall(t *testing.T) {
	t.Parallel()
	for name, rulesAreHidden := range map[string]bool{"the API tells": false, "only the push tells": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newPullWorld(t, "")
			w.hub.SetCI("")
			w.script(script{})
			w.hub.SetBranchRule(fakegithub.BranchRule{Prefix: "bot/"})
			code, callsBefore := task.ReasonPublishDenied, ""
			if rulesAreHidden {
				w.github.SetForbidden("/rules/", true)
				code, callsBefore = task.ReasonRepository, "worker1 reviewer1 tests"
			}
			w.start()
			w.cli("task", "add", "Fix the answer")
			w.contains(w.await("T1", task.NeedsInput, code).Text, "swarm/T1-fix-the-answer", "set pullRequest.branch")
			w.expectCalls(callsBefore)

			w.hub.Push("main", files{".openswarm.yaml": `pullRequest: {branch: "bot/{slug}"}`})
			w.cli("resume", "T1")
			equal(w.world, "the branch", w.await("T1", task.Succeeded, "").Branch, "bot/fix-the-answer")
			w.expectCalls("worker1 reviewer1 tests")
		})
	}
}

func TestACrashAfterOpeningLosesNoLabelOrReviewer(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "enabled: false")
	w.project("test: ~/test.sh, pullRequest: {labels: [a, b], reviewers: maintainer}")
	daemon := w.start()
	var killed atomic.Bool
	w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		if write.Kind != fakegithub.Label || killed.Swap(true) {
			return fakegithub.Proceed
		}
		daemon.signal(syscall.SIGKILL)
		return fakegithub.Drop
	})
	w.cli("task", "add", "Fix the answer")
	daemon.wait()
	w.start()
	w.await("T1", task.Succeeded, "")
	pulls := w.github.PullRequests()
	equal(w.world, "pull requests", len(pulls), 1)
	equal(w.world, "labels and reviewers", strings.Join(slices.Concat(pulls[0].Labels, pulls[0].Reviewers), " "), "a b maintainer")
}

func TestARepairMendsATitleABodyAndALabel(t *testing.T) {
	t.Parallel()
	w := newPullWorld(t, "")
	w.withLinear()
	w.hub.SetCI(signedOff)
	w.hub.CheckPulls(houseRules())
	w.project("test: ~/test.sh, pullRequest: {labels: bot, signOff: true}")
	w.github.OnWrite(func(write fakegithub.Write) fakegithub.Action {
		if write.Kind == fakegithub.CreatePullRequest && write.Applied {
			w.hub.SetLabels(1, "triage")
		}
		return fakegithub.Proceed
	})
	id := w.addIssue()
	w.script(script{worker: `if grep -q 'Make CI pass' ~/prompt-worker-$i; then
			printf 'The rules.\nTITLE: fix: count from one (` + id + `)\nLABEL: semver:patch\nLABEL: automerge\nUNLABEL: triage\nUNLABEL: bot\n'
			printf 'BODY:\n## Why\n\nIt was 41.\n\n## Testing\n'
		elif grep -q 'Deal with review' ~/prompt-worker-$i; then touch note; printf 'A note was missing.\nCOMMIT: Add the note\nREPLY 1: Done.'
		else ` + fixes + "; fi"})
	w.start()
	w.cli("auto", "run")
	w.awaitCommitsOfOwn(1)

	pull := w.hub.PullRequest(1)
	equal(w.world, "the title and labels", pull.Title+" "+strings.Join(pull.Labels, " "), "fix: count from one ("+id+") bot semver:patch")
	w.contains(pull.Body, "- ✅ Tests: ", "<!-- openswarm:")
	w.waitFor("its comment", func() bool { return len(w.ownComments(1)) == 1 })
	w.contains(w.ownComments(1)[0].Body, "has changed the title, description and labels.", "automerge is for a person")
	w.contains(w.prompt("worker", 1), "# The issue that it was opened for", "\ntriage\n", "\n"+id+": Fix the answer\n")
	w.lacks(w.prompt("worker", 1), "✅")
	w.expectCalls("worker1 reviewer1 tests worker1 reviewer1")

	w.hub.AddComment(1, fakegithub.PullComment{Author: "maintainer", Body: "Add a note."})
	w.awaitCommits(1, 2)
	w.contains(w.commitMessage(pull.Head), "Add the note\n\nA note was missing.\n\nOpenSwarm-Task: T1\nSigned-off-by: ")
}

func TestAWorkflowsDraftLabelsAndReviewersTakeEffect(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withGitHub()
	w.github.Repository("acme/app").SetPermission("maintainer", "write")
	w.define(buildStep)
	w.team(team{"dev": `echo 42 >answer.txt; gh pr create -t Count -b "It was 41." --draft --label bug,lgtm --reviewer maintainer; ok`})
	w.follow("mine", task.Succeeded, "")
	pull := w.github.PullRequests()[0]
	equal(w, "a draft", pull.Draft, true)
	equal(w, "labels and reviewers", strings.Join(slices.Concat(pull.Labels, pull.Reviewers), " "), "bug maintainer")
}
