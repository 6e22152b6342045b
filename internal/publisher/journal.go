package publisher

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/workspace/publish"
)

// Journal returns a journal that stores each push of tree on the stage's task, before the push is sent.
// It refuses the push if the task has been cancelled.
func Journal(stage *executor.Stage, repository codehost.Repo, tree string) publish.Journal {
	var journal publish.Journal
	// A push of the same work stands, though another machine may have given its commit another id.
	if earlier := stage.Task.Progress.Publication; earlier != nil && !isSameWork(earlier, &stage.Task, tree) {
		for _, push := range earlier.Pushes {
			journal.Attempted = append(journal.Attempted, publish.BranchPush(push))
		}
	}
	journal.Record = func(ctx context.Context, push publish.BranchPush) error {
		return stage.Note(ctx, func(t *store.Task) error {
			if !isSameWork(t.Progress.Publication, &stage.Task, tree) {
				host := repository.Info()
				t.Progress.Publication = &store.Publication{
					Host: host.Name, HostTitle: host.Title, Repository: repository.FullName(),
					RunID: t.Progress.RunID, Tree: tree, Marker: uuid.NewString(),
				}
			}
			t.Progress.Publication.AddPush(store.BranchPush(push))
			return nil
		})
	}
	return journal
}

// isSameWork reports whether a publication, which may be nil, publishes tree in the present run of t.
func isSameWork(publication *store.Publication, t *store.Task, tree string) bool {
	return publication != nil && publication.RunID == t.Progress.RunID && publication.Tree == tree
}

// findPullRequest returns the pull request of a publication in any state, or the zero value if there is none.
// The branch's name proves nothing, since names are used again. The pull request is recognised by its marker or,
// if a person has rewritten the body or opened it themselves, by its commit.
func findPullRequest(
	ctx context.Context, repository codehost.Repo, publication *store.Publication,
) (codehost.Pull, error) {
	for _, push := range slices.Backward(publication.Pushes) {
		pulls, err := repository.PullsFrom(ctx, push.Branch)
		if err != nil {
			return codehost.Pull{}, err
		}
		for _, pull := range pulls {
			if pull.HeadSHA == push.Commit || pull.HasMarker(publication.Marker) || pull.URL == publication.URL {
				return pull, nil
			}
		}
	}
	return codehost.Pull{}, nil
}

// linkPullRequest makes a pull request the task's own, and asks the watcher to read it. The pull request is stored
// as open, so that the watcher reports a merge or a close that has happened already. The caller saves t.
func linkPullRequest(ctx context.Context, tx *engine.Txn, hosts codehost.Hosts, t *store.Task, url string) error {
	t.PullRequestURL = url
	if t.Progress.Publication != nil {
		t.Progress.Publication.URL = url
	}
	repository, number, ok := hosts.ParsePullURL(url)
	if !ok {
		return nil
	}
	if err := tx.ClearCondition(ctx, hosts.Of(repository).Name); err != nil {
		return err
	}
	return tx.EditPull(ctx, prstate.IDOf(repository, number), func(pull *prstate.Pull) {
		if pull.OpenedBy != t.ID {
			pull.State = prstate.Open
		}
		pull.LookAt, pull.OpenedBy, pull.Path, pull.URL, pull.Title = tx.Now, t.ID, t.Path, url, guard.Mask(t.Title)
		if publication := t.Progress.Publication; publication != nil && len(publication.Pushes) > 0 {
			pull.History.Publish(publication.Pushes[len(publication.Pushes)-1].Commit)
		}
		if below := t.Progress.Below; below != 0 && below < number {
			pull.Base = cmp.Or(pull.Base, t.Progress.BaseBranch)
			pull.Below = prstate.Below{Number: below, Commit: t.Progress.BaseCommit}
		}
	})
}
