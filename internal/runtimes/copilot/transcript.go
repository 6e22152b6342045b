package copilot

import (
	"cmp"
	"io"
	"strings"
	"sync"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
	"github.com/openswarm/openswarm/pkg/agent"
)

// maxAttempts is for each request. Copilot CLI would go on for a minute, and the engine waits out anything longer.
const maxAttempts = 3

// event is a line of Copilot CLI's JSON output, with only the fields in use.
type event struct {
	Type string `json:"type"`
	Data struct {
		apiError
		Content   string `json:"content"`
		Piece     string `json:"deltaContent"`
		Tool      string `json:"toolName"`
		Arguments struct {
			Command string `json:"command"`
			Path    string `json:"path"`
			Pattern string `json:"pattern"`
		} `json:"arguments"`
		// These are of one failed request.
		Cause string `json:"errorMessage"`
		Retry int    `json:"retryAttempt"`
	} `json:"data"`
	Session  string `json:"sessionId"`
	ExitCode int    `json:"exitCode"`
}

// transcript gathers what one call's events say, and logs its progress.
type transcript struct {
	harness.Progress
	// finished is closed when the result arrives, or there is no use in waiting for it.
	finished chan struct{}
	finish   func()

	session, reply   string
	ended, succeeded bool
	// trouble is the error that no reply has followed, if any.
	trouble *apiError
}

func newTranscript(log io.Writer) *transcript {
	t := &transcript{Progress: harness.Progress{Log: log}, finished: make(chan struct{})}
	t.finish = sync.OnceFunc(func() { close(t.finished) })
	return t
}

func (t *transcript) read(line []byte) {
	e := harness.Decode[event](line)
	switch data := e.Data; e.Type {
	case "user.message":
		t.Sayf("Copilot CLI started.")
	case "assistant.message_delta":
		t.Piece(data.Piece)
	case "assistant.message":
		t.reply, t.trouble = data.Content, nil
		if text := strings.TrimSpace(data.Content); text != "" {
			t.Sayf("%s", text)
		}
	case "tool.execution_start":
		t.ToolUse(data.Tool, cmp.Or(data.Arguments.Command, data.Arguments.Pattern, data.Arguments.Path))
	case "session.warning":
		t.Sayf("%s", data.Message)
	case "model.call_failure":
		t.trouble = &apiError{Status: data.Status, Message: data.Cause}
		t.Sayf("A request failed (%.200s).", t.trouble)
		if kind := t.trouble.kind(); data.Retry+1 >= maxAttempts && (kind == agent.RateLimited || kind == agent.Outage) {
			t.finish()
		}
	case "session.error":
		// At a rate limit it asks whether to switch models, and waits for ever.
		t.trouble = &data.apiError
		if t.trouble.kind() == agent.RateLimited {
			t.finish()
		}
	case "result":
		t.session, t.ended, t.succeeded = e.Session, true, e.ExitCode == 0
		t.finish()
	}
}
