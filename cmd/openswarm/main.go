// Command openswarm is the command line of OpenSwarm.
package main

import (
	"os"

	"github.com/openswarm/openswarm/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
