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

	"github.com/openswarm/openswarm/internal/git"
	"github.com/openswarm/openswarm/internal/workspace/bundle"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/internal/workspace/note"
	"github.com/openswarm/openswarm/internal/workspace/publish"
)

// A bundle takes a worktree to another machine. It is a line of JSON, the manifest,
// and then a pack with every object that its work needs and origin does not have.

const (

	// These notes are in the task's folder, since they are written before it has a git directory.
	createdNote    = "kept.json"
	incompleteNote = "arriving"
)

// created is what a worktree has made that a later stage may name.
type created struct {
	// Objects are trees and commits, oldest first.
	Objects []string `json:"objects,omitempty"`
	// Shared are the bases that the worktree has made for other worktrees.
	Shared []mirror.Base `json:"shared,omitempty"`
	// Merges has the parents of each base that [Worktree.MergeInto] has made.
	Merges map[string][]string `json:"merges,omitempty"`
}

func (w *Worktree) updateCreated(change func(*created)) error {
	known, err := note.Read[created](w.taskDir, createdNote)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.taskDir, 0o700); err != nil {
		return err
	}
	change(&known)
	return note.Write(w.taskDir, createdNote, known)
}

func (w *Worktree) noteCreated(objects ...string) error {
	return w.updateCreated(func(known *created) {
		for _, id := range objects {
			if id != "" && !slices.Contains(known.Objects, id) {
				known.Objects = append(known.Objects, id)
			}
		}
	})
}

type manifest struct {
	created
	Base mirror.Base `json:"base"`
	Tree string      `json:"tree"`
	// Fetched are the commits of origin that the pack builds on.
	// A subtask's bundle has none: it builds on the bundles of its parent and of the other subtasks.
	Fetched []string `json:"fetched,omitempty"`
	// Layouts has the layouts of Shared, by the name of their note.
	Layouts map[string]mirror.Layout `json:"layouts,omitempty"`
	// Pushed is the content of the [publish.PushFile].
	Pushed string `json:"pushed,omitempty"`
}

// Pack returns a bundle of the work, with tree as its files. It returns nil if the bundle would be the same as
// the last one that w returned. isPart says that the base is a shared branch.
func (w *Worktree) Pack(ctx context.Context, tree string, isPart bool) ([]byte, error) {
	m, err := w.manifest(tree, isPart)
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(m)
	if err != nil || bytes.Equal(header, w.packed) {
		return nil, err
	}
	packed := &bundle.Buffer{Content: append(slices.Clone(header), '\n')}
	in := w.objects("pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
	in.Stdin, in.Stdout = strings.Join(m.revisions(), "\n")+"\n", packed
	if _, err := w.git.Run(ctx, in); packed.Overflowed {
		return nil, bundle.ErrTooLarge
	} else if err != nil {
		return nil, err
	}
	w.packed = header
	return packed.Content, nil
}

func (w *Worktree) manifest(tree string, isPart bool) (manifest, error) {
	made, keptErr := note.Read[created](w.taskDir, createdNote)
	base, baseErr := note.Read[mirror.Base](w.gitDir, baseNote)
	if err := errors.Join(keptErr, baseErr); err != nil {
		return manifest{}, err
	}
	pushed, err := os.ReadFile(publish.PushFile(w.gitDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return manifest{}, err
	}
	m := manifest{
		created: made, Base: base, Tree: tree, Pushed: string(pushed),
		Fetched: made.Merges[base.Commit], Layouts: map[string]mirror.Layout{},
	}
	if m.Fetched == nil && !isPart {
		m.Fetched = []string{base.Commit}
	}
	for _, shared := range m.Shared {
		shape, err := w.mirror.Layout(shared)
		if err != nil {
			return manifest{}, err
		}
		if !shape.IsPlain() {
			m.Layouts[shared.LayoutName()] = shape
		}
	}
	return m, nil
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

// ImportBundle brings a bundle's objects into the mirror, with the commits that the bundle builds on.
// The bundle may be another task's. It is safe to repeat.
func (w *Worktree) ImportBundle(ctx context.Context, packed []byte, start mirror.Start) error {
	_, err := w.importBundle(ctx, packed, start, "--no-tags")
	return err
}

func (w *Worktree) importBundle(
	ctx context.Context, packed []byte, start mirror.Start, options ...string,
) (m manifest, err error) {
	header, pack, _ := bytes.Cut(packed, []byte{'\n'})
	if err := json.Unmarshal(header, &m); err != nil {
		return m, fmt.Errorf("read the stored snapshot: %w", err)
	}
	unlock, err := w.mirror.Lock(ctx)
	if err != nil {
		return m, err
	}
	defer unlock()

	for _, commit := range m.Fetched {
		if _, err := w.mirror.FetchRef(ctx, start.Origin(), commit, options...); err != nil {
			return m, git.Explain("cannot fetch "+commit[:12]+", on which the work of another machine builds", err)
		}
	}
	// Loose objects keep the mirror from gaining a pack with each move.
	unpack := git.OnObjects(w.mirror.Dir, "unpack-objects", "-q")
	unpack.Stdin = string(pack)
	if _, err := w.git.Run(ctx, unpack); err != nil {
		return m, err
	}
	for _, base := range m.Shared {
		if !git.ObjectID.MatchString(base.Commit) || !git.ObjectID.MatchString(base.Tree) {
			return m, fmt.Errorf("the stored snapshot has a damaged base, %q", base.LayoutName())
		}
		if err := w.mirror.SaveLayout(base, m.Layouts[base.LayoutName()]); err != nil {
			return m, err
		}
	}
	if len(m.Fetched) == 0 {
		return m, nil
	}
	folded := m.Base
	folded.Tree, err = w.git.Run(ctx, git.OnObjects(w.mirror.Dir, "rev-parse", folded.Commit+"^{tree}"))
	if err == nil {
		_, err = w.mirror.Unfold(ctx, start, folded)
	}
	return m, err
}

// Unpack rebuilds the worktree from a bundle, replacing any worktree that is there. Ignored files do not travel.
func (w *Worktree) Unpack(ctx context.Context, packed []byte, start mirror.Start) error {
	m, err := w.importBundle(ctx, packed, start)
	if err != nil {
		return err
	}
	arriving := filepath.Join(w.taskDir, incompleteNote)
	if err := os.MkdirAll(w.taskDir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(arriving, nil, 0o600); err != nil {
		return err
	}
	if err := w.Create(ctx, m.Base, start.Checkout); err != nil {
		return err
	}
	if err := w.Restore(ctx, m.Tree); err != nil {
		return err
	}
	if err := note.Write(w.taskDir, createdNote, m.created); err != nil {
		return err
	}
	if err := os.WriteFile(publish.PushFile(w.gitDir), []byte(m.Pushed), 0o600); err != nil {
		return err
	}
	return os.Remove(arriving)
}

// IsComplete reports whether the worktree exists, and no [Worktree.Unpack] was cut short.
func (w *Worktree) IsComplete() bool {
	_, err := os.Stat(filepath.Join(w.taskDir, incompleteNote))
	return w.Exists() && errors.Is(err, fs.ErrNotExist)
}
