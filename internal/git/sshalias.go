package git

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
)

// aliasTimeout bounds ssh, whose config can run commands of the user's.
const aliasTimeout = 5 * time.Second

var (
	// sshAddress matches ssh://user@host:port/path and user@host:path. Its groups are the host and the path of either.
	sshAddress   = lazyregexp.New(`^(?:ssh://(?:[^@/]+@)?(\w[\w.-]*)(?::\d+)?/(.+)|(?:[^@/:]+@)?(\w[\w.-]*):([^/].*))$`)
	realHostname = lazyregexp.New(`(?m)^hostname (\S+)$`)
)

// resolveSSHAlias returns the address of the checkout's origin with the host that ssh would really connect to.
// It returns "" if that is the same host, or if OpenSSH cannot tell. `ssh -G` reads the config, and connects to nothing.
func (r *Runner) resolveSSHAlias(ctx context.Context, c Checkout) string {
	address := sshAddress().FindStringSubmatch(c.fetchURL)
	command := r.sshCommand(c)
	if address == nil || !strings.HasPrefix(command+" ", "ssh ") {
		return ""
	}
	alias, path := address[1]+address[3], address[2]+address[4]
	settings := proc.NewCapture(64 << 10)
	err := r.processes.Run(ctx, proc.Spec{
		Argv: []string{"/bin/sh", "-c", command + ` -G "$0"`, alias},
		Dir:  c.Path, Env: r.env, Stdout: settings, RawStdout: true, Timeout: aliasTimeout,
	})
	hostname := realHostname().FindStringSubmatch(settings.String())
	if err != nil || hostname == nil || strings.EqualFold(hostname[1], alias) {
		return ""
	}
	return "ssh://" + hostname[1] + "/" + path
}

// sshCommand returns the shell command by which the user's git reaches SSH addresses.
func (r *Runner) sshCommand(c Checkout) string {
	command := "ssh"
	for _, setting := range slices.Concat(c.transport, r.env) { // the environment wins
		for _, prefix := range []string{"core.sshcommand\n", "GIT_SSH_COMMAND="} {
			if value, isSet := strings.CutPrefix(setting, prefix); isSet {
				command = value
			}
		}
	}
	return command
}
