package squad

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	// DefaultMarketplace is SWAT's.
	DefaultMarketplace = "https://github.com/LangSensei/swat-marketplace.git#main"
	// BuiltIn names the marketplace that is a part of this program.
	BuiltIn = "built-in"

	// These limits bound one squad or skill.
	maxPartBytes = 64 << 20
	maxPartFiles = 5000
)

//go:embed shipped
var shippedFiles embed.FS

func shipped() fs.FS {
	root, _ := fs.Sub(shippedFiles, "shipped") // the name is sound
	return root
}

// IsShipped reports whether the [BuiltIn] marketplace has a squad.
func IsShipped(name string) bool { return squadPart(name).isIn(shipped()) }

// Marketplace is a folder laid out like a library, which is trusted with nothing outside itself.
type Marketplace struct {
	Origin
	files fs.FS
	close func() error
}

// Git is what a marketplace needs of git.
type Git interface {
	// Export puts the files that a repository has at ref into the empty folder dir, and returns the commit.
	Export(ctx context.Context, address, ref, dir string) (commit string, err error)
	// CommitOf returns the commit that a checkout is at, or "".
	CommitOf(ctx context.Context, dir string) string
}

func builtIn() *Marketplace {
	return &Marketplace{Origin: Origin{Marketplace: BuiltIn}, files: shipped(), close: func() error { return nil }}
}

// OpenMarketplace opens [BuiltIn], a folder, or a git repository with an optional
// "#branch", "#tag" or "#commit". The caller must close it.
func OpenMarketplace(ctx context.Context, location string, git Git) (*Marketplace, error) {
	if location == BuiltIn {
		return builtIn(), nil
	}
	if _, err := os.Stat(filepath.Join(location, squadsFolder)); err == nil {
		return openFolder(location, Origin{Marketplace: location, Commit: git.CommitOf(ctx, location)}, func() error {
			return nil
		})
	}
	if parsed, err := url.Parse(location); err == nil && parsed.User != nil &&
		strings.HasPrefix(parsed.Scheme, "http") {
		return nil, errors.New("the marketplace's address holds a credential, which would be stored with each squad; " +
			"give it to git's credential helper instead")
	}
	dir, err := os.MkdirTemp("", "openswarm-marketplace-")
	if err != nil {
		return nil, err
	}
	remove := func() error { return os.RemoveAll(dir) }
	address, ref, _ := strings.Cut(location, "#")
	commit, err := git.Export(ctx, address, ref, dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the marketplace %s is no folder with %s in it, and cannot be fetched: %w",
			location, squadsFolder, err), remove())
	}
	return openFolder(dir, Origin{Marketplace: location, Commit: commit}, remove)
}

func openFolder(dir string, origin Origin, cleanUp func() error) (*Marketplace, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.Join(err, cleanUp())
	}
	return &Marketplace{Origin: origin, files: root.FS(), close: func() error {
		return errors.Join(root.Close(), cleanUp())
	}}, nil
}

// Close removes what was fetched.
func (m *Marketplace) Close() error { return m.close() }

func (m *Marketplace) checkHas(name string) error {
	if squadPart(name).isIn(m.files) {
		return nil
	}
	return fmt.Errorf("the marketplace %s has no squad %s; %s", m.Marketplace, name, describeSquads(m.files))
}

// Offer is a squad of a marketplace.
type Offer struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Installed   bool   `json:"installed"`
}

// Browse returns the squads of a marketplace, by name.
func (l Library) Browse(ctx context.Context, m *Marketplace) ([]Offer, error) {
	offers := []Offer{}
	err := l.locked(ctx, func() error {
		for _, p := range partsIn(m.files, squadsFolder) {
			manifest, _ := readManifest(m.files, p) // installing it says what is wrong
			offers = append(offers, Offer{Name: p.name(), Description: manifest.Description, Installed: l.has(p)})
		}
		return nil
	})
	return offers, err
}

// read returns the files of a part, by their path in a library.
func (m *Marketplace) read(p part) (map[string]file, error) {
	files, size := map[string]file{}, int64(0)
	err := fs.WalkDir(m.files, string(p), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link or a device, and only plain files are installed", name)
		}
		size += info.Size()
		if size > maxPartBytes || len(files) == maxPartFiles {
			return fmt.Errorf("%s is over the limit of %d MiB and %d files", p, maxPartBytes>>20, maxPartFiles)
		}
		content, err := fs.ReadFile(m.files, name)
		files[name] = file{content: content, executable: info.Mode()&0o100 != 0}
		return err
	})
	return files, err
}
