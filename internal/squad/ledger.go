package squad

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const ledgerFile = "installed.json"

// Origin is where something was installed from.
type Origin struct {
	Marketplace string `json:"marketplace,omitempty"`
	// Commit is empty for a folder that is no git repository.
	Commit string `json:"commit,omitempty"`
}

// ledger has each part that came from a marketplace. Any other is the user's own.
type ledger map[part]entry

type entry struct {
	Origin
	// Digests are the digests of its files as the marketplace had them, by their path in the library.
	Digests map[string]string `json:"files"`
}

func (l Library) readLedger() (ledger, error) {
	known := ledger{}
	content, err := os.ReadFile(l.path(ledgerFile))
	if err == nil {
		err = json.Unmarshal(content, &known)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; restore it, or delete it to have every squad count as your own",
			l.path(ledgerFile), err)
	}
	return known, nil
}

// applyWith makes a change, and stores the ledger as a part of it.
func (l Library) applyWith(c change, known ledger) (err error) {
	var stored file
	stored.content, err = json.MarshalIndent(known, "", "  ")
	if err != nil {
		return err
	}
	c.put[ledgerFile] = stored
	return l.apply(c)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// digestOf returns the digest of a file of the library, or "" if there is none.
func (l Library) digestOf(name string) string {
	content, err := os.ReadFile(l.path(name))
	if err != nil {
		return ""
	}
	return digest(content)
}

// isAsInstalled reports whether a part came from a marketplace, and has nothing of the user's in it.
func (l Library) isAsInstalled(p part, known ledger) bool {
	installed, fromMarketplace := known[p]
	return fromMarketplace && fs.WalkDir(l.files(), string(p), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() &&
			(installed.Digests[name] == "" || installed.Digests[name] != l.digestOf(name)) {
			return fs.ErrExist
		}
		return err
	}) == nil
}
