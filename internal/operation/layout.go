package operation

import "github.com/openswarm/openswarm/internal/config"

// layout is where one runtime looks for things in its working folder.
type layout struct {
	// runtime also names the folder of a skill's hooks that applies.
	runtime   string
	agentFile string
	dot       string
	skills    string
	// serversFile is empty for a runtime that is handed its servers.
	serversFile string
	// hooksFile gathers the hooks' declarations. It is empty for a runtime that reads them where they are.
	hooksFile string
}

func layoutOf(adapter string) layout {
	l := layout{runtime: adapter, agentFile: "AGENTS.md", dot: ".agents", skills: ".agents/skills"}
	switch adapter {
	case config.AdapterCopilot:
		l.dot, l.skills, l.serversFile = ".github", ".github/skills", ".mcp.json"
	case config.AdapterGemini:
		l.agentFile, l.dot, l.skills = "GEMINI.md", ".gemini", ".gemini/skills"
		l.serversFile, l.hooksFile = ".gemini/settings.json", ".gemini/settings.json"
	case config.AdapterClaude:
		l.agentFile, l.dot, l.skills = "CLAUDE.md", ".claude", ".claude/skills"
		l.serversFile, l.hooksFile = ".mcp.json", ".claude/settings.json"
	case config.AdapterCodex:
		l.dot, l.hooksFile = ".codex", ".codex/hooks.json"
	case config.AdapterCommand:
		l.serversFile = ".mcp.json"
	}
	return l
}
