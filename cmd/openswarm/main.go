// Command openswarm is the command line of OpenSwarm. Under the name swat, it is its MCP server.
package main

import (
	"os"
	"path/filepath"

	"github.com/openswarm/openswarm/internal/cli"
)

func main() {
	if filepath.Base(os.Args[0]) == cli.SWATName {
		os.Exit(cli.SWATMain(os.Args[1:]))
	}
	os.Exit(cli.Main(os.Args[1:]))
}
