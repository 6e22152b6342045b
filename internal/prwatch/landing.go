package prwatch

import (
	"context"
	"fmt"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/prstate"
)

// landingSight is our last merge into the pull request's base, with what CI says of it.
// It is zero if there is none, or if it does not concern the pull request.
type landingSight struct {
	prstate.Landing
	// own are the checks on the merge's commit, and tip those on the base as it now stands.
	own, tip codehost.Checks
}

func (w *Watcher) readLanding(ctx context.Context, repository codehost.Repo, seen *sight) error {
	stored, err := w.Store.Repository(ctx, seen.stored.Repository)
	landing, exists := stored.Landings[seen.pull.Base]
	if err != nil || !exists || (!seen.isToBeMerged() && seen.stored.Merge.Request.Head == "") {
		return err
	}
	seen.landing.Landing = landing
	seen.landing.own, err = repository.Checks(ctx, landing.Commit, nil)
	if err != nil {
		return err
	}
	base, err := repository.Branch(ctx, seen.pull.Base)
	if codehost.IsKind(err, codehost.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	seen.landing.tip, err = repository.Checks(ctx, base.SHA, nil)
	return err
}

// currentLanding returns the landing as the plan leaves it.
func (d *decider) currentLanding() prstate.Landing {
	if d.Landing != nil {
		return *d.Landing
	}
	return d.landing.Landing
}

// watchLanding follows the base after a merge of ours, until its checks show it sound.
func (d *decider) watchLanding() {
	request := d.stored.Merge.Request
	hasJustLanded := d.Pull.State == prstate.Merged && d.stored.State != prstate.Merged && request.Head == d.pull.HeadSHA
	switch landing := d.landing; {
	case hasJustLanded && len(landing.Broken) == 0:
		d.Landing = &prstate.Landing{
			URL: d.pull.URL, Commit: d.pull.MergeCommit, At: d.now,
			ExpectsChecks: request.BaseHadChecks, FailedBefore: request.BaseFailed,
		}
		d.lookAt(d.now)
	case len(landing.Broken) > 0:
		d.watchBrokenBase()
	case landing.Commit != "":
		d.judgeLanding()
	}
}

// watchBrokenBase lets merging go on once each check that broke has passed on the base, or a person has said so.
func (d *decider) watchBrokenBase() {
	isRed := slices.ContainsFunc(d.landing.Broken, func(name string) bool {
		return stateOf(name, d.landing.tip) != codehost.ChecksPassed
	})
	if isRed && d.stored.OrderedBy == "" {
		return
	}
	d.Landing = &prstate.Landing{}
	if !isRed {
		d.alert(fmt.Sprintf("%s of %s is green again, so OpenSwarm goes on merging into it.", d.pull.Base, d.Pull.Repository))
	}
}

func (d *decider) judgeLanding() {
	landing, checks := d.landing.Landing, d.landing.own
	if checks.State == codehost.ChecksNone || checks.State == codehost.ChecksUnknown {
		checks = d.landing.tip // a later push has cancelled the merge's own checks, or come before they began
	}
	broken := slices.DeleteFunc(checks.Failed(), func(check codehost.Check) bool {
		return slices.Contains(landing.FailedBefore, check.Name)
	})
	if len(broken) > 0 {
		landing.Broken = namesOf(broken)
		d.Landing = &landing
		d.alert(fmt.Sprintf("%s of %s turned red after OpenSwarm had merged %s: %s\n%s\n"+
			"Nothing more is merged into it until those checks pass there. Mend the branch, or revert the merge.",
			d.pull.Base, d.Pull.Repository, landing.URL, listNames(landing.Broken), broken[0].URL))
		return
	}
	age := d.now.Sub(landing.At)
	mayYetStart := age < checksSettle || (landing.ExpectsChecks && len(checks.All) == 0 && age < apiLag)
	isRunning := len(checks.In(codehost.ChecksPending)) > 0 && age < d.cfg.ChecksTimeout
	if !mayYetStart && !isRunning {
		d.Landing = &prstate.Landing{}
	} else if landing.URL == d.pull.URL {
		d.lookSoon(landing.At)
	}
}
