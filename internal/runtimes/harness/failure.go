package harness

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/openswarm/openswarm/internal/proc"
	"github.com/openswarm/openswarm/pkg/agent"
)

// MaxComplaintBytes is how much of a program's standard error a failure quotes.
const MaxComplaintBytes = 2 << 10

// Program is an agent's program, as messages speak of it.
type Program struct {
	// Name is the product's name, and Package is the npm package that installs it.
	Name, Package string
}

// Broken is the failure of a program that starts but cannot do what it is asked.
func (p Program) Broken(stderr string) *agent.Failure {
	return Fail(agent.MissingProgram, "%s is broken or too old. %s\n%s", p.Name, p.InstallAdvice(), stderr)
}

// Unprepared is the failure of a call for which the state folder or the user's settings are not in order.
func (p Program) Unprepared(err error) *agent.Failure {
	return Fail(agent.MissingProgram, "%s cannot be set up for the call: %v. Correct or remove that file.", p.Name, err)
}

// CutOff is the failure of a call whose reply the model could not finish.
func (p Program) CutOff() *agent.Failure {
	return Fail(agent.FailedWork, "%s's reply was cut off at the model's token limit. If this recurs, split the task.",
		p.Name)
}

// AfterReply is the failure of a process that gave its result and then ended badly.
func (p Program) AfterReply(processErr error, stderr string) *agent.Failure {
	return Fail(agent.FailedWork, "%s failed after its reply: %v.\n%s", p.Name, processErr, stderr)
}

// InstallAdvice is a sentence.
func (p Program) InstallAdvice() string {
	return "Install or update it with `npm install -g " + p.Package + "`, and put it on OpenSwarm's PATH."
}

// WithoutResult explains a process that ended before it gave a result or named a
// cause. processErr is what [Site.Run] returned.
func (p Program) WithoutResult(processErr error, stderr string) *agent.Failure {
	if start, ok := errors.AsType[*proc.StartError](processErr); ok {
		return Fail(agent.MissingProgram, "%s cannot be started: %v. %s", p.Name, start.Cause, p.InstallAdvice())
	}
	if timeout, ok := errors.AsType[*proc.TimeoutError](processErr); ok {
		if timeout.Silent {
			return Fail(agent.FailedWork, "%s %v, and was stopped.", p.Name, timeout)
		}
		return Fail(agent.FailedWork, "%s %v. If the task needs longer, raise the role's timeoutMs.", p.Name, timeout)
	}
	// A shell gives 126 and 127 for what it cannot run, such as a launcher's missing target.
	if exit, ok := errors.AsType[*proc.ExitError](processErr); ok && (exit.Code == 126 || exit.Code == 127) {
		return p.Broken(stderr)
	}
	return Fail(agent.FailedWork, "%s ended without a result (%v).\n%s",
		p.Name, cmp.Or[error](processErr, &proc.ExitError{}), stderr)
}

// Fail returns a failure with a formatted message.
func Fail(kind agent.FailureKind, format string, args ...any) *agent.Failure {
	return &agent.Failure{Kind: kind, Message: strings.TrimSpace(fmt.Sprintf(format, args...))}
}
