package tracker

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/conversation"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// reminderInterval is how often a session hears of a stage that goes on, so that it does not count as abandoned.
	reminderInterval = 20 * time.Minute
	// maxSummaries bounds the finished stages that one activity tells of, and maxSummaryLength each of them.
	maxSummaries     = 4
	maxSummaryLength = 200
)

// view is what a session has been shown of a task.
type view struct {
	standing standing
	// opened is [known.openedSession]. A new session is shown everything again.
	opened string
	plan   []Step
	// lastEvent is the latest event that it has been told of.
	lastEvent int64
}

// standing is all that a session needs to hear of when it changes.
type standing struct {
	task, stage string
	status      task.Status
	code        task.ReasonCode
	// reminders counts the reminderIntervals of a running task.
	reminders int64
}

func standingOf(t *store.Task, now time.Time) standing {
	s := standing{task: t.ID, stage: t.Stage, status: t.Status, code: t.Code}
	if t.Status == task.Running {
		s.reminders = int64(now.Sub(t.Progress.RunStartedAt) / reminderInterval)
	}
	return s
}

// showProgress brings the plan of a task's session up to date, and tells in one activity what has happened since the
// last. Questions and results are left to the task's effects.
func (in *informer) showProgress(ctx context.Context, t *store.Task) error {
	was, now, opened := in.shown[t.SourceKey], in.engine.Now(), in.known.openedSession(t.SourceKey)
	isSecondSession := was.opened != opened && was.standing != standing{}
	if isSecondSession {
		was = view{}
	}
	next := view{standing: standingOf(t, now), opened: opened, plan: was.plan, lastEvent: was.lastEvent}
	endedLongAgo := t.Status.Ended() && was.plan == nil && now.Sub(t.UpdatedAt) > reminderInterval
	if next.standing == was.standing || endedLongAgo || t.Code == task.ReasonWithdrawn {
		return nil
	}
	session, err := in.agent.Session(ctx, t.SourceKey)
	if err != nil {
		return err
	}
	if session == "" {
		in.shown[t.SourceKey] = next
		return nil
	}
	if isSecondSession && t.Status == task.NeedsInput && !conversation.IsAnsweredByComment(t.Code) {
		again := Activity{ID: idOf(session, t.Text), Kind: Question, Body: request(t)}
		if err := in.agent.Say(ctx, session, again); !isOver(err) {
			return err
		}
	}
	stages, position, err := in.track(ctx, t.ID)
	if err != nil {
		return err
	}
	next.plan = planOf(t, stages, position, was.plan)
	if !slices.Equal(next.plan, was.plan) {
		if err := in.agent.ShowPlan(ctx, session, next.plan); !isOver(err) {
			return err
		}
	}
	if !t.Status.Ended() && t.Status != task.NeedsInput {
		if next.lastEvent, err = in.tellProgress(ctx, session, t, next); !isOver(err) {
			return err
		}
	}
	in.shown[t.SourceKey] = next
	return nil
}

// tellProgress returns the id of the latest event that it has told of.
func (in *informer) tellProgress(ctx context.Context, session string, t *store.Task, shown view) (int64, error) {
	events, err := in.store.EventsOf(ctx, t.ID, shown.lastEvent)
	if err != nil {
		return 0, err
	}
	lastEvent := shown.lastEvent
	var lines []string
	for _, event := range events {
		lastEvent = event.ID
		if event.Kind == task.EventStageFinished {
			lines = append(lines, markdown.Item(event.Stage+": "+markdown.Line(guard.Mask(event.Text), maxSummaryLength)))
		}
	}
	present := markdown.Inert(guard.Mask(t.Text))
	switch t.Status {
	case task.Running:
		present = markdown.Inert("Now at the stage " + t.Stage + ".")
	case task.AwaitingApproval:
		present = "It waits for approval: by whoever runs OpenSwarm, or by a message here from one of its allowed users."
	default:
	}
	body := strings.TrimSpace(strings.Join(lines[max(len(lines)-maxSummaries, 0):], "\n") + "\n\n" + present)
	id := idOf(session, fmt.Sprint(shown.standing, lastEvent))
	return lastEvent, in.agent.Say(ctx, session, Activity{ID: id, Kind: Progress, Body: body})
}

// planOf returns the plan for a task that is at a position among its stages. shown is the plan so far.
func planOf(t *store.Task, stages []string, position int, shown []Step) []Step {
	plan := make([]Step, len(stages))
	for i, stage := range stages {
		wasCompleted := slices.Contains(shown, Step{Name: stage, State: StepCompleted})
		state := StepPending
		switch {
		case t.Status == task.Succeeded, i < position, t.Status.GivenUp() && wasCompleted:
			state = StepCompleted
		case t.Status.GivenUp():
			state = StepCancelled
		case i == position && t.Stage != "":
			state = StepInProgress
		}
		plan[i] = Step{Name: stage, State: state}
	}
	return plan
}
