// Package github is the code host adapter for GitHub and GitHub Enterprise.
//
// Reads are conditional, so what has not changed costs none of the rate limit.
// A list is read whole, and refused from 10,000 entries on.
package github

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/codehost"
)

const defaultAPIURL = "https://api.github.com/"

// Info names GitHub.
var Info = codehost.Info{
	Name: "github", Title: "GitHub", WatchSubject: "pull requests",
	URLKey: "github.apiUrl", TokenKey: "github.token", ReposKey: "github.repos",
}

// Options configure a [Client].
type Options struct {
	// APIURL is the REST base. Empty means GitHub's own.
	APIURL string
	// Token is asked anew for each use, so that a replaced token takes effect.
	Token func() string
	// Watched, if set, answers [Client.Watched].
	Watched func() []string
}

// Client is the [codehost.Host]. It is meant to be shared, since it holds the cache.
type Client struct {
	opts Options
	base *url.URL

	mu      sync.Mutex
	current *account
}

var (
	_ codehost.Host        = (*Client)(nil)
	_ codehost.Jobs        = Repository{}
	_ codehost.BranchRules = Repository{}
)

// NewClient returns a client. It makes no request.
func NewClient(opts Options) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(opts.APIURL, defaultAPIURL), "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("read github.apiUrl: %w", err)
	}
	return &Client{opts: opts, base: base}, nil
}

// Info names GitHub.
func (c *Client) Info() codehost.Info { return Info }

// Configured reports whether there is a token.
func (c *Client) Configured() bool { return c.opts.Token() != "" }

// Owns reports whether name is a bare owner/name.
func (c *Client) Owns(name string) bool { return codehost.IsOwnerAndName(name) }

// Watched returns the repositories in github.repos.
func (c *Client) Watched() []string {
	if c.opts.Watched == nil {
		return nil
	}
	return c.opts.Watched()
}

// Repo returns the repository owner/name.
func (c *Client) Repo(name string) (codehost.Repo, bool) {
	token := c.opts.Token()
	if !c.Owns(name) || token == "" {
		return nil, false
	}
	return Repository{name: name, account: c.accountOf(token)}, true
}

func (c *Client) accountOf(token string) *account {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.token != token {
		c.current = newAccount(c.base, token)
	}
	return c.current
}

// ParseRemote takes an address on github.com, or on the server of the API. Enterprise Cloud has its API
// at api.SERVER, as github.com has. Both take SSH on the port of HTTPS at ssh.SERVER.
func (c *Client) ParseRemote(address string) (name string, ok bool) {
	remote, ok := codehost.ParseRemote(address)
	hostname, api := strings.ToLower(remote.Hostname), strings.ToLower(c.base.Hostname())
	if remote.Scheme == "ssh" && hostname != api {
		hostname = strings.TrimPrefix(hostname, "ssh.")
	}
	servers := []string{"github.com", "www.github.com", api}
	if strings.HasSuffix(api, ".ghe.com") {
		servers = append(servers, strings.TrimPrefix(api, "api."))
	}
	if !ok || !slices.Contains(servers, hostname) {
		return "", false
	}
	return remote.Repository, true
}

// ParsePullURL accepts any host name, since the address of an API does not tell the address of its web pages.
func (c *Client) ParsePullURL(address string) (name string, number int, ok bool) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" {
		return "", 0, false
	}
	return codehost.ParsePullPath(parsed.Path, "pull")
}

// Repository is the [codehost.Repo].
type Repository struct {
	name    string
	account *account
}

// Info names GitHub.
func (r Repository) Info() codehost.Info { return Info }

// FullName returns owner/name.
func (r Repository) FullName() string { return r.name }

// Token returns the token that the repository was found with.
func (r Repository) Token() string { return r.account.token }

func (r Repository) owner() string {
	owner, _, _ := strings.Cut(r.name, "/")
	return owner
}
