package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Park makes t wait for a person, and adds to the reason what they can do.
func (tx *Txn) Park(ctx context.Context, t *store.Task, reason task.Reason) error {
	if slices.Contains(mayComeOfClosedHost, reason.Code) {
		reason.Text = WithNetworkAdvice(reason.Text, t)
	}
	if advice := nextStep(t, reason.Code); advice != "" {
		reason.Text += "\n" + strings.ReplaceAll(advice, "ID", t.ID)
	}
	reason.Until = time.Time{}
	t.Progress.Publishing, t.Conversation.AskedAt = false, tx.Now
	if err := tx.Move(ctx, t, task.NeedsInput, reason, task.EventNeedsInput, reason.Text); err != nil {
		return err
	}
	return tx.updateFamily(ctx, t)
}

// ParkAndForgetRun is [Txn.Park] for a run in which no Worker has had a turn. Resuming begins a new run.
func (tx *Txn) ParkAndForgetRun(ctx context.Context, t *store.Task, reason task.Reason) error {
	if err := tx.ForgetRun(ctx, t); err != nil {
		return err
	}
	ResetStalls(t)
	return tx.Park(ctx, t, reason)
}

// WithoutAdvice returns why t needs input, without the commands that [Txn.Park] has added.
func WithoutAdvice(t *store.Task) string {
	return strings.TrimSuffix(t.Text, "\n"+strings.ReplaceAll(nextStep(t, t.Code), "ID", t.ID))
}

// nextStep says what a person can do about a task that waits for them. ID stands for the task's id.
func nextStep(t *store.Task, code task.ReasonCode) string {
	switch code {
	case task.ReasonQuestion:
		return "Answer with `resume ID \"…\"`."
	case task.ReasonProtectedPath:
		return "Read `diff ID`. Then `resume ID` allows these files as they are, " +
			"and `resume ID \"…\"` allows nothing and tells the Worker what to do."
	case task.ReasonCannotTest:
		effect := "tries again"
		if t.Progress.Offered.Test != "" {
			effect = "adopts it for the project"
		}
		return "`resume ID` " + effect + ", and `resume ID \"…\"` lets the Worker start anyway, with your words."
	case task.ReasonNoChangeNeeded:
		return "If that is so, `cancel ID`. Otherwise `resume ID \"…\"` tells the Worker what is still to do."
	case task.ReasonDuplicate:
		return "If that is so, `cancel ID`. Otherwise `resume ID` goes on, and `resume ID \"…\"` also tells the Worker " +
			"what is still to do."
	case task.ReasonDisagreement:
		return "Read `diff ID`, and decide with `resume ID \"…\"`. Both get your words."
	case task.ReasonNoProof:
		return "Read `diff ID`. Then `resume ID` goes on without proof, and `resume ID \"…\"` tells the Worker what to do."
	case task.ReasonStepApproval:
		return "Read `diff ID`. Then `resume ID` approves, and `resume ID \"…\"` sends the work back with your words."
	case task.ReasonEscalated:
		return "`resume ID` gives it its retries anew, `resume ID \"…\"` also tells its agents what to do, " +
			"and `cancel ID` gives it up."
	case task.ReasonTaskBudget:
		return "Its work is kept. `resume ID` grants one more budget, and `cancel ID` gives it up."
	case task.ReasonSubtaskStopped:
		return "" // the reason itself says what to do
	default:
		return "Once that is put right, `resume ID` goes on."
	}
}

// mayComeOfClosedHost are the reasons for which a task can stop because the sandbox refused it a host.
var mayComeOfClosedHost = []task.ReasonCode{
	task.ReasonQuestion, task.ReasonCannotTest, task.ReasonRedBase, task.ReasonEscalated, task.ReasonOutage,
}

// WithNetworkAdvice adds to text how to open the hosts that t was refused, unless text says so already.
func WithNetworkAdvice(text string, t *store.Task) string {
	if len(t.Progress.RefusedHosts) == 0 || egress.HasAdvice(text) {
		return text
	}
	return text + "\n" + egress.Advice(t.Progress.RefusedHosts)
}

// NoteRefusedHosts adds hosts to a task's list of the hosts that the sandbox refused, and to its parent's list.
func (tx *Txn) NoteRefusedHosts(ctx context.Context, id string, hosts []string) error {
	t, err := tx.Task(ctx, id)
	if err != nil {
		return err
	}
	listed := &t.Progress.RefusedHosts
	for _, host := range hosts {
		host = tx.Secrets.Clean(host)
		if len(*listed) < egress.MaxReported && !slices.Contains(*listed, host) {
			*listed = append(*listed, host)
		}
	}
	if err := tx.SaveTask(ctx, &t); err != nil || t.Parent == "" {
		return err
	}
	return tx.NoteRefusedHosts(ctx, t.Parent, hosts)
}
