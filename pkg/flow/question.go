package flow

import (
	"strings"

	"github.com/openswarm/openswarm/pkg/task"
)

// maxContextBytes bounds the reply that is shown with a question.
const maxContextBytes = 32 << 10

// Question returns the reason of a task whose agent has asked something. reply is the rest of what the agent has said,
// without which a question such as "Which of these?" means nothing.
func Question(asker, question, reply string) task.Reason {
	reason := task.Reasonf(task.ReasonQuestion, "%s asks: %s", asker, question)
	reply = strings.TrimSpace(reply)
	if excess := len(reply) - maxContextBytes; excess > 0 { // what comes last is nearest to the question
		reply = "…" + strings.ToValidUTF8(reply[excess:], "")
	}
	if reply != "" {
		reason.Text += "\n\nIt said before that:\n\n" + reply
	}
	return reason
}
