package fakemodel

import (
	"encoding/json"
	"net/http"
)

// protocols has each API that the server speaks, by its route.
var protocols = map[string]protocol{
	"POST /v1/messages":          messages{},
	"POST /v1/responses":         responses{},
	"POST /v1/chat/completions":  completions{},
	"POST /v1beta/models/{call}": generate{},
	// This is Vertex AI's, for a key.
	"POST /v1beta1/publishers/google/models/{call}": generate{},
}

// protocol is one provider's API. Each has a file of its own.
type protocol interface {
	// parse need not fill in Request.Credential.
	parse(r *http.Request) (Request, error)
	// toolbox returns the toolbox of the program that sent the request.
	toolbox(Request) toolbox

	sendText(w http.ResponseWriter, t turn, text string, truncated bool)
	sendToolCall(w http.ResponseWriter, t turn, call ToolCall)
	// sendError writes the status and the body.
	sendError(w http.ResponseWriter, e Error)
}

// toolbox says how one program does each [Action].
type toolbox interface {
	write(path, content string) Reply
	read(path string) Reply
	bash(command string) Reply
	mcp(server, tool, input string) Reply
	structured(object string) Reply
}

// turn is a request, with its place among all that the server has received.
type turn struct {
	Request
	number int
}

// quote returns text as a JSON string.
func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // any string can be encoded
	return quoted
}
