package workspace

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/internal/workspace/note"
)

// setupState is how far the project's setup and teardown have come in a checkout.
type setupState struct {
	// SetUp says that the setup has passed on the present base, and that no teardown has followed.
	SetUp bool `json:"setUp,omitempty"`
	// SetUpBy stands for the commands of that setup.
	SetUpBy string `json:"setUpBy,omitempty"`
	// SetupBegun says that a setup has started, whether or not it passed, and that no teardown has followed.
	SetupBegun bool `json:"setupBegun,omitempty"`
	// TornDown says that a teardown has passed, and that no setup has followed.
	TornDown bool `json:"tornDown,omitempty"`
}

func (w *Worktree) setupState() setupState {
	known, _ := note.Read[leftovers](w.gitDir, leftoversNote) // the next snapshot reports a damaged note
	return known.setupState
}

func (w *Worktree) noteSetupState(state setupState) error {
	return w.changeLeftovers(func(known *leftovers) error {
		known.setupState = state
		return nil
	})
}

// IsSetUp reports whether the setup for which key stands has passed on the present base and files, and has not been
// torn down.
func (w *Worktree) IsSetUp(key string) bool {
	state := w.setupState()
	return state.SetUp && state.SetUpBy == key
}

// OwesTeardown reports whether a setup has started that no teardown has followed.
func (w *Worktree) OwesTeardown() bool {
	state := w.setupState()
	return state.SetUp || state.SetupBegun
}

// IsTornDown reports whether a teardown has passed since the last setup.
func (w *Worktree) IsTornDown() bool { return w.setupState().TornDown }

// NoteSetupBegun records that a teardown is owed from now on, also after a crash.
func (w *Worktree) NoteSetupBegun() error { return w.noteSetupState(setupState{SetupBegun: true}) }

// NoteTornDown records that a teardown has passed.
func (w *Worktree) NoteTornDown() error { return w.noteSetupState(setupState{TornDown: true}) }

// SetUp calls setup, which reports whether it has passed. Its changes to tracked files are undone.
// The files that it creates stay, and are kept out of snapshots until an agent changes them.
func (w *Worktree) SetUp(ctx context.Context, key string, setup func() (passed bool)) error {
	if err := w.NoteSetupBegun(); err != nil {
		return err
	}
	agentsSources, err := w.unstoredSources(ctx)
	if err != nil {
		return err
	}
	var passed bool
	if err := w.scratch(ctx, scratch{KeepNewFiles: true}, func() { passed = setup() }); err != nil {
		return err
	}
	sources, err := w.unstoredSources(ctx)
	if err != nil {
		return err
	}
	return w.changeLeftovers(func(known *leftovers) error {
		for _, name := range sources {
			if _, found := slices.BinarySearch(agentsSources, name); !found {
				known.Generated = append(known.Generated, name)
			}
		}
		known.SetUp, known.SetUpBy = passed, key
		return nil
	})
}
