package tracker

import "time"

// SetWatchInterval must be called before [Tracker.Watch].
func (t *Tracker) SetWatchInterval(every time.Duration) { t.watchEvery = every }
