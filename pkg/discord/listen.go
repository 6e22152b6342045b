package discord

import (
	"context"
	"errors"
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
	// replyPatience is how long a reply is tried: less than Discord remembers its nonce.
	replyPatience = time.Minute
)

// Command is a message of the form "!name arguments", from a person who may command the bot.
type Command struct {
	// Name is in lower case, without the "!".
	Name string
	// Args is the rest of the message as it was typed, without the space around it.
	Args     string
	UserID   string
	UserName string

	messageID string
}

// Handler carries out a command and returns the reply, or the zero Message for none.
type Handler func(ctx context.Context, command Command) Message

// Handlers are what [Client.Listen] calls. Any may be nil. Each must return once its context ends.
type Handlers struct {
	// Commands has a handler for each name. They are called one at a time, in the
	// order in which the commands were sent, and once for each.
	Commands map[string]Handler
	// Unknown gets the commands that have no handler.
	Unknown Handler
	// Health hears, in order, of each connection, with nil, and of each loss of one.
	Health func(ctx context.Context, problem *Error)
}

// Listen takes commands until ctx ends, and then returns nil. It reconnects by
// itself, and gives up only with an [*Error] that is [Misconfigured], which
// Health hears of too. No handler runs after it has returned.
func (c *Client) Listen(ctx context.Context, handlers Handlers) error {
	defer c.session.Client.CloseIdleConnections()
	l := &listener{
		client: c, handlers: handlers,
		commands: make(chan Command, backlog), replies: make(chan reply, backlog), health: make(chan *Error, backlog),
	}
	// Each has its own goroutine, so that a slow handler cannot starve the
	// heartbeat, nor a slow reply hold up the next command.
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		defer close(l.replies)
		drain(ctx, l.commands, l.handle)
	})
	workers.Go(func() { drain(ctx, l.replies, l.sendReply) })
	workers.Go(func() { drain(ctx, l.health, l.reportHealth) })
	defer close(l.commands)
	defer close(l.health)

	g := &gateway{client: c, onMessage: l.receive, onHealth: func(problem *Error) { l.health <- problem }}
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
	commands chan Command
	replies  chan reply
	health   chan *Error
	// seen has the ids of the latest commands, since the gateway may send one twice.
	seen []string
}

type reply struct {
	to      Command
	message Message
}

var commandSyntax = regexp.MustCompile(`(?s)^!(\pL[^\s\p{Z}]*)(.*)$`)

// receive queues the message if it is a command that counts. It never blocks.
func (l *listener) receive(message channelMessage) {
	c := l.client
	parts := commandSyntax.FindStringSubmatch(strings.TrimSpace(message.Content))
	fromPerson := !message.Author.Bot && message.WebhookID == ""
	if parts == nil || !fromPerson || message.ChannelID != c.channelID || slices.Contains(l.seen, message.ID) {
		return
	}
	command := Command{
		Name: strings.ToLower(parts[1]), Args: strings.TrimSpace(parts[2]),
		UserID: message.Author.ID, UserName: message.Author.Username, messageID: message.ID,
	}
	if !c.allows(message) {
		// A reply would let anybody spend the bot's rate limit.
		c.logger.Info("ignored a Discord command from someone who is not in discord.allowedUsers or allowedRoles", sender(command))
		return
	}
	l.seen = append(l.seen[max(0, len(l.seen)-backlog):], message.ID)
	select {
	case l.commands <- command:
	default:
		c.logger.Warn("dropped a Discord command, because too many are waiting", sender(command))
	}
}

func (c *Client) allows(message channelMessage) bool {
	return slices.Contains(c.allowedUsers, message.Author.ID) ||
		slices.ContainsFunc(message.Member.Roles, func(role string) bool { return slices.Contains(c.allowedRoles, role) })
}

func sender(command Command) zap.Field {
	return zap.Dict("user", zap.String("id", command.UserID), zap.String("name", command.UserName))
}

func (l *listener) handle(ctx context.Context, command Command) {
	handler := l.handlers.Commands[command.Name]
	if handler == nil {
		handler = l.handlers.Unknown
	}
	if handler == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	answer := Message{Head: "That command hit a fault in the bot, and may not have been carried out. The log has the details."}
	l.contain(func() { answer = handler(ctx, command) })
	if answer != (Message{}) {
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

func (l *listener) sendReply(ctx context.Context, r reply) {
	ctx, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	content, nonce := r.message.render(""), nonceOf("reply to "+r.to.messageID)
	for failures := 1; ; failures++ {
		err := l.client.post(ctx, content, nonce)
		if err == nil {
			return
		}
		failure := l.client.classify(err)
		passing := failure.Kind == Outage || failure.Kind == RateLimited
		if passing && sleep(ctx, max(retryDelay(failures), time.Until(failure.RetryAt))) {
			continue
		}
		if !errors.Is(ctx.Err(), context.Canceled) {
			l.client.logger.Warn("cannot reply to a Discord command", sender(r.to), zap.Error(failure))
		}
		return
	}
}
