// Package github opens pull requests, and reads and answers what happens to them.
//
// Every call that takes a context fails with an [*Error], or with the cause of
// the context. Reads are conditional, so what has not changed costs none of the
// rate limit. A list is read whole, and refused from 10,000 entries on.
package github

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const defaultAPIURL = "https://api.github.com/"

var (
	fullNamePattern = regexp.MustCompile(`^(\w[\w.-]*)/(\.*[\w-][\w.-]*)$`)
	pullPathPattern = regexp.MustCompile(`^/([^/]+/[^/]+)/pull/([1-9]\d*)(/|$)`)
)

// Client talks to GitHub, or to a GitHub Enterprise server. It is safe for
// concurrent use, and is meant to be shared, since it holds the cache.
type Client struct {
	base  *url.URL
	token func() string

	mu      sync.Mutex
	current *account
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

// Repository is a repository on GitHub, with the means to read and write it. It
// keeps the token that it was found with, so find it anew for each piece of work.
type Repository struct {
	Owner, Name string
	Token       string

	account *account
}

// FullName returns owner/name.
func (r Repository) FullName() string { return r.Owner + "/" + r.Name }

// Named returns the repository owner/name. It reports false if fullName is not of
// that form, or if there is no token.
func (c *Client) Named(fullName string) (Repository, bool) {
	parts, token := fullNamePattern.FindStringSubmatch(fullName), c.token()
	if parts == nil || token == "" {
		return Repository{}, false
	}
	return Repository{Owner: parts[1], Name: parts[2], Token: token, account: c.accountOf(token)}, true
}

func (c *Client) accountOf(token string) *account {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.token != token {
		c.current = newAccount(c.base, token)
	}
	return c.current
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
	return c.Named(parts[len(parts)-2] + "/" + strings.TrimSuffix(parts[len(parts)-1], ".git"))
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

// ParsePullURL reads the address of a pull request, or of one of its tabs or
// comments, as a browser shows it. It accepts any host.
func ParsePullURL(address string) (fullName string, number int, ok bool) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" {
		return "", 0, false
	}
	parts := pullPathPattern.FindStringSubmatch(parsed.Path)
	if parts == nil || !fullNamePattern.MatchString(parts[1]) {
		return "", 0, false
	}
	if number, err = strconv.Atoi(parts[2]); err != nil {
		return "", 0, false
	}
	return parts[1], number, true
}
