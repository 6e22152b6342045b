package prwatch

import (
	"fmt"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/kind/repair"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// soonest and latest bound the wait before another look at something that is about to change.
	soonest, latest = time.Second, time.Minute
	// apiLag is how long a host may go on showing what a push or a rerun has replaced.
	apiLag = 2 * time.Minute
	// catchUpGap is the least time from our last push until a base that has only moved on is merged in.
	// A pull request that is approved is about to be merged, and has a shorter one.
	catchUpGap, approvedCatchUpGap = 6 * time.Hour, 15 * time.Minute
)

// plan is what is to be done about a pull request.
type plan struct {
	repair.PullChange
	// reruns has the ids of the workflow runs to run again.
	reruns []int64
	needs  needs
	// needsTask says that the pull request has a standing that a task should show.
	// repairs says that a repair is to meet the needs now.
	needsTask, repairs bool
	// merges says that the host is to be asked to merge the head, once the plan has been stored.
	merges bool
}

// needs are the causes for a repair.
type needs struct {
	mergeBase bool
	failures  []codehost.Check
	comments  []codehost.Comment
	steered   bool
}

func (n needs) any() bool { return n.mergeBase || n.steered || len(n.failures)+len(n.comments) > 0 }

// decider makes a plan. It makes no request, so the same sight always gives the same plan.
type decider struct {
	sight
	plan
	cfg config.PRProcessor
	now time.Time
}

func decide(seen sight, cfg config.PRProcessor, now time.Time) plan {
	d := &decider{sight: seen, cfg: cfg, now: now}
	p := &d.Pull
	*p = seen.stored
	p.State, p.LookAt, p.Unread = prstate.State(seen.pull.State), time.Time{}, ""
	p.Title, p.URL, p.Branch = seen.pull.Title, seen.pull.URL, seen.pull.Head
	p.Conflict, p.OpenedAt = seen.pull.Conflict == codehost.InConflict, seen.pull.CreatedAt
	d.followBase()
	d.watchLanding()

	switch {
	case p.State != prstate.Open:
		d.noteEnd()
	case seen.pull.HeadSHA == p.Push.Parent && p.Head.Commit != p.Push.Commit && now.Before(p.Push.At.Add(apiLag)):
		d.wait(task.ReasonCIPending, "A repair has just been pushed.")
		d.lookSoon(p.Push.At)
	default:
		d.followHead()
		d.watchChecks()
		d.noteFirstCI()
		d.noteMissedChecks()
		d.updateLine()
		d.decideOnRepair()
		d.awaitBelow()
		d.decideOnMerge()
	}
	return d.plan
}

