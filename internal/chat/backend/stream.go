package backend

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
)

const (
	maxReplyBytes = 1 << 20
	// maxEventBytes has room for a whole reply that is escaped as JSON.
	maxEventBytes = 8 * maxReplyBytes
)

var errTooLong = errors.New("the reply is longer than 1 MiB; ask for less at a time")

// chunk is an event of a stream or, from a server that does not stream, the whole completion.
type chunk struct {
	Choices []struct {
		Delta        part   `json:"delta"`
		Message      part   `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Error json.RawMessage `json:"error"`
}

type part struct {
	Content   string `json:"content"`
	ToolCalls []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// completion gathers a reply from its chunks.
type completion struct {
	progress Progress
	text     strings.Builder
	// finished says that the server has called the reply whole.
	finished bool
}

// readCompletion returns a reply only if the server has said that it is whole.
func readCompletion(body io.Reader, progress Progress) (string, error) {
	c := &completion{progress: progress}
	// other is all that is not an event, which is the answer of a server that does not stream.
	var other []byte
	streamed, failing := false, false
	lines := bufio.NewScanner(body)
	for lines.Buffer(nil, maxEventBytes); lines.Scan(); {
		data, isEvent := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		switch {
		case string(data) == "event: error" || string(data) == "event:error":
			failing = true
		case isEvent && failing:
			return "", reported(data)
		case !isEvent && len(other) < maxEventBytes:
			other = append(other, data...)
		case !isEvent || len(data) == 0:
		case string(data) == "[DONE]":
			return c.text.String(), nil
		default:
			streamed = true
			if err := c.add(data); err != nil {
				return "", err
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return "", errTooLong
	case !streamed && json.Valid(other):
		err := c.add(other)
		return c.text.String(), err
	case !streamed && len(other) > 0 && lines.Err() == nil:
		return "", fmt.Errorf("the answer is not a chat completion (%s); check the agent's url",
			markdown.Line(string(other), maxErrorLength))
	case !c.finished:
		return "", errors.New("the reply was cut off before its end; ask again")
	}
	return c.text.String(), nil
}

func (c *completion) add(data []byte) error {
	var next chunk
	if err := json.Unmarshal(data, &next); err != nil {
		return fmt.Errorf("the reply was cut off or garbled (%w); ask again", err)
	}
	if len(next.Error) > 0 && string(next.Error) != "null" {
		return reported(data)
	}
	if len(next.Choices) == 0 {
		return nil
	}
	choice := next.Choices[0]
	if piece := cmp.Or(choice.Delta.Content, choice.Message.Content); piece != "" {
		c.text.WriteString(piece)
		if c.text.Len() > maxReplyBytes {
			return errTooLong
		}
		c.progress.Wrote(piece)
	}
	for _, call := range choice.Delta.ToolCalls {
		if call.Function.Name != "" { // the later pieces of a call have only arguments
			c.progress.Used(call.Function.Name)
		}
	}
	switch choice.FinishReason {
	case "length":
		return errors.New("the reply was cut off at the model's token limit; ask for less at a time")
	case "content_filter", "error":
		return fmt.Errorf("the provider ended the reply (%s); ask again, in other words", choice.FinishReason)
	}
	c.finished = c.finished || choice.FinishReason != ""
	return nil
}

func reported(data []byte) error {
	return fmt.Errorf("the server reported an error (%s); deal with that, and ask again",
		markdown.Line(errorIn(data), maxErrorLength))
}

// errorIn returns the message of an error's body, in the shapes that providers give it, or else all of it.
func errorIn(body []byte) string {
	var nested struct{ Error struct{ Message string } }
	var flat struct{ Error, Message string }
	_, _ = json.Unmarshal(body, &nested), json.Unmarshal(body, &flat) // the one that does not fit stays empty
	return cmp.Or(nested.Error.Message, flat.Message, flat.Error, string(body))
}
