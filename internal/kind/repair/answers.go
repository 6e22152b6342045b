package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/publisher"
)

// answer is a comment to post. thread is 0 for one in the pull request's conversation.
type answer struct {
	thread int64
	body   string
}

// answers replies to each comment on a line in its thread, and says the rest in one comment in the conversation.
func (m mended) answers() []answer {
	var deeds []string
	if m.commit != "" {
		deeds = append(deeds, "pushed "+m.commit)
	}
	if len(m.edited.parts) > 0 {
		deeds = append(deeds, m.edited.String())
	}
	lead := "**OpenSwarm** has " + cmp.Or(strings.Join(deeds, ", and "), "changed nothing") + "."
	var answers []answer
	var paragraphs []string
	if m.Summary != "" && (len(m.repair.Comments) == 0 || len(m.repair.Failures) > 0) {
		paragraphs = append(paragraphs, markdown.Quote(m.Summary))
	}
	for i, comment := range m.repair.Comments {
		reply := m.replyTo(i)
		earlier := slices.IndexFunc(answers, func(a answer) bool { return a.thread == comment.Thread })
		switch {
		case comment.Thread == 0:
			paragraphs = append(paragraphs, "On "+comment.URL+"\n\n"+reply)
		case earlier >= 0:
			answers[earlier].body += "\n\n" + reply
		default:
			answers = append(answers, answer{thread: comment.Thread, body: lead + "\n\n" + reply})
		}
	}
	paragraphs = append(paragraphs, m.warnings()...)
	if len(paragraphs) == 0 {
		return answers
	}
	return append(answers, answer{body: lead + "\n\n" + strings.Join(paragraphs, "\n\n")})
}

// replyTo returns the Worker's reply to the repair's comment with the given index, as a quotation.
func (m mended) replyTo(index int) string {
	var reply string
	if index < len(m.Replies) {
		reply = m.Replies[index]
	}
	return markdown.Quote(cmp.Or(reply, m.Summary, "The Worker gave no answer; see the commit."))
}

// warnings returns the edits that were refused, what the guards have noted,
// and each gate that an agent's commit has not been through.
func (m mended) warnings() (paragraphs []string) {
	for _, refusal := range m.edited.refusals {
		paragraphs = append(paragraphs, markdown.Quote("⚠️ "+refusal))
	}
	work := m.Admitted
	if m.commit == "" || m.byGitAlone {
		work.Checks = nil
	}
	return append(paragraphs, publisher.Warnings(work)...)
}
