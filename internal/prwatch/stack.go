package prwatch

import (
	"context"
	"fmt"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/internal/stack"
	"github.com/openswarm/openswarm/pkg/task"
)

// stackSight is zero unless the pull request is stacked.
type stackSight struct {
	// below is the pull request that now has the work on which it builds.
	below codehost.Pull
	// hasMerge says that below was merged, and that the head has that merge.
	hasMerge bool
	// isStranded says that the pull request itself was merged into the branch of one that had been merged before.
	isStranded bool
}

// followBelow reads the pull request below a stacked one, and retargets the stacked one if that has been merged.
func (w *Watcher) followBelow(ctx context.Context, repository codehost.Repo, seen *sight) error {
	if seen.stored.Below.Number == 0 || seen.pull.State == codehost.PullClosed {
		return nil
	}
	if seen.pull.State == codehost.PullMerged {
		return w.checkArrival(ctx, repository, seen)
	}
	below, err := stack.Carrier(ctx, w.Store.Queries, repository, seen.stored.Below.Number)
	if err != nil {
		return err
	}
	seen.stack.below = below
	if base := stack.BranchWith(below); seen.pull.Base == seen.stored.Base && seen.pull.Base != base {
		if err := repository.EditPull(ctx, seen.pull.Number, codehost.PullEdit{Base: base}); err != nil {
			return err
		}
		seen.pull.Base, seen.pull.Conflict, seen.pull.Behind = base, codehost.ConflictUnknown, false
	}
	if below.State == codehost.PullMerged {
		seen.stack.hasMerge, err = repository.IsAncestor(ctx, below.MergeCommit, seen.pull.HeadSHA)
	}
	return err
}

// checkArrival takes a stacked pull request for closed if its merge has brought its work to no base.
func (w *Watcher) checkArrival(ctx context.Context, repository codehost.Repo, seen *sight) error {
	carrier, err := stack.Carrier(ctx, w.Store.Queries, repository, seen.pull.Number)
	if err == nil && carrier.Number == seen.pull.Number && carrier.State == codehost.PullClosed {
		seen.pull.State, seen.stack.isStranded = codehost.PullClosed, true
	}
	return err
}

// followBase notes the pull request's base, and whether it is still stacked.
func (d *decider) followBase() {
	p, below := &d.Pull, d.stack.below
	followsBelow := below.Number != 0 && d.pull.Base == stack.BranchWith(below)
	switch {
	case p.State != prstate.Open:
	case p.Base != "" && p.Base != d.pull.Base && !followsBelow:
		p.RetargetedAt, p.Below = d.now, prstate.Below{}
	case d.stack.hasMerge:
		p.Below = prstate.Below{}
	case below.Number != 0:
		p.Below.Number = below.Number
	}
	p.Base = d.pull.Base
}

// lacksMergeBelow reports whether the pull request below has been merged, and the head has yet to catch up with that.
func (d *decider) lacksMergeBelow() bool {
	return d.Pull.Below.Number != 0 && d.stack.below.State == codehost.PullMerged
}

// awaitBelow gives a stacked pull request that is in order its standing. It alerts once if the stack has lost its foot.
func (d *decider) awaitBelow() {
	below := d.stack.below
	if d.Pull.Below.Number == 0 || below.State == codehost.PullMerged {
		return
	}
	text := fmt.Sprintf("It builds on %s, which is to be merged first.", below.URL)
	isAbandoned := below.State == codehost.PullClosed
	if isAbandoned {
		text = fmt.Sprintf("It builds on %s, which was closed without a merge. Reopen that, or close this one too.", below.URL)
		if below.MergeCommit != "" {
			text = fmt.Sprintf("It builds on %s, which was merged into a dead branch. Change this one's base by hand, "+
				"and it brings in the work of both.", below.URL)
		}
		if !d.Pull.Below.Alerted {
			d.alert(d.pull.URL + ": " + text)
		}
	}
	d.Pull.Below.Alerted = isAbandoned
	if d.isAtRest() {
		d.wait(task.ReasonStacked, "%s", text)
	}
}

// isAtRest reports whether the pull request needs no repair, has none under way, and does not wait for CI.
func (d *decider) isAtRest() bool {
	isRepaired := d.needs.any() || (repair.UnderWay(&d.task) && d.CallOff == "")
	return d.Pull.Standing.Code == task.ReasonInOrder && !isRepaired
}
