package mining

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/pkg/task"
)

// maxLookups bounds the requests for one kind of reference in one text.
const maxLookups = 3

var (
	mergeSubject = lazyregexp.New(`^Merge (pull request|branch|remote-tracking branch) .*`)
	trailer      = lazyregexp.New(`(?mi)^([a-z-]+-by|change-id|reviewed-on):.*$`)
	closing      = lazyregexp.New(`(?i)\b(?:clos|fix|resolv)(?:e|es|ed|ing)?:?\s+(?:issue\s+)?#(\d{1,9})\b`)
	number       = lazyregexp.New(`(?:^|[\s(\[])#(\d{1,9})\b`)
	identifier   = lazyregexp.New(`(?:^|[\s(\[/])([A-Za-z][A-Za-z0-9]{0,9}-\d{1,9})\b`)
)

// textOfMessages makes one text of a commit's message, and those of any commits that it has merged.
func textOfMessages(messages []string) (title, body string) {
	var parts []string
	for _, message := range messages {
		part := tidy(trailer().ReplaceAllString(mergeSubject().ReplaceAllString(message, ""), ""))
		if part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	title, body, _ = strings.Cut(strings.Join(parts, "\n\n"), "\n")
	return cmp.Or(title, "Untitled"), strings.TrimSpace(body)
}

// tidy makes a text fit for a block in YAML, which is the form that a person can edit.
func tidy(text string) string {
	lines := strings.Split(strings.ToValidUTF8(text, "\uFFFD"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Issues reads the issues that commits refer to. Either source may be nil.
type Issues struct {
	Host codehost.IssueReader
	// InTracker looks an identifier such as ENG-12 up.
	InTracker func(ctx context.Context, identifier string) (text task.Text, found bool, err error)
	// OnError is told of each issue that cannot be read. Its case then has its commit's message.
	OnError func(error)
}

// linkedTo returns the issue that a commit was for. The first message is the commit's own.
func (i Issues) linkedTo(ctx context.Context, messages []string) (task.Text, bool) {
	if text, found := i.namedIn(ctx, strings.Join(messages, "\n")); found {
		return text, true
	}
	subject, _, _ := strings.Cut(messages[0], "\n")
	for _, issue := range i.atHost(ctx, references(number(), subject)) {
		if !issue.IsPull {
			return issue.Text, true
		}
		if text, found := i.namedIn(ctx, issue.Text.Title+"\n"+issue.Text.Body); found {
			return text, true
		}
	}
	return task.Text{}, false
}

// namedIn returns the first issue that a text closes, or names by its identifier.
func (i Issues) namedIn(ctx context.Context, text string) (task.Text, bool) {
	for _, issue := range i.atHost(ctx, references(closing(), text)) {
		if !issue.IsPull {
			return issue.Text, true
		}
	}
	for _, name := range references(identifier(), text) {
		if i.InTracker == nil {
			break
		}
		issue, found, err := i.InTracker(ctx, strings.ToUpper(name))
		if err != nil {
			i.OnError(err)
		} else if found {
			return issue, true
		}
	}
	return task.Text{}, false
}

func (i Issues) atHost(ctx context.Context, numbers []string) (issues []codehost.Issue) {
	for _, digits := range numbers {
		if i.Host == nil {
			break
		}
		number, _ := strconv.Atoi(digits) // the patterns admit only digits
		issue, err := i.Host.Issue(ctx, number)
		if err != nil {
			i.OnError(err)
		} else {
			issues = append(issues, issue)
		}
	}
	return issues
}

func references(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(found, match[1]) && len(found) < maxLookups {
			found = append(found, match[1])
		}
	}
	return found
}
