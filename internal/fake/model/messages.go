package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// messages is Anthropic's Messages API, which Claude Code speaks.
type messages struct{}

type messagesRequest struct {
	Model    string  `json:"model"`
	System   content `json:"system"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`
}

// content is a list of blocks, which may be written as the text of its only one.
type content []block

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, block := range c {
		if block.Text != "" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (messages) parse(r *http.Request) (Request, error) {
	var body messagesRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, err
	}
	request := Request{Model: body.Model}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	said := body.System
	for _, message := range body.Messages {
		if message.Role != "assistant" {
			said = append(said, message.Content...)
		}
	}
	request.Prompt = said.text()
	for _, block := range said {
		if block.Type == "tool_result" {
			request.ToolResults = append(request.ToolResults, ToolResult{
				Text: block.Content.text(), IsError: block.IsError,
			})
		}
	}
	return request, nil
}

func (m messages) sendText(w http.ResponseWriter, t turn, text string, truncated bool) {
	stopReason := "end_turn"
	if truncated {
		stopReason = "max_tokens"
	}
	m.stream(w, t, `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(text)), stopReason)
}

func (m messages) sendToolCall(w http.ResponseWriter, t turn, call ToolCall) {
	m.stream(w, t, fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, t.number, quote(call.Name)),
		fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(call.Input)), "tool_use")
}

// stream sends a message of one block as server-sent events.
func (messages) stream(w http.ResponseWriter, t turn, emptyBlock, delta, stopReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fields) }
	event("message_start", fmt.Sprintf(
		`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"stop_reason":null,"usage":{"input_tokens":%d,"output_tokens":1}}`,
		t.number, quote(t.Model), InputTokens))
	event("content_block_start", `,"index":0,"content_block":`+emptyBlock)
	event("content_block_delta", `,"index":0,"delta":`+delta)
	event("content_block_stop", `,"index":0`)
	event("message_delta",
		fmt.Sprintf(`,"delta":{"stop_reason":%s},"usage":{"output_tokens":%d}`, quote(stopReason), OutputTokens))
	event("message_stop", "")
}

var messagesErrorTypes = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
	404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
}

func (messages) sendError(w http.ResponseWriter, e Error) {
	if !e.Reset.IsZero() {
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(e.Reset.Unix(), 10))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	w.WriteHeader(e.Status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`,
		quote(cmp.Or(messagesErrorTypes[e.Status], "api_error")), quote(e.Message))
}

func (messages) toolbox(Request) toolbox { return claudeTools{} }

type claudeTools struct{}

func (claudeTools) write(path, content string) Reply {
	return ToolCall{Name: "Write", Input: fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(path), quote(content))}
}

func (claudeTools) read(path string) Reply {
	return ToolCall{Name: "Read", Input: fmt.Sprintf(`{"file_path":%s}`, quote(path))}
}

func (claudeTools) bash(command string) Reply {
	return ToolCall{Name: "Bash", Input: fmt.Sprintf(`{"command":%s}`, quote(command))}
}

func (claudeTools) mcp(server, tool, input string) Reply {
	return ToolCall{Name: "mcp__" + server + "__" + tool, Input: input}
}

func (claudeTools) structured(object string) Reply {
	return ToolCall{Name: "StructuredOutput", Input: object}
}
