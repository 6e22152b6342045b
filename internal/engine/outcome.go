package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

func (d *driver) applyOutcome(ctx context.Context, c *change, t *store.Task, outcome flow.Outcome, firstStage string) error {
	if t.Source == task.FromPullRequest {
		t.Progress.Heard = append(t.Progress.Heard, d.task.Progress.Steering...)
	}
	// Steering that came during the stage is for the next.
	t.Progress.Steering, t.Progress.Publishing = t.Progress.Steering[len(d.task.Progress.Steering):], false
	if err := errors.Join(c.storeResults(ctx, t, outcome), c.queueRunEvents(ctx, t, d.announced...)); err != nil {
		return err
	}
	// Any other task takes no steering once it is being published.
	ends := outcome.Kind == flow.FailAttempt || outcome.Kind == flow.FailTask || (outcome.Kind == flow.Done && isOperation(t))
	if ends && len(t.Progress.Steering) > 0 {
		t.Stage = firstStage
		return c.record(ctx, t, task.EventNote, "The run would have ended here, but goes on with the steering that has just come.")
	}
	switch outcome.Kind {
	case flow.Next:
		t.Stage = outcome.Stage
		return nil
	case flow.Ask:
		if t.Stage = outcome.Stage; t.Stage == "" {
			closeRun(t)
		}
		return c.park(ctx, t, outcome.Reason)
	case flow.Spawn:
		return c.spawn(ctx, t, outcome)
	case flow.Done:
		if t.Source == task.FromPullRequest {
			return d.endRepair(ctx, c, t)
		}
		if t.Parent != "" {
			return d.endPart(ctx, c, t, outcome.Summary)
		}
		return errors.Join(c.endWithReport(ctx, t, task.Succeeded, task.Reason{}, outcome.Summary), c.countRun(ctx, t, false))
	case flow.FailAttempt, flow.FailTask:
		if t.Source == task.FromPullRequest {
			return d.failRepair(ctx, c, t, outcome)
		}
		return errors.Join(d.fail(ctx, c, t, outcome), c.countRun(ctx, t, true))
	}
	return c.park(ctx, t, because(task.ReasonInternal, "The flow ended a stage with the unknown outcome %q.", outcome.Kind))
}

// storeResults stores all of an outcome but where it leads.
func (c *change) storeResults(ctx context.Context, t *store.Task, outcome flow.Outcome) error {
	t.Progress.Answer = ""
	forgetSetbacks(t)
	if outcome.Checks != nil {
		t.Checks = outcome.Checks
		for i := range t.Checks {
			t.Checks[i].Detail = c.secrets.Clean(t.Checks[i].Detail)
		}
	}
	if err := c.saveFlowState(ctx, t.ID, outcome.State); err != nil {
		return err
	}
	for _, gate := range outcome.Passed {
		if err := c.PassGate(ctx, t.ID, gate); err != nil {
			return err
		}
	}
	finished := task.Event{Kind: task.EventStageFinished, Text: outcome.Summary}
	if outcome.Kind == flow.Done {
		finished.Text = cmp.Or(t.Branch, "done") // the summary goes into the report
	}
	for _, event := range append([]task.Event{finished}, outcome.Events...) {
		if err := c.record(ctx, t, event.Kind, event.Text); err != nil {
			return err
		}
	}
	return nil
}

// saveFlowState leaves what is stored alone if state is nil.
func (c *change) saveFlowState(ctx context.Context, id string, state json.RawMessage) error {
	if state == nil {
		return nil
	}
	return c.SaveFlowState(ctx, id, []byte(c.secrets.Clean(string(state))))
}

