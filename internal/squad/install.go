package squad

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// installation works out one change that takes squads from a marketplace.
type installation struct {
	library Library
	market  *Marketplace
	known   ledger
	// renews also replaces the parts that came from this marketplace before.
	renews bool

	change change
	// kept are the user's own parts and edits that stay, and conflicts the edits that cannot.
	kept, conflicts []string
}

func (l Library) newInstallation(m *Marketplace) (*installation, error) {
	known, err := l.readLedger()
	return &installation{library: l, market: m, known: known, change: change{put: map[string]file{}}}, err
}

// stock adds the shipped squads to a library without a ledger. It may hold the user's own files already.
func (l Library) stock() error {
	in, err := l.newInstallation(builtIn())
	if err != nil {
		return err
	}
	for _, p := range partsIn(in.market.files, squadsFolder) {
		if l.has(p) {
			continue
		} else if err := in.merge(p); err != nil {
			return err
		}
	}
	return l.applyWith(in.change, in.known)
}

// renewShipped brings each shipped squad that the user has not edited up to this release.
func (l Library) renewShipped() error {
	in, err := l.newInstallation(builtIn())
	if err != nil {
		return nil //nolint:nilerr // Squads work without the ledger, and whatever needs it reports what is wrong.
	}
	for _, p := range partsIn(in.market.files, squadsFolder) {
		if in.known[p].Marketplace != BuiltIn || !l.has(p) || !l.isAsInstalled(p, in.known) {
			continue
		}
		if err := in.merge(p); err != nil {
			return err
		}
	}
	if len(in.change.put)+len(in.change.removed) == 0 {
		return nil
	}
	return l.applyWith(in.change, in.known)
}

// Install takes a squad from a marketplace, with each dependency that the library lacks.
func (l Library) Install(ctx context.Context, m *Marketplace, name string) (receipt Receipt, err error) {
	if err := CheckName(name); err != nil {
		return receipt, err
	}
	err = l.locked(ctx, func() error {
		if l.has(squadPart(name)) {
			return fmt.Errorf("the squad %s is already installed; update it, or uninstall it first", name)
		}
		receipt, err = l.take(m, name, false)
		return err
	})
	return receipt, err
}

// Update brings a squad and its dependencies up to a marketplace. A file that the user
// has changed stays as it is; if the marketplace has changed it too, nothing is updated.
func (l Library) Update(ctx context.Context, m *Marketplace, name string) (receipt Receipt, err error) {
	err = l.withSquad(ctx, name, func() error {
		receipt, err = l.take(m, name, true)
		return err
	})
	return receipt, err
}

// OriginOf returns where an installed squad came from, which is zero for the user's own.
func (l Library) OriginOf(ctx context.Context, name string) (origin Origin, err error) {
	err = l.withSquad(ctx, name, func() error {
		known, err := l.readLedger()
		origin = known[squadPart(name)].Origin
		return err
	})
	return origin, err
}

func (l Library) take(m *Marketplace, name string, renew bool) (Receipt, error) {
	in, err := l.newInstallation(m)
	if err != nil {
		return Receipt{}, err
	}
	in.renews = renew
	kit, err := in.plan(name)
	if err != nil {
		return Receipt{}, err
	}
	if len(in.conflicts) > 0 {
		return Receipt{}, fmt.Errorf("nothing was changed, since your own version of these would be lost: %s. "+
			"Move them out of %s, and try again",
			strings.Join(in.conflicts, ", "), l.dir)
	}
	receipt, err := l.receiptFor(kit)
	if err != nil {
		return Receipt{}, err
	}
	receipt.Origin, receipt.Kept = m.Origin, in.kept
	return receipt, l.applyWith(in.change, in.known)
}

// plan adds a squad to the change, and returns it as it will be.
func (in *installation) plan(name string) (Kit, error) {
	if err := in.market.checkHas(name); err != nil {
		return Kit{}, err
	}
	wanted := squadPart(name)
	var taken []part
	// Each part is read as it will be, so that the dependencies of what is new are found too.
	kit, err := in.library.resolver(func(p part) []fs.FS {
		if !in.takes(p, wanted) {
			return in.library.ownRoots(p)
		}
		taken = append(taken, p)
		if in.keepsMainFile(p) {
			return in.library.ownRoots(p)
		}
		return []fs.FS{in.market.files}
	}).resolve(name)
	if err != nil {
		return kit, err
	}
	for _, p := range kit.parts() {
		if _, fromMarketplace := in.known[p]; slices.Contains(taken, p) {
			if err := in.merge(p); err != nil {
				return kit, err
			}
		} else if !fromMarketplace && p.isIn(in.market.files) && in.library.has(p) {
			in.kept = append(in.kept, string(p))
		}
	}
	return kit, nil
}

// takes reports whether p is to come from the marketplace. None may replace the
// skill that all squads share, or a part of another marketplace's.
func (in *installation) takes(p, wanted part) bool {
	switch {
	case p == skillPart(debriefSkill), !p.isIn(in.market.files):
		return false
	case p == wanted, !in.library.has(p):
		return true
	}
	from, fromMarketplace := in.known[p]
	return in.renews && fromMarketplace &&
		(sameRepository(from.Marketplace, in.market.Marketplace) || from.Marketplace == in.known[wanted].Marketplace)
}

func sameRepository(a, b string) bool {
	a, _, _ = strings.Cut(a, "#")
	b, _, _ = strings.Cut(b, "#")
	return a == b
}

// keepsMainFile reports whether the user has edited the file that names p's dependencies.
func (in *installation) keepsMainFile(p part) bool {
	return in.library.has(p) && in.library.digestOf(p.mainFile()) != in.known[p].Digests[p.mainFile()]
}

// merge compares each file of p as it was installed, as it is, and as the marketplace has it.
func (in *installation) merge(p part) error {
	offered, err := in.market.read(p)
	if err != nil {
		return err
	}
	was, now := in.known[p].Digests, map[string]string{}
	if !in.library.has(p) {
		was = nil // it has been deleted since
	}
	for name, f := range offered {
		now[name] = digest(f.content)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		switch local := in.library.digestOf(name); {
		case local == now[name]:
		case now[name] == "" && local == was[name]:
			in.change.removed = append(in.change.removed, name)
		case local == was[name], local == "":
			in.change.put[name] = offered[name]
		case now[name] == was[name]:
			in.kept = append(in.kept, name)
		default:
			in.conflicts = append(in.conflicts, name)
		}
	}
	in.known[p] = entry{Origin: in.market.Origin, Digests: now}
	return nil
}
