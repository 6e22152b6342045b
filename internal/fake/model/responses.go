package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API, which Codex speaks.
type responses struct{}

type responsesRequest struct {
	Model string          `json:"model"`
	Tools []responsesTool `json:"tools"`
	Input []struct {
		Type    string  `json:"type"`
		Role    string  `json:"role"`
		Content content `json:"content"`
		Output  content `json:"output"`
		// Newer models are offered their tools in the input.
		Tools []responsesTool `json:"tools"`
	} `json:"input"`
}

// responsesTool is a tool, or a namespace of them.
type responsesTool struct {
	// Type is all that one of the provider's own has, such as web_search.
	Type  string          `json:"type"`
	Name  string          `json:"name"`
	Tools []responsesTool `json:"tools"`
}

func toolNames(tools []responsesTool) (names []string) {
	for _, tool := range tools {
		names = slices.Concat(names, []string{cmp.Or(tool.Name, tool.Type)}, toolNames(tool.Tools))
	}
	return names
}

func (responses) parse(r *http.Request) (Request, error) {
	var body responsesRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, err
	}
	request := Request{Model: body.Model, Tools: toolNames(body.Tools)}
	var said content
	for _, item := range body.Input {
		request.Tools = append(request.Tools, toolNames(item.Tools)...)
		switch {
		case strings.HasSuffix(item.Type, "_call_output"):
			request.ToolResults = append(request.ToolResults, ToolResult{Text: item.Output.text()})
		case item.Role != "assistant":
			said = append(said, item.Content...)
		}
	}
	request.Prompt = said.text()
	return request, nil
}

func (r responses) sendText(w http.ResponseWriter, t turn, text string, truncated bool) {
	r.stream(w, t,
		fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]}`,
			t.number, quote(text)), truncated)
}

// sendToolCall takes a name as "namespace.tool" where the tool is in one. Input that
// is no JSON object goes to a tool that takes free text.
func (r responses) sendToolCall(w http.ResponseWriter, t turn, call ToolCall) {
	kind, field, name := "function_call", "arguments", fmt.Sprintf(`"name":%s`, quote(call.Name))
	if !strings.HasPrefix(call.Input, "{") {
		kind, field = "custom_tool_call", "input"
	}
	if namespace, tool, found := strings.Cut(call.Name, "."); found {
		name = fmt.Sprintf(`"namespace":%s,"name":%s`, quote(namespace), quote(tool))
	}
	r.stream(w, t,
		fmt.Sprintf(`{"type":%q,"call_id":"call_%d",%s,%q:%s}`, kind, t.number, name, field, quote(call.Input)), false)
}

// stream sends a response of one item as server-sent events.
func (responses) stream(w http.ResponseWriter, t turn, item string, truncated bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(name, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", name, fields) }
	last, details := "response.completed", ""
	if truncated {
		last, details = "response.incomplete", `,"incomplete_details":{"reason":"max_output_tokens"}`
	}
	event("response.output_item.done", `"item":`+item)
	event(last, fmt.Sprintf(`"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}%s}`,
		t.number, InputTokens, OutputTokens, InputTokens+OutputTokens, details))
}

var responsesErrorCodes = map[int]string{
	401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded", 503: "server_is_overloaded",
}

func (responses) sendError(w http.ResponseWriter, e Error) {
	w.WriteHeader(e.Status)
	if !e.Reset.IsZero() {
		fmt.Fprintf(w, `{"error":{"type":"usage_limit_reached","message":%s,"plan_type":"plus","resets_at":%d}}`,
			quote(e.Message), e.Reset.Unix())
		return
	}
	fmt.Fprintf(w, `{"error":{"type":"invalid_request_error","code":%s,"message":%s}}`,
		quote(cmp.Or(responsesErrorCodes[e.Status], "unknown")), quote(e.Message))
}

// refuseWebSocket has Codex, which tries one first, turn to plain requests at once.
func refuseWebSocket(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusUpgradeRequired)
}

func (responses) toolbox(r Request) toolbox { return codexTools{scripted: r.Offers("exec")} }

type codexTools struct {
	// scripted is for the models that reach every tool through a script.
	scripted bool
}

// call takes JSON as input, which is a string for a tool that takes free text.
func (c codexTools) call(name, input string) Reply {
	if c.scripted {
		return ToolCall{
			Name: "exec", Input: fmt.Sprintf("text(await tools.%s(%s))", strings.ReplaceAll(name, ".", "__"), input),
		}
	}
	_ = json.Unmarshal([]byte(input), &input) // an object stays as it is
	return ToolCall{Name: name, Input: input}
}

func (c codexTools) write(path, content string) Reply {
	added := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return c.call("apply_patch", string(quote("*** Begin Patch\n*** Add File: "+path+"\n+"+added+"\n*** End Patch\n")))
}

func (c codexTools) read(path string) Reply {
	return c.bash("cat '" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}

func (c codexTools) bash(command string) Reply {
	return c.call("exec_command", fmt.Sprintf(`{"cmd":%s}`, quote(command)))
}

func (c codexTools) mcp(server, tool, input string) Reply {
	return c.call("mcp__"+server+"."+tool, input)
}

func (codexTools) structured(object string) Reply { return Text(object) }
