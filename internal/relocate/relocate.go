// Package relocate has a project's tasks, schedules, pull requests, lessons and mirror follow its checkout to a new path.
//
// Everything stored names a project by its path. A project has moved when no checkout is left at a path that has
// left the config, and exactly one project of the config is the same repository.
package relocate

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/internal/store/lessonstore"
	"github.com/openswarm/openswarm/internal/workspace"
	"github.com/openswarm/openswarm/internal/workspace/mirror"
	"github.com/openswarm/openswarm/pkg/task"
)

// Move is a project whose checkout was at the path From.
type Move struct {
	From string
	To   config.Project
}

// Find returns the projects of cfg that have moved, and hands each its mirror.
func Find(ctx context.Context, e *engine.Engine, workspaces *workspace.Manager, cfg *config.Config) ([]Move, error) {
	names, err := storedProjects(ctx, e.Store.Queries)
	if err != nil {
		return nil, err
	}
	projects := cfg.AllowedProjects()
	var moves []Move
	for path, name := range names {
		if !isGone(path) || cfg.Allows(path) {
			continue
		}
		history := workspaces.Mirror(path)
		var matches []config.Project
		for _, project := range projects {
			if isSameRepository(ctx, workspaces, history, name, project) {
				matches = append(matches, project)
			}
		}
		if len(matches) != 1 {
			continue
		}
		if err := history.ShareWith(e.Home, matches[0].Path); err != nil {
			return nil, err
		}
		moves = append(moves, Move{From: path, To: matches[0]})
	}
	return moves, nil
}

// storedProjects returns, by path, the names of the projects that were ever in the config, or have work to come.
func storedProjects(ctx context.Context, db store.Queries) (map[string]string, error) {
	names := map[string]string{}
	schedules, err := db.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	for _, schedule := range schedules {
		names[schedule.Path] = filepath.Base(schedule.Path)
	}
	open, err := db.OpenProjects(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := db.Settings(ctx)
	maps.Copy(names, settings.FormerProjects)
	for _, project := range slices.Concat(open, settings.Configured.Projects) {
		names[project.Path] = project.Name
	}
	return names, err
}

// isGone reports whether path is that of a checkout, and there is none.
func isGone(path string) bool {
	_, err := os.Stat(filepath.Join(path, ".git"))
	return filepath.IsAbs(path) && os.IsNotExist(err)
}

// isSameRepository reports whether project is the one that had the given name and mirror. Neither a name nor a
// history is enough alone: a name can be given to another repository, and a fork has the same history.
func isSameRepository(
	ctx context.Context, workspaces *workspace.Manager, history *mirror.Mirror, name string, project config.Project,
) bool {
	if project.URL != "" {
		return false
	}
	if history.IsEmpty() {
		return project.Name == name
	}
	// A project takes its name from its folder, which may have been renamed. A second clone has a mirror of its own.
	isRenamed := project.Name != name
	if own := workspaces.Mirror(project.Path); isRenamed && !own.IsEmpty() && own.Dir != history.Dir {
		return false
	}
	checkout, err := workspaces.Inspect(ctx, project.Path)
	if err != nil || (isRenamed && !history.HasOriginOf(checkout)) {
		return false
	}
	shared, _ := history.SharesHistoryWith(ctx, checkout) // a task there says what is wrong with the checkout
	return shared
}

// Apply stores the move. Tasks that had stopped at their repository go on.
func (m Move) Apply(ctx context.Context, tx *engine.Txn) error {
	parked, err := tx.TasksIn(ctx, task.NeedsInput)
	if err != nil {
		return err
	}
	if err := tx.MoveProject(ctx, m.From, store.ConfiguredProject{Name: m.To.Name, Path: m.To.Path}); err != nil {
		return err
	}
	if err := lessonstore.MoveProject(ctx, tx.Tx, m.From, m.To.Path); err != nil {
		return err
	}
	if state, found := tx.Settings.Projects[m.From]; found {
		tx.Settings.SetProject(m.To.Path, state)
		delete(tx.Settings.Projects, m.From)
	}
	delete(tx.Settings.FormerProjects, m.From)
	tx.Settings.Configured.Projects = slices.DeleteFunc(tx.Settings.Configured.Projects,
		func(project store.ConfiguredProject) bool { return project.Path == m.From })
	if err := tx.SaveSettings(ctx, tx.Settings); err != nil {
		return err
	}
	for _, t := range parked {
		if t.Path != m.From || t.Code != task.ReasonRepository {
			continue
		}
		if err := tx.ResumeUnasked(ctx, t.ID, "the move of its checkout"); err != nil {
			return err
		}
	}
	return tx.Broadcast(ctx, task.EventAlert, fmt.Sprintf(
		"%s has moved from %s to %s. Its tasks, schedules and pull requests have followed.", m.To.Name, m.From, m.To.Path))
}
