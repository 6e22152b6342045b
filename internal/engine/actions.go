package engine

import (
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// GiveUpAction returns the action that cancels t.
func GiveUpAction(t *store.Task) task.Action { return task.Cancel.To("give it up", t.ID) }

// RetryAction returns the action that starts t again, after it was given up.
func RetryAction(t *store.Task) task.Action { return task.Retry.To("go on from its work so far", t.ID) }

// DiffAction returns the action that shows the change of t.
func DiffAction(t *store.Task) task.Action { return task.ShowDiff.To("read the change", t.ID) }

// waysOn returns what a person can do about a task that waits for them.
func waysOn(t *store.Task, code task.ReasonCode) []task.Action {
	resume := func(purpose string) task.Action { return task.Resume.To(purpose, t.ID) }
	tell := func(purpose string) task.Action { return resume(purpose).WithText() }
	diff, giveUp := DiffAction(t), GiveUpAction(t)
	switch code {
	case task.ReasonQuestion:
		answer := tell("answer")
		answer.Question = t.Question
		return []task.Action{answer}
	case task.ReasonProtectedPath:
		return []task.Action{diff, resume("allow these files as they are"), tell("allow nothing, and instruct the Worker")}
	case task.ReasonCannotTest:
		plain := resume("try again")
		if t.Progress.Offered.Test != "" {
			plain = resume("adopt this recipe for the project")
		}
		return []task.Action{plain, tell("start the Worker anyway, with your words")}
	case task.ReasonNoChangeNeeded:
		return []task.Action{tell("say what is still to do"), giveUp}
	case task.ReasonDuplicate:
		return []task.Action{resume("go on anyway"), tell("say what is still to do"), giveUp}
	case task.ReasonDisagreement:
		return []task.Action{diff, tell("decide between them")}
	case task.ReasonNoProof:
		return []task.Action{diff, resume("go on without proof"), tell("instruct the Worker")}
	case task.ReasonStepApproval:
		return []task.Action{diff, resume("approve the step"), tell("send the work back")}
	case task.ReasonEscalated:
		return []task.Action{resume("give it its retries anew"), tell("also instruct its agents"), giveUp}
	case task.ReasonTaskBudget:
		return []task.Action{resume("grant one more budget"), giveUp}
	case task.ReasonSubtaskStopped:
		return []task.Action{resume("retry the subtasks that were given up"), giveUp}
	case task.ReasonTakenOver:
		return []task.Action{SubmitAction(t), resume("hand it back, without edits that were never submitted")}
	default:
		return []task.Action{resume("go on once that is put right")}
	}
}

// SubmitAction returns the action that hands in a person's edits to t.
func SubmitAction(t *store.Task) task.Action {
	return task.Submit.To("have your commits checked and published", t.ID)
}

// HeldActions returns what a person can do about the comments that a task holds.
func HeldActions(id string) []task.Action {
	return []task.Action{task.Approve.To("pass the comments on to the agents", id), task.Reject.To("drop them", id)}
}
