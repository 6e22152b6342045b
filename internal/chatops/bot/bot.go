// Package bot is OpenSwarm's face in a chat channel, on any service. It turns commands, clicks and replies into
// calls to the control service, and events into reports and status messages.
package bot

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// Options are what a [Bot] works with. All but Commanders are required.
type Options struct {
	Transport chatops.Transport
	// Commanders may command the bot. With no commanders, the bot only reports.
	Commanders chatops.Commanders
	Control    *control.Service
	Engine     *engine.Engine
	Store      *store.Store
	Secrets    *redact.Secrets
	Logger     *zap.Logger
}

// Bot takes commands from one channel, and reports to it.
type Bot struct {
	chat       chatops.Transport
	service    chatops.Service
	channel    store.ChatChannel
	commanders chatops.Commanders

	control *control.Service
	engine  *engine.Engine
	store   *store.Store
	secrets *redact.Secrets
	logger  *zap.Logger

	editInterval time.Duration
	// cardsOutdated holds a token while a card may be out of date.
	cardsOutdated chan struct{}
}

// New returns a bot. It does not contact the service.
func New(opts Options) *Bot {
	service := opts.Transport.Service()
	return &Bot{
		chat: opts.Transport, service: service, channel: inbox.ChannelOf(service), commanders: opts.Commanders,
		control: opts.Control, engine: opts.Engine, store: opts.Store, secrets: opts.Secrets, logger: opts.Logger,
		editInterval: editInterval, cardsOutdated: make(chan struct{}, 1),
	}
}

// Run takes commands and keeps the cards current. It returns only when ctx ends, even
// if the service refuses the bot: that is reported, and the daemon carries on.
func (b *Bot) Run(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { b.followEvents(ctx) })
	parts.Go(func() { b.keepCardsCurrent(ctx) })

	var menu []chatops.SlashCommand
	for _, cmd := range commands() {
		menu = append(menu, cmd.slash())
	}
	// Any error has already been passed to NoteHealth.
	_ = inbox.Run(ctx, inbox.Options{
		Transport: b.chat, Commanders: b.commanders, Menu: menu, Handler: handler{b},
		Store: b.store, Secrets: b.secrets, Logger: b.logger,
	})
}

// handler is the bot as its inbox sees it.
type handler struct {
	*Bot
}

// Handle carries out a command. It explains a failure in the reply, and keeps secrets out of the reply.
func (h handler) Handle(ctx context.Context, typed inbox.Command) chatops.Message {
	reply, err := h.route(ctx, typed)
	if err != nil {
		reply = h.explain(typed, err)
	}
	return h.clean(reply)
}

// NoteHealth records the state of the connection, where `status` and the dashboard show it.
func (h handler) NoteHealth(ctx context.Context, problem *chatops.Error) {
	title, subject := h.service.Title, chatops.ConnectionSubject(h.service.Name)
	var err error
	switch {
	case problem == nil:
		h.logger.Info("connected to " + title)
		err = h.engine.ReportWorking(ctx, subject)
	case problem.Kind == chatops.Misconfigured:
		reason := task.Reason{Code: task.ReasonCredentials, Text: h.secrets.Clean(problem.Message)}
		h.logger.Error(title+" commands are off", zap.String("reason", reason.Text))
		err = h.engine.ReportProblem(ctx, subject, reason)
	default:
		reason := task.Reason{Code: task.ReasonOutage, Text: h.secrets.Clean(problem.Message)}
		h.logger.Warn("disconnected from "+title+"; reconnecting", zap.String("reason", reason.Text))
		err = h.engine.ReportProblem(ctx, subject, reason)
	}
	if err != nil && ctx.Err() == nil {
		h.logger.Error("cannot record the state of the connection to "+title, zap.Error(err))
	}
}
