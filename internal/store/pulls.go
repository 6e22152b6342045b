package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// PullID names a pull request. Repository is a [Repository.Name].
type PullID struct {
	Repository string
	Number     int
}

// PullOf returns the id of a pull request, in whatever case its repository is written.
func PullOf(repository string, number int) PullID {
	return PullID{Repository: strings.ToLower(repository), Number: number}
}

func (id PullID) String() string { return fmt.Sprintf("%s#%d", id.Repository, id.Number) }

// Pull returns the pull request that t repairs.
func (t *Task) Pull() PullID {
	repository, number, _ := strings.Cut(t.SourceKey, "#")
	n, _ := strconv.Atoi(number) // it was written by [PullID.String]
	return PullID{Repository: repository, Number: n}
}

// PullState says whether a pull request is still watched.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
	// PullMissing is the state of a pull request that a person has named, and that its host does not know.
	PullMissing PullState = "missing"
)

// Pull is a pull request that is watched.
type Pull struct {
	PullID
	State PullState
	// LookAt, if set, is when to read the pull request again, ahead of the schedule.
	LookAt time.Time
	// Version rises with each write. It is 0 for a pull request that is not stored.
	Version int64
	PullMemory
}

// PullMemory is how a pull request last stood, and what its host cannot tell of it.
type PullMemory struct {
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	// Path is the project's path.
	Path string `json:"path,omitempty"`
	// OpenedBy is the task that opened the pull request, if it is ours, and RepairedBy the task that repairs it.
	OpenedBy   string `json:"openedBy,omitempty"`
	RepairedBy string `json:"repairedBy,omitempty"`
	// OrderedBy names the person whose `pr fix` is yet to be acted on. Adopted says that `pr fix` was ever used.
	OrderedBy string `json:"orderedBy,omitempty"`
	Adopted   bool   `json:"adopted,omitempty"`

	Branch   string `json:"branch,omitempty"`
	Conflict bool   `json:"conflict,omitempty"`
	CI       CI     `json:"ci,omitzero"`
	// Standing says what the pull request waits for.
	Standing task.Reason `json:"standing,omitzero"`

	Head Head `json:"head,omitzero"`
	Push Push `json:"push,omitzero"`
	// Streak counts the repairs since the pull request was last in order, or in a person's hands.
	Streak Streak `json:"streak,omitzero"`
	// Handled has the keys of the comments that are ours, or have been answered.
	Handled []string `json:"handled,omitempty"`
}

// CI is how the checks of a commit stand.
type CI struct {
	State  string   `json:"state,omitempty"`
	Failed []string `json:"failed,omitempty"`
	// Red says that the last that people heard was a failure.
	Red bool `json:"red,omitempty"`
	// Seen says that a check has reported, on this commit or an earlier one.
	Seen bool `json:"seen,omitempty"`
}

// Head is what is known of a pull request's latest commit.
type Head struct {
	Commit string    `json:"commit,omitempty"`
	SeenAt time.Time `json:"seenAt,omitzero"`
	// UnsettledSince is when the wait for the commit's checks began. Overdue says that a person has been alerted.
	UnsettledSince time.Time `json:"unsettledSince,omitzero"`
	Overdue        bool      `json:"overdue,omitempty"`
	// EditedAt is when a repair last changed the title, body or labels, after which checks may run again.
	EditedAt time.Time `json:"editedAt,omitzero"`
	// Reruns has the time at which each workflow run was asked to run again.
	Reruns map[int64]time.Time `json:"reruns,omitempty"`
	// RedOnBase names its failed checks that were red on the base too, first on the commit RedBase.
	RedOnBase []string `json:"redOnBase,omitempty"`
	RedBase   string   `json:"redBase,omitempty"`
	// Ordered says that a person has asked for its repair, whatever the base is like.
	Ordered bool `json:"ordered,omitempty"`
}

// Push is our last push to a pull request.
type Push struct {
	Commit string    `json:"commit"`
	Parent string    `json:"parent"`
	At     time.Time `json:"at"`
}

// Streak is a series of repairs in a row.
type Streak struct {
	Repairs int `json:"repairs,omitempty"`
	// ForBots counts the repairs whose comments were all by bots.
	// Green checks do not end this count, since a bot may have something to say of every push.
	ForBots int `json:"forBots,omitempty"`
	// Failure says why the last repair pushed nothing. Hopeless says that another repair would fail too.
	Failure  string `json:"failure,omitempty"`
	Hopeless bool   `json:"hopeless,omitempty"`
	// NotBefore ends the backoff after a failure, and CooldownUntil the rest after the last repair.
	NotBefore     time.Time `json:"notBefore,omitzero"`
	CooldownUntil time.Time `json:"cooldownUntil,omitzero"`
}

const selectPulls = `SELECT repository, number, state, look_at, version, memory FROM pulls `

func pullColumns(p *Pull) []any {
	return []any{&p.Repository, &p.Number, &p.State, millis{&p.LookAt}, &p.Version, asJSON[PullMemory]{&p.PullMemory}}
}

// Pull returns what is stored of a pull request, which may be nothing but its id.
func (q Queries) Pull(ctx context.Context, id PullID) (Pull, error) {
	pull, err := one(ctx, q, pullColumns, selectPulls+`WHERE repository = $1 AND number = $2`, id.Repository, id.Number)
	if errors.Is(err, ErrNotFound) {
		return Pull{PullID: id}, nil
	}
	return pull, err
}

// OpenPulls returns the open pull requests that are watched.
func (q Queries) OpenPulls(ctx context.Context) ([]Pull, error) {
	return all(ctx, q, pullColumns, selectPulls+`WHERE state = $1 ORDER BY repository, number`, PullOpen)
}

// HasClosedPulls reports whether a repository has a closed pull request that was watched, and may be reopened.
func (q Queries) HasClosedPulls(ctx context.Context, repository string) (bool, error) {
	pull, err := orZero(one(ctx, q, pullColumns,
		selectPulls+`WHERE repository = $1 AND state = $2 LIMIT 1`, repository, PullClosed))
	return pull.Version != 0, err
}

// PullsNumbered returns the pull requests with that number in any repository, except the missing ones.
func (q Queries) PullsNumbered(ctx context.Context, number int) ([]Pull, error) {
	return all(ctx, q, pullColumns,
		selectPulls+`WHERE number = $1 AND state <> $2 ORDER BY repository`, number, PullMissing)
}

// NextPull returns the pull request with the earliest LookAt, or the zero value if none has a LookAt.
func (q Queries) NextPull(ctx context.Context) (Pull, error) {
	return orZero(one(ctx, q, pullColumns, selectPulls+`WHERE look_at <> 0 ORDER BY look_at LIMIT 1`))
}

// EditPull changes what is stored of a pull request.
func (tx *Tx) EditPull(ctx context.Context, id PullID, edit func(*Pull)) error {
	pull, err := tx.Pull(ctx, id)
	if err != nil {
		return err
	}
	edit(&pull)
	pull.Version++
	return tx.exec(ctx, `INSERT INTO pulls (repository, number, state, look_at, version, memory)
		VALUES (`+placeholders(6)+`)
		ON CONFLICT (repository, number) DO UPDATE SET state = $3, look_at = $4, version = $5, memory = $6`,
		pullColumns(&pull)...)
}
