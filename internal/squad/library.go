package squad

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockInterval = 2 * time.Millisecond

// ErrNotInstalled is in the error for a squad that the library lacks.
var ErrNotInstalled = errors.New("is not installed")

// Library is the squads, skills and servers of one data directory. Any number of
// processes may use it at once. A new one has the squads that OpenSwarm ships.
type Library struct {
	dir string
}

// In returns the library of the data directory home.
func In(home string) Library { return Library{dir: filepath.Join(home, "blueprints")} }

func (l Library) files() fs.FS                 { return os.DirFS(l.dir) }
func (l Library) path(name string) string      { return filepath.Join(l.dir, name) }
func (l Library) has(p part) bool              { return p.isIn(l.files()) }
func (l Library) ownRoots(part) []fs.FS        { return []fs.FS{l.files()} }
func (l Library) kit(name string) (Kit, error) { return l.resolver(l.ownRoots).resolve(name) }

func (l Library) resolver(roots func(part) []fs.FS) resolver {
	return resolver{roots: roots, remedy: "put it in " + l.dir + ", or take it out of the dependencies"}
}

// locked runs use alone, on a library in which no change is half made.
func (l Library) locked(ctx context.Context, use func() error) error {
	if err := os.MkdirAll(filepath.Dir(l.dir), 0o700); err != nil {
		return err
	}
	lock := flock.New(l.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return fmt.Errorf("lock the squads: %w", err)
	}
	defer lock.Close()
	if err := l.finishChange(); err != nil {
		return err
	}
	if _, err := os.Stat(l.path(ledgerFile)); errors.Is(err, fs.ErrNotExist) {
		if err := l.stock(); err != nil {
			return err
		}
	} else if err := l.renewShipped(); err != nil {
		return err
	}
	return use()
}

// Installed is a squad of the library.
type Installed struct {
	Manifest
	// Origin is zero for a squad that was written here, or imported.
	Origin
	Path string `json:"path"`
	// Problem says why it cannot work, if it cannot.
	Problem string `json:"problem,omitempty"`
}

// Squads returns every squad, by name. One that is broken hides no other, nor itself.
func (l Library) Squads(ctx context.Context) ([]Installed, error) {
	squads := []Installed{}
	err := l.locked(ctx, func() error {
		known, err := l.readLedger()
		for _, p := range partsIn(l.files(), squadsFolder) {
			kit, problem := l.kit(p.name())
			squad := Installed{Manifest: kit.Squad.Manifest, Origin: known[p].Origin, Path: l.path(string(p))}
			squad.Name = p.name()
			if problem != nil {
				squad.Problem = problem.Error()
			}
			squads = append(squads, squad)
		}
		return err
	})
	return squads, err
}

// Use hands use a squad with its dependencies, whose files stay as they are until it returns.
func (l Library) Use(ctx context.Context, name string, use func(Kit) error) error {
	return l.withSquad(ctx, name, func() error {
		kit, err := l.kit(name)
		if err != nil {
			return err
		}
		return use(kit)
	})
}

// NeedsProject reports whether a squad, or one of its skills, asks for a copy of the client's project.
// It is false for a squad that cannot be read, whose operations fail anyway.
func (l Library) NeedsProject(ctx context.Context, name string) (needs bool) {
	_ = l.withSquad(ctx, name, func() error {
		kit, err := l.kit(name) // with a broken dependency, this still has the squad
		needs = slices.ContainsFunc(kit.Components(), func(c Component) bool { return c.Asks.Project })
		return err
	})
	return needs
}

// withSquad is [Library.locked] for a squad that must be there.
func (l Library) withSquad(ctx context.Context, name string, use func() error) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return l.locked(ctx, func() error {
		if l.has(squadPart(name)) {
			return use()
		}
		return fmt.Errorf("the squad %s %w; %s", name, ErrNotInstalled, describeSquads(l.files()))
	})
}

func describeSquads(root fs.FS) string {
	var names []string
	for _, p := range partsIn(root, squadsFolder) {
		names = append(names, p.name())
	}
	if len(names) == 0 {
		return "there are none"
	}
	return "there are: " + strings.Join(names, ", ")
}

// Create starts a squad for a person to fill in, and returns the path of its manifest.
func (l Library) Create(ctx context.Context, name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	p := squadPart(name)
	return l.path(p.mainFile()), l.locked(ctx, func() error {
		if l.has(p) {
			return fmt.Errorf("there already is a squad %s, in %s; edit it, or choose another name", name,
				l.path(string(p)))
		}
		template, err := fs.ReadFile(shipped(), "template.md")
		if err != nil {
			return err
		}
		return l.apply(change{
			put: map[string]file{p.mainFile(): {content: []byte(strings.ReplaceAll(string(template), "{NAME}", name))}},
		})
	})
}

// Adopt copies the squads, skills and servers of another library, as the user's own. It returns the paths
// of those that it took, and of those that this library has already. An untouched shipped squad gives way.
func (l Library) Adopt(ctx context.Context, other string) (taken, present []string, err error) {
	c := change{put: map[string]file{}, copiedFrom: os.DirFS(other)}
	err = l.locked(ctx, func() error {
		known, err := l.readLedger()
		if err != nil {
			return err
		}
		for _, folder := range []string{squadsFolder, skillsFolder, serversFolder} {
			for _, p := range partsIn(c.copiedFrom, folder) {
				switch {
				case known[p].Marketplace == BuiltIn && l.isAsInstalled(p, known):
					c.removed, c.copied = append(c.removed, string(p)), append(c.copied, string(p))
					delete(known, p)
				case l.has(p):
					present = append(present, string(p))
				case p != serverPart(OwnServer):
					c.copied = append(c.copied, string(p))
					delete(known, p)
				}
			}
		}
		return l.applyWith(c, known)
	})
	return c.copied, present, err
}

// Knows reports whether a squad is installed or shipped. It writes nothing.
func (l Library) Knows(name string) bool { return IsShipped(name) || l.has(squadPart(name)) }
