package fakemodel

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Request is one request for the model's next message.
type Request struct {
	// Model is the full name, such as claude-haiku-4-5 for haiku.
	Model string
	// Prompt is the text of the conversation that is not the model's own or a
	// tool's: the prompt, and what Claude Code adds to it, such as CLAUDE.md.
	Prompt string
	// Tools are the names of the tools on offer.
	Tools []string
	// ToolResults has one entry for each tool call so far in this conversation.
	ToolResults []ToolResult
	// Credential is the API key or the bearer token.
	Credential string
}

// ToolResult is what came of a [ToolCall].
type ToolResult struct {
	Text    string
	IsError bool
}

// Offers reports whether the model may call the tool.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

type requestBody struct {
	Model    string `json:"model"`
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
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (b requestBody) parse(header http.Header) Request {
	request := Request{Model: b.Model, Credential: cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer "))}
	for _, tool := range b.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	var said content
	for _, message := range b.Messages {
		if message.Role != "assistant" {
			said = append(said, message.Content...)
		}
	}
	request.Prompt = said.text()
	for _, block := range said {
		if block.Type == "tool_result" {
			request.ToolResults = append(request.ToolResults, ToolResult{Text: block.Content.text(), IsError: block.IsError})
		}
	}
	return request
}
