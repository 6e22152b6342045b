package prwatch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// labelFix asks for the repair of a pull request that is not ours.
const labelFix = "swarm:fix"

// sight is a pull request as it stands now, beside what was stored before it was read.
type sight struct {
	stored prstate.Pull
	// task is the pull request's task, or zero if it has none. repair is that task's latest repair.
	task   store.Task
	repair prstate.Repair
	// opener is the task that opened the pull request, or zero.
	opener store.Task

	host               codehost.Info
	pull               codehost.Pull
	checks, baseChecks codehost.Checks
	baseCommit         string
	// headByBot says that a bot made the head commit. It is looked up only for a new head that could end a streak.
	headByBot bool
	// spared says why the pull request is not to be repaired. It is empty if it may be repaired.
	spared string
	// mayBeOrdered says that a person's order would have the spared pull request repaired.
	mayBeOrdered bool
	// onlyOutOfScope says that nothing but prProcessor's settings spares it. A stack or a merge may still update it.
	onlyOutOfScope bool
	// comments are the unanswered comments that an agent may see. earlier has the other comments in their threads.
	comments, earlier []codehost.Comment
	// said has all comments and reviews, by anyone. No agent may see it.
	said []codehost.Comment

	stack   stackSight
	merge   mergeSight
	landing landingSight
}

// look reads one pull request, decides what it needs, and acts on that.
// If the host does not answer, that is noted on the pull request.
func (w *Watcher) look(ctx context.Context, id prstate.ID) error {
	w.looking.Lock()
	defer w.looking.Unlock()
	err := w.lookUnderAnyName(ctx, id)
	return cmp.Or(w.noteUnread(ctx, err, func(pull prstate.ID) bool { return pull == id }), err)
}

func (w *Watcher) lookUnderAnyName(ctx context.Context, id prstate.ID) error {
	renamed, err := w.lookUnlessRenamed(ctx, id)
	if codehost.IsKind(err, codehost.NotFound, codehost.Refused) {
		return cmp.Or(w.leaveLine(ctx, id), err)
	}
	if err != nil || renamed == id {
		return err
	}
	_, err = w.lookUnlessRenamed(ctx, renamed)
	return err
}

// lookUnlessRenamed returns the pull request's present id. A repository that was renamed or transferred still answers
// under its old name, so what is stored under that name moves to the new one, and is acted on only there.
func (w *Watcher) lookUnlessRenamed(ctx context.Context, id prstate.ID) (prstate.ID, error) {
	repository, err := w.Hosts.Named(id.Repository)
	if err != nil {
		return id, err
	}
	seen, err := w.recall(ctx, id)
	if err != nil {
		return id, err
	}
	seen.host = repository.Info()
	seen.pull, err = repository.Pull(ctx, id.Number)
	if codehost.IsKind(err, codehost.NotFound) && seen.stored.URL == "" {
		seen.stored.State, seen.stored.LookAt = prstate.Missing, time.Time{}
		return id, repair.ChangePull(ctx, w.Engine, w.Machine.Config(), w.Hosts, repair.PullChange{Pull: seen.stored})
	}
	if err != nil {
		return id, err
	}
	if name, number, ok := w.Hosts.ParsePullURL(seen.pull.URL); ok && prstate.IDOf(name, number) != id {
		renamed := prstate.IDOf(name, number)
		return renamed, repair.MovePull(ctx, w.Engine, seen.stored, renamed, seen.pull.URL)
	}
	return id, w.act(ctx, repository, seen)
}

// act reads the rest of a pull request, and does what it needs.
func (w *Watcher) act(ctx context.Context, repository codehost.Repo, seen sight) error {
	if err := w.followBelow(ctx, repository, &seen); err != nil {
		return err
	}
	if seen.pull.State == codehost.PullOpen {
		if err := w.read(ctx, repository, &seen); err != nil {
			return err
		}
	}
	if err := w.readLanding(ctx, repository, &seen); err != nil {
		return err
	}
	plan := decide(seen, w.Machine.Config().PRProcessor, time.Now().Truncate(time.Millisecond))
	if err := w.rerun(ctx, repository, &plan); err != nil {
		return err
	}
	if err := w.gather(ctx, repository, seen, &plan); err != nil {
		return err
	}
	err := repair.ChangePull(ctx, w.Engine, w.Machine.Config(), w.Hosts, plan.PullChange)
	if err != nil || !plan.merges {
		return err
	}
	return w.requestMerge(ctx, repository, plan.Pull)
}

func (w *Watcher) recall(ctx context.Context, id prstate.ID) (seen sight, err error) {
	seen.stored, err = w.Store.Pull(ctx, id)
	if err != nil {
		return seen, err
	}
	if seen.stored.Path == "" {
		repository, err := w.Store.Repository(ctx, id.Repository)
		if err != nil {
			return seen, err
		}
		seen.stored.Path = repository.Path
	}
	if seen.stored.OpenedBy != "" {
		seen.opener, err = w.Store.Task(ctx, seen.stored.OpenedBy)
		if err != nil {
			return seen, err
		}
	}
	if seen.stored.RepairedBy == "" {
		return seen, nil
	}
	seen.task, err = w.Store.Task(ctx, seen.stored.RepairedBy)
	if err != nil {
		return seen, err
	}
	seen.repair, err = w.Store.Repair(ctx, seen.task.ID)
	return seen, err
}

