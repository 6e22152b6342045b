package squad

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// The contents of a change's folder.
const (
	stagedFolder = "files"
	removalsFile = "removals.json"
)

// change is made to a library whole or not at all, even if the process is killed:
// it is written out beside the library, takes effect by one rename, and is then
// carried out by whoever holds the lock.
type change struct {
	// put and removed go by paths in the library.
	put     map[string]file
	removed []string
	// copied are paths in copiedFrom too.
	copied     []string
	copiedFrom fs.FS
}

type file struct {
	content    []byte
	executable bool
}

func (l Library) pendingDir() string { return l.dir + ".pending" }

func (l Library) apply(c change) error {
	draft := l.pendingDir() + ".new"
	err := os.RemoveAll(draft)
	if err == nil {
		err = l.checkRoom(c)
	}
	if err == nil {
		err = c.writeTo(draft)
	}
	if err == nil {
		err = os.Rename(draft, l.pendingDir())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%w; nothing was changed", err), os.RemoveAll(draft))
	}
	return l.finishChange()
}

// checkRoom refuses a change that could be begun but never finished.
func (l Library) checkRoom(c change) error {
	removed := map[string]bool{}
	for _, name := range c.removed {
		removed[name] = true
	}
	for name := range c.put {
		for at := name; at != "."; at = path.Dir(at) {
			if info, err := os.Stat(l.path(at)); err == nil && info.IsDir() == (at == name) && !removed[at] {
				return fmt.Errorf("%s is in the way of %s; move it away", l.path(at), name)
			}
		}
	}
	return nil
}

func (c change) writeTo(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, stagedFolder), 0o700); err != nil {
		return err
	}
	staged, err := os.OpenRoot(filepath.Join(dir, stagedFolder))
	if err != nil {
		return err
	}
	defer staged.Close()
	for name, f := range c.put {
		if err := staged.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := staged.WriteFile(name, f.content, fileMode(name, f.executable)); err != nil {
			return err
		}
	}
	for _, name := range c.copied {
		if err := copyTree(staged, name, c.copiedFrom, name, nil); err != nil {
			return err
		}
	}
	removals, err := json.Marshal(c.removed)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, removalsFile), removals, 0o600)
}

// finishChange carries out the pending change, if there is one. It can be cut short and repeated.
func (l Library) finishChange() error {
	if _, err := os.Stat(l.pendingDir()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	staged := filepath.Join(l.pendingDir(), stagedFolder)
	if err := os.MkdirAll(staged, 0o700); err != nil {
		return err
	}
	err := l.finishRemovals()
	if err == nil {
		err = fs.WalkDir(os.DirFS(staged), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			} else if entry.IsDir() {
				return os.MkdirAll(l.path(name), 0o700) //nolint:gosec // Only the user can have put a link there.
			}
			return os.Rename(filepath.Join(staged, name), l.path(name)) //nolint:gosec // As above.
		})
	}
	if err != nil {
		return fmt.Errorf("a change to the squads cannot be finished: %w; put that right, and it goes on", err)
	}
	return os.RemoveAll(l.pendingDir())
}

func (l Library) finishRemovals() error {
	var removed []string
	if _, err := readJSON(os.DirFS(l.pendingDir()), removalsFile, &removed); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range removed {
		if err := os.RemoveAll(l.path(name)); err != nil {
			return err
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if entries, err := os.ReadDir(l.path(dir)); err != nil || len(entries) > 0 ||
				os.Remove(l.path(dir)) != nil {
				break
			}
		}
	}
	return os.Remove(filepath.Join(l.pendingDir(), removalsFile))
}
