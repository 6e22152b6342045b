package harness

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/atomicfile"
	"github.com/openswarm/openswarm/internal/lazyregexp"
)

const (
	// loginInterval is how soon a refreshed token reaches the user and the other calls.
	loginInterval = 250 * time.Millisecond
	maxLoginBytes = 1 << 20
)

// ShareLogin copies the user's login, a JSON object in a file that need not exist, to
// name in the state folder, and keeps the two in step until stop is called. If any
// entries are named, only those are shared. Nothing comes back from the state folder
// but new values for the shared entries that the user has.
//
// Providers rotate refresh tokens, so a copy that refreshed alone would log the
// user out. Sharing the file itself would let an agent destroy it.
func (s Site) ShareLogin(usersFile, name string, entries ...string) (stop func() error, err error) {
	return login{site: s, usersFile: usersFile, name: name, entries: entries}.share()
}

// ShareAccount is [Site.ShareLogin] for a file that also says where its tokens are
// used. Of the entries, only tokens comes back, so that no agent can point the
// user's own program at another server.
func (s Site) ShareAccount(usersFile, name, tokens string, account ...string) (stop func() error, err error) {
	return login{
		site: s, usersFile: usersFile, name: name, entries: append([]string{tokens}, account...), oneWay: account,
	}.share()
}

func (l login) share() (stop func() error, err error) {
	if resolved, err := filepath.EvalSymlinks(l.usersFile); err == nil {
		l.usersFile = resolved
	}
	if err := l.sync(true); err != nil {
		return nil, err
	}
	stopSyncing := every(loginInterval, func() { _ = l.sync(false) }) // the last one reports what lasts
	return func() error {
		stopSyncing()
		return l.sync(true)
	}, nil
}

type login struct {
	site            Site
	usersFile, name string
	entries, oneWay []string
}

// object is a JSON object whose values are none of our business.
type object map[string]json.RawMessage

// openingComments are what Copilot CLI puts above its login.
var openingComments = lazyregexp.New(`^(\s*//.*\n)+`)

func decodeLogin(content []byte) object {
	return Decode[object](openingComments().ReplaceAll(content, nil))
}

// encode gives the same bytes however the object was laid out.
func (o object) encode() []byte {
	encoded, _ := json.Marshal(o) // each value has been decoded
	return encoded
}

func (o object) digest() string { return fmt.Sprintf("%x", sha256.Sum256(o.encode())) }

// only returns the entries whose keys are kept.
func (o object) only(kept func(key string) bool) object {
	part := maps.Clone(o)
	maps.DeleteFunc(part, func(key string, _ json.RawMessage) bool { return !kept(key) })
	return part
}

// tokenName leaves out the likes of token_type.
var tokenName = lazyregexp.New(`(?i)(token|key|secret|access|refresh)$`)

// tokens returns the secrets in a login, at any depth.
func (o object) tokens() []string {
	var tokens []string
	for name, value := range o {
		tokens = append(tokens, Decode[object](value).tokens()...)
		if tokenName().MatchString(name) {
			tokens = append(tokens, Decode[string](value))
		}
	}
	return tokens
}

// stampFile has the digest of what both sides last held. It is out of the agent's
// reach, and on disk so that a refresh just before a crash is taken up by the next call.
func (l login) stampFile() string { return l.site.StateDir + "." + filepath.Base(l.name) + ".synced" }

// sync carries a change to the other side; if both have changed, the user's wins.
// Only while the program is not running can a broken copy be told from a half-written one.
func (l login) sync(atRest bool) error {
	content, err := os.ReadFile(l.usersFile)
	if errors.Is(err, fs.ErrNotExist) {
		return l.withdraw()
	} else if err != nil {
		return fmt.Errorf("read the login: %w", err)
	}
	whole := decodeLogin(content)
	if whole == nil {
		return nil // the user's own program is writing it, or will say that it is broken
	}
	users := whole.only(func(key string) bool { return len(l.entries) == 0 || slices.Contains(l.entries, key) })
	copied := decodeLogin(ReadInside(l.site.StateDir, l.name, maxLoginBytes))
	offered := users.only(func(key string) bool { return slices.Contains(l.oneWay, key) })
	maps.Copy(offered, copied.only(func(key string) bool { return users[key] != nil && offered[key] == nil }))
	stamp, _ := os.ReadFile(l.stampFile()) // without one, the user's wins
	userChanged := string(stamp) != users.digest()

	if !userChanged && offered.digest() != users.digest() && refreshes(offered.encode(), users.encode()) {
		maps.Copy(whole, offered)
		if err := atomicfile.Write(l.usersFile, whole.encode()); err != nil {
			return fmt.Errorf("keep the refreshed login: %w", err)
		}
		users = offered
	}
	l.site.Secrets.Add(users.tokens()...)
	if (userChanged || atRest) && copied.digest() != users.digest() {
		if err := l.site.Put(l.name, users.encode()); err != nil {
			return err
		}
	}
	if string(stamp) == users.digest() {
		return nil
	}
	return os.WriteFile(l.stampFile(), []byte(users.digest()), 0o600)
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

// refreshes reports whether the compact JSON value next could be last with new tokens:
// no object in it has lost an entry, and no text has been emptied.
func refreshes(next, last json.RawMessage) bool {
	switch {
	case string(last) == "null", string(last) == `""`:
		return true
	case bytes.HasPrefix(last, []byte(`"`)):
		return Decode[string](next) != ""
	}
	after := Decode[object](next)
	for key, value := range Decode[object](last) {
		if !refreshes(after[key], value) {
			return false
		}
	}
	return next != nil
}
