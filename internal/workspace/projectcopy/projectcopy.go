// Package projectcopy makes a copy of a project for an agent to read and build in.
//
// A copy is a repository by itself. It borrows no objects and has no remote, hook, stash or setting of the user's, so
// nothing that an agent does there reaches the original. Git only reads the user's checkout.
package projectcopy

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
)

const allTags = "+refs/tags/*:refs/tags/*"

// Copier makes copies. Each goes to a folder that must not exist yet, and in which no agent may write meanwhile.
type Copier struct {
	Git *git.Runner
	// Secrets are redacted from the files that are not committed.
	Secrets *redact.Secrets
}

// FromOrigin copies a project that has only an address, with its base branch checked out.
func (c Copier) FromOrigin(ctx context.Context, start mirror.Start, dir string) error {
	if err := git.InitDir(gitDirOf(dir), false); err != nil {
		return err
	}
	branch, err := mirror.FindBranch(ctx, c.Git, gitDirOf(dir), start)
	if err != nil {
		return err
	}
	err = c.Git.Fetch(ctx, gitDirOf(dir), start.Origin(), nil, "+refs/heads/*:refs/remotes/origin/*", allTags)
	if err != nil {
		return err
	}
	return c.run(ctx, dir, "", "checkout", "--quiet", "-B", branch, "refs/remotes/origin/"+branch)
}

// FromCheckout copies a user's checkout as it stands: its history and branches, what is staged, the changed and new
// files that git does not ignore, and the submodules that are checked out.
func (c Copier) FromCheckout(ctx context.Context, checkout, dir string) error {
	if err := c.copyHistory(ctx, checkout, dir); err != nil {
		return err
	}
	if err := c.copyIndex(ctx, checkout, dir); err != nil {
		return err
	}
	// The files come from git wherever they can. What a filter has decrypted, or the user has hidden from git with
	// skip-worktree, then stays behind.
	if err := c.run(ctx, dir, "", "checkout-index", "--all", "--index"); err != nil {
		return err
	}
	if err := c.copySubmodules(ctx, checkout, dir); err != nil {
		return err
	}
	return c.copyChangedFiles(ctx, checkout, dir)
}

func gitDirOf(dir string) string { return filepath.Join(dir, ".git") }

// run runs git in a copy, without the user's config.
func (c Copier) run(ctx context.Context, dir, stdin string, args ...string) error {
	_, err := c.Git.Run(ctx, git.Command{
		Dir: dir, Options: []string{"--git-dir", gitDirOf(dir), "--work-tree", dir}, Args: args, Stdin: stdin,
	})
	return err
}

// copyHistory fetches the checkout's branches and tags, and points HEAD where the checkout has it.
func (c Copier) copyHistory(ctx context.Context, checkout, dir string) error {
	settings, err := c.Git.Inspect(ctx, checkout)
	if err != nil {
		return err
	}
	head, err := c.Git.Head(ctx, checkout)
	if err != nil {
		return err
	}
	branch, err := c.Git.InCheckout(ctx, checkout, "branch", "--show-current")
	if err != nil {
		return err
	}
	if err := git.InitDir(gitDirOf(dir), false); err != nil {
		return err
	}
	options := []string{"--update-head-ok"}
	refspecs := []string{head.Commit, "+refs/heads/*:refs/heads/*", "+refs/remotes/*:refs/remotes/*", allTags}
	if settings.Partial { // it lacks the content of older commits
		options, refspecs = []string{"--depth=1", "--no-tags"}, refspecs[:1]
	}
	if err := c.Git.Fetch(ctx, gitDirOf(dir), git.Remote{Address: checkout}, options, refspecs...); err != nil {
		return err
	}
	if branch == "" {
		return c.run(ctx, dir, "", "update-ref", "--no-deref", "HEAD", head.Commit)
	}
	if err := c.run(ctx, dir, "", "symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
		return err
	}
	return c.run(ctx, dir, "", "update-ref", "HEAD", head.Commit)
}

// copyIndex stages what the checkout has staged. A file with conflicts stays as HEAD has it.
func (c Copier) copyIndex(ctx context.Context, checkout, dir string) error {
	if err := c.run(ctx, dir, "", "read-tree", "HEAD"); err != nil {
		return err
	}
	staged, err := c.Git.InCheckout(ctx, checkout, "diff-index", "--cached", "--patch", "--binary", "--diff-filter=u",
		"--ita-invisible-in-index", "HEAD", "--")
	if err != nil || staged == "" {
		return err
	}
	return c.run(ctx, dir, staged+"\n", "apply", "--cached", "--whitespace=nowarn")
}

func (c Copier) copySubmodules(ctx context.Context, checkout, dir string) error {
	const submoduleMode = "160000 "
	index, err := c.Git.InCheckout(ctx, dir, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range git.SplitNUL(index) {
		if !strings.HasPrefix(entry, submoduleMode) {
			continue
		}
		_, name, _ := strings.Cut(entry, "\t")
		submodule := filepath.Join(checkout, name)
		if _, err := os.Lstat(gitDirOf(submodule)); err != nil {
			continue // it is not checked out
		}
		if err := c.FromCheckout(ctx, submodule, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
