package prwatch

import (
	"cmp"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// checksSettle is how long checks must have stood as passed, so that one which is slow to register is not missed.
	checksSettle = 10 * time.Second
	// refusalPause is the least time between a refusal and the next request, unless somebody approves meanwhile.
	refusalPause = time.Minute
	// maxUpdates is how often in a row the base is merged in for a merge. After that it is once in a [catchUpGap].
	maxUpdates = 5
)

// updateLine has the pull request join, keep or leave the line for its base. Only the first in line is brought up to
// date and merged, since each merge puts all the others behind again.
func (d *decider) updateLine() {
	merge := &d.Pull.Merge
	d.Pull.FollowUps = d.merge.unfinished
	if merge.Request.Head != d.pull.HeadSHA || d.stored.OrderedBy != "" {
		merge.Request = prstate.MergeRequest{}
	}
	if d.belongsInLine() {
		merge.InLineSince = cmp.Or(merge.InLineSince, d.now)
	} else {
		merge.InLineSince = time.Time{}
	}
}

func (d *decider) belongsInLine() bool {
	if !d.isToBeMerged() || d.Pull.Below.Number != 0 || d.task.Status == task.NeedsInput {
		return false
	}
	if d.Pull.Standing.Code == task.ReasonCIPending { // after its update, it keeps its place
		return !d.Pull.Merge.InLineSince.IsZero() && d.whyHeld() == "" && !d.Pull.Conflict
	}
	return !d.merge.rules.HasQueue && d.obstacle().Code == ""
}

// obstacle returns what keeps the pull request from being merged, apart from its turn. It is zero if nothing does.
func (d *decider) obstacle() task.Reason {
	if why := cmp.Or(d.whyHeld(), d.whyNotGreen(), d.whyHostHolds()); why != "" {
		return task.Reasonf(task.ReasonMergeHeld, "It is not merged yet, since %s.", why)
	}
	landing, streak := d.currentLanding(), d.Pull.Streak
	lacksUpdate := !d.merge.rules.HasQueue && !d.merge.upToDate
	switch {
	case len(landing.Broken) > 0:
		reason := task.Reasonf(task.ReasonBaseBroken, "%s turned red after OpenSwarm had merged %s (%s). "+
			"Merging goes on once those checks pass there.", d.pull.Base, landing.URL, listNames(landing.Broken))
		return reason.Offering(fixAction("go on merging now", d.Pull.ID))
	case d.isRefused():
		return task.Reasonf(task.ReasonMergeRefused, "%s It is tried again later.", d.Pull.Merge.Request.Refusal)
	case lacksUpdate && (d.now.Before(streak.NotBefore) || d.now.Before(streak.CooldownUntil)):
		reason := task.Reasonf(task.ReasonBackoff, "Its update with %s has failed, and is tried again. %s", d.pull.Base, streak.Failure)
		reason.Until = cmp.Or(streak.CooldownUntil, streak.NotBefore)
		return reason
	case lacksUpdate && d.now.Before(d.nextUpdateAt()):
		reason := task.Reasonf(task.ReasonMergeRefused, "%s has moved on %d times while the checks ran. Merge it by hand, "+
			"or give the branch a merge queue. It is updated again later.", d.pull.Base, maxUpdates)
		reason.Until = d.nextUpdateAt()
		return reason.Offering(fixAction("update it now", d.Pull.ID))
	}
	return task.Reason{}
}

// isRefused reports whether the host has just refused to merge the head, and nobody has approved since.
func (d *decider) isRefused() bool {
	refusedAt := d.Pull.Merge.Request.RefusedAt
	return d.now.Before(refusedAt.Add(refusalPause)) && !d.approvedAt().After(refusedAt)
}

// nextUpdateAt returns the time before which a base that keeps moving is not merged in again.
func (d *decider) nextUpdateAt() time.Time {
	if len(d.Pull.HeadsLike(d.pull.HeadSHA)) <= maxUpdates || d.Pull.Head.Ordered {
		return time.Time{}
	}
	return d.Pull.Push.At.Add(catchUpGap)
}

