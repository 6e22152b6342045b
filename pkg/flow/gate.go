package flow

import (
	"context"
	"slices"

	"github.com/openswarm/openswarm/pkg/task"
)

// The gates that the engine may require. Their names are stored.
const (
	GateReview       = "review"
	GateVerification = "verification"
	GateChecks       = "checks"
	GateTests        = "tests"
	// No tree is recorded as having passed these two.
	GateGuards = "guards"
	GateProof  = "proof"
)

// Gate records that a tree has passed a check.
type Gate struct {
	Name, Tree string
	// Judge is the command or model that passed the tree. If it is empty, the engine fills in the stage's last judge.
	Judge string
}

// Tests say how a run's work is checked and tested. None of their text has a secret.
type Tests struct {
	// Command runs every suite, and Checks every check. Each is empty if there is no such gate.
	Command, Checks string
	// Off says that the Tester is turned off.
	Off bool
	// Recipe stands for all commands of the project. No result of one recipe says anything of another.
	Recipe string
	// Failing says what is known to fail on the base, and Flaky names tests that fail only now and then.
	Failing, Flaky string
}

// WhyNot returns "" if the tests are a gate, and else what reports say in place of a result.
func (t Tests) WhyNot() string {
	switch {
	case t.Off:
		return "not tested (the Tester is off)"
	case t.Command == "":
		return "not tested (the project has no test command)"
	}
	return ""
}

// GateResult is how a tree has fared at the checks or the tests.
// It has passed if there is neither a Failure nor a Hold.
type GateResult struct {
	Failure GateFailure
	// Hold has a Code if the tree passes only by its own edits to how the tests are run. Treat it like [Findings.Hold].
	Hold task.Reason
	// Lines are what reports say of the result.
	Lines []task.Check
}

// Passed reports whether the tree may go on.
func (r GateResult) Passed() bool { return r.Failure.Headline == "" && r.Hold.Code == "" }

// GateFailure is why a tree has not passed.
type GateFailure struct {
	// Headline names the commands that failed, and Detail has the failed tests or the output.
	Headline, Detail string
	// RedBase says which of those commands also fail on the base, and how.
	RedBase string
}

// CleanCheckout asks for a checkout of Tree that no agent has written, with a /tmp, a home and caches of its own.
type CleanCheckout struct {
	Tree string
	// SetUp gives the checkout the files of the project's copy, and runs the project's setup and teardown there.
	SetUp bool
	// ForAgent gives the checkout the base's instructions for agents, in place of the instructions in Tree.
	ForAgent bool
	// KeepEdits applies the changes made in the checkout to Tree, and makes the result the worktree's files.
	KeepEdits bool
}

// JoinLines returns the lines of several gates. A line that they share appears only once.
func JoinLines(gates ...[]task.Check) (all []task.Check) {
	for _, line := range slices.Concat(gates...) {
		if !slices.Contains(all, line) {
			all = append(all, line)
		}
	}
	return all
}

// CommandGates is how a tree has fared at the checks and then the tests. A gate that is off has passed.
type CommandGates struct {
	// Tests is zero unless Checks has passed.
	Checks, Tests GateResult
}

// PassCommandGates puts a tree through the checks and, if it passes those, through the tests.
func (r Run) PassCommandGates(ctx context.Context, tree string) (gates CommandGates, err error) {
	if r.Tests.Checks != "" {
		gates.Checks, err = r.CheckGate(ctx, tree)
	}
	if err == nil && gates.Checks.Passed() && r.Tests.Command != "" {
		gates.Tests, err = r.TestGate(ctx, tree)
	}
	return gates, err
}
