package inbox

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
)

const (
	// acknowledgeWithin is how long a service waits before it tells the person that an interaction has failed.
	acknowledgeWithin = 3 * time.Second
	// journalTimeout keeps a slow journal from using up that time.
	journalTimeout = time.Second
)

// receiveMessage queues a message if it may count. It never blocks.
func (in *inbox) receiveMessage(incoming chatops.Incoming) {
	command := in.parse(incoming)
	if command.isChatter() {
		return
	}
	// A stranger's message gets no reply, which would let anybody spend the bot's rate limit. It is marked as
	// read, or it would be caught up on once they are allowed. It never takes the last room in the queue.
	allowed := in.Commanders.Allow(incoming.User)
	if !allowed && command.ThreadID == "" {
		in.logStranger(command)
	}
	if !allowed && len(in.work) > backlog/2 {
		return
	}
	in.enqueue(func(ctx context.Context) {
		switch {
		case !in.isInOurChannel(ctx, command):
		case !allowed:
			in.advance(ctx, command.position)
		case !in.claim(ctx, command):
		case command.isTooOld():
			in.decline([]Command{command})
		default:
			in.handle(ctx, command)
		}
	})
}

func (in *inbox) logStranger(command Command) {
	in.Logger.Info(fmt.Sprintf("ignored a %s command from someone who is not in %s.allowedUsers or allowedRoles",
		in.service.Title, in.service.Name), command.author())
}

// isInOurChannel reports whether the command was written in the channel or in one of the bot's threads.
func (in *inbox) isInOurChannel(ctx context.Context, command Command) bool {
	if command.ThreadID == "" {
		return true
	}
	ours, err := in.Handler.OwnsThread(ctx, command.ThreadID)
	if err != nil {
		in.Logger.Error("ignored a "+in.service.Title+" message, since it is not known whose thread it is in",
			command.author(), zap.Error(err))
	}
	return ours && err == nil
}

// receiveInteraction answers a click or a slash command at once, however many commands wait,
// and queues it if it counts. An interaction that the service has shown as failed is not carried out.
func (in *inbox) receiveInteraction(ctx context.Context, incoming chatops.Incoming) {
	command := in.parse(incoming)
	switch {
	case incoming.Elsewhere:
		in.refuse(ctx, command, "the bot takes commands only in "+in.Transport.Link("")+".")
		return
	case !in.Commanders.Allow(incoming.User):
		in.logStranger(command)
		in.refuse(ctx, command, fmt.Sprintf(
			"you are not in `%s.allowedUsers`, and have no role in `%[1]s.allowedRoles`.", in.service.Name))
		return
	}

	// History will not have the command, and from the acknowledgement on its author counts on it.
	journalCtx, cancel := context.WithTimeout(ctx, journalTimeout)
	in.journalCommand(journalCtx, command)
	cancel()
	err := chatops.Retry(ctx, acknowledgeWithin, command.interaction.Acknowledge)
	switch {
	case err == nil:
		in.enqueue(func(ctx context.Context) {
			// The command may repeat a message that a failed catch-up left unread, so the bookmark moves too.
			if in.claim(ctx, command) {
				in.handle(ctx, command)
			}
		})
	case ctx.Err() == nil:
		in.logUnacknowledged(command, err)
		in.forget(ctx, command)
	}
}

func (in *inbox) refuse(ctx context.Context, command Command, why string) {
	err := chatops.Retry(ctx, acknowledgeWithin, func(ctx context.Context) error {
		return command.interaction.Refuse(ctx, "Nothing was done: "+why)
	})
	if err != nil && ctx.Err() == nil {
		in.logUnacknowledged(command, err)
	}
}

func (in *inbox) logUnacknowledged(command Command, err error) {
	in.Logger.Warn("ignored a "+in.service.Title+" click or slash command that could not be acknowledged",
		command.author(), zap.Error(err))
}
