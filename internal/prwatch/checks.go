package prwatch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxListedRunes = 300

func namesOf(checks []codehost.Check) (names []string) {
	for _, check := range checks {
		names = append(names, check.Name)
	}
	return slices.Compact(names)
}

func listNames(names []string) string {
	return markdown.Line(strings.Join(names, ", "), maxListedRunes)
}

// noteChecks brings ci up to date, and returns the news if it has turned red or recovered.
func noteChecks(ci *prstate.CI, checks codehost.Checks, where string) []task.Event {
	wasRed, failed := ci.Red, checks.Failed()
	*ci = prstate.CI{
		State: string(checks.State), Failed: namesOf(failed), Seen: ci.Seen || len(checks.All) > 0,
		Red: len(failed) > 0 || (wasRed && checks.State != codehost.ChecksPassed),
	}
	for _, check := range failed {
		ci.FailedAt = append(ci.FailedAt, task.Link{Title: check.Name, URL: check.URL})
	}
	switch {
	case ci.Red && !wasRed:
		text := fmt.Sprintf("CI is red on %s: %s\n%s", where, listNames(ci.Failed), failed[0].URL)
		return []task.Event{{Kind: task.EventCIFailed, Text: text}}
	case wasRed && !ci.Red:
		return []task.Event{{Kind: task.EventCIRecovered, Text: "CI is green again on " + where}}
	}
	return nil
}

// isGreen reports whether the checks have passed.
// Having no checks counts as green only in a repository that shows no sign of CI.
func (d *decider) isGreen() bool {
	return d.checks.State == codehost.ChecksPassed ||
		(d.checks.State == codehost.ChecksNone && !d.Pull.CI.Seen && d.baseChecks.State == codehost.ChecksNone)
}

// watchChecks sets the pull request's standing from its checks. The standing holds unless something is to be repaired.
func (d *decider) watchChecks() {
	head := &d.Pull.Head
	d.News = noteChecks(&d.Pull.CI, d.checks, d.pull.URL)
	head.PassedAt = cmp.Or(head.PassedAt, d.now)
	if d.checks.State != codehost.ChecksPassed {
		head.PassedAt = time.Time{}
	}
	if d.isGreen() || (d.checks.State == codehost.ChecksFailed && !d.checks.Running) {
		head.UnsettledSince = time.Time{}
		d.wait(task.ReasonInOrder, "There is nothing to repair. It waits for a review, or to be merged.")
		return
	}
	if d.checks.State == codehost.ChecksNeedAction {
		head.UnsettledSince = time.Time{}
		d.awaitAction()
		return
	}
	if head.UnsettledSince.IsZero() {
		head.UnsettledSince = d.now
	}
	if !d.isOverdue() {
		d.wait(task.ReasonCIPending, "It waits for CI.")
		d.lookSoon(head.UnsettledSince)
		d.lookAt(head.UnsettledSince.Add(d.cfg.ChecksTimeout))
		return
	}

	silent := slices.DeleteFunc(slices.Clone(d.checks.All), func(c codehost.Check) bool {
		return c.State == codehost.ChecksPassed || c.State == codehost.ChecksFailed
	})
	which := listNames(append(namesOf(silent), d.checks.Missing...))
	if which == "" {
		which = "none has started"
	}
	d.wait(task.ReasonChecksOverdue, "Checks have given no verdict within prProcessor.checksTimeout (%s). "+
		"Start, allow or rerun them on %s.", which, d.host.Title)
	d.alertOfChecks()
}

// awaitAction leaves to a person the checks that ask for one. No agent can sign off for them, or allow a run.
func (d *decider) awaitAction() {
	asking := d.checks.In(codehost.ChecksNeedAction)
	d.wait(task.ReasonActionRequired, "A check asks a person to act (%s): %s",
		listNames(namesOf(asking)), markdown.Line(asking[0].URL+" "+asking[0].Summary, maxListedRunes))
	d.offerFix("have an agent try instead")
	d.alertOfChecks()
}

// alertOfChecks alerts people of the pull request's standing, once for each head.
func (d *decider) alertOfChecks() {
	if head := &d.Pull.Head; !head.Overdue && isChosen(d.pull, d.stored.Memory) {
		head.Overdue = true
		d.alert(d.pull.URL + ": " + d.Pull.Standing.Text)
	}
}

