package store

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/recipe/scout"
)

// ProjectMemory is what has been learnt of a project, over all of its tasks.
type ProjectMemory struct {
	Path string `json:"-"`
	// Adopted is the proposal that a person has accepted, if any.
	Adopted   config.Recipe `json:"adopted,omitzero"`
	Preflight Preflight     `json:"preflight,omitzero"`
	Scouting  Scouting      `json:"scouting,omitzero"`
	// Flakes are the tests that have both failed and passed on the same files, the latest last.
	Flakes []string `json:"flakes,omitempty"`
}

// Preflight is the last run of a recipe on the base in which the tests could run.
type Preflight struct {
	// Key stands for the recipe and the lock files.
	Key      string `json:"key"`
	BaseTree string `json:"baseTree"`
	// MainSuite names the first suite that could run.
	MainSuite string `json:"mainSuite,omitempty"`
	// Failing says which tests and checks were red. It is empty if none was.
	Failing string `json:"failing,omitempty"`
}

// Scouting is the search for a recipe in place of one that cannot run.
type Scouting struct {
	// Key is as in [Preflight].
	Key string `json:"key"`
	// Failed has the recipe itself, and then each proposal that did not work.
	Failed []scout.Attempt `json:"failed"`
	// GaveUp says that the agent sees no way, and Offer is the proposal that works, if any.
	GaveUp bool           `json:"gaveUp,omitempty"`
	Offer  scout.Proposal `json:"offer,omitzero"`
}

func projectColumns(m *ProjectMemory) []any { return []any{&m.Path, JSON(m)} }

// ProjectMemory returns what is stored of the project at path. For an unknown project, only Path is set.
func (q Queries) ProjectMemory(ctx context.Context, path string) (ProjectMemory, error) {
	memory, err := OrZero(One(ctx, q, projectColumns, `SELECT path, memory FROM projects WHERE path = $1`, path))
	memory.Path = path
	return memory, err
}

// EditProjectMemory changes what is stored of the project at path.
func (tx *Tx) EditProjectMemory(ctx context.Context, path string, edit func(*ProjectMemory)) error {
	memory, err := tx.ProjectMemory(ctx, path)
	if err != nil {
		return err
	}
	edit(&memory)
	return tx.Exec(ctx, `INSERT INTO projects (path, memory) VALUES ($1, $2)
		ON CONFLICT (path) DO UPDATE SET memory = $2`, projectColumns(&memory)...)
}
