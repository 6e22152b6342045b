package engine

import (
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/store"
)

// RefusalError is a command that does not fit the state of things. Its text is for the person who gave it.
type RefusalError struct {
	Text string
}

func (e *RefusalError) Error() string { return e.Text }

// Refuse returns a [*RefusalError].
func Refuse(format string, args ...any) error {
	return &RefusalError{Text: fmt.Sprintf(format, args...)}
}

// UnknownTask returns the refusal for an id that names no task.
func UnknownTask(id string) error {
	return Refuse("there is no task %s; `tasks` lists them, and `why %[1]s` explains an issue that was passed over", id)
}

// DescribeStatus says where a task stands, for a refusal.
func DescribeStatus(t *store.Task) string {
	if canBeFollowedUp(t) {
		return fmt.Sprintf("%s has succeeded. `followup %[1]s \"…\"` goes on from its work.", t.ID)
	}
	return strings.TrimSpace(fmt.Sprintf("%s is %s. %s", t.ID, t.Status, t.Text))
}
