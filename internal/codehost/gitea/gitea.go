// Package gitea is the code host adapter for Gitea and Forgejo.
package gitea

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/forge/gitea/api"
)

// Options configure a [Host].
type Options struct {
	// URL is the address of the server's front page. Without one, no repository is on the host.
	URL string
	// Token is asked anew for each use, so that a replaced token takes effect.
	Token func() string
	// Watched are repositories, each as owner/name.
	Watched []string
}

// Host is the [codehost.Host].
type Host struct {
	opts      Options
	base      *url.URL
	sightings *sightings
}

var _ codehost.Host = (*Host)(nil)

// New returns the host. It makes no request.
func New(opts Options) (*Host, error) {
	base, err := url.Parse(strings.TrimRight(opts.URL, "/"))
	if err != nil {
		return nil, err
	}
	return &Host{opts: opts, base: base, sightings: newSightings()}, nil
}

// Info names Gitea.
func (h *Host) Info() codehost.Info { return api.Info }

// Configured reports whether there is a server and a token.
func (h *Host) Configured() bool { return h.token() != "" }

func (h *Host) token() string {
	if h.opts.URL == "" {
		return ""
	}
	return h.opts.Token()
}

// Owns reports whether name has the form gitea:owner/name.
func (h *Host) Owns(name string) bool {
	_, ok := api.Unqualify(name)
	return ok
}

// Watched returns the repositories in gitea.repos.
func (h *Host) Watched() []string {
	var names []string
	for _, repository := range h.opts.Watched {
		names = append(names, api.Qualify(repository))
	}
	return names
}

// ParseRemote takes an address below the server's own, or an SSH address with the same host name.
func (h *Host) ParseRemote(address string) (name string, ok bool) {
	remote, ok := codehost.ParseRemote(address)
	if !ok || !strings.EqualFold(remote.Hostname, h.base.Hostname()) {
		return "", false
	}
	// Git sends the token to an HTTP address, and another port or path may be another service.
	usualPort := map[string]string{"http": "80", "https": "443"}[h.base.Scheme]
	isBelowServer := remote.Scheme == h.base.Scheme && remote.Prefix == strings.Trim(h.base.Path, "/") &&
		cmp.Or(remote.Port, usualPort) == cmp.Or(h.base.Port(), usualPort)
	if !isBelowServer && remote.Scheme != "ssh" {
		return "", false
	}
	return api.Qualify(remote.Repository), true
}

// ParsePullURL accepts any host name, since a server may call itself by another name than the one in gitea.url.
func (h *Host) ParsePullURL(address string) (name string, number int, ok bool) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || h.opts.URL == "" {
		return "", 0, false
	}
	repository, number, ok := codehost.ParsePullPath(strings.TrimPrefix(parsed.Path, h.base.Path), "pulls")
	if !ok {
		return "", 0, false
	}
	return api.Qualify(repository), number, true
}

// Repo returns the repository gitea:owner/name.
func (h *Host) Repo(name string) (codehost.Repo, bool) {
	repository, owned := api.Unqualify(name)
	if !owned {
		return nil, false
	}
	client := api.Client{URL: h.opts.URL, Token: h.token()}
	if client.Token == "" {
		return nil, false
	}
	return repo{api: api.Repository{Client: client, Name: repository}, sightings: h.sightings}, true
}

// repo is the [codehost.Repo].
type repo struct {
	api       api.Repository
	sightings *sightings
}

func (r repo) Info() codehost.Info { return api.Info }
func (r repo) FullName() string    { return api.Qualify(r.api.Name) }
func (r repo) Token() string       { return r.api.Client.Token }

func (r repo) CanWrite(ctx context.Context, login string) (bool, error) {
	return r.api.Writers().Has(ctx, login)
}

// CheckAccess finds the token's scope by asking for a pull request that cannot exist.
func (r repo) CheckAccess(ctx context.Context) error {
	details, err := r.api.CheckWritable(ctx)
	if err != nil {
		return err
	}
	if !details.HasPulls {
		return r.api.Unusable("has pull requests turned off. Turn them on in its settings")
	}
	branch := details.DefaultBranch
	_, err = r.create(ctx, codehost.PullRequest{Head: branch, Base: branch, Title: "Check"})
	if codehost.StatusOf(err) == http.StatusUnprocessableEntity {
		return nil
	}
	return err
}
