package gate_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/gate"
	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/testreport"
	"github.com/openswarm/openswarm/pkg/flow"
)

// resultOf reads "ok", "red", "missing", "offline", "runaway", "none", or the names of failed tests, with a + if something else failed too.
func resultOf(step recipe.Step, outcome string) gate.Result {
	result := gate.Result{Step: step, CommandResult: flow.CommandResult{Script: step.Run, Failure: "exit status 1"}}
	switch outcome {
	case "ok":
		result.Failure = ""
	case "red":
	case "missing":
		result.Report.CannotRun = true
	case "offline":
		result.Report.Unreachable = true
	case "runaway":
		result.Failure, result.OverLimit = "stopped by the limit", true
	case "none":
		result.Report.NoTests = true
	default:
		names, incomplete := strings.CutSuffix(outcome, "+")
		result.Report.Complete = !incomplete
		for name := range strings.SplitSeq(names, ",") {
			result.Report.Failed = append(result.Report.Failed, testreport.Failure{Name: name, Declared: name})
		}
	}
	return result
}

func TestWhoseFaultARedSuiteIs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// change has the outcome of each run on the change, and base that on the base, if it is to run there.
		change, base           string
		further, publish       bool
		knownFlake, editedTest string
		want                   string
	}{
		"green":              {change: "ok", want: "true `t` passed"},
		"the change's fault": {change: "A A", base: "ok", want: "false `t` failed (exit status 1)"},
		"a red base holds":   {change: "A A", base: "A", want: "false `t` failed (exit status 1) | base: `t` failed (exit status 1): A"},

		"a flake":                  {change: "A ok", want: "true `t` passed | A failed in one run, and passed in another on the same files"},
		"a flake without a name":   {change: "red ok", want: "true `t` passed | `t` failed, and passed when it ran again on the same files"},
		"two flakes":               {change: "A B ok", want: "true `t` passed | A, B failed in one run, and passed in another on the same files"},
		"a known flake, twice":     {change: "A A ok", knownFlake: "A", want: "true `t` passed | A failed in one run, and passed in another on the same files"},
		"a known flake, for good":  {change: "A A A", base: "ok", knownFlake: "A", want: "false `t` failed (exit status 1)"},
		"a flake beside a failure": {change: "A,B A", base: "ok", want: "false `t` failed (exit status 1)"},
		"the change's own flake":   {change: "A ok", editedTest: "A", want: "false a test that the change adds or edits is flaky in `t`"},

		"published on a red base": {change: "A", base: "A,B", publish: true, want: "false `t` fails only in tests that also fail on the base: A"},
		"with one more failure":   {change: "A,C A,C", base: "A", publish: true, want: "false `t` failed (exit status 1) | base: `t` failed (exit status 1): A"},
		"with a broken build":     {change: "A+ A+", base: "A", publish: true, want: "false `t` failed (exit status 1) | base: `t` failed (exit status 1): A"},
		"with no names":           {change: "red red", base: "red", publish: true, want: "false `t` failed (exit status 1) | base: `t` failed (exit status 1)"},

		"a further suite that the change breaks": {change: "A A", base: "ok", further: true, want: "false `t` failed (exit status 1)"},
		"a further suite that is red anyway":     {change: "A", base: "B", further: true, want: "false not tested (no suite ran); `t` was skipped, since it fails on the base too"},
		"a further suite that cannot run":        {change: "missing", base: "missing", further: true, want: "false not tested (no suite ran); `t` was skipped, since it cannot run on the base"},
		"a further suite that is over a limit":   {change: "runaway", base: "runaway", further: true, want: "false not tested (no suite ran); `t` was skipped, since on the base it is stopped by the limit"},
		"a limit is never excused":               {change: "runaway runaway", base: "A", publish: true, want: "false `t` failed (stopped by the limit) | base: `t` failed (exit status 1): A"},
		"no tests":                               {change: "none", base: "none", want: "false not tested (no suite ran); `t` was skipped, since it finds no tests"},
		"no tests any more":                      {change: "none none", base: "ok", want: "false `t` failed (exit status 1)"},

		"an outage":                                    {change: "offline offline", base: "offline", want: "outage"},
		"a host that only the change uses":             {change: "offline offline offline", base: "ok ok", want: "false `t` failed (exit status 1)"},
		"an outage that ends before the base is tried": {change: "offline offline ok", base: "ok", want: "true `t` passed | `t` failed, and passed when it ran again on the same files"},
	} {
		suite := recipe.Step{Name: "suite", Run: "t", Origin: recipe.Detected}
		outcomes := map[string][]string{"change": strings.Fields(c.change), "base": strings.Fields(c.base)}
		judge := gate.Judge{BaseTree: "base", PublishOnRedBase: c.publish, KnownFlakes: []string{c.knownFlake}}
		if !c.further {
			judge.MainSuite = suite
		}
		judge.Run = func(_ context.Context, tree string, steps []recipe.Step) ([]gate.Result, error) {
			if len(outcomes[tree]) == 0 {
				return nil, fmt.Errorf("one run too many on the %s", tree)
			}
			outcome := outcomes[tree][0]
			outcomes[tree] = outcomes[tree][1:]
			return []gate.Result{resultOf(steps[0], outcome)}, nil
		}
		verdict, err := judge.Judge(t.Context(), gate.Change{Tree: "change", EditedTests: []string{c.editedTest}}, []recipe.Step{suite})
		if err != nil || len(outcomes["change"])+len(outcomes["base"]) > 0 {
			t.Errorf("%s: %v, with the runs %q left", name, err, outcomes)
			continue
		}
		if got := describe(verdict); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func describe(verdict gate.Verdict) string {
	if _, isOutage := verdict.Outage(); isOutage {
		return "outage"
	}
	lines := verdict.TestLines(nil)
	var parts []string
	for _, line := range lines {
		parts = append(parts, line.Detail)
	}
	if onBase := verdict.Failure().RedBase; onBase != "" {
		parts = append(parts, "base: "+onBase)
	}
	return fmt.Sprint(lines[0].Passed, " ", strings.Join(parts, " | "))
}

func TestWhatAPreflightShows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		origin                  recipe.Origin
		setup, first, second    string
		main, obstacle, failing string
		outage                  bool
	}{
		"all green":                       {setup: "ok", first: "ok", second: "ok", main: "first"},
		"red tests stop nothing":          {setup: "ok", first: "A", second: "ok", main: "first", failing: "`first` failed (exit status 1): A"},
		"one suite cannot run":            {setup: "ok", first: "missing", second: "ok", main: "second"},
		"no suite can run":                {setup: "ok", first: "missing", second: "missing", obstacle: "first"},
		"the first suite is over a limit": {setup: "ok", first: "runaway", second: "ok", main: "second", obstacle: "first"},
		"a further one is":                {setup: "ok", first: "ok", second: "runaway", main: "first"},
		"no tests at all":                 {setup: "ok", first: "none", second: "none"},
		"the machine has what it needs":   {setup: "offline", first: "ok", second: "ok", main: "first"},
		"the registry is down":            {setup: "offline", first: "missing", second: "red", obstacle: "setup", outage: true},
		"a setup that a person has set":   {origin: recipe.FromConfig, setup: "red", first: "ok", second: "ok", obstacle: "setup"},
		"a command that a person has set": {origin: recipe.FromConfig, setup: "ok", first: "ok", second: "missing", main: "first", obstacle: "second"},
	} {
		step := func(name string) recipe.Step {
			return recipe.Step{Name: name, Run: name, Setup: "setup", Origin: cmp.Or(c.origin, recipe.Detected)}
		}
		steps := recipe.Steps{Suites: []recipe.Step{step("first"), step("second")}}
		judge := gate.Judge{Run: func(context.Context, string, []recipe.Step) ([]gate.Result, error) {
			setup := resultOf(step("setup"), c.setup)
			setup.InSetup = true
			return []gate.Result{setup, resultOf(step("first"), c.first), resultOf(step("second"), c.second)}, nil
		}}
		found, err := judge.Preflight(t.Context(), steps)
		var obstacle, failing string
		if len(found.Obstacles) > 0 {
			obstacle = found.Obstacles[0].Step.Name
		} else {
			failing = found.Failing(steps)
		}
		if err != nil || found.MainSuite.Name != c.main || obstacle != c.obstacle || failing != c.failing || found.IsOutage() != c.outage {
			t.Errorf("%s: got the main suite %q, the obstacle %q, an outage: %t, and %q failing: %v", name, found.MainSuite.Name, obstacle, found.IsOutage(), failing, err)
		}
	}
}
