// Package squads installs squads, and dispatches and schedules their operations.
package squads

import "github.com/openswarm/openswarm/internal/control"

// Service answers this package's requests for one data directory.
type Service struct {
	core *control.Service
}

// For returns the service that works through core.
func For(core *control.Service) Service { return Service{core: core} }
