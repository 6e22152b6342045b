// Package discord is the chat transport for Discord. It adapts the client in pkg/discord to [chatops.Transport].
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	api "github.com/openswarm/openswarm/pkg/discord"
)

// Name is the service's section in the config, and the destination of its effects.
const Name = "discord"

// Options say where a [Transport] talks.
type Options struct {
	Token     string
	ChannelID string
	// APIURL, if set, replaces https://discord.com.
	APIURL string
	// Logger, if set, hears when slash commands cannot be registered.
	Logger *zap.Logger
}

// Transport is a bot in one Discord channel.
type Transport struct {
	client    *api.Client
	channelID string
	logger    *zap.Logger
}

var (
	_ chatops.Transport  = (*Transport)(nil)
	_ chatops.Downloader = (*Transport)(nil)
)

// New returns a transport. It does not contact Discord.
func New(opts Options) (*Transport, error) {
	client, err := api.New(api.Options{Token: opts.Token, ChannelID: opts.ChannelID, APIURL: opts.APIURL})
	if err != nil {
		return nil, err
	}
	return &Transport{client: client, channelID: opts.ChannelID, logger: cmp.Or(opts.Logger, zap.NewNop())}, nil
}

// Service implements [chatops.Transport].
func (t *Transport) Service() chatops.Service {
	return chatops.Service{
		Name: Name, Title: "Discord", ChannelID: t.channelID, HasSlashCommands: true,
		ThreadAdvice: "allow the bot Create Public Threads and Send Messages in Threads",
	}
}

// Send implements [chatops.Transport].
func (t *Transport) Send(ctx context.Context, post chatops.Post) (string, error) {
	id, err := t.client.Post(ctx, api.Post{
		Message: messageFor(post.Message), ThreadID: post.ThreadID, Once: api.Once(post.Once),
	})
	return id, neutralError(err)
}

// Reply implements [chatops.Transport].
// A reply carries no reference, so a reply from an earlier process is recognised by its words.
func (t *Transport) Reply(ctx context.Context, reply chatops.Reply) error {
	message := messageFor(reply.Message)
	if reply.MayHaveLanded && t.client.HasPosted(ctx, reply.ThreadID, api.Snowflake(reply.Position), message) {
		return nil
	}
	return neutralError(t.client.Reply(ctx, reply.ThreadID, reply.To, message))
}

// Edit implements [chatops.Transport].
func (t *Transport) Edit(ctx context.Context, messageID string, message chatops.Message) error {
	return neutralError(t.client.Edit(ctx, messageID, messageFor(message)))
}

// StartThread implements [chatops.Transport].
func (t *Transport) StartThread(ctx context.Context, messageID, name string) error {
	return neutralError(t.client.OpenThread(ctx, messageID, name))
}

// PositionBefore implements [chatops.Timeline]. A position is an id as a number.
func (*Transport) PositionBefore(t time.Time) chatops.Position {
	return chatops.Position(api.SnowflakeBefore(t))
}

// TimeOf implements [chatops.Timeline].
func (*Transport) TimeOf(position chatops.Position) time.Time { return api.Snowflake(position).Time() }

// Escape implements [chatops.Markup].
func (*Transport) Escape(text string) string { return api.Escape(text) }

// Prose implements [chatops.Markup].
func (*Transport) Prose(text string) string { return api.Prose(text) }

// Bold implements [chatops.Markup].
func (*Transport) Bold(markup string) string { return "**" + markup + "**" }

// Time implements [chatops.Markup].
func (*Transport) Time(t time.Time) string { return fmt.Sprintf("<t:%d:t> (<t:%[1]d:R>)", t.Unix()) }

// DateTime implements [chatops.Markup].
func (*Transport) DateTime(t time.Time) string { return fmt.Sprintf("<t:%d:f>", t.Unix()) }

// Link implements [chatops.Markup].
func (t *Transport) Link(threadID string) string { return "<#" + cmp.Or(threadID, t.channelID) + ">" }

func messageFor(m chatops.Message) api.Message {
	message := api.Message{Head: m.Head, Body: m.Body, Monospace: m.Monospace, Tail: m.Tail}
	for _, button := range m.Buttons {
		message.Buttons = append(message.Buttons, api.Button(button))
	}
	return message
}

var errorKinds = map[api.ErrorKind]chatops.ErrorKind{
	api.Outage: chatops.Outage, api.RateLimited: chatops.RateLimited, api.Misconfigured: chatops.Misconfigured,
	api.Refused: chatops.Refused, api.Unavailable: chatops.Unavailable,
}

// neutralError returns a failure of the client's as a [*chatops.Error].
func neutralError(err error) error {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return neutralFailure(failure)
	}
	return err
}

func neutralFailure(failure *api.Error) *chatops.Error {
	if failure == nil {
		return nil
	}
	return &chatops.Error{Kind: errorKinds[failure.Kind], Message: failure.Message, RetryAt: failure.RetryAt}
}
