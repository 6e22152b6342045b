package publisher

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	// MaxSubjectLength bounds the first line of a commit's message.
	MaxSubjectLength = 72
	maxTitleLength   = 200
)

// skipsCI matches what keeps a code host from running its checks on a commit.
var skipsCI = regexp.MustCompile(`(?i)\[(skip (?:ci|actions)|(?:ci|actions) skip|no ci)\]`)

// Headline returns the title of t, after the identifier of its issue if it has one.
func Headline(t *store.Task) string {
	if t.Source.IsTracker() {
		return t.Identifier + ": " + guard.Mask(t.Title)
	}
	return guard.Mask(t.Title)
}

// title returns the pull request's title: the flow's title if the flow gives one, and else the task's.
func (p *publication) title() string {
	t := p.Task
	t.Title = cmp.Or(p.harmless(strings.TrimPrefix(p.work.Title, t.Identifier+": ")), t.Title)
	return Headline(&t)
}

// harmless rewrites an agent's words so that, in a commit message or a title,
// they mention nobody, close no issue and skip no CI run.
func (p *publication) harmless(words string) string {
	return skipsCI.ReplaceAllString(markdown.Inert(guard.Mask(p.Engine.Secrets.Clean(words))), "($1)")
}

// commits returns the commits that publish the work. The last commit has the work's tree.
// The earlier commits are published too, so any of them that holds what the guards would stop is left out.
func (p *publication) commits(ctx context.Context) (earlier []git.Commit, last git.Commit, err error) {
	t, steps := &p.Task, p.work.Commits
	last = git.Commit{
		Tree: p.work.Tree, Parent: t.Progress.BaseCommit, Message: commitMessage(t, p.title()), Time: t.Progress.RunStartedAt,
	}
	for _, step := range steps[:max(len(steps)-1, 0)] {
		report, err := p.Keeper.Inspect(ctx, step.Tree)
		if err != nil {
			return nil, last, err
		}
		if len(report.Refused) == 0 && len(report.Protected) == 0 {
			message := commitMessage(t, p.harmless(step.Subject))
			earlier = append(earlier, git.Commit{Tree: step.Tree, Message: message, Time: last.Time})
		}
	}
	if len(earlier) > 0 {
		last.Message = commitMessage(t, p.harmless(steps[len(steps)-1].Subject))
	}
	return earlier, last, nil
}

func commitMessage(t *store.Task, subject string) string {
	message := markdown.Line(subject, MaxSubjectLength) + "\n\nOpenSwarm-Task: " + t.ID + "\n"
	if t.URL != "" {
		message += "Issue: " + t.URL + "\n"
	}
	return message
}

func pullRequestBody(t *store.Task, work gatekeeper.Admitted, calls []store.AgentCall) string {
	var body strings.Builder
	fmt.Fprintf(&body, "## Summary\n\n%s\n\n", markdown.Quote(work.Summary))
	if len(work.Noted) > 0 {
		fmt.Fprintf(&body, "## Look closely\n\n%s\n\n", markdown.Verbatim(gatekeeper.ListFindings(work.Noted)))
	}
	if len(work.Remarks) > 0 {
		body.WriteString("## The agents' reviews\n\n")
	}
	for _, remark := range work.Remarks {
		fmt.Fprintf(&body, "%s\n\n", markdown.Quote(remark))
	}
	body.WriteString("## Checks\n\n")
	for _, check := range work.Checks {
		mark := "⚠️"
		if check.Passed {
			mark = "✅"
		}
		fmt.Fprintf(&body, "%s\n\n", markdown.Quote(mark+" "+engine.DescribeChecks(check)))
	}
	fmt.Fprintf(&body, "## Made by OpenSwarm\n\n- Task: %s\n- Base: %s\n",
		strings.TrimSpace(t.ID+" "+t.URL), t.Progress.BaseCommit)
	for line := range strings.Lines(engine.DescribeCalls(calls)) {
		body.WriteString("- " + line)
	}
	if hosts := t.Progress.RefusedHosts; len(hosts) > 0 { // these have only the characters of a host's name
		fmt.Fprintf(&body, "- Hosts that the sandbox refused: `%s`\n", strings.Join(hosts, "`, `"))
	}
	return body.String()
}
