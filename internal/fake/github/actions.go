package fakegithub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"time"
)

// The names in the workflow that [Repository.SetCI] runs. Every job has this step.
const (
	ciWorkflow = "CI"
	CIJob      = "test"
	CIStep     = "Run the tests"
)

// WorkflowRun is a run of GitHub Actions on one commit.
type WorkflowRun struct {
	// Workflow defaults to [ciWorkflow], and Event to "push".
	Workflow, Event string
	Jobs            []Job
	// Conclusion overrides what follows from the jobs.
	Conclusion string
	// Unfinished keeps the run in progress, as if more jobs were to come.
	Unfinished bool
}

// Job is a job of a [WorkflowRun].
type Job struct {
	Name string
	// Conclusion is as GitHub spells it, or empty while the job is in progress.
	Conclusion string
	// Output is what its step printed.
	Output string
}

type run struct {
	WorkflowRun // its Jobs are the first attempt's jobs
	repo        *Repository
	id, suiteID int64
	sha, branch string
	script      string // empty unless CI runs it
	attempt     int
	jobs        []*job // of the latest attempt
	replaced    []*job
}

type job struct {
	Job
	run      *run
	id       int64
	attempt  int
	exitCode int
	started  time.Time
}

// AddWorkflowRun reports a run on a commit without running anything, and returns
// its id. A rerun of it ends as it did.
func (repo *Repository) AddWorkflowRun(sha string, given WorkflowRun) (id int64) {
	repo.act(func() { id = repo.addRun(sha, given).id })
	return id
}

func (repo *Repository) addRun(sha string, given WorkflowRun) *run {
	given.Workflow, given.Event = cmp.Or(given.Workflow, ciWorkflow), cmp.Or(given.Event, "push")
	added := &run{WorkflowRun: given, repo: repo, id: repo.server.newID(), suiteID: repo.server.newID(), sha: sha, attempt: 1}
	for _, j := range given.Jobs {
		added.jobs = append(added.jobs, added.newJob(j))
	}
	repo.runs = append(repo.runs, added)
	added.announce()
	return added
}

func (r *run) newJob(given Job) *job {
	return &job{Job: given, run: r, id: r.repo.server.newID(), attempt: r.attempt, exitCode: 1, started: time.Now()}
}

// conclusion is empty while the run goes on.
func (r *run) conclusion() string {
	has := func(conclusion string) bool {
		return slices.ContainsFunc(r.jobs, func(j *job) bool { return j.Conclusion == conclusion })
	}
	switch {
	case r.Unfinished || has(""):
		return ""
	case r.Conclusion != "":
		return r.Conclusion
	case has("failure") || has("timed_out"):
		return "failure"
	case has("cancelled"):
		return "cancelled"
	}
	return "success"
}

func (r *run) announce() {
	for _, j := range r.jobs {
		r.repo.announceCheckRun(j.checkRun())
	}
	action := "requested"
	if r.conclusion() != "" {
		action = "completed"
	}
	r.repo.announce("workflow_run", payload{Action: action, WorkflowRun: new(r.body())})
}

type runBody struct {
	progressBody
	ID         int64  `json:"id"`
	HeadSHA    string `json:"head_sha"`
	URL        string `json:"html_url"`
	WorkflowID uint32 `json:"workflow_id"`
	Event      string `json:"event"`
	SuiteID    int64  `json:"check_suite_id"`
	Attempt    int    `json:"run_attempt"`
}

func (r *run) body() runBody {
	return runBody{
		progressBody: progress(r.Workflow, r.conclusion()), ID: r.id, HeadSHA: r.sha, URL: fmt.Sprintf("%s/actions/runs/%d", r.repo.url(), r.id),
		WorkflowID: crc32.ChecksumIEEE([]byte(r.Workflow)), Event: r.Event, SuiteID: r.suiteID, Attempt: r.attempt,
	}
}

type jobBody struct {
	progressBody
	ID      int64          `json:"id"`
	URL     string         `json:"html_url"`
	RunID   int64          `json:"run_id"`
	Attempt int            `json:"run_attempt"`
	Steps   []progressBody `json:"steps"`
}

func (j *job) body() jobBody {
	return jobBody{
		progressBody: progress(j.Name, j.Conclusion), ID: j.id, URL: fmt.Sprintf("%s/job/%d", j.run.body().URL, j.id), RunID: j.run.id, Attempt: j.attempt,
		Steps: []progressBody{progress("Set up job", "success"), progress("Run actions/checkout@v4", "success"), progress(CIStep, j.Conclusion)},
	}
}

func (j *job) checkRun() checkRunBody {
	body := checkRunBody{progressBody: progress(j.Name, j.Conclusion), ID: j.id, HeadSHA: j.run.sha, URL: j.body().URL}
	body.App.Slug, body.Suite.ID = "github-actions", j.run.suiteID
	return body
}

func (repo *Repository) findRun(id int64) *run {
	if i := slices.IndexFunc(repo.runs, func(r *run) bool { return r.id == id }); i >= 0 {
		return repo.runs[i]
	}
	return nil
}

func (repo *Repository) findJob(id int64) *job {
	for _, r := range repo.runs {
		for _, j := range slices.Concat(r.jobs, r.replaced) {
			if j.id == id {
				return j
			}
		}
	}
	return nil
}

func (repo *Repository) listRuns(w http.ResponseWriter, r *http.Request) {
	var found []runBody
	for _, run := range slices.Backward(repo.runs) {
		if sha := r.FormValue("head_sha"); sha == "" || sha == run.sha {
			found = append(found, run.body())
		}
	}
	reply(w, http.StatusOK, struct {
		Total int       `json:"total_count"`
		Runs  []runBody `json:"workflow_runs"`
	}{len(found), paged(w, r, found)})
}

func (repo *Repository) listJobs(w http.ResponseWriter, r *http.Request) {
	run := repo.findRun(pathNumber(r, "id"))
	if run == nil {
		notFound(w)
		return
	}
	var jobs []jobBody
	for _, j := range run.jobs {
		jobs = append(jobs, j.body())
	}
	reply(w, http.StatusOK, struct {
		Total int       `json:"total_count"`
		Jobs  []jobBody `json:"jobs"`
	}{len(jobs), paged(w, r, jobs)})
}

func (repo *Repository) getJob(w http.ResponseWriter, r *http.Request) {
	if j := repo.findJob(pathNumber(r, "id")); j != nil {
		reply(w, http.StatusOK, j.body())
	} else {
		notFound(w)
	}
}

func (repo *Repository) rerunFailed(w http.ResponseWriter, r *http.Request) {
	switch run := repo.findRun(pathNumber(r, "id")); {
	case run == nil:
		notFound(w)
	case run.conclusion() == "":
		reply(w, http.StatusForbidden, errorBody{Message: "This workflow is already running"})
	case run.conclusion() == "success" || len(run.jobs) == 0:
		reply(w, http.StatusForbidden, errorBody{Message: "This workflow run cannot be retried"})
	default:
		run.attempt++
		// Even a job that is not run again gets a new id in the new attempt.
		run.replaced = append(run.replaced, run.jobs...)
		for i, given := range run.Jobs {
			run.jobs[i] = run.newJob(given)
		}
		run.announce()
		if run.script != "" {
			run.execute()
		}
		reply(w, http.StatusCreated, struct{}{})
	}
}
