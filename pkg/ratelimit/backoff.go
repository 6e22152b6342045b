package ratelimit

import "time"

// jitterShare is how much of a delay the jitter can add.
const jitterShare = 0.2

// Backoff is a delay that doubles from Initial up to Max.
type Backoff struct {
	Initial, Max time.Duration
}

// Delay returns the wait after the given number of failures in a row, from 1.
// jitter is a random number in [0, 1), and lengthens the wait by up to a fifth.
// At Max it shortens it instead, so that waits stay spread out and within Max.
func (b Backoff) Delay(failures int, jitter float64) time.Duration {
	delay := min(b.Initial, b.Max)
	for ; failures > 1 && delay < b.Max; failures-- {
		delay += min(delay, b.Max-delay)
	}
	spread := time.Duration(float64(delay) * jitterShare * jitter)
	if delay == b.Max {
		return delay - spread
	}
	return delay + min(spread, b.Max-delay)
}
