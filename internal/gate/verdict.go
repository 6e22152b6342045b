package gate

import (
	"slices"

	"github.com/openswarm/openswarm/internal/recipe"
	"github.com/openswarm/openswarm/internal/testreport"
)

// Verdict has the judgement of each setup and step, in the order in which they first ran.
type Verdict []Judgement

// with returns the verdict after one more run.
func (v Verdict) with(results []Result, change Change) Verdict {
	for _, result := range results {
		i := slices.IndexFunc(v, func(judged Judgement) bool { return judged.id() == result.id() })
		if i < 0 {
			i, v = len(v), append(v, Judgement{})
		} else {
			v[i].noteFlakes(result, change)
		}
		v[i].Result, v[i].Standing = result, Passed
		if result.IsRed() || v[i].OwnFlake {
			v[i].Standing = Failed
		}
	}
	return v
}

// noteFlakes compares a step's last result with its next, on the same files.
func (j *Judgement) noteFlakes(next Result, change Change) {
	if !j.IsRed() {
		return
	}
	var flakes []testreport.Failure
	// A test that is not listed as failed has passed only if its run went to the end.
	if !next.IsRed() || next.Report.Complete {
		flakes = without(j.Report.Failed, next.Report.Failed)
	}
	if j.Report.Complete {
		flakes = append(flakes, without(next.Report.Failed, j.Report.Failed)...)
	}
	j.Flakes = append(j.Flakes, without(flakes, j.Flakes)...)
	j.Flaked = j.Flaked || len(flakes) > 0 || !next.IsRed()
	j.OwnFlake = slices.ContainsFunc(j.Flakes, func(test testreport.Failure) bool {
		return slices.Contains(change.EditedTests, test.Declared)
	})
}

// In returns the judgements that have the given standing.
func (v Verdict) In(standing Standing) []Judgement {
	return slices.DeleteFunc(slices.Clone(v), func(judged Judgement) bool { return judged.Standing != standing })
}

// Outage returns a step that failed only because something could not be downloaded, if that is what keeps the
// change from passing. It also returns a setup that was skipped for a failed download, if a step then cannot run.
func (v Verdict) Outage() (Judgement, bool) {
	if unreachable := v.In(Unreachable); len(unreachable) > 0 {
		return unreachable[0], true
	}
	starved := slices.ContainsFunc(v.In(Failed), func(judged Judgement) bool {
		return judged.Report.CannotRun && judged.Base.Report.CannotRun
	})
	for _, skipped := range v.In(Skipped) {
		if starved && skipped.InSetup && skipped.IsUnreachable() {
			return skipped, true
		}
	}
	return Judgement{}, false
}

// Counted returns the suites or checks whose result counts for the change.
func (v Verdict) Counted() (steps []recipe.Step) {
	for _, judged := range v {
		if !judged.InSetup && (judged.Standing == Passed || judged.Standing == Excused) {
			steps = append(steps, judged.Step)
		}
	}
	return steps
}

// Flakes returns the names of the tests that have flaked, except in steps where a test of the change's own flaked.
func (v Verdict) Flakes() (names []string) {
	for _, judged := range v {
		if !judged.OwnFlake {
			names = append(names, namesOf(judged.Flakes)...)
		}
	}
	return names
}

func namesOf(tests []testreport.Failure) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}
