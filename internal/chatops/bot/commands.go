package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
)

// route carries out a click, a reply in a thread or a named command.
func (b *Bot) route(ctx context.Context, typed inbox.Command) (chatops.Message, error) {
	hasName := func(c command) bool {
		return typed.Name == firstWord(c.words) || typed.Name == firstWord(c.slash().Name)
	}
	switch {
	case typed.IsClick():
		return b.click(ctx, typed)
	case typed.Name == "":
		reply, err := b.threadReply(ctx, typed)
		return noteIgnoredFiles(reply, typed.Attachments), err
	case slices.ContainsFunc(commands(), hasName):
		return b.dispatch(ctx, typed)
	}
	return b.unknown(typed), nil
}

// begin logs who asked for what.
func (b *Bot) begin(what string, typed inbox.Command) call {
	b.logger.Info(b.service.Title+" command", zap.String("command", what), zap.String("user", typed.UserName),
		zap.String("userId", typed.UserID))
	return call{by: typed.UserName + " on " + b.service.Title, missedAt: typed.MissedAt, files: typed.Attachments}
}

// match reports whether what was typed is this command, and returns what follows its words.
func (c command) match(typed inbox.Command) (args string, ok bool) {
	args = strings.TrimSpace(typed.Name + " " + typed.Args)
	if args == c.slash().Name || (c.isDefault && args == firstWord(c.words)) {
		return "", true
	}
	for want := range strings.FieldsSeq(c.words) {
		var word string
		word, args = cutWord(args)
		if !strings.EqualFold(word, want) {
			return "", false
		}
	}
	return args, true
}

func (b *Bot) dispatch(ctx context.Context, typed inbox.Command) (chatops.Message, error) {
	for _, cmd := range commands() {
		args, ok := cmd.match(typed)
		if !ok {
			continue
		}
		c := b.begin(cmd.words, typed)
		if err := b.bind(ctx, &c, cmd.params, typed, args); err != nil {
			return chatops.Message{}, err
		}
		reply, err := cmd.run(b, ctx, c)
		if !cmd.takesFiles {
			reply = noteIgnoredFiles(reply, c.files)
		}
		return reply, err
	}
	return chatops.Message{}, errUsage
}

// bind sets a call's arguments. In a task's thread, an id that is left out is that task's.
func (b *Bot) bind(ctx context.Context, c *call, params []param, typed inbox.Command, args string) error {
	values, err := parse(params, args)
	if err != nil {
		return err
	}
	for i, p := range params {
		value := strings.TrimSpace(cmp.Or(values[i], typed.Option(p.name)))
		if value == "" && p.name == "id" && typed.ThreadID != "" {
			value, err = b.store.TaskOfThread(ctx, b.channel, typed.ThreadID)
			if err != nil {
				return err
			}
		}
		if value == "" && p.isRequired() {
			return errUsage
		}
		p.set(c, value)
	}
	return nil
}

// explain returns the reply that says why a command was not carried out.
func (b *Bot) explain(typed inbox.Command, err error) chatops.Message {
	if errors.Is(err, errUsage) {
		return misuse(typed)
	}
	if ambiguous, ok := errors.AsType[*control.AmbiguousError](err); ok {
		return chatops.Message{
			Head: fmt.Sprintf("%d tasks await approval. Name one, as in `!%s %s`.", len(ambiguous.Pending), typed.Name,
				ambiguous.Pending[0].ID),
			Body: listOf(ambiguous.Pending, control.Headline),
		}
	}
	if refusal, ok := errors.AsType[*engine.RefusalError](err); ok {
		return chatops.Message{Head: "Nothing was done:", Body: asTyped(refusal.Text), Tail: b.advice(refusal.Actions)}
	}
	if _, invalid := errors.AsType[*control.InvalidError](err); invalid {
		return chatops.Message{Head: "Nothing was done:", Body: asTyped(err.Error())}
	}
	b.logger.Error("a "+b.service.Title+" command failed", zap.String("command", typed.Name), zap.Error(err))
	return chatops.Message{Head: "That failed inside OpenSwarm. Check `!status`, then try again.", Body: err.Error()}
}
