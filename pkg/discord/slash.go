package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// SlashCommand is a command as Discord offers it after a "/".
type SlashCommand struct {
	// Name is one to three words in lower case. No name may be the first words of another.
	Name string
	// Description has 1 to 100 characters. So does an option's description.
	Description string
	// Options has the required ones first.
	Options []SlashOption
}

// SlashOption is an argument of a [SlashCommand].
type SlashOption struct {
	Name        string
	Description string
	Required    bool
	// Switch makes the option true or false instead of text.
	Switch bool
}

// slashNode is a command, a group, a subcommand or an option.
type slashNode struct {
	Type        discordgo.ApplicationCommandOptionType `json:"type"`
	Name        string                                 `json:"name"`
	Description string                                 `json:"description"`
	Required    bool                                   `json:"required,omitempty"`
	Options     []slashNode                            `json:"options,omitempty"`
}

// graft puts a command, of whose name words are left, among siblings at the given depth.
func graft(siblings []slashNode, depth int, words []string, command SlashCommand) []slashNode {
	at := slices.IndexFunc(siblings, func(node slashNode) bool { return node.Name == words[0] })
	if at < 0 {
		// The type of a subcommand has the same number as the type of a whole slash command.
		at, siblings = len(siblings), append(siblings, slashNode{
			Type: discordgo.ApplicationCommandOptionSubCommand, Name: words[0], Description: words[0],
		})
	}
	node := &siblings[at]
	if len(words) > 1 {
		node.Options = graft(node.Options, depth+1, words[1:], command)
		if depth > 0 {
			node.Type = discordgo.ApplicationCommandOptionSubCommandGroup
		}
		return siblings
	}
	node.Description = command.Description
	for _, option := range command.Options {
		kind := discordgo.ApplicationCommandOptionString
		if option.Switch {
			kind = discordgo.ApplicationCommandOptionBoolean
		}
		node.Options = append(node.Options, slashNode{
			Type: kind, Name: option.Name, Description: option.Description, Required: option.Required,
		})
	}
	return siblings
}

// RegisterCommands replaces the bot's slash commands in the channel's server. It makes one try, and fails
// with an [*Error].
func (c *Client) RegisterCommands(ctx context.Context, applicationID string, commands []SlashCommand) error {
	var tree []slashNode
	for _, command := range commands {
		tree = graft(tree, 0, strings.Split(command.Name, " "), command)
	}
	guildID, err := c.guildID(ctx)
	if err != nil {
		return c.classifyExtra(err)
	}
	to := c.route(http.MethodPut, "applications", applicationID, "guilds", guildID, "commands")
	if _, err := sendJSON(ctx, c, to, tree); err != nil {
		return c.classifyExtra(err)
	}
	return nil
}
