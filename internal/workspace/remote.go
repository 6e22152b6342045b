package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// RemoteError is a remote that could not be reached or did not let us in. The
// same command may work later.
type RemoteError struct {
	// Denied says that the credentials were missing or refused.
	Denied bool
	cause  error
}

func (e *RemoteError) Error() string { return passwordInURL.ReplaceAllString(e.cause.Error(), "://") }
func (e *RemoteError) Unwrap() error { return e.cause }

var (
	passwordInURL = regexp.MustCompile(`://[^/@\s]+@`)
	// Git has one exit status for every failure, so its words are all there is to go by.
	deniedWords = regexp.MustCompile(`Authentication failed|could not read (Username|Password)|Permission denied|Permission to .* denied|Repository not found|returned error: 40[13]|` +
		`Host key verification failed|Authentication required|Authorization error|Git credentials for .* not found`)
	forbiddenProtocol = regexp.MustCompile(`transport '\w+' not allowed`)
)

// explain says first what a remote's failure is about, and keeps its kind.
func explain(about string, err error) error {
	if unreachable, ok := errors.AsType[*RemoteError](err); ok {
		return &RemoteError{Denied: unreachable.Denied, cause: fmt.Errorf("%s: %w", about, unreachable.cause)}
	}
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return &RefusedError{Reason: about + ": " + refused.Reason}
	}
	return err
}

// remoteSilence ends a transfer that has stalled; a live one reports progress.
const remoteSilence = 3 * time.Minute

// remote is a repository to fetch from or push to.
type remote struct {
	address string
	// token is offered to the address's host only, and never appears in arguments.
	token string
	// settings are the checkout's, so that we get in wherever the user does. Paths in them start from dir.
	settings []string
	dir      string
	// indirect says that a repository's file names the address, and not the user. Git then allows fewer protocols.
	indirect bool
}

// origin returns the checkout's origin, under one of its addresses.
func (c Checkout) origin(address, token string) remote {
	return remote{address: address, token: token, settings: c.transport, dir: c.Path}
}

// isLocal follows git: an address with a colon before any slash names a host.
func isLocal(address string) bool {
	beforeSlash, _, _ := strings.Cut(address, "/")
	return !strings.Contains(beforeSlash, ":")
}

// hostOf reads a URL, or the form user@host:path. A local path has no host.
func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		return strings.ToLower(parsed.Hostname())
	}
	if isLocal(address) {
		return ""
	}
	host, _, _ := strings.Cut(address, ":")
	return strings.ToLower(host[strings.LastIndexByte(host, '@')+1:])
}

// atRemote runs a git command that talks to a remote, in the git directory gitDir.
func (m *Manager) atRemote(ctx context.Context, gitDir string, to remote, args ...string) (string, error) {
	address, token := to.address, to.token
	in := invocation{dir: to.dir, options: []string{"--git-dir", gitDir}, args: args, env: settingsEnv(to.settings), userConfig: true}
	if !isLocal(address) || to.indirect {
		in.silence = remoteSilence
	}
	if to.indirect {
		in.env = append(in.env, "GIT_PROTOCOL_FROM_USER=0")
	}
	if parsed, err := url.Parse(address); err == nil && token != "" && (parsed.Scheme == "https" || parsed.Scheme == "http") {
		helper := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper"
		in.options = append(in.options, "-c", "credential.helper=",
			"-c", helper+`=!f() { echo username=x-access-token; echo "password=$OPENSWARM_GIT_TOKEN"; }; f`)
		in.env = append(in.env, "OPENSWARM_GIT_TOKEN="+token)
	}
	output, err := m.git(ctx, in)
	failed, ok := errors.AsType[*gitError](err)
	switch {
	case !ok:
		return output, err
	case isLocal(address):
		return output, refusal(ctx, err, "cannot use the repository at %s", address)
	case forbiddenProtocol.MatchString(failed.stderr):
		return output, refusal(ctx, err, "git's protocol.allow rules out %s", addressKey(address))
	}
	return output, &RemoteError{Denied: deniedWords.MatchString(failed.stderr), cause: err}
}
