package bot

import (
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/task"
)

// buttonID holds all that a click needs, so that a button outlasts a restart: its
// label, its task's id and time of creation, and the event as of which it was offered.
// The time tells the task from one with the same id in another data directory.
const buttonID = "%s %s %d %d"

// button is a command that can be given by a click.
type button struct {
	label  string
	danger bool
	// outdatedBy are the events after which a click would not mean what it meant when it was offered.
	outdatedBy []task.EventKind
}

var (
	// lifecycleEvents end a task or bring it back.
	lifecycleEvents = []task.EventKind{
		task.EventSucceeded, task.EventFailed, task.EventRejected, task.EventCancelled, task.EventRetried,
	}
	// endsRequest are the events that end a request for approval.
	// A new request is among them, since changed text always causes one.
	endsRequest = slices.Concat(lifecycleEvents, []task.EventKind{
		task.EventApprovalRequested, task.EventApproved, task.EventWaiting, task.EventStarted,
	})

	approveButton = button{label: "Approve", outdatedBy: endsRequest}
	rejectButton  = button{label: "Reject", danger: true, outdatedBy: endsRequest}
	cancelButton  = button{label: "Cancel", danger: true, outdatedBy: lifecycleEvents}
	retryButton   = button{label: "Retry", outdatedBy: lifecycleEvents}
	resumeButton  = button{
		label: "Resume", outdatedBy: slices.Concat(lifecycleEvents, []task.EventKind{task.EventResumed, task.EventNeedsInput}),
	}
)

func offer(t task.Task, asOf task.Event, buttons ...button) []chatops.Button {
	offered := make([]chatops.Button, len(buttons))
	for i, b := range buttons {
		offered[i] = chatops.Button{
			ID: fmt.Sprintf(buttonID, b.label, t.ID, t.CreatedAt.UnixMilli(), asOf.ID), Label: b.label,
			Danger: b.danger,
		}
	}
	return offered
}

// buttonsFor returns the buttons under the report of an event.
func buttonsFor(t task.Task, event task.Event) []chatops.Button {
	switch event.Kind {
	case task.EventApprovalRequested:
		return offer(t, event, approveButton, rejectButton)
	case task.EventNeedsInput:
		return append(offerResume(t, event), offer(t, event, cancelButton)...)
	case task.EventFailed, task.EventCancelled:
		return offer(t, event, retryButton)
	default:
		return nil
	}
}

// offerResume returns a button for the event's way to resume its task without words, if it has one.
func offerResume(t task.Task, stop task.Event) []chatops.Button {
	for _, action := range stop.Actions {
		if action.Verb == task.Resume && action.Target == t.ID && !action.TakesText {
			buttons := offer(t, stop, resumeButton)
			buttons[0].Label += ": " + action.Purpose
			return buttons
		}
	}
	return nil
}

// currentButtons returns the buttons that fit a task as it stands.
func (b *Bot) currentButtons(ctx context.Context, t task.Task) ([]chatops.Button, error) {
	turn, err := b.store.LastEventAmong(ctx, t.ID, lifecycleEvents...)
	switch {
	case err != nil:
		return nil, err
	case t.Status.GivenUp():
		return offer(t, turn, retryButton), nil
	case !t.Status.Ended():
		return offer(t, turn, cancelButton), nil
	}
	return nil, nil
}

// withButtons adds a task's current buttons to a reply, since a task has no card before it starts.
// If the buttons cannot be read, the reply goes without them: the command was carried out, and must not look failed.
func (b *Bot) withButtons(ctx context.Context, reply chatops.Message, t task.Task) chatops.Message {
	var err error
	reply.Buttons, err = b.currentButtons(ctx, t)
	if err != nil {
		b.logger.Warn("a reply goes without its buttons", zap.String("task", t.ID), zap.Error(err))
	}
	return reply
}

func (b *Bot) click(ctx context.Context, clicked inbox.Command) (chatops.Message, error) {
	var label, id string
	var created, asOf int64
	_, err := fmt.Sscanf(clicked.Args, buttonID, &label, &id, &created, &asOf)
	type clickable struct {
		button
		run action
	}
	known := []clickable{
		{approveButton, (*Bot).approve},
		{rejectButton, (*Bot).reject},
		{cancelButton, (*Bot).cancel},
		{retryButton, (*Bot).retry},
		{resumeButton, (*Bot).resume},
	}
	at := slices.IndexFunc(known, func(o clickable) bool { return o.label == label })
	if err != nil || at < 0 {
		return chatops.Message{}, &engine.RefusalError{
			Text: "this version of OpenSwarm does not know that button; `tasks` shows how things stand",
		}
	}
	t, err := b.control.Task(ctx, id)
	if err != nil {
		return chatops.Message{}, err
	}
	if t.CreatedAt.UnixMilli() != created {
		return chatops.Message{}, &engine.RefusalError{
			Text: fmt.Sprintf("that button is for another %s, from before the data directory was replaced", id),
		}
	}
	since, err := b.store.LastEventAmong(ctx, t.ID, known[at].outdatedBy...)
	if err != nil {
		return chatops.Message{}, err
	}
	if since.ID > asOf {
		return b.outdated(t, since), nil
	}
	c := b.begin(label, clicked)
	c.id, c.question = t.ID, t.Question
	return known[at].run(b, ctx, c)
}

// outdated says what has happened since a button was offered.
func (b *Bot) outdated(t task.Task, since task.Event) chatops.Message {
	what := b.short(since.Text)
	if since.Kind == task.EventApprovalRequested {
		what = "A newer request has replaced this one. " + what
	}
	return chatops.Message{
		Head: fmt.Sprintf("Nothing was done: that button is out of date. %s %s, and this happened at %s:", b.id(t),
			t.Status.Predicate(), b.chat.Time(since.Time)),
		Body: what,
	}
}
