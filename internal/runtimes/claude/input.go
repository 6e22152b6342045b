package claude

import (
	"bytes"
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// userEvent is a line of the input format stream-json, which is the only one that can hold images.
type userEvent struct {
	Type    string      `json:"type"`
	Message userMessage `json:"message"`
}

type userMessage struct {
	Role    string      `json:"role"`
	Content []userBlock `json:"content"`
}

type userBlock struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source imageSource `json:"source,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// input returns Claude Code's standard input: the bare prompt or, if there are images, one message with both.
func input(req agent.Request) io.Reader {
	if len(req.Images) == 0 {
		return strings.NewReader(req.Prompt)
	}
	var blocks []userBlock
	for _, image := range req.Images {
		source := imageSource{Type: "base64", MediaType: image.MediaType, Data: image.Content}
		blocks = append(blocks, userBlock{Type: "image", Source: source})
	}
	blocks = append(blocks, userBlock{Type: "text", Text: req.Prompt})
	line := harness.Encode(userEvent{Type: "user", Message: userMessage{Role: "user", Content: blocks}})
	return bytes.NewReader(append(line, '\n'))
}
