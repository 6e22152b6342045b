package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// completions is OpenAI's Chat Completions API, which Copilot CLI and OpenClaw
// speak to a provider of the user's own.
type completions struct{}

type completionsRequest struct {
	Model   string `json:"model"`
	Options struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []struct {
		Role    string   `json:"role"`
		Content *content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Function named `json:"function"`
		// Custom is a tool that takes free text.
		Custom named `json:"custom"`
	} `json:"tools"`
}

type named struct {
	Name string `json:"name"`
}

func (completions) parse(r *http.Request) (Request, error) {
	var body completionsRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, err
	}
	request := Request{Model: body.Model, wantsUsage: body.Options.IncludeUsage}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, cmp.Or(tool.Function.Name, tool.Custom.Name))
	}
	var said content
	for _, message := range body.Messages {
		if message.Content != nil {
			request.Messages = append(request.Messages, Message{Role: message.Role, Text: message.Content.text()})
		}
		switch {
		case message.Content == nil, message.Role == "assistant":
		case message.Role == "tool":
			request.ToolResults = append(request.ToolResults, ToolResult{Text: message.Content.text()})
		default:
			said = append(said, *message.Content...)
		}
	}
	request.Prompt = said.text()
	return request, nil
}

func (c completions) sendText(w http.ResponseWriter, t turn, text string, truncated bool) {
	finishReason := "stop"
	if truncated {
		finishReason = "length"
	}
	c.stream(w, t, fmt.Sprintf(`"content":%s`, quote(text)), finishReason)
}

func (c completions) sendToolCall(w http.ResponseWriter, t turn, call ToolCall) {
	c.stream(w, t,
		fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%s,"arguments":%s}}]`,
			t.number, quote(call.Name), quote(call.Input)), "tool_calls")
}

// stream sends a completion of one delta as server-sent events.
func (completions) stream(w http.ResponseWriter, t turn, delta, finishReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	chunk := func(fields string) {
		fmt.Fprintf(w,
			"data: {\"id\":\"chatcmpl-%d\",\"object\":\"chat.completion.chunk\",\"created\":1,\"model\":%s,%s}\n\n",
			t.number, quote(t.Model), fields)
	}
	chunk(`"choices":[{"index":0,"delta":{"role":"assistant",` + delta + `},"finish_reason":null}]`)
	chunk(fmt.Sprintf(`"choices":[{"index":0,"delta":{},"finish_reason":%q}]`, finishReason))
	if t.wantsUsage {
		chunk(fmt.Sprintf(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`,
			InputTokens, OutputTokens, InputTokens+OutputTokens))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (completions) sendError(w http.ResponseWriter, e Error) {
	if !e.Reset.IsZero() {
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", time.Until(e.Reset).Seconds()))
	}
	w.WriteHeader(e.Status)
	fmt.Fprintf(w, `{"error":{"type":"invalid_request_error","code":%s,"message":%s}}`,
		quote(cmp.Or(responsesErrorCodes[e.Status], "unknown")), quote(e.Message))
}

// toolbox tells the two apart by the tool that reads files, which every role has.
func (completions) toolbox(r Request) toolbox {
	if r.Offers("view") {
		return copilotTools{}
	}
	return openClawTools{}
}

type copilotTools struct{}

func (copilotTools) write(path, content string) Reply {
	return ToolCall{Name: "create", Input: fmt.Sprintf(`{"path":%s,"file_text":%s}`, quote(path), quote(content))}
}

func (copilotTools) read(path string) Reply {
	return ToolCall{Name: "view", Input: fmt.Sprintf(`{"path":%s}`, quote(path))}
}

func (copilotTools) bash(command string) Reply {
	return ToolCall{Name: "bash", Input: fmt.Sprintf(`{"command":%s,"description":"Run it"}`, quote(command))}
}

func (copilotTools) mcp(server, tool, input string) Reply {
	return ToolCall{Name: server + "-" + tool, Input: input}
}

func (copilotTools) structured(object string) Reply { return Text(object) }

type openClawTools struct{}

func (openClawTools) write(path, content string) Reply {
	return ToolCall{Name: "write", Input: fmt.Sprintf(`{"path":%s,"content":%s}`, quote(path), quote(content))}
}

func (openClawTools) read(path string) Reply {
	return ToolCall{Name: "read", Input: fmt.Sprintf(`{"path":%s}`, quote(path))}
}

func (openClawTools) bash(command string) Reply {
	return ToolCall{Name: "exec", Input: fmt.Sprintf(`{"command":%s}`, quote(command))}
}

func (openClawTools) mcp(server, tool, input string) Reply {
	return ToolCall{Name: server + "__" + tool, Input: input}
}

func (openClawTools) structured(object string) Reply { return Text(object) }
