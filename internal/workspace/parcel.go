package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A parcel takes a worktree to another machine. It is a line of JSON, the manifest,
// and then a pack with every object that its work needs and origin does not have.

const (
	// MaxParcelBytes bounds the pack, which is held in memory and stored in one row.
	MaxParcelBytes = 64 << 20

	// These notes are in the task's folder, since they are written before it has a git directory.
	keptNote     = "kept.json"
	arrivingNote = "arriving"
)

// ErrParcelTooLarge means that the work is over [MaxParcelBytes].
var ErrParcelTooLarge = fmt.Errorf("the work is over %d MiB, even compressed", MaxParcelBytes>>20)

// kept is what a worktree has made that a later stage may name.
type kept struct {
	// Objects are trees and commits, oldest first.
	Objects []string `json:"objects,omitempty"`
	// Shared are the bases that it has made for other worktrees.
	Shared []Base `json:"shared,omitempty"`
	// Merges has the parents of each base that [Worktree.MergeInto] has made.
	Merges map[string][]string `json:"merges,omitempty"`
}

func (w *Worktree) changeKept(change func(*kept)) error {
	known, err := readNote[kept](w.taskDir, keptNote)
	if err = errors.Join(err, os.MkdirAll(w.taskDir, 0o700)); err != nil {
		return err
	}
	change(&known)
	return writeNote(w.taskDir, keptNote, known)
}

func (w *Worktree) keep(objects ...string) error {
	return w.changeKept(func(known *kept) {
		for _, id := range objects {
			if id != "" && !slices.Contains(known.Objects, id) {
				known.Objects = append(known.Objects, id)
			}
		}
	})
}

type manifest struct {
	kept
	Base Base   `json:"base"`
	Tree string `json:"tree"`
	// Fetched are the commits of origin that the pack builds on. A subtask's has
	// none: it builds on the parcels of its family.
	Fetched []string `json:"fetched,omitempty"`
	// Layouts has those of Shared, by the name of their note.
	Layouts map[string]layout `json:"layouts,omitempty"`
	SetUp   bool              `json:"setUp,omitempty"`
	// Pushed is the content of the [Worktree.pushFile].
	Pushed string `json:"pushed,omitempty"`
}

// Pack returns a parcel in which the files are those of tree, or nil if that would be the
// same as the last that this value returned. isPart says that the base is a shared branch.
func (w *Worktree) Pack(ctx context.Context, tree string, isPart bool) ([]byte, error) {
	m, err := w.manifest(tree, isPart)
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(m)
	if err != nil || bytes.Equal(header, w.packed) {
		return nil, err
	}
	parcel := &boundedBuffer{content: append(slices.Clone(header), '\n')}
	in := w.objects("pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
	in.stdin, in.stdout = strings.Join(m.revisions(), "\n")+"\n", parcel
	if _, err := w.manager.git(ctx, in); parcel.overflowed {
		return nil, ErrParcelTooLarge
	} else if err != nil {
		return nil, err
	}
	w.packed = header
	return parcel.content, nil
}

func (w *Worktree) manifest(tree string, isPart bool) (manifest, error) {
	m := manifest{Tree: tree, SetUp: !w.NeedsSetup(), Layouts: map[string]layout{}}
	var keptErr, baseErr error
	m.kept, keptErr = readNote[kept](w.taskDir, keptNote)
	m.Base, baseErr = readNote[Base](w.gitDir, baseNote)
	pushed, err := os.ReadFile(w.pushFile())
	if m.Pushed = string(pushed); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, base := range m.Shared {
		shape, layoutErr := readNote[layout](layoutsDir(w.mirror), layoutNote(base))
		if err = errors.Join(err, layoutErr); !shape.isPlain() {
			m.Layouts[layoutNote(base)] = shape
		}
	}
	if m.Fetched = m.Merges[m.Base.Commit]; m.Fetched == nil && !isPart {
		m.Fetched = []string{m.Base.Commit}
	}
	return m, errors.Join(keptErr, baseErr, err)
}

// revisions says what goes into the pack, as `git rev-list` takes it.
func (m manifest) revisions() []string {
	revisions := append([]string{m.Tree}, m.Objects...)
	for _, base := range m.Shared {
		revisions = append(revisions, base.Commit, base.Tree)
	}
	if _, merged := m.Merges[m.Base.Commit]; merged {
		revisions = append(revisions, m.Base.Commit)
	} else {
		revisions = append(revisions, "^"+m.Base.Commit, "^"+m.Base.Tree)
	}
	for _, commit := range m.Fetched {
		revisions = append(revisions, "^"+commit, "^"+commit+"^{tree}")
	}
	return revisions
}

type boundedBuffer struct {
	content    []byte
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.content)+len(p) > MaxParcelBytes; b.overflowed {
		return 0, ErrParcelTooLarge
	}
	b.content = append(b.content, p...)
	return len(p), nil
}

