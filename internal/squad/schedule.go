package squad

import "time"

// Schedule makes an operation whenever its cron expression fires. Its JSON form is SWAT's.
type Schedule struct {
	// Type is set only under the names of SWAT's later generation.
	Type      string    `json:"type,omitempty"`
	ID        string    `json:"id"`
	Brief     string    `json:"brief"`
	Details   string    `json:"details,omitempty"`
	Squad     string    `json:"squad,omitempty"`
	Project   string    `json:"project,omitempty"`
	Cron      string    `json:"cron"`
	Timezone  string    `json:"timezone"`
	Enabled   bool      `json:"enabled"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	LastRun   time.Time `json:"last_run,omitzero"`
	NextRun   time.Time `json:"next_run,omitzero"`
}

// Recurring is the only Type of a [Schedule].
const Recurring = "recurring"
