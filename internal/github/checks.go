package github

import (
	"cmp"
	"context"
	"net/url"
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
)

// outweighs reports whether s, rather than other, decides for a commit that has both.
func (s CheckState) outweighs(other CheckState) bool {
	order := []CheckState{ChecksNone, ChecksPassed, ChecksUnknown, ChecksPending, ChecksFailed}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Check is a check run or a commit status. It is a whole workflow run where the
// jobs do not tell its state: it has not yet started them, or could not.
type Check struct {
	Name         string
	State        CheckState
	URL, Summary string
	// JobID and RunID are zero outside GitHub Actions, and JobID for a whole run.
	JobID, RunID int64
	// Attempt is that of the workflow run, from 1.
	Attempt int
}

// Checks is what CI says about one commit.
type Checks struct {
	State CheckState
	// All leaves out what a newer run has superseded. It is ordered by name.
	All []Check
	// Missing names the required checks that have not reported.
	Missing []string
	// Running is true while the workflow run of a failed check goes on. Until it
	// ends, GitHub refuses to rerun it.
	Running bool
}

// Failed returns the checks that failed.
func (c Checks) Failed() []Check {
	var failed []Check
	for _, check := range c.All {
		if check.State == ChecksFailed {
			failed = append(failed, check)
		}
	}
	return failed
}

// Checks returns the verdict on the commit sha. A fine-grained token sees GitHub
// Actions and commit statuses, but not the check runs of other apps.
func (r Repository) Checks(ctx context.Context, sha string, required []string) (Checks, error) {
	workflows, checkRuns, err := r.runs(ctx, sha)
	if err != nil {
		return Checks{}, err
	}
	statuses, err := r.statuses(ctx, sha)
	if err != nil {
		return Checks{}, err
	}
	checks := Checks{All: append(currentChecks(workflows, checkRuns), statuses...)}
	slices.SortStableFunc(checks.All, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	checks.State = verdict(checks.All)
	for _, name := range required {
		if !slices.ContainsFunc(checks.All, func(check Check) bool { return check.Name == name }) {
			checks.Missing = append(checks.Missing, name)
		}
	}
	if len(checks.Missing) > 0 && checks.State != ChecksFailed {
		checks.State = ChecksPending
	}
	checks.Running = slices.ContainsFunc(checks.Failed(), func(check Check) bool {
		return slices.ContainsFunc(workflows, func(run workflowRunJSON) bool { return run.ID == check.RunID && run.state() == ChecksPending })
	})
	return checks, nil
}

func verdict(checks []Check) CheckState {
	state := ChecksNone
	for _, check := range checks {
		if check.State.outweighs(state) {
			state = check.State
		}
	}
	return state
}

type statusJSON struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	URL         string `json:"target_url"`
	Description string `json:"description"`
}

// statuses ignores GitHub's combined state, which is "pending" where there are none.
func (r Repository) statuses(ctx context.Context, sha string) ([]Check, error) {
	type page struct {
		Statuses []statusJSON `json:"statuses"`
	}
	c := call{"/commits/" + url.PathEscape(sha) + "/status", "read the statuses of " + sha, "read commit statuses"}
	statuses, err := getPages(ctx, r, c, func(p page) []statusJSON { return p.Statuses })
	var checks []Check
	for _, status := range statuses {
		check := Check{Name: status.Context, State: ChecksUnknown, URL: status.URL, Summary: status.Description}
		switch status.State {
		case "success":
			check.State = ChecksPassed
		case "pending":
			check.State = ChecksPending
		case "failure", "error":
			check.State = ChecksFailed
		}
		checks = append(checks, check)
	}
	return checks, err
}
