package inbox

import (
	"context"
	"encoding/json"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/store"
)

// The journal keeps each command from before it is marked as read until it has been answered, so that a crash
// neither loses nor repeats it.

// storedCommand is a command in the journal. A later release must still read it.
type storedCommand struct {
	Name        string               `json:"name,omitempty"`
	Args        string               `json:"args,omitempty"`
	UserID      string               `json:"userId"`
	UserName    string               `json:"userName"`
	ThreadID    string               `json:"threadId,omitempty"`
	Interaction json.RawMessage      `json:"interaction,omitempty"`
	Attachments []chatops.Attachment `json:"attachments,omitempty"`
}

// writeJournal logs a failure, and lets the command go ahead: it may be the one that stops a run.
func (in *inbox) writeJournal(ctx context.Context, write func(*store.Tx) error) {
	if err := in.Store.Update(ctx, write); err != nil && ctx.Err() == nil {
		in.Logger.Error(
			"cannot keep track of a "+in.service.Title+" command, so a crash may lose it or repeat its reply",
			zap.Error(err))
	}
}

func (in *inbox) journalCommand(ctx context.Context, command Command) {
	in.writeJournal(ctx, func(tx *store.Tx) error {
		encoded, err := command.encode()
		if err != nil {
			return err
		}
		return tx.AddChatCommand(ctx, in.channel, store.ChatCommand{
			ID: command.id, Position: int64(command.position), Command: in.Secrets.Clean(string(encoded)),
		})
	})
}

func (c Command) encode() (_ []byte, err error) {
	stored := storedCommand{
		Name: c.Name, Args: c.Args, UserID: c.UserID, UserName: c.UserName, ThreadID: c.ThreadID,
		Attachments: c.Attachments,
	}
	if c.interaction != nil {
		stored.Interaction, err = c.interaction.MarshalJSON()
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(stored)
}

func (in *inbox) journalReply(ctx context.Context, to Command, answer chatops.Message) {
	in.writeJournal(ctx, func(tx *store.Tx) error {
		encoded, err := json.Marshal(answer)
		if err != nil {
			return err
		}
		return tx.SaveChatReply(ctx, in.channel, to.id, string(encoded))
	})
}

func (in *inbox) forget(ctx context.Context, command Command) {
	in.writeJournal(ctx, func(tx *store.Tx) error { return tx.DropChatCommand(ctx, in.channel, command.id) })
}

// readJournal returns the commands that an earlier process left unanswered.
// It must be called before any command is added.
func (in *inbox) readJournal(ctx context.Context) []Command {
	entries, err := in.Store.ChatCommands(ctx, in.channel)
	if err != nil && ctx.Err() == nil {
		in.Logger.Error("cannot tell which "+in.service.Title+" commands were cut short; they wait for the next start",
			zap.Error(err))
	}
	var commands []Command
	for _, entry := range entries {
		command, err := in.decode(entry)
		if err != nil {
			in.Logger.Error("dropped a stored "+in.service.Title+" command that cannot be read", zap.Error(err))
			in.forget(ctx, Command{id: entry.ID})
			continue
		}
		commands = append(commands, command)
	}
	return commands
}

// decode turns an entry of the journal into a command that is marked as missed.
func (in *inbox) decode(entry store.ChatCommand) (Command, error) {
	var stored storedCommand
	if err := json.Unmarshal([]byte(entry.Command), &stored); err != nil {
		return Command{}, err
	}
	position := chatops.Position(entry.Position)
	command := Command{
		Name: stored.Name, Args: stored.Args, UserID: stored.UserID, UserName: stored.UserName,
		ThreadID: stored.ThreadID, MissedAt: in.Transport.TimeOf(position), id: entry.ID, position: position,
		Attachments: stored.Attachments,
	}
	if stored.Interaction != nil {
		interaction, err := in.Transport.DecodeInteraction(stored.Interaction)
		if err != nil {
			return Command{}, err
		}
		command.interaction = interaction
	}
	switch {
	case entry.Reply != "":
		if err := json.Unmarshal([]byte(entry.Reply), &command.owedReply); err != nil {
			return Command{}, err
		}
	case entry.Applied:
		what := "Your click or reply"
		if command.Name != "" {
			what = "`!" + in.Transport.Escape(command.Name) + "`"
		}
		command.owedReply.Head = what +
			" was carried out, but the bot stopped before it could answer. Do not send it again."
	}
	return command, nil
}
