package harness

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	// loginInterval is how soon a refreshed token reaches the user and the other calls.
	loginInterval = 250 * time.Millisecond
	maxLoginBytes = 1 << 20
)

// ShareLogin copies the user's login, a JSON file that need not exist, to name in
// the state folder, and keeps the two in step until stop is called.
//
// Providers rotate refresh tokens, so a copy that refreshed alone would log the
// user out. Sharing the file itself would let an agent destroy it.
func (s Site) ShareLogin(usersFile, name string) (stop func() error, err error) {
	if resolved, err := filepath.EvalSymlinks(usersFile); err == nil {
		usersFile = resolved
	}
	l := login{site: s, usersFile: usersFile, name: name}
	if err := l.sync(true); err != nil {
		return nil, err
	}
	stopped := make(chan struct{})
	var syncing sync.WaitGroup
	syncing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(loginInterval):
				_ = l.sync(false) // the last one reports what lasts
			}
		}
	})
	return func() error {
		close(stopped)
		syncing.Wait()
		return l.sync(true)
	}, nil
}

type login struct {
	site            Site
	usersFile, name string
}

// stampFile has the digest of what both sides last held. It is out of the agent's
// reach, and on disk so that a refresh just before a crash is taken up by the next call.
func (l login) stampFile() string { return l.site.StateDir + "." + filepath.Base(l.name) + ".synced" }

// sync carries a change to the other side; if both have changed, the user's wins.
// Only while the program is not running can a broken copy be told from a half-written one.
func (l login) sync(atRest bool) error {
	users, err := os.ReadFile(l.usersFile)
	if errors.Is(err, fs.ErrNotExist) {
		return l.withdraw()
	} else if err != nil {
		return fmt.Errorf("read the login: %w", err)
	}
	stamp, _ := os.ReadFile(l.stampFile()) // without one, the user's wins
	copied := ReadInside(l.site.StateDir, l.name, maxLoginBytes)
	switch {
	case string(copied) == string(users):
	case string(stamp) == digest(users) && refreshes(copied, users):
		if err := replaceFile(l.usersFile, copied); err != nil {
			return fmt.Errorf("keep the refreshed login: %w", err)
		}
		users = copied
	case string(stamp) != digest(users) || atRest:
		if err := l.site.Put(l.name, users); err != nil {
			return err
		}
	}
	if string(stamp) == digest(users) {
		return nil
	}
	return os.WriteFile(l.stampFile(), []byte(digest(users)), 0o600)
}

// withdraw removes the copy of a login that the user no longer has.
func (l login) withdraw() error {
	root, err := os.OpenRoot(l.site.StateDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return errors.Join(root.RemoveAll(l.name), os.RemoveAll(l.stampFile()))
}

// refreshes reports whether next could be the login last with new tokens: it is an
// object that has lost no entry.
func refreshes(next, last []byte) bool {
	var after, before map[string]json.RawMessage
	if json.Unmarshal(next, &after) != nil || json.Unmarshal(last, &before) != nil {
		return false
	}
	maps.DeleteFunc(before, func(key string, value json.RawMessage) bool { return after[key] != nil || string(value) == "null" })
	return len(before) == 0 && len(after) > 0
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func replaceFile(path string, content []byte) error {
	staged, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(content)
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}
