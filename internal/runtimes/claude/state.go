package claude

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// The files of the state folder, which is Claude Code's config folder.
const (
	settingsFile     = "settings.json"
	serversFile      = "servers.json"
	instructionsFile = "instructions.txt"
	sessionsFolder   = "projects"
	loginFile        = ".credentials.json"
	// loginEntry leaves out the tokens of the user's MCP servers, which are in the same file.
	loginEntry = "claudeAiOauth"
)

const (
	repositoryServersFile  = ".mcp.json"
	maxRepositoryFileBytes = 1 << 20
)

// sharesLogin reports whether a call gets a copy of the login. Without a sandbox it uses the user's own.
func (r Runtime) sharesLogin(billing string) bool {
	return billing == config.BillingSubscription && r.Site.Sandboxed
}

// isDueForRenewal reports whether Claude Code would refresh the login as it starts.
func isDueForRenewal(login []byte) bool {
	expiry := harness.Decode[map[string]struct{ ExpiresAt int64 }](login)[loginEntry].ExpiresAt
	return expiry > 0 && time.Until(time.UnixMilli(expiry)) < harness.RenewalMargin
}

// prepareState sets up the state folder afresh, but for the sessions and the login.
func (r Runtime) prepareState(req agent.Request, c call) (stopSharing func() error, err error) {
	kept, sharesLogin := []string{sessionsFolder}, r.sharesLogin(c.billing)
	if sharesLogin {
		kept = append(kept, loginFile)
	}
	resetErr := r.Site.Reset(kept, harness.Files{
		settingsFile:     harness.Encode(c.taken),
		serversFile:      harness.Encode(harness.ServerListOf(r.Site.MCPServers)),
		instructionsFile: []byte(otherInstructions(req.Dir)),
	})
	if resetErr != nil || !sharesLogin {
		return func() error { return nil }, resetErr
	}
	return r.Site.ShareLogin(filepath.Join(c.user.configDir, loginFile), loginFile, loginEntry)
}

// repositoryServers returns the names of the repository's own MCP servers.
func repositoryServers(worktree string) []string {
	return harness.ServersIn(worktree, repositoryServersFile)
}

// otherInstructions returns the repository's instructions that are neither in CLAUDE.md nor imported by it.
func otherInstructions(worktree string) string {
	read := []string{"CLAUDE.md"}
	words := strings.Fields(string(harness.ReadInside(worktree, read[0], maxRepositoryFileBytes)))
	for _, name := range harness.InstructionFiles {
		if slices.Contains(words, "@"+name) {
			read = append(read, name)
		}
	}
	return harness.Instructions(worktree, read...)
}
