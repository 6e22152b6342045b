package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/discord"
)

// replying makes a handler that explains a failure, and keeps secrets out of the reply.
func (b *Bot) replying(carryOut func(context.Context, discord.Command) (discord.Message, error)) discord.Handler {
	return func(ctx context.Context, typed discord.Command) discord.Message {
		reply, err := carryOut(ctx, typed)
		if err != nil {
			reply = b.explain(typed, err)
		}
		return b.clean(reply)
	}
}

// begin logs who asked for what.
func (b *Bot) begin(what string, typed discord.Command) call {
	b.logger.Info("Discord command", zap.String("command", what), zap.String("user", typed.UserName), zap.String("userId", typed.UserID))
	return call{by: typed.UserName + " on Discord", missedAt: typed.MissedAt}
}

// match reports whether what was typed is this command, and returns what follows its words.
func (c command) match(typed discord.Command) (args string, ok bool) {
	args = strings.TrimSpace(typed.Name + " " + typed.Args)
	if args == c.slash().Name || (c.isDefault && args == firstWord(c.words)) {
		return "", true
	}
	for want := range strings.FieldsSeq(c.words) {
		var word string
		if word, args = cutWord(args); !strings.EqualFold(word, want) {
			return "", false
		}
	}
	return args, true
}

func (b *Bot) dispatch(ctx context.Context, typed discord.Command) (discord.Message, error) {
	for _, cmd := range commands() {
		if args, ok := cmd.match(typed); ok {
			c := b.begin(cmd.words, typed)
			if err := b.bind(ctx, &c, cmd.params, typed, args); err != nil {
				return discord.Message{}, err
			}
			return cmd.run(b, ctx, c)
		}
	}
	return discord.Message{}, errUsage
}

// bind sets a call's arguments. In a task's thread, an id that is left out is that task's.
func (b *Bot) bind(ctx context.Context, c *call, params []param, typed discord.Command, args string) error {
	values, err := parse(params, args)
	if err != nil {
		return err
	}
	for i, p := range params {
		value := strings.TrimSpace(cmp.Or(values[i], typed.Option(p.name)))
		if value == "" && p.name == "id" && typed.ThreadID != "" {
			if value, err = b.store.TaskOfThread(ctx, b.channelID, typed.ThreadID); err != nil {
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

// explain words why a command was not carried out.
func (b *Bot) explain(typed discord.Command, err error) discord.Message {
	if errors.Is(err, errUsage) {
		return misuse(typed)
	}
	if ambiguous, ok := errors.AsType[*control.AmbiguousError](err); ok {
		return discord.Message{
			Head: fmt.Sprintf("%d tasks await approval. Name one, as in `!%s %s`.", len(ambiguous.Pending), typed.Name, ambiguous.Pending[0].ID),
			Body: listOf(ambiguous.Pending, control.Headline),
		}
	}
	_, refused := errors.AsType[*engine.RefusalError](err)
	_, invalid := errors.AsType[*control.InvalidError](err)
	if refused || invalid {
		return discord.Message{Head: "Nothing was done:", Body: asTyped(err.Error())}
	}
	b.logger.Error("a Discord command failed", zap.String("command", typed.Name), zap.Error(err))
	return discord.Message{Head: "That failed inside OpenSwarm. Check `!status`, then try again.", Body: err.Error()}
}
