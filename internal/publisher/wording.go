package publisher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/gate/gatekeeper"
	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
)

// MaxTitleLength bounds the title of a pull request.
const MaxTitleLength = 200

// skipsCI matches what keeps a code host from running its checks on a commit.
// It allows for any gap between the words, since wrapping a message closes that up.
var skipsCI = lazyregexp.New(`(?i)\[(skip\W+(?:ci|actions)|(?:ci|actions)\W+skip|no\W+ci)\]`)

// packageScope matches the start of a name such as @acme/web, which looks like the mention of a team.
var packageScope = lazyregexp.New(`@[\w-]+/`)

// Wording turns the words of agents and issues into a task's commits and titles, by its repository's conventions.
// What it returns holds no credential, mentions nobody, closes no other issue and skips no CI run.
type Wording struct {
	repowork.Conventions
	Task     *store.Task
	Checkout git.Checkout
	Secrets  *redact.Secrets
}

// NewWording returns the wording for a stage's task, whose commits are made as in checkout.
func NewWording(ctx context.Context, stage *repowork.Stage, checkout git.Checkout) (Wording, error) {
	conventions, err := stage.Conventions(ctx)
	return Wording{Conventions: conventions, Task: &stage.Task, Checkout: checkout, Secrets: stage.Engine.Secrets}, err
}

// Clean takes credentials out of text, and disarms any order to skip CI, which a squash would bring into a commit.
func (w Wording) Clean(text string) string {
	return skipsCI().ReplaceAllString(guard.Mask(w.Secrets.Clean(text)), "($1)")
}

// Subject returns words in the style of the repository's subjects.
func (w Wording) Subject(words string, isFix bool) string {
	return w.Style.Subject(w.Unlinked(words, w.Task.Identifier), isFix)
}

// Unlinked returns a title that links only the given names, and the packages' scopes that recent subjects have.
func (w Wording) Unlinked(title string, names ...string) string {
	scopes := packageScope().FindAllString(strings.Join(w.Subjects, "\n"), -1)
	return markdown.Relink(markdown.UnlinkedTitle(w.Clean(title)), slices.Concat(names, scopes)...)
}

// Message returns the message of a commit. description is in Markdown, and may be empty.
func (w Wording) Message(subject, description string) string {
	trailers := []string{"OpenSwarm-Task: " + w.Task.ID}
	if w.Task.Source.IsTracker() && w.Task.URL != "" {
		trailers = append(trailers, "Issue: "+w.Task.URL)
	}
	if *cmp.Or(w.Settings.SignOff, &w.Checkout.SignsOff) {
		author := w.Checkout.Author()
		trailers = append(trailers, fmt.Sprintf("Signed-off-by: %s <%s>", author.Name, author.Email))
	}
	subject = markdown.Line(subject, convention.MaxSubjectLength)
	description = markdown.Relink(markdown.Unlinked(w.Clean(description)), w.Task.Identifier)
	return convention.Message(subject, description, trailers...)
}

// title returns the title of new work, in at most limit characters: the flow's if it gives one, and else the task's.
func (w Wording) title(work gatekeeper.Admitted, limit int) string {
	t := w.Task
	id := cmp.Or(t.Identifier, t.ID)
	subject := w.Subject(convention.WithoutID(cmp.Or(work.Title, t.Title), id), work.IsFix)
	pattern := "{title}"
	if t.Source.IsTracker() {
		pattern = convention.TitlePattern(subject)
	}
	return convention.Title(cmp.Or(w.Settings.Title, pattern), id, subject, limit)
}

// commits returns the commits that publish the work. The last commit has the work's tree.
// The earlier commits are published too, so any of them that holds what the guards would stop is left out.
func (p *publication) commits(ctx context.Context) (earlier []git.Commit, last git.Commit, err error) {
	t, steps, wording := &p.Task, p.work.Commits, p.wording
	last = git.Commit{
		Tree: p.work.Tree, Parent: t.Progress.BaseCommit, Time: t.Progress.RunStartedAt,
		Message: wording.Message(wording.title(p.work, convention.MaxSubjectLength), p.description()),
	}
	for _, step := range steps[:max(len(steps)-1, 0)] {
		report, err := p.Keeper.Inspect(ctx, step.Tree)
		if err != nil {
			return nil, last, err
		}
		if len(report.Refused) == 0 && len(report.Protected) == 0 {
			message := wording.Message(wording.Subject(step.Subject, p.work.IsFix), "")
			earlier = append(earlier, git.Commit{Tree: step.Tree, Message: message, Time: last.Time})
		}
	}
	if len(earlier) > 0 {
		last.Message = wording.Message(wording.Subject(steps[len(steps)-1].Subject, p.work.IsFix), "")
	}
	return earlier, last, nil
}

// description returns the body of the work's commit. It is empty if no agent has described the work.
func (p *publication) description() string {
	if p.work.Summary == p.Task.Title {
		return ""
	}
	return p.work.Summary
}

// body returns the body of the pull request for new work.
func (w Wording) body(work gatekeeper.Admitted, calls []store.AgentCall) string {
	body := convention.Body(w.Clean(w.Template), w.Clean(work.Summary), w.Clean(evidence(w.Task, work, calls)))
	return markdown.Relink(body, w.Task.Identifier)
}

// evidence says what the work has been through. It has no heading, since the body's headings are the template's.
func evidence(t *store.Task, work gatekeeper.Admitted, calls []store.AgentCall) string {
	var text strings.Builder
	text.WriteString("---\n\n")
	if below := t.Progress.Below; below != 0 {
		fmt.Fprintf(&text, "**This builds on #%d**, which is to be merged first.\n\n", below)
	}
	if len(work.Noted) > 0 {
		fmt.Fprintf(&text, "**Look closely**\n\n%s\n\n", markdown.Verbatim(gatekeeper.ListFindings(work.Noted)))
	}
	if len(work.Remarks) > 0 {
		text.WriteString("**The agents' reviews**\n\n")
	}
	for _, remark := range work.Remarks {
		fmt.Fprintf(&text, "%s\n\n", markdown.Quote(remark))
	}
	fmt.Fprintf(&text, "**Made and checked by OpenSwarm** as %s, on %s\n\n",
		strings.TrimSpace(t.ID+" "+t.URL), t.Progress.BaseCommit)
	for _, check := range work.Checks {
		mark := "⚠️"
		if check.Passed {
			mark = "✅"
		}
		text.WriteString(markdown.Item(mark + " " + engine.DescribeChecks(check)))
	}
	if hosts := t.Progress.RefusedHosts; len(hosts) > 0 { // these have only the characters of a host's name
		fmt.Fprintf(&text, "- Hosts that the sandbox refused: `%s`\n", strings.Join(hosts, "`, `"))
	}
	for line := range strings.Lines(engine.DescribeCalls(calls)) {
		text.WriteString("- " + line)
	}
	return text.String()
}
