package workspace

import (
	"context"
	"os"
	"regexp"
	"slices"
)

// objectsPerPush keeps a command line short.
const objectsPerPush = 1000

// sendLFS brings the objects that a branch is about to need to where it goes.
func (w *Worktree) sendLFS(ctx context.Context, p Push, f folded) error {
	if !f.usesLFS {
		return nil
	}
	ours := ownLFSStore(w.gitDir)
	theirs, err := w.manager.usersLFSStore(ctx, p.Checkout.Path)
	if err != nil {
		return err
	}
	if !p.ToOrigin {
		return theirs.copyFrom(ours, f.objects)
	}
	unpushed, err := w.manager.unpushedObjects(ctx, p.Checkout, theirs, p.Parent)
	if err != nil {
		return err
	}
	if err := ours.copyFrom(theirs, unpushed); err != nil {
		return err
	}
	for objects := range slices.Chunk(slices.Concat(f.objects, unpushed), objectsPerPush) {
		push := append([]string{"push", "--object-id", "origin"}, objects...)
		if err := w.manager.atLFSServer(ctx, w.gitDir, p.Parent, p.Checkout.origin(p.Checkout.pushURL, p.Token), push...); err != nil {
			return err
		}
	}
	return nil
}

var addedObject = regexp.MustCompile(`(?m)^\+oid sha256:([0-9a-f]{64})$`)

// unpushedObjects lists those in store that come with the user's own commits, up to
// base, which origin is not known to have. The branch takes these commits along.
func (m *Manager) unpushedObjects(ctx context.Context, checkout Checkout, store lfsStore, base string) (objects []string, err error) {
	patches, err := m.inCheckout(ctx, checkout.Path, "log", "--ignore-missing", "--format=", "--patch", "--no-color", "--no-textconv", "--no-ext-diff",
		"-G^oid sha256:", base, "--not", "--remotes=origin")
	for _, match := range addedObject.FindAllStringSubmatch(patches, -1) {
		if _, err := os.Stat(store.path(match[1])); err == nil {
			objects = append(objects, match[1])
		}
	}
	return objects, err
}
