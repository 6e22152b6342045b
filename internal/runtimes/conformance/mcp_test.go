//go:build agents

package conformance_test

import (
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// serveMCPFlag turns the test binary into an MCP server on its standard streams.
	serveMCPFlag = "--serve-mcp"
	// The tool "greet" repeats these, which shows that a server's settings arrived.
	greetingVariable, greetingHeader = "GREETING", "X-Greeting"
)

func TestMain(m *testing.M) {
	if !slices.Contains(os.Args, serveMCPFlag) {
		m.Run()
	} else if err := greeter(os.Getenv(greetingVariable)).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func greeter(greeting string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "greeter", Version: "1"}, nil)
	type nothing struct{}
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Says hello."}, func(context.Context, *mcp.CallToolRequest, nothing) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Hello " + greeting}}}, nil, nil
	})
	return server
}

// startMCPServer returns its URL.
func startMCPServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return greeter(r.Header.Get(greetingHeader)) }, nil))
	t.Cleanup(server.Close)
	return server.URL
}

func testBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
