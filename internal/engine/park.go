package engine

import (
	"context"
	"slices"
	"time"

	"github.com/openswarm/openswarm/internal/egress"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Park makes t wait for a person, and adds to the reason what they can do. A replay has nobody to ask, and fails.
func (tx *Txn) Park(ctx context.Context, t *store.Task, reason task.Reason) error {
	if slices.Contains(mayComeOfClosedHost, reason.Code) {
		reason.Text = WithNetworkAdvice(reason.Text, t)
	}
	if t.IsReplay() {
		return tx.GiveUp(ctx, t, task.Failed, task.Reason{Code: reason.Code, Text: reason.Text})
	}
	t.Question++
	reason = reason.Offering(waysOn(t, reason.Code)...)
	reason.Until = time.Time{}
	t.Progress.Publishing, t.Progress.ShownQuestion, t.Conversation.AskedAt = false, nil, tx.Now
	if reason.Code == task.ReasonTakenOver {
		t.Progress.Takeover.Submitted = nil
	}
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
