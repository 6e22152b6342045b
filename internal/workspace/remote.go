package workspace

import (
	"context"
	"errors"
	"net/url"
	"regexp"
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
	deniedWords = regexp.MustCompile(`Authentication failed|could not read (Username|Password)|Permission denied|Permission to .* denied|Repository not found|returned error: 40[13]`)
)

// atRemote runs a git command that talks to address, in the git directory dir.
// A token is offered to that address's host only, and never appears in arguments.
func (m *Manager) atRemote(ctx context.Context, dir, address, token string, args ...string) (string, error) {
	in := invocation{options: []string{"--git-dir", dir}, args: args, userConfig: true, remote: !isLocal(address)}
	if parsed, err := url.Parse(address); err == nil && token != "" && (parsed.Scheme == "https" || parsed.Scheme == "http") {
		helper := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper"
		in.options = append(in.options, "-c", "credential.helper=",
			"-c", helper+`=!f() { echo username=x-access-token; echo "password=$OPENSWARM_GIT_TOKEN"; }; f`)
		in.env = []string{"OPENSWARM_GIT_TOKEN=" + token}
	}
	output, err := m.git(ctx, in)
	failed, ok := errors.AsType[*gitError](err)
	switch {
	case !ok:
		return output, err
	case isLocal(address):
		return output, refusal(ctx, err, "cannot use the repository at %s", address)
	}
	return output, &RemoteError{Denied: deniedWords.MatchString(failed.stderr), cause: err}
}
