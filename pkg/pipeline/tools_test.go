package pipeline_test

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
	"github.com/openswarm/openswarm/pkg/task"
)

// A tree here is a list of file names. These names have a meaning.
const (
	base = "base"
	// unlinted fails the checks, and broken the tests. With redOnBase, the base fails them too.
	unlinted, broken, redOnBase = "unlinted.go", "broken.go", "red-on-base.go"
	// The guards refuse secret, and hold protected for a person.
	secret, protected = "secret.pem", "ci.yml"
	// provingTest fails without the fix, and hollowTest passes.
	provingTest, hollowTest = "proving_test.go", "hollow_test.go"
	fix                     = "fix.go"
)

// turn is one call to an agent.
type turn struct {
	// leaves is the tree after the call, unless it is empty.
	leaves, says string
	fails        agent.FailureKind
}

// scriptedTools stand in for the engine's tools, with no git and no process.
type scriptedTools struct {
	// turns are each role's, in order. The last one repeats.
	turns map[string][]turn

	tree      string
	consented bool
	calls     []flow.AgentCall
	published flow.Publication
}

func (m *scriptedTools) callAgent(_ context.Context, call flow.AgentCall) (agent.Result, error) {
	m.calls = append(m.calls, call)
	turns := m.turns[call.Role]
	next := turns[0]
	if len(turns) > 1 {
		m.turns[call.Role] = turns[1:]
	}
	m.tree = cmp.Or(next.leaves, m.tree)
	if next.fails != "" {
		return agent.Result{}, &agent.Failure{Kind: next.fails, Message: string(next.fails)}
	}
	return agent.Result{Text: next.says}, nil
}

func has(tree, file string) bool { return slices.Contains(strings.Fields(tree), file) }

// gateFailing returns a gate that fails a tree with any of files.
func gateFailing(files ...string) func(context.Context, string) (flow.GateResult, error) {
	return func(_ context.Context, tree string) (flow.GateResult, error) {
		var result flow.GateResult
		if slices.ContainsFunc(files, func(file string) bool { return has(tree, file) }) {
			result.Failure = flow.GateFailure{Headline: "it is red", Detail: "the output for " + tree}
		}
		if !result.Passed() && has(tree, redOnBase) {
			result.Failure.RedBase = "the base's output"
		}
		result.Lines = []task.Check{{Gate: flow.GateTests, Passed: result.Passed(), Detail: "it ran"}}
		return result, nil
	}
}

func (m *scriptedTools) guard(_ context.Context, tree string) (flow.Findings, error) {
	var findings flow.Findings
	for file := range strings.FieldsSeq(tree) {
		switch {
		case file == secret:
			findings.Refused = []flow.Finding{{Path: file, Text: "holds a key"}}
		case file == protected && !m.consented:
			findings.Hold = task.Reason{Code: task.ReasonProtectedPath}
		case strings.HasSuffix(file, "_test.go"):
			findings.TestFiles, findings.NewTests = []string{file}, []string{"TestFix"}
		}
	}
	return findings, nil
}

func diff(_ context.Context, from, to string) (flow.Diff, error) {
	added := slices.DeleteFunc(strings.Fields(to), func(file string) bool { return has(from, file) })
	return flow.Diff{Paths: added, Patch: strings.Join(added, "\n")}, nil
}

func runTests(_ context.Context, tree string, _ []string) (flow.CommandResult, error) {
	if has(tree, provingTest) && !has(tree, fix) {
		return flow.CommandResult{Failure: "exit status 1", ExitStatus: 1, Output: "--- FAIL: TestFix (0.00s)"}, nil
	}
	return flow.CommandResult{}, nil
}

func (m *scriptedTools) tools() flow.Tools {
	return flow.Tools{
		CallAgent: m.callAgent, Guard: m.guard, Diff: diff, RunTests: runTests,
		CheckGate: gateFailing(unlinted), TestGate: gateFailing(broken, redOnBase),

		SetUp:       func(context.Context) error { return nil },
		Format:      func(context.Context) ([]task.Check, error) { return nil, nil },
		LeftOut:     func(context.Context) (flow.LeftOut, error) { return flow.LeftOut{}, nil },
		Impact:      func(context.Context) flow.Impact { return flow.Impact{} },
		Reach:       func(context.Context, []string) flow.Impact { return flow.Impact{} },
		Related:     func(context.Context) []flow.RelatedWork { return nil },
		Snapshot:    func(context.Context) (string, error) { return m.tree, nil },
		Conventions: func(context.Context) (flow.Conventions, error) { return flow.Conventions{}, nil },
		Graft: func(_ context.Context, _ string, paths []string) (string, error) {
			return strings.Join(paths, " "), nil
		},
		Restore: func(_ context.Context, tree string) error {
			m.tree = tree
			return nil
		},
		InCleanCheckout: func(_ context.Context, _ flow.CleanCheckout, use func() error) (flow.CommandResult, error) {
			return flow.CommandResult{}, use()
		},
		Publish: func(_ context.Context, p flow.Publication) error {
			m.published = p
			return nil
		},
	}
}
