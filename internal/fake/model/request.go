package fakemodel

import (
	"bytes"
	"encoding/base64"
	"slices"
)

// Request is one request for the model's next message.
type Request struct {
	// Model is the full name, such as claude-haiku-4-5 for haiku.
	Model string
	// Prompt is the text of the conversation that is not the model's own or a
	// tool's: the prompt, and what the program adds to it, such as AGENTS.md.
	Prompt string
	// Messages is the whole conversation. Only Chat Completions fills it in.
	Messages []Message
	// Tools are the names of the tools on offer.
	Tools []string
	// ToolResults has one entry for each tool call so far in this conversation.
	ToolResults []ToolResult
	// Credential is the API key or the bearer token.
	Credential string

	// body is the request as it was sent.
	body []byte
	// wantsUsage is for Chat Completions, whose streams have no usage unless it is asked for.
	wantsUsage bool
}

// Message is one message of a conversation.
type Message struct{ Role, Text string }

// Last returns the text of the last of Messages.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Text }

// ToolResult is what came of an [Action] or a [ToolCall].
type ToolResult struct {
	Text string
	// IsError is false where the protocol has no such mark.
	IsError bool
}

// Offers reports whether the model may call the tool.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// Carries reports whether the request holds a file's bytes in base64, which is how every protocol sends an image.
func (r Request) Carries(content []byte) bool {
	return bytes.Contains(r.body, base64.StdEncoding.AppendEncode(nil, content))
}
