package fakemodel

import (
	"maps"
	"net/http"
	"time"
)

// What every reply reports that it used.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Reply is a [Text], a [Truncated], an [Action], a [ToolCall], a [Live] or an [Error].
// All but a ToolCall and a Live mean the same to every program.
type Reply interface {
	send(w http.ResponseWriter, p protocol, t turn)
}

// Text ends the model's turn.
type Text string

func (text Text) send(w http.ResponseWriter, p protocol, t turn) {
	p.sendText(w, t, string(text), false)
}

// Truncated is text that was cut off at the token limit.
type Truncated string

func (text Truncated) send(w http.ResponseWriter, p protocol, t turn) {
	p.sendText(w, t, string(text), true)
}

// ToolCall asks for a tool by the name that one program has for it.
type ToolCall struct {
	Name string
	// Input is a JSON object.
	Input string
}

func (c ToolCall) send(w http.ResponseWriter, p protocol, t turn) { p.sendToolCall(w, t, c) }

// Action is something that every program can do, each with a tool of its own. The
// tool is called whether or not it is on offer, as a misled model might.
type Action struct {
	with func(toolbox) Reply
}

func (a Action) send(w http.ResponseWriter, p protocol, t turn) {
	a.with(p.toolbox(t.Request)).send(w, p, t)
}

// Write creates a file. A relative path starts at the agent's directory.
func Write(path, content string) Action {
	return Action{func(tools toolbox) Reply { return tools.write(path, content) }}
}

// Read reads a file, in the way that is open to a read-only role.
func Read(path string) Action {
	return Action{func(tools toolbox) Reply { return tools.read(path) }}
}

// Bash runs a command in the shell.
func Bash(command string) Action {
	return Action{func(tools toolbox) Reply { return tools.bash(command) }}
}

// MCP calls a tool of an MCP server. input is a JSON object.
func MCP(server, tool, input string) Action {
	return Action{func(tools toolbox) Reply { return tools.mcp(server, tool, input) }}
}

// StructuredOutput answers a request's schema with a JSON object: through a tool
// where the program has one for that, else as the text that ends the turn.
func StructuredOutput(object string) Action {
	return Action{func(tools toolbox) Reply { return tools.structured(object) }}
}

// Error is an HTTP error with the body that the API gives for its status.
type Error struct {
	Status  int
	Message string
	Header  http.Header
	// Reset, if set, makes it the refusal of a used-up allowance, which lifts then.
	Reset time.Time
}

// UsageLimit is how a subscription is refused until reset.
func UsageLimit(reset time.Time) Error {
	return Error{
		Status: http.StatusTooManyRequests, Message: "This request would exceed your account's rate limit.",
		Reset: reset,
	}
}

func (e Error) send(w http.ResponseWriter, p protocol, _ turn) {
	if e.Message == "" {
		e.Message = http.StatusText(e.Status)
	}
	maps.Copy(w.Header(), e.Header)
	w.Header().Set("Content-Type", "application/json")
	p.sendError(w, e)
}
