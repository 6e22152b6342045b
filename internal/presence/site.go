package presence

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func (r Registry) sitePath() string { return filepath.Join(r.home, "site") }

// Site returns what stands for the data directory among those that share a database.
// A copy of it, under another path or on another host, is another site.
func (r Registry) Site() (string, error) {
	// Making a link is one step, so processes that start together agree on the seed.
	if err := os.Symlink(rand.Text(), r.sitePath()); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	seed, seedErr := os.Readlink(r.sitePath())
	home, homeErr := filepath.EvalSymlinks(r.home)
	host, hostErr := os.Hostname()
	sum := sha256.Sum256([]byte(seed + "\x00" + host + "\x00" + home))
	return fmt.Sprintf("site_%x", sum[:8]), errors.Join(seedErr, homeErr, hostErr)
}

// IsSite reports whether the data directory has been used with a shared database.
func (r Registry) IsSite() bool {
	_, err := os.Lstat(r.sitePath())
	return err == nil
}
