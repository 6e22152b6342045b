package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// workBranch is the branch that an agent finds checked out.
const workBranch = "swarm-work"

var (
	configEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	// patternEscaper makes a path stand for itself in an exclude file.
	patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
)

// resetAgentRepository gives the agents a new .git at commit, which must be in our index.
func (w *Worktree) resetAgentRepository(commit string) error {
	identity, err := readNote[Identity](w, identityNote)
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("[user]\n\tname = \"%s\"\n\temail = \"%s\"\n[commit]\n\tgpgSign = false\n",
		configEscaper.Replace(identity.Name), configEscaper.Replace(identity.Email))
	err = w.place(".git", func(dir string) error {
		if err := errors.Join(initGitDir(dir, false), w.borrowObjects(dir, filepath.Join(w.Dir, ".git"))); err != nil {
			return err
		}
		// Builds often derive a version from tags. Without them a worktree still works,
		// and a fetch for another task may be changing them.
		_ = os.CopyFS(filepath.Join(dir, "refs", "tags"), os.DirFS(filepath.Join(w.mirror, "refs", "tags")))
		return errors.Join(
			os.WriteFile(filepath.Join(dir, "refs", "heads", workBranch), []byte(commit+"\n"), 0o600),
			appendFile(filepath.Join(dir, "config"), settings),
			copyFile(filepath.Join(w.gitDir, "index"), filepath.Join(dir, "index")),
			copyFile(w.attributesFile(), filepath.Join(dir, "info", "attributes")),
		)
	})
	if err != nil {
		return err
	}
	return w.shareExcludes()
}

// shareExcludes keeps what is not the agents' work out of their `git status`.
func (w *Worktree) shareExcludes() error {
	known, noteErr := readNote[leftovers](w, leftoversNote)
	patterns, readErr := os.ReadFile(w.excludeFile())
	if err := errors.Join(noteErr, readErr); err != nil {
		return err
	}
	for _, name := range known.outline() {
		patterns = fmt.Appendf(patterns, "/%s\n", patternEscaper.Replace(name))
	}
	return w.writeToAgentRepository("info/exclude", patterns)
}

// writeToAgentRepository does nothing if the agents have done away with their .git.
func (w *Worktree) writeToAgentRepository(name string, content []byte) error {
	return w.withFiles(func(f files) error {
		if !f.isFolder(".git") {
			return nil
		}
		return w.place(".git/"+name, func(at string) error { return os.WriteFile(at, content, 0o600) })
	})
}
