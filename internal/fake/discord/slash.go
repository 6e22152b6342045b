package fakediscord

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const (
	typeSubcommand = 1 // and a whole command
	typeGroup      = 2
	typeString     = 3
	typeBoolean    = 5

	maxCommands    = 100
	maxOptions     = 25
	maxDescription = 100
)

var slashName = regexp.MustCompile(`^[-_\p{Ll}\pN]{1,32}$`)

// slashNode is a command, a group, a subcommand or an option.
type slashNode struct {
	Type        int         `json:"type"`
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Required    bool        `json:"required,omitempty"`
	Options     []slashNode `json:"options,omitempty"`
}

func (n slashNode) isOption() bool { return n.Type > typeGroup }

// validNodes checks siblings, which must all be of the allowed types.
func validNodes(nodes []slashNode, depth int, allowed ...int) bool {
	for i, node := range nodes {
		inside := []int{typeString, typeBoolean}
		switch {
		case node.isOption():
			inside = nil
		case node.Type == typeGroup:
			inside = []int{typeSubcommand}
		case depth == 0 && len(node.Options) > 0 && !node.Options[0].isOption():
			inside = []int{typeSubcommand, typeGroup}
		}
		clashes := slices.ContainsFunc(nodes[:i], func(earlier slashNode) bool {
			return earlier.Name == node.Name || (node.Required && !earlier.Required)
		})
		if clashes || !slices.Contains(allowed, node.Type) || !slashName.MatchString(node.Name) ||
			!hasLength(node.Description, maxDescription) ||
			len(node.Options) > maxOptions || !validNodes(node.Options, depth+1, inside...) {
			return false
		}
	}
	return true
}

func (s *Server) serveCommands(w http.ResponseWriter, r *http.Request) {
	var commands []slashNode
	err := json.NewDecoder(r.Body).Decode(&commands)
	respond(s, w, func() ([]slashNode, *refusal) {
		switch refused := s.authorise(r); {
		case refused != nil:
			return nil, refused
		case s.withholds(fakechat.RegisterCommands):
			return nil, &refusal{status: http.StatusForbidden, Code: 50001, Message: "Missing Access"}
		case err != nil || len(commands) > maxCommands || !validNodes(commands, 0, typeSubcommand):
			return nil, invalidBody()
		}
		s.commands = commands
		return commands, nil
	})
}

// SlashCommands returns the whole name of each registered command, such as "auto approve on".
func (s *Server) SlashCommands() []string { return leaves("", s.registered()) }

func (s *Server) registered() []slashNode {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commands
}

func leaves(prefix string, nodes []slashNode) []string {
	var names []string
	for _, node := range nodes {
		if below := leaves(prefix+node.Name+" ", node.Options); below != nil {
			names = append(names, below...)
		} else if !node.isOption() {
			names = append(names, prefix+node.Name)
		}
	}
	return names
}

// Slash has a user give a registered command in a channel, with options of the
// form "name:value", and returns the bot's answer.
func (s *Server) Slash(
	tb testing.TB, channelID string, user fakechat.User, name string, options ...string,
) fakechat.Answer {
	tb.Helper()
	s.Await(tb, "the command /"+name, func() bool { return slices.Contains(s.SlashCommands(), name) })
	return s.interact(tb, interactionCommand, channelID, user,
		fillIn(tb, s.registered(), strings.Fields(name), options))
}

// fillIn builds what Discord's client would send, and fails the test where that would not let a person go on.
func fillIn(tb testing.TB, nodes []slashNode, words, options []string) interactionData {
	tb.Helper()
	node := nodes[slices.IndexFunc(nodes, func(n slashNode) bool { return n.Name == words[0] })]
	data := interactionData{Type: node.Type, Name: node.Name}
	if len(words) > 1 {
		data.Options = append(data.Options, fillIn(tb, node.Options, words[1:], options))
		return data
	}
	for _, option := range node.Options {
		at := slices.IndexFunc(options, func(given string) bool { return strings.HasPrefix(given, option.Name+":") })
		if at >= 0 {
			value := json.RawMessage(strings.TrimPrefix(options[at], option.Name+":"))
			if option.Type == typeString {
				value = encode(string(value))
			}
			data.Options = append(data.Options, interactionData{Type: option.Type, Name: option.Name, Value: value})
		} else if option.Required {
			tb.Fatalf("/%s needs the option %s", node.Name, option.Name)
		}
	}
	if len(data.Options) != len(options) {
		tb.Fatalf("/%s lacks one of the options %q", node.Name, options)
	}
	return data
}
