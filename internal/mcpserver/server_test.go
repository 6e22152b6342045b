package mcpserver_test

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/internal/builtin"
	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/control"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/mcpserver"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/internal/store"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type server func(context.Context, io.ReadWriter, *control.Service) error

func forUser(ctx context.Context, conn io.ReadWriter, service *control.Service) error {
	return mcpserver.Serve(ctx, conn, conn, mcpserver.Options{
		Name: "openswarm", Version: "1", Reload: func() error { return nil },
		Control: func(context.Context) (*control.Service, error) { return service, nil },
	})
}

func forOperation(ctx context.Context, conn io.ReadWriter, service *control.Service) error {
	return mcpserver.ServeOperation(ctx, conn, service, "20260302-00000000")
}

// connect returns the SDK's own client, on a server with an empty database, one project and no daemon.
func connect(t *testing.T, serve server) *mcp.ClientSession {
	t.Helper()
	home := t.TempDir()
	db, err := store.Open(t.Context(), home, store.Options{})
	check(t, err)
	cfg := config.Location{Integrations: builtin.Integrations()}.WithoutFiles()
	cfg.Adapter, cfg.Projects = "claude", []config.Project{{Name: "app", Path: "/dev/app"}}
	service := control.New(db, engine.New(db, home, redact.New()), nil, home, cfg)

	clients, servers := net.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := serve(t.Context(), servers, service); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		_ = clients.Close()
		serving.Wait()
		_ = db.Close()
	})
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: clients, Writer: clients}, nil)
	check(t, err)
	return session
}

func toolsOf(t *testing.T, serve server) []string {
	t.Helper()
	listed, err := connect(t, serve).ListTools(t.Context(), nil)
	check(t, err)
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

func TestNoToolApprovesWorkAndAnOperationsAgentHasFour(t *testing.T) {
	t.Parallel()
	own := slices.DeleteFunc(toolsOf(t, forUser), func(name string) bool { return strings.HasPrefix(name, "swat_") })
	want := strings.Fields(`openswarm_limits openswarm_report openswarm_show openswarm_steer openswarm_task_add openswarm_tasks
		openswarm_workflow_run`)
	if !slices.Equal(own, want) {
		t.Errorf("beside SWAT's, a client has %q, want %q", own, want)
	}
	want = strings.Fields("swat_dispatch swat_notify swat_ops swat_squads")
	if got := toolsOf(t, forOperation); !slices.Equal(got, want) {
		t.Errorf("an operation's agent has %q, want %q", got, want)
	}
}

// The calls follow one another on one database.
func TestEachCallIsAnsweredInWordsThatAModelCanActOn(t *testing.T) {
	t.Parallel()
	session := connect(t, forUser)
	for _, c := range []struct{ tool, arguments, want string }{
		{"swat_approve", `{}`, `error: unknown tool "swat_approve"; there are: swat_ops`},
		{"swat_dispatch", `{}`, "error: brief is required"},
		{"swat_dispatch", `{"brief": " "}`, "error: brief is required"},
		{"swat_dispatch", `{"brief": 7}`, "error: brief must be of type string, not number"},
		{
			"swat_dispatch", `{"brief": "x", "team": "y"}`,
			`error: "team" is no parameter of this tool; it has [brief details project squad]`,
		},
		{"swat_dispatch", `{"brief": "Look <here>", "squad": "research"}`, `"brief": "Look <here>"`},
		{"swat_ops", `{"status": " Queued "}`, "Look <here>"},
		{"swat_ops", `{"since": "yesterday"}`, "which is no RFC 3339 time"},
		{"swat_squads", `{}`, `"name": "research"`},
		{"swat_cancel", `{"operation_id": "T9"}`, "error: cancel failed: "},

		{"openswarm_task_add", `{"title": "Fix it", "project": "app"}`, `"status": "awaiting_approval"`},
		{"openswarm_task_add", `{"title": "Fix it", "project": "other"}`, "error: add failed: "},
		{"openswarm_workflow_run", `{"workflow": "none", "task": "x", "project": "app"}`, "error: add failed: "},
		{"openswarm_tasks", `{"search": "fix"}`, `"title": "Fix it"`},
		{"openswarm_steer", `{"id": "T1", "text": "Use a table."}`, `"id": "T1"`},
		{"openswarm_show", `{"id": "T1"}`, "Steered by an MCP client: Use a table."},
		{"openswarm_report", `{"id": "T1"}`, "error: report failed: T1 has no report yet: it awaits approval"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: c.tool, Arguments: json.RawMessage(c.arguments),
		})
		check(t, err)
		got := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			got = "error: " + got
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s %s answered:\n%s\nwant %q in that", c.tool, c.arguments, got, c.want)
		}
	}
}
