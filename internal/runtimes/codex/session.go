package codex

import (
	"fmt"

	"github.com/openswarm/openswarm/pkg/agent"
)

// session is a thread with what it has used so far, since Codex counts a thread's
// tokens from its start.
type session struct {
	thread string
	used   tokenCounts
}

const sessionFormat = "%s %d %d %d"

func (s session) String() string {
	if s.thread == "" {
		return ""
	}
	return fmt.Sprintf(sessionFormat, s.thread, s.used.Input, s.used.Cached, s.used.Output)
}

func parseSession(text string) session {
	var s session
	_, _ = fmt.Sscanf(text, sessionFormat, &s.thread, &s.used.Input, &s.used.Cached, &s.used.Output) // Codex will not find a garbled one
	return s
}

type tokenCounts struct {
	// Input includes Cached, and Output the reasoning.
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (c tokenCounts) since(earlier tokenCounts) agent.Usage {
	return agent.Usage{
		InputTokens: max(c.Input-earlier.Input, 0), CachedTokens: max(c.Cached-earlier.Cached, 0),
		OutputTokens: max(c.Output-earlier.Output, 0),
	}
}
