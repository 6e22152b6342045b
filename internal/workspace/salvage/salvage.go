// Package salvage saves work that is about to be removed or replaced, as branches of a bare repository for each task.
// That repository lies outside the task's folder and borrows only from the mirror, so retention never takes it.
package salvage

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/agentgit"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

const maxSalvageNameLength = 100

var notInSalvageName = lazyregexp.New(`[^\w-]+`)

// Saved is what one call of [Source.Save] has saved. It leaves out what was saved before.
type Saved struct {
	// Files says that the working files were saved, with any commits that were checked out.
	Files bool
	Refs  []agentgit.Ref
}

// Source is a worktree whose work may have to be saved.
type Source struct {
	Git *git.Runner
	// Files is the worktree's folder, and Repositories are the agents' git directories in it.
	Files        safefs.Dir
	Repositories []agentgit.Repository
	// GitDir has the worktree's snapshots, and Mirror its bases.
	GitDir string
	Mirror *mirror.Mirror
	// TempDir is a folder for temporary git directories, which no agent can write.
	TempDir string
	// Archive is the bare repository that takes the saved work.
	Archive string
}

// Save puts the refs into the archive, and also filesCommit unless that is "". It is safe to repeat.
func (s Source) Save(ctx context.Context, filesCommit string) (Saved, error) {
	history, err := s.readHistory(ctx)
	if err != nil {
		return Saved{}, err
	}
	defer history.remove()

	branches := map[string]string{}
	add := func(name, commit string) (isNew bool) {
		name = strings.Trim(notInSalvageName().ReplaceAllString(name, "-"), "-")
		name = fmt.Sprintf("%.*s-%.8s", maxSalvageNameLength, cmp.Or(name, "branch"), commit)
		if _, err := os.Stat(filepath.Join(s.Archive, "refs", "heads", name)); err == nil {
			return false
		}
		branches[name] = commit
		return true
	}
	var saved Saved
	if filesCommit != "" {
		saved.Files = add("files", filesCommit)
		for _, head := range history.heads {
			add(path.Join(head.Submodule, "commits"), head.Commit)
		}
	}
	for _, ref := range history.others {
		name := ref.Name
		if ref.Kind == agentgit.RefStash {
			name = "stash" // its number changes with each new entry
		}
		if add(ref.Submodule+"/"+name, ref.Commit) {
			saved.Refs = append(saved.Refs, ref)
		}
	}
	return saved, s.storeSalvage(ctx, cmp.Or(history.gitDir, s.GitDir), branches)
}

// UnpublishedRefs returns the refs with commits that exist only in the agents' .git, and are not checked out.
func (s Source) UnpublishedRefs(ctx context.Context) ([]agentgit.Ref, error) {
	history, err := s.readHistory(ctx)
	history.remove()
	return history.others, err
}

// storeSalvage copies commits from the git directory from, under the branch names that are their keys.
func (s Source) storeSalvage(ctx context.Context, from string, branches map[string]string) error {
	if len(branches) == 0 {
		return nil
	}
	dir := s.Archive
	if err := git.InitDir(dir, true); err != nil {
		return err
	}
	if err := s.Mirror.LendObjects(dir, dir); err != nil {
		return err
	}
	packs := filepath.Join(dir, "objects", "pack")
	if err := os.MkdirAll(packs, 0o700); err != nil {
		return err
	}

	pack := git.OnObjects(from, "pack-objects", "--revs", "--quiet", packs+"/pack")
	update := git.OnObjects(dir, "update-ref", "--stdin")
	for _, repository := range s.Repositories {
		pack.Stdin += "^" + repository.Commit + "\n"
	}
	for name, commit := range branches {
		pack.Stdin += commit + "\n"
		update.Stdin += fmt.Sprintf("update refs/heads/%s %s\n", name, commit)
		staleLock := filepath.Join(dir, "refs", "heads", name+".lock") // a kill may have left it
		if err := os.RemoveAll(staleLock); err != nil {
			return err
		}
	}
	// The worktree goes next, so these must be on the disk.
	durable := []string{"-c", "core.fsync=pack,pack-metadata,reference", "-c", "core.fsyncMethod=fsync"}
	for _, in := range []git.Command{pack, update} {
		in.Options = append(in.Options, durable...)
		if _, err := s.Git.Run(ctx, in); err != nil {
			return err
		}
	}
	return nil
}
