package squad

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Removal is what uninstalling a squad did.
type Removal struct {
	Squad string `json:"squad"`
	// Removed are the dependencies that went with it, and Kept those that no squad needs but that the user has changed.
	Removed []string `json:"removed,omitempty"`
	Kept    []string `json:"kept,omitempty"`
	// SavedAt has the squad's files, if the user wrote or changed them.
	SavedAt string `json:"savedAt,omitempty"`
	// Purged says that its operations are gone too.
	Purged bool `json:"purged"`
}

// Uninstall removes a squad, and each skill and server from a marketplace that nothing
// else needs. Nothing that the user has written is lost.
func (l Library) Uninstall(ctx context.Context, name string) (Removal, error) {
	removal, leaving := Removal{Squad: name}, squadPart(name)
	err := l.withSquad(ctx, name, func() error {
		known, err := l.readLedger()
		if err != nil {
			return err
		}
		if !l.isAsInstalled(leaving, known) {
			removal.SavedAt, err = l.save(leaving)
			if err != nil {
				return err
			}
		}
		delete(known, leaving)
		needed := l.neededWithout(leaving, known)
		for _, p := range slices.Sorted(maps.Keys(known)) {
			switch {
			case needed[p]:
			case l.isAsInstalled(p, known):
				removal.Removed = append(removal.Removed, string(p))
				delete(known, p)
			case l.has(p):
				removal.Kept = append(removal.Kept, string(p))
			}
		}
		return l.applyWith(change{
			put: map[string]file{}, removed: append([]string{string(leaving)}, removal.Removed...),
		}, known)
	})
	return removal, err
}

// save copies a part to where nothing reads it.
func (l Library) save(p part) (string, error) {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := filepath.Join("uninstalled", p.name()+time.Now().UTC().Format("-20060102-150405.000"))
	return l.path(name), copyTree(root, name, l.files(), string(p), nil)
}

// neededWithout returns the other squads, and all that they or the user's own skills depend on.
func (l Library) neededWithout(leaving part, known ledger) map[part]bool {
	needed := map[part]bool{}
	var follow func(p part)
	follow = func(p part) {
		manifest, _ := readManifest(l.files(), p) // a broken one needs as much as can be read of it
		for _, server := range manifest.Servers {
			needed[serverPart(server)] = true
		}
		for _, skill := range manifest.Skills {
			if !needed[skillPart(skill)] {
				needed[skillPart(skill)] = true
				follow(skillPart(skill))
			}
		}
	}
	for _, p := range partsIn(l.files(), squadsFolder) {
		if p != leaving {
			needed[p] = true
			follow(p)
		}
	}
	for _, p := range partsIn(l.files(), skillsFolder) {
		if !l.isAsInstalled(p, known) {
			follow(p)
		}
	}
	return needed
}

// Notes words what went and what stayed, a line for each. It may be empty.
func (r Removal) Notes() string {
	var notes strings.Builder
	note(&notes, "Removed with it", r.Removed)
	note(&notes, "Kept, since you have changed them", r.Kept)
	if r.SavedAt != "" {
		note(&notes, "Your version of it is saved in", []string{r.SavedAt})
	}
	return notes.String()
}
