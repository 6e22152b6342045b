package prprocessor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/github"
	"github.com/openswarm/openswarm/internal/store"
)

// pass reads every repository.
func (w *Watcher) pass(ctx context.Context) {
	names, err := w.findRepositories(ctx)
	for _, name := range names {
		err = cmp.Or(err, w.survey(ctx, Hint{Repository: name}))
	}
	// Only a whole pass speaks for GitHub. A single look that works would take back
	// the alert about another repository, and the next pass would raise it again.
	if failure, ok := errors.AsType[*github.Error](err); ok {
		err = w.Engine.ReportProblem(ctx, store.PullWatch, engine.GitHubProblem(failure))
	} else if err == nil {
		err = w.Engine.ReportWorking(ctx, store.PullWatch)
	}
	w.log(ctx, err)
	if len(names) > 0 && ctx.Err() == nil {
		w.Logger.Info("read the pull requests", zap.Int("repositories", len(names)))
	}
}

// findRepositories stores which are the projects' origins, and returns all that have something to watch.
func (w *Watcher) findRepositories(ctx context.Context) ([]string, error) {
	cfg := w.Node.Config()
	paths := map[string]string{}
	for _, project := range cfg.AllowedProjects() {
		checkout, _ := w.Node.Workspaces().Inspect(ctx, project.Path) // a task there says what is wrong with it
		if repository, ok := w.GitHub.Repository(checkout.Origin...); ok {
			name := strings.ToLower(repository.FullName())
			paths[name] = cmp.Or(paths[name], project.Path)
		}
	}
	for _, name := range cfg.GitHub.Repos {
		paths[strings.ToLower(name)] += ""
	}
	w.looking.Lock()
	defer w.looking.Unlock()
	err := w.Store.Update(ctx, func(tx *store.Tx) error {
		pulls, pullsErr := tx.OpenPulls(ctx)
		known, err := tx.Repositories(ctx)
		for _, pull := range pulls {
			paths[pull.Repository] += ""
		}
		for _, repository := range known {
			if _, kept := paths[repository.Name]; !kept {
				err = errors.Join(err, tx.DropRepository(ctx, repository.Name))
			}
		}
		for name, path := range paths {
			repository, readErr := tx.Repository(ctx, name)
			if repository.Path = path; !lists(cfg, name) {
				repository.Branch, repository.CI = "", store.CI{}
			}
			err = errors.Join(err, readErr, tx.SaveRepository(ctx, repository))
		}
		return errors.Join(err, pullsErr)
	})
	return slices.Sorted(maps.Keys(paths)), err
}

func lists(cfg *config.Config, name string) bool {
	return slices.ContainsFunc(cfg.GitHub.Repos, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// survey reads the pull requests that a hint is about or, if it names none, all of its repository.
func (w *Watcher) survey(ctx context.Context, hint Hint) error {
	wanted, err := w.candidates(ctx, hint.Repository)
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(wanted), func(p github.Pull) bool { return !hint.names(p) })
	if len(named) > 0 || hint.Number != 0 {
		wanted = named
	} else if lists(w.Node.Config(), hint.Repository) {
		err = w.watchDefaultBranch(ctx, hint.Repository)
	}
	for _, pull := range wanted {
		lookErr := w.look(ctx, store.PullOf(hint.Repository, pull.Number))
		if failure, ok := errors.AsType[*github.Error](lookErr); ok && failure.Kind != github.NotFound && failure.Kind != github.Refused {
			return lookErr // the others would fare no better
		}
		if !errors.Is(lookErr, engine.ErrPullChanged) { // whatever changed it has asked for a look
			err = cmp.Or(err, lookErr)
		}
	}
	return err
}

// candidates returns the pull requests of a repository that are watched, or are to be.
// Of one that is no longer open, it knows only the number.
func (w *Watcher) candidates(ctx context.Context, name string) ([]github.Pull, error) {
	stored, storedErr := w.Store.Repository(ctx, name)
	watched, err := w.Store.OpenPulls(ctx)
	watched = slices.DeleteFunc(watched, func(p store.Pull) bool { return p.Repository != name })
	cfg := w.Node.Config().PRProcessor
	mayReopen, closedErr := w.Store.HasClosedPulls(ctx, name)
	if err = errors.Join(storedErr, closedErr, err); err != nil || (len(watched) == 0 && !mayReopen && (stored.Path == "" || !cfg.Enabled)) {
		return nil, err
	}
	repository, err := w.repository(name)
	if err != nil {
		return nil, err
	}
	open, err := repository.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}

	var wanted []github.Pull
	for _, pull := range open {
		known, err := w.Store.Pull(ctx, store.PullOf(name, pull.Number))
		if err != nil {
			return nil, err
		}
		if known.Version != 0 || (stored.Path != "" && !pull.Fork && inScope(cfg, pull, known.PullMemory)) {
			wanted = append(wanted, pull)
		}
	}
	for _, pull := range watched {
		if !slices.ContainsFunc(open, func(p github.Pull) bool { return p.Number == pull.Number }) {
			wanted = append(wanted, github.Pull{Number: pull.Number})
		}
	}
	return wanted, nil
}

func (w *Watcher) watchDefaultBranch(ctx context.Context, name string) error {
	w.looking.Lock()
	defer w.looking.Unlock()
	repository, err := w.repository(name)
	if err != nil {
		return err
	}
	branch, err := repository.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	checks, err := repository.Checks(ctx, branch.SHA, nil)
	if err != nil {
		return err
	}
	stored, err := w.Store.Repository(ctx, name)
	if err != nil {
		return err
	}
	stored.Branch = branch.Name
	news := noteChecks(&stored.CI, checks, branch.Name+" of "+repository.FullName())
	return w.Engine.ChangeRepository(ctx, stored, news)
}
