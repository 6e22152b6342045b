package fate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/lesson"
	"github.com/openswarm/openswarm/internal/outcome"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/internal/store/outcomestore"
	"github.com/openswarm/openswarm/internal/workspace/pullhistory"
)

const (
	// soonestRetry and latestRetry bound the wait after a failed examination, which grows with the outcome's age.
	soonestRetry, latestRetry = 5 * time.Second, time.Hour
	// examineFor is how long after its end a pull request is tried. What is not known by then stays unknown.
	examineFor = outcome.RevertWindow
)

// examination is one reading of a pull request that has ended.
type examination struct {
	Recorder
	repository codehost.Repo
	pull       prstate.Pull
	// found is the outcome, with all that has been read so far.
	found outcome.Outcome

	commits []codehost.Commit
	// feedback is what people with write access have said.
	feedback []codehost.Comment
	edits    pullhistory.Edits
	// git is set if there are edits.
	git pullhistory.Reader
	// writers remembers, by login, who may write to the repository.
	writers map[string]bool
}

// examine stores what can be read of a pull request now, and plans another try if a part could not be read.
// If there is something to learn from, it queues the call for lessons in the same transaction.
func (r Recorder) examine(ctx context.Context, record outcomestore.Record) error {
	pull, err := r.Engine.Store.Pull(ctx, record.ID)
	if err != nil {
		return err
	}
	e := &examination{Recorder: r, pull: pull, found: record.Outcome, writers: map[string]bool{}}
	readErr := e.read(ctx)
	var evidence lesson.Evidence
	if readErr == nil && r.Machine.Config().ProjectAt(pull.Path).HasLessons() {
		evidence, readErr = e.gatherEvidence(ctx)
	}
	r.warn(ctx, "cannot read all of "+record.ID.String()+", which has ended", readErr)
	teaches := readErr == nil && len(evidence.Items) > 0
	return r.edit(ctx, record, func(tx *engine.Txn, current *outcomestore.Record) error {
		current.Fate, current.FirstCI, current.ReviewRounds = e.found.Fate, e.found.FirstCI, e.found.ReviewRounds
		current.ExamineAt = nextTry(readErr, record.EndedAt, tx.Now)
		if !teaches {
			return nil
		}
		call := lessonstore.Call{TaskID: pull.OpenedBy, Number: pull.Number, DueAt: tx.Now}
		return lessonstore.QueueCall(ctx, tx.Tx, call, evidence)
	})
}

// nextTry returns when to examine a pull request again, or the zero time for never.
func nextTry(readErr error, endedAt, now time.Time) time.Time {
	age := now.Sub(endedAt)
	if readErr == nil || age > examineFor {
		return time.Time{}
	}
	again := now.Add(min(max(age, soonestRetry), latestRetry))
	if failure, ok := errors.AsType[*codehost.Error](readErr); ok && failure.RetryAt.After(again) {
		return failure.RetryAt
	}
	return again
}

// read goes on after a part has failed, and leaves unknown a part that the host will never give.
func (e *examination) read(ctx context.Context) (err error) {
	e.repository, err = e.Hosts.Named(e.pull.Repository)
	if err != nil {
		return err
	}
	ciErr := unlessFinal(e.readFirstCI(ctx))
	e.commits, err = e.repository.PullCommits(ctx, e.pull.Number)
	if err != nil {
		return cmp.Or(ciErr, unlessFinal(err))
	}
	reviewsErr := unlessFinal(e.readReviews(ctx))
	return cmp.Or(ciErr, reviewsErr, e.readEdits(ctx))
}

func unlessFinal(err error) error {
	if codehost.IsKind(err, codehost.NotFound, codehost.Refused) {
		return nil
	}
	return err
}

// readFirstCI asks for the verdict on the opening commit, unless the watcher has seen it.
func (e *examination) readFirstCI(ctx context.Context) error {
	if e.found.FirstCI != "" || e.pull.History.First == "" {
		return nil
	}
	checks, err := e.repository.Checks(ctx, e.pull.History.First, nil)
	wasRerun := slices.ContainsFunc(checks.All, func(check codehost.Check) bool { return check.Attempt > 1 })
	switch {
	case err != nil:
		return err
	case checks.State == codehost.ChecksFailed:
		e.found.FirstCI = outcome.Red
	case checks.State == codehost.ChecksPassed && !wasRerun:
		e.found.FirstCI = outcome.Green
	case checks.State == codehost.ChecksNone:
		e.found.FirstCI = outcome.NoCI
	}
	return nil
}

// readEdits finds out whether people have changed the pull request. Merges and bots' commits are no edits.
func (e *examination) readEdits(ctx context.Context) (err error) {
	if e.pull.History.First == "" || e.pull.IsAllOurs(e.found.Head) {
		return nil
	}
	var candidates []string
	for _, commit := range e.commits {
		if !commit.IsMerge && !commit.Bot && !e.isListedBot(commit.Author) {
			candidates = append(candidates, commit.SHA)
		}
	}
	e.git, err = e.history(ctx, e.repository, e.pull.Path)
	if err != nil {
		return err
	}
	e.edits, err = e.git.Edits(ctx, e.pushed(), e.found.Head, candidates)
	switch {
	case err != nil, e.found.Fate == outcome.Closed:
	case e.edits.Any():
		e.found.Fate = outcome.Edited
	default:
		e.found.Fate = outcome.Untouched
	}
	return err
}

func (e *examination) pushed() pullhistory.Pushed {
	return pullhistory.Pushed{Published: e.pull.History.Published, Added: e.pull.History.Added}
}
