package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// answer is a comment to post.
type answer struct {
	thread int64
	body   string
}

// comments answers each comment on a line in its thread, and says the rest in the conversation.
func (m mended) comments(repair store.Repair) []answer {
	lead := "**OpenSwarm** has changed nothing."
	if m.commit != "" {
		lead = "**OpenSwarm** has pushed " + m.commit + "."
	}
	var inThreads []answer
	var parts []string
	for i, comment := range repair.Comments {
		reply := m.Summary
		if i < len(m.Replies) {
			reply = cmp.Or(m.Replies[i], reply)
		}
		reply = markdown.Quote(cmp.Or(reply, "The Worker gave no answer; see the commit."))
		switch at := slices.IndexFunc(inThreads, func(a answer) bool { return a.thread == comment.Thread }); {
		case comment.Thread == 0:
			parts = append(parts, "On "+comment.URL+"\n\n"+reply)
		case at >= 0:
			inThreads[at].body += "\n\n" + reply
		default:
			inThreads = append(inThreads, answer{thread: comment.Thread, body: lead + "\n\n" + reply})
		}
	}

	if m.Summary != "" && (len(repair.Comments) == 0 || len(repair.Failures) > 0) {
		parts = slices.Insert(parts, 0, markdown.Quote(m.Summary))
	}
	if len(m.noted) > 0 {
		parts = append(parts, "Look closely:\n\n"+markdown.Verbatim(listFindings(m.noted)))
	}
	for _, check := range m.Checks {
		if byAgent := repair.Merge == nil || m.Summary != "" || len(repair.Merge.Conflicts) > 0; m.commit != "" && byAgent && !check.Passed {
			parts = append(parts, markdown.Quote("⚠️ "+describeChecks([]task.Check{check})))
		}
	}
	if len(parts) == 0 {
		return inThreads
	}
	return append(inThreads, answer{body: lead + "\n\n" + strings.Join(parts, "\n\n")})
}