// isBehindAtItsTurn reports whether only a head that lacks the base's tip keeps the pull request from being merged.
// The checks on the updated head are then the checks on the result of merging.
func (d *decider) isBehindAtItsTurn() bool {
	merge := d.Pull.Merge
	return !merge.InLineSince.IsZero() && d.merge.ahead == "" &&
		d.checks.State == codehost.ChecksPassed && !d.merge.upToDate && merge.Request.AcceptedAt.IsZero()
}

// decideOnMerge asks for the merge of a pull request that is at rest, or says what that waits for.
func (d *decider) decideOnMerge() {
	if !d.isToBeMerged() || d.Pull.Below.Number != 0 || !d.isAtRest() {
		return
	}
	request := &d.Pull.Merge.Request
	if d.merge.rules.Queued { // perhaps by a person, or by a request whose answer was lost
		request.Head, request.AcceptedAt = d.pull.HeadSHA, cmp.Or(request.AcceptedAt, d.now)
	}
	if !request.AcceptedAt.IsZero() && d.awaitAccepted() {
		return
	}
	obstacle := d.obstacle()
	if obstacle.Code == "" {
		if !d.awaitTurn() {
			d.planMerge()
		}
		return
	}
	d.Pull.Standing = obstacle
	if obstacle.Code == task.ReasonMergeRefused {
		d.alertOfMerge()
	}
	if d.merge.paused {
		d.lookAt(d.now.Add(latest))
	} else if !obstacle.Until.IsZero() {
		d.lookAt(obstacle.Until)
	}
}

// whyHostHolds says why the host would not take the merge, or returns "".
func (d *decider) whyHostHolds() string {
	switch {
	case d.Pull.Conflict:
		return "it conflicts with " + d.pull.Base
	case d.merge.rules.Blocked:
		return "a rule of " + d.pull.Base + " is not met, as its page on " + d.host.Title + " shows"
	}
	return ""
}

// awaitAccepted follows a request that the host has taken. It reports false once the request is to be made again.
func (d *decider) awaitAccepted() bool {
	request, rules := &d.Pull.Merge.Request, d.merge.rules
	switch {
	case rules.Queued:
		d.wait(task.ReasonMerging, "It is in the merge queue of %s.", d.pull.Base)
	case d.now.Before(request.AcceptedAt.Add(apiLag)):
		d.wait(task.ReasonMerging, "%s has been asked to merge it.", d.host.Title)
	case rules.HasQueue:
		d.wait(task.ReasonMergeRefused, "It has left the merge queue of %s without a merge. A new commit puts it back.",
			d.pull.Base)
		d.offerFix("put it back now")
		d.alertOfMerge()
		return true
	default:
		request.AcceptedAt = time.Time{}
		return false
	}
	d.lookSoon(request.AcceptedAt)
	return true
}

// awaitTurn reports whether a pull request that may be merged has to wait for that, and sets its standing if so.
func (d *decider) awaitTurn() bool {
	head, hasQueue := d.Pull.Head, d.merge.rules.HasQueue
	switch {
	case !hasQueue && d.merge.ahead != "":
		d.wait(task.ReasonMerging, "It is to be merged after %s.", d.merge.ahead)
	case !hasQueue && d.currentLanding().Commit != "":
		d.wait(task.ReasonMerging, "It is to be merged once %s has passed its checks after %s.", d.pull.Base, d.currentLanding().URL)
		d.lookSoon(d.currentLanding().At)
	case d.now.Before(head.PassedAt.Add(checksSettle)), d.pull.Conflict != codehost.NoConflict, !hasQueue && !d.merge.upToDate:
		d.wait(task.ReasonMerging, "It is about to be merged.")
		d.lookSoon(head.PassedAt)
	default:
		return false
	}
	return true
}

func (d *decider) planMerge() {
	d.Pull.Merge.Request = prstate.MergeRequest{
		Head: d.pull.HeadSHA, BaseChecks: namesOf(d.baseChecks.All), BaseFailed: namesOf(d.baseChecks.Failed()),
	}
	d.merges = true
	d.wait(task.ReasonMerging, "It is being merged.")
	d.lookSoon(d.Pull.Head.PassedAt) // in case the answer is lost
}

// alertOfMerge alerts people of the pull request's standing, once for each head.
func (d *decider) alertOfMerge() {
	if head := &d.Pull.Head; !head.MergeAlerted {
		head.MergeAlerted = true
		d.alert(d.pull.URL + ": " + d.Pull.Standing.Text)
	}
}
