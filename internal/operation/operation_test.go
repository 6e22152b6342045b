package operation_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	fakerepo "github.com/openswarm/openswarm/internal/fake/repo"
	"github.com/openswarm/openswarm/internal/operation"
	"github.com/openswarm/openswarm/internal/squad"
	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/flow"
)

// turn is one call to the classifier or the squad's agent.
type turn struct {
	says   string
	writes fakerepo.Files
	fails  agent.FailureKind
}

func chooses(name string) turn {
	return turn{says: fmt.Sprintf(`{"squad": %q, "references": [], "reason": "It fits."}`, name)}
}

// claims is a turn that sets the status, and writes a report unless that is empty.
func claims(status, report string) turn {
	files := fakerepo.Files{squad.OperationFile: "---\nstatus: " + status + "\nsummary: It is 42.\n---\n"}
	if report != "" {
		files[squad.ReportFile] = report
	}
	return turn{writes: files}
}

var completes = claims("completed", "<h1>42</h1>")

// play drives an operation on the shipped squads, as the engine would. It returns each call, with the session that it
// continues, and then how the operation ended and what was stored.
func play(t *testing.T, named string, turns []turn) string {
	t.Helper()
	folder := fakerepo.At(t, t.TempDir())
	var history []string
	call := func(_ context.Context, call flow.AgentCall) (agent.Result, error) {
		history = append(history, call.Role+call.Session)
		if len(turns) == 0 {
			t.Fatalf("one call too many: %q", history)
		}
		next := turns[0]
		turns = turns[1:]
		folder.Write(next.writes)
		if next.fails != "" {
			return agent.Result{}, &agent.Failure{Kind: next.fails, Message: string(next.fails)}
		}
		return agent.Result{Text: next.says, Session: "+session"}, nil
	}
	var f operation.Flow
	f.Tools = squad.Tools{
		Operation: squad.Operation{ID: "20260302-00000000", Brief: "Find the answer", Squad: named},
		Library:   squad.In(t.TempDir()), Dir: folder.Dir,
		OwnServer: squad.Server{Name: squad.OwnServer, Definition: []byte("{}")},
		Earlier:   func(context.Context, string, int) ([]squad.Operation, error) { return nil, nil },
		Operate: func(ctx context.Context, c flow.AgentCall, _ squad.Servers) (agent.Result, error) {
			return call(ctx, c)
		},
		Assign:   func(name string, _ []squad.Reference) { f.Tools.Operation.Squad = name },
		Complete: func(summary, report string) { history = append(history, fmt.Sprintf("stored(%s|%s)", summary, report)) },
	}
	run := flow.Run{Stage: f.First(), Tools: flow.Tools{CallAgent: call}}
	for {
		outcome, err := f.Step(t.Context(), run)
		if failure, ok := errors.AsType[*agent.Failure](err); ok {
			return strings.Join(append(history, "held:"+string(failure.Kind)), " ")
		} else if err != nil {
			t.Fatal(err)
		}
		if outcome.Kind != flow.Next {
			ending := strings.TrimSuffix(string(outcome.Kind)+":"+string(outcome.Reason.Code), ":")
			return strings.Join(append(history, ending), " ")
		}
		run.Stage, run.State = outcome.Stage, outcome.State
	}
}

func TestHowAnOperationGoes(t *testing.T) {
	t.Parallel()
	const (
		done       = "stored(It is 42.|<h1>42</h1>) done"
		incomplete = "fail_task:" + string(squad.NotCompleted)
	)
	silent := turn{says: "All done!"}
	for name, c := range map[string]struct {
		named string
		turns []turn
		want  string
	}{
		"a named squad needs no classifier": {"research", []turn{completes}, "operator " + done},
		"a chosen one":                      {"", []turn{chooses("research"), completes}, "classifier operator " + done},
		"a choice at the second try":        {"", []turn{silent, chooses("research"), completes}, "classifier classifier operator " + done},
		"no choice":                         {"", []turn{silent, silent}, "classifier classifier fail_task:classify_spawn_failed"},
		"none fits":                         {"", []turn{chooses("")}, "classifier fail_task:classify_no_squad"},
		"a squad that is made up":           {"", []turn{chooses("x"), chooses("x")}, "classifier classifier fail_task:classify_squad_not_installed"},
		"a squad that is gone":              {"gone", nil, "fail_task:classify_squad_not_installed"},

		"words are no completion":     {"research", []turn{silent, completes}, "operator operator+session " + done},
		"nor is a status alone":       {"research", []turn{claims("completed", ""), silent}, "operator operator+session " + incomplete},
		"a failed run starts afresh":  {"research", []turn{{fails: agent.FailedWork}, completes}, "operator operator " + done},
		"and so does a lost session":  {"research", []turn{silent, {fails: agent.LostSession}, completes}, "operator operator+session operator " + done},
		"giving up gets no reminder":  {"research", []turn{claims("failed", "")}, "operator stored(It is 42.|) " + incomplete},
		"an outage is no fault of it": {"research", []turn{{fails: agent.Outage}}, "operator held:outage"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := play(t, c.named, c.turns); got != c.want {
				t.Errorf("it went %q, want %q", got, c.want)
			}
		})
	}
}