// read fills in the rest of an open pull request.
func (w *Watcher) read(ctx context.Context, repository codehost.Repo, seen *sight) error {
	base, err := repository.Branch(ctx, seen.pull.Base)
	if err != nil {
		return err
	}
	seen.baseCommit = base.SHA
	head, stored := seen.pull.HeadSHA, seen.stored
	if head != stored.Head.Commit && head != stored.Push.Commit && stored.Streak != (prstate.Streak{}) {
		seen.headByBot, err = repository.IsByBot(ctx, head)
		if err != nil {
			return err
		}
	}
	seen.checks, err = repository.Checks(ctx, seen.pull.HeadSHA, base.Required)
	if err != nil {
		return err
	}
	if seen.checks.State == codehost.ChecksFailed || seen.checks.State == codehost.ChecksNone {
		seen.baseChecks, err = repository.Checks(ctx, base.SHA, nil)
		if err != nil {
			return err
		}
	}
	if err := w.findWhySpared(ctx, repository, seen); err != nil {
		return err
	}
	if err := w.readFollowUps(ctx, seen); err != nil {
		return err
	}
	seen.merge.settings = w.Machine.Config().ProjectAt(stored.Path).PullRequest
	if seen.spared != "" && !seen.isToBeMerged() {
		return nil
	}
	if err := w.readComments(ctx, repository, seen); err != nil || !seen.isToBeMerged() {
		return err
	}
	return w.readForMerge(ctx, repository, seen)
}

func isLabelled(pull codehost.Pull) bool {
	return slices.ContainsFunc(pull.Labels, func(label string) bool { return strings.EqualFold(label, labelFix) })
}

// isChosen reports whether this very pull request is meant for repair, and not just its repository.
func isChosen(pull codehost.Pull, memory prstate.Memory) bool {
	return memory.OpenedBy != "" || memory.Adopted || isLabelled(pull)
}

func inScope(cfg config.PRProcessor, pull codehost.Pull, memory prstate.Memory) bool {
	return memory.Adopted || (cfg.Enabled && (cfg.Scope == config.ScopeAll || isChosen(pull, memory)))
}

// findWhySpared sets the sight's spared, mayBeOrdered and onlyOutOfScope.
func (w *Watcher) findWhySpared(ctx context.Context, repository codehost.Repo, seen *sight) error {
	cfg, pull, stored := w.Machine.Config(), seen.pull, seen.stored
	switch scoped := inScope(cfg.PRProcessor, pull, stored.Memory); {
	case pull.Fork:
		seen.spared = "It comes from a fork, so it is never repaired."
	case !cfg.Allows(stored.Path):
		seen.spared = "Its repository is not the origin of an allowed project, so it is not repaired."
	case seen.opener.Status.GivenUp() && !stored.Adopted && !isLabelled(pull):
		seen.spared, seen.mayBeOrdered = "Its task "+seen.opener.Status.Predicate()+", so it is not repaired.", true
	case seen.task.Code == task.ReasonCancelled && stored.OrderedBy == "":
		seen.spared, seen.mayBeOrdered = "Its repair was cancelled.", true
	case !scoped && cfg.PRProcessor.Enabled:
		seen.spared, seen.mayBeOrdered = "It lacks the label "+labelFix+", so it is not repaired.", true
	case !scoped:
		seen.spared = "prProcessor.enabled is off, so it is not repaired unasked."
		seen.mayBeOrdered, seen.onlyOutOfScope = true, true
	default:
		main, err := repository.DefaultBranch(ctx)
		if pull.Head == main.Name || pull.Head == cfg.ProjectAt(stored.Path).BaseBranch {
			seen.spared = "Its head is a base branch, to which OpenSwarm never pushes."
		}
		return err
	}
	return nil
}

// rerun asks the host for the plan's reruns. A rerun that is refused counts as one that has failed.
func (w *Watcher) rerun(ctx context.Context, repository codehost.Repo, p *plan) error {
	jobs, runsJobs := repository.(codehost.Jobs)
	if !runsJobs {
		return nil
	}
	for _, run := range p.reruns {
		err := jobs.RerunFailed(ctx, run)
		if codehost.IsKind(err, codehost.Refused, codehost.NotFound, codehost.BadCredentials) {
			w.Logger.Warn("cannot rerun a failed job, so it is repaired at once", zap.Error(err))
			p.Pull.Head.Reruns[run], p.Pull.LookAt = time.Now().Add(-apiLag), time.Now()
		} else if err != nil {
			return err
		}
	}
	return nil
}
