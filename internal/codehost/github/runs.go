package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/openswarm/openswarm/internal/codehost"
)

const (
	readActions     = "read Actions"
	actionsApp      = "github-actions"
	maxSummaryRunes = 2000
)

// progressJSON is how far a workflow run, check run, job or step has come.
type progressJSON struct {
	Name       string `json:"name"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

func (p progressJSON) state() codehost.CheckState {
	if p.Status != "completed" {
		return codehost.ChecksPending
	}
	switch p.Conclusion {
	case "success", "neutral", "skipped":
		return codehost.ChecksPassed
	case "failure", "timed_out", "startup_failure":
		return codehost.ChecksFailed
	case "action_required":
		return codehost.ChecksNeedAction
	default:
		return codehost.ChecksUnknown
	}
}

func (p progressJSON) isSkipped() bool { return p.Conclusion == "skipped" || p.Conclusion == "neutral" }

type workflowRunJSON struct {
	progressJSON
	ID         int64  `json:"id"`
	URL        string `json:"html_url"`
	WorkflowID int64  `json:"workflow_id"`
	Event      string `json:"event"`
	SuiteID    int64  `json:"check_suite_id"`
	Attempt    int    `json:"run_attempt"`
}

// checkRunJSON also reads an Actions job, which has the id of its check run.
type checkRunJSON struct {
	progressJSON
	ID  int64  `json:"id"`
	URL string `json:"html_url"`
	App struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Suite struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	Output struct {
		Title   summary `json:"title"`
		Summary summary `json:"summary"`
	} `json:"output"`
}

// summary is text that is cut as it is read, so that the cache holds little of it.
type summary string

func (s *summary) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if runes := []rune(text); len(runes) > maxSummaryRunes {
		text = string(runes[:maxSummaryRunes-1]) + "…"
	}
	*s = summary(text)
	return err
}

// runs returns a commit's workflow runs and check runs. A token may lack either list.
// A token that lacks both gets an error, and never a commit without checks.
func (r Repository) runs(ctx context.Context, sha string) ([]workflowRunJSON, []checkRunJSON, error) {
	const actions, checks = "actions", "checks"
	if r.lacks(actions) {
		checkRuns, err := r.checkRuns(ctx, sha)
		return nil, checkRuns, err
	}
	// Workflow runs come first, so that none is seen to have ended before its jobs.
	workflows, err := r.workflowRuns(ctx, sha)
	if isWithheld(err) {
		checkRuns, err := r.checkRuns(ctx, sha)
		if err == nil {
			r.noteLack(actions)
		}
		return nil, checkRuns, err
	}
	if err != nil {
		return nil, nil, err
	}
	if !r.lacks(checks) {
		checkRuns, err := r.checkRuns(ctx, sha)
		if codehost.StatusOf(err) != http.StatusForbidden {
			return workflows, checkRuns, err
		}
		r.noteLack(checks)
	}
	jobs, err := r.jobs(ctx, workflows)
	return workflows, jobs, err
}

func (r Repository) workflowRuns(ctx context.Context, sha string) ([]workflowRunJSON, error) {
	type page struct {
		Runs []workflowRunJSON `json:"workflow_runs"`
	}
	path := "/actions/runs?exclude_pull_requests=true&head_sha=" + url.QueryEscape(sha)
	c := call{path, "list the workflow runs of " + sha, readActions}
	return getPages(ctx, r, c, func(p page) []workflowRunJSON { return p.Runs })
}

func (r Repository) checkRuns(ctx context.Context, sha string) ([]checkRunJSON, error) {
	type page struct {
		Runs []checkRunJSON `json:"check_runs"`
	}
	c := call{"/commits/" + url.PathEscape(sha) + "/check-runs", "list the checks of " + sha, readActions}
	return getPages(ctx, r, c, func(p page) []checkRunJSON { return p.Runs })
}

// jobs returns the jobs of the workflow runs that are not superseded, in the form of check runs.
func (r Repository) jobs(ctx context.Context, workflows []workflowRunJSON) ([]checkRunJSON, error) {
	type page struct {
		Jobs []checkRunJSON `json:"jobs"`
	}
	var all []checkRunJSON
	for _, run := range workflows {
		if run.isSuperseded(workflows) {
			continue
		}
		c := call{fmt.Sprintf("/actions/runs/%d/jobs", run.ID), "list the jobs of " + run.Name, readActions}
		jobs, err := getPages(ctx, r, c, func(p page) []checkRunJSON { return p.Jobs })
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			job.App.Slug, job.Suite.ID = actionsApp, run.SuiteID
			all = append(all, job)
		}
	}
	return all, nil
}

func (run workflowRunJSON) isSuperseded(all []workflowRunJSON) bool {
	return slices.ContainsFunc(all, func(other workflowRunJSON) bool {
		return other.WorkflowID == run.WorkflowID && other.Event == run.Event && other.ID > run.ID
	})
}

// currentChecks returns the checks that nothing newer has replaced. It leaves out the runs that GitHub starts for its
// own ends, as for Dependabot, unless they are required: they attach to a commit, but say nothing about it.
func currentChecks(workflows []workflowRunJSON, checkRuns []checkRunJSON, required []string) []codehost.Check {
	bySuite := map[int64][]checkRunJSON{}
	for _, run := range newestOfEachName(checkRuns) {
		bySuite[run.Suite.ID] = append(bySuite[run.Suite.ID], run)
	}
	var checks []codehost.Check
	for _, run := range workflows {
		for _, check := range run.checks(bySuite[run.SuiteID]) {
			if !run.isSuperseded(workflows) && (run.Event != "dynamic" || slices.Contains(required, check.Name)) {
				checks = append(checks, check)
			}
		}
		delete(bySuite, run.SuiteID)
	}
	for _, suite := range slices.Sorted(maps.Keys(bySuite)) {
		for _, run := range bySuite[suite] {
			checks = append(checks, run.check())
		}
	}
	return checks
}

// checks returns a check for each of the run's jobs, and one for the run itself if the jobs look better than the run:
// a job that waits for another does not exist yet, and a broken workflow has no jobs.
func (run workflowRunJSON) checks(jobs []checkRunJSON) []codehost.Check {
	var checks []codehost.Check
	for _, job := range jobs {
		check := job.check()
		check.JobID, check.RunID, check.Attempt = job.ID, run.ID, run.Attempt
		checks = append(checks, check)
	}
	if ofJobs := codehost.Verdict(checks); ofJobs != codehost.ChecksPending && run.state().Outweighs(ofJobs) {
		checks = append(checks, codehost.Check{
			Name: run.Name, State: run.state(), URL: run.URL, RunID: run.ID, Attempt: run.Attempt,
			Skipped: run.isSkipped(),
		})
	}
	return checks
}

// newestOfEachName keeps one check run for each name and app.
// All workflows share one app, so for that app it keeps one for each name and suite. A suite is one workflow run.
func newestOfEachName(checkRuns []checkRunJSON) []checkRunJSON {
	type identity struct {
		name, app string
		suite     int64
	}
	seen := map[identity]bool{}
	slices.SortFunc(checkRuns, func(a, b checkRunJSON) int { return cmp.Compare(b.ID, a.ID) })
	return slices.DeleteFunc(checkRuns, func(run checkRunJSON) bool {
		id := identity{name: run.Name, app: run.App.Slug}
		if id.app == actionsApp {
			id.suite = run.Suite.ID
		}
		isOlder := seen[id]
		seen[id] = true
		return isOlder
	})
}

func (run checkRunJSON) check() codehost.Check {
	text := strings.TrimSpace(string(run.Output.Title + "\n" + run.Output.Summary))
	return codehost.Check{Name: run.Name, State: run.state(), URL: run.URL, Summary: text, Skipped: run.isSkipped()}
}
