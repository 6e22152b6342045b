package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.uber.org/zap"
)

const (
	// maxAge is how long a missed command can be taken to be what its author still wants.
	maxAge = 10 * time.Minute
	// catchUpPatience bounds how long trouble with history holds up new commands.
	catchUpPatience = 20 * time.Second
)

func isTooOld(command Command) bool {
	return !command.MissedAt.IsZero() && time.Since(command.MissedAt) > maxAge
}

// advance moves the bookmark. If it cannot be saved, the command still goes
// ahead: it may be the one that stops a run, and its handler can tell of the trouble.
func (l *listener) advance(ctx context.Context, to snowflake) {
	if to <= l.bookmark {
		return
	}
	if l.bookmark = to; l.handlers.SaveBookmark == nil {
		return
	}
	if err := l.handlers.SaveBookmark(ctx, int64(to)); err != nil && ctx.Err() == nil {
		l.client.logger.Error("cannot record how far Discord has been read, so a restart may repeat a command", zap.Error(err))
	}
}

// catchUp handles what was written since the bookmark. A new session has no
// replay of it, and that session's own messages wait until this is done.
func (l *listener) catchUp(ctx context.Context) {
	var missed []Command
	failure := persist(ctx, l.client.catchUpPatience, func(ctx context.Context) *Error {
		var err error
		missed, err = l.findMissed(ctx)
		return l.client.classify(err)
	})
	if failure != nil && ctx.Err() == nil {
		l.client.logger.Warn("cannot look for missed Discord commands", zap.Error(failure))
		if failure.passes() {
			notice := Message{Head: "The bot could not look for commands that were sent while it was away. Send again any that got no reply."}
			l.replies <- reply{to: Command{messageID: strconv.FormatInt(time.Now().UnixNano(), 10)}, message: notice}
		}
	}

	slices.SortFunc(missed, func(a, b Command) int { return cmp.Compare(snowflakeOf(a.messageID), snowflakeOf(b.messageID)) })
	var old []Command
	for ; len(missed) > 0 && isTooOld(missed[0]); missed = missed[1:] {
		if l.claim(ctx, missed[0]) {
			old = append(old, missed[0])
		}
	}
	l.decline(old)
	for _, command := range missed {
		if ctx.Err() == nil && l.claim(ctx, command) {
			l.handle(ctx, command)
		}
	}
}

// findMissed returns the commands and replies since the bookmark that count.
func (l *listener) findMissed(ctx context.Context) ([]Command, error) {
	c, channels := l.client, []string{l.client.channelID}
	if l.handlers.ActiveThreads != nil {
		threads, err := l.handlers.ActiveThreads(ctx)
		if err != nil {
			c.logger.Error("cannot list the threads in which to look for missed Discord messages", zap.Error(err))
		}
		channels = append(channels, threads...)
	}
	var found []Command
	for _, channelID := range channels {
		err := c.readHistory(ctx, channelID, l.bookmark, func(message channelMessage) bool {
			message.missed = true
			if command, ok := l.parse(message); ok {
				found = append(found, command)
			}
			return true
		})
		if err != nil && (channelID == c.channelID || c.classifyExtra(err).Kind != Unavailable) {
			return nil, err
		}
	}

	roles := map[string][]string{}
	for _, command := range found {
		if _, known := roles[command.UserID]; !known && len(c.allowedRoles) > 0 && !c.allows(command.UserID, nil) {
			var err error
			if roles[command.UserID], err = c.rolesOf(ctx, command.UserID); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(found, func(command Command) bool { return !c.allows(command.UserID, roles[command.UserID]) }), nil
}

// rolesOf asks for what history leaves out. Someone who has left the server has no roles.
func (c *Client) rolesOf(ctx context.Context, userID string) ([]string, error) {
	guildID, err := c.guildID(ctx)
	if err != nil {
		return nil, err
	}
	found, err := get[member](ctx, c, c.route(http.MethodGet, "guilds", guildID, "members", userID), nil)
	if err != nil && c.classifyExtra(err).Kind != Unavailable {
		return nil, err
	}
	return found.Roles, nil
}

// decline says, once in each place, that commands were too old to be carried out.
func (l *listener) decline(old []Command) {
	for len(old) > 0 {
		first, before := old[0], len(old)
		old = slices.DeleteFunc(old, func(command Command) bool { return command.ThreadID == first.ThreadID })
		what := "1 message"
		if count := before - len(old); count > 1 {
			what = fmt.Sprintf("%d messages", count)
		}
		l.replies <- reply{to: first, message: Message{Head: fmt.Sprintf(
			"Ignored %s older than ten minutes, sent from <t:%d:f> on while the bot was away. Send again what you still want done.",
			what, first.MissedAt.Unix())}}
	}
}
