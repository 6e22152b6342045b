package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// generate is Google's generateContent API, which Gemini CLI speaks.
type generate struct{}

type generateRequest struct {
	System   generateContent   `json:"systemInstruction"`
	Contents []generateContent `json:"contents"`
	Tools    []struct {
		Functions []struct {
			Name string `json:"name"`
		} `json:"functionDeclarations"`
	} `json:"tools"`
}

type generateContent struct {
	Role  string `json:"role"`
	Parts []struct {
		Text   string `json:"text"`
		Result *struct {
			Response struct {
				Output string `json:"output"`
				Error  string `json:"error"`
			} `json:"response"`
		} `json:"functionResponse"`
	} `json:"parts"`
}

func (generate) parse(r *http.Request) (Request, error) {
	var body generateRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return Request{}, err
	}
	model, method, _ := strings.Cut(r.PathValue("call"), ":")
	if method != "streamGenerateContent" {
		return Request{}, fmt.Errorf("the fake has no method %q", method)
	}
	return body.request(model), nil
}

func (g generateRequest) request(model string) Request {
	request := Request{Model: model}
	for _, tool := range g.Tools {
		for _, function := range tool.Functions {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	var said content
	for _, message := range append([]generateContent{g.System}, g.Contents...) {
		for _, part := range message.Parts {
			if part.Result != nil {
				response := part.Result.Response
				request.ToolResults = append(request.ToolResults, ToolResult{
					Text: cmp.Or(response.Error, response.Output), IsError: response.Error != "",
				})
			} else if message.Role != "model" {
				said = append(said, block{Text: part.Text})
			}
		}
	}
	request.Prompt = said.text()
	return request
}

func (g generate) sendText(w http.ResponseWriter, t turn, text string, truncated bool) {
	finishReason := "STOP"
	if truncated {
		finishReason = "MAX_TOKENS"
	}
	g.stream(w, t, fmt.Sprintf(`{"text":%s}`, quote(text)), finishReason)
}

func (g generate) sendToolCall(w http.ResponseWriter, t turn, call ToolCall) {
	g.stream(w, t, fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, quote(call.Name), call.Input), "STOP")
}

// stream sends a response of one part as one server-sent event.
func (generate) stream(w http.ResponseWriter, t turn, part, finishReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w,
		`data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%q}],"modelVersion":%s,`+
			`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`+"\n\n",
		part, finishReason, quote(t.Model), InputTokens, OutputTokens, InputTokens+OutputTokens)
}

var generateStatuses = map[int]string{
	400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
	429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
}

func (generate) sendError(w http.ResponseWriter, e Error) {
	var details string
	if !e.Reset.IsZero() {
		details = fmt.Sprintf(`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"%.0fs"}`,
			time.Until(e.Reset).Seconds())
	}
	w.WriteHeader(e.Status)
	fmt.Fprintf(w, `{"error":{"code":%d,"status":%q,"message":%s,"details":[%s]}}`, e.Status,
		cmp.Or(generateStatuses[e.Status], "INTERNAL"), quote(e.Message), details)
}

func (generate) toolbox(Request) toolbox { return geminiTools{} }

type geminiTools struct{}

func (geminiTools) write(path, content string) Reply {
	return ToolCall{
		Name: "write_file", Input: fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(path), quote(content)),
	}
}

func (geminiTools) read(path string) Reply {
	return ToolCall{Name: "read_file", Input: fmt.Sprintf(`{"file_path":%s}`, quote(path))}
}

func (geminiTools) bash(command string) Reply {
	return ToolCall{Name: "run_shell_command", Input: fmt.Sprintf(`{"command":%s}`, quote(command))}
}

func (geminiTools) mcp(server, tool, input string) Reply {
	return ToolCall{Name: "mcp_" + server + "_" + tool, Input: input}
}

func (geminiTools) structured(object string) Reply { return Text(object) }
