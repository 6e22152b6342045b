package engine

import (
	"math/rand/v2"
	"time"

	"github.com/openswarm/openswarm/internal/config"
	"github.com/openswarm/openswarm/pkg/ratelimit"
)

// Backoff returns how long to wait after the given number of failed attempts in a row.
func Backoff(cfg *config.Config, failures int) time.Duration {
	return ratelimit.Backoff(cfg.Autonomous.Backoff).Delay(failures, jitter())
}

// OutageBackoff returns how long to wait after the given number of failed tries at something that is down.
// It grows from initial to longest, and is never slower than [Backoff].
func OutageBackoff(cfg *config.Config, initial, longest time.Duration, failures int) time.Duration {
	configured := cfg.Autonomous.Backoff
	backoff := ratelimit.Backoff{Initial: min(initial, configured.Initial), Max: min(longest, configured.Max)}
	return backoff.Delay(failures, jitter())
}

func jitter() float64 { return rand.Float64() } //nolint:gosec // It only spreads retries out.
