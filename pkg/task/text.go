package task

import (
	"fmt"
	"slices"
	"strings"
)

// Text is what a task asks for. An approval is void once its title, body, comments or attachments change.
type Text struct {
	Title    string    `json:"title"`
	Body     string    `json:"body"`
	Comments []Comment `json:"comments,omitempty"`
	// Attachments may be more than [MaxAttachments]. The agents then get the first ones.
	Attachments []Attachment `json:"attachments,omitempty"`

	// Background and Outsiders stay as they were when approval was asked for, so a change to them voids nothing.
	Background Background `json:"background,omitzero"`
	Outsiders  Outsiders  `json:"outsiders,omitzero"`
}

// Comment is a person's remark on a task at its source.
type Comment struct {
	Author string `json:"author"`
	Body   string `json:"body"`
	// Key is its id at the source.
	Key string `json:"key,omitempty"`
}

// Background is what a tracker has around an issue.
type Background struct {
	Parent Relative `json:"parent,omitzero"`
	// Blockers are the issues that were to be done first.
	Blockers []Relative `json:"blockers,omitempty"`
	Links    []Link     `json:"links,omitempty"`
	Labels   []string   `json:"labels,omitempty"`
}

// Relative is another issue. A parent has a Body and Attachments, and a blocker has a State.
type Relative struct {
	Identifier  string       `json:"identifier"`
	Title       string       `json:"title"`
	Body        string       `json:"body,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	State       string       `json:"state,omitempty"`
}

// Link is a page at another service.
type Link struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// Outsiders is what people from outside the team have added to an issue.
type Outsiders struct {
	Comments    []Comment    `json:"comments,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Approved says that a person has approved the task with these shown. Until then no agent gets them.
	Approved bool `json:"approved,omitempty"`
}

// CommentsForAgents returns the comments that agents may read.
func (t Text) CommentsForAgents() []Comment {
	if !t.Outsiders.Approved {
		return t.Comments
	}
	return t.AllComments()
}

// AllComments returns the comments that a person is shown. An outsider's has that in its author's name.
func (t Text) AllComments() []Comment {
	all := slices.Clone(t.Comments)
	for _, comment := range t.Outsiders.Comments {
		comment.Author += " (outside the team)"
		all = append(all, comment)
	}
	return all
}

// FilesForAgents returns the attachments that agents may have, the task's own first.
func (t Text) FilesForAgents() []Attachment {
	if !t.Outsiders.Approved {
		t.Outsiders = Outsiders{}
	}
	return t.AllFiles()
}

// AllFiles returns the attachments that a person is shown.
func (t Text) AllFiles() []Attachment {
	return slices.Concat(t.Attachments, t.Outsiders.Attachments, t.Background.Parent.Attachments)
}

// Parts returns a paragraph for each thing that the background has. They hold outside text.
func (b Background) Parts() []string {
	var parts []string
	if parent := b.Parent; parent.Identifier != "" {
		parts = append(parts, strings.TrimSpace(
			fmt.Sprintf("It is a sub-issue of %s: %s\n\n%s", parent.Identifier, parent.Title, parent.Body)))
	}
	for _, blocker := range b.Blockers {
		parts = append(parts, fmt.Sprintf("It comes after %s, which is %s: %s", blocker.Identifier, blocker.State, blocker.Title))
	}
	for _, link := range b.Links {
		parts = append(parts, fmt.Sprintf("Link: %s <%s>", link.Title, link.URL))
	}
	if len(b.Labels) > 0 {
		parts = append(parts, "Labels: "+strings.Join(b.Labels, ", "))
	}
	return parts
}

// MaxTextBytes bounds the title, body and comments of a task together.
const MaxTextBytes = 1 << 20

// CheckSize returns an error for text over [MaxTextBytes].
func (t Text) CheckSize() error {
	size := len(t.Title) + len(t.Body)
	for _, comment := range t.Comments {
		size += len(comment.Body)
	}
	if size > MaxTextBytes {
		return fmt.Errorf("the task's text is over the limit of %d MiB; "+
			"shorten it, or put the detail in a file of the repository", MaxTextBytes>>20)
	}
	return nil
}
