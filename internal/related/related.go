// Package related finds the work in a repository that may already do what a task asks:
// open pull requests, our own recent ones, and tasks that are under way.
package related

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/convention"
	"github.com/openswarm/openswarm/internal/marker"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// maxEnded and recently bound the pull requests of ours that count though they have ended.
	maxEnded, recently = 50, 30 * 24 * time.Hour
	// maxRead bounds the pull requests whose files are asked for, and maxShown the work that an agent gets.
	maxRead, maxShown = 20, 10
	// These bound what is shown of each.
	maxBodyBytes, maxTitleBytes, maxFiles = 800, 300, 15
)

// Finder looks for the work that is related to one task.
type Finder struct {
	Store      store.Queries
	Repository codehost.Repo
	Task       *store.Task
	Text       task.Text
	// Files are the paths that the task seems to concern.
	Files []string
	Now   time.Time
}

// candidate is work that may be related.
type candidate struct {
	flow.RelatedWork
	// number is 0 for a task. author is empty for work of ours.
	number int
	author string
}

// Find returns the likeliest work first. With an error, it returns what it could find without the host's answer.
// It leaves out the pull requests of those who cannot write to the repository, whose words must reach no agent.
func (f Finder) Find(ctx context.Context) ([]flow.RelatedWork, error) {
	underWay, err := f.tasksUnderWay(ctx)
	if err != nil {
		return nil, err
	}
	ended, err := f.endedPulls(ctx)
	if err != nil {
		return nil, err
	}
	open, hostErr := f.openPulls(ctx)
	subject := newSubject(f.Text, f.Files)
	candidates := subject.rank(slices.Concat(underWay, open, ended))

	var read []candidate
	for _, c := range candidates[:min(len(candidates), maxRead)] {
		isTrusted := c.author == ""
		if hostErr == nil {
			isTrusted, hostErr = f.complete(ctx, &c)
		}
		hasEnded := c.State == flow.WorkMerged || c.State == flow.WorkDeclined
		if isTrusted && (!hasEnded || subject.likeness(c) > 0) {
			read = append(read, c)
		}
	}
	var found []flow.RelatedWork
	for _, c := range subject.rank(read)[:min(len(read), maxShown)] {
		found = append(found, c.shortened())
	}
	return found, hostErr
}

// complete adds a pull request's files, and reports whether an agent may see it.
func (f Finder) complete(ctx context.Context, c *candidate) (isTrusted bool, err error) {
	if c.author != "" {
		if canWrite, err := f.Repository.CanWrite(ctx, c.author); !canWrite || err != nil {
			return false, err
		}
	}
	if c.number != 0 {
		c.Files, err = f.Repository.PullFiles(ctx, c.number)
	}
	if codehost.IsKind(err, codehost.Refused, codehost.NotFound) {
		return true, nil
	}
	return true, err
}

func (c candidate) shortened() flow.RelatedWork {
	work := c.RelatedWork
	work.Title, work.Body = flow.Clip(work.Title, maxTitleBytes), flow.Clip(work.Body, maxBodyBytes)
	work.Files = work.Files[:min(len(work.Files), maxFiles)]
	return work
}

// tasksUnderWay returns the project's tasks that are on their way to a pull request. It takes only those whose run
// began before this task's, so that two tasks never wait for each other.
func (f Finder) tasksUnderWay(ctx context.Context) ([]candidate, error) {
	unfinished, err := f.Store.TasksIn(ctx, task.Running, task.Waiting, task.NeedsInput)
	if err != nil {
		return nil, err
	}
	var found []candidate
	for i := range unfinished {
		other := &unfinished[i]
		isNewWork := other.Progress.Started && other.Code != task.ReasonDuplicate &&
			other.Parent == "" && other.PullRequestURL == "" && other.Progress.Extends == ""
		isPrivate := other.IsReplay() || (other.Source == task.FromRun && !other.Options.PullRequest)
		if other.Path != f.Task.Path || other.Progress.RunID >= f.Task.Progress.RunID || !isNewWork || isPrivate ||
			other.Options.Base != f.Task.Options.Base {
			continue
		}
		text, err := f.Store.Text(ctx, other.ID)
		if err != nil {
			return nil, err
		}
		found = append(found, candidate{RelatedWork: flow.RelatedWork{
			Name: other.ID, State: flow.WorkUnderWay, Title: text.Title, Body: text.Body, Files: other.Progress.TopFiles,
		}})
	}
	return found, nil
}

// openPulls returns the open pull requests, newest first.
func (f Finder) openPulls(ctx context.Context) ([]candidate, error) {
	pulls, err := f.Repository.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	var found []candidate
	for _, pull := range slices.Backward(pulls) {
		stored, err := f.Store.Pull(ctx, prstate.IDOf(f.Repository.FullName(), pull.Number))
		if err != nil {
			return nil, err
		}
		isOurs := stored.OpenedBy != ""
		if !f.isComparable(pull.Number, pull.URL, pull.Base, stored) || (!isOurs && pull.Author == "") {
			continue
		}
		body, _ := marker.Cut(pull.Body)
		c := newPull(pull.Number, pull.URL, flow.WorkOpen, pull.Title, convention.Description(body))
		if !isOurs {
			c.author = pull.Author
		}
		found = append(found, c)
	}
	return found, nil
}

// endedPulls returns our recent pull requests that are merged or closed, each with the text of its task.
func (f Finder) endedPulls(ctx context.Context) ([]candidate, error) {
	pulls, err := f.Store.EndedPulls(ctx, strings.ToLower(f.Repository.FullName()), maxEnded)
	if err != nil {
		return nil, err
	}
	var found []candidate
	for _, pull := range pulls {
		if pull.OpenedBy == "" || f.Now.Sub(pull.OpenedAt) > recently || !f.isComparable(pull.Number, pull.URL, pull.Base, pull) {
			continue
		}
		text, err := f.Store.Text(ctx, pull.OpenedBy)
		if err != nil {
			return nil, err
		}
		state := flow.WorkMerged
		if pull.State == prstate.Closed {
			state = flow.WorkDeclined
		}
		found = append(found, newPull(pull.Number, pull.URL, state, pull.Title, text.Title+"\n"+text.Body))
	}
	return found, nil
}

// isComparable is false for the task's own pull request, and for one on which it builds. For a task that names its
// own base, as a backport does, it is also false for a pull request into another branch.
func (f Finder) isComparable(number int, url, base string, stored prstate.Pull) bool {
	t := f.Task
	isBlockers := number == t.Progress.Below || slices.Contains(t.Options.After, stored.OpenedBy)
	return url != t.PullRequestURL && !isBlockers && (t.Options.Base == "" || base == t.Options.Base)
}

func newPull(number int, url string, state flow.WorkState, title, body string) candidate {
	work := flow.RelatedWork{Name: fmt.Sprintf("#%d", number), URL: url, State: state, Title: title, Body: body}
	return candidate{RelatedWork: work, number: number}
}
