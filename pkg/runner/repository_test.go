package runner_test

import (
	"testing"
	"time"

	"github.com/openswarm/openswarm/pkg/runner"
	"github.com/openswarm/openswarm/pkg/task"
)

func TestAnIssueOfARepositoryMapsOnlyToItsCheckout(t *testing.T) {
	t.Parallel()
	decider := runner.DecisionEngine{Projects: []runner.Project{{Name: "web", Path: "/web"}}}
	objection := task.Reason{Code: task.ReasonMissingLabel, Text: "An outsider added it."}
	for what, c := range map[string]struct {
		candidate runner.Candidate
		want      task.ReasonCode
	}{
		"with a checkout":             {runner.Candidate{Path: "/web"}, task.ReasonEligible},
		"beside the only project":     {runner.Candidate{}, task.ReasonNoProject},
		"with the label of a project": {runner.Candidate{Labels: []string{"repo:web"}}, task.ReasonNoProject},
		"with an objection":           {runner.Candidate{Path: "/web", Objection: objection}, task.ReasonMissingLabel},
	} {
		c.candidate.Repository, c.candidate.Progress = "host:acme/api", runner.Todo
		if got := decider.Decide([]runner.Candidate{c.candidate}, time.Now())[0].Reason; got.Code != c.want {
			t.Errorf("%s: got %+v, want %s", what, got, c.want)
		}
	}
}
