package codex

import (
	"io"
	"strings"

	"github.com/openswarm/openswarm/internal/runtimes/harness"
)

// event is a line of `codex exec --json`, with only the fields in use.
type event struct {
	Type    string      `json:"type"`
	Thread  string      `json:"thread_id"`
	Item    item        `json:"item"`
	Usage   tokenCounts `json:"usage"`
	Message string      `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
}

type item struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Server  string `json:"server"`
	Tool    string `json:"tool"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// transcript gathers what one call's events say, and logs its progress.
type transcript struct {
	harness.Progress
	// finished is closed when the turn ends, and completed says that it ended well.
	finished         chan struct{}
	ended, completed bool

	thread, reply string
	// total counts from the start of the thread.
	total tokenCounts
	// trouble is the error that no progress has followed, if any. It may be a mere retry.
	trouble string
}

func newTranscript(log io.Writer) *transcript {
	return &transcript{Progress: harness.Progress{Log: log}, finished: make(chan struct{})}
}

func (t *transcript) read(line []byte) {
	switch e := harness.Decode[event](line); e.Type {
	case "thread.started":
		t.thread = e.Thread
		t.Sayf("Codex started.")
	case "item.started":
		t.trouble = ""
		t.logToolUse(e.Item)
	case "item.completed":
		t.readFinishedItem(e.Item)
	case "error":
		t.trouble = e.Message
		t.Sayf("%s", e.Message)
	case "turn.completed":
		t.total = e.Usage
		t.end(true)
	case "turn.failed":
		t.trouble = e.Error.Message
		t.end(false)
	}
}

func (t *transcript) logToolUse(started item) {
	switch started.Type {
	case "command_execution":
		t.ToolUse("Shell", started.Command)
	case "file_change":
		for _, change := range started.Changes {
			t.ToolUse("Edit", change.Path)
		}
	case "mcp_tool_call":
		t.ToolUse(started.Server, started.Tool)
	}
}

func (t *transcript) readFinishedItem(finished item) {
	switch finished.Type {
	case "agent_message":
		t.reply, t.trouble = finished.Text, ""
		t.Sayf("%s", strings.TrimSpace(finished.Text))
	case "error": // a warning
		t.Sayf("%s", finished.Message)
	}
}

func (t *transcript) end(completed bool) {
	if !t.ended {
		close(t.finished)
	}
	t.ended, t.completed = true, completed
}
