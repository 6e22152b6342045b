// Package gitea is the tracker adapter for Gitea and Forgejo.
package gitea

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
	"github.com/openswarm/openswarm/internal/tracker"
)

// ReadSubject is the subject of the condition for reading issues.
const ReadSubject = "gitea issues"

// Options configure a [Tracker].
type Options struct {
	// URL is the address of the server's front page.
	URL string
	// Token is asked anew for each use, so that a replaced token takes effect.
	Token func() string
	// Repos are the repositories whose issues are taken, each as owner/name.
	Repos []string
	// Label is the label that an issue must have to be taken.
	Label string
	// AllowedUsers are the logins of the writers who are [tracker.Allowed]. Without any, that is the token's user.
	AllowedUsers []string
}

// Tracker has the issues of the configured repositories. An issue's scope is its
// repository, and its key is owner/name#number, both in lower case.
type Tracker struct {
	opts Options
	// creating is held while a label is looked for and created, since Gitea would accept two labels of one name.
	creating sync.Mutex
}

var (
	_ tracker.Tracker    = (*Tracker)(nil)
	_ tracker.Downloader = (*Tracker)(nil)
	_ tracker.Historian  = (*Tracker)(nil)
)

// New returns the tracker. It makes no request.
func New(opts Options) *Tracker {
	var repos []string
	for _, name := range opts.Repos {
		repos = append(repos, strings.ToLower(name))
	}
	opts.Repos = slices.Compact(slices.Sorted(slices.Values(repos)))
	return &Tracker{opts: opts}
}

// Info names Gitea.
func (t *Tracker) Info() tracker.Info {
	return tracker.Info{
		Name: api.Info.Name, Title: api.Info.Title, ReadSubject: ReadSubject,
		Label: t.opts.Label, LabelKey: "gitea.label",
	}
}

// Lists reports whether state is a state of an open issue.
func (t *Tracker) Lists(state string) bool {
	return state == stateTodo || state == labelInProgress || state == labelInReview
}

// OpenIssues reads all open issues, with the label or without. Gitea's own filter
// misses some where two labels have the same name, as an organisation's and a repository's may.
func (t *Tracker) OpenIssues(ctx context.Context) ([]tracker.Issue, error) {
	var issues []tracker.Issue
	for _, name := range t.opts.Repos {
		found, err := t.reader(name).openIssues(ctx)
		if err != nil {
			return nil, readError(err)
		}
		issues = append(issues, found...)
	}
	return issues, nil
}

// Issues reads each issue by itself.
func (t *Tracker) Issues(ctx context.Context, keys []string) ([]tracker.Issue, error) {
	var issues []tracker.Issue
	for _, key := range keys {
		name, number, ok := parseKey(key)
		if !ok {
			continue
		}
		issue, exists, err := t.reader(name).issue(ctx, number)
		if err != nil {
			return nil, readError(err)
		}
		if exists {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

func (t *Tracker) client() api.Client { return api.Client{URL: t.opts.URL, Token: t.opts.Token()} }

func (t *Tracker) repository(name string) api.Repository {
	return api.Repository{Client: t.client(), Name: name}
}

func keyOf(repository string, number int) string { return fmt.Sprintf("%s#%d", repository, number) }

func parseKey(key string) (repository string, number int, ok bool) {
	repository, digits, _ := strings.Cut(key, "#")
	number, err := strconv.Atoi(digits)
	return repository, number, err == nil && codehost.IsOwnerAndName(repository)
}

// readError words a failure of Gitea's as a [*tracker.Error]. It passes any other error on.
func readError(err error) error {
	failure, ok := errors.AsType[*codehost.Error](err)
	switch {
	case !ok:
		return err
	case failure.Kind == codehost.Refused:
		return tracker.Misconfigured("%s", failure.Message)
	}
	return &tracker.Error{Reason: failure.Reason()}
}

// writeError is [readError] for a write, which is given up if Gitea would refuse it on every try.
func writeError(err error) error {
	if codehost.IsKind(err, codehost.Refused, codehost.NotFound) {
		return tracker.GiveUp("%v", err)
	}
	return readError(err)
}
