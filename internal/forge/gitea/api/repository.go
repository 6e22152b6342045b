package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

// The ids of the users that Gitea makes up.
const ghostID, actionsID = -1, -2

// User is an account.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

// IsBot reports whether the user stands for Gitea Actions. Any other bot has an ordinary account.
func (u User) IsBot() bool { return u.ID == actionsID }

// Author returns the login in the form of [codehost.Comment.Author].
func (u User) Author() string {
	switch u.ID {
	case ghostID:
		return ""
	case actionsID:
		return u.Login + codehost.BotSuffix
	}
	return u.Login
}

// Label is a label of a repository or an organisation. Several may have the same name.
type Label struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Authorship says who wrote an issue or a comment.
type Authorship struct {
	User User `json:"user"`
	// OriginalAuthor is set for what was imported from another service. User may then be whoever imported it.
	OriginalAuthor string `json:"original_author"`
}

// Author is [User.Author], or empty for something imported.
func (a Authorship) Author() string {
	if a.OriginalAuthor != "" {
		return ""
	}
	return a.User.Author()
}

// Comment is a comment on an issue, or in the conversation of a pull request.
type Comment struct {
	Authorship
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	URL       string    `json:"html_url"`
	CreatedAt time.Time `json:"created_at"`
	Assets    []Asset   `json:"assets"`
}

// Asset is a file that was uploaded with an issue or a comment.
type Asset struct {
	Name string `json:"name"`
	UUID string `json:"uuid"`
}

// RepositoryDetails are the settings of a repository, and the token's access to it.
type RepositoryDetails struct {
	ID                    int64  `json:"id"`
	FullName              string `json:"full_name"`
	DefaultBranch         string `json:"default_branch"`
	Archived              bool   `json:"archived"`
	HasIssues             bool   `json:"has_issues"`
	HasPulls              bool   `json:"has_pull_requests"`
	MergeStyle            string `json:"default_merge_style"`
	AllowsSquash          bool   `json:"allow_squash_merge"`
	AllowsMergeCommits    bool   `json:"allow_merge_commits"`
	DeletesMergedBranches bool   `json:"default_delete_branch_after_merge"`
	Permissions           struct {
		Push bool `json:"push"`
	} `json:"permissions"`
}

// Repository is the repository Name, which is a valid owner/name, on a server.
type Repository struct {
	Client Client
	Name   string
}

// Call returns the call to a path below the repository's own.
func (r Repository) Call(path, purpose string) Call {
	return Call{Path: "/repos/" + r.Name + path, Purpose: purpose + " in " + r.Name}
}

// Details reads the repository's settings.
func (r Repository) Details(ctx context.Context) (RepositoryDetails, error) {
	return Get[RepositoryDetails](ctx, r.Client, Call{"/repos/" + r.Name, "read the repository " + r.Name})
}

func (r Repository) commentsCall(number int, verb string) Call {
	return r.Call(fmt.Sprintf("/issues/%d/comments", number), fmt.Sprintf("%s #%d", verb, number))
}

// Comments returns the comments on an issue or a pull request, oldest first.
func (r Repository) Comments(ctx context.Context, number int) ([]Comment, error) {
	return Get[[]Comment](ctx, r.Client, r.commentsCall(number, "read the comments on"))
}

// AddComment comments on an issue or a pull request.
func (r Repository) AddComment(ctx context.Context, number int, body string) (Comment, error) {
	return Send[Comment](ctx, r.Client, http.MethodPost, r.commentsCall(number, "comment on"), struct {
		Body string `json:"body"`
	}{body})
}

// CheckWritable returns an error unless the token's user may push, and the token may write to issues, which
// comments on pull requests need too. Gitea does not list a token's scopes, so this asks for an empty issue.
func (r Repository) CheckWritable(ctx context.Context) (RepositoryDetails, error) {
	details, err := r.Details(ctx)
	switch {
	case err != nil:
		return details, err
	case details.Archived:
		return details, r.Unusable("is archived. Unarchive it in its settings")
	case !details.Permissions.Push:
		return details, r.Unusable("is read-only for the user of gitea.token. Give that user write access")
	}
	_, err = Send[struct{}](ctx, r.Client, http.MethodPost, r.Call("/issues", "write to issues"), struct{}{})
	// It is 404 where issues are turned off.
	if codehost.IsKind(err, codehost.Refused, codehost.NotFound) {
		return details, nil
	}
	return details, err
}

// Unusable returns the error for a setting of the repository that a person must change.
func (r Repository) Unusable(problem string) error {
	return Info.Errorf(codehost.BadCredentials, "On Gitea, %s %s.", r.Name, problem)
}
