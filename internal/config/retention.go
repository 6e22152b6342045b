package config

import "time"

// Retention says how many days after a task's end each thing that it leaves behind is removed.
type Retention struct {
	// WorktreeDays is for a task that was given up. The worktree of a task that succeeded is removed at once.
	WorktreeDays Count `yaml:"worktreeDays"`
	LogDays      Count `yaml:"logDays"`
	EventDays    Count `yaml:"eventDays"`
	// CacheMB bounds all caches of a data directory together.
	CacheMB Count `yaml:"cacheMb"`
}

// forEver is a number of days that a duration can still hold.
const forEver = 100_000

// Days converts a number of days to a duration.
func (c Count) Days() time.Duration { return time.Duration(min(c, forEver)) * 24 * time.Hour }

// LogJSON is the format of a log for programs.
const LogJSON = "json"

// Log configures the daemon's own log.
type Log struct {
	Format string `oneOf:"text json" yaml:"format"`
}
