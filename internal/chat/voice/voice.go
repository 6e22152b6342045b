// Package voice gets one reply from an agent: over HTTP, or from a runtime. An agent
// is sent its history with each request, so none has a memory that could be lost.
package voice

import (
	"context"

	"github.com/openswarm/openswarm/internal/chat/session"
)

// Voice is the way to one agent.
type Voice interface {
	// Prepare starts what the agent needs, if that is not running. It may take minutes.
	Prepare(ctx context.Context) error
	// Reply answers the last of messages. An error means that there is no reply,
	// whatever progress has been told, and says what to do about it.
	Reply(ctx context.Context, messages []session.Message, progress Progress) (string, error)
}

// Progress hears of a reply while it is made.
type Progress interface {
	Wrote(piece string)
	Used(tool string)
}
