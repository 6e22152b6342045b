package projectcopy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
)

// maxChangedBytes bounds the uncommitted files of one repository.
const maxChangedBytes = 1 << 30

// change is a path that the checkout has otherwise than its index. info is nil if nothing is there.
type change struct {
	name string
	info fs.FileInfo
}

// copyChangedFiles brings the copy's files from how the index has them to how the checkout has them.
func (c Copier) copyChangedFiles(ctx context.Context, checkout, dir string) error {
	listing, err := c.Git.InCheckout(ctx, checkout, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	return safefs.With(checkout, checkout, func(from safefs.Dir) error {
		changes, size := findChanges(from, git.SplitNUL(listing))
		if size > maxChangedBytes {
			return &git.RefusedError{Reason: fmt.Sprintf(
				"the uncommitted files in %s are over the limit of %d GiB; have git ignore the large ones",
				checkout, maxChangedBytes>>30)}
		}
		return safefs.With(dir, dir, func(to safefs.Dir) error { return c.applyChanges(ctx, from, to, changes) })
	})
}

// findChanges looks at the named paths, and adds up their sizes. It follows no link, and leaves out any repository
// that lies among the files untracked.
func findChanges(checkout safefs.Dir, names []string) (changes []change, size int64) {
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			continue
		}
		found := change{name: name}
		if info, err := checkout.Lstat(name); err == nil && checkout.IsFolder(path.Dir(name)) {
			found.info = info
			size += info.Size()
		}
		changes = append(changes, found)
	}
	return changes, size
}

func (c Copier) applyChanges(ctx context.Context, from, to safefs.Dir, changes []change) error {
	for _, changed := range changes {
		if err := errors.Join(context.Cause(ctx), c.applyChange(from, to, changed)); err != nil {
			return err
		}
	}
	return nil
}

func (c Copier) applyChange(from, to safefs.Dir, changed change) error {
	name, info := changed.name, changed.info
	if info == nil {
		return to.Delete(name)
	}
	if info.IsDir() { // it is a submodule, or a folder in the place of a file
		return to.MakeFolder(name)
	}
	if err := to.MakeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := to.Delete(name); err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		return c.copyFile(from, to, name, info.Mode().Perm())
	}
	if info.Mode().Type() != fs.ModeSymlink { // it is a pipe or a socket
		return nil
	}
	target, err := from.Readlink(name)
	if err != nil {
		return err
	}
	return to.Symlink(target, name)
}

func (c Copier) copyFile(from, to safefs.Dir, name string, mode fs.FileMode) error {
	original, err := from.Open(name)
	if errors.Is(err, fs.ErrNotExist) { // the user is at work there
		return nil
	}
	if err != nil {
		return &git.RefusedError{
			Reason: fmt.Sprintf("cannot read a file in %s: %v; make it readable, or have git ignore it", from.Name(), err),
		}
	}
	defer original.Close()
	copied, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	redacted := c.Secrets.Stream(copied)
	_, err = io.Copy(redacted, original)
	return errors.Join(err, redacted.Close(), copied.Close())
}
