package bot

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/task"
)

// noticeable are the reports that go to the channel itself, because an edit notifies
// nobody, and a thread only those who have joined it. The others go to the task's thread.
var noticeable = []task.EventKind{
	task.EventApprovalRequested, task.EventNeedsInput, task.EventBudgetWarning, task.EventAlert, task.EventNotified,
	task.EventSucceeded, task.EventFailed, task.EventCancelled, task.EventCIFailed, task.EventCIRecovered,
}

// Deliver is the [engine.Courier] for Discord. It works whether or not the gateway is up.
func (b *Bot) Deliver(ctx context.Context, delivery engine.Delivery) error {
	err := b.deliver(ctx, delivery)
	failure, ok := errors.AsType[*discord.Error](err)
	if !ok {
		return err
	}
	reason := task.Reason{Code: task.ReasonOutage, Text: failure.Message, Until: failure.RetryAt}
	switch failure.Kind {
	case discord.Misconfigured:
		reason.Code = task.ReasonCredentials
	case discord.RateLimited:
		reason.Code = task.ReasonRateLimited
	case discord.Outage, discord.Refused, discord.Unavailable:
	}
	return &engine.DeliveryError{Reason: reason, Final: failure.Kind == discord.Refused}
}

func isKind(err error, kinds ...discord.ErrorKind) bool {
	failure, ok := errors.AsType[*discord.Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}

// once makes a part of a delivery land a single time.
func once(delivery engine.Delivery, part string) discord.Once {
	once := discord.Once{Key: delivery.UUID + part}
	if delivery.Tries > 1 {
		once.FirstTry = delivery.FirstTriedAt
	}
	return once
}

func (b *Bot) deliver(ctx context.Context, delivery engine.Delivery) error {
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
		report.Tail = "Or answer in <#" + card.MessageID + ">."
	}
	report.Buttons = buttonsFor(t, event)
	post := discord.Post{Message: b.clean(report), Once: once(delivery, "")}
	if card.Thread == store.ThreadOpen && !slices.Contains(noticeable, event.Kind) {
		detail := post
		detail.ThreadID = card.MessageID
		if _, err = b.client.Post(ctx, detail); !isKind(err, discord.Unavailable) {
			return err
		}
		if _, err := b.settleThread(ctx, card, err); err != nil {
			return err
		}
	}
	_, err = b.client.Post(ctx, post)
	return err
}

// cardFor returns the card of a delivery's task, or the zero card. A task gets its
// card and thread when it starts, so that a long queue does not fill the channel.
// Each step can be repeated, and is stored before the delivery counts as done.
func (b *Bot) cardFor(ctx context.Context, delivery engine.Delivery) (store.Card, error) {
	t, kind := delivery.Task.Task, delivery.Event.Kind
	if t.ID == "" || kind == task.EventApprovalRequested || kind == task.EventCancelled {
		return store.Card{}, nil
	}
	card, err := b.store.Card(ctx, b.channelID, t.ID)
	if errors.Is(err, store.ErrNotFound) {
		card, err = b.postCard(ctx, t, once(delivery, " card"))
	}
	if isKind(err, discord.Refused) {
		b.logger.Warn("a task has no status message", zap.String("task", t.ID), zap.Error(err))
		return store.Card{}, nil
	}
	if err != nil || card.Thread != store.ThreadUntried {
		return card, err
	}
	err = b.client.OpenThread(ctx, card.MessageID, b.short(control.Headline(task.Task{ID: t.ID, Title: b.short(t.Title)})))
	if err != nil && !isKind(err, discord.Unavailable, discord.Refused) {
		return card, err
	}
	return b.settleThread(ctx, card, err)
}

// settleThread stores where a task's details go, so that a second try at one looks where the first went.
func (b *Bot) settleThread(ctx context.Context, card store.Card, refusal error) (store.Card, error) {
	if card.Thread = store.ThreadOpen; refusal != nil {
		card.Thread = store.ThreadRefused
		b.logger.Warn("a task's details go to the channel; allow the bot Create Public Threads and Send Messages in Threads",
			zap.String("task", card.TaskID), zap.Error(refusal))
	}
	return card, b.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveCardThread(ctx, card) })
}
