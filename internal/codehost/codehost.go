// Package codehost is the seam between OpenSwarm and the services that host repositories and pull
// requests. It has the neutral types and the rules that hold on every host. Each service has an
// adapter in a package below, which passes the suite in codehosttest.
package codehost

import (
	"context"
	"io"
	"strings"
)

// Info names a host, for stored data and for messages.
type Info struct {
	// Name, such as "github", is the integration's name.
	// It is also the destination of the host's effects, and the subject of its condition.
	Name string
	// Title, such as "GitHub", is what people call the host.
	Title string
	// URLKey, TokenKey and ReposKey are the config keys of the host's address, of its token, and of [Host.Watched].
	URLKey, TokenKey, ReposKey string
	// WatchSubject is the subject of the condition for reading pull requests, which can fail while writes work.
	WatchSubject string
}

// Host is a service that hosts repositories. It is safe for concurrent use, and none of its methods makes a request.
//
// A repository's name is what OpenSwarm stores, and what people type. No two hosts may
// own the same name, so every host but GitHub qualifies its names, as in "gitea:acme/api".
type Host interface {
	Info() Info
	// Configured reports whether there is a token.
	Configured() bool
	// Owns reports whether name, in any letter case, has the form of this host's names.
	Owns(name string) bool
	// ParseRemote returns the name of the repository at a git remote's address, if that is on this host.
	ParseRemote(address string) (name string, ok bool)
	// ParsePullURL reads the address of a pull request, or of one of its tabs or comments, as a browser shows it.
	ParsePullURL(address string) (name string, number int, ok bool)
	// Repo returns the repository with a name. It reports false if the host does not own the name, or has no token.
	Repo(name string) (Repo, bool)
	// Watched returns the names of the repositories whose default branch's CI is watched.
	Watched() []string
}

// Repo is a repository on a host. It keeps the token that it was found with, so find it anew for each piece of work.
//
// Every method that takes a context fails with an [*Error], or with the cause of the context. Lists are whole.
type Repo interface {
	Info() Info
	// FullName returns the repository's name, as [Host] describes it.
	FullName() string
	// Token returns the password that git uses with the repository.
	Token() string
	// CheckAccess returns an error unless the token may open pull requests and read CI. It changes nothing.
	CheckAccess(ctx context.Context) error
	// CanWrite reports whether the user may push to the repository. It is false for a user who does not exist.
	CanWrite(ctx context.Context, login string) (bool, error)

	DefaultBranch(ctx context.Context) (Branch, error)
	Branch(ctx context.Context, name string) (Branch, error)
	// IsByBot reports whether an app or a workflow wrote a commit.
	IsByBot(ctx context.Context, sha string) (bool, error)
	// IsAncestor reports whether the commit ancestor is commit, or is in its history.
	IsAncestor(ctx context.Context, ancestor, commit string) (bool, error)
	// Checks returns what CI says about a commit, as [Combine] works it out.
	Checks(ctx context.Context, sha string, required []string) (Checks, error)

	// Open returns the address of the pull request, and opens it unless one from the same branch is open.
	// It sends [PullRequest.MarkedBody]. A repository that the token cannot see counts as [BadCredentials].
	Open(ctx context.Context, request PullRequest) (url string, err error)
	// Pull returns a pull request in any state.
	Pull(ctx context.Context, number int) (Pull, error)
	// OpenPulls returns the open pull requests, oldest first.
	// A pull request that is absent may have slipped between two pages, so ask Pull what became of it.
	OpenPulls(ctx context.Context) ([]Pull, error)
	// PullsFrom returns the pull requests in any state whose head is, or was, a branch of this
	// repository, newest first. A host that cannot filter by branch may search only its recent ones.
	PullsFrom(ctx context.Context, branch string) ([]Pull, error)
	// PullFiles returns the paths that a pull request changes. A rename is its two paths.
	PullFiles(ctx context.Context, number int) ([]string, error)
	// PullCommits returns the commits that a pull request in any state brings to its base, oldest first.
	PullCommits(ctx context.Context, number int) ([]Commit, error)

	// MergeRules may cost some of a rate limit even if nothing has changed.
	MergeRules(ctx context.Context, number int) (MergeRules, error)
	// Merge merges a pull request by the repository's own method, or puts it into its base's queue. It bypasses
	// no rule, even if the token could. The error is [Refused] if the head has moved, a rule is not met or the pull
	// request has ended, and [Outage] if the host has yet to work that out.
	Merge(ctx context.Context, request MergeRequest) error

	// EditPull changes a pull request's title, body or base. A draft stays a draft.
	// Like the three methods after it, EditPull is safe to repeat.
	EditPull(ctx context.Context, number int, edit PullEdit) error
	// AddLabel puts a label on a pull request. If there is no such label, the host creates it or the error is [Refused].
	AddLabel(ctx context.Context, number int, label string) error
	// RemoveLabel takes a label off a pull request, if it has the label.
	RemoveLabel(ctx context.Context, number int, label string) error
	// RequestReview asks for a review. The error is [Refused] or [NotFound] for a reviewer who cannot be asked.
	RequestReview(ctx context.Context, number int, reviewer Reviewer) error

	// Comments returns all that was said on a pull request, oldest first. It leaves out
	// reviews that are not yet submitted, and those that only wrap inline comments.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// ResolvedThreads returns the [Comment.ThreadID] of each thread that somebody has marked as resolved.
	// It may cost some of a rate limit even if nothing has changed.
	ResolvedThreads(ctx context.Context, number int) ([]int64, error)
	// AddComment adds body to a pull request's conversation, each time that it is called. Use [PostOnce].
	AddComment(ctx context.Context, number int, body string) (Comment, error)
	// AddReply is AddComment for an inline thread. If the thread cannot take it, the error is [NotFound] or [Refused].
	AddReply(ctx context.Context, number int, threadID int64, body string) (Comment, error)
}

// Jobs is a [Repo] whose host runs CI itself. Only such a repository sets [Check.JobID] and [Check.RunID].
type Jobs interface {
	// FailedStep returns the name of the first step that failed in the check's job, or "".
	FailedStep(ctx context.Context, check Check) (string, error)
	// JobLog streams the log of the check's job, which the caller closes. The error is [NotFound] if there is no log.
	JobLog(ctx context.Context, check Check) (io.ReadCloser, error)
	// RerunFailed starts the failed jobs of a run again, as its next attempt.
	RerunFailed(ctx context.Context, runID int64) error
}

// BranchRules is a [Repo] whose host tells which branches may be created.
type BranchRules interface {
	// RuleAgainst describes a rule that forbids the token to create a branch with that name, or returns "".
	RuleAgainst(ctx context.Context, branch string) (string, error)
	// WorkflowAdvice says how to let the token change CI's workflows, if git's words show that a push was refused for
	// want of that right. Otherwise it returns "". A new branch can be refused so for merely lagging behind on them.
	WorkflowAdvice(refusal string) string
}

// Branch is a branch as it stands.
type Branch struct {
	Name, SHA string
	// Required names, in order, the checks that a pull request into the branch must pass. It is for [Repo.Checks].
	Required []string
}

// Author is the author of a commit, as git has it.
type Author struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// IsBot reports whether the author follows the custom by which a bot has [BotSuffix] in its name or address.
func (a Author) IsBot() bool { return strings.Contains(a.Name+a.Email, BotSuffix) }

// Hint says where a webhook claims that something has changed. It only prompts a fresh read.
type Hint struct {
	// Repository is a repository's name.
	Repository string
	// Number, if set, names a pull request. Commit, if set, names the head of a pull request.
	Number int
	Commit string
}
