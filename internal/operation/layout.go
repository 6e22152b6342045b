package operation

import (
	"cmp"

	"github.com/openswarm/openswarm/internal/config"
)

// layout is where one runtime looks for things in its working folder. It is a [config.Layout] with its defaults.
type layout struct {
	// runtime also names the folder of a skill's hooks that applies.
	runtime                string
	agentFile, dot, skills string
	serversFile, hooksFile string
}

func layoutOf(runtime config.Runtime) layout {
	own := runtime.Layout
	return layout{
		runtime: runtime.Name, agentFile: cmp.Or(own.AgentFile, "AGENTS.md"),
		dot: cmp.Or(own.Dir, ".agents"), skills: cmp.Or(own.SkillsDir, ".agents/skills"),
		serversFile: own.ServersFile, hooksFile: own.HooksFile,
	}
}
