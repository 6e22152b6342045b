// Package backend gets one reply from an agent: over HTTP, or from a runtime. An agent
// is sent its history with each request, so none has a memory that could be lost.
package backend

import (
	"context"

	"github.com/openswarm/openswarm/internal/chat/session"
	"github.com/openswarm/openswarm/internal/chat/team"
	"github.com/openswarm/openswarm/pkg/agent"
)

// Backend is the way to one agent.
type Backend interface {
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

// Meter holds the chat's calls to the daily budgets, and records what they use.
type Meter interface {
	// Charge makes a call for an agent, unless a budget is spent.
	Charge(ctx context.Context, member team.Agent, call Call) (agent.Result, error)
}

// Call asks a model. Its request has only the caps and OnUsage.
type Call func(ctx context.Context, req agent.Request) (agent.Result, error)
