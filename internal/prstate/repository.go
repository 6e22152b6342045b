package prstate

import "time"

// Repository is a repository on a code host that is a project's origin, or whose CI is watched.
type Repository struct {
	// Name is in lower case. It is owner/name, which a host may qualify, as in host:owner/name.
	Name string `json:"-"`
	// Path is empty if it is no project's origin.
	Path string `json:"path,omitempty"`
	// Branch is the default branch. It is empty, and so is CI, unless the config asks to watch its CI.
	Branch string `json:"branch,omitempty"`
	CI     CI     `json:"ci,omitzero"`
	// ReadAt is when the last survey of the repository began. Unread says why part of it could not be read.
	ReadAt time.Time `json:"readAt,omitzero"`
	Unread string    `json:"unread,omitempty"`
	// Landings are by the name of their branch.
	Landings map[string]Landing `json:"landings,omitempty"`
}

// SetLanding replaces the landing on a branch. A zero one removes it.
func (r *Repository) SetLanding(branch string, landing Landing) {
	if r.Landings == nil {
		r.Landings = map[string]Landing{}
	}
	r.Landings[branch] = landing
	if landing.Commit == "" {
		delete(r.Landings, branch)
	}
}
