package github

import (
	"context"
	"net/url"
	"slices"

	"github.com/openswarm/openswarm/internal/codehost"
)

// Checks returns the verdict on the commit sha. A fine-grained token sees GitHub
// Actions and commit statuses, but not the check runs of other apps.
func (r Repository) Checks(ctx context.Context, sha string, required []string) (codehost.Checks, error) {
	workflows, checkRuns, err := r.runs(ctx, sha)
	if err != nil {
		return codehost.Checks{}, err
	}
	statuses, err := r.statuses(ctx, sha)
	if err != nil {
		return codehost.Checks{}, err
	}
	checks := codehost.Combine(append(currentChecks(workflows, checkRuns, required), statuses...), required)
	checks.Running = slices.ContainsFunc(checks.Failed(), func(check codehost.Check) bool {
		return slices.ContainsFunc(workflows, func(run workflowRunJSON) bool {
			return run.ID == check.RunID && run.state() == codehost.ChecksPending
		})
	})
	return checks, nil
}

type statusJSON struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	URL         string `json:"target_url"`
	Description string `json:"description"`
}

// statuses ignores GitHub's combined state, which is "pending" where there are none.
func (r Repository) statuses(ctx context.Context, sha string) ([]codehost.Check, error) {
	type page struct {
		Statuses []statusJSON `json:"statuses"`
	}
	c := call{"/commits/" + url.PathEscape(sha) + "/status", "read the statuses of " + sha, "read commit statuses"}
	statuses, err := getPages(ctx, r, c, func(p page) []statusJSON { return p.Statuses })
	var checks []codehost.Check
	for _, status := range statuses {
		check := codehost.Check{
			Name: status.Context, State: codehost.ChecksUnknown, URL: status.URL, Summary: status.Description,
		}
		switch status.State {
		case "success":
			check.State = codehost.ChecksPassed
		case "pending":
			check.State = codehost.ChecksPending
		case "failure", "error":
			check.State = codehost.ChecksFailed
		}
		checks = append(checks, check)
	}
	return checks, err
}
