package lesson

// Evidence is all that there is to learn from in one pull request. None of it is by a bot or by a person without
// write access, but for what CI has printed.
type Evidence struct {
	// Whole is the pull request itself as a source.
	Whole Source `json:"whole"`
	Items []Item `json:"items"`
}

// Item is a comment, an edit or a failed check.
type Item struct {
	Source Source `json:"source"`
	// Path is the file that a comment is on, and Code the lines there. Both may be empty.
	Path string `json:"path,omitempty"`
	Code string `json:"code,omitempty"`
	// Text is the comment, the edit's patch or the check's output.
	Text string `json:"text"`
}
