package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxOutlinedFiles bounds the patterns for one folder in the agents' exclude
// file, since git holds every path against each of them.
const maxOutlinedFiles = 1000

// dependencyFolders hold what a package manager installs or a compiler caches.
var dependencyFolders = []string{"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".venv", "venv", "vendor", "target"}

// bytecodeFolder is no dependency: Python takes an entry for current if its source has the same size
// and was written in the same second, as one of another tree may well be.
const bytecodeFolder = "__pycache__"

// leftovers are what the project's settings, and no agent, have put into the worktree.
type leftovers struct {
	// SetUp says that a setup command has run to its end on these files.
	SetUp bool `json:"setUp,omitempty"`
	// Files are those of setup that git does not ignore.
	Files map[string]fingerprint `json:"files,omitempty"`
	// Ignored has all that git ignored once setup had run.
	Ignored []string `json:"ignored,omitempty"`
	// Copied are the files and folders that came from the user's checkout.
	Copied []string `json:"copied,omitempty"`
	// Loose has the name of each [LooseFile].
	Loose []string `json:"loose,omitempty"`
}

// fingerprint tells whether a regular file has changed. It is zero for anything else.
type fingerprint struct {
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"modified,omitempty"`
	Digest   string `json:"digest,omitempty"`
}

// fingerprint reads the file only if it looks different from before.
func (f files) fingerprint(name string, before fingerprint) fingerprint {
	info, err := f.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return fingerprint{}
	}
	now := fingerprint{Size: info.Size(), Modified: info.ModTime().UnixNano(), Digest: before.Digest}
	if now == before {
		return now
	}
	file, err := f.Open(name)
	if err != nil {
		return fingerprint{}
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); errors.Join(err, file.Close()) != nil {
		return fingerprint{}
	}
	now.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return now
}

// cover reports whether a file that is not in our index stays out of snapshots.
// One of setup's does until an agent changes it, and so makes it part of its work.
func (l leftovers) cover(f files, name string) bool {
	if slices.ContainsFunc(slices.Concat(l.Copied, l.Loose), func(kept string) bool { return within(kept, name) }) {
		return true
	}
	before, known := l.Files[name]
	return known && f.fingerprint(name, before).Digest == before.Digest
}

// in returns the leftovers in a folder, by their paths from there. The top is "".
func (l leftovers) in(dir string) leftovers {
	prefix, inside := strings.TrimPrefix(dir+"/", "/"), leftovers{Files: map[string]fingerprint{}}
	for name, content := range l.Files {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			inside.Files[name] = content
		}
	}
	for _, name := range l.Copied {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			inside.Copied = append(inside.Copied, name)
		}
	}
	return inside
}

// outline names the leftovers, with a folder at the top in place of its files if they are many.
func (l leftovers) outline() []string {
	byFolder := map[string][]string{}
	for name := range l.Files {
		top, _, _ := strings.Cut(name, "/")
		byFolder[top] = append(byFolder[top], name)
	}
	names := slices.Clone(l.Copied)
	for top, inside := range byFolder {
		if len(inside) > maxOutlinedFiles {
			inside = []string{top}
		}
		names = append(names, inside...)
	}
	slices.Sort(names)
	return names
}

// NeedsSetup reports whether no setup command has run since the files were checked out.
func (w *Worktree) NeedsSetup() bool {
	known, _ := readNote[leftovers](w.gitDir, leftoversNote) // the next snapshot reports a damaged one
	return !known.SetUp
}

func (w *Worktree) changeLeftovers(change func(*leftovers) error) error {
	known, err := readNote[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return err
	}
	if err := change(&known); err != nil {
		return err
	}
	return writeNote(w.gitDir, leftoversNote, known)
}

// adoptNewFiles takes all that is not in our index for setup's.
func (w *Worktree) adoptNewFiles(ctx context.Context) error {
	err := w.changeLeftovers(func(known *leftovers) error {
		listing, err := w.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		all := map[string]fingerprint{}
		for _, name := range splitNUL(listing) {
			all[path.Clean(name)] = fingerprint{}
		}
		maps.Copy(all, known.Files)
		known.Files = all
		known.Ignored, err = w.ignoredFiles(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return w.shareExcludes()
}

// refreshLeftovers keeps what a command has done to setup's files from passing for an agent's work.
func (w *Worktree) refreshLeftovers() error {
	known, err := readNote[leftovers](w.gitDir, leftoversNote)
	if err != nil || len(known.Files) == 0 {
		return err
	}
	return w.withFiles(func(f files) error {
		for name, before := range known.Files {
			known.Files[name] = f.fingerprint(name, before)
		}
		return writeNote(w.gitDir, leftoversNote, known)
	})
}

// ignoredFiles names a folder in place of its files where all of them are ignored.
func (w *Worktree) ignoredFiles(ctx context.Context) ([]string, error) {
	listing, err := w.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitNUL(listing), err
}

// strayFiles lists the ignored files that are neither leftovers nor dependencies.
func (w *Worktree) strayFiles(ctx context.Context) ([]string, error) {
	ignored, listErr := w.ignoredFiles(ctx)
	known, noteErr := readNote[leftovers](w.gitDir, leftoversNote)
	dependencies := slices.DeleteFunc(slices.Clone(ignored), func(entry string) bool { return !slices.Contains(dependencyFolders, path.Base(entry)) })

	kept, holdsKept := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Concat(known.Ignored, known.Copied, slices.Collect(maps.Keys(known.Files)), dependencies) {
		kept[path.Clean(name)] = true
		for dir := path.Clean(name); dir != "."; dir = path.Dir(dir) {
			holdsKept[dir] = true
		}
	}
	return slices.DeleteFunc(ignored, func(entry string) bool {
		for dir := path.Clean(entry); dir != "."; dir = path.Dir(dir) {
			if kept[dir] {
				return true
			}
		}
		return holdsKept[path.Clean(entry)]
	}), errors.Join(listErr, noteErr)
}

// within reports whether name is outer, or is in that folder.
func within(outer, name string) bool { return strings.HasPrefix(name+"/", outer+"/") }
