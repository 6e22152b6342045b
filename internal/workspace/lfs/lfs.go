// Package lfs reads and writes the stores and pointers of Git LFS, and runs git-lfs against its servers.
package lfs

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

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/lazyregexp"
	"github.com/openswarm/openswarm/internal/proc"
)

var addedObject = lazyregexp.New(`(?m)^\+oid sha256:([0-9a-f]{64})$`)

// UnpushedObjects lists the objects in store that come with the user's own commits, up to
// base, which origin is not known to have. The branch takes these commits along.
func UnpushedObjects(
	ctx context.Context, runner *git.Runner, checkout git.Checkout, store Store, base string,
) (objects []string, err error) {
	patches, err := runner.InCheckout(ctx, checkout.Path, "log", "--ignore-missing", "--format=", "--patch",
		"--no-color", "--no-textconv", "--no-ext-diff",
		"-G^oid sha256:", base, "--not", "--remotes=origin")
	for _, match := range addedObject().FindAllStringSubmatch(patches, -1) {
		if _, err := os.Stat(store.Path(match[1])); err == nil {
			objects = append(objects, match[1])
		}
	}
	return objects, err
}

// PointerFormat is what Git LFS commits in place of a file. It names an object, which is the SHA-256 of the content.
const PointerFormat = "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n"

// PointerPattern matches the content of a pointer, and captures the object that it names.
var PointerPattern = regexp.MustCompile(
	`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*$`)

// Store is a folder in which Git LFS keeps objects.
type Store string

// StoreOf returns the store in a git directory of ours.
func StoreOf(gitDir string) Store { return Store(filepath.Join(gitDir, "lfs")) }

// Path returns where the store keeps an object.
func (s Store) Path(object string) string {
	return filepath.Join(string(s), "objects", object[:2], object[2:4], object)
}

// Add stores what write writes. An object appears whole, or not at all.
func (s Store) Add(write func(io.Writer) error) (object string, size int64, err error) {
	if err := os.MkdirAll(filepath.Join(string(s), "tmp"), 0o750); err != nil {
		return "", 0, err
	}
	file, err := os.CreateTemp(filepath.Join(string(s), "tmp"), "openswarm-")
	if err != nil {
		return "", 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	hash := sha256.New()
	if err := write(io.MultiWriter(file, hash)); err != nil {
		return "", 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", 0, err
	}
	if err := file.Sync(); err != nil {
		return "", 0, err
	}
	object = hex.EncodeToString(hash.Sum(nil))
	if err := os.MkdirAll(filepath.Dir(s.Path(object)), 0o750); err != nil {
		return object, size, err
	}
	return object, size, os.Rename(file.Name(), s.Path(object))
}

// CopyFrom copies objects from another store.
func (s Store) CopyFrom(other Store, objects []string) error {
	for _, object := range objects {
		file, err := os.Open(other.Path(object))
		if err != nil {
			return err
		}
		_, _, err = s.Add(func(to io.Writer) error {
			_, err := file.WriteTo(to)
			return err
		})
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// UsersStore returns the store of one of the user's clones.
func UsersStore(ctx context.Context, runner *git.Runner, clone string) (Store, error) {
	store, err := runner.InCheckout(ctx, clone, "config", "--default=lfs", "lfs.storage")
	if err != nil || filepath.IsAbs(store) {
		return Store(store), err
	}
	gitDir, err := runner.InCheckout(ctx, clone, "rev-parse", "--git-common-dir")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(clone, gitDir)
	}
	return Store(filepath.Join(gitDir, store)), err
}

// Require returns an error unless git-lfs is installed. The error names file, which is one that needs the program.
func Require(file string) error {
	if _, err := proc.Find(proc.Spec{Argv: []string{"git-lfs"}}); err != nil {
		return &git.RefusedError{
			Reason: fmt.Sprintf("%q is kept in Git LFS, "+"but git-lfs is not on OpenSwarm's PATH; install it", file),
		}
	}
	return nil
}

// IsMentioned reports whether a .gitattributes among entries sends anything to Git LFS.
func IsMentioned(
	ctx context.Context, runner *git.Runner, gitDir string, entries []guard.File,
) (mentioned bool, err error) {
	attributes := slices.DeleteFunc(slices.Clone(entries), func(entry guard.File) bool {
		return !git.IsAttributes(entry)
	})
	err = runner.ReadFiles(ctx, gitDir, attributes, func(file guard.File) error {
		mentioned = mentioned || bytes.Contains(file.Content, []byte("filter=lfs"))
		return nil
	})
	return mentioned, err
}

// Split divides files into those that the attributes in tree send to Git LFS, and the others.
func Split(
	ctx context.Context, runner *git.Runner, gitDir, tree string, all []guard.File,
) (tracked, others []guard.File, err error) {
	index, err := runner.LoadTree(ctx, gitDir, tree)
	if err != nil {
		return nil, nil, err
	}
	var paths strings.Builder
	for _, file := range all {
		paths.WriteString(file.Path + "\x00")
	}
	check := git.OnIndex(gitDir, index, "check-attr", "--cached", "-z", "--stdin", "filter")
	check.Stdin = paths.String()
	answers, err := runner.Run(ctx, check)
	if err != nil {
		return nil, nil, err
	}
	// Each answer has three fields: the path, the attribute and its value.
	fields := strings.Split(answers, "\x00")
	for i, file := range all {
		if git.IsRegular(file) && fields[3*i+2] == "lfs" {
			tracked = append(tracked, file)
		} else {
			others = append(others, file)
		}
	}
	return tracked, others, nil
}

// NamesServer reports whether a setting says where a repository's objects are.
func NamesServer(setting string) bool {
	name, _, _ := strings.Cut(setting, "\n")
	return slices.Contains([]string{"lfs.url", "lfs.pushurl", "remote.origin.lfsurl", "remote.origin.lfspushurl"}, name)
}

// RunAtServer runs git-lfs on the store in gitDir, with at as the remote "origin" and with the .lfsconfig of commit.
func RunAtServer(ctx context.Context, runner *git.Runner, gitDir, commit string, at git.Remote, args ...string) error {
	committed, err := runner.ReadConfig(ctx, gitDir, commit, ".lfsconfig")
	if err != nil {
		return err
	}
	at.Settings = slices.Concat(
		slices.DeleteFunc(committed, func(setting string) bool { return !NamesServer(setting) }), at.Settings,
		[]string{"remote.origin.url\n" + at.Address, "lfs.forceprogress", "lfs.fetchrecentalways\nfalse"},
	)
	_, err = runner.AtRemote(ctx, gitDir, at, append([]string{"lfs"}, args...)...)
	return err
}
