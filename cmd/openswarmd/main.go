// Command openswarmd is the OpenSwarm daemon alone, for a service manager.
package main

import (
	"os"

	"github.com/openswarm/openswarm/internal/cli"
)

func main() { os.Exit(cli.DaemonMain(os.Args[1:])) }
