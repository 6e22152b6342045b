// Package prstate is what OpenSwarm remembers of the pull requests that it watches, and of their repositories.
// Its types are stored as JSON, so a field keeps its name and meaning, and a new one must work as its zero value.
package prstate

import (
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// ID names a pull request. Repository is a [Repository.Name].
type ID struct {
	Repository string
	Number     int
}

// IDOf returns the id of a pull request, in whatever case its repository is written.
func IDOf(repository string, number int) ID {
	return ID{Repository: strings.ToLower(repository), Number: number}
}

func (id ID) String() string { return fmt.Sprintf("%s#%d", id.Repository, id.Number) }

// State says whether a pull request is still watched.
type State string

// The states of a pull request.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
	// Missing is the state of a pull request that its host does not know, or no longer does.
	Missing State = "missing"
)

// Pull is a pull request that is watched.
type Pull struct {
	ID
	State State
	// LookAt, if set, is when to read the pull request again, ahead of the schedule.
	LookAt time.Time
	// Version rises with each write. It is 0 for a pull request that is not stored.
	Version int64
	Memory
}

// Memory is how a pull request last stood, and what its host cannot tell of it.
type Memory struct {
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
	// FollowUps are the tasks that were ordered to add to the pull request, and have yet to do so.
	FollowUps []string `json:"followUps,omitempty"`

	OpenedAt time.Time `json:"openedAt,omitzero"`
	Branch   string    `json:"branch,omitempty"`
	Base     string    `json:"base,omitempty"`
	// RetargetedAt is when a person was last seen to have changed the Base, and with it what a merge would bring in.
	RetargetedAt time.Time `json:"retargetedAt,omitzero"`
	// Stackable is pullRequest.stack as it stood when the pull request was opened.
	Stackable bool  `json:"stackable,omitempty"`
	Below     Below `json:"below,omitzero"`

	// ReadAt is the last reading that brought news, or the last reading of all if Unread is set.
	// Unread says why the host has not been read since.
	ReadAt time.Time `json:"readAt,omitzero"`
	Unread string    `json:"unread,omitempty"`

	Conflict bool `json:"conflict,omitempty"`
	CI       CI   `json:"ci,omitzero"`
	// Standing says what the pull request waits for.
	Standing task.Reason `json:"standing,omitzero"`

	Head Head `json:"head,omitzero"`
	Push Push `json:"push,omitzero"`
	// NeedsItsMerges says that a merge commit of ours has changes of its own, which a rebase would lose.
	NeedsItsMerges bool  `json:"needsItsMerges,omitempty"`
	Gated          Gated `json:"gated,omitzero"`
	Merge          Merge `json:"merge,omitzero"`
	// Streak counts the repairs since the pull request was last in order, or in a person's hands.
	Streak Streak `json:"streak,omitzero"`
	// Handled has the keys of the comments that are ours, or have been answered.
	Handled []string `json:"handled,omitempty"`
	History History  `json:"history,omitzero"`
}

// LastRead returns when the pull request, which is in repository, was last read. It is zero if that is not known.
func (m *Memory) LastRead(repository Repository) time.Time {
	if m.Unread == "" && m.CI.State != "" && repository.ReadAt.After(m.ReadAt) {
		return repository.ReadAt
	}
	return m.ReadAt
}

// Below is the pull request on which a stacked one builds.
// It is zero once the stacked one has caught up with that one's merge.
type Below struct {
	Number int `json:"number"`
	// Commit is its latest commit that the stacked pull request has.
	Commit string `json:"commit"`
	// Alerted says that people have been told that it was closed without a merge.
	Alerted bool `json:"alerted,omitempty"`
}

// CI is how the checks of a commit stand.
type CI struct {
	State  string   `json:"state,omitempty"`
	Failed []string `json:"failed,omitempty"`
	// FailedAt has the page of each failed check.
	FailedAt []task.Link `json:"failedAt,omitempty"`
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
	// PassedAt is since when its checks have been seen to pass.
	PassedAt time.Time `json:"passedAt,omitzero"`
	// MergeAlerted says that people have been told that it could not be merged.
	MergeAlerted bool `json:"mergeAlerted,omitempty"`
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
