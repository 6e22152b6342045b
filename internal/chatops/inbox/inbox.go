// Package inbox takes the commands that people give in a chat channel, on any service. It decides whose
// commands count, has each carried out once and in order, and sees to it that each is answered. A crash or
// a lost connection neither loses a command nor repeats it.
package inbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

const (
	// backlog bounds each queue between goroutines, and the memory of commands seen.
	backlog        = 1000
	commandTimeout = 30 * time.Second
)

// Handler is what an inbox works for. Each method must return once its context ends.
type Handler interface {
	// Handle carries out a command and returns the reply, or a blank message for none. It is called for one
	// command at a time, in the order in which they were sent. A write to the store under ctx marks the
	// command as applied. After a crash, Handle is called again only for a command without that mark.
	Handle(ctx context.Context, command Command) chatops.Message
	// OwnsThread reports whether a thread is one of the bot's, where every message of a commander counts.
	OwnsThread(ctx context.Context, threadID string) (bool, error)
	// ActiveThreads lists the threads in which to look for missed messages.
	ActiveThreads(ctx context.Context) ([]string, error)
	// NoteHealth is called, in order, with nil for each connection and with the cause for each lost connection.
	NoteHealth(ctx context.Context, problem *chatops.Error)
}

// Options are what [Run] works with.
type Options struct {
	Transport  chatops.Transport
	Commanders chatops.Commanders
	// Menu has the slash commands to offer.
	Menu    []chatops.SlashCommand
	Handler Handler
	// Store keeps the bookmark and the journal, from which Secrets are left out.
	Store   *store.Store
	Secrets *redact.Secrets
	Logger  *zap.Logger
	// CatchUpPatience bounds how long trouble with history holds up new commands. Zero means 20 seconds.
	CatchUpPatience time.Duration
}

// inbox is one call of [Run].
type inbox struct {
	Options
	service chatops.Service
	channel store.ChatChannel

	work    chan func(context.Context)
	replies chan reply

	// Only the goroutine that does the work touches the fields from here on. seen has the ids of the latest
	// commands, since one may come twice, or from both history and the connection.
	seen []string
	// bookmark is how far the channel and its threads have been read.
	bookmark chatops.Position
	// unfinished are the journal's commands, until the first catch-up takes them.
	unfinished []Command
}

// Run takes commands until ctx ends, and then returns nil. It gives up only if the transport does, which the
// handler hears of too. The handler is not called after Run has returned.
func Run(ctx context.Context, opts Options) error {
	service := opts.Transport.Service()
	in := &inbox{
		Options: opts, service: service, channel: ChannelOf(service),
		work: make(chan func(context.Context), backlog), replies: make(chan reply, backlog),
	}
	in.loadBookmark(ctx)
	in.unfinished = in.readJournal(ctx)

	// Each queue has its own goroutine, so that a slow handler cannot starve the
	// connection, nor a slow reply hold up the next command.
	var workers, acknowledgements sync.WaitGroup
	health := make(chan *chatops.Error, backlog)
	workers.Go(func() {
		defer close(in.replies)
		drain(ctx, in.work, func(job func(context.Context)) { in.contain(func() { job(ctx) }) })
	})
	workers.Go(func() { drain(ctx, in.replies, func(r reply) { in.sendReply(ctx, r) }) })
	workers.Go(func() {
		drain(ctx, health, func(problem *chatops.Error) {
			in.contain(func() { in.Handler.NoteHealth(ctx, problem) })
		})
	})

	err := opts.Transport.Listen(ctx, opts.Menu, listener{
		inbox: in, health: health,
		acknowledge: func(incoming chatops.Incoming) {
			acknowledgements.Go(func() { in.receiveInteraction(ctx, incoming) })
		},
	})
	acknowledgements.Wait()
	close(health)
	close(in.work)
	workers.Wait()
	return err
}

// ChannelOf returns the key under which the store keeps the cards, bookmark and commands of a service's channel.
func ChannelOf(service chatops.Service) store.ChatChannel {
	return store.ChatChannel{Service: store.Destination(service.Name), ID: service.ChannelID}
}

// listener hands each event to another goroutine, so that the transport never waits.
type listener struct {
	inbox       *inbox
	health      chan<- *chatops.Error
	acknowledge func(chatops.Incoming)
}

func (l listener) SessionStarted() { l.inbox.enqueue(l.inbox.catchUp) }

func (l listener) HealthChanged(problem *chatops.Error) { l.health <- problem }

func (l listener) Received(incoming chatops.Incoming) {
	if incoming.Kind == chatops.Written {
		l.inbox.receiveMessage(incoming)
	} else {
		l.acknowledge(incoming)
	}
}

// drain passes on each item until the queue is closed, and discards those that come after ctx has ended.
func drain[Item any](ctx context.Context, queue <-chan Item, handle func(Item)) {
	for item := range queue {
		if ctx.Err() == nil {
			handle(item)
		}
	}
}

// enqueue adds a job to the work, and drops it rather than wait for room.
func (in *inbox) enqueue(job func(context.Context)) {
	select {
	case in.work <- job:
	default:
		in.Logger.Warn("dropped a " + in.service.Title + " command, because too many are waiting")
	}
}

// claim reports whether the command is new, and records it so that it never counts as new again.
func (in *inbox) claim(ctx context.Context, command Command) bool {
	if slices.Contains(in.seen, command.id) {
		return false
	}
	in.seen = append(in.seen[max(0, len(in.seen)-backlog):], command.id)
	in.journalCommand(ctx, command)
	in.advance(ctx, command.position)
	return true
}

// handle passes a claimed command to the handler, and queues the reply.
func (in *inbox) handle(ctx context.Context, command Command) {
	answer := chatops.Message{
		Head: "That command hit a fault in the bot, and may not have been carried out. The log has the details.",
	}
	in.contain(func() {
		ctx, cancel := context.WithTimeout(store.WithCommand(ctx, in.channel, command.id), commandTimeout)
		defer cancel()
		answer = in.Handler.Handle(ctx, command)
	})
	if ctx.Err() != nil {
		return // The handler may have been cut short, so the command is left to the next process.
	}
	if answer.IsBlank() && command.interaction != nil {
		answer.Head = "There is no reply." // The service would otherwise go on showing the bot at work.
	}
	if answer.IsBlank() {
		in.forget(ctx, command)
		return
	}
	in.journalReply(ctx, command, answer)
	in.replies <- reply{to: command, message: answer, answers: []Command{command}}
}

// contain keeps a handler's panic from ending the program.
func (in *inbox) contain(call func()) {
	defer func() {
		if cause := recover(); cause != nil {
			in.Logger.Error("a "+in.service.Title+" handler panicked", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	call()
}
