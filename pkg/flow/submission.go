package flow

// Submission is work that a person has finished by hand.
type Submission struct {
	// Commit is the tip of the person's branch.
	Commit string `json:"commit"`
	// Subjects are the first lines of the person's own commits, oldest first.
	Subjects []string `json:"subjects,omitempty"`
	// Description, if set, replaces the Worker's account of the change.
	Description string `json:"description,omitempty"`
}
