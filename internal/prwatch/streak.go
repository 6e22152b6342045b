package prwatch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/prstate"
	"github.com/openswarm/openswarm/pkg/task"
)

func byPerson(comment codehost.Comment) bool { return !comment.Bot }

// endStreak resets the count of repairs if the repairs have not been going round in circles.
func (d *decider) endStreak() {
	streak := &d.Pull.Streak
	resting := d.now.Before(streak.CooldownUntil)
	// After each push to the base, a host may forget a conflict for a moment.
	merges := d.pull.Conflict == codehost.NoConflict && (!d.needs.mergeBase || d.pull.Behind || d.needsUpdate())
	sound := merges && d.checks.State != codehost.ChecksFailed && streak.Failure == ""
	switch {
	case d.stored.OrderedBy != "", d.needs.steered && (resting || streak.Failure == ""):
		*streak = prstate.Streak{}
	case resting:
	case !streak.CooldownUntil.IsZero(), sound && slices.ContainsFunc(d.comments, byPerson):
		*streak = prstate.Streak{}
	case d.isToBeMerged() && streak.Failure != "" && !d.merge.upToDate: // the update that failed is still owed
	case d.isGreen() && merges && (sound || !d.needs.any()):
		*streak = prstate.Streak{ForBots: streak.ForBots}
	}
}

// limitBots stops repairs for bots' comments once the bots have had their share of repairs.
// It then reports whether those comments are the only need that is left.
func (d *decider) limitBots() (exhausted bool) {
	if d.Pull.Streak.ForBots < int(d.cfg.MaxIterations) || slices.ContainsFunc(d.comments, byPerson) {
		return false
	}
	others := d.needs
	others.comments = nil
	if others.any() {
		d.needs = others
	}
	return len(d.needs.comments) > 0
}

func (d *decider) settle(comments []codehost.Comment) {
	for _, comment := range comments {
		d.Pull.Handled = append(slices.Clip(d.Pull.Handled), comment.Key)
	}
}

func (d *decider) repairsMade() string {
	return count(max(d.Pull.Streak.Repairs, d.Pull.Streak.ForBots), "repair")
}

func (d *decider) giveUp() {
	streak := &d.Pull.Streak
	streak.CooldownUntil = d.now.Add(d.cfg.Cooldown())
	left := strings.TrimSpace("What is left: " + d.describeNeeds() + ".\n" + streak.Failure)
	next := fmt.Sprintf("It tries again in %g hours, or after a person's push.", d.cfg.CooldownHours)
	d.Comment = fmt.Sprintf("**OpenSwarm** has stopped after %s. %s\n\n%s", d.repairsMade(), next, markdown.Quote(left))
	d.alert(fmt.Sprintf("%s is not in order after %s. %s\n%s", d.pull.URL, d.repairsMade(), next, left))
	// That comment answers the bots. People get their answers from the next repair.
	d.settle(slices.DeleteFunc(slices.Clone(d.comments), byPerson))
	d.coolDown()
}

func (d *decider) coolDown() {
	d.reruns, d.Pull.Head.Reruns = nil, maps.Clone(d.stored.Head.Reruns)
	d.wait(task.ReasonCooldown, "It rests after %s. A person's push ends that.", d.repairsMade())
	d.offerFix("try again now")
	d.Pull.Standing.Until = d.Pull.Streak.CooldownUntil
	d.lookAt(d.Pull.Streak.CooldownUntil)
}
