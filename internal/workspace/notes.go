package workspace

// The notes that a worktree keeps in our git directory.
const (
	scratchNote   = "scratch.json"
	leftoversNote = "leftovers.json"
	baseNote      = "base.json"
	identityNote  = "identity.json"
)
