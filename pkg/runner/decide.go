package runner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/task"
)

// DecisionEngine chooses among candidates. It reads and changes nothing else, so
// the same input always gives the same decisions.
type DecisionEngine struct {
	// Projects are the allowed repositories.
	Projects []Project
}

// Decision is what to do with one candidate, and why.
type Decision struct {
	// Rank is the candidate's place among those taken, from 1. It is 0 for one
	// that is passed over.
	Rank int
	// Project is nil if the candidate maps to none.
	Project *Project
	// Workflow is the id that its workflow: label names, in lower case, or "".
	Workflow string
	Reason   task.Reason
}

// Taken reports whether the candidate should become, or stay, a task that may start.
func (d Decision) Taken() bool { return d.Rank > 0 }

// Decide returns a decision for each candidate, at the same index.
func (e DecisionEngine) Decide(candidates []Candidate, now time.Time) []Decision {
	projects := indexProjects(e.Projects)
	decisions := make([]Decision, len(candidates))
	taken := make([]int, 0, len(candidates))
	for i := range candidates {
		candidate, decision := &candidates[i], &decisions[i]
		var unmapped string
		decision.Project, unmapped = projects.find(candidate)
		if named := labelled(candidate.Labels, workflowLabelPrefix); len(named) == 1 {
			decision.Workflow = named[0]
		}
		decision.Reason = objection(candidate, decision.Project, unmapped, now)
		if decision.Reason.Code == "" {
			decision.Reason = because(task.ReasonEligible, "Nothing stands in its way.")
			taken = append(taken, i)
		}
	}
	for place, i := range order(candidates, decisions, taken) {
		decisions[i].Rank = place + 1
	}
	return decisions
}

// objection returns why a candidate is passed over, or the zero reason.
func objection(c *Candidate, project *Project, unmapped string, now time.Time) task.Reason {
	record, id := c.Record, cmp.Or(c.Record.TaskID, c.Identifier)
	switch {
	case record.Status == task.Succeeded && !record.Revived:
		return because(task.ReasonAlreadyDone, "OpenSwarm has already done it. For further work, say in a comment what "+
			"is still to do, and move it back to Todo.").Offering(task.FollowUp.To("go on from its work", id).WithText())
	case record.Status.GivenUp() && !record.Revived:
		return because(task.ReasonGivenUp, "The task "+record.Status.Predicate()+".").Offering(task.Retry.To("start it again", id))
	case c.Progress == Closed:
		return because(task.ReasonIssueClosed, "The issue was closed or deleted.")
	case record.RunOpen || record.Status == task.NeedsInput:
		return because(task.ReasonUnderWay, "OpenSwarm is already working on it.")
	}
	if reason := objectionAtSource(c, project); reason.Code != "" {
		return reason
	}
	if unmapped != "" {
		return because(task.ReasonNoProject, unmapped)
	}
	if err := c.checkSize(); err != nil {
		return because(task.ReasonTooLarge, "It was refused: "+err.Error()+".")
	}
	if record.Reason.Code == task.ReasonBackoff && record.Reason.Until.After(now) {
		return record.Reason
	}
	return task.Reason{}
}

func objectionAtSource(c *Candidate, project *Project) task.Reason {
	isStacked := project != nil && len(c.Stack.Tasks) > 0 && c.Stack.Path == project.Path
	optedIn := !c.HandOver.At.IsZero() || (c.RequiredLabel != "" && c.hasLabel(c.RequiredLabel))
	isAPersons := c.Record.TakenOver || (c.Assigned && !optedIn && !c.Record.Claimed)
	switch {
	case c.Progress == InReview:
		return because(task.ReasonInReview, "It is in review.")
	case c.Progress == NotReady:
		return because(task.ReasonNotReady, "It is neither in Todo nor In Progress. Move it to Todo to have it done.")
	case c.hasLabel(labelSkip):
		return because(task.ReasonSkipLabel, "It has the label "+labelSkip+". Remove the label to have it done.")
	case c.hasLabel(LabelStuck):
		return because(task.ReasonStuckLabel,
			"It has the label "+LabelStuck+". Remove the label to have it tried again.")
	case c.RequiredLabel != "" && !optedIn:
		return because(task.ReasonMissingLabel,
			"It lacks the label "+c.RequiredLabel+", which "+c.RequiredLabelKey+" requires.")
	case c.Objection.Code != "":
		return c.Objection
	case c.Progress == InProgress && isAPersons:
		return because(task.ReasonTaken,
			"It is In Progress and assigned to a person. To hand it over, move it to Todo or unassign it.")
	case len(labelled(c.Labels, workflowLabelPrefix)) > 1:
		return because(task.ReasonNoWorkflow, "It has more than one workflow: label. Keep one.")
	case len(c.Blockers) > 0 && !isStacked:
		return because(task.ReasonBlocked, "It is blocked by "+strings.Join(c.Blockers, ", ")+".")
	case c.OpenChildren:
		return because(task.ReasonOpenChildren, "It has open sub-issues, which come first.")
	}
	return task.Reason{}
}

func because(code task.ReasonCode, text string) task.Reason {
	return task.Reason{Code: code, Text: text}
}

func (c *Candidate) checkSize() error {
	whole := task.Text{Title: c.Text.Title, Body: c.Text.Body, Comments: slices.Clone(c.Text.Comments)}
	for _, remark := range c.Remarks {
		whole.Comments = append(whole.Comments, remark.Comment)
	}
	return whole.CheckSize()
}

// hasLabel takes a label of a group as "group:name" or "group/name", with any spaces around the separator.
func (c *Candidate) hasLabel(name string) bool {
	grouped := name
	if separator := strings.IndexAny(name, ":/"); separator >= 0 {
		grouped = strings.TrimSpace(name[:separator]) + ":" + strings.TrimSpace(name[separator+1:])
	}
	return slices.ContainsFunc(c.Labels, func(label string) bool {
		return strings.EqualFold(label, name) || strings.EqualFold(label, grouped)
	})
}
