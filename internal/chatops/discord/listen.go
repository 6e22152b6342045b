package discord

import (
	"context"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	api "github.com/openswarm/openswarm/pkg/discord"
)

// registerPatience is how long the registration of slash commands is tried in each session.
const registerPatience = time.Minute

// Listen implements [chatops.Transport].
func (t *Transport) Listen(ctx context.Context, menu []chatops.SlashCommand, listener chatops.Listener) error {
	defer t.client.CloseIdleConnections()
	var registrations sync.WaitGroup
	defer registrations.Wait()
	return neutralError(t.client.Listen(ctx, api.Handlers{
		Session: func(applicationID string) {
			listener.SessionStarted()
			registrations.Go(func() { t.register(ctx, applicationID, menu) })
		},
		Message: func(message api.ChannelMessage) {
			if message.FromPerson() {
				listener.Received(t.incomingMessage(message))
			}
		},
		Interaction: func(used *api.Interaction) {
			if used.IsClick() || used.IsSlashCommand() {
				listener.Received(t.incomingInteraction(used))
			}
		},
		Health: func(problem *api.Error) { listener.HealthChanged(neutralFailure(problem)) },
	}))
}

// History implements [chatops.Transport].
func (t *Transport) History(ctx context.Context, threadID string, after chatops.Position) ([]chatops.Incoming, error) {
	messages, err := t.client.History(ctx, threadID, api.Snowflake(after))
	var history []chatops.Incoming
	for _, message := range messages {
		if message.FromPerson() {
			incoming := t.incomingMessage(message)
			incoming.Missed = true
			history = append(history, incoming)
		}
	}
	return history, neutralError(err)
}

// Roles implements [chatops.Transport].
func (t *Transport) Roles(ctx context.Context, userID string) ([]string, error) {
	roles, err := t.client.Roles(ctx, userID)
	return roles, neutralError(err)
}

// Download implements [chatops.Downloader].
func (t *Transport) Download(ctx context.Context, file chatops.Attachment) (io.ReadCloser, error) {
	body, err := t.client.Download(ctx, file.URL)
	return body, neutralError(err)
}

func (t *Transport) incomingMessage(message api.ChannelMessage) chatops.Incoming {
	var files []chatops.Attachment
	for _, file := range message.Attachments {
		files = append(files, chatops.Attachment(file))
	}
	return chatops.Incoming{
		ID: message.ID, Position: chatops.Position(api.ParseSnowflake(message.ID)),
		Kind: chatops.Written, Text: message.Content, Attachments: files,
		User:     chatops.User{ID: message.Author.ID, Name: message.Author.Username, Roles: message.Member.Roles},
		ThreadID: t.threadOf(message.ChannelID), Missed: message.Replayed,
	}
}

// threadOf returns the thread id for a Discord channel, or "" for the bot's own channel.
// Any other channel is taken for a thread, since a message does not name the parent of its channel.
func (t *Transport) threadOf(channelID string) string {
	if channelID == t.channelID {
		return ""
	}
	return channelID
}

func (t *Transport) register(ctx context.Context, applicationID string, menu []chatops.SlashCommand) {
	if len(menu) == 0 {
		return
	}
	commands := make([]api.SlashCommand, len(menu))
	for i, command := range menu {
		commands[i] = api.SlashCommand{Name: command.Name, Description: command.Description}
		for _, option := range command.Options {
			commands[i].Options = append(commands[i].Options, api.SlashOption(option))
		}
	}
	err := chatops.Retry(ctx, registerPatience, func(ctx context.Context) error {
		return neutralError(t.client.RegisterCommands(ctx, applicationID, commands))
	})
	if err != nil && ctx.Err() == nil {
		t.logger.Warn("cannot register slash commands, though ! commands work; "+
			"invite the bot with the scope applications.commands, and restart", zap.Error(err))
	}
}
