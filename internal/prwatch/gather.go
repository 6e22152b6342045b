package prwatch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/prwatch/joblog"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// These bound one repair's prompt. Comments beyond the limit wait for the next repair.
const (
	maxLogs, maxFailures, maxComments, maxEarlier = 5, 30, 50, 6

	maxBodyRunes, maxContextRunes = 8000, 1500

	maxFiles = 300
)

func clip(text string, runes int) string { return fmt.Sprintf("%.*s", runes, text) }

// gather fetches what the plan's task and its repair need to know.
func (w *Watcher) gather(ctx context.Context, repository codehost.Repo, seen sight, p *plan) error {
	isOrdered := seen.stored.OrderedBy != "" && seen.task.ID != "" && p.Pull.Standing.Code != task.ReasonRepairOff
	if !p.needsTask && !isOrdered {
		return nil
	}
	// Anyone can open a pull request between two branches of a public repository.
	p.Text = task.Text{Title: p.Pull.String()}
	if trusted, err := w.trusts(ctx, repository, seen.pull.Author, ""); err != nil {
		return err
	} else if trusted || seen.stored.OpenedBy != "" {
		p.Text = task.Text{Title: p.Text.Title + ": " + seen.pull.Title, Body: convention.Description(seen.pull.Body)}
	}
	if !p.repairs {
		return nil
	}

	p.Repair = outline(seen, p.needs, p.Pull.Below)
	if seen.task.Progress.RepairDue && seen.repair.Key == p.Repair.Key {
		p.Repair = &seen.repair
		return nil
	}
	for i, check := range p.needs.failures[:min(len(p.needs.failures), maxFailures)] {
		failure := flow.FailedCheck{Name: check.Name, URL: check.URL, Output: clip(check.Summary, maxContextRunes)}
		if jobs, runsJobs := repository.(codehost.Jobs); runsJobs && i < maxLogs {
			if err := joblog.Read(ctx, jobs, check, &failure); err != nil {
				return err
			}
		}
		p.Repair.Failures = append(p.Repair.Failures, failure)
	}
	files, err := repository.PullFiles(ctx, seen.pull.Number)
	p.Repair.Files = files[:min(len(files), maxFiles)]
	if codehost.IsKind(err, codehost.Refused, codehost.NotFound) { // they only help to choose lessons
		return nil
	}
	return err
}

// outline returns a repair that lacks only its failures.
func outline(seen sight, needs needs, below prstate.Below) *prstate.Repair {
	pull := seen.pull
	repair := &prstate.Repair{
		Branch: pull.Head, Head: pull.HeadSHA, Base: pull.Base, MergeBase: needs.mergeBase, Labels: pull.Labels,
		BelowCommit: below.Commit, BelowHead: seen.stack.below.HeadSHA,
	}
	causes := []string{pull.HeadSHA, pull.Base, fmt.Sprint(needs.mergeBase)}
	for _, check := range needs.failures {
		causes = append(causes, fmt.Sprint(check.Name, check.JobID))
	}
	for _, comment := range needs.comments[:min(len(needs.comments), maxComments)] {
		place := comment.Path
		if comment.Line != 0 {
			place = fmt.Sprintf("%s:%d", place, comment.Line)
		}
		// A hunk ends at the line that the comment is on.
		hunk := strings.ToValidUTF8(comment.DiffHunk[max(len(comment.DiffHunk)-maxContextRunes, 0):], "")
		repair.Comments = append(repair.Comments, prstate.ReviewComment{
			Key: comment.Key, URL: comment.URL, Thread: comment.ThreadID, Bot: comment.Bot,
			ReviewComment: flow.ReviewComment{
				Author: comment.Author, Body: clip(comment.Body, maxBodyRunes), Place: place,
				Context: hunk, Earlier: seen.threadBefore(comment),
			},
		})
		causes = append(causes, comment.Key, comment.Body)
	}
	repair.Key = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(causes, "\x00"))))
	return repair
}