func (d *decider) isOverdue() bool {
	return !d.now.Before(d.Pull.Head.UnsettledSince.Add(d.cfg.ChecksTimeout))
}

// findFailures adds the failed checks to the needs, unless waiting or a rerun may mend them for nothing.
func (d *decider) findFailures() {
	if d.checks.Running && !d.isOverdue() {
		return // one repair is to see all of the run's failures
	}
	head := &d.Pull.Head
	if d.checks.State == codehost.ChecksFailed && d.now.Before(head.EditedAt.Add(apiLag)) {
		d.wait(task.ReasonCIPending, "A repair has just edited it, and the failed checks may run again.")
		d.lookSoon(head.EditedAt)
		return
	}
	var own []codehost.Check
	var inherited []string
	baseHasRecovered := false
	for _, check := range d.checks.Failed() {
		wasInherited := slices.Contains(head.RedOnBase, check.Name)
		switch onBase := stateOf(check.Name, d.baseChecks); {
		case onBase == codehost.ChecksFailed,
			wasInherited && onBase != codehost.ChecksPassed && d.baseChecks.State != codehost.ChecksPassed:
			inherited = append(inherited, check.Name)
		default:
			own, baseHasRecovered = append(own, check), baseHasRecovered || wasInherited
		}
	}
	// A person who orders a repair may know better, as when this pull request is the fix for the base.
	if head.Ordered {
		own, inherited = append(d.checks.Failed(), d.checks.In(codehost.ChecksNeedAction)...), nil
	}
	switch {
	case baseHasRecovered && d.baseCommit != head.RedBase: // on the same commit, the base was only flaky
		d.needs.mergeBase, d.needs.failures = true, own
	case len(own) == 0 && len(inherited) > 0:
		d.awaitBase(inherited)
	case d.needs.mergeBase, !d.awaitReruns(own):
		d.needs.failures = own
	}
}

// stateOf returns the worst state of the checks with a name, or none.
func stateOf(name string, checks codehost.Checks) codehost.CheckState {
	state := codehost.ChecksNone
	for _, check := range checks.All {
		isWorse := state == codehost.ChecksNone || state == codehost.ChecksPassed ||
			check.State == codehost.ChecksFailed
		if check.Name == name && isWorse {
			state = check.State
		}
	}
	return state
}

func (d *decider) awaitBase(names []string) {
	head := &d.Pull.Head
	d.wait(task.ReasonRedBase,
		"What fails here is red on %s too (%s), so it waits for that branch.", d.pull.Base, listNames(names))
	d.offerFix("have it repaired anyway")
	if len(head.RedOnBase) == 0 {
		d.Comment = "**OpenSwarm** waits for the base branch, where these checks are red too:\n\n" +
			markdown.Quote(listNames(names))
	}
	d.needsTask, head.RedBase = true, cmp.Or(head.RedBase, d.baseCommit)
	head.RedOnBase = slices.Compact(slices.Sorted(slices.Values(slices.Concat(head.RedOnBase, names))))
	if d.baseChecks.State == codehost.ChecksPending {
		d.lookSoon(head.SeenAt)
	}
}

// awaitReruns plans one rerun of each failed workflow run, and one more after a repair has edited the pull request.
// It reports whether a rerun is outstanding.
func (d *decider) awaitReruns(failed []codehost.Check) (waits bool) {
	reruns := map[int64]time.Time{}
	maps.Copy(reruns, d.Pull.Head.Reruns)
	editedAt := d.Pull.Head.EditedAt
	for _, check := range failed {
		if !d.cfg.RerunFailed || check.JobID == 0 || (check.Attempt > 1 && editedAt.IsZero()) || d.checks.Running {
			continue
		}
		if asked, wasAsked := reruns[check.RunID]; !wasAsked || asked.Before(editedAt) {
			reruns[check.RunID], d.reruns = d.now, append(d.reruns, check.RunID)
		}
		if asked := reruns[check.RunID]; d.now.Before(asked.Add(apiLag)) {
			waits = true
			d.wait(task.ReasonCIPending, "A failed job runs once more, in case it is flaky.")
			d.lookSoon(asked)
		}
	}
	d.Pull.Head.Reruns = reruns
	return waits
}
