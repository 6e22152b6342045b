package fate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/prwatch/joblog"
	"github.com/openswarm/openswarm/pkg/flow"
)

// These keep the call for lessons cheap.
const (
	maxComments, maxEdits, maxFailures = 20, 5, 3

	maxCommentBytes, maxCodeBytes, maxPatchBytes, maxOutputBytes = 1500, 500, 3000, 2000
)

// courtesies are the words of which a comment that asks for nothing is made.
const courtesies = " a all approve approved awesome bump done fine for fix good great is it job lgtm look looks lot me merge " +
	"merged merging much nice now ok okay perfect ping ready right ship so thank thanks the this thx to ty very work you 1 "

// gatherEvidence returns what people with write access asked for or changed, and the failures that our gates missed.
func (e *examination) gatherEvidence(ctx context.Context) (lesson.Evidence, error) {
	edits, err := e.editItems(ctx)
	if err != nil {
		return lesson.Evidence{}, err
	}
	failures, err := e.failureItems(ctx)
	return lesson.Evidence{
		Whole: e.source(lesson.FromPull, "", ""), Items: slices.Concat(e.commentItems(), edits, failures),
	}, unlessFinal(err)
}

func (e *examination) source(kind lesson.SourceKind, author, url string) lesson.Source {
	return lesson.Source{
		Kind: kind, Pull: e.pull.String(), URL: e.redact(cmp.Or(url, e.pull.URL)), Author: author, At: e.found.EndedAt,
	}
}

// redact must come before any cut, after which a secret could not be recognised.
func (e *examination) redact(text string) string { return guard.Mask(e.Engine.Secrets.Clean(text)) }

func (e *examination) commentItems() (items []lesson.Item) {
	for _, comment := range e.feedback {
		text := ownWords(comment.Body)
		isWithdrawn := comment.ReviewState == codehost.Dismissed
		if isWithdrawn || comment.ReviewState == codehost.Approved || asksForNothing(text) || len(items) == maxComments {
			continue
		}
		code := e.redact(comment.DiffHunk) // which ends at the line that the comment is on
		items = append(items, lesson.Item{
			Source: e.source(lesson.FromComment, comment.Author, comment.URL), Path: e.redact(comment.Path),
			Code: strings.ToValidUTF8(code[max(len(code)-maxCodeBytes, 0):], ""), Text: flow.Clip(e.redact(text), maxCommentBytes),
		})
	}
	return items
}

// ownWords returns a comment without what it quotes, which may be anyone's.
func ownWords(body string) string {
	var own strings.Builder
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(strings.TrimSpace(line), ">") {
			own.WriteString(line)
		}
	}
	return strings.TrimSpace(own.String())
}

// asksForNothing reports whether a comment is only a courtesy, or a short command to a bot, such as /retest.
func asksForNothing(text string) bool {
	if strings.HasPrefix(text, "/") && len(strings.Fields(text)) <= 2 {
		return true
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(courtesies, " "+word+" ") })
}

// editItems returns the edits whose author is known to have write access.
func (e *examination) editItems(ctx context.Context) (items []lesson.Item, err error) {
	var byWriters []codehost.Commit
	hasOthersText := false
	for _, commit := range e.commits {
		if len(e.edits.Commits) == 0 || commit.IsMerge || e.pull.History.IsOurs(commit.SHA) {
			continue
		}
		isWriter, err := e.isWriter(ctx, commit.Author)
		switch {
		case err != nil:
			return nil, err
		case !isWriter || commit.Bot:
			hasOthersText = true
		case slices.Contains(e.edits.Commits, commit.SHA):
			byWriters = append(byWriters, commit)
		}
	}
	// The patch of an amended commit is mostly our own work, so the heads are compared, which mixes all authors.
	if e.edits.Rewritten {
		if len(byWriters) == 0 || hasOthersText {
			return nil, nil
		}
		patch, err := e.git.PatchOfRewrite(ctx, e.pushed(), e.found.Head, e.edits)
		return e.appendEdit(nil, byWriters[0], patch), err
	}
	for _, commit := range byWriters[:min(len(byWriters), maxEdits)] {
		patch, err := e.git.Patch(ctx, commit.SHA)
		if err != nil {
			return nil, err
		}
		items = e.appendEdit(items, commit, patch)
	}
	return items, nil
}

func (e *examination) appendEdit(items []lesson.Item, commit codehost.Commit, patch string) []lesson.Item {
	if patch == "" {
		return items
	}
	return append(items, lesson.Item{
		Source: e.source(lesson.FromEdit, commit.Author, ""), Text: flow.Clip(e.redact(patch), maxPatchBytes),
	})
}

// failureItems returns the missed checks that are still red on their commits. One that a rerun has mended was flaky.
func (e *examination) failureItems(ctx context.Context) (items []lesson.Item, err error) {
	missed := e.pull.History.Missed
	for _, commit := range slices.Compact(slices.Sorted(maps.Values(missed))) {
		checks, err := e.repository.Checks(ctx, commit, nil)
		if err != nil {
			return items, err
		}
		for _, check := range checks.Failed() {
			if missed[check.Name] != commit || len(items) == maxFailures {
				continue
			}
			failure := flow.FailedCheck{Output: check.Summary}
			if jobs, runsJobs := e.repository.(codehost.Jobs); runsJobs {
				if err := joblog.Read(ctx, jobs, check, &failure); err != nil {
					return items, err
				}
			}
			heading := flow.Clip(e.redact(strings.TrimSpace(check.Name+" "+failure.Step)), maxCodeBytes)
			items = append(items, lesson.Item{
				Source: e.source(lesson.FromCheck, "", check.URL),
				Text:   heading + "\n" + flow.Excerpt(e.redact(failure.Output), maxOutputBytes),
			})
		}
	}
	return items, nil
}
