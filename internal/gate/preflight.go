package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/recipe"
)

// Preflight is what a run of a whole recipe on the base shows.
type Preflight struct {
	// Results has the results of the setups, the checks and the suites.
	Results []Result
	// MainSuite is the first suite that could run, if any.
	MainSuite recipe.Step
	// Obstacles are the results that show that the recipe cannot run at all, the cause first.
	Obstacles []Result
}

// Preflight runs a recipe's checks and suites on the base, and makes the first suite that can run the main one.
func (j *Judge) Preflight(ctx context.Context, steps recipe.Steps) (Preflight, error) {
	results, err := j.RunOnBase(ctx, slices.Concat(steps.Checks, steps.SuitesWithTests()))
	if err != nil {
		return Preflight{}, err
	}
	p := Preflight{Results: results}
	var failedSetups, unrunnableSuites []Result
	for _, result := range results {
		isSuite := !result.InSetup && slices.ContainsFunc(steps.Suites, result.Step.Is)
		written := result.Step.Origin != recipe.Detected
		switch {
		case result.InSetup && result.IsRed() && written:
			p.Obstacles = []Result{result}
			return p, nil
		case result.InSetup && result.IsRed():
			failedSetups = append(failedSetups, result)
		case result.cannotRun(failedSetups) && written, result.OverLimit && isSuite && p.MainSuite.Run == "":
			p.Obstacles = append(p.Obstacles, result)
		case result.cannotRun(failedSetups) && isSuite:
			unrunnableSuites = append(unrunnableSuites, result)
		case isSuite && p.MainSuite.Run == "" && (written || !result.Report.NoTests):
			p.MainSuite = result.Step
		}
	}
	if p.MainSuite.Run == "" || mainAwaitsRegistry(steps, unrunnableSuites, failedSetups) {
		p.Obstacles = append(p.Obstacles, unrunnableSuites...)
	} else {
		j.MainSuite = p.MainSuite
	}
	if len(p.Obstacles) > 0 {
		p.Obstacles = slices.Concat(failedSetups, p.Obstacles)
	}
	return p, nil
}

// mainAwaitsRegistry reports whether the first suite cannot run only because a download has failed.
// In that case, no other suite takes its place as the main suite.
func mainAwaitsRegistry(steps recipe.Steps, unrunnableSuites, failedSetups []Result) bool {
	if len(unrunnableSuites) == 0 || !unrunnableSuites[0].Step.Is(steps.Suites[0]) {
		return false
	}
	return slices.ContainsFunc(failedSetups, func(setup Result) bool {
		return setup.Step.Name == steps.Suites[0].Setup && setup.IsUnreachable()
	})
}

// cannotRun reports whether a step never came to judge any code.
// After a failed setup, a step counts as having run only if its report names a failed test.
func (r Result) cannotRun(failedSetups []Result) bool {
	if !r.IsRed() || r.Report.NoTests {
		return false
	}
	lacksSetup := slices.ContainsFunc(failedSetups, func(setup Result) bool {
		return r.Step.Origin != recipe.Detected || r.Step.Setup == setup.Step.Name
	})
	return r.OverLimit || r.Report.CannotRun || r.IsUnreachable() || (lacksSetup && len(r.Report.Failed) == 0)
}

// IsOutage reports whether the recipe cannot run because a download has failed, which time may mend.
func (p Preflight) IsOutage() bool { return len(p.Obstacles) > 0 && p.Obstacles[0].IsUnreachable() }

// IsOverLimit reports whether the recipe cannot run within sandbox.limits, which no other recipe should hide.
func (p Preflight) IsOverLimit() bool {
	return slices.ContainsFunc(p.Obstacles, func(obstacle Result) bool { return obstacle.OverLimit })
}

// Obstacle says why the recipe cannot run, with the output of the cause and of its last effect.
func (p Preflight) Obstacle() string {
	if len(p.Obstacles) == 1 {
		return Summary(p.Obstacles[0])
	}
	return Summary(p.Obstacles[0]) + "\n" + Summary(p.Obstacles[len(p.Obstacles)-1])
}

// Failing says which suites and checks ran and were red.
// It leaves out detected checks, which are skipped when they are red on the base.
func (p Preflight) Failing(steps recipe.Steps) string {
	var lines []string
	for _, result := range p.Results {
		if result.IsRed() && !result.InSetup && !steps.IsDetectedCheck(result.Step) && !result.cannotRun(nil) &&
			!result.Report.NoTests {
			lines = append(lines, Summary(result))
		}
	}
	return strings.Join(lines[:min(len(lines), maxNames)], "\n")
}

// Skips reports whether a step that is red in the preflight is ignored for as long as it stays red on the base.
func (p Preflight) Skips(red Result) bool {
	return red.Step.Origin == recipe.Detected && (red.InSetup || !red.Step.Is(p.MainSuite))
}
