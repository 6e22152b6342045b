package prwatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/execenv"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
)

// Origins returns the paths of a node's allowed projects, by the lower-case name of the
// repository that is their origin.
func Origins(ctx context.Context, machine *execenv.Machine, hosts codehost.Hosts) map[string]string {
	paths := map[string]string{}
	for _, project := range machine.Config().AllowedProjects() {
		checkout, _ := machine.Workspaces.Inspect(ctx, project.Path) // a task there says what is wrong with it
		if repository, ok := hosts.Repo(checkout.Origin...); ok {
			name := strings.ToLower(repository.FullName())
			paths[name] = cmp.Or(paths[name], project.Path)
		}
	}
	return paths
}

// watchedRepositories returns, in lower case, the names of the repositories whose default branch's CI is watched.
func (w *Watcher) watchedRepositories() []string {
	var names []string
	for _, host := range w.Hosts {
		for _, name := range host.Watched() {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// findRepositories stores which repositories are the projects' origins, and returns all that have something to watch.
func (w *Watcher) findRepositories(ctx context.Context) ([]string, error) {
	watched := w.watchedRepositories()
	paths := Origins(ctx, w.Machine, w.Hosts) // and an empty path for each other repository
	include := func(name string) {
		if _, found := paths[name]; !found {
			paths[name] = ""
		}
	}
	for _, name := range watched {
		include(name)
	}
	w.looking.Lock()
	defer w.looking.Unlock()
	err := w.Store.Update(ctx, func(tx *store.Tx) error {
		pulls, err := tx.OpenPulls(ctx)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			include(pull.Repository)
		}
		return replaceRepositories(ctx, tx, paths, watched)
	})
	return slices.Sorted(maps.Keys(paths)), err
}

// replaceRepositories stores the repositories in paths, and forgets all others.
func replaceRepositories(ctx context.Context, tx *store.Tx, paths map[string]string, watched []string) error {
	known, err := tx.Repositories(ctx)
	if err != nil {
		return err
	}
	for _, repository := range known {
		if _, kept := paths[repository.Name]; kept {
			continue
		}
		if err := tx.DropRepository(ctx, repository.Name); err != nil {
			return err
		}
	}
	for name, path := range paths {
		repository, err := tx.Repository(ctx, name)
		if err != nil {
			return err
		}
		repository.Path = path
		if !slices.Contains(watched, name) {
			repository.Branch, repository.CI = "", prstate.CI{}
		}
		if err := tx.SaveRepository(ctx, repository); err != nil {
			return err
		}
	}
	return nil
}
