package discord

import (
	"context"
	"net/http"
	"time"

	"go.uber.org/zap"
)

// replyPatience is how long a reply is tried: less than Discord remembers its nonce.
const replyPatience = time.Minute

type reply struct {
	to      Command
	message Message
}

// sendReply says so if Discord will not take the reply, since silence would have the command repeated.
func (l *listener) sendReply(ctx context.Context, r reply) {
	failure := l.client.answer(ctx, r.to, r.message)
	if failure == nil || ctx.Err() != nil {
		return
	}
	l.client.logger.Warn("cannot reply to a Discord command", sender(r.to), zap.Error(failure))
	if !failure.passes() {
		excuse := Message{Head: "That command was handled, but Discord would not take the reply.", Body: failure.Message}
		_ = l.client.answer(ctx, r.to, excuse) // the log has the cause
	}
}

// answer replies where the command was given or, if that thread is closed to the bot, in the channel.
func (c *Client) answer(ctx context.Context, to Command, with Message) *Error {
	message := compose(with, "")
	postIn := func(ctx context.Context, threadID string) *Error {
		_, err := c.post(ctx, threadID, message, nonceOf("reply to "+to.messageID))
		return c.classifyIn(threadID, err)
	}
	return persist(ctx, replyPatience, func(ctx context.Context) *Error {
		if used := to.interaction; used != nil {
			_, err := c.submit(ctx, c.oneOff(http.MethodPatch, "webhooks", used.ApplicationID, used.Token, "messages", "@original"), message)
			return c.classifyExtra(err)
		}
		if failure := postIn(ctx, to.ThreadID); failure == nil || failure.Kind != Unavailable {
			return failure
		}
		return postIn(ctx, "")
	})
}
