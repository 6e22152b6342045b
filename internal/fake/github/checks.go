package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// CheckRun is a check by an app other than GitHub Actions.
type CheckRun struct {
	// App defaults to "other-ci".
	App, Name string
	// Conclusion is as GitHub spells it, or empty while the check is in progress.
	Conclusion string
	Summary    string
}

// Status is a commit status.
type Status struct {
	Context string `json:"context"`
	// State is error, failure, pending or success.
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
}

type progressBody struct {
	Name       string  `json:"name"`
	Status     string  `json:"status"`
	Conclusion *string `json:"conclusion"`
}

func progress(name, conclusion string) progressBody {
	if conclusion == "" {
		return progressBody{Name: name, Status: "in_progress"}
	}
	return progressBody{name, "completed", &conclusion}
}

type checkRunBody struct {
	progressBody
	ID      int64  `json:"id"`
	HeadSHA string `json:"head_sha"`
	URL     string `json:"html_url"`
	App     struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Suite struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	Output struct {
		Summary *string `json:"summary"`
	} `json:"output"`
}

// AddCheckRun reports a check on a commit. Each is in a suite of its own, so an
// earlier one of the same name stays listed beside it.
func (repo *Repository) AddCheckRun(sha string, check CheckRun) {
	repo.act(func() {
		body := checkRunBody{progressBody: progress(check.Name, check.Conclusion), ID: repo.server.newID(), HeadSHA: sha}
		body.URL = fmt.Sprintf("%s/runs/%d", repo.url(), body.ID)
		body.App.Slug, body.Suite.ID, body.Output.Summary = cmp.Or(check.App, "other-ci"), repo.server.newID(), orNull(check.Summary)
		repo.checkRuns[sha] = append(repo.checkRuns[sha], body)
		repo.announceCheckRun(body)
	})
}

func (repo *Repository) announceCheckRun(body checkRunBody) {
	action := "created"
	if body.Conclusion != nil {
		action = "completed"
	}
	repo.announce("check_run", payload{Action: action, CheckRun: &body})
}

// SetStatus reports a status on a commit, in place of any with the same context.
func (repo *Repository) SetStatus(sha string, status Status) {
	repo.act(func() {
		others := slices.DeleteFunc(repo.statuses[sha], func(old Status) bool { return old.Context == status.Context })
		repo.statuses[sha] = append(others, status)
		repo.announce("status", payload{SHA: sha, State: status.State})
	})
}

func (repo *Repository) listCheckRuns(w http.ResponseWriter, r *http.Request) {
	all := slices.Clone(repo.checkRuns[r.PathValue("sha")])
	for _, run := range repo.runs {
		if run.sha == r.PathValue("sha") {
			for _, job := range run.jobs {
				all = append(all, job.checkRun())
			}
		}
	}
	slices.Reverse(all)
	reply(w, http.StatusOK, struct {
		Total int            `json:"total_count"`
		Runs  []checkRunBody `json:"check_runs"`
	}{len(all), paged(w, r, all)})
}

// getCombinedStatus says "pending" for a commit without statuses, as GitHub does.
func (repo *Repository) getCombinedStatus(w http.ResponseWriter, r *http.Request) {
	all := slices.Concat(repo.statuses[r.PathValue("sha")], repo.pullStatuses(r.PathValue("sha")))
	has := func(state string) bool {
		return slices.ContainsFunc(all, func(status Status) bool { return status.State == state })
	}
	state := "success"
	if has("error") || has("failure") {
		state = "failure"
	} else if has("pending") || len(all) == 0 {
		state = "pending"
	}
	reply(w, http.StatusOK, struct {
		State    string   `json:"state"`
		Total    int      `json:"total_count"`
		Statuses []Status `json:"statuses"`
	}{state, len(all), paged(w, r, all)})
}
