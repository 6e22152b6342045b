// Package joblog reads the cause of a failed check from the log of its job.
package joblog

import (
	"context"

	"github.com/openswarm/openswarm/internal/cilog"
	"github.com/openswarm/openswarm/internal/codehost"
	"github.com/openswarm/openswarm/internal/guard"
	"github.com/openswarm/openswarm/pkg/flow"
)

// Read adds the failed step and an excerpt of the job's log to failure.
// It is no error if the check has no log that the token may read.
func Read(ctx context.Context, jobs codehost.Jobs, check codehost.Check, failure *flow.FailedCheck) (err error) {
	defer func() {
		if codehost.IsKind(err, codehost.NotFound, codehost.Refused, codehost.BadCredentials) {
			err = nil
		}
	}()
	failure.Step, err = jobs.FailedStep(ctx, check)
	if err != nil {
		return err
	}
	log, err := jobs.JobLog(ctx, check)
	if err != nil {
		return err
	}
	defer log.Close()
	excerpt, err := cilog.Excerpt(log)
	failure.Output = guard.Mask(excerpt)
	return err
}
