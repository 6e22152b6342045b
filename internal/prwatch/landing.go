package prwatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

// checksStart is how long a check that the base has had before may take to report on a merge. It may never do so,
// as when it runs only for certain files.
const checksStart = 10 * time.Minute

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
			Expected: request.BaseChecks, FailedBefore: request.BaseFailed,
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
	switch base := d.pull.Base + " of " + d.Pull.Repository; {
	case !isRed:
		d.alert(base + " is green again, so OpenSwarm goes on merging into it.")
	case d.stored.OrderedBy != "" && d.stored.Standing.Code == task.ReasonBaseBroken:
		d.alert(base + " is still red, but " + d.stored.OrderedBy + " has had OpenSwarm go on merging into it.")
	default:
		return
	}
	d.Landing = &prstate.Landing{}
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
	isMissing := slices.ContainsFunc(landing.Expected, func(name string) bool { return stateOf(name, checks) == codehost.ChecksNone })
	isUnsettled := slices.ContainsFunc(checks.All, func(check codehost.Check) bool {
		return check.State != codehost.ChecksPassed && check.State != codehost.ChecksFailed
	})
	if age < checksSettle || (isMissing && age < checksStart) || (isUnsettled && age < d.cfg.ChecksTimeout) {
		if landing.URL == d.pull.URL {
			d.lookSoon(landing.At)
		}
		return
	}
	d.Landing = &prstate.Landing{}
	if isUnsettled {
		d.alert(fmt.Sprintf("The checks on %s have given no verdict within prProcessor.checksTimeout, after OpenSwarm had merged %s. "+
			"Merging goes on.", d.pull.Base, landing.URL))
	}
}
