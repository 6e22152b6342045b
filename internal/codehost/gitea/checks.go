package gitea

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// actionsAuthors are the names under which workflows commit.
var actionsAuthors = []string{"gitea-actions", "forgejo-actions"}

func (r repo) DefaultBranch(ctx context.Context) (codehost.Branch, error) {
	details, err := r.api.Details(ctx)
	if err != nil {
		return codehost.Branch{}, err
	}
	return r.Branch(ctx, details.DefaultBranch)
}

// Branch returns a branch. Its required checks are patterns, as the branch's protection has them.
func (r repo) Branch(ctx context.Context, name string) (codehost.Branch, error) {
	answer, err := api.Get[struct {
		Name   string `json:"name"`
		Commit struct {
			SHA string `json:"id"`
		} `json:"commit"`
		RequiresChecks bool     `json:"enable_status_check"`
		Patterns       []string `json:"status_check_contexts"`
	}](ctx, r.api.Client, r.api.Call("/branches/"+url.PathEscape(name), "read the branch "+name))
	branch := codehost.Branch{Name: answer.Name, SHA: answer.Commit.SHA}
	if answer.RequiresChecks {
		branch.Required = slices.Sorted(slices.Values(answer.Patterns))
	}
	return branch, err
}

func (r repo) IsByBot(ctx context.Context, sha string) (bool, error) {
	path := "/git/commits/" + url.PathEscape(sha) + "?stat=false&files=false&verification=false"
	answer, err := api.Get[struct {
		Commit struct {
			Author codehost.Author `json:"author"`
		} `json:"commit"`
	}](ctx, r.api.Client, r.api.Call(path, "read the commit "+sha))
	author := answer.Commit.Author
	return author.IsBot() || slices.Contains(actionsAuthors, author.Name), err
}

func (r repo) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	lacking, err := r.commitsBetween(ctx, commit, ancestor)
	return err == nil && len(lacking) == 0, err
}

type statusJSON struct {
	Context     string `json:"context"`
	Status      string `json:"status"`
	URL         string `json:"target_url"`
	Description string `json:"description"`
}

// Forgejo and older Gitea tell only in words that a job was skipped or cancelled.
const saysSkipped, saysCancelled = "Has been skipped", "Has been cancelled"

func (s statusJSON) isSkipped() bool { return s.Status == "skipped" || s.Description == saysSkipped }

func (s statusJSON) state() codehost.CheckState {
	if s.Status == "warning" && s.Description == saysCancelled {
		return codehost.ChecksUnknown
	}
	switch s.Status {
	case "success", "skipped", "warning":
		return codehost.ChecksPassed
	case "pending":
		return codehost.ChecksPending
	case "failure", "error":
		return codehost.ChecksFailed
	}
	return codehost.ChecksUnknown
}

// Checks reads commit statuses, which Gitea Actions sets too. It ignores Gitea's
// combined state, which covers only the page that it comes with.
func (r repo) Checks(ctx context.Context, sha string, required []string) (codehost.Checks, error) {
	type page struct {
		Statuses []statusJSON `json:"statuses"`
	}
	call := r.api.Call("/commits/"+url.PathEscape(sha)+"/status", "read the statuses of "+sha)
	statuses, err := api.ListIn(ctx, r.api.Client, call, func(p page) []statusJSON { return p.Statuses })
	if err != nil {
		return codehost.Checks{}, err
	}
	var checks []codehost.Check
	for _, status := range statuses {
		checks = append(checks, codehost.Check{
			Name: status.Context, State: status.state(),
			URL: r.api.Client.Resolve(status.URL), Summary: status.Description, Skipped: status.isSkipped(),
		})
	}
	return codehost.Combine(checks, unmatched(required, checks)), nil
}

// unmatched returns the patterns that match the name of no check.
func unmatched(patterns []string, checks []codehost.Check) []string {
	// To Gitea a slash is like any other character, and the names of its own jobs have one.
	flatten := strings.NewReplacer("/", "\x00").Replace
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return slices.ContainsFunc(checks, func(check codehost.Check) bool {
			return doublestar.MatchUnvalidated(flatten(pattern), flatten(check.Name))
		})
	})
}
