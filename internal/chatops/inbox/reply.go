package inbox

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
)

// replyPatience is how long a reply is tried. [chatops.Transport.Reply] makes it land only once within that time.
const replyPatience = time.Minute

type reply struct {
	to      Command
	message chatops.Message
	// mayHaveLanded says that an earlier process may have sent the reply.
	mayHaveLanded bool
	// answers are the commands that leave the journal once the reply has been sent or given up.
	answers []Command
}

// sendReply sends a reply. If the service will not take it, sendReply tells the author so,
// since silence would make them repeat the command.
func (in *inbox) sendReply(ctx context.Context, r reply) {
	err := in.answer(ctx, r)
	if err != nil && ctx.Err() == nil {
		in.Logger.Warn("cannot reply to a "+in.service.Title+" command", r.to.author(), zap.Error(err))
		if !chatops.IsTransient(err) {
			excuse := chatops.Message{
				Head: "That command was handled, but " + in.service.Title + " would not take the reply.",
				Body: err.Error(),
			}
			_ = in.answer(ctx, reply{to: r.to, message: excuse}) // The log has the cause.
		}
	}
	if ctx.Err() != nil {
		return
	}
	for _, command := range r.answers {
		in.forget(ctx, command)
	}
}

// answer replies where the command was given or, if that thread is closed to the bot, in the channel. An
// interaction that was missed for too long may have expired, so it is answered as a message would be.
func (in *inbox) answer(ctx context.Context, r reply) error {
	return chatops.Retry(ctx, replyPatience, func(ctx context.Context) error {
		if r.to.interaction != nil && !r.to.isTooOld() {
			return r.to.interaction.Respond(ctx, r.message)
		}
		answer := chatops.Reply{
			Message: r.message, To: r.to.id, Position: r.to.position, ThreadID: r.to.ThreadID,
			MayHaveLanded: r.mayHaveLanded,
		}
		err := in.Transport.Reply(ctx, answer)
		if !chatops.IsKind(err, chatops.Unavailable) {
			return err
		}
		answer.ThreadID = ""
		return in.Transport.Reply(ctx, answer)
	})
}
