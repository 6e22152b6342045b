package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.uber.org/zap"

	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/pkg/discord"
)

// command is a row of the table from which both routing and help are made.
type command struct {
	// words name it, and params are what may follow them. Without params, nothing may.
	words, params string
	// isDefault lets its first word alone stand for it.
	isDefault bool
	help      string
	run       action
}

type action func(b *Bot, ctx context.Context, call call) (discord.Message, error)

// call is one use of a command.
type call struct {
	// args is what follows the command's words.
	args string
	// by names the person, for the record.
	by string
}

// errUsage has the reply show how the command is used.
var errUsage = errors.New("bad usage")

func commands() []command {
	return []command{
		{words: "status", help: "what runs, what waits and what is wrong", run: (*Bot).status},
		{words: "approve", params: "[ID]", help: "let a task start; without an id, the only one that waits", run: (*Bot).approve},
		{words: "reject", params: "[ID]", help: "give a task up before it runs", run: (*Bot).reject},
		{words: "cancel", params: "ID", help: "stop a task, and keep its work", run: (*Bot).cancel},
		{words: "retry", params: "ID", help: "start a task that was given up again", run: (*Bot).retry},
		{words: "resume", params: `ID ["ANSWER"]`, help: "let a task that needs input go on", run: (*Bot).resume},
		{words: "why", params: "ID", help: "explain a task, or an issue that was passed over", run: (*Bot).why},
		{words: "auto start", params: "[CRON] [--pair]", help: "look for work on a schedule; `--pair` turns the Reviewer on", run: (*Bot).startAuto},
		{words: "auto stop", help: "start nothing new", run: (*Bot).stopAuto},
		{words: "auto status", isDefault: true, help: "show the schedule and the switches", run: (*Bot).autoStatus},
		{words: "auto run", help: "look for work now", run: (*Bot).runAuto},
		{words: "auto approve on", help: "start tasks without asking", run: setAutoApprove(true)},
		{words: "auto approve off", help: "ask before each task", run: setAutoApprove(false)},
		{words: "turbo on", help: "lift the limits on starts for a while", run: setTurbo(true)},
		{words: "turbo off", help: "end turbo", run: setTurbo(false)},
		{words: "turbo status", isDefault: true, help: "show what is left of turbo", run: (*Bot).turboStatus},
		{words: "help", help: "list the commands", run: (*Bot).help},
	}
}

func (c command) name() string {
	name, _ := cutWord(c.words)
	return name
}

func (c command) usage() string { return "`!" + strings.TrimSpace(c.words+" "+c.params) + "`" }

// match reports whether what was typed is this command, and returns its arguments.
func (c command) match(typed discord.Command) (args string, ok bool) {
	if c.isDefault && typed.Name == c.name() && typed.Args == "" {
		return "", true
	}
	args = typed.Name + " " + typed.Args
	for want := range strings.FieldsSeq(c.words) {
		var word string
		if word, args = cutWord(args); !strings.EqualFold(word, want) {
			return "", false
		}
	}
	return args, args == "" || c.params != ""
}

// cutWord splits text after its first word.
func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (b *Bot) handle(ctx context.Context, typed discord.Command) discord.Message {
	reply, err := b.dispatch(ctx, typed)
	if err != nil {
		reply = b.explain(typed, err)
	}
	return b.clean(reply)
}

func (b *Bot) dispatch(ctx context.Context, typed discord.Command) (discord.Message, error) {
	for _, cmd := range commands() {
		if args, ok := cmd.match(typed); ok {
			b.logger.Info("Discord command", zap.String("command", cmd.words), zap.String("user", typed.UserName), zap.String("userId", typed.UserID))
			return cmd.run(b, ctx, call{args: args, by: typed.UserName + " on Discord"})
		}
	}
	return discord.Message{}, errUsage
}

// explain words why a command was not carried out.
func (b *Bot) explain(typed discord.Command, err error) discord.Message {
	if errors.Is(err, errUsage) {
		family := slices.DeleteFunc(commands(), func(c command) bool { return c.name() != typed.Name })
		return discord.Message{Head: "Nothing was done. Usage:\n" + describe(family)}
	}
	if ambiguous, ok := errors.AsType[*control.AmbiguousError](err); ok {
		pending := make([]string, len(ambiguous.Pending))
		for i, t := range ambiguous.Pending {
			pending[i] = control.Headline(t)
		}
		return discord.Message{
			Head: fmt.Sprintf("%d tasks await approval. Name one, as in `!%s %s`.", len(pending), typed.Name, ambiguous.Pending[0].ID),
			Body: lines(pending...),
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

func (b *Bot) unknown(_ context.Context, typed discord.Command) discord.Message {
	return b.clean(discord.Message{Head: "There is no command !" + b.line(typed.Name) + ". `!help` lists them."})
}

func (b *Bot) help(context.Context, call) (discord.Message, error) {
	return discord.Message{Head: "**OpenSwarm commands**\n" + describe(commands())}, nil
}

func describe(table []command) string {
	rows := make([]string, len(table))
	for i, cmd := range table {
		rows[i] = cmd.usage() + ": " + cmd.help
	}
	return lines(rows...)
}
