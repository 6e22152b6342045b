package git

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
)

// Fetch fetches refspecs into the git directory gitDir, without submodules.
func (r *Runner) Fetch(ctx context.Context, gitDir string, from Remote, options []string, refspecs ...string) error {
	always := []string{"fetch", "--progress", "--no-recurse-submodules", "--no-write-fetch-head", "--update-shallow"}
	_, err := r.AtRemote(ctx, gitDir, from, slices.Concat(always, options, []string{"--", from.Address}, refspecs)...)
	return err
}

// WithoutPassword returns an address without any user and password that it has.
func WithoutPassword(address string) string { return passwordInURL().ReplaceAllString(address, "://") }

// CheckPush returns an error unless the checkout's origin would let us push. It sends nothing.
func (r *Runner) CheckPush(ctx context.Context, checkout Checkout, token string) error {
	return InEmptyDir(func(gitDir string) error {
		to := checkout.PushRemote(token)
		_, err := r.AtRemote(ctx, gitDir, to, "push", "--dry-run", "--no-signed", "--", to.Address,
			"refs/heads/swarm/*:refs/heads/swarm/*")
		return err
	})
}

var (
	// Git has one exit status for every failure, so its words are all there is to go by.
	deniedWords = lazyregexp.New(`Authentication failed|could not read (Username|Password)|Permission denied|` +
		`Permission to .* denied|Repository not found|returned error: 40[13]|` +
		`Host key verification failed|Authentication required|Authorization error|Git credentials for .* not found`)
	forbiddenProtocol = lazyregexp.New(`transport '\w+' not allowed`)
)

// remoteSilence ends a transfer that has stalled; a live one reports progress.
const remoteSilence = 3 * time.Minute

// Remote is a repository to fetch from or push to.
type Remote struct {
	Address string
	// Token is offered to the address's host only, and never appears in arguments.
	Token string
	// Settings are the checkout's, so that we get in wherever the user does. Paths in them start from Dir.
	Settings []string
	Dir      string
	// Indirect says that a repository's file names the address, and not the user. Git then allows fewer protocols.
	Indirect bool
}

// IsLocalAddress follows git: an address with a colon before any slash names a host.
func IsLocalAddress(address string) bool {
	beforeSlash, _, _ := strings.Cut(address, "/")
	return !strings.Contains(beforeSlash, ":")
}

// HostOf reads a URL, or the form user@host:path. A local path has no host.
func HostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		return strings.ToLower(parsed.Hostname())
	}
	if IsLocalAddress(address) {
		return ""
	}
	host, _, _ := strings.Cut(address, ":")
	return strings.ToLower(host[strings.LastIndexByte(host, '@')+1:])
}

// AtRemote runs a git command that talks to a remote, in the git directory gitDir.
func (r *Runner) AtRemote(ctx context.Context, gitDir string, to Remote, args ...string) (string, error) {
	address, token := to.Address, to.Token
	in := Command{
		Dir: to.Dir, Options: []string{"--git-dir", gitDir}, Args: args, Env: configEnv(to.Settings), UserConfig: true,
	}
	if !IsLocalAddress(address) || to.Indirect {
		in.Silence = remoteSilence
	}
	if to.Indirect {
		in.Env = append(in.Env, "GIT_PROTOCOL_FROM_USER=0")
	}
	if parsed, err := url.Parse(address); err == nil && token != "" &&
		(parsed.Scheme == "https" || parsed.Scheme == "http") {
		helper := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper"
		in.Options = append(in.Options, "-c", "credential.helper=",
			"-c", helper+`=!f() { echo username=x-access-token; echo "password=$OPENSWARM_GIT_TOKEN"; }; f`)
		in.Env = append(in.Env, "OPENSWARM_GIT_TOKEN="+token)
	}
	output, err := r.Run(ctx, in)
	failed, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return output, err
	case IsLocalAddress(address):
		return output, Refusal(ctx, err, "cannot use the repository at %s", address)
	case forbiddenProtocol().MatchString(failed.stderr):
		return output, Refusal(ctx, err, "git's protocol.allow rules out %s", WithoutPassword(address))
	}
	return output, &RemoteError{Denied: deniedWords().MatchString(failed.stderr), cause: err}
}
