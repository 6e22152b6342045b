package tracker

import "time"

// SetWatchInterval must be called before [Syncer.Watch].
func (s *Syncer) SetWatchInterval(every time.Duration) { s.watchEvery, s.listenEvery = every, every }

// AgeFullRead makes the last full read older.
func (s *Syncer) AgeFullRead(by time.Duration) { s.known.mark.fullAt = s.known.mark.fullAt.Add(-by) }
