package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/proc"
)

// pointerFormat is what Git LFS commits in place of a file. It names an object, which is the SHA-256 of the content.
const pointerFormat = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"

var pointerPattern = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*$`)

// lfsStore is a folder in which Git LFS keeps objects.
type lfsStore string

func ownLFSStore(gitDir string) lfsStore { return lfsStore(filepath.Join(gitDir, "lfs")) }

func (s lfsStore) path(object string) string {
	return filepath.Join(string(s), "objects", object[:2], object[2:4], object)
}

// add stores what write writes. An object appears whole, or not at all.
func (s lfsStore) add(write func(io.Writer) error) (object string, size int64, err error) {
	if err := os.MkdirAll(filepath.Join(string(s), "tmp"), 0o750); err != nil {
		return "", 0, err
	}
	file, err := os.CreateTemp(filepath.Join(string(s), "tmp"), "openswarm-")
	if err != nil {
		return "", 0, err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	writeErr := write(io.MultiWriter(file, hash))
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(writeErr, seekErr, file.Sync(), file.Close()); err != nil {
		return "", 0, err
	}
	object = hex.EncodeToString(hash.Sum(nil))
	return object, size, errors.Join(os.MkdirAll(filepath.Dir(s.path(object)), 0o750), os.Rename(file.Name(), s.path(object)))
}

func (s lfsStore) copyFrom(other lfsStore, objects []string) error {
	for _, object := range objects {
		file, err := os.Open(other.path(object))
		if err != nil {
			return err
		}
		_, _, err = s.add(func(to io.Writer) error {
			_, err := file.WriteTo(to)
			return err
		})
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// usersLFSStore returns the store of one of the user's clones.
func (m *Manager) usersLFSStore(ctx context.Context, clone string) (lfsStore, error) {
	store, err := m.inCheckout(ctx, clone, "config", "--default=lfs", "lfs.storage")
	if err != nil || filepath.IsAbs(store) {
		return lfsStore(store), err
	}
	gitDir, err := m.inCheckout(ctx, clone, "rev-parse", "--git-common-dir")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(clone, gitDir)
	}
	return lfsStore(filepath.Join(gitDir, store)), err
}

// needLFS refuses to go on without the program. file is one that needs it.
func needLFS(file string) error {
	if _, err := proc.Find(proc.Spec{Argv: []string{"git-lfs"}}); err != nil {
		return &RefusedError{Reason: fmt.Sprintf("%q is kept in Git LFS, but git-lfs is not on OpenSwarm's PATH; install it", file)}
	}
	return nil
}

// mentionLFS reports whether a .gitattributes among entries sends anything to Git LFS.
func (m *Manager) mentionLFS(ctx context.Context, gitDir string, entries []guard.File) (mentioned bool, err error) {
	attributes := slices.DeleteFunc(slices.Clone(entries), func(entry guard.File) bool { return !isAttributes(entry) })
	err = m.readFiles(ctx, gitDir, attributes, func(file guard.File) error {
		mentioned = mentioned || bytes.Contains(file.Content, []byte("filter=lfs"))
		return nil
	})
	return mentioned, err
}

// splitByLFS parts files into those that the attributes in tree send to Git LFS, and the others.
func (m *Manager) splitByLFS(ctx context.Context, gitDir, tree string, all []guard.File) (tracked, others []guard.File, err error) {
	index, err := m.loadTree(ctx, gitDir, tree)
	if err != nil {
		return nil, nil, err
	}
	var paths strings.Builder
	for _, file := range all {
		paths.WriteString(file.Path + "\x00")
	}
	check := onIndex(gitDir, index, "check-attr", "--cached", "-z", "--stdin", "filter")
	check.stdin = paths.String()
	answers, err := m.git(ctx, check)
	if err != nil {
		return nil, nil, err
	}
	// Each answer has three fields: the path, the attribute and its value.
	fields := strings.Split(answers, "\x00")
	for i, file := range all {
		if isRegular(file) && fields[3*i+2] == "lfs" {
			tracked = append(tracked, file)
		} else {
			others = append(others, file)
		}
	}
	return tracked, others, nil
}

// namesLFSServer reports whether a setting says where a repository's objects are.
func namesLFSServer(setting string) bool {
	name, _, _ := strings.Cut(setting, "\n")
	return slices.Contains([]string{"lfs.url", "lfs.pushurl", "remote.origin.lfsurl", "remote.origin.lfspushurl"}, name)
}

// atLFSServer runs git-lfs on the store in gitDir. To it, at is "origin", and the .lfsconfig of commit applies.
func (m *Manager) atLFSServer(ctx context.Context, gitDir, commit string, at remote, args ...string) error {
	committed, err := m.readSettings(ctx, gitDir, commit, ".lfsconfig")
	if err != nil {
		return err
	}
	at.settings = slices.Concat(
		slices.DeleteFunc(committed, func(setting string) bool { return !namesLFSServer(setting) }), at.settings,
		[]string{"remote.origin.url\n" + at.address, "lfs.forceprogress", "lfs.fetchrecentalways\nfalse"},
	)
	_, err = m.atRemote(ctx, gitDir, at, append([]string{"lfs"}, args...)...)
	return err
}
