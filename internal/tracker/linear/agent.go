package linear

import (
	"context"
	"time"

	"github.com/openswarm/openswarm/internal/tracker"
	"github.com/openswarm/openswarm/pkg/linear"
)

// callLookback is how far back the first [Tracker.Calls] looks, for the sessions that were opened while we were down.
const callLookback = 24 * time.Hour

// HasOwnUser reports whether the config has an app.
func (t *Tracker) HasOwnUser() bool { return t.cfg.App.isSet() }

// knownViewer returns the user as whom we act, as it was last read. Each [Tracker.Changes] reads it anew.
func (t *Tracker) knownViewer(ctx context.Context) (linear.Viewer, error) {
	if known := t.viewer.Load(); known != nil {
		return *known, nil
	}
	viewer, err := t.client.Viewer(ctx)
	if err != nil {
		return linear.Viewer{}, t.credential.readError(err)
	}
	t.viewer.Store(&viewer)
	return viewer, nil
}

// Calls implements [tracker.Agent.Calls] with one request, or none while sessions are off.
func (t *Tracker) Calls(ctx context.Context) ([]tracker.Call, error) {
	viewer, err := t.knownViewer(ctx)
	if err != nil || !viewer.SupportsSessions {
		return nil, err
	}
	since := t.now().Add(-callLookback)
	if cursor := t.callCursor.Load(); cursor != nil {
		since = *cursor
	}
	found, cursor, err := t.client.Calls(ctx, since)
	if err != nil {
		return nil, t.credential.readError(err)
	}
	t.callCursor.Store(&cursor)
	var calls []tracker.Call
	for _, call := range found {
		calls = append(calls, tracker.Call{Session: call.SessionID, IssueKey: call.IssueID, Unanswered: call.Unanswered})
	}
	return calls, nil
}

// Session implements [tracker.Agent.Session]. No issue has a session while those are off.
func (t *Tracker) Session(ctx context.Context, issueKey string) (string, error) {
	viewer, err := t.knownViewer(ctx)
	if err != nil || !viewer.SupportsSessions {
		return "", err
	}
	session, err := t.client.LatestSession(ctx, issueKey)
	return session, t.credential.readError(err)
}

// Say gives the activity its ID at Linear.
func (t *Tracker) Say(ctx context.Context, session string, activity tracker.Activity) error {
	return t.credential.writeError(t.client.AddActivity(ctx, linear.NewActivity{
		ID: activity.ID, SessionID: session, Type: activityType(activity.Kind), Body: activity.Body,
		Ephemeral: activity.Kind == tracker.Progress,
	}))
}

func activityType(kind tracker.ActivityKind) linear.ActivityType {
	switch kind {
	case tracker.Question:
		return linear.Elicitation
	case tracker.Result:
		return linear.Response
	case tracker.Failure:
		return linear.ErrorActivity
	case tracker.Remark, tracker.Progress:
	}
	return linear.Thought
}

// ShowPlan implements [tracker.Agent.ShowPlan].
func (t *Tracker) ShowPlan(ctx context.Context, session string, plan []tracker.Step) error {
	var steps []linear.PlanStep
	for _, step := range plan {
		steps = append(steps, linear.PlanStep{Content: step.Name, Status: stepStatus(step.State)})
	}
	return t.credential.writeError(t.client.SetPlan(ctx, session, steps))
}

func stepStatus(state tracker.StepState) linear.StepStatus {
	switch state {
	case tracker.StepInProgress:
		return linear.StepInProgress
	case tracker.StepCompleted:
		return linear.StepCompleted
	case tracker.StepCancelled:
		return linear.StepCanceled
	case tracker.StepPending:
	}
	return linear.StepPending
}

// ShowPull implements [tracker.Agent.ShowPull].
func (t *Tracker) ShowPull(ctx context.Context, session, url string) error {
	return t.credential.writeError(t.client.SetSessionLink(ctx, session, "Pull Request", url))
}
