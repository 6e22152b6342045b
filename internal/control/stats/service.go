// Package stats sums up what became of the pull requests that OpenSwarm opened.
package stats

import "github.com/openswarm/openswarm/internal/control"

// Service answers this package's requests for one data directory.
type Service struct {
	core *control.Service
}

// For returns the service that works through core.
func For(core *control.Service) Service { return Service{core: core} }