func (d *driver) fail(ctx context.Context, c *change, t *store.Task, outcome flow.Outcome) error {
	t.Attempts++
	reason, limit := outcome.Reason, int(d.project.MaxAttempts)
	if outcome.Kind == flow.FailTask || t.Origin() == task.FromRun || t.Attempts >= limit {
		advice := "\nThe work is kept: `diff %s` shows it, and `retry %[1]s` goes on from it."
		if isOperation(t) {
			advice = "\n`logs %s` has the agent's output, and `retry %[1]s` goes on in its folder."
		}
		reason.Text += fmt.Sprintf(advice, t.ID)
		return c.endWithReport(ctx, t, task.Failed, reason, reason.Text)
	}
	backoff := ratelimit.Backoff(d.node.Config().Autonomous.Backoff)
	wait := because(task.ReasonBackoff, "Attempt %d of %d failed, and the next follows a backoff. %s", t.Attempts, limit, reason.Text)
	wait.Until = c.now.Add(backoff.Delay(t.Attempts, jitter()))
	closeRun(t)
	return c.move(ctx, t, task.Waiting, wait, task.EventAttemptFailed, wait.Text+"\n\n"+describeChecks(t.Checks))
}

func jitter() float64 { return rand.Float64() } //nolint:gosec // It only spreads retries out.

// park has t wait for a person.
func (c *change) park(ctx context.Context, t *store.Task, reason task.Reason) error {
	switch reason.Code {
	case task.ReasonQuestion:
		reason.Text += fmt.Sprintf("\nAnswer with `resume %s \"…\"`.", t.ID)
	case task.ReasonProtectedPath:
		reason.Text += fmt.Sprintf("\nRead `diff %s`. Then `resume %[1]s` allows these files as they are, and `resume %[1]s \"…\"` allows nothing and tells the Worker what to do.", t.ID)
	case task.ReasonNoProof:
		reason.Text += fmt.Sprintf("\nRead `diff %s`. Then `resume %[1]s` goes on without proof, and `resume %[1]s \"…\"` tells the Worker what to do.", t.ID)
	case task.ReasonStepApproval:
		reason.Text += fmt.Sprintf("\nRead `diff %s`. Then `resume %[1]s` approves, and `resume %[1]s \"…\"` sends the work back with your words.", t.ID)
	case task.ReasonEscalated:
		reason.Text += fmt.Sprintf("\n`resume %s` gives it its retries anew, `resume %[1]s \"…\"` also tells its agents what to do, and `cancel %[1]s` gives it up.", t.ID)
	case task.ReasonSubtaskStopped: // it says what to do
	case task.ReasonTaskBudget:
		reason.Text += fmt.Sprintf("\nIts work is kept. `resume %s` grants one more budget, and `cancel %[1]s` gives it up.", t.ID)
	default:
		reason.Text += fmt.Sprintf("\nOnce that is put right, `resume %s` goes on.", t.ID)
	}
	reason.Until, t.Progress.Publishing = time.Time{}, false
	return errors.Join(c.move(ctx, t, task.NeedsInput, reason, task.EventNeedsInput, reason.Text), c.tellFamily(ctx, t))
}

// endWithReport ends t with an event that has its checks, models and cost.
func (c *change) endWithReport(ctx context.Context, t *store.Task, status task.Status, reason task.Reason, lead string) error {
	calls, err := c.AgentCalls(ctx, t.ID)
	if err != nil {
		return err
	}
	return c.end(ctx, t, status, reason, lead+"\n\n"+describeChecks(t.Checks)+describeCalls(calls))
}

func describeChecks(checks []task.Check) string {
	var lines strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&lines, "%s%s: %s\n", strings.ToUpper(check.Gate[:1]), check.Gate[1:], check.Detail)
	}
	return lines.String()
}

func describeCalls(calls []store.AgentCall) string {
	if len(calls) == 0 {
		return ""
	}
	var models []string
	for _, call := range calls {
		model := strings.TrimSpace(call.Role + ": " + call.Adapter + " " + call.Model)
		if !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	return fmt.Sprintf("Models: %s\nCost: %s\n", strings.Join(models, ", "), store.TotalUsage(calls))
}