func (d *decider) wait(code task.ReasonCode, format string, args ...any) {
	d.Pull.Standing = task.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// fixAction returns the order to repair a pull request.
func fixAction(purpose string, id prstate.ID) task.Action {
	return task.FixPull.To(purpose, id.String())
}

// offerFix adds to the pull request's standing what an order to repair it would do.
func (d *decider) offerFix(purpose string) {
	d.Pull.Standing = d.Pull.Standing.Offering(fixAction(purpose, d.Pull.ID))
}

func (d *decider) alert(text string) { d.Alert = strings.TrimSpace(d.Alert + "\n" + text) }

func (d *decider) lookAt(at time.Time) {
	if d.Pull.LookAt.IsZero() || at.Before(d.Pull.LookAt) {
		d.Pull.LookAt = at
	}
}

// lookSoon schedules another look, for a wait that began at since. The longer the wait has lasted, the later the look.
func (d *decider) lookSoon(since time.Time) {
	d.lookAt(d.now.Add(min(max(d.now.Sub(since)/4, soonest), latest)))
}

func (d *decider) noteEnd() {
	kind, text := task.EventMerged, d.pull.URL+" was merged."
	if request := d.stored.Merge.Request; request.Head == d.pull.HeadSHA && request.Refusal == "" {
		text = d.pull.URL + " was merged by OpenSwarm."
	}
	d.Pull.Standing, d.Pull.Merge.InLineSince = task.Reason{Text: text}, time.Time{}
	if d.Pull.State == prstate.Closed {
		kind, text = task.EventClosed, d.pull.URL+" was closed without a merge. Its work is not done again."
		if d.stack.isStranded {
			text = fmt.Sprintf("%s was merged into %s after that branch had been merged, so its work has reached no base.",
				d.pull.URL, d.pull.Base)
		}
		d.wait(task.ReasonPullClosed, "%s", text)
		if d.stack.isStranded {
			d.Pull.Standing.Actions = []task.Action{task.FollowUp.To("have it done again", d.Pull.OpenedBy).WithText()}
		}
	}
	if d.stored.State != d.Pull.State {
		d.News = append(d.News, task.Event{Kind: kind, Text: text, Actions: d.Pull.Standing.Actions})
		d.noteOutcome()
	}
}

// followHead gives a pull request a fresh start after a person's push.
func (d *decider) followHead() {
	p, head := &d.Pull, d.pull.HeadSHA
	if p.Head.Commit != head {
		if head != p.Push.Commit && !d.headByBot {
			p.Streak = prstate.Streak{}
		}
		p.Head = prstate.Head{Commit: head, SeenAt: d.now}
		if head == p.Push.Commit && d.stored.Head.EditedAt.Equal(p.Push.At) { // one repair has done both
			p.Head.EditedAt = p.Push.At
		}
	}
	p.Head.Ordered = p.Head.Ordered || p.OrderedBy != ""
	if repair.UnderWay(&d.task) && d.repair.Head != head {
		d.CallOff = "The head has moved, so the repair starts again from it."
	}
	if d.pull.Conflict == codehost.ConflictUnknown {
		d.lookSoon(p.Head.SeenAt)
	}
}

// needsUpdate reports whether the base is to be merged in for a stack or for a merge, neither of which is a repair.
func (d *decider) needsUpdate() bool { return d.lacksMergeBelow() || d.isBehindAtItsTurn() }

// findNeeds works out what a repair would be for. A pull request that is out of scope gets only updates.
func (d *decider) findNeeds() {
	d.needs = needs{
		mergeBase: d.needsUpdate(), steered: len(d.task.Progress.Steering)+len(d.task.Progress.Heard) > 0,
	}
	if d.spared != "" {
		return
	}
	if d.stored.Head.Commit == "" && !isChosen(d.pull, d.stored.Memory) {
		d.settle(d.comments) // comments from before we began to watch were not meant for us
		d.comments = nil
	}
	d.needs.mergeBase = d.needs.mergeBase || d.pull.Conflict == codehost.InConflict || d.catchesUp()
	d.needs.comments = d.comments
	d.findFailures()
}

func (d *decider) decideOnRepair() {
	getsUpdates := d.onlyOutOfScope && (d.isToBeMerged() || d.Pull.Below.Number != 0)
	if d.spared != "" && !getsUpdates {
		d.wait(task.ReasonRepairOff, "%s", d.spared)
		if d.mayBeOrdered {
			d.offerFix("have it repaired")
		}
		return
	}
	d.findNeeds()
	d.endStreak()
	botsExhausted := d.limitBots()
	forCIAlone := !d.repair.MergeBase && len(d.repair.Comments) == 0 && len(d.repair.Failures) > 0
	if forCIAlone && d.checks.State == codehost.ChecksPassed && !d.needs.steered {
		d.CallOff = "The checks have passed without the repair."
	}

	switch streak := &d.Pull.Streak; {
	case repair.UnderWay(&d.task) && d.CallOff == "":
		d.reruns, d.Comment = nil, ""
		head, before := &d.Pull.Head, d.stored.Head
		head.Reruns, head.RedOnBase, head.RedBase = before.Reruns, before.RedOnBase, before.RedBase
	case d.now.Before(streak.CooldownUntil):
		d.coolDown()
	case !d.needs.any():
	case streak.Repairs >= int(d.cfg.MaxIterations), streak.Hopeless, botsExhausted:
		d.giveUp()
	case d.now.Before(streak.NotBefore):
		d.wait(task.ReasonBackoff, "Repair %d of %d failed, and the next follows a backoff. %s",
			streak.Repairs, d.cfg.MaxIterations, streak.Failure)
		d.Pull.Standing.Until = streak.NotBefore
		d.lookAt(streak.NotBefore)
	default:
		d.needsTask, d.repairs = true, true
		d.OnlyUpdates = d.needsUpdate() && len(d.needs.failures)+len(d.needs.comments) == 0 && !d.needs.steered
		d.wait(task.ReasonReady, "It needs repair: %s.", d.describeNeeds())
	}
}

// catchesUp reports whether the base is to be merged in because the head must be up to date. It waits until the head
// is green, and keeps a gap between pushes, since a busy base would otherwise restart CI again and again.
func (d *decider) catchesUp() bool {
	if !d.pull.Behind || d.pull.Draft || !d.isGreen() {
		return false
	}
	due := d.Pull.Push.At.Add(catchUpGap)
	if len(codehost.Verdicts(d.said, codehost.Approved)) > 0 {
		due = d.Pull.Push.At.Add(approvedCatchUpGap)
	}
	if d.Pull.Head.Ordered || !d.now.Before(due) {
		return true
	}
	d.wait(task.ReasonInOrder, "It is behind %s, which will be merged in again later.", d.pull.Base)
	d.offerFix("merge it in now")
	d.Pull.Standing.Until = due
	return false
}

func (d *decider) describeNeeds() string {
	var parts []string
	if d.pull.Conflict == codehost.InConflict && !d.lacksMergeBelow() {
		parts = append(parts, "a conflict with "+d.pull.Base)
	} else if d.needs.mergeBase && (d.pull.Behind || d.needsUpdate()) {
		parts = append(parts, "a head that is behind "+d.pull.Base)
	}
	if len(d.needs.failures) > 0 {
		parts = append(parts, "red CI ("+listNames(namesOf(d.needs.failures))+")")
	}
	if len(d.needs.comments) > 0 {
		parts = append(parts, count(len(d.needs.comments), "comment"))
	}
	if d.needs.steered {
		parts = append(parts, "your steering")
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
