package publish

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/workspace/lfs"
)

// objectsPerPush keeps a command line short.
const objectsPerPush = 1000

// sendLFS sends the Git LFS objects that a branch is about to need to the branch's destination.
func (p Publisher) sendLFS(ctx context.Context, req Request, f folded) error {
	if !f.usesLFS {
		return nil
	}
	ours := lfs.StoreOf(p.GitDir)
	theirs, err := lfs.UsersStore(ctx, p.Git, req.Checkout.Path)
	if err != nil {
		return err
	}
	if !req.ToOrigin {
		return theirs.CopyFrom(ours, f.objects)
	}
	unpushed, err := lfs.UnpushedObjects(ctx, p.Git, req.Checkout, theirs, req.Parent)
	if err != nil {
		return err
	}
	if err := ours.CopyFrom(theirs, unpushed); err != nil {
		return err
	}
	for objects := range slices.Chunk(slices.Concat(f.objects, unpushed), objectsPerPush) {
		push := append([]string{"push", "--object-id", "origin"}, objects...)
		if err := lfs.RunAtServer(ctx, p.Git, p.GitDir, req.Parent, req.Checkout.PushRemote(req.Token),
			push...); err != nil {
			return err
		}
	}
	return nil
}
