package codehost

import (
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/marker"
)

// PullState says whether a pull request has ended, and how.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed" // without a merge
)

// Conflict says whether a pull request's head can be merged into its base.
type Conflict int

// What is known about conflicts.
const (
	ConflictUnknown Conflict = iota // in a list, and while the host works it out
	NoConflict
	InConflict
)

// Pull is a pull request as it stands.
type Pull struct {
	Number                   int
	URL, Title, Body, Author string
	State                    PullState
	// Fork is true if the head is in another repository, or in one that was deleted.
	Draft, Fork         bool
	Labels              []string
	Head, HeadSHA, Base string
	Conflict            Conflict
	// Behind says that the base has moved on, and that its rules want a head that is up to date.
	Behind    bool
	CreatedAt time.Time
	// MergeCommit is the commit at which a merge left the base. It and MergedAt are zero until the merge.
	MergeCommit string
	MergedAt    time.Time
}

// HasMarker reports whether the pull request was opened with that [PullRequest.Marker].
// Bots and people may have added to its body since.
func (p Pull) HasMarker(id string) bool { return marker.Contains(p.Body, id) }

// PullRequest asks to merge the branch Head into Base.
type PullRequest struct {
	Head, Base  string
	Title, Body string
	// Draft asks for a draft. A repository that has no drafts gets an ordinary pull request.
	Draft bool
	// Marker, if set, is an id to hide in the body, by which the pull request can be recognised.
	Marker string
}

// MarkedBody returns the body to send: with the marker, and cut to a length that hosts take.
func (r PullRequest) MarkedBody() string { return marker.Append(r.Body, r.Marker) }

// PullEdit is a change to a pull request. An empty field stays as it is.
type PullEdit struct {
	Title, Body, Base string
}

// MergeRequest asks to merge the pull request Number, provided that its head is the commit Head.
type MergeRequest struct {
	Number int
	Head   string
	// NoRebase rules out the methods that drop merge commits. Another that the repository allows is then used.
	NoRebase bool
}

// ErrorOfRebase returns the refusal of a [MergeRequest] that rules out the only method allowed.
func (i Info) ErrorOfRebase(number int) error {
	return i.Errorf(Refused, "#%d can only be rebased, which would lose what its merge commits have resolved. "+
		"Rebase it by hand, or let the repository squash.", number)
}

// MergeRules is what the rules of its base say about merging a pull request now.
type MergeRules struct {
	// Blocked says that a rule is not met, as when another approval is required.
	// A host that cannot tell beforehand leaves it false, and refuses the merge.
	Blocked bool
	// HasQueue says that the base is merged into through a queue, which checks the result itself.
	// Queued says that the pull request is in that queue, or has just been merged by it.
	HasQueue, Queued bool
}

// Reviewer is a person, or a team of the repository's organisation.
type Reviewer struct {
	// Name is a login, or a team's name without its organisation.
	Name   string
	IsTeam bool
}

// ParseReviewer reads login or organisation/team, with or without an @ in front.
func ParseReviewer(text string) Reviewer {
	text = strings.TrimPrefix(text, "@")
	if _, team, isTeam := strings.Cut(text, "/"); isTeam {
		return Reviewer{Name: team, IsTeam: true}
	}
	return Reviewer{Name: text}
}

// ChangedFile is a file of a pull request, in the form that GitHub's API has set for others.
type ChangedFile struct {
	Path string `json:"filename"`
	// OldPath is set for a file that was renamed.
	OldPath string `json:"previous_filename,omitempty"`
}

// PathsOf returns the paths of files, as [Repo.PullFiles] does.
func PathsOf(files []ChangedFile) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
		if file.OldPath != "" {
			paths = append(paths, file.OldPath)
		}
	}
	return paths
}
