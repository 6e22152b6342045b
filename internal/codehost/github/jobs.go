package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/openswarm/openswarm/internal/codehost"
)

const logTimeout = 10 * time.Minute

// FailedStep returns the name of the first step that failed in the check's job.
// It is empty if none did, or if the check is no Actions job.
func (r Repository) FailedStep(ctx context.Context, check codehost.Check) (string, error) {
	if check.JobID == 0 {
		return "", nil
	}
	job, _, err := get[struct {
		Steps []progressJSON `json:"steps"`
	}](ctx, r, call{fmt.Sprintf("/actions/jobs/%d", check.JobID), "read the job " + check.Name, readActions})
	if err != nil {
		return "", err
	}
	for _, step := range job.Steps {
		if step.state() == codehost.ChecksFailed {
			return step.Name, nil
		}
	}
	return "", nil
}

// JobLog streams the log of the check's job, which the caller closes. The error
// is of the kind [codehost.NotFound] if the log has expired, or the check is no Actions job.
func (r Repository) JobLog(ctx context.Context, check codehost.Check) (io.ReadCloser, error) {
	if check.JobID == 0 {
		return nil, Info.Errorf(codehost.NotFound,
			"GitHub has no log of %s, which is no Actions job. Follow the check's link.", check.Name)
	}
	c := call{fmt.Sprintf("/actions/jobs/%d/logs", check.JobID), "read the log of " + check.Name, readActions}
	request, err := r.account.api.NewRequest(http.MethodGet, r.path(c), nil)
	if err != nil {
		return nil, r.fail(ctx, c, err)
	}
	response, err := r.send(ctx, c, request)
	if err == nil {
		return response.Body, nil
	}
	if codehost.StatusOf(err) != http.StatusFound {
		return nil, err
	}
	log, err := download(ctx, response.Header.Get("Location"))
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return log, err
}

// download reads a signed address. That is another host's, so it gets no token,
// and is itself a secret, so no error repeats it.
func download(ctx context.Context, address string) (io.ReadCloser, error) {
	var response *http.Response
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		response, err = (&http.Client{Timeout: logTimeout}).Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, Info.Errorf(codehost.Outage,
			"GitHub's log storage cannot be reached: %v. If this lasts, check the network.", err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close() // nothing in it is needed
	if response.StatusCode == http.StatusNotFound {
		return nil, Info.Errorf(codehost.NotFound, "GitHub does not have the job's log. Rerun the job to get one.")
	}
	return nil, Info.Errorf(codehost.Outage, "GitHub's log storage is failing (%d).", response.StatusCode)
}

// RerunFailed starts the failed jobs of a workflow run again, as its next
// attempt. It is [codehost.Refused] while the run goes on, once it is a month old, and if
// it never started a job.
func (r Repository) RerunFailed(ctx context.Context, runID int64) error {
	c := call{fmt.Sprintf("/actions/runs/%d/rerun-failed-jobs", runID), "rerun the failed jobs", "write Actions"}
	request, err := r.account.api.NewRequest(http.MethodPost, r.path(c), nil)
	if err != nil {
		return r.fail(ctx, c, err)
	}
	response, err := r.send(ctx, c, request)
	if err == nil {
		_ = response.Body.Close() // nothing in it is needed
	}
	return err
}
