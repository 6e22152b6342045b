package mcpserver

import (
	"context"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/openswarm/openswarm/internal/config"
)

const (
	// rootsTimeout bounds the wait for a client that has roots but does not list them.
	rootsTimeout = 3 * time.Second
	// From protocolWithInputs on, a server sends no requests. It answers a call with the inputs that it needs.
	protocolWithInputs = "2026-07-28"
	rootsInput         = "roots"
)

// projectParams are parameters whose project defaults to the one in which the client works.
type projectParams interface {
	setClientDir(dir string)
}

// clientPlace implements [projectParams] for the parameters that embed it.
type clientPlace struct {
	clientDir string
}

func (p *clientPlace) setClientDir(dir string) { p.clientDir = dir }

// locateClient returns the folder in which the client works. If the client must first be asked for its roots,
// it returns the result that does so, and the client then repeats its call.
//
//nolint:staticcheck // Roots are deprecated, but they are how an editor that starts the server elsewhere names its project.
func locateClient(ctx context.Context, request *mcp.CallToolRequest) (dir string, ask *mcp.CallToolResult) {
	var listed *mcp.ListRootsResult
	capabilities := request.ClientCapabilities()
	switch {
	case capabilities == nil || capabilities.RootsV2 == nil:
	case request.ProtocolVersion() < protocolWithInputs:
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		listed, _ = request.Session.ListRoots(ctx, nil) // without an answer, the working directory counts
	case request.Params.InputResponses == nil:
		return "", &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsInput: &mcp.ListRootsParams{}}}
	default:
		listed, _ = request.Params.InputResponses[rootsInput].(*mcp.ListRootsResult)
	}
	var roots []string
	if listed != nil {
		for _, root := range listed.Roots {
			roots = append(roots, pathOf(root))
		}
	}
	return chooseDir(roots), nil
}

// pathOf returns the folder of a root, or "" if it is none on this machine.
//
//nolint:staticcheck // As above.
func pathOf(root *mcp.Root) string {
	if root == nil {
		return ""
	}
	address, err := url.Parse(root.URI)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	return address.Path
}

// chooseDir returns the working directory if one of the roots is in its repository, or if none is in any.
// Otherwise it returns the first root that is in a repository.
func chooseDir(roots []string) string {
	workingDir, _ := os.Getwd() // if it has been deleted, the client is in no project
	current, _ := config.RepositoryAround(workingDir)
	var repositories []string
	for _, root := range roots {
		if repository, err := config.RepositoryAround(root); err == nil && root != "" {
			repositories = append(repositories, repository)
		}
	}
	if len(repositories) == 0 || slices.Contains(repositories, current) {
		return workingDir
	}
	return repositories[0]
}
