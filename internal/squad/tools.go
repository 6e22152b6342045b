package squad

import (
	"context"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Tools are what a stage of an operation gets from the engine. Of the [flow.Tools] it
// may use only CallAgent, since an operation has a folder but no repository.
type Tools struct {
	// Operation is as of the start of the stage.
	Operation Operation
	Library   Library
	Dir       string
	// OwnServer is how the agent reaches OpenSwarm, for as long as Operate runs.
	OwnServer Server

	// Earlier returns up to limit of a squad's completed operations that this one may refer to, the latest first.
	Earlier func(ctx context.Context, squad string, limit int) ([]Operation, error)
	// Operate calls the squad's agent, which gets what the config grants the squad, and a copy of the
	// operation's project. The folder's own hooks and servers run.
	Operate func(ctx context.Context, call flow.AgentCall, servers Servers) (agent.Result, error)

	// What these two are given is stored with the stage's outcome.
	Assign   func(squad string, references []Reference)
	Complete func(summary, report string)
}

// Servers are the MCP servers of a call.
type Servers struct {
	All []Server
	// InFolder says that the runtime finds them in the operation's folder. Otherwise it must be handed them.
	InFolder bool
}
