package store

import (
	"context"
	"errors"
	"path"
	"strconv"
	"strings"

	"github.com/openswarm/openswarm/internal/prstate"
)

// Pull returns the pull request that t repairs.
func (t *Task) Pull() prstate.ID {
	repository, number, _ := strings.Cut(t.SourceKey, "#")
	n, _ := strconv.Atoi(number) // it was written by [prstate.ID.String]
	return prstate.ID{Repository: repository, Number: n}
}

const selectPulls = `SELECT repository, number, state, look_at, version, memory FROM pulls `

func pullColumns(p *prstate.Pull) []any {
	return []any{&p.Repository, &p.Number, &p.State, Millis(&p.LookAt), &p.Version, JSON(&p.Memory)}
}

// Pull returns what is stored of a pull request, which may be nothing but its id.
func (q Queries) Pull(ctx context.Context, id prstate.ID) (prstate.Pull, error) {
	pull, err := One(ctx, q, pullColumns, selectPulls+`WHERE repository = $1 AND number = $2`, id.Repository, id.Number)
	if errors.Is(err, ErrNotFound) {
		return prstate.Pull{ID: id}, nil
	}
	return pull, err
}

// OpenPulls returns the open pull requests that are watched.
func (q Queries) OpenPulls(ctx context.Context) ([]prstate.Pull, error) {
	return All(ctx, q, pullColumns, selectPulls+`WHERE state = $1 ORDER BY repository, number`, prstate.Open)
}

// CountOpenPulls counts the [Queries.OpenPulls].
func (q Queries) CountOpenPulls(ctx context.Context) (int, error) {
	return One(ctx, q, Single[int], `SELECT count(*) FROM pulls WHERE state = $1`, prstate.Open)
}

// HasClosedPulls reports whether a repository has a closed pull request that was watched, and may be reopened.
func (q Queries) HasClosedPulls(ctx context.Context, repository string) (bool, error) {
	pull, err := OrZero(One(ctx, q, pullColumns,
		selectPulls+`WHERE repository = $1 AND state = $2 LIMIT 1`, repository, prstate.Closed))
	return pull.Version != 0, err
}

// PullsNumbered returns the pull requests with that number in any repository, except the missing ones.
func (q Queries) PullsNumbered(ctx context.Context, number int) ([]prstate.Pull, error) {
	return All(ctx, q, pullColumns,
		selectPulls+`WHERE number = $1 AND state <> $2 ORDER BY repository`, number, prstate.Missing)
}

// PullOfTask returns the pull request that has a task's work, or the zero value.
func (q Queries) PullOfTask(ctx context.Context, t *Task) (prstate.Pull, error) {
	number, _ := strconv.Atoi(path.Base(t.PullRequestURL)) // no pull request has the number 0
	pulls, err := All(ctx, q, pullColumns, selectPulls+`WHERE number = $1`, number)
	for _, pull := range pulls {
		if pull.OpenedBy == t.ID || (pull.OpenedBy != "" && pull.URL == t.PullRequestURL) {
			return pull, nil
		}
	}
	return prstate.Pull{}, err
}

// EndedPulls returns the newest few of a repository's watched pull requests that are merged or closed.
func (q Queries) EndedPulls(ctx context.Context, repository string, limit int) ([]prstate.Pull, error) {
	return All(ctx, q, pullColumns, selectPulls+`WHERE repository = $1 AND state IN ($2, $3) ORDER BY number DESC LIMIT $4`,
		repository, prstate.Merged, prstate.Closed, limit)
}

// NextPull returns the pull request with the earliest LookAt, or the zero value if none has a LookAt.
func (q Queries) NextPull(ctx context.Context) (prstate.Pull, error) {
	return OrZero(One(ctx, q, pullColumns, selectPulls+`WHERE look_at <> 0 ORDER BY look_at LIMIT 1`))
}

// EditPull changes what is stored of a pull request.
func (tx *Tx) EditPull(ctx context.Context, id prstate.ID, edit func(*prstate.Pull)) error {
	pull, err := tx.Pull(ctx, id)
	if err != nil {
		return err
	}
	edit(&pull)
	pull.Version++
	return tx.SavePull(ctx, pull)
}

// SavePull stores a pull request that was read in the same transaction, with its Version as it is.
// It is for what no plan about the pull request depends on.
func (tx *Tx) SavePull(ctx context.Context, pull prstate.Pull) error {
	return tx.Exec(ctx, `INSERT INTO pulls (repository, number, state, look_at, version, memory)
		VALUES (`+placeholders(6)+`)
		ON CONFLICT (repository, number) DO UPDATE SET state = $3, look_at = $4, version = $5, memory = $6`,
		pullColumns(&pull)...)
}
