package prwatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/gitignore"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

// mergeSight is what bears on merging a pull request. Most of it is read only for one that is to be merged.
type mergeSight struct {
	settings config.ProjectPullRequest
	// unfinished are the follow-ups that have not succeeded, and followUps those among them that are still to run.
	unfinished, followUps []string
	// paused says that a person has stopped or paused the project's work.
	paused bool
	// approvals are the standing approvals of people with write access.
	approvals []codehost.Comment
	// isWithinPaths says that every changed file matches mergePaths. outside is the first that does not.
	isWithinPaths bool
	outside       string
	// ahead is the address of a pull request that is before this one in the line for its base.
	ahead string

	// rules and upToDate are read only once the checks have passed, and something could allow the merge.
	rules    codehost.MergeRules
	upToDate bool
}

// isToBeMerged reports whether the pull request is ours, and its project has OpenSwarm merge.
func (s sight) isToBeMerged() bool {
	isOn := s.merge.settings.Merge == config.MergeApproved || s.merge.settings.Merge == config.MergeGreen
	return isOn && s.stored.OpenedBy != "" && (s.spared == "" || s.onlyOutOfScope)
}

func (w *Watcher) readFollowUps(ctx context.Context, seen *sight) error {
	for _, id := range seen.stored.FollowUps {
		t, err := w.Store.Task(ctx, id)
		if err != nil {
			return err
		}
		if t.Status != task.Succeeded {
			seen.merge.unfinished = append(seen.merge.unfinished, id)
		}
		if !t.Status.Ended() {
			seen.merge.followUps = append(seen.merge.followUps, id)
		}
	}
	return nil
}

func (w *Watcher) readForMerge(ctx context.Context, repository codehost.Repo, seen *sight) (err error) {
	merge := &seen.merge
	if err := w.readOwnState(ctx, seen); err != nil {
		return err
	}
	for _, approval := range codehost.Verdicts(seen.said, codehost.Approved) {
		canWrite, err := repository.CanWrite(ctx, approval.Author)
		if err != nil {
			return err
		}
		if canWrite && !approval.Bot {
			merge.approvals = append(merge.approvals, approval)
		}
	}
	if merge.settings.Merge == config.MergeGreen {
		if err := merge.readPaths(ctx, repository, seen.pull.Number); err != nil {
			return err
		}
	}
	seen.baseChecks, err = repository.Checks(ctx, seen.baseCommit, nil)
	if err != nil || seen.checks.State != codehost.ChecksPassed || (len(merge.approvals) == 0 && !merge.isWithinPaths) {
		return err
	}
	merge.rules, err = repository.MergeRules(ctx, seen.pull.Number)
	if err != nil {
		return err
	}
	merge.upToDate, err = repository.IsAncestor(ctx, seen.baseCommit, seen.pull.HeadSHA)
	return err
}

// readOwnState reads the pauses, and the line for the pull request's base.
func (w *Watcher) readOwnState(ctx context.Context, seen *sight) error {
	settings, err := w.Store.Settings(ctx)
	if err != nil {
		return err
	}
	seen.merge.paused = !settings.IsEnabled() || settings.Paused || settings.Projects[seen.stored.Path].Paused

	open, err := w.Store.OpenPulls(ctx)
	own := seen.stored
	for _, other := range open {
		isInSameLine := other.Repository == own.Repository && other.Base == seen.pull.Base && !other.Merge.InLineSince.IsZero()
		isEarlier := cmp.Or(other.Merge.InLineSince.Compare(own.Merge.InLineSince), other.Number-own.Number) < 0
		if isInSameLine && other.ID != own.ID && (own.Merge.InLineSince.IsZero() || isEarlier) {
			seen.merge.ahead = other.URL
		}
	}
	return err
}

func (m *mergeSight) readPaths(ctx context.Context, repository codehost.Repo, number int) error {
	paths, err := repository.PullFiles(ctx, number)
	if codehost.IsKind(err, codehost.Refused) { // it has too many to list
		return nil
	}
	for _, path := range paths {
		if !slices.ContainsFunc(m.settings.MergePaths, func(pattern string) bool { return gitignore.Match(pattern, path) }) {
			m.outside = path
			return nil
		}
	}
	m.isWithinPaths = len(paths) > 0
	return err
}

// requestMerge sends the request that pull has stored, and stores the answer. If there is none, the next look tells.
func (w *Watcher) requestMerge(ctx context.Context, repository codehost.Repo, pull prstate.Pull) error {
	err := repository.Merge(ctx,
		codehost.MergeRequest{Number: pull.Number, Head: pull.Merge.Request.Head, NoRebase: pull.NeedsItsMerges})
	if codehost.IsKind(err, codehost.Outage) {
		w.Logger.Warn("no answer to a merge yet", zap.String("pull", pull.URL), zap.Error(err))
		return nil
	}
	if err != nil && !codehost.IsKind(err, codehost.Refused, codehost.NotFound, codehost.BadCredentials) {
		return err
	}
	now := time.Now().Truncate(time.Millisecond)
	return repair.EditPull(ctx, w.Engine, pull.ID, func(pull *prstate.Pull) {
		request := &pull.Merge.Request
		if err != nil {
			request.Refusal, request.RefusedAt = w.Engine.Secrets.Clean(err.Error()), now
		} else {
			request.AcceptedAt = now
		}
		pull.LookAt = now
	})
}

// leaveLine keeps a pull request that cannot be read from holding up the others.
func (w *Watcher) leaveLine(ctx context.Context, id prstate.ID) error {
	stored, err := w.Store.Pull(ctx, id)
	if err != nil || stored.Merge.InLineSince.IsZero() {
		return err
	}
	return repair.EditPull(ctx, w.Engine, id, func(pull *prstate.Pull) { pull.Merge.InLineSince = time.Time{} })
}
