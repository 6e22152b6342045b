// Package mcpserver is the face that speaks MCP: SWAT's tools and a few of our own for
// a user's client, and a narrow choice of them for the agent of an operation.
package mcpserver

import (
	"context"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/internal/control"
)

const (
	// client names whoever gives an order, for the record.
	client = "an MCP client"

	instructions = "OpenSwarm runs work in the background. To have something looked into, " +
		"call swat_dispatch and carry on: " +
		"the user is notified when it ends. swat_ops says how it stands, and openswarm_report returns its report. " +
		"To have a repository changed, call openswarm_task_add, which waits for the user's approval."
)

// Options are the options of [Serve].
type Options struct {
	Name, Version string
	// Runtime and Notify apply to each operation that is dispatched. If one is empty, the config's value applies.
	Runtime, Notify string
	// Control waits until the database is open, which the protocol need not.
	Control func(context.Context) (*control.Service, error)
	// Reload has the config read again.
	Reload func() error
	// Send sends a notification now. operationID may be empty.
	Send func(ctx context.Context, operationID, message string) error
}

// Serve answers a user's client until in or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	t := newToolbox(opts, instructions)
	t.addListingTools()
	t.addOperationTools()
	t.addSquadTools()
	t.addScheduleTools()
	t.addTaskTools()
	return t.serve(ctx, in, out)
}

// ServeOperation answers the agent of a running operation, which may only notify, list and hand off.
func ServeOperation(ctx context.Context, conn io.ReadWriter, service *control.Service, id string) error {
	t := newToolbox(Options{
		Name: "swat", Version: "1", Control: func(context.Context) (*control.Service, error) { return service, nil },
	}, "")
	t.addListingTools()
	t.addDebriefTools(id)
	return t.serve(ctx, conn, conn)
}

func (t *toolbox) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	err := t.server.Run(ctx, newLines(in, out))
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) {
		return nil //nolint:nilerr // These are how a session ends.
	}
	return err
}
