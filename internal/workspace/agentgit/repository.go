// Package agentgit describes and reads the .git that agents find in their worktree.
//
// Git never runs there, since its config, hooks and pipes are the agents'. Its refs are read as plain files, and
// its objects are copied into a git directory of ours.
package agentgit

import (
	"fmt"
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

// Repository is the project's repository or a submodule, as the agents have it.
type Repository struct {
	mirror.Layout
	Commit string
	// Dir and GitDir are paths in the worktree, and Tags is a path in the mirror.
	Dir, GitDir, Tags string
}

// Repositories lists the project's repository and then those inside it, laid out as git would.
func Repositories(base mirror.Base, shape mirror.Layout) []Repository {
	return Repository{Layout: shape, Commit: base.Commit, GitDir: ".git", Tags: "refs/tags"}.withSubmodules()
}

// UpFrom returns the way from a folder of the worktree to its top.
func UpFrom(dir string) string { return strings.Repeat("../", strings.Count(dir, "/")+1) }

func (r Repository) withSubmodules() []Repository {
	all := []Repository{r}
	for _, s := range r.Submodules {
		if dir := path.Join(r.Dir, s.Path); !s.LeftEmpty {
			inner := Repository{
				Layout: s.Layout, Commit: s.Commit, Dir: dir, GitDir: path.Join(r.GitDir, "modules", s.Name),
				Tags: mirror.SubmoduleRefs(dir) + "tags",
			}
			all = append(all, inner.withSubmodules()...)
		}
	}
	return all
}

// Config returns what the agents' git needs in its config file.
func (r Repository) Config(identity git.Identity) string {
	var config strings.Builder
	config.WriteString(identity.GitConfig())
	config.WriteString("[commit]\n\tgpgSign = false\n[submodule]\n\tactive = .\n")
	if r.Dir != "" {
		fmt.Fprintf(&config, "[core]\n\tworktree = %s\n", git.ConfigValue(UpFrom(r.GitDir)+r.Dir))
	}
	for _, s := range r.Submodules {
		if s.LeftEmpty {
			fmt.Fprintf(&config, "[submodule %s]\n\tactive = false\n", git.ConfigValue(s.Name))
		}
	}
	return config.String()
}
