// Package github opens pull requests.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v60/github"
)

const (
	defaultAPIURL  = "https://api.github.com/"
	requestTimeout = time.Minute
	maxBodyRunes   = 65536
)

// Client talks to GitHub, or to a GitHub Enterprise server.
type Client struct {
	base  *url.URL
	token func() string
}

// NewClient returns a client for the REST base apiURL, which may be empty. token
// is asked anew for each use, so that a replaced token takes effect.
func NewClient(apiURL string, token func() string) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(apiURL, defaultAPIURL), "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("read github.apiUrl: %w", err)
	}
	return &Client{base: base, token: token}, nil
}

// Repository is a repository on GitHub, with the means to write to it.
type Repository struct {
	Owner, Name string
	Token       string

	base *url.URL
}

// Repository returns the repository behind the first of a git remote's addresses
// that is on GitHub. It reports false if none is, or if there is no token.
func (c *Client) Repository(addresses ...string) (Repository, bool) {
	for _, address := range addresses {
		if repo, ok := c.repository(address); ok {
			return repo, true
		}
	}
	return Repository{}, false
}

func (c *Client) repository(origin string) (Repository, bool) {
	host, path := splitRemote(origin)
	parts := strings.Split(strings.Trim(path, "/"), "/")
	onGitHub := strings.EqualFold(host, "github.com") || strings.EqualFold(host, c.base.Hostname())
	if !onGitHub || len(parts) < 2 {
		return Repository{}, false
	}
	repo := Repository{Owner: parts[len(parts)-2], Name: strings.TrimSuffix(parts[len(parts)-1], ".git"), Token: c.token(), base: c.base}
	return repo, repo.Token != ""
}

// splitRemote reads a URL, or the form user@host:path. A local path has no host.
func splitRemote(address string) (host, path string) {
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		if err != nil {
			return "", ""
		}
		return parsed.Hostname(), parsed.Path
	}
	host, path, found := strings.Cut(address, ":")
	if !found || strings.Contains(host, "/") {
		return "", address
	}
	return host[strings.LastIndexByte(host, '@')+1:], path
}

// PullRequest asks to merge the branch Head into Base.
type PullRequest struct {
	Head, Base  string
	Title, Body string
}

// Open returns the address of the pull request, opening it unless it is already
// open. A body that GitHub would refuse as too long loses its end. The error is
// an [*Error], or the cause of ctx.
func (r Repository) Open(ctx context.Context, pr PullRequest) (string, error) {
	api := gogithub.NewClient(&http.Client{Timeout: requestTimeout}).WithAuthToken(r.Token)
	api.BaseURL = r.base
	if body := []rune(pr.Body); len(body) > maxBodyRunes {
		pr.Body = string(body[:maxBodyRunes-1]) + "…"
	}

	created, response, err := api.PullRequests.Create(ctx, r.Owner, r.Name, &gogithub.NewPullRequest{
		Title: &pr.Title, Body: &pr.Body, Head: &pr.Head, Base: &pr.Base,
	})
	if created.GetHTMLURL() != "" {
		return created.GetHTMLURL(), nil
	}
	err = cmp.Or(err, errNoPullRequest)
	// A duplicate has no code of its own, so look for it after any such refusal.
	if response != nil && response.StatusCode == http.StatusUnprocessableEntity {
		open, _, listErr := api.PullRequests.List(ctx, r.Owner, r.Name, &gogithub.PullRequestListOptions{Head: r.Owner + ":" + pr.Head, State: "open"})
		if len(open) > 0 {
			return open[0].GetHTMLURL(), nil
		}
		err = cmp.Or(listErr, err)
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return "", r.classify(err)
}