// Gather brings the objects of a parcel into the mirror, with those that it builds on. The
// parcel may be another task's. It is safe to repeat.
func (w *Worktree) Gather(ctx context.Context, parcel []byte, start Start) error {
	_, err := w.gather(ctx, parcel, start, "--no-tags")
	return err
}

func (w *Worktree) gather(ctx context.Context, parcel []byte, start Start, options ...string) (m manifest, err error) {
	header, pack, _ := bytes.Cut(parcel, []byte{'\n'})
	if err := json.Unmarshal(header, &m); err != nil {
		return m, fmt.Errorf("read the stored snapshot: %w", err)
	}
	unlock, err := w.manager.lockMirror(ctx, w.mirror)
	if err != nil {
		return m, err
	}
	defer unlock()

	for _, commit := range m.Fetched {
		if _, err := w.fetchIntoMirror(ctx, start.origin(), commit, options...); err != nil {
			return m, explain("cannot fetch "+commit[:12]+", on which the work of another machine builds", err)
		}
	}
	// Loose objects keep the mirror, which is never repacked, from gaining a pack with each move.
	unpack := onObjects(w.mirror, "unpack-objects", "-q")
	unpack.stdin = string(pack)
	if _, err := w.manager.git(ctx, unpack); err != nil {
		return m, err
	}
	for name, shape := range m.Layouts {
		if err := errors.Join(os.MkdirAll(layoutsDir(w.mirror), 0o700), writeNote(layoutsDir(w.mirror), filepath.Base(name), shape)); err != nil {
			return m, err
		}
	}
	if len(m.Fetched) == 0 {
		return m, nil
	}
	folded := m.Base
	if folded.Tree, err = w.manager.git(ctx, onObjects(w.mirror, "rev-parse", folded.Commit+"^{tree}")); err == nil {
		_, err = unfolder{Manager: w.manager, mirror: w.mirror, start: start}.unfoldBase(ctx, folded)
	}
	return m, err
}

// Unpack makes the worktree that of a parcel, in place of any that is there. Ignored files do
// not travel, so it reports whether the original had been set up.
func (w *Worktree) Unpack(ctx context.Context, parcel []byte, start Start) (wasSetUp bool, err error) {
	m, err := w.gather(ctx, parcel, start)
	if err != nil {
		return false, err
	}
	arriving := filepath.Join(w.taskDir, arrivingNote)
	if err := errors.Join(os.MkdirAll(w.taskDir, 0o700), os.WriteFile(arriving, nil, 0o600)); err != nil {
		return false, err
	}
	if err := w.Create(ctx, m.Base, start.Checkout); err != nil {
		return false, err
	}
	if err := errors.Join(w.Restore(ctx, m.Tree), writeNote(w.taskDir, keptNote, m.kept), os.WriteFile(w.pushFile(), []byte(m.Pushed), 0o600)); err != nil {
		return false, err
	}
	return m.SetUp, os.Remove(arriving)
}

// IsWhole reports whether the worktree exists, and no [Worktree.Unpack] was cut short.
func (w *Worktree) IsWhole() bool {
	_, err := os.Stat(filepath.Join(w.taskDir, arrivingNote))
	return w.Exists() && errors.Is(err, fs.ErrNotExist)
}
