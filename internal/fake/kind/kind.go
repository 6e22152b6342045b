// Package kind has a kind of task for tests that need a real node, and a flow of their own on it.
package kind

import (
	"context"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/internal/engine"
	"github.com/openswarm/openswarm/internal/engine/executor"
	"github.com/openswarm/openswarm/internal/publisher"
	"github.com/openswarm/openswarm/internal/repowork"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Follow has every task under cfg done as new work in its repository, by the flow that steps returns.
func Follow(cfg *config.Config, steps func() flow.Flow) {
	//nolint:unparam // repowork.NewRun takes this signature.
	describe := func(_ context.Context, stage *repowork.Stage) (repowork.Work, error) {
		return repowork.Work{Flow: steps, Publish: publisher.NewWork(stage)}, nil
	}
	kind := executor.Kind{
		Kind:   engine.Kind{Name: "test", Handles: func(*store.Task) bool { return true }},
		NewRun: func() executor.Run { return repowork.NewRun(describe) },
	}
	cfg.Integrations = append([]config.Integration{kind}, cfg.Integrations...)
}
