package instructions

import (
	"path"
	"slices"
	"strings"
)

// These are the names, in lower case, that Claude Code, Codex, Gemini CLI, Copilot CLI and OpenClaw look for.
var (
	// loadedAnywhere are files and folders that count at any depth. The ignore files hide code from search tools.
	loadedAnywhere = []string{
		"agents.md", "agents.override.md", "agents.local.md", "claude.md", "claude.local.md", "claude.override.md",
		"gemini.md", "gemini.local.md", "gemini.override.md", "copilot-instructions.md",
		".claude", ".claude-plugin", ".codex", ".gemini", ".agents", ".copilot", ".openclaw", ".pi", ".cursor",
		".mcp.json", ".cursorrules", ".geminiignore", ".ignore", ".rgignore",
	}
	// loadedInFolder are files and folders that count in a folder of the given name.
	loadedInFolder = map[string][]string{
		".github": {
			"instructions", "agents", "skills", "prompts", "chatmodes", "hooks", "extensions", "copilot",
			"mcp.json", "lsp.json",
		},
		".vscode": {"mcp.json"},
	}
	// loadedAtRoot are the files of OpenClaw's workspace.
	loadedAtRoot = []string{
		"soul.md", "identity.md", "user.md", "tools.md", "memory.md", "bootstrap.md", "boot.md", "heartbeat.md", ".env",
	}
)

// isLoaded reports whether a program looks for a file at this path. It runs for each file of the base.
func isLoaded(name string) bool {
	name = strings.ToLower(name)
	parent := ""
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(loadedAnywhere, part) || slices.Contains(loadedInFolder[parent], part) {
			return true
		}
		parent = part
	}
	isSkill := strings.HasPrefix(name, "skills/") && strings.HasSuffix(name, "/skill.md")
	return isSkill || strings.HasSuffix(name, ".instructions.md") || slices.Contains(loadedAtRoot, name)
}

// holdsLoaded reports whether a folder at this path gives a meaning to files that have none elsewhere.
func holdsLoaded(name string) bool {
	name = strings.ToLower(name)
	isSkillFolder := name == "skills" || (path.Dir(name) == "skills" && path.Ext(name) == "")
	return isSkillFolder || loadedInFolder[path.Base(name)] != nil
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

// Instructs reports whether a file at this path would instruct or configure an agent, by its name alone.
// It leaves out .env, which a project's setup often makes for the tests.
func Instructs(name string) bool { return name != ".env" && isLoaded(name) }
