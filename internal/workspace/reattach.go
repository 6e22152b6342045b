package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/agentgit"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// mirrorNote has the ID of the mirror whose objects the worktree borrows.
const mirrorNote = "mirror.json"

// HasLostMirror reports whether the mirror from which the worktree borrows has been deleted or replaced.
func (w *Worktree) HasLostMirror() bool {
	borrowed, _ := note.Read[string](w.gitDir, mirrorNote) // Reattach writes a damaged note anew
	return borrowed == "" || borrowed != w.mirror.ID()
}

// Base returns the base on which the worktree stands.
func (w *Worktree) Base() (mirror.Base, error) { return note.Read[mirror.Base](w.gitDir, baseNote) }

// Reattach has the worktree borrow from a new mirror, into which the caller has fetched its base. What only the old
// mirror had of the work is stored again from the files. Its error may be [mirror.ErrBaseLost].
func (w *Worktree) Reattach(ctx context.Context) error {
	base, shape, err := w.currentLayout()
	if err != nil {
		return err
	}
	if !w.mirror.Has(ctx, base.Commit, base.Tree) {
		return mirror.ErrBaseLost
	}
	if w.HasFiles() && !w.mirror.LendsTo(w.gitDir) {
		if err := w.lendToAgents(agentgit.Repositories(base, shape)); err != nil {
			return err
		}
	}
	if err := w.mirror.LendObjects(w.gitDir, w.gitDir); err != nil {
		return err
	}
	if err := w.storeMissingFiles(ctx); err != nil {
		return err
	}
	return note.Write(w.gitDir, mirrorNote, w.mirror.ID())
}

// lendToAgents points the agents' git directories to a mirror that is in another folder than the last.
func (w *Worktree) lendToAgents(repositories []agentgit.Repository) error {
	return w.withFiles(func(f safefs.Dir) error {
		for _, r := range repositories {
			if !f.IsFolder(r.GitDir) {
				continue
			}
			borrowed := filepath.Join(w.mirror.Dir, "objects") + "\n"
			if err := w.placeFile(r.GitDir+"/objects/info/alternates", []byte(borrowed)); err != nil {
				return err
			}
		}
		return nil
	})
}

// storeMissingFiles stores each file in our index whose content git lacks. Git does not store what a mirror has,
// such as a file that was put back as it once was.
func (w *Worktree) storeMissingFiles(ctx context.Context) error {
	missing, err := w.missingFiles(ctx)
	switch {
	case err != nil:
		return err
	case len(missing) > 0 && !w.HasFiles():
		return mirror.ErrBaseLost
	case !w.HasFiles():
		return nil
	}
	if _, err := w.scan(); err != nil {
		return err
	}
	if err := w.updateIndex(ctx, missing, "--force-remove"); err != nil {
		return err
	}
	err = w.withFiles(func(f safefs.Dir) error {
		return w.storeFiles(ctx, f, slices.DeleteFunc(missing, func(name string) bool { return !f.ReadyToStore(name) }))
	})
	if err != nil {
		return err
	}
	_, err = w.run(ctx, "write-tree") // the same goes for folders
	return err
}

func (w *Worktree) missingFiles(ctx context.Context) (missing []string, err error) {
	listing, err := w.git.Run(ctx, git.OnIndex(w.gitDir, filepath.Join(w.gitDir, "index"), "ls-files", "-z", "--stage"))
	if err != nil || listing == "" {
		return nil, err
	}
	var names, ids []string
	for _, entry := range git.SplitNUL(listing) {
		staged, name, _ := strings.Cut(entry, "\t") // "MODE ID STAGE", and the path
		names, ids = append(names, name), append(ids, strings.Fields(staged)[1])
	}
	check := w.objects("cat-file", "--batch-check", "--buffer")
	check.Stdin = strings.Join(ids, "\n") + "\n"
	answers, err := w.git.Run(ctx, check)
	if err != nil {
		return nil, err
	}
	for i, answer := range strings.Split(answers, "\n") {
		if strings.HasSuffix(answer, " missing") {
			missing = append(missing, names[i])
		}
	}
	return missing, nil
}

// ShareAgain puts what [Worktree.Join] has added to a shared branch into a new mirror, which must have the earlier
// part of that branch.
func (w *Worktree) ShareAgain(ctx context.Context) error {
	made, err := note.Read[created](w.taskDir, createdNote)
	if err != nil || len(made.Shared) == 0 {
		return err
	}
	_, shape, err := w.currentLayout()
	if err != nil {
		return err
	}
	if err := w.mirror.LendObjects(w.gitDir, w.gitDir); err != nil {
		return err
	}
	shape.StandIn = ""
	return w.share(ctx, made.Shared[0], shape)
}
