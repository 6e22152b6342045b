package definition

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const skillsFolder = "skills"

// personaFiles go into an agent's prompts, in this order. They are the files that OpenClaw loads.
var personaFiles = []string{"IDENTITY.md", "SOUL.md", "AGENTS.md", "TOOLS.md", "USER.md"}

// Persona returns the text of the files that say who the agent is.
func (a Agent) Persona() string {
	var parts []string
	for _, name := range personaFiles {
		if i := slices.IndexFunc(a.Files, func(f File) bool { return strings.EqualFold(f.Path, name) }); i >= 0 {
			// The decoder replaces what it cannot read.
			text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), a.Files[i].Content)
			parts = append(parts, strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")))
		}
	}
	return strings.Join(parts, "\n\n")
}

// Reading lists the files that the agent is pointed to: of each skill only its SKILL.md.
func (a Agent) Reading() (paths []string) {
	for _, file := range a.Files {
		isPersona := slices.ContainsFunc(personaFiles, func(name string) bool {
			return strings.EqualFold(file.Path, name)
		})
		isSkill, _ := path.Match(skillsFolder+"/*/SKILL.md", file.Path)
		if isSkill || (!isPersona && !strings.HasPrefix(file.Path, skillsFolder+"/")) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
