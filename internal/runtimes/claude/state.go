package claude

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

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

// prepareState sets up the state folder afresh, but for the sessions and the login.
func (r Runtime) prepareState(req agent.Request, user user, billing string) (stopSharing func() error, err error) {
	taken, err := user.settings()
	if err != nil {
		return nil, err
	}
	kept, sharesLogin := []string{sessionsFolder}, billing == config.BillingSubscription && r.Site.Sandboxed
	if sharesLogin {
		kept = append(kept, loginFile)
	}
	if err := errors.Join(
		r.Site.Clear(kept...),
		r.Site.Put(settingsFile, harness.Encode(taken)),
		r.Site.Put(serversFile, harness.Encode(harness.ServerListOf(r.Site.MCPServers))),
		r.Site.Put(instructionsFile, []byte(otherInstructions(req.Dir))),
	); err != nil || !sharesLogin {
		return func() error { return nil }, err
	}
	return r.Site.ShareLogin(filepath.Join(user.configDir, loginFile), loginFile, loginEntry)
}

// repositoryServers returns the names of the repository's own MCP servers.
func repositoryServers(worktree string) []string {
	return harness.ServersIn(worktree, repositoryServersFile)
}

// otherInstructions are those that neither are in CLAUDE.md nor are imported by it.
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
