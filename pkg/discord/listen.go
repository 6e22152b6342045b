package discord

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
)

const (
	// backlog bounds each queue between goroutines, and the memory of commands seen.
	backlog        = 1000
	commandTimeout = 30 * time.Second
)

// Listen takes commands until ctx ends, and then returns nil. It reconnects by
// itself, and gives up only with an [*Error] that is [Misconfigured], which
// Health hears of too. No handler runs after it has returned.
func (c *Client) Listen(ctx context.Context, handlers Handlers) error {
	defer c.session.Client.CloseIdleConnections()
	l := &listener{
		client: c, handlers: handlers, bookmark: snowflake(handlers.Bookmark),
		work: make(chan func(context.Context), backlog), replies: make(chan reply, backlog), health: make(chan *Error, backlog),
	}
	if l.bookmark == 0 { // what was said before the bot first listened was not said to it
		l.advance(ctx, snowflakeBefore(time.Now()))
	}
	// Each has its own goroutine, so that a slow handler cannot starve the
	// heartbeat, nor a slow reply hold up the next command.
	var workers, errands sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer close(l.replies)
		drain(ctx, l.work, func(ctx context.Context, job func(context.Context)) { l.contain(func() { job(ctx) }) })
	})
	workers.Go(func() { drain(ctx, l.replies, l.sendReply) })
	workers.Go(func() { drain(ctx, l.health, l.reportHealth) })
	defer close(l.work)
	defer close(l.health)
	defer errands.Wait()

	g := &gateway{
		client: c, onMessage: l.receive, onHealth: func(problem *Error) { l.health <- problem },
		onInteraction: func(used *interaction) { errands.Go(func() { l.acknowledge(ctx, used) }) },
		onSession: func(applicationID string) {
			l.enqueue(l.catchUp)
			errands.Go(func() { l.register(ctx, applicationID) })
		},
	}
	return g.hold(ctx)
}

// drain passes on each item until the queue is closed, and discards those that come after ctx has ended.
func drain[Item any](ctx context.Context, queue <-chan Item, handle func(context.Context, Item)) {
	for item := range queue {
		if ctx.Err() == nil {
			handle(ctx, item)
		}
	}
}

type listener struct {
	client   *Client
	handlers Handlers
	work     chan func(context.Context)
	replies  chan reply
	health   chan *Error

	// Only the goroutine that does the work touches these. seen has the ids of the
	// latest commands, since one may come twice, or from both history and the gateway.
	seen     []string
	bookmark snowflake
}

// enqueue never blocks.
func (l *listener) enqueue(job func(context.Context)) {
	select {
	case l.work <- job:
	default:
		l.client.logger.Warn("dropped a Discord command, because too many are waiting")
	}
}

var commandSyntax = regexp.MustCompile(`(?s)^!(\pL[^\s\p{Z}]*)(.*)$`)

// parse reports whether the message is a command, or could be a reply in a thread.
func (l *listener) parse(message channelMessage) (Command, bool) {
	command := Command{Args: strings.TrimSpace(message.Content), UserID: message.Author.ID, UserName: message.Author.Username, messageID: message.ID}
	if parts := commandSyntax.FindStringSubmatch(command.Args); parts != nil {
		command.Name, command.Args = strings.ToLower(parts[1]), strings.TrimSpace(parts[2])
	}
	if message.ChannelID != l.client.channelID {
		command.ThreadID = message.ChannelID
	}
	if message.missed {
		command.MissedAt = snowflakeOf(message.ID).time()
	}
	return command, message.fromPerson() && (command.Name != "" || command.ThreadID != "")
}

// receive queues a message from the gateway if it may count. It never blocks.
func (l *listener) receive(message channelMessage) {
	command, ok := l.parse(message)
	if !ok {
		return
	}
	// A stranger's message is marked as read too, or it would be caught up on once
	// they are allowed. It never takes the last room in the queue.
	admitted := l.admits(command, message.Member.Roles)
	if !admitted && len(l.work) > backlog/2 {
		return
	}
	l.enqueue(func(ctx context.Context) {
		switch {
		case !l.isOurs(ctx, command):
		case !admitted:
			l.advance(ctx, snowflakeOf(command.messageID))
		case !l.claim(ctx, command):
		case isTooOld(command):
			l.decline([]Command{command})
		default:
			l.handle(ctx, command)
		}
	})
}

// admits gives a stranger no reply, which would let anybody spend the bot's rate limit.
func (l *listener) admits(command Command, roles []string) bool {
	allowed := l.client.allows(command.UserID, roles)
	if !allowed && (command.ThreadID == "" || command.interaction != nil) {
		l.client.logger.Info("ignored a Discord command from someone who is not in discord.allowedUsers or allowedRoles", sender(command))
	}
	return allowed
}

// isOurs reports whether the command was written in the channel or in one of the bot's threads.
func (l *listener) isOurs(ctx context.Context, command Command) bool {
	if command.ThreadID == "" || l.handlers.IsThread == nil {
		return command.ThreadID == ""
	}
	ours, err := l.handlers.IsThread(ctx, command.ThreadID)
	if err != nil {
		l.client.logger.Error("ignored a Discord message, since it is not known whose thread it is in", sender(command), zap.Error(err))
	}
	return ours && err == nil
}

// claim reports whether the command is new, and sees to it that it never is again.
func (l *listener) claim(ctx context.Context, command Command) bool {
	if slices.Contains(l.seen, command.messageID) {
		return false
	}
	l.seen = append(l.seen[max(0, len(l.seen)-backlog):], command.messageID)
	l.advance(ctx, snowflakeOf(command.messageID))
	return true
}

func sender(command Command) zap.Field {
	return zap.Dict("user", zap.String("id", command.UserID), zap.String("name", command.UserName))
}

func (l *listener) handlerOf(command Command) Handler {
	switch {
	case command.Name == "" && command.interaction != nil:
		return l.handlers.Click
	case command.Name == "":
		return l.handlers.Reply
	case l.handlers.Commands[command.Name] != nil:
		return l.handlers.Commands[command.Name]
	}
	return l.handlers.Unknown
}

func (l *listener) handle(ctx context.Context, command Command) {
	var answer Message
	if handler := l.handlerOf(command); handler != nil {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		answer = Message{Head: "That command hit a fault in the bot, and may not have been carried out. The log has the details."}
		l.contain(func() { answer = handler(ctx, command) })
	}
	if answer.isBlank() && command.interaction != nil {
		answer.Head = "There is no reply." // or Discord would show the bot thinking for a quarter of an hour
	}
	if !answer.isBlank() {
		l.replies <- reply{to: command, message: answer}
	}
}

func (l *listener) reportHealth(ctx context.Context, problem *Error) {
	if l.handlers.Health != nil {
		l.contain(func() { l.handlers.Health(ctx, problem) })
	}
}

// contain keeps a handler's panic from ending the program.
func (l *listener) contain(call func()) {
	defer func() {
		if cause := recover(); cause != nil {
			l.client.logger.Error("a Discord handler panicked", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	call()
}
