package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"
)

// What every message reports that it used.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Reply is a [Text], a [Truncated], a [ToolCall] or an [Error].
type Reply interface {
	send(w http.ResponseWriter, t turn)
}

// Text ends the model's turn.
type Text string

// Truncated is text that was cut off at the token limit.
type Truncated string

// ToolCall asks Claude Code to use a tool and to come back with the result.
type ToolCall struct {
	Name string
	// Input is a JSON object.
	Input string
}

// Write calls the tool that writes a file. A relative path starts at the agent's directory.
func Write(path, content string) ToolCall {
	return ToolCall{Name: "Write", Input: fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(path), quote(content))}
}

// Bash calls the shell.
func Bash(command string) ToolCall {
	return ToolCall{Name: "Bash", Input: fmt.Sprintf(`{"command":%s}`, quote(command))}
}

// StructuredOutput answers a request's schema with a JSON object.
func StructuredOutput(object string) ToolCall {
	return ToolCall{Name: "StructuredOutput", Input: object}
}

// Error is an HTTP error with the body that the API gives for its status.
type Error struct {
	Status  int
	Message string
	Header  http.Header
}

// UsageLimit is how a subscription is refused until reset.
func UsageLimit(reset time.Time) Error {
	return Error{Status: http.StatusTooManyRequests, Message: "This request would exceed your account's rate limit.", Header: http.Header{
		"Anthropic-Ratelimit-Unified-Status":               {"rejected"},
		"Anthropic-Ratelimit-Unified-Reset":                {strconv.FormatInt(reset.Unix(), 10)},
		"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
	}}
}

var errorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
	404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
}

func (e Error) send(w http.ResponseWriter, _ turn) {
	maps.Copy(w.Header(), e.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.Status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`,
		quote(cmp.Or(errorTypes[e.Status], "api_error")), quote(cmp.Or(e.Message, http.StatusText(e.Status))))
}

func (text Text) send(w http.ResponseWriter, t turn) { t.streamText(w, string(text), "end_turn") }

func (text Truncated) send(w http.ResponseWriter, t turn) {
	t.streamText(w, string(text), "max_tokens")
}

func (c ToolCall) send(w http.ResponseWriter, t turn) {
	t.stream(w, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, t.number, quote(c.Name)),
		fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(c.Input)), "tool_use")
}

// turn is the place of a reply among all that the server has sent.
type turn struct {
	model  string
	number int
}

func (t turn) streamText(w http.ResponseWriter, text, stopReason string) {
	t.stream(w, `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(text)), stopReason)
}

// stream sends a message of one block as server-sent events.
func (t turn) stream(w http.ResponseWriter, emptyBlock, delta, stopReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fields) }
	event("message_start", fmt.Sprintf(
		`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"stop_reason":null,"usage":{"input_tokens":%d,"output_tokens":1}}`,
		t.number, quote(t.model), InputTokens))
	event("content_block_start", `,"index":0,"content_block":`+emptyBlock)
	event("content_block_delta", `,"index":0,"delta":`+delta)
	event("content_block_stop", `,"index":0`)
	event("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%s},"usage":{"output_tokens":%d}`, quote(stopReason), OutputTokens))
	event("message_stop", "")
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // any string can be encoded
	return quoted
}
