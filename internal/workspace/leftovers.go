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

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/safefs"
	"github.com/openswarm/openswarm/internal/workspace/note"
)

// maxOutlinedFiles bounds the patterns for one folder in the agents' exclude
// file, since git holds every path against each of them.
const maxOutlinedFiles = 1000

// leftovers are what the project's settings, and no agent, have put into the worktree.
type leftovers struct {
	setupState
	// Files are the files from setup that git does not ignore.
	Files map[string]fingerprint `json:"files,omitempty"`
	// Generated are the files from setup that git ignores, and that could pass for an agent's source files.
	Generated []string `json:"generated,omitempty"`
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

// fingerprintOf reads the file only if it looks different from before.
func fingerprintOf(f safefs.Dir, name string, before fingerprint) fingerprint {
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
// A file from setup stays out until an agent changes it, and so makes it part of the work.
func (l leftovers) cover(f safefs.Dir, name string) bool {
	if slices.ContainsFunc(slices.Concat(l.Copied, l.Loose), func(kept string) bool {
		return safefs.Within(kept, name)
	}) {
		return true
	}
	before, known := l.Files[name]
	return known && fingerprintOf(f, name, before).Digest == before.Digest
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

func (w *Worktree) changeLeftovers(change func(*leftovers) error) error {
	known, err := note.Read[leftovers](w.gitDir, leftoversNote)
	if err != nil {
		return err
	}
	if err := change(&known); err != nil {
		return err
	}
	return note.Write(w.gitDir, leftoversNote, known)
}

// adoptNewFiles records every file that tree lacks and does not ignore as a file from setup.
func (w *Worktree) adoptNewFiles(ctx context.Context, tree string) error {
	if _, err := w.scan(); err != nil {
		return err
	}
	// What counts as ignored goes by tree's own rules, not by what setup has made of them.
	if err := w.checkOut(ctx, tree); err != nil {
		return err
	}
	err := w.changeLeftovers(func(known *leftovers) error {
		listing, err := w.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		all := map[string]fingerprint{}
		for _, name := range git.SplitNUL(listing) {
			all[path.Clean(name)] = fingerprint{}
		}
		maps.Copy(all, known.Files)
		known.Files = all
		return nil
	})
	if err != nil {
		return err
	}
	return w.shareExcludes()
}

// refreshLeftovers keeps what a command has done to setup's files from passing for an agent's work.
func (w *Worktree) refreshLeftovers() error {
	known, err := note.Read[leftovers](w.gitDir, leftoversNote)
	if err != nil || len(known.Files) == 0 {
		return err
	}
	return w.withFiles(func(f safefs.Dir) error {
		for name, before := range known.Files {
			known.Files[name] = fingerprintOf(f, name, before)
		}
		return note.Write(w.gitDir, leftoversNote, known)
	})
}

// isCopy reports whether name came from the user's checkout.
func (l leftovers) isCopy(name string) bool {
	return slices.ContainsFunc(l.Copied, func(copied string) bool { return safefs.Within(copied, name) })
}

// inClone reports whether name lies in a repository that setup has made, which Files lists as a whole.
func (l leftovers) inClone(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, listed := l.Files[dir]; listed {
			return true
		}
	}
	return false
}
