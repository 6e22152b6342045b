package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/discord"
	"github.com/openswarm/openswarm/pkg/ratelimit"
	"github.com/openswarm/openswarm/pkg/task"
)

// editInterval is the least time between two edits of a card.
const editInterval = 3 * time.Second

var statusIcons = map[task.Status]string{
	task.AwaitingApproval: "🔔", task.Queued: "⏳", task.Waiting: "⏳", task.Running: "⚙️", task.NeedsInput: "❓",
	task.Succeeded: "✅", task.Failed: "❌", task.Rejected: "🛑", task.Cancelled: "🛑",
}

func digest(face discord.Message) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, face)))
}

// faceOf returns what a task's card, its status message, shows. It depends on the
// stored task alone, so bringing a card up to date can be repeated or skipped.
func (b *Bot) faceOf(ctx context.Context, t task.Task) (discord.Message, error) {
	buttons, buttonsErr := b.standingButtons(ctx, t)
	approval, approvalErr := b.store.LastEventAmong(ctx, t.ID, task.EventApproved)
	standing := "· `" + string(t.Status) + "` in " + b.line(t.Project)
	if t.Stage != "" {
		standing += " · " + b.line(t.Stage)
	}
	// Each part is short, since an edit should not need an attachment.
	message := discord.Message{Head: b.heading(cmp.Or(statusIcons[t.Status], "📌"), t, standing), Body: asTyped(b.short(t.Text)), Tail: b.line(approval.Text), Buttons: buttons}
	if !t.Until.IsZero() {
		message.Tail = lines("Until "+localTime(t.Until)+".", message.Tail)
	}
	return b.clean(message), errors.Join(buttonsErr, approvalErr)
}

func (b *Bot) postCard(ctx context.Context, t task.Task, once discord.Once) (store.Card, error) {
	card := store.Card{ChannelID: b.channelID, TaskID: t.ID, Thread: store.ThreadUntried}
	face, err := b.faceOf(ctx, t)
	if err != nil {
		return card, err
	}
	if card.MessageID, err = b.client.Post(ctx, discord.Post{Message: face, Once: once}); err != nil {
		return card, err
	}
	if once.FirstTry.IsZero() { // else it may be an earlier try that landed
		card.Shown.Digest = digest(face)
	}
	defer b.stir()
	return card, b.store.Update(ctx, func(tx *store.Tx) error { return tx.AddCard(ctx, card) })
}

func (b *Bot) stir() {
	select {
	case b.stirred <- struct{}{}:
	default:
	}
}

// followEvents stirs the cards at each event, until ctx ends.
func (b *Bot) followEvents(ctx context.Context) {
	for {
		last, err := b.store.LastEventID(ctx)
		if b.stir(); err == nil {
			err = b.engine.Follow(ctx, "", last, func(task.Event) bool { b.stir(); return true })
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
			if failure, ok := errors.AsType[*discord.Error](err); ok {
				rest = max(rest, time.Until(failure.RetryAt))
			}
			b.logger.Warn("status messages are behind", zap.Duration("retryIn", rest), zap.Error(err))
			b.stir()
		}
		if !sleep(ctx, rest) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-b.stirred:
		}
	}
}

func (b *Bot) refreshCards(ctx context.Context) error {
	cards, err := b.store.OutdatedCards(ctx, b.channelID)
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
	face, err := b.faceOf(ctx, t)
	if err != nil {
		return err
	}
	save := func() error {
		return b.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveCardShown(ctx, card) })
	}
	if card.Shown.Digest == digest(face) {
		return save()
	}
	// An edit may land unconfirmed, so until it is confirmed the card may show anything.
	reached := store.Shown{Digest: digest(face), UpdatedAt: card.Shown.UpdatedAt, EventID: card.Shown.EventID}
	card.Shown = store.Shown{}
	if err := save(); err != nil {
		return err
	}
	if err := b.client.Edit(ctx, card.MessageID, face); isKind(err, discord.Unavailable, discord.Refused) {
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
