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

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/agentgit"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// resetAgentRepository gives the agents a new .git at the base.
func (w *Worktree) resetAgentRepository(ctx context.Context) error {
	return w.placeAgentRepository(ctx, func(dir string) error {
		base, shape, err := w.currentLayout()
		if err != nil || w.indexed == base.Tree {
			return err
		}
		return w.resetAgentIndex(ctx, filepath.Join(dir, "index"), cmp.Or(shape.StandIn, base.Commit))
	})
}

// placeAgentRepository builds a new .git for the agents, lets finish change it, and moves it into the worktree.
func (w *Worktree) placeAgentRepository(ctx context.Context, finish func(dir string) error) error {
	identity, identityErr := note.Read[git.Identity](w.gitDir, identityNote)
	base, shape, layoutErr := w.currentLayout()
	if err := errors.Join(identityErr, layoutErr); err != nil {
		return err
	}
	all := agentgit.Repositories(base, shape)
	err := w.place(".git", func(staged string) error {
		for _, repository := range all {
			if err := w.buildAgentRepository(ctx, repository, staged+strings.TrimPrefix(repository.GitDir, ".git"),
				identity); err != nil {
				return err
			}
		}
		return finish(staged)
	})
	if err != nil {
		return err
	}
	for _, submodule := range all[1:] {
		link := "gitdir: " + agentgit.UpFrom(submodule.Dir) + submodule.GitDir + "\n"
		if err := w.placeFile(submodule.Dir+"/.git", []byte(link)); err != nil {
			return err
		}
	}
	if err := w.makeEmptyFolders(all); err != nil {
		return err
	}
	return w.shareExcludes()
}

// buildAgentRepository makes the git directory of r at the path dir.
func (w *Worktree) buildAgentRepository(
	ctx context.Context, r agentgit.Repository, dir string, identity git.Identity,
) error {
	if err := git.InitDir(dir, false); err != nil {
		return err
	}
	if err := w.mirror.LendObjects(dir, filepath.Join(w.Dir, r.GitDir)); err != nil {
		return err
	}
	// Builds often derive a version from tags.
	// The copy may fail, since a fetch for another task may be changing the tags, but a worktree works without them.
	_ = os.CopyFS(filepath.Join(dir, "refs", "tags"), os.DirFS(filepath.Join(w.mirror.Dir, r.Tags)))

	attributes := w.overrides + "* -filter\n"
	if r.Dir != "" {
		attributes += "*" + noConversion
	}
	files := map[string]string{"refs/heads/" + git.WorkBranch: r.Commit + "\n", "info/attributes": attributes}
	if r.StandIn != "" {
		files["refs/replace/"+r.Commit] = r.StandIn + "\n"
	}
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	if err := safefs.AppendFile(filepath.Join(dir, "config"), r.Config(identity)); err != nil {
		return err
	}
	return w.writeAgentIndex(ctx, r, filepath.Join(dir, "index"))
}

// writeAgentIndex starts from our index where it can, which spares `git status` from reading every file.
func (w *Worktree) writeAgentIndex(ctx context.Context, r agentgit.Repository, index string) error {
	if r.Dir == "" {
		if err := safefs.CopyFile(filepath.Join(w.gitDir, "index"), index); err != nil || len(r.Submodules) == 0 {
			return err
		}
	}
	return w.resetAgentIndex(ctx, index, cmp.Or(r.StandIn, r.Commit))
}

func (w *Worktree) resetAgentIndex(ctx context.Context, index, commit string) error {
	_, err := w.git.Run(ctx, git.OnIndex(w.gitDir, index, "read-tree", "--reset", "-i", commit))
	return err
}

// makeEmptyFolders keeps git from taking the submodules that are left empty for deleted.
func (w *Worktree) makeEmptyFolders(repositories []agentgit.Repository) error {
	return w.withFiles(func(f safefs.Dir) error {
		for _, r := range repositories {
			for _, s := range r.Submodules {
				if err := f.MakeFolder(path.Join(r.Dir, s.Path)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// shareExcludes keeps what is not the agents' work out of their `git status`.
func (w *Worktree) shareExcludes() error {
	base, shape, layoutErr := w.currentLayout()
	known, noteErr := note.Read[leftovers](w.gitDir, leftoversNote)
	everywhere, readErr := os.ReadFile(w.excludeFile())
	if err := errors.Join(layoutErr, noteErr, readErr); err != nil {
		return err
	}
	for _, repository := range agentgit.Repositories(base, shape) {
		patterns := slices.Clone(everywhere)
		for _, name := range known.Loose {
			patterns = fmt.Appendf(patterns, "/%s\n", git.PatternEscaper.Replace(name))
		}
		for _, name := range known.in(repository.Dir).outline() {
			patterns = fmt.Appendf(patterns, "/%s\n", git.PatternEscaper.Replace(name))
		}
		if err := w.writeExcludes(repository, patterns); err != nil {
			return err
		}
	}
	return nil
}

// writeExcludes does nothing if the agents have done away with the git directory.
func (w *Worktree) writeExcludes(r agentgit.Repository, patterns []byte) error {
	return w.withFiles(func(f safefs.Dir) error {
		if !f.IsFolder(r.GitDir) {
			return nil
		}
		return w.placeFile(r.GitDir+"/info/exclude", patterns)
	})
}
