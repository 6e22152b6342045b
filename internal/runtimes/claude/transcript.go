package claude

import (
	"cmp"
	"strings"
	"time"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// transcript gathers what one call's events say, and logs its progress.
type transcript struct {
	harness.Progress
	// finished is closed when the result arrives.
	finished chan struct{}
	result   *resultEvent

	model      string
	stopReason string
	// trouble is the failed request that no reply has followed, if any.
	trouble *apiError
	resetAt time.Time
	// streamed stands in for the result's usage if no result comes.
	streamed      agent.Usage
	lastMessageID string
	// finishedOutput counts the output tokens of whole messages.
	finishedOutput int64
	onUsage        func(agent.Result)
}

func newTranscript(req agent.Request) *transcript {
	return &transcript{
		Progress: harness.Progress{Log: req.Log}, onUsage: req.OnUsage, model: req.Model, finished: make(chan struct{}),
	}
}

func (t *transcript) read(line []byte) {
	type anyEvent struct {
		Type string `json:"type"`
	}
	switch harness.Decode[anyEvent](line).Type {
	case "system":
		t.readSystem(harness.Decode[systemEvent](line))
	case "assistant":
		t.readAssistant(harness.Decode[assistantEvent](line))
		t.reportUsage()
	case "stream_event":
		piece := harness.Decode[streamEvent](line).Event
		t.Piece(piece.Delta.Text)
		if piece.Type == "message_delta" {
			t.finishedOutput += piece.Usage.Output
			t.reportUsage()
		}
	case "rate_limit_event":
		t.readRateLimit(harness.Decode[rateLimitEvent](line))
	case "result":
		t.readResult(harness.Decode[resultEvent](line))
	}
}

func (t *transcript) readSystem(event systemEvent) {
	switch event.Subtype {
	case "init":
		t.model = event.Model
		t.Sayf("Claude Code started with %s.", event.Model)
		for _, server := range event.Servers {
			if server.Status != "connected" && server.Status != "pending" {
				t.Sayf("It goes on without the MCP server %s (%s). Check that server's settings.", server.Name, server.Status)
			}
		}
	case "api_retry":
		t.trouble = &apiError{code: event.Error, status: event.Status}
		t.Sayf("A request failed (%s); retry %d of %d.", t.trouble, event.Attempt, event.MaxRetries)
	}
}

func (t *transcript) readAssistant(event assistantEvent) {
	message := event.Message
	// Each block of a message comes as an event of its own, with the same usage.
	if message.ID == "" || message.ID != t.lastMessageID {
		t.lastMessageID = message.ID
		message.Usage.addTo(&t.streamed)
	}
	var text string
	for _, block := range message.Content {
		switch input := block.Input; block.Type {
		case "text":
			text = strings.TrimSpace(block.Text)
			t.Sayf("%s", text)
		case "tool_use":
			t.ToolUse(block.Name, cmp.Or(input.Command, input.FilePath, input.Pattern, input.Description))
		}
	}
	switch {
	case event.Subagent != "":
	case event.Error != "":
		t.trouble = &apiError{code: event.Error, status: event.Status, text: text}
	default:
		t.trouble, t.stopReason = nil, message.StopReason
		if message.Model != "<synthetic>" {
			t.model = cmp.Or(message.Model, t.model)
		}
	}
}

func (t *transcript) readRateLimit(event rateLimitEvent) {
	if event.Info.Status != "rejected" {
		return
	}
	t.trouble = &apiError{code: codeRateLimit}
	if event.Info.ResetsAt > 0 {
		t.resetAt = time.Unix(event.Info.ResetsAt, 0)
	}
}

func (t *transcript) readResult(event resultEvent) {
	if string(event.Structured) == "null" {
		event.Structured = nil
	}
	if event.Structured != nil {
		t.Sayf("%s", event.Structured)
	}
	for _, denial := range event.Denials {
		t.Sayf("The agent was refused a use of %s.", denial.Tool)
	}
	if t.result == nil {
		close(t.finished)
	}
	t.result = &event
}

func (t *transcript) reportUsage() {
	if t.onUsage != nil {
		t.onUsage(t.reply())
	}
}

func (t *transcript) reply() agent.Result {
	if t.result == nil {
		usage := t.streamed
		usage.OutputTokens = max(usage.OutputTokens, t.finishedOutput)
		return agent.Result{Model: t.model, Usage: usage}
	}
	return agent.Result{
		Text: t.result.Text, Structured: t.result.Structured, Model: t.model, Usage: t.result.usage(),
		Session: t.result.Session,
	}
}
