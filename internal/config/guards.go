package config

import (
	"fmt"

	"github.com/openswarm/openswarm/internal/guard"
)

func (r *reader) validateProtected(list string, patterns []string) {
	for i, pattern := range patterns {
		if err := guard.CheckPattern(pattern); err != nil {
			r.fail(fmt.Sprintf("%s[%d]", list, i), "%v", err)
		}
	}
}

// protectedPaths returns the nearest list that is set. An empty one protects nothing.
func (c *Config) protectedPaths(project Project) []string {
	switch {
	case project.ProtectedPaths != nil:
		return project.ProtectedPaths
	case c.ProtectedPaths != nil:
		return c.ProtectedPaths
	}
	return guard.DefaultProtected()
}
