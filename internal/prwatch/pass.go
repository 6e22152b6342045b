package prwatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
)

// pass reads every repository of every configured host.
func (w *Watcher) pass(ctx context.Context) {
	names, err := w.findRepositories(ctx)
	if err != nil {
		w.log(ctx, err)
		return
	}
	for _, host := range w.Hosts.Configured() {
		w.log(ctx, w.surveyHost(ctx, host, names))
	}
	if len(names) > 0 && ctx.Err() == nil {
		w.Logger.Info("read the pull requests", zap.Int("repositories", len(names)))
	}
}

// surveyHost reads each of the named repositories that is on host, and records the host's condition.
// Only a whole pass sets that condition. Otherwise a single look that works would take back the alert
// about another repository, and the next pass would raise it again.
func (w *Watcher) surveyHost(ctx context.Context, host codehost.Host, names []string) error {
	var err error
	for _, name := range names {
		if !host.Owns(name) {
			continue
		}
		began := time.Now()
		surveyErr := w.survey(ctx, codehost.Hint{Repository: name})
		err = cmp.Or(err, surveyErr, w.noteSurvey(ctx, name, began, surveyErr))
	}
	subject := host.Info().WatchSubject
	if failure, ok := errors.AsType[*codehost.Error](err); ok {
		return w.Engine.ReportProblem(ctx, subject, failure.Reason())
	}
	if err != nil {
		return err
	}
	return w.Engine.ReportWorking(ctx, subject)
}

// survey reads the pull requests that a hint is about or, if it names none, all of its repository.
func (w *Watcher) survey(ctx context.Context, hint codehost.Hint) error {
	wanted, err := w.candidates(ctx, hint.Repository)
	if err != nil {
		return w.giveUpOn(ctx, hint.Repository, err)
	}
	named := slices.DeleteFunc(slices.Clone(wanted), func(p codehost.Pull) bool { return !isAbout(hint, p) })
	if len(named) > 0 || hint.Number != 0 {
		wanted = named
	} else if slices.Contains(w.watchedRepositories(), hint.Repository) {
		err = w.watchDefaultBranch(ctx, hint.Repository)
	}
	for _, pull := range wanted {
		lookErr := w.look(ctx, prstate.IDOf(hint.Repository, pull.Number))
		if codehost.IsKind(lookErr, codehost.NotFound) && pull.URL == "" { // its repository answers, so it was deleted
			lookErr = repair.EditPull(ctx, w.Engine, prstate.IDOf(hint.Repository, pull.Number), func(p *prstate.Pull) {
				p.State, p.LookAt = prstate.Missing, time.Time{}
			})
		}
		if codehost.IsKind(lookErr, codehost.Outage, codehost.RateLimited, codehost.BadCredentials) {
			return w.giveUpOn(ctx, hint.Repository, lookErr) // the other pull requests would fare no better
		}
		if !errors.Is(lookErr, repair.ErrPullChanged) { // whatever changed it has asked for a look
			err = cmp.Or(err, lookErr)
		}
	}
	return err
}

// candidates returns the pull requests of a repository that are watched, or are to be.
// For a pull request that is no longer open, only the number is filled in.
func (w *Watcher) candidates(ctx context.Context, name string) ([]codehost.Pull, error) {
	stored, err := w.Store.Repository(ctx, name)
	if err != nil {
		return nil, err
	}
	watched, err := w.Store.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}
	watched = slices.DeleteFunc(watched, func(p prstate.Pull) bool { return p.Repository != name })
	cfg := w.Machine.Config().PRProcessor
	mayReopen, err := w.Store.HasClosedPulls(ctx, name)
	if err != nil || (len(watched) == 0 && !mayReopen && (stored.Path == "" || !cfg.Enabled)) {
		return nil, err
	}
	repository, err := w.Hosts.Named(name)
	if err != nil {
		return nil, err
	}
	open, err := repository.OpenPulls(ctx)
	if err != nil {
		return nil, err
	}

	var wanted []codehost.Pull
	for _, pull := range open {
		known, err := w.Store.Pull(ctx, prstate.IDOf(name, pull.Number))
		if err != nil {
			return nil, err
		}
		if known.Version != 0 || (stored.Path != "" && !pull.Fork && inScope(cfg, pull, known.Memory)) {
			wanted = append(wanted, pull)
		}
	}
	for _, pull := range watched {
		if !slices.ContainsFunc(open, func(p codehost.Pull) bool { return p.Number == pull.Number }) {
			wanted = append(wanted, codehost.Pull{Number: pull.Number})
		}
	}
	return wanted, nil
}

func (w *Watcher) watchDefaultBranch(ctx context.Context, name string) error {
	w.looking.Lock()
	defer w.looking.Unlock()
	repository, err := w.Hosts.Named(name)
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
	return repair.ChangeRepository(ctx, w.Engine, stored, news)
}
