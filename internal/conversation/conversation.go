// Package conversation has the rules for what people say on a task's issue: which comments are the task's text, which
// answer or steer it, and which wait for approval. It reads and changes nothing else.
//
// Each comment is at most one of these: part of the text, heard, dropped or held. Any other is fresh.
package conversation

import (
	"slices"
	"strings"
	"time"

	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

const (
	// MaxTurns is how often the comments on an issue may send one run back to its Worker.
	MaxTurns = 3
	// maxRemarkBytes bounds a comment that answers or steers.
	maxRemarkBytes = 64 << 10
)

// State is what a task keeps of the conversation on its issue.
type State struct {
	// Heard has the keys of the comments that have answered or steered.
	Heard []string `json:"heard,omitempty"`
	// Dropped has the keys of the comments that the task leaves aside: those that were rejected or came from a bot after
	// its approval, and those that an earlier task had.
	Dropped []string `json:"dropped,omitempty"`
	// Doubtful has the keys of the comments that came after the task had started, and need approval. They never become
	// part of its text. Held are those for which approval has been asked. None joins them, so that an approval covers
	// only what was shown.
	Doubtful []string        `json:"doubtful,omitempty"`
	Held     []runner.Remark `json:"held,omitempty"`

	// AskedAt is when the task last stopped for a person. No earlier comment is an answer.
	AskedAt time.Time `json:"askedAt,omitzero"`
	Turns   Turns     `json:"turns,omitzero"`
	// HandOverAt is the time of the latest hand-over that has had its effect.
	HandOverAt time.Time `json:"handOverAt,omitzero"`

	// IssueKey is set once the issue has been sent back, and has passed to another task.
	IssueKey string `json:"issueKey,omitempty"`
}

// Text returns what an issue asks of the task: the issue's own text, and the comments that came in no other way.
func (s *State) Text(issue *runner.Candidate) task.Text {
	text := issue.Text
	text.Comments, text.Attachments = slices.Clone(text.Comments), slices.Clone(text.Attachments)
	for _, remark := range issue.Remarks {
		isHeard := slices.Contains(s.Heard, remark.Key)
		if slices.Contains(s.Dropped, remark.Key) || (slices.Contains(s.Doubtful, remark.Key) && !isHeard) {
			continue
		}
		text.Attachments = append(text.Attachments, remark.Files...)
		if !isHeard {
			text.Comments = append(text.Comments, remark.Comment)
		}
	}
	return text
}

// ForgetDoubts lets the comments that still need approval become part of the text, which is then approved as a whole.
func (s *State) ForgetDoubts() { s.Doubtful, s.Held = nil, nil }

// Fresh returns the remarks that the task knows nothing of. text is the task's, as it is stored.
func (s *State) Fresh(remarks []runner.Remark, text task.Text) []runner.Remark {
	return slices.DeleteFunc(slices.Clone(remarks), func(remark runner.Remark) bool {
		isSame := func(comment task.Comment) bool {
			return comment.Key == remark.Key || (comment.Key == "" && comment.Body == remark.Body) // stored without its key
		}
		isHeld := slices.ContainsFunc(s.Held, func(held runner.Remark) bool { return held.Key == remark.Key })
		return isHeld || slices.Contains(s.Heard, remark.Key) || slices.Contains(s.Dropped, remark.Key) ||
			slices.ContainsFunc(text.Comments, isSame)
	})
}

// Keys returns the key of each remark.
func Keys(remarks []runner.Remark) []string {
	keys := make([]string, len(remarks))
	for i, remark := range remarks {
		keys[i] = remark.Key
	}
	return keys
}

// Authors names the authors of the remarks, each once.
func Authors(remarks []runner.Remark) string {
	var authors []string
	for _, remark := range remarks {
		if !slices.Contains(authors, remark.Author) {
			authors = append(authors, remark.Author)
		}
	}
	return strings.Join(authors, ", ")
}

// Words returns the remarks as one text, each under its author's name and with the names of its files.
func Words(remarks []runner.Remark) string {
	parts := make([]string, len(remarks))
	for i, remark := range remarks {
		parts[i] = remark.Author + " wrote on the issue:\n" + flow.Clip(strings.TrimSpace(remark.Body), maxRemarkBytes)
		for _, file := range remark.Files {
			parts[i] += "\nAttachment: " + file.String()
		}
	}
	return strings.Join(parts, "\n\n")
}

// IsAnsweredByComment reports whether a comment lets a task go on that has stopped for the given reason.
// For any other reason, going on grants something, or depends on more than words.
func IsAnsweredByComment(code task.ReasonCode) bool {
	return slices.Contains([]task.ReasonCode{
		task.ReasonQuestion, task.ReasonDisagreement, task.ReasonNoChangeNeeded, task.ReasonDuplicate,
	}, code)
}

// IsAnswer reports whether any of the remarks was written after a question was asked.
func IsAnswer(remarks []runner.Remark, askedAt time.Time) bool {
	askedAt = askedAt.Truncate(time.Second) // some trackers keep no fractions
	return slices.ContainsFunc(remarks, func(remark runner.Remark) bool { return !remark.At.Before(askedAt) })
}

// Turns counts how often comments have sent a run back to its Worker.
type Turns struct {
	Run   int64 `json:"run"`
	Count int   `json:"count"`
	// Stage identifies the stage during which the last turn was given. The next stage takes up all that came in it.
	Stage int64 `json:"stage"`
	// Refused says that people have been told that the run has no more turns.
	Refused bool `json:"refused,omitempty"`
}

// Take counts a turn for comments that arrive during a stage of a run, unless they share one with earlier comments.
// It reports false if the run has had all of its turns.
func (t *Turns) Take(run, stage int64) bool {
	if t.Run != run {
		*t = Turns{Run: run}
	}
	if t.Count > 0 && t.Stage == stage {
		return true
	}
	if t.Count == MaxTurns {
		return false
	}
	t.Count, t.Stage = t.Count+1, stage
	return true
}
