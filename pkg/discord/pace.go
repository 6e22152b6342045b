package discord

import (
	"math/rand/v2"
	"time"

	"github.com/openswarm/openswarm/pkg/ratelimit"
)

const (
	// Discord resets the token of a bot that opens over 1,000 sessions in a day.
	// These allow fewer than 500.
	identifyBurst    = 10
	identifyInterval = 3 * time.Minute
)

// retryDelay returns the wait after the given number of failures in a row, from 1.
func retryDelay(failures int) time.Duration {
	return ratelimit.Backoff{Initial: 250 * time.Millisecond, Max: time.Minute}.Delay(failures, jitter())
}

func jitter() float64 { return rand.Float64() } //nolint:gosec // It only spreads retries and heartbeats out.

// identifyQuota rations new sessions. The zero value is a full allowance.
type identifyQuota struct {
	// fullAt is when the allowance will be whole again.
	fullAt time.Time
}

func (q *identifyQuota) spend(now time.Time) {
	q.fullAt = now.Add(max(q.fullAt.Sub(now), 0) + identifyInterval)
}

// wait returns how long it is until a session may be opened.
func (q *identifyQuota) wait(now time.Time) time.Duration {
	return max(q.fullAt.Sub(now.Add((identifyBurst-1)*identifyInterval)), 0)
}
