// Package team reads swarm.config.json: who is in a chat, how each is reached and
// with which key. The folder may be a stranger's, so reading it starts nothing.
package team

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/config"
)

// FileName is the config that a chat looks for in the current directory.
const FileName = "swarm.config.json"

// MaxAgents is the size of the largest team.
const MaxAgents = 100

// Team is a valid config.
type Team struct {
	// Path is the absolute path of the team's config.
	Path string
	// Agents are in the config's order.
	Agents []Agent
	Master string

	MaxMentionDepth int
	// MaxHistoryChars is how much of its history an agent is sent.
	MaxHistoryChars int
	// Timeout bounds one reply.
	Timeout       time.Duration
	SessionPrefix string

	// Keys has the value of each of the nine key variables that is set.
	Keys     config.Env
	Warnings []string
}

// Kind is the way in which an agent is reached.
type Kind string

// The kinds of agent.
const (
	KindWorkspace Kind = "workspace" // an OpenClaw gateway that the chat starts
	KindURL       Kind = "url"       // an OpenAI-compatible endpoint
	KindAdapter   Kind = "adapter"   // one of OpenSwarm's runtimes
	KindGateway   Kind = "gateway"   // an OpenClaw gateway that the user runs
)

// Agent is one member of a team.
type Agent struct {
	// Name is the @handle.
	Name, Label string
	// Colour is the zero value where the config's is unknown.
	Colour Colour
	Kind   Kind

	// Workspace is absolute, and holds openclaw.json.
	Workspace string
	// URL is the base of the API, for [KindURL] and [KindGateway].
	URL     string
	Adapter string

	// Model is the provider's name for the model. Empty means the default.
	Model string
	// Target is the agent of an OpenClaw gateway, as its API names it.
	Target string
	// Token is the bearer token, and TokenSource says where it was found.
	Token, TokenSource string
	// KeyVariable is the variable that belongs to URL, if one does.
	KeyVariable  string
	SystemPrompt string
	// Role says what it does, to itself and to its teammates.
	Role string
}

// Address returns URL without a password or a query, which may hold a key.
func (a Agent) Address() string {
	address, err := url.Parse(a.URL)
	if err != nil {
		return ""
	}
	address.User, address.RawQuery = nil, ""
	return address.String()
}

// Agent returns the member with the given name.
func (t *Team) Agent(name string) (Agent, bool) {
	i := slices.IndexFunc(t.Agents, func(a Agent) bool { return a.Name == name })
	if i < 0 {
		return Agent{Name: name, Label: name}, false
	}
	return t.Agents[i], true
}

// Label returns an agent's label, or its name if it has left the team.
func (t *Team) Label(name string) string {
	agent, _ := t.Agent(name)
	return agent.Label
}

// Names returns the agents' names, in order.
func (t *Team) Names() []string {
	names := make([]string, len(t.Agents))
	for i, agent := range t.Agents {
		names[i] = agent.Name
	}
	return names
}

// OfKind returns the agents of one kind, in order.
func (t *Team) OfKind(kind Kind) []Agent {
	return slices.DeleteFunc(slices.Clone(t.Agents), func(a Agent) bool { return a.Kind != kind })
}

// Colour is a colour that a label can have.
type Colour struct {
	Name string
	RGB  [3]uint8
}

// Colours are in the order in which agents get them by default.
var Colours = []Colour{
	{"indigo", [3]uint8{0x63, 0x66, 0xf1}},
	{"green", [3]uint8{0x22, 0xc5, 0x5e}},
	{"amber", [3]uint8{0xf5, 0x9e, 0x0b}},
	{"cyan", [3]uint8{0x06, 0xb6, 0xd4}},
	{"purple", [3]uint8{0xa8, 0x55, 0xf7}},
	{"red", [3]uint8{0xef, 0x44, 0x44}},
	{"blue", [3]uint8{0x3b, 0x82, 0xf6}},
	{"pink", [3]uint8{0xec, 0x48, 0x99}},
}

// ColourNamed finds a colour, in any letter case.
func ColourNamed(name string) (Colour, bool) {
	i := slices.IndexFunc(Colours, func(c Colour) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
	if i < 0 {
		return Colour{}, false
	}
	return Colours[i], true
}

// ColourNames lists the colours for a message.
func ColourNames() string {
	names := make([]string, len(Colours))
	for i, colour := range Colours {
		names[i] = colour.Name
	}
	return strings.Join(names, ", ")
}
