package workspace

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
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

// remote is a repository to fetch from or push to.
type remote struct {
	address string
	// token is offered to the address's host only, and never appears in arguments.
	token string
	// transport is the checkout's, so that we get in wherever the user does.
	transport []string
}

// transportEnv passes settings through the environment, since they may hold
// credentials. They include the user's global ones, so lists are emptied first.
func transportEnv(settings []string) []string {
	settings = append([]string{"credential.helper\n", "http.extraheader\n"}, settings...)
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		name, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	return env
}

// atRemote runs a git command that talks to a remote, in the git directory dir.
func (m *Manager) atRemote(ctx context.Context, dir string, to remote, args ...string) (string, error) {
	address, token := to.address, to.token
	in := invocation{options: []string{"--git-dir", dir}, args: args, env: transportEnv(to.transport), userConfig: true, remote: !isLocal(address)}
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
	}
	return output, &RemoteError{Denied: deniedWords.MatchString(failed.stderr), cause: err}
}
