package tracker

import "time"

// SetWatchInterval must be called before [Syncer.Watch].
func (s *Syncer) SetWatchInterval(every time.Duration) { s.watchEvery, s.listenEvery = every, every }
