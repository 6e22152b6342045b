package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// workBranch is the branch that an agent finds checked out.
const workBranch = "swarm-work"

var (
	configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	// patternEscaper makes a path stand for itself in an exclude file.
	patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
)

// configValue quotes text for a config file of git's.
func configValue(text string) string { return `"` + configEscaper.Replace(text) + `"` }

// resetAgentRepository gives the agents a new .git at the base, whose tree must be in our index.
func (w *Worktree) resetAgentRepository(ctx context.Context) error {
	return w.placeAgentRepository(ctx, func(string) error { return nil })
}

// placeAgentRepository lets finish change the new git directory before it is moved in.
func (w *Worktree) placeAgentRepository(ctx context.Context, finish func(dir string) error) error {
	identity, identityErr := readNote[Identity](w.gitDir, identityNote)
	base, shape, layoutErr := w.currentLayout()
	if err := errors.Join(identityErr, layoutErr); err != nil {
		return err
	}
	all := agentRepositories(base, shape)
	err := w.place(".git", func(staged string) error {
		for _, repository := range all {
			if err := w.buildAgentRepository(ctx, repository, staged+strings.TrimPrefix(repository.gitDir, ".git"), identity); err != nil {
				return err
			}
		}
		return finish(staged)
	})
	for _, submodule := range all[1:] {
		link := "gitdir: " + upFrom(submodule.dir) + submodule.gitDir + "\n"
		err = errors.Join(err, w.place(submodule.dir+"/.git", func(at string) error { return os.WriteFile(at, []byte(link), 0o600) }))
	}
	return errors.Join(err, w.makeEmptyFolders(all), w.shareExcludes())
}

// agentRepository is the project's repository or a submodule, as the agents have it.
type agentRepository struct {
	layout
	commit string
	// dir and gitDir are paths in the worktree, and tags is one in the mirror.
	dir, gitDir, tags string
}

// agentRepositories lists the project's repository and then those inside it, laid out as git would.
func agentRepositories(base Base, shape layout) []agentRepository {
	return agentRepository{layout: shape, commit: base.Commit, gitDir: ".git", tags: "refs/tags"}.withSubmodules()
}

func (r agentRepository) withSubmodules() []agentRepository {
	all := []agentRepository{r}
	for _, s := range r.Submodules {
		if dir := path.Join(r.dir, s.Path); !s.LeftEmpty {
			inner := agentRepository{layout: s.Layout, commit: s.Commit, dir: dir, gitDir: path.Join(r.gitDir, "modules", s.Name), tags: submoduleRefs(dir) + "tags"}
			all = append(all, inner.withSubmodules()...)
		}
	}
	return all
}

// upFrom returns the way from a folder of the worktree to its top.
func upFrom(dir string) string { return strings.Repeat("../", strings.Count(dir, "/")+1) }

// buildAgentRepository makes the git directory of r at the path dir.
func (w *Worktree) buildAgentRepository(ctx context.Context, r agentRepository, dir string, identity Identity) error {
	if err := errors.Join(initGitDir(dir, false), w.borrowObjects(dir, filepath.Join(w.Dir, r.gitDir))); err != nil {
		return err
	}
	// Builds often derive a version from tags. Without them a worktree still works,
	// and a fetch for another task may be changing them.
	_ = os.CopyFS(filepath.Join(dir, "refs", "tags"), os.DirFS(filepath.Join(w.mirror, r.tags)))

	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "refs", "heads", workBranch), []byte(r.commit+"\n"), 0o600),
		appendFile(filepath.Join(dir, "config"), r.settings(identity)),
		os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte(verbatim+"* -filter\n"), 0o600),
	)
	if r.StandIn != "" {
		replacements := filepath.Join(dir, "refs", "replace")
		err = errors.Join(err, os.Mkdir(replacements, 0o700), os.WriteFile(filepath.Join(replacements, r.commit), []byte(r.StandIn+"\n"), 0o600))
	}
	return errors.Join(err, w.writeAgentIndex(ctx, r, filepath.Join(dir, "index")))
}

// settings returns what the agents' git needs in its config file.
func (r agentRepository) settings(identity Identity) string {
	var config strings.Builder
	config.WriteString(identity.GitConfig())
	config.WriteString("[commit]\n\tgpgSign = false\n[submodule]\n\tactive = .\n")
	if r.dir != "" {
		fmt.Fprintf(&config, "[core]\n\tworktree = %s\n", configValue(upFrom(r.gitDir)+r.dir))
	}
	for _, s := range r.Submodules {
		if s.LeftEmpty {
			fmt.Fprintf(&config, "[submodule %s]\n\tactive = false\n", configValue(s.Name))
		}
	}
	return config.String()
}

// writeAgentIndex starts from our index where it can, which spares `git status` from reading every file.
func (w *Worktree) writeAgentIndex(ctx context.Context, r agentRepository, index string) error {
	if r.dir == "" {
		if err := copyFile(filepath.Join(w.gitDir, "index"), index); err != nil || len(r.Submodules) == 0 {
			return err
		}
	}
	_, err := w.manager.git(ctx, onIndex(w.gitDir, index, "read-tree", "--reset", "-i", cmp.Or(r.StandIn, r.commit)))
	return err
}

// makeEmptyFolders keeps git from taking the submodules that are left empty for deleted.
func (w *Worktree) makeEmptyFolders(repositories []agentRepository) error {
	return w.withFiles(func(f files) (err error) {
		for _, r := range repositories {
			for _, s := range r.Submodules {
				err = errors.Join(err, f.makeFolder(path.Join(r.dir, s.Path)))
			}
		}
		return err
	})
}

// shareExcludes keeps what is not the agents' work out of their `git status`.
func (w *Worktree) shareExcludes() error {
	base, shape, layoutErr := w.currentLayout()
	known, noteErr := readNote[leftovers](w.gitDir, leftoversNote)
	everywhere, readErr := os.ReadFile(w.excludeFile())
	if err := errors.Join(layoutErr, noteErr, readErr); err != nil {
		return err
	}
	for _, repository := range agentRepositories(base, shape) {
		patterns := slices.Clone(everywhere)
		for _, name := range known.Loose {
			patterns = fmt.Appendf(patterns, "/%s\n", patternEscaper.Replace(name))
		}
		for _, name := range known.in(repository.dir).outline() {
			patterns = fmt.Appendf(patterns, "/%s\n", patternEscaper.Replace(name))
		}
		if err := w.writeExcludes(repository, patterns); err != nil {
			return err
		}
	}
	return nil
}

// writeExcludes does nothing if the agents have done away with the git directory.
func (w *Worktree) writeExcludes(r agentRepository, patterns []byte) error {
	return w.withFiles(func(f files) error {
		if !f.isFolder(r.gitDir) {
			return nil
		}
		return w.place(r.gitDir+"/info/exclude", func(at string) error { return os.WriteFile(at, patterns, 0o600) })
	})
}
