package bot

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/outbox"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// noticeable are the reports that go to the channel itself, because an edit notifies
// nobody, and a thread only those who have joined it. The others go to the task's thread.
var noticeable = []task.EventKind{
	task.EventApprovalRequested, task.EventNeedsInput, task.EventBudgetWarning, task.EventAlert, task.EventNotified,
	task.EventSucceeded, task.EventFailed, task.EventCancelled, task.EventCIFailed, task.EventCIRecovered,
	task.EventPublicationChecked,
}

// Deliver is the [outbox.Sender] for the service. It works whether or not [Bot.Run] does.
func (b *Bot) Deliver(ctx context.Context, delivery outbox.Delivery) error {
	err := b.deliver(ctx, delivery)
	failure, ok := errors.AsType[*chatops.Error](err)
	if !ok {
		return err
	}
	reason := task.Reason{Code: task.ReasonOutage, Text: failure.Message, Until: failure.RetryAt}
	switch failure.Kind {
	case chatops.Misconfigured:
		reason.Code = task.ReasonCredentials
	case chatops.RateLimited:
		reason.Code = task.ReasonRateLimited
	case chatops.Outage, chatops.Refused, chatops.Unavailable:
	}
	return &outbox.Error{Reason: reason, Final: failure.Kind == chatops.Refused}
}

// once returns the [chatops.Once] that makes one part of a delivery land a single time.
func once(delivery outbox.Delivery, part string) chatops.Once {
	once := chatops.Once{Key: delivery.UUID + part}
	if delivery.Tries > 1 {
		once.FirstTry = delivery.FirstTriedAt
	}
	return once
}

func (b *Bot) deliver(ctx context.Context, delivery outbox.Delivery) error {
	report, err := b.report(ctx, delivery)
	if err != nil {
		return err
	}
	card, err := b.cardFor(ctx, delivery)
	if err != nil {
		return err
	}
	t, event := delivery.Task.Task, delivery.Event
	if event.Kind == task.EventNeedsInput && t.Code == task.ReasonQuestion && card.Thread == store.ThreadOpen {
		report.Tail = lines(report.Tail, "Or answer in "+b.chat.Link(card.MessageID)+".")
	}
	report.Buttons = buttonsFor(t, event)
	post := chatops.Post{Message: b.clean(report), Once: once(delivery, "")}
	if card.Thread == store.ThreadOpen && !slices.Contains(noticeable, event.Kind) {
		detail := post
		detail.ThreadID = card.MessageID
		_, err = b.chat.Send(ctx, detail)
		if !chatops.IsKind(err, chatops.Unavailable) {
			return err
		}
		if _, err := b.settleThread(ctx, card, err); err != nil {
			return err
		}
	}
	_, err = b.chat.Send(ctx, post)
	return err
}

// cardFor returns the card of a delivery's task, or the zero card. A task gets its
// card and thread when it starts, so that a long queue does not fill the channel.
// Each step can be repeated, and is stored before the delivery counts as done.
func (b *Bot) cardFor(ctx context.Context, delivery outbox.Delivery) (store.Card, error) {
	t, kind := delivery.Task.Task, delivery.Event.Kind
	if t.ID == "" || kind == task.EventApprovalRequested || kind == task.EventCancelled {
		return store.Card{}, nil
	}
	card, err := b.store.Card(ctx, b.channel, t.ID)
	if errors.Is(err, store.ErrNotFound) {
		card, err = b.postCard(ctx, t, once(delivery, " card"))
	}
	if chatops.IsKind(err, chatops.Refused) {
		b.logger.Warn("a task has no status message", zap.String("task", t.ID), zap.Error(err))
		return store.Card{}, nil
	}
	if err != nil || card.Thread != store.ThreadUntried {
		return card, err
	}
	err = b.chat.StartThread(ctx, card.MessageID,
		b.short(control.Headline(task.Task{ID: t.ID, Title: b.short(t.Title)})))
	if err != nil && !chatops.IsKind(err, chatops.Unavailable, chatops.Refused) {
		return card, err
	}
	return b.settleThread(ctx, card, err)
}

// settleThread stores whether a task's details go to its thread or to the channel,
// so that a second try at a message looks where the first try went.
func (b *Bot) settleThread(ctx context.Context, card store.Card, refusal error) (store.Card, error) {
	card.Thread = store.ThreadOpen
	if refusal != nil {
		card.Thread = store.ThreadRefused
		b.logger.Warn("a task's details go to the channel; "+b.service.ThreadAdvice,
			zap.String("task", card.TaskID), zap.Error(refusal))
	}
	return card, b.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveCardThread(ctx, card) })
}
