package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// editInterval is the least time between two edits of a card.
const editInterval = 3 * time.Second

var statusIcons = map[task.Status]string{
	task.AwaitingApproval: "🔔", task.Queued: "⏳", task.Waiting: "⏳", task.Running: "⚙️", task.NeedsInput: "❓",
	task.Succeeded: "✅", task.Failed: "❌", task.Rejected: "🛑", task.Cancelled: "🛑",
}

func digest(message chatops.Message) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, message)))
}

// cardMessage returns what a task's card, its status message, shows. It depends on the
// stored task alone, so bringing a card up to date can be repeated or skipped.
func (b *Bot) cardMessage(ctx context.Context, t task.Task) (chatops.Message, error) {
	buttons, buttonsErr := b.currentButtons(ctx, t)
	approval, approvalErr := b.store.LastEventAmong(ctx, t.ID, task.EventApproved)
	standing := "· " + tag(t.Status) + " in " + b.line(t.Project)
	if t.Stage != "" {
		standing += " · " + b.line(t.Stage)
	}
	// Each part is short, since an edit should not need an attachment.
	message := chatops.Message{
		Head: b.heading(cmp.Or(statusIcons[t.Status], "📌"), t, standing), Body: b.short(t.Text),
		Tail: lines(b.advice(t.Actions), b.line(approval.Text)), Buttons: buttons,
	}
	if !t.Until.IsZero() {
		message.Tail = lines("Until "+b.chat.Time(t.Until)+" at the earliest.", message.Tail)
	}
	return b.clean(message), errors.Join(buttonsErr, approvalErr)
}

func (b *Bot) postCard(ctx context.Context, t task.Task, once chatops.Once) (store.Card, error) {
	card := store.Card{Channel: b.channel, TaskID: t.ID, Thread: store.ThreadUntried}
	message, err := b.cardMessage(ctx, t)
	if err != nil {
		return card, err
	}
	card.MessageID, err = b.chat.Send(ctx, chatops.Post{Message: message, Once: once})
	if err != nil {
		return card, err
	}
	if once.FirstTry.IsZero() { // else it may be an earlier try that landed
		card.Shown.Digest = digest(message)
	}
	defer b.wakeCards()
	return card, b.store.Update(ctx, func(tx *store.Tx) error { return tx.AddCard(ctx, card) })
}

// wakeCards tells [Bot.keepCardsCurrent] to look for cards that are out of date. It never blocks.
func (b *Bot) wakeCards() {
	select {
	case b.cardsOutdated <- struct{}{}:
	default:
	}
}

// followEvents wakes the cards at each event, until ctx ends.
func (b *Bot) followEvents(ctx context.Context) {
	for {
		last, err := b.store.LastEventID(ctx)
		b.wakeCards()
		if err == nil {
			err = b.engine.Follow(ctx, "", last, func(task.Event) bool { b.wakeCards(); return true })
		}
		if !sleep(ctx, time.Minute) {
			return
		}
		b.logger.Error("could not read events, so status messages may have lagged", zap.Error(err))
	}
}

// keepCardsCurrent edits the cards whose tasks have changed, until ctx ends.
// However many events there are, only the latest state is shown.
func (b *Bot) keepCardsCurrent(ctx context.Context) {
	backoff := ratelimit.Backoff{Initial: b.editInterval, Max: time.Minute}
	for failures := 0; ; {
		changed, rest := b.engine.Changed(), b.editInterval // a task's reason can change without an event
		if err := b.refreshCards(ctx); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			failures++
			rest = max(rest, backoff.Delay(failures, 0))
			if failure, ok := errors.AsType[*chatops.Error](err); ok {
				rest = max(rest, time.Until(failure.RetryAt))
			}
			b.logger.Warn("status messages are behind", zap.Duration("retryIn", rest), zap.Error(err))
			b.wakeCards()
		}
		if !sleep(ctx, rest) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-b.cardsOutdated:
		}
	}
}

func (b *Bot) refreshCards(ctx context.Context) error {
	cards, err := b.store.OutdatedCards(ctx, b.channel)
	for _, card := range cards {
		if err := b.refreshCard(ctx, card); err != nil {
			return err
		}
	}
	return err
}

func (b *Bot) refreshCard(ctx context.Context, card store.Card) error {
	t, err := b.control.Task(ctx, card.TaskID)
	if err != nil {
		return err
	}
	message, err := b.cardMessage(ctx, t)
	if err != nil {
		return err
	}
	save := func() error {
		return b.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveCardShown(ctx, card) })
	}
	if card.Shown.Digest == digest(message) {
		return save()
	}
	// An edit may land unconfirmed, so until it is confirmed the card may show anything.
	reached := store.Shown{Digest: digest(message), UpdatedAt: card.Shown.UpdatedAt, EventID: card.Shown.EventID}
	card.Shown = store.Shown{}
	if err := save(); err != nil {
		return err
	}
	if err := b.chat.Edit(ctx, card.MessageID, message); chatops.IsKind(err, chatops.Unavailable, chatops.Refused) {
		b.logger.Warn("cannot edit a task's status message", zap.String("task", t.ID), zap.Error(err))
	} else if err != nil {
		return err
	}
	card.Shown = reached
	return save()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return ctx.Err() == nil
	}
}
