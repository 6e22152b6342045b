package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/openswarm/openswarm/internal/convention"
	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
	fakegithub "github.com/openswarm/openswarm/internal/fake/github"
	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
	"github.com/openswarm/openswarm/pkg/task"
)

// doTheMainJob takes an issue from Linear, through approval in Discord, to a pull request.
// The agent must change answer.txt to 42, and the Reviewer's feedback must be the same as in [approves].
func doTheMainJob(w *world) fakegithub.PullRequest {
	w.t.Helper()
	id := w.addIssue()
	w.linear.Comment(id, "reporter", "It is one too low.")
	base := w.repo.Git("rev-parse", "HEAD")
	daemon := w.start()

	w.contains(w.message("!approve "+id), "Fix the answer", "It should be 42.", "It is one too low.")
	w.waitFor("the bot to connect", w.discord.Connected)
	w.discord.Say(fakechat.User{ID: "666", Name: "stranger"}, "!approve")
	w.say("!status")
	w.message("awaiting_approval")
	w.expectIssue(id, "Todo", "", 1)

	w.say("!approve")
	done := w.await(id, task.Succeeded, "")
	issue := w.expectIssue(id, "In Review", "", 3)
	prs := w.github.PullRequests()
	if len(prs) != 1 || len(issue.Attachments) != 1 {
		w.t.Fatalf("got the pull requests %+v and the attachments %+v, want one of each", prs, issue.Attachments)
	}
	pr := prs[0]
	equal(w, "pull request", pr.Title+" "+pr.Head+" "+pr.Base, "ENG-1: Fix the answer swarm/ENG-1-fix-the-answer main")
	equal(w, "the task's link", done.PullRequestURL, pr.URL)
	equal(w, "attachment", issue.Attachments[0].URL, pr.URL)
	w.contains(pr.Body, "APPROVE. Looks right.", "test.sh` passed", "Models: ", "Cost: ", issue.URL)
	w.contains(issue.Comments[2].Body, pr.URL)
	w.contains(w.message(pr.URL), id)

	equal(w, "the change", w.origin.Git("diff", "--name-only", "main", pr.Head)+" "+w.origin.Git("show", pr.Head+":answer.txt"), "answer.txt 42")
	equal(w, "origin's main", w.origin.Git("rev-parse", "main"), base)
	equal(w, "the checkout", w.repo.Git("status", "--porcelain")+strings.Join(w.repo.Branches(), " "), "")
	equal(w, "the daemon's exit", daemon.signal(syscall.SIGTERM), 0)
	return pr
}

func TestFromLinearIssueToPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	pr := doTheMainJob(w)

	w.expectCalls("draft1 worker1 reviewer1 tests")
	w.contains(pr.Body, "Changed the answer to 42.", "Cost: unknown")
	w.contains(w.prompt("worker", 1), "It should be 42.", "It is one too low.", "Add one.")
	w.contains(w.prompt("reviewer", 1), "It should be 42.", "It is 42.", "-41\n+42")
	equal(w, "writes to Linear", w.linear.Writes(), 5)
}

func TestTokensReachNoChildAndSecretsAreNeverStoredOrSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	secrets := []string{w.linear.APIKey, w.discord.Token, w.github.Token, "sk-ant-the-daemons-own-key"}
	w.env = append(w.env, "ANTHROPIC_API_KEY="+secrets[3], "AWS_SECRET_ACCESS_KEY=aws-secret", "WANTED=let-through")
	w.set("adapters", `{command: {argv: [~/agent.sh], env: [WANTED]}}`)
	w.auto("autoApprove: true")
	leak := strings.Join(secrets, " ")
	w.script(script{
		worker:   "env >~/agent-env; echo $i >answer.txt; echo " + leak + "; echo " + leak + " >&2",
		reviewer: `if first review; then verdict REVISE "` + leak + `"; else verdict APPROVE "` + leak + `"; fi`,
		tests:    "env >~/test-env; echo " + leak,
	})
	id := w.linear.AddIssue(fakelinear.Issue{Title: "Rotate " + w.github.Token, Description: leak}).Identifier
	daemon := w.start()
	w.await(id, task.Succeeded, "")
	issue := w.expectIssue(id, "In Review", "", 2)
	daemon.signal(syscall.SIGTERM)

	w.contains(w.dir.Read("agent-env"), "WANTED=let-through", "OPENSWARM_TASK_ID="+id)
	w.lacks(w.dir.Read("agent-env"), "aws-secret")
	w.lacks(w.dir.Read("test-env"), "aws-secret", "let-through")
	pr := w.github.PullRequests()[0]
	seen := []string{w.dir.Read("agent-env"), w.dir.Read("test-env"), w.prompt("worker", 2), daemon.output.String(), pr.Title, pr.Head, pr.Body, issue.Comments[1].Body}
	for _, message := range w.discord.Messages() {
		seen = append(seen, message.Text())
	}
	w.check(filepath.WalkDir(w.dir.Dir+"/.openswarm", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != ".env" {
			content, _ := os.ReadFile(path)
			seen = append(seen, path+"\n"+string(content))
		}
		return err
	}))
	for _, text := range seen {
		w.lacks(text, secrets...)
	}
	w.contains(w.cli("logs", id), "[redacted]")
}

func TestHostileTitlesStayText(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withAllServices()
	title := "--upload-pack=\"$(touch ~/pwned)\" `touch ~/pwned` '\n../../x.lock @everyone \x1b]0;x\x07 修复"
	w.script(script{worker: `echo 42 >answer.txt; echo "Closes #7, @everyone <!--"; printf '\033]0;x\007'; yes "A long account." | head -n 900`})
	id := w.linear.AddIssue(fakelinear.Issue{Title: title, Description: strings.Repeat("@everyone a long description. ", 7000)}).Identifier
	daemon := w.start()
	w.message("!approve " + id)
	w.say("!approve " + strings.ToLower(id))
	done := w.await(id, task.Succeeded, "")
	w.settle()

	equal(w, "title", done.Title, title)
	w.contains(w.prompt("worker", 1), title)
	equal(w, "branches", strings.Join(w.origin.Branches(), " "), done.Branch)
	pr := w.github.PullRequests()[0]
	w.lacks(convention.Description(pr.Body), "#7", "@everyone", "<!--")
	w.contains(w.message(pr.URL), "passed")
	for _, message := range w.discord.Messages() {
		equal(w, "a ping", message.Pings, false)
	}
	w.lacks(w.cli("tasks")+w.cli("show", id)+w.cli("why", id)+daemon.output.String(), "\x1b", "\x07")
	w.lacks(w.origin.Git("log", "-1", "--format=%B", done.Branch)+pr.Title, "\x1b", "\x07")
	if w.dir.Has("pwned") {
		t.Error("the title was executed")
	}
}
