package codehost

import (
	"cmp"
	"slices"
)

// CheckState is the verdict of one check, or of all of a commit's.
type CheckState string

// The verdicts.
const (
	ChecksNone    CheckState = "none" // nothing has reported, and nothing is required
	ChecksPending CheckState = "pending"
	ChecksFailed  CheckState = "failed"
	ChecksPassed  CheckState = "passed"
	ChecksUnknown CheckState = "unknown" // ended without a verdict, as by being cancelled
	// ChecksNeedAction means that a person must do something at the host, such as sign off or allow a run.
	ChecksNeedAction CheckState = "action_required"
)

// Outweighs reports whether s, rather than other, decides for a commit that has both.
func (s CheckState) Outweighs(other CheckState) bool {
	order := []CheckState{ChecksNone, ChecksPassed, ChecksUnknown, ChecksPending, ChecksNeedAction, ChecksFailed}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Check is a job, or a status that CI has set on a commit. It is a whole run where
// the jobs do not tell its state: it has not yet started them, or could not.
type Check struct {
	Name         string
	State        CheckState
	URL, Summary string
	// Skipped says that the check counts as passed without having judged anything.
	Skipped bool
	// JobID and RunID are zero unless the host runs the check as one of its [Jobs]. JobID is zero for a whole run.
	JobID, RunID int64
	// Attempt is the number of the run's attempt, from 1.
	Attempt int
}

// Checks is what CI says about one commit.
type Checks struct {
	State CheckState
	// All leaves out what a newer run has superseded. It is ordered by name.
	All []Check
	// Missing names the required checks that have not reported.
	Missing []string
	// Running is true while the run of a failed check goes on. Until it ends, it cannot be rerun.
	Running bool
}

// Combine works out a commit's verdict from its current checks and the names of the required checks. It sorts all.
func Combine(all []Check, required []string) Checks {
	slices.SortStableFunc(all, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	checks := Checks{State: Verdict(all), All: all}
	for _, name := range required {
		if !slices.ContainsFunc(all, func(check Check) bool { return check.Name == name }) {
			checks.Missing = append(checks.Missing, name)
		}
	}
	if len(checks.Missing) > 0 && ChecksPending.Outweighs(checks.State) {
		checks.State = ChecksPending
	}
	return checks
}

// Verdict returns the state that outweighs all others among checks.
func Verdict(checks []Check) CheckState {
	state := ChecksNone
	for _, check := range checks {
		if check.State.Outweighs(state) {
			state = check.State
		}
	}
	return state
}

// Failed returns the checks that failed.
func (c Checks) Failed() []Check { return c.In(ChecksFailed) }

// In returns the checks that are in a state.
func (c Checks) In(state CheckState) []Check {
	var found []Check
	for _, check := range c.All {
		if check.State == state {
			found = append(found, check)
		}
	}
	return found
}
