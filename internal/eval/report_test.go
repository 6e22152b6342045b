package eval_test

import (
	"fmt"
	"testing"

	"github.com/openswarm/openswarm/internal/eval"
	"github.com/openswarm/openswarm/internal/interval"
	"github.com/openswarm/openswarm/pkg/agent"
)

func replay(arm, id string, outcome eval.Outcome, sentBackBy ...string) eval.Replay {
	return eval.Replay{
		Slot: eval.Slot{Case: id, Arm: arm}, Outcome: outcome, HeldBy: "review", SentBackBy: sentBackBy,
		Usage: agent.Usage{CostUSD: 1, CostKnown: true},
	}
}

func TestAReportCountsJudgedReplaysAndComparesOnlyPairs(t *testing.T) {
	t.Parallel()
	report := eval.Summary{}.Complete([]string{"bare", "pipeline"}, []eval.Replay{
		replay("bare", "a", eval.Wrong), replay("pipeline", "a", eval.Resolved, "tests", "tests"),
		replay("bare", "b", eval.Wrong), replay("pipeline", "b", eval.HeldBack, "tests"),
		replay("bare", "c", eval.Resolved), replay("pipeline", "c", eval.Unjudged),
		replay("bare", "d", eval.Pending), replay("pipeline", "d", eval.Wrong),
	}, nil)
	arm, comparison := report.Arms[1], report.Comparisons[0]
	for want, got := range map[string]string{
		"1 pending":                          fmt.Sprint(report.Pending, " pending"),
		"3 1 1 1 1 $3.00":                    fmt.Sprint(arm.Cases, arm.Resolved, arm.Wrong, arm.HeldBack, arm.Unjudged, " "+arm.Cost()),
		"[{review 0 0 1 0} {tests 2 1 0 0}]": fmt.Sprint(arm.Gates),
		"Wrong but handed in: -100 points (-100 to +19), with 0 of 2 cases higher and 2 lower. " +
			"There are too few cases to tell the two apart.": comparison.Findings()[1],
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRepeatsDoNotNarrowAnInterval(t *testing.T) {
	t.Parallel()
	once := []eval.Replay{replay("bare", "a", eval.Resolved), replay("bare", "b", eval.Wrong)}
	rateOf := func(replays []eval.Replay) interval.Estimate {
		return eval.Summary{}.Complete([]string{"bare"}, replays, nil).Arms[0].ResolvedRate
	}
	if got, want := rateOf(append(once, once...)), rateOf(once); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
