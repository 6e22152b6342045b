package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/openswarm/openswarm/internal/chatops"
	"github.com/openswarm/openswarm/internal/chatops/inbox"
)

func (c command) describe() string { return c.usage() + ": " + c.help }

// help lists the commands. So that the list fits one message, a large family's commands appear only by name,
// unless that family is asked for.
func (b *Bot) help(_ context.Context, c call) (chatops.Message, error) {
	if word := strings.ToLower(strings.TrimLeft(c.name, "!/")); word != "" {
		if family := familyOf(word); len(family) > 0 {
			return chatops.Message{Head: listOf(family, command.describe)}, nil
		}
		return b.unknown(inbox.Command{Name: word}), nil
	}
	rows := listOf(commands(), func(cmd command) string {
		if len(familyOf(firstWord(cmd.words))) > 2 {
			return "`!" + cmd.words + "`"
		}
		return cmd.describe()
	})
	heading := b.chat.Bold("OpenSwarm commands")
	if b.service.HasSlashCommands {
		heading += ", which also work after a `/`"
	}
	return chatops.Message{Head: lines(heading, rows)}, nil
}

func (b *Bot) unknown(typed inbox.Command) chatops.Message {
	return chatops.Message{Head: fmt.Sprintf("There is no command !%s. The nearest is %s, and `!help` lists them all.",
		b.line(typed.Name), nearest(commands(), typed).usage())}
}

// misuse shows how the commands with that first word are used.
func misuse(typed inbox.Command) chatops.Message {
	word, _, _ := strings.Cut(typed.Name, "-") // as in the slash form of a command
	family, head := familyOf(word), "Nothing was done."
	matches := func(c command) bool {
		_, ok := c.match(typed)
		return ok
	}
	if len(family) > 0 && !slices.ContainsFunc(family, matches) {
		head += " The nearest command is " + nearest(family, typed).usage() + "."
	}
	return chatops.Message{Head: lines(head+" Usage:", listOf(family, command.describe))}
}

// nearest returns the command that is closest to what was typed, and the first one in a tie.
// It compares each command's words with the same number of typed words.
func nearest(table []command, typed inbox.Command) command {
	given := strings.Fields(strings.ToLower(typed.Name + " " + typed.Args))
	distance := func(c command) int {
		words := strings.Fields(c.words)
		if c.isDefault && len(given) == 1 {
			words = words[:1]
		}
		return levenshtein.ComputeDistance(strings.Join(words, " "),
			strings.Join(given[:min(len(words), len(given))], " "))
	}
	return slices.MinFunc(table, func(a, b command) int { return distance(a) - distance(b) })
}
