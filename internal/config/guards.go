package config

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
)

func (r *reader) validatePatterns(list string, patterns []string) {
	for i, pattern := range patterns {
		key := fmt.Sprintf("%s[%d]", list, i)
		if err := guard.CheckPattern(pattern); err != nil {
			r.fail(key, "%v", err)
		}
		for _, project := range r.cfg.AllowedProjects() {
			if inside, absolute := strings.CutPrefix(pattern, project.Path+"/"); absolute {
				r.fail(key, "a pattern starts at the repository's root; write /%s", inside)
			}
		}
	}
}

// protectedPaths returns the project's list if that is set, else the overall list, else the default.
// An empty list protects nothing.
func (c *Config) protectedPaths(project Project) []string {
	switch {
	case project.ProtectedPaths != nil:
		return project.ProtectedPaths
	case c.ProtectedPaths != nil:
		return c.ProtectedPaths
	}
	return guard.DefaultProtected()
}
