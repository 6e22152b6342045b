package engine

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
	"github.com/openswarm/openswarm/pkg/task"
)

// RefusalError is a command that does not fit the state of things. It is for the person who gave the command.
type RefusalError struct {
	Text string
	// Actions are what the person can do instead.
	Actions []task.Action
}

func (e *RefusalError) Error() string { return task.WithAdvice(e.Text, e.Actions) }

// Refuse returns a [*RefusalError].
func Refuse(format string, args ...any) error {
	return &RefusalError{Text: fmt.Sprintf(format, args...)}
}

// RefuseWith returns a [*RefusalError] that offers an action.
func RefuseWith(instead task.Action, format string, args ...any) error {
	return &RefusalError{Text: fmt.Sprintf(format, args...), Actions: []task.Action{instead}}
}

// RefuseAsItStands returns a [*RefusalError] that goes on from lead to where t stands, and offers the actions that fit.
func RefuseAsItStands(lead string, t *store.Task) error {
	refusal := &RefusalError{Text: lead + ": " + DescribeStatus(t), Actions: t.Actions}
	if canBeFollowedUp(t) && !t.IsReplay() {
		refusal.Actions = []task.Action{task.FollowUp.To("go on from its work", t.ID).WithText()}
	}
	return refusal
}

func refuseForReplay(t *store.Task) error {
	return Refuse("%s is a replay, which measures its agents and so takes no help. "+
		"The same `openswarm eval run` makes again those that were not judged.", t.ID)
}

// UnknownTask returns the refusal for an id that names no task.
func UnknownTask(id string) error {
	return Refuse("there is no task %s; `tasks` lists them, and `why %[1]s` explains an issue that was passed over", id)
}

// DescribeStatus says where a task stands.
func DescribeStatus(t *store.Task) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s. %s", t.ID, t.Status.Predicate(), t.Text))
}
