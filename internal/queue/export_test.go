package queue

import (
	"time"
)

// NeverPoll leaves notifications as the only way in which the queue's consumer hears of a job.
func NeverPoll(q *Queue) { q.pollInterval = time.Hour }
