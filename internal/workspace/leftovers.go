package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxExcludedFiles bounds the patterns that git must hold every path against.
const maxExcludedFiles = 1000

// dependencyFolders hold what a package manager installs or a compiler caches.
var dependencyFolders = []string{"node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".venv", "venv", "vendor", "target", "__pycache__"}

// leftovers are what the project's setup has put into the worktree.
type leftovers struct {
	// Files has a digest of each new file that git would not have ignored.
	Files map[string]string `json:"files,omitempty"`
	// Ignored has all that git ignored once setup had run. Folders end in a slash.
	Ignored []string `json:"ignored,omitempty"`
}

// noteLeftovers keeps what a command has done to setup's files from passing for
// an agent's work. After setup itself, it also takes in the new ones.
func (w *Worktree) noteLeftovers(ctx context.Context, afterSetup bool) error {
	known, err := readNote[leftovers](w, leftoversNote)
	if err != nil || (!afterSetup && len(known.Files) == 0) {
		return err
	}
	if afterSetup {
		if err := w.excludeNewFiles(ctx, &known); err != nil {
			return err
		}
	}
	for file := range known.Files {
		known.Files[file] = w.digest(file)
	}
	return writeNote(w, leftoversNote, known)
}

// excludeNewFiles keeps what is not in our index out of snapshots. It names each
// file where it can, so that an agent can still add others beside them.
func (w *Worktree) excludeNewFiles(ctx context.Context, known *leftovers) error {
	listing, err := w.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if strings.Count(listing, "\x00") > maxExcludedFiles {
		listing, err = w.git(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	}
	if err != nil {
		return err
	}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	var patterns strings.Builder
	files := map[string]string{}
	maps.Copy(files, known.Files)
	for _, created := range splitNUL(listing) {
		patterns.WriteString("/" + literal.Replace(created) + "\n")
		files[created] = ""
	}
	known.Files = files
	if err := appendFile(w.excludeFile(), patterns.String()); err != nil {
		return err
	}
	_ = appendFile(filepath.Join(w.Dir, ".git", "info", "exclude"), patterns.String()) // a courtesy to agents, who may have removed it
	known.Ignored, err = w.ignoredFiles(ctx)
	return err
}

// editedLeftovers lists those of setup's files that an agent has changed, and so made part of its work.
func (w *Worktree) editedLeftovers() ([]string, error) {
	known, err := readNote[leftovers](w, leftoversNote)
	var edited []string
	for file, digest := range known.Files {
		if now := w.digest(file); now != digest && now != "" {
			edited = append(edited, file)
		}
	}
	return edited, err
}

// digest is empty for anything but a regular file that can be read.
func (w *Worktree) digest(name string) string {
	full := filepath.Join(w.Dir, name)
	if info, err := os.Lstat(full); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(full)
	if err != nil {
		return ""
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); errors.Join(err, file.Close()) != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (w *Worktree) ignoredFiles(ctx context.Context) ([]string, error) {
	listing, err := w.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitNUL(listing), err
}

// strayFiles lists the ignored files that are neither setup's nor dependencies.
func (w *Worktree) strayFiles(ctx context.Context) ([]string, error) {
	ignored, listErr := w.ignoredFiles(ctx)
	known, noteErr := readNote[leftovers](w, leftoversNote)
	kept := known.Ignored
	for _, entry := range ignored {
		if slices.Contains(dependencyFolders, path.Base(entry)) {
			kept = append(kept, entry)
		}
	}
	return slices.DeleteFunc(ignored, func(entry string) bool {
		return slices.ContainsFunc(kept, func(keep string) bool { return holds(keep, entry) || holds(entry, keep) })
	}), errors.Join(listErr, noteErr)
}

// holds reports whether inner is the entry outer, or is in it.
func holds(outer, inner string) bool {
	return outer == inner || (strings.HasSuffix(outer, "/") && strings.HasPrefix(inner, outer))
}
